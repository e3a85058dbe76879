/* What Intel's headers bring in besides CM itself: system headers, Windows type names, and small utilities.
 *
 * This counts as a system header, since libdrm's headers, `long long` and variadic macros are not C++98. */
#ifndef CM_CXX_OS_H
#define CM_CXX_OS_H
#pragma GCC system_header

#include <iostream>
#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
#include <va/va.h>
#if defined(__x86_64__) || defined(__i386__)
#include <x86intrin.h>
#endif

struct _drm_intel_bo;
struct _drm_intel_bufmgr;
/* libdrm has this header only where Intel GPUs exist. */
#if __has_include(<intel_bufmgr.h>)
#include <i915_drm.h>
#include <intel_bufmgr.h>
#endif

#define EXTERN_C extern "C"
#define CM_RT_API
#define CM_CALLBACK
#define CM_ATTRIBUTE(attribute) __attribute__((attribute))
#ifndef CM_NOINLINE
#define CM_NOINLINE __attribute__((noinline))
#endif

#define _NAME(...) #__VA_ARGS__
#define CM_KERNEL_FUNCTION2(...) #__VA_ARGS__
#define CM_KERNEL_FUNCTION(...) CM_KERNEL_FUNCTION2(__VA_ARGS__)

#define BITFIELD_BIT(bit) 1
#define BITFIELD_RANGE(first, last) ((last) - (first) + 1)

#ifndef TRUE
#define TRUE 1
#endif
#ifndef FALSE
#define FALSE 0
#endif
#ifndef ULONG_PTR
#define ULONG_PTR unsigned long
#endif
#define __cdecl
#define __int8 char
#define __int16 short
#define __int32 int
#define __int64 long long
#define _TCHAR char
#define _tmain main

typedef char CHAR, byte;
typedef signed char INT8;
typedef unsigned char UINT8, UCHAR, *PUCHAR, BYTE, *PBYTE;
typedef short INT16, SHORT;
typedef unsigned short UINT16, USHORT, *PUSHORT, WORD, *PWORD;
typedef int INT32, INT, *PINT, BOOL, *PBOOL, WINBOOL, HANDLE, HKEY;
typedef unsigned int UINT32, UINT, *PUINT, DWORD, *PDWORD, uint;
typedef long LONG, HRESULT;
typedef unsigned long ULONG, *PULONG;
typedef long long INT64, LONGLONG;
typedef unsigned long long UINT64, DWORDLONG;
typedef float FLOAT, *PFLOAT;
typedef double DOUBLE;
typedef void *PVOID, *HMODULE, *HINSTANCE;

typedef union _LARGE_INTEGER {
    struct {
        uint32_t LowPart;
        int32_t HighPart;
    } u;
    int64_t QuadPart;
} LARGE_INTEGER;

struct __attribute__((packed)) BITMAPFILEHEADER {
    WORD bfType;
    DWORD bfSize;
    WORD bfReserved1, bfReserved2;
    DWORD bfOffBits;
};

struct BITMAPINFOHEADER {
    DWORD biSize, biWidth, biHeight;
    WORD biPlanes, biBitCount;
    DWORD biCompression, biSizeImage, biXPelsPerMeter, biYPelsPerMeter, biClrUsed, biClrImportant;
};

struct RGBQUAD {
    BYTE rgbBlue, rgbGreen, rgbRed, rgbReserved;
};

/* The clock of events' times. Both return TRUE. */
inline BOOL QueryPerformanceCounter(LARGE_INTEGER *count)
{
    count->QuadPart = static_cast<int64_t>(cm_clock_ns());
    return TRUE;
}

inline BOOL QueryPerformanceFrequency(LARGE_INTEGER *frequency)
{
    frequency->QuadPart = 1000000000;
    return TRUE;
}

template <class Type> const char *CM_TYPE_NAME_UNMANGLED();
#define CM_TYPE_NAME(type) CM_TYPE_NAME_UNMANGLED<type>()
#define CM_CXX_NAME_TYPE(type)                                    \
    template <> inline const char *CM_TYPE_NAME_UNMANGLED<type>() \
    {                                                             \
        return #type;                                             \
    }
CM_CXX_NAME_TYPE(char)
CM_CXX_NAME_TYPE(signed char)
CM_CXX_NAME_TYPE(unsigned char)
CM_CXX_NAME_TYPE(short)
CM_CXX_NAME_TYPE(unsigned short)
CM_CXX_NAME_TYPE(int)
CM_CXX_NAME_TYPE(unsigned int)
CM_CXX_NAME_TYPE(long)
CM_CXX_NAME_TYPE(unsigned long)
CM_CXX_NAME_TYPE(float)
CM_CXX_NAME_TYPE(double)
#undef CM_CXX_NAME_TYPE

inline void *CM_ALIGNED_MALLOC(size_t size, size_t alignment)
{
    return memalign(alignment, size);
}

inline void CM_ALIGNED_FREE(void *memory)
{
    free(memory);
}

#define THREAD_HANDLE pthread_t

/* `function` is a void *(*)(void *). Returns 0 or an errno value. */
inline int CM_THREAD_CREATE(pthread_t *thread, void *function, void *argument)
{
    return pthread_create(thread, NULL, reinterpret_cast<void *(*)(void *)>(function), argument);
}

inline void CM_THREAD_EXIT(void *result)
{
    pthread_exit(result);
}

/* Joins them all. Returns 0 or the errno value of a join that failed. */
inline int CM_THREAD_JOIN(pthread_t *threads, int count)
{
    int result = 0;
    while (count-- > 0) {
        if (int failure = pthread_join(*threads++, NULL))
            result = failure;
    }
    return result;
}

#endif
