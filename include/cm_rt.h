/* libcmrt runs C-for-Metal and OpenCL kernels, compiled for Intel GPUs, on such a GPU or on a virtual one.
 *
 * Errors. A call that fails returns a negative cm_status, leaves its cause in cm_last_error(), and changes
 * nothing, not even its outputs.
 *
 * Handles. A handle has a pointer's type, but is only a number: never dereference one. One that was
 * destroyed, is of another kind or belongs to another device gives CM_INVALID_HANDLE. Every handle may be
 * used from any thread. Objects keep alive what they need, so they may be destroyed in any order, and
 * cm_device_destroy() frees whatever is left. Each cm_*_destroy() sets the caller's handle to NULL. Given a
 * NULL handle it returns CM_FAILURE and leaves cm_last_error() as it was, so clean-up code need not check.
 *
 * Structs. Each begins with its own size, so that later versions can add members. In parameters zero means
 * the default, and NULL means all defaults. In C a macro of the struct's name fills in the size:
 *
 *     cm_device_create(cm_device_params(.name = "virtual:tgl", .jobs = 4), &device);
 *
 *     struct cm_surface_info info = {.struct_size = sizeof info};
 *     cm_surface_get_info(surface, &info);
 *
 * C++. This header also declares the classes of Intel's CM runtimes, with their global names such as BOOL and
 * UINT. Define CM_C_API_ONLY before including it to get the C API alone.
 *
 * The manual's glossary explains the terms: thread, group, walker, CISA, zebin and so on.
 */
#ifndef CM_RT_H
#define CM_RT_H

#include "cm_status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#else
#define CM_PARAMS(type, ...) (&(struct type){.struct_size = sizeof(struct type), __VA_ARGS__})
#define cm_device_params(...) CM_PARAMS(cm_device_params, __VA_ARGS__)
#define cm_program_params(...) CM_PARAMS(cm_program_params, __VA_ARGS__)
#define cm_surface_params(...) CM_PARAMS(cm_surface_params, __VA_ARGS__)
#define cm_view_params(...) CM_PARAMS(cm_view_params, __VA_ARGS__)
#define cm_transfer_params(...) CM_PARAMS(cm_transfer_params, __VA_ARGS__)
#define cm_position(...) CM_PARAMS(cm_position, __VA_ARGS__)
#define cm_dmabuf(...) CM_PARAMS(cm_dmabuf, __VA_ARGS__)
#define cm_sampler_params(...) CM_PARAMS(cm_sampler_params, __VA_ARGS__)
#define cm_vme_params(...) CM_PARAMS(cm_vme_params, __VA_ARGS__)
#define cm_scaler_params(...) CM_PARAMS(cm_scaler_params, __VA_ARGS__)
#define cm_convolver_params(...) CM_PARAMS(cm_convolver_params, __VA_ARGS__)
#define cm_stencil_params(...) CM_PARAMS(cm_stencil_params, __VA_ARGS__)
#define cm_space_params(...) CM_PARAMS(cm_space_params, __VA_ARGS__)
#define cm_condition_params(...) CM_PARAMS(cm_condition_params, __VA_ARGS__)
#define cm_enqueue_params(...) CM_PARAMS(cm_enqueue_params, __VA_ARGS__)
#endif

#define CM_API __attribute__((visibility("default")))

typedef struct cm_device cm_device;   /* a GPU; devices share nothing */
typedef struct cm_program cm_program; /* a loaded CISA file or zebin: the code of some kernels */
typedef struct cm_kernel cm_kernel;   /* one kernel of a program, with its arguments */
typedef struct cm_surface cm_surface; /* a buffer, a 2D or 3D image, or an alias of one */
typedef struct cm_sampler cm_sampler; /* how a kernel filters and addresses an image */
typedef struct cm_space cm_space;     /* the threads or groups that run a kernel, and their order */
typedef struct cm_task cm_task;       /* kernels that are enqueued together */
typedef struct cm_queue cm_queue;     /* runs tasks and copies in order */
typedef struct cm_event cm_event;     /* the outcome of something enqueued */

/* ---- The library ---- */

/* The release that this header belongs to. */
#define CM_RT_VERSION_MAJOR 2
#define CM_RT_VERSION_MINOR 0
#define CM_RT_VERSION_PATCH 0

/* One number for comparisons: #if CM_RT_VERSION >= CM_RT_MAKE_VERSION(2, 1, 0) */
#define CM_RT_MAKE_VERSION(major, minor, patch) ((major)*10000 + (minor)*100 + (patch))
#define CM_RT_VERSION CM_RT_MAKE_VERSION(CM_RT_VERSION_MAJOR, CM_RT_VERSION_MINOR, CM_RT_VERSION_PATCH)

/* The release of the library that is loaded, such as "2.0.0". */
CM_API const char *cm_version(void);

/* Why the calling thread's last failed call failed, as one line. Valid until its next failure. */
CM_API const char *cm_last_error(void);

/* For code that wraps this library: makes `message` the calling thread's last error, and returns `status`. */
CM_API cm_status cm_set_error(cm_status status, const char *message);

/* The device that a handle of any kind belongs to. */
CM_API cm_status cm_handle_get_device(const void *handle, cm_device **device);

/* "CM_INVALID_WIDTH" for CM_INVALID_WIDTH; NULL for a number that is no status. */
CM_API const char *cm_status_name(int status);

/* The clock of events' times: nanoseconds of CLOCK_MONOTONIC. */
CM_API uint64_t cm_clock_ns(void);

/* A timeout that never expires. With a timeout of 0 a call checks once and returns at once. */
#define CM_FOREVER UINT32_MAX

/* ---- Devices ---- */

enum cm_log_level { CM_LOG_ERROR, CM_LOG_WARNING, CM_LOG_INFO };

struct cm_device_params {
    size_t struct_size;
    /* "/dev/dri/renderDN", "virtual", or "virtual:" and a platform: "bdw", "skl", "glk", "icl" or "tgl". The
     * default is $CM_DEVICE, else the first supported Intel GPU, else a virtual one. With an engine or the
     * checker, the default is a virtual one. A named device that cannot be used is an error. */
    const char *name;
    /* The virtual platform, such as "tgl", to take when nothing is named and there is no Intel GPU. */
    const char *fallback_platform;

    /* For virtual devices. The defaults come from $CM_ENGINE, $CM_JOBS, $CM_TIMEOUT_MS and $CM_CHECK. */
    const char *engine;  /* "jit", "baseline", "interp" or "cuda" */
    uint32_t jobs;       /* worker threads */
    uint32_t timeout_ms; /* how long one task may run before it is ended as hung */
    bool check;          /* run the checker: a task fails if it goes out of bounds or has a data race */

    /* Keeps the memory of destroyed 2D surfaces, and gives it to later ones of the same format and about the
     * same size. Such a surface does not start as zeros. */
    bool reuse_surfaces;
    /* How many tasks the kernel driver is given at a time: 4 by default, at most 64. Further tasks wait in
     * their queues. */
    uint32_t tasks_in_flight;

    /* Receives a message that says which GPU was opened, a warning for each unusable Intel GPU if the default
     * device is a virtual one, a warning for a zebin that lacks this GPU's workarounds, a warning when a
     * compiler keeps the caller waiting for seconds or fails in the background, and a message for each task
     * that fails, whether or not that has an event. It may be called on any thread, and must not call this
     * library. Without it, $CM_LOG=1 sends the messages to standard error. */
    void (*log)(void *log_context, enum cm_log_level level, const char *message);
    void *log_context;

    /* An initialized VADisplay, which must outlive the device. The device is then that display's GPU. */
    void *va_display;

    /* The size of each surface table, at most 65536: the device can have this many buffers, and as many 2D
     * surfaces, 2D surfaces in the caller's memory and 3D surfaces. For the defaults see cm_surface_create().
     */
    uint32_t max_surfaces;

    /* The JIT starts a kernel at once, and optimises it in the background if it proves hot. With this, or
     * with $CM_OPTIMIZE=first, it optimises each kernel before its first run, so that times can be measured.
     */
    bool optimize_first;
};

struct cm_device_info {
    size_t struct_size;
    char name[64];         /* what cm_device_params.name takes */
    char platform[16];     /* "skl" */
    char description[128]; /* for display; an open virtual device also names its CPU or NVIDIA GPU */
    uint32_t generation;   /* 8, 9, 11 or 12 */
    uint32_t pci_id;
    bool is_virtual;
    /* The settings of cm_device_params that are in effect. Set only for an open virtual device. */
    bool check;
    char engine[16];
    uint32_t jobs, timeout_ms;
    /* "skl" for glk and "bdw" for chv, else the same as `platform`. A binary for this platform loads too,
     * unless it has an instruction that the device cannot run. */
    char base_platform[16];
};

/* An Intel GPU that this library cannot use. */
struct cm_unusable_gpu {
    size_t struct_size;
    char name[64];    /* "/dev/dri/renderDN" */
    char reason[256]; /* for display: the error that opening it gives, which also names it */
};

/* Totals since the device was created, except `surfaces_live`, which is the present number. */
struct cm_device_stats {
    size_t struct_size;
    uint64_t surfaces_created; /* with new memory */
    uint64_t surfaces_reused;  /* with the memory of a destroyed one */
    /* Destroyed ones that were freed because the limit on surfaces was reached. */
    uint64_t surfaces_collected;
    /* Surfaces that count against the device's limits. That includes destroyed ones that a task still uses,
     * or that are kept for reuse. */
    uint64_t surfaces_live;
    uint64_t tasks_submitted, tasks_failed;
    /* Reads, writes and copies of surfaces that this library made, staging copies included (docs/api.md). */
    uint64_t copies, copied_bytes;
    /* Transfers to and from the memory of an engine that has its own (cuda). */
    uint64_t uploaded_bytes, downloaded_bytes;
};

/* What cm_device_get_cap() reports. Each value is one uint32_t, unless it says otherwise. A limit is what a
 * program can really use: the library's own objects do not count against it. */
enum cm_cap {
    CM_CAP_KERNELS_PER_TASK = 0,
    CM_CAP_KERNEL_CODE_BYTES = 1, /* of one kernel */
    CM_CAP_SAMPLERS = 2,          /* that a device can have at a time */
    CM_CAP_SAMPLERS_PER_KERNEL = 3,
    CM_CAP_BUFFERS = 4, /* that a device can have at a time, as with the next two */
    CM_CAP_2D_SURFACES = 5,
    CM_CAP_3D_SURFACES = 6,
    CM_CAP_SURFACES_PER_KERNEL = 7, /* of a CM kernel; each plane of an image counts as one */
    CM_CAP_ARGS_PER_KERNEL = 8,
    CM_CAP_ARG_BYTES_PER_KERNEL = 9,   /* all arguments of a CM kernel together */
    CM_CAP_THREADS_WITH_OWN_ARGS = 10, /* in a task that uses cm_kernel_set_thread_arg() */
    CM_CAP_HARDWARE_THREADS = 11,      /* that the GPU can run at the same time */
    CM_CAP_2D_FORMAT_COUNT = 12,
    CM_CAP_2D_FORMATS = 13, /* an array of CM_CAP_2D_FORMAT_COUNT uint32_t, each an enum cm_format */
    CM_CAP_3D_FORMAT_COUNT = 14,
    CM_CAP_3D_FORMATS = 15, /* the same for 3D surfaces */
    CM_CAP_VME_STATES = 16, /* always 0: only Gen6 had them, and motion estimation needs none */
    /* Intel's GPU_PLATFORM number: 4 for bdw, 6 for chv, 7 for skl, 8 for Apollo Lake, 16 for Gemini Lake, 13
     * for icl, 15 for tgl. */
    CM_CAP_PLATFORM = 17,
    CM_CAP_GT_LEVEL = 18, /* the GPU's size class, 2 for a GT2, as its numbers of EUs and slices suggest */
    /* The GPU's lowest and highest clock frequency. Like CM_CAP_CURRENT_MHZ, they are 0 if the kernel driver
     * does not report them. */
    CM_CAP_MIN_MHZ = 19,
    CM_CAP_MAX_MHZ = 20,
    /* The L3 cache configuration that was chosen with cm_device_set_l3_preset() or the like, as a uint32_t[4]
     * in the layout of Intel's L3ConfigRegisterValues. On Gen8 and Gen9 the one register is element 3. From
     * Gen11 the two are elements 0 and 1. The other elements are 0, and all four are until a configuration is
     * chosen. */
    CM_CAP_L3_CONFIG = 21,
    CM_CAP_CURRENT_MHZ = 22,
    /* The threads in a task that has no per-thread arguments, but must still start its threads one by one,
     * because the media walker cannot produce their order. */
    CM_CAP_THREADS_WITHOUT_OWN_ARGS = 23,
    CM_CAP_THREADS_PER_WALKER = 24, /* in the largest thread space, with all its colours */
    CM_CAP_THREADS_PER_GROUP = 25,  /* hardware threads; each runs 8 to 32 work items of an OpenCL kernel */
    CM_CAP_2D_USER_SURFACES = 26,   /* 2D surfaces in the caller's memory, which have a limit of their own */
    /* A uint32_t[5]: the slices, the subslices, the EUs in a subslice, the threads in an EU, and the EUs in a
     * pool, which is always 0. */
    CM_CAP_TOPOLOGY = 27,
    CM_CAP_BUFFER_BYTES = 28, /* the size of the largest buffer */
    CM_CAP_SUBDEVICES = 29    /* always 1 */
};

/* Describes usable device number `index`, counted from 0 with Intel GPUs first. Returns CM_INVALID_ARG_INDEX
 * past the last one. */
CM_API cm_status cm_device_enumerate(uint32_t index, struct cm_device_info *info);

/* The same for the Intel GPUs that cannot be used: for want of permission, under the xe driver or too old a
 * kernel, or because they are of another generation. */
CM_API cm_status cm_device_enumerate_unusable(uint32_t index, struct cm_unusable_gpu *gpu);

CM_API cm_status cm_device_create(const struct cm_device_params *params, cm_device **device);

/* Finishes the queued work, then frees the device and all its objects. Work that waits for an unset user
 * event is cancelled. In the child of a fork() the parent's handles are invalid; it may create its own. */
CM_API cm_status cm_device_destroy(cm_device **device);

CM_API cm_status cm_device_get_info(cm_device *device, struct cm_device_info *info);
CM_API cm_status cm_device_get_stats(cm_device *device, struct cm_device_stats *stats);

/* On entry `*size` is the size of the memory at `value`, and on success the bytes written there. Returns
 * CM_FAILURE if that memory is too small. */
CM_API cm_status cm_device_get_cap(cm_device *device, enum cm_cap cap, size_t *size, void *value);

/* Choose how the GPU's L3 cache is partitioned for later tasks, which can change their speed on an Intel GPU.
 * A preset is one of the platform's configurations, numbered from 0 as in Intel's L3_SUGGEST_CONFIG;
 * CM_INVALIDE_L3_CONFIGURATION if there is no such number. The other two take raw values: of the register
 * L3CNTLREG (L3ALLOC on Gen12), and from Gen11 of TCCNTLREG. A value of 0, or none, leaves that register to
 * the library. A task also gets the library's choice if yours gives out more ways than the cache has, or
 * leaves the task none of the shared local memory that it needs. */
CM_API cm_status cm_device_set_l3_preset(cm_device *device, uint32_t number);
CM_API cm_status cm_device_set_l3_config(cm_device *device, uint32_t value);
CM_API cm_status cm_device_set_l3_registers(cm_device *device, uint32_t allocation, uint32_t tile_cache);

/* Lets later tasks run only this many threads at once: from 1 to CM_CAP_HARDWARE_THREADS. */
CM_API cm_status cm_device_set_max_threads(cm_device *device, uint32_t count);

/* Lets CM kernels that are enqueued from now on call printf(). Their text collects in a buffer of `size`
 * bytes, or of 1 MiB if that is 0, which they see as static buffer 1. OpenCL kernels need no such call. */
CM_API cm_status cm_device_enable_print(cm_device *device, size_t size);

/* Waits for the tasks that print, writes out their text, and empties the buffers. */
CM_API cm_status cm_device_flush_print(cm_device *device, FILE *stream);

/* ---- Programs ---- */

enum cm_binary_kind { CM_BINARY_CISA, CM_BINARY_ZEBIN };

struct cm_binary_info {
    size_t struct_size;
    size_t offset, size; /* where it lies in the bytes that were searched */
    enum cm_binary_kind kind;
    uint32_t kernel_count;
    char first_kernel[256];
    char targets[64];  /* the generations that it has code for, as "gen8+gen11lp"; empty for vISA alone */
    char platform[16]; /* a platform that runs that code, such as "skl"; empty if there is none */
};

/* Describes a CISA file or zebin. No device is needed. */
CM_API cm_status cm_binary_inspect(const void *data, size_t size, struct cm_binary_info *info);

/* Searches `data`, such as the contents of a shared library, for the first CISA program that begins at or
 * after the offset `start`. Returns CM_FAILURE if there is none. */
CM_API cm_status cm_binary_find(const void *data, size_t size, size_t start, struct cm_binary_info *info);

enum cm_language { CM_LANGUAGE_AUTO, CM_LANGUAGE_OPENCL_C, CM_LANGUAGE_CM };

/* Set one of `path`, `data` and `source`. All are copied. Source needs a compiler (docs/cm-building.md and
 * docs/opencl.md). */
struct cm_program_params {
    size_t struct_size;
    /* A CISA file or zebin; or by its suffix, in any letter case, CM (.cm, .cpp, .cc, .cxx) or OpenCL C
     * (.cl). */
    const char *path;
    const void *data; /* a CISA program or zebin of `size` bytes */
    size_t size;
    const char *source; /* CM if it has a line such as #include <cm/cm.h>, else OpenCL C */
    /* For source, the compiler's options. A CISA file with no Gen code for the device has its vISA compiled
     * when it is loaded; the option "nojitter" makes that an error instead. */
    const char *options;
    /* If not NULL, `*build_log` receives the compiler's messages, also when the build fails, or NULL if there
     * are none to give. Release them with free(). */
    char **build_log;
    /* The language of `source`, or of the file at `path`, whatever its suffix. */
    enum cm_language language;
};

/* The pointers are valid until the program is destroyed. */
struct cm_program_info {
    size_t struct_size;
    enum cm_binary_kind kind;
    uint32_t kernel_count;
    /* The binary that was loaded, or built from source. Save it, and a later run needs no compiler. */
    const void *binary;
    size_t binary_size;
    const char *build_log; /* empty if nothing was compiled, or the compiler said nothing */
};

/* Fails with CM_INVALID_COMMON_ISA if the binary is malformed, CM_INVALID_GENX_BINARY if it has no code for
 * this device, CM_JIT_COMPILE_FAILURE if the source has errors, and CM_JITDLL_LOAD_FAILURE if a compiler is
 * needed and not installed. */
CM_API cm_status cm_program_create(cm_device *device, const struct cm_program_params *params,
                                   cm_program **program);
CM_API cm_status cm_program_destroy(cm_program **program);
CM_API cm_status cm_program_get_info(cm_program *program, struct cm_program_info *info);

/* The name is valid until the program is destroyed. */
CM_API cm_status cm_program_get_kernel_name(cm_program *program, uint32_t index, const char **name);

/* Creates all of the program's kernels, in its order, or on failure none. `kernels` has room for `capacity`
 * handles, which must be at least the program's kernel_count. */
CM_API cm_status cm_program_create_kernels(cm_program *program, uint32_t capacity, cm_kernel **kernels);

/* ---- Surfaces ---- */

#define CM_FOURCC(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)

/* Channels are named in memory order, and are unsigned normalized unless a suffix says otherwise. The numbers
 * below 0x1000 and the four-character codes are Intel's. */
enum cm_format {
    CM_FORMAT_NONE = 0,

    CM_FORMAT_A8 = 28,
    CM_FORMAT_L8 = 50,
    CM_FORMAT_P8 = 41,
    CM_FORMAT_IA44 = 112,
    CM_FORMAT_AI44 = CM_FOURCC('I', 'A', '4', '4'), /* the code is libva's, despite its order */
    CM_FORMAT_Y8 = CM_FOURCC('Y', '8', 'U', 'N'),
    CM_FORMAT_400P = CM_FOURCC('4', '0', '0', 'P'),
    CM_FORMAT_L16 = 81,
    CM_FORMAT_D16 = 80,
    CM_FORMAT_P8A8 = 40,

    CM_FORMAT_R8 = 61,
    CM_FORMAT_R8_SNORM = 0x1000,
    CM_FORMAT_R8_UINT = 62,
    CM_FORMAT_R8_SINT = 0x1001,
    CM_FORMAT_R16 = 56,
    CM_FORMAT_R16_SNORM = 0x1002,
    CM_FORMAT_R16_UINT = 57,
    CM_FORMAT_R16_SINT = 51,
    CM_FORMAT_R16F = 111,
    CM_FORMAT_R32_UINT = 42,
    CM_FORMAT_R32_SINT = 71,
    CM_FORMAT_R32F = 114,

    CM_FORMAT_RG8 = 49,
    CM_FORMAT_RG8_SNORM = 60,
    CM_FORMAT_RG8_UINT = 0x1003,
    CM_FORMAT_RG8_SINT = 0x1004,
    CM_FORMAT_RG16 = 35,
    CM_FORMAT_RG16_SNORM = 0x1005,
    CM_FORMAT_RG16_UINT = 0x1006,
    CM_FORMAT_RG16_SINT = 0x1007,
    CM_FORMAT_RG16F = 0x1008,
    CM_FORMAT_RG32_UINT = 0x1009,
    CM_FORMAT_RG32_SINT = 0x100A,
    CM_FORMAT_RG32F = 0x100B,

    CM_FORMAT_BGRA8 = 21,
    CM_FORMAT_BGRX8 = 22,
    CM_FORMAT_RGBA8 = 32,
    CM_FORMAT_RGBA8_SNORM = 0x100C,
    CM_FORMAT_RGBA8_UINT = 0x100D,
    CM_FORMAT_RGBA8_SINT = 0x100E,
    CM_FORMAT_RGB10A2 = 31,
    CM_FORMAT_RGBA16 = 36,
    CM_FORMAT_RGBA16_SNORM = 0x100F,
    CM_FORMAT_RGBA16_UINT = 0x1010,
    CM_FORMAT_RGBA16_SINT = 0x1011,
    CM_FORMAT_RGBA16F = 113,
    CM_FORMAT_RGBA32_UINT = 0x1012,
    CM_FORMAT_RGBA32_SINT = 0x1013,
    CM_FORMAT_RGBA32F = 115,

    /* Packed YUV. YUY2, UYVY, Y210 and Y216 need an even width. */
    CM_FORMAT_YUY2 = CM_FOURCC('Y', 'U', 'Y', '2'),
    CM_FORMAT_UYVY = CM_FOURCC('U', 'Y', 'V', 'Y'),
    CM_FORMAT_AYUV = CM_FOURCC('A', 'Y', 'U', 'V'),
    CM_FORMAT_Y210 = CM_FOURCC('Y', '2', '1', '0'),
    CM_FORMAT_Y216 = CM_FOURCC('Y', '2', '1', '6'),
    CM_FORMAT_Y410 = CM_FOURCC('Y', '4', '1', '0'),
    CM_FORMAT_Y416 = CM_FOURCC('Y', '4', '1', '6'),

    /* Planar. All need an even width, and all but NV12 an even height. */
    CM_FORMAT_NV12 = CM_FOURCC('N', 'V', '1', '2'),
    CM_FORMAT_P010 = CM_FOURCC('P', '0', '1', '0'),
    CM_FORMAT_P016 = CM_FOURCC('P', '0', '1', '6'),
    CM_FORMAT_P208 = CM_FOURCC('P', '2', '0', '8'),
    CM_FORMAT_P216 = CM_FOURCC('P', '2', '1', '6'),
    CM_FORMAT_I420 = CM_FOURCC('I', '4', '2', '0'),
    CM_FORMAT_YV12 = CM_FOURCC('Y', 'V', '1', '2'),
    CM_FORMAT_IMC3 = CM_FOURCC('I', 'M', 'C', '3'),
    CM_FORMAT_411P = CM_FOURCC('4', '1', '1', 'P'),
    CM_FORMAT_411R = CM_FOURCC('4', '1', '1', 'R'),
    CM_FORMAT_422H = CM_FOURCC('4', '2', '2', 'H'),
    CM_FORMAT_422V = CM_FOURCC('4', '2', '2', 'V'),
    CM_FORMAT_444P = CM_FOURCC('4', '4', '4', 'P'),
    CM_FORMAT_RGBP = CM_FOURCC('R', 'G', 'B', 'P'),
    CM_FORMAT_BGRP = CM_FOURCC('B', 'G', 'R', 'P')
};

/* The enumerator's name in lower case, as "nv12", or NULL. */
CM_API const char *cm_format_name(enum cm_format format);

/* The format with such a name, in any letter case; "rgba", "bgra" and "bgrx" are accepted too. Returns
 * CM_FORMAT_NONE for any other name. */
CM_API enum cm_format cm_format_find(const char *name);

enum cm_surface_type { CM_SURFACE_2D, CM_SURFACE_BUFFER, CM_SURFACE_3D };
enum cm_tiling { CM_TILING_LINEAR, CM_TILING_Y };
enum cm_access { CM_ACCESS_READ = 1, CM_ACCESS_WRITE = 2, CM_ACCESS_READ_WRITE = 3 };

#define CM_MAX_PLANES 3

/* For a buffer only `type`, `size` and `memory` count. An image ignores `size`. */
struct cm_surface_params {
    size_t struct_size;
    enum cm_surface_type type;
    size_t size; /* of a buffer: at most 2 GiB */
    /* In pixels: at most 16384 each for a 2D surface, and 2048 for a 3D one, whose depth is at least 2. */
    uint32_t width, height, depth;
    enum cm_format format;
    enum cm_tiling tiling;
    /* If not NULL, the surface uses this memory of the caller's, with no copy. It can be a buffer whose size
     * is a multiple of 4, or a linear 2D surface laid out as cm_surface_describe() says. The address must be
     * a multiple of 4096, and the memory must stay valid until the surface is destroyed and its tasks have
     * ended. A task's results are there when its event finishes. */
    void *memory;
    /* The bytes from one row of the first plane to the next: a multiple of 4 and of the pixel's size, or of
     * 128 for a tiled surface. Kernels that use media blocks need a copy of a plane whose pitch is not a
     * multiple of 64; by default every plane's is. */
    uint32_t pitch;
};

struct cm_plane {
    size_t offset;            /* from the start of the memory */
    uint32_t pitch;           /* bytes from one row to the next */
    uint32_t row_bytes, rows; /* without padding; in a 3D surface, of one slice */
};

struct cm_surface_info {
    size_t struct_size;
    enum cm_surface_type type;
    enum cm_format format;
    enum cm_tiling tiling;
    uint32_t width, height, depth; /* a buffer is one row of bytes */
    uint32_t pixel_bytes;          /* in the first plane */
    uint32_t plane_count;
    struct cm_plane planes[CM_MAX_PLANES];
    size_t slice_pitch; /* bytes from one slice of a 3D surface to the next */
    size_t memory_size; /* with all padding */
    size_t packed_size; /* without padding: the bytes of a whole read or write */
    /* How many unfinished tasks, copies and mappings only read the surface, and how many write it. */
    uint32_t readers, writers;
    bool in_user_memory;
};

/* A new surface holds zeros, unless it reuses memory or is in the caller's. Unless it was created with
 * `max_surfaces`, a device can have 256 buffers, 256 2D surfaces, 512 2D surfaces in the caller's memory, and
 * 64 3D surfaces. At such a limit, this call waits for the tasks that still use destroyed surfaces, and
 * returns CM_EXCEED_SURFACE_AMOUNT only if that frees none. */
CM_API cm_status cm_surface_create(cm_device *device, const struct cm_surface_params *params,
                                   cm_surface **surface);

/* Short for a surface of type CM_SURFACE_BUFFER. */
CM_API cm_status cm_buffer_create(cm_device *device, size_t size, cm_surface **surface);

/* Returns at once; the memory is freed when the last task that uses it ends. The surface's aliases are
 * destroyed with it. */
CM_API cm_status cm_surface_destroy(cm_surface **surface);

CM_API cm_status cm_surface_get_info(cm_surface *surface, struct cm_surface_info *info);

/* The layout that a surface would have, without creating it. `params->memory` is not looked at. On Gen8 the
 * slices of a tiled 3D surface lie closer together than this says. */
CM_API cm_status cm_surface_describe(const struct cm_surface_params *params, struct cm_surface_info *info);

/* The rows of an interlaced frame: all of them, the even ones (from row 0), or the odd ones. */
enum cm_field { CM_FIELD_BOTH, CM_FIELD_TOP, CM_FIELD_BOTTOM };

/* The media units, which a CM kernel can have read a 2D surface. The first two are Intel's Sampler8x8. */
enum cm_media_unit {
    CM_UNIT_NONE,
    CM_UNIT_SCALER,    /* cm_avs_sampler() */
    CM_UNIT_ANALYTICS, /* cm_va_*(), on Gen8 and Gen9. It takes CM_FORMAT_BGRA8 as 32 pixels of one bit */
    CM_UNIT_VME        /* run_vme_*(): see cm_surface_create_vme() */
};

/* Where a chroma sample lies among its 2x2 pixels, numbered as H.264's chroma_sample_loc_type. */
enum cm_chroma_site {
    CM_CHROMA_LEFT,
    CM_CHROMA_CENTER,
    CM_CHROMA_TOP_LEFT,
    CM_CHROMA_TOP,
    CM_CHROMA_BOTTOM_LEFT,
    CM_CHROMA_BOTTOM
};

/* A view narrows or reinterprets what kernels see of a buffer or 2D surface. Reads, writes and copies ignore
 * it, and always see the whole surface. */
struct cm_view_params {
    size_t struct_size;
    size_t offset, size; /* a part of a buffer; the offset is a multiple of 16 */
    /* If not 0, kernels see only this plane, counted from 1, as a surface of its own. The planes of NV12 are
     * R8 and RG8, and those of P010 are R16 and RG16. */
    uint32_t plane;
    enum cm_format format; /* reinterprets the same bytes in this format */
    uint32_t pitch;        /* in bytes, in place of the surface's own */
    /* A rectangle of a 2D surface, in pixels of the view's format. In a tiled surface it must start at the
     * corner of a tile. */
    uint32_t x, y, width, height;
    enum cm_field field; /* every other row */
    bool sampled;        /* a CM kernel reads it through a sampler, rather than in blocks */
    bool uncached;       /* accesses bypass the GPU's caches, which never changes results */
    uint32_t reserved;   /* not read */

    enum cm_media_unit unit;         /* a CM kernel reads it through this unit, and in no other way */
    enum cm_chroma_site chroma_site; /* for the scaler */
    /* From Gen9, cm_avs_sampler() and sample32() turn each block clockwise by this many right angles. */
    uint32_t quarter_turns;
    bool mirrored; /* Sampler8x8 reflects the picture at its edges, which otherwise repeat */
};

/* Replaces the view, for tasks that are enqueued from now on. */
CM_API cm_status cm_surface_set_view(cm_surface *surface, const struct cm_view_params *params);
CM_API cm_status cm_surface_get_view(cm_surface *surface, struct cm_view_params *params);

/* Creates another handle to the same memory, with a view of its own. A surface can have 10 aliases, not
 * counting those that are `sampled` or for a media unit. Aliases do not count against the device's limits on
 * buffers and images. */
CM_API cm_status cm_surface_create_alias(cm_surface *surface, const struct cm_view_params *params,
                                         cm_surface **alias);

#define CM_MAX_VME_REFERENCES 16

/* The pictures in which motion estimation searches: up to CM_MAX_VME_REFERENCES in each direction. */
struct cm_vme_params {
    size_t struct_size;
    uint32_t forward_count, backward_count;
    cm_surface *const *forward, *const *backward; /* earlier and later pictures */
};

/* Creates a VME surface, which is what a CM kernel passes to run_vme_ime() and the like. It is an alias of
 * `source`, the picture whose blocks are searched for, and starts with that surface's view. All pictures must
 * be NV12, or have one plane of bytes. If the alias's view has a width or height, the references are cut to
 * it too. They are not kept alive: enqueueing a kernel after one is destroyed is an error. */
CM_API cm_status cm_surface_create_vme(cm_surface *source, const struct cm_vme_params *params,
                                       cm_surface **vme);

/* Gives the GPU's address of the first byte of the surface's view. A kernel takes that as a 64-bit value, or
 * finds it in memory, and uses it as a pointer. Nothing tells which pointers a kernel follows. So from this
 * call on, every kernel that has such stateless accesses counts as writing the surface. */
CM_API cm_status cm_surface_get_address(cm_surface *surface, uint64_t *address);

/* The surface that holds this address, among those whose address has been given out. If there is none,
 * returns CM_INVALID_KERNEL_ARG_POINTER. */
CM_API cm_status cm_device_find_address(cm_device *device, uint64_t address, cm_surface **surface);

/* Creates a buffer in shared virtual memory (SVM). It has the same address for the CPU and the GPU, so
 * kernels can follow the pointers that it holds. It is otherwise a buffer in the caller's memory, of any
 * size, whose address has been given out. `*memory` is that memory. If it is NULL, it receives new memory of
 * zeros, which is freed with the buffer. */
CM_API cm_status cm_buffer_create_svm(cm_device *device, size_t size, void **memory, cm_surface **surface);

/* The value by which a CM kernel's argument refers to a surface or a sampler, with the layout of Intel's
 * SurfaceIndex. An unchanged copy of an index that this library gave out always refers to the same object. If
 * the caller changes `value`, it refers to whichever object has that number when it is used. */
struct cm_index {
    void *reserved;
    uint32_t value; /* 0 and CM_INDEX_NULL name nothing */
    uint32_t reserved2;
};
#define CM_INDEX_NULL 0xFFFF

/* From a surface to its index, and back. The device owns `*index`, which is valid until the surface is
 * destroyed. */
CM_API cm_status cm_surface_get_index(cm_surface *surface, struct cm_index **index);
CM_API cm_status cm_device_find_surface(cm_device *device, const struct cm_index *index,
                                        cm_surface **surface);

/* Which part of a surface a read, write, copy or fill transfers, and how that lies in host memory. The
 * default is the whole surface, with its planes one after the other and no padding. Padding between the
 * host's rows is never touched. */
struct cm_transfer_params {
    size_t struct_size;
    size_t offset;                 /* the first byte of a buffer; `width` is then the number of bytes */
    uint32_t x, y, z;              /* the corner of a box in an image, in pixels */
    uint32_t width, height, depth; /* the box's size; 0 reaches to the image's edge */
    uint32_t planes;               /* bit i selects plane i, and 0 all; host memory holds only those */
    /* The layout of host memory, for the first selected plane. `stride` is the bytes from one row to the
     * next, and `plane_rows` the rows from the start of that plane to the next plane or slice. For chroma
     * planes both shrink by the format's subsampling. If either is less than the box needs, only what fits is
     * transferred. */
    size_t stride;
    uint32_t plane_rows;
    uint32_t wait_count; /* events that must finish first; if one fails, so does the transfer */
    cm_event *const *wait_list;
};

/* A `size` which promises that the host memory is as large as the transfer needs. */
#define CM_WHOLE_SIZE SIZE_MAX

/* A read first waits for all enqueued work that writes the surface, and a write or fill for all that uses it.
 * `size` is the size of the memory at `data`. A buffer's transfer stops after that many bytes; an image's
 * fails with CM_INVALID_ARG_VALUE if it needs more.
 *
 * If the surface's last writer failed, a read returns that failure and no data. So does a copy from it, or a
 * mapping that reads. Writing all of the surface ends that; docs/queues.md has the details. */
CM_API cm_status cm_surface_read(cm_surface *surface, void *data, size_t size,
                                 const struct cm_transfer_params *params);
CM_API cm_status cm_surface_write(cm_surface *surface, const void *data, size_t size,
                                  const struct cm_transfer_params *params);

/* Repeats the four bytes of `pattern` along each row. */
CM_API cm_status cm_surface_fill(cm_surface *surface, uint32_t pattern,
                                 const struct cm_transfer_params *params);

/* Gives direct access to the surface's memory, laid out as cm_surface_get_info() says. It first waits as a
 * read or a write would, according to `access`. Work that conflicts with that access waits until
 * cm_surface_unmap(). If the thread that mapped the surface makes a call that would wait for such work
 * without a timeout, that fails with CM_SURFACE_IN_USE. A surface can have one mapping at a time. */
CM_API cm_status cm_surface_map(cm_surface *surface, enum cm_access access, void **memory);
CM_API cm_status cm_surface_unmap(cm_surface *surface);

/* Forgets that the surface's last writer failed, so that whatever it holds can be read. It does not wait for
 * writers that have yet to end. */
CM_API cm_status cm_surface_clear_failure(cm_surface *surface);

/* ---- Sharing surfaces: dma-buf and VA-API ----
 *
 * Nothing is copied. Tasks, reads and writes wait for the work that another driver has submitted on the same
 * GPU. That driver's later work, and vaSyncSurface(), come after all that was enqueued on the surface. To
 * that end, an enqueue on a shared surface returns only when its task is submitted or its copy made. Work
 * that a user event or a mapping holds back counts from the call that releases it, which waits likewise. */

struct cm_dmabuf {
    size_t struct_size;
    int fd;
    /* For an import, a name from DRM_IOCTL_GEM_FLINK in place of `fd`. Not every process may look one up
     * (docs/va-api.md). */
    uint32_t global_name;
    /* To import an image, set either `format` or `drm_format`; to import a buffer, neither. An export sets
     * both, but `drm_format` is 0 for a format that DRM does not have. */
    enum cm_format format;
    uint32_t drm_format; /* DRM_FORMAT_* */
    uint32_t width, height;
    uint64_t modifier; /* DRM_FORMAT_MOD_LINEAR, which is 0, or I915_FORMAT_MOD_Y_TILED */
    /* Of each plane, in bytes. If only the first pitch is given, the other planes are taken to follow as
     * cm_surface_describe() lays them out. */
    size_t offsets[CM_MAX_PLANES];
    uint32_t pitches[CM_MAX_PLANES];
    /* The bytes of a buffer; in an import, 0 means everything from offsets[0] to the end. The export of an
     * image gives the size of its memory here. */
    size_t size;
};

/* The caller keeps its file descriptor, and may close it at once. An unsupported format or modifier gives
 * CM_SURFACE_FORMAT_NOT_SUPPORTED. */
CM_API cm_status cm_surface_import_dmabuf(cm_device *device, const struct cm_dmabuf *dmabuf,
                                          cm_surface **surface);

/* Takes a buffer or 2D surface that is not in the caller's memory. The caller closes `dmabuf->fd`, which
 * keeps the memory alive until then. */
CM_API cm_status cm_surface_export_dmabuf(cm_surface *surface, struct cm_dmabuf *dmabuf);

/* Gives the VADisplay that the device was created with. If there was none, a device on a render node opens
 * one, and closes it when it is destroyed. Returns CM_INVALID_LIBVA_INITIALIZE if libva or its driver is
 * missing, or if the device is virtual and the program does not run under `cmrt node`. */
CM_API cm_status cm_device_get_va_display(cm_device *device, void **va_display);

/* Creates a 2D surface that shares the memory of a VASurfaceID. The VA surface may be destroyed afterwards.
 * `va_display` is the display that the id belongs to, or NULL for the device's. Another display, or an
 * unknown id, gives CM_INVALID_LIBVA_SURFACE. An odd width or height is rounded up if the format needs an
 * even one. */
CM_API cm_status cm_surface_import_va(cm_device *device, void *va_display, uint32_t va_surface,
                                      cm_surface **surface);

/* Gives a VASurfaceID, of the device's display, that shares a 2D surface's memory. For an imported surface
 * that is the id that it came from, as long as that VA surface exists. Otherwise it is a new one, which is
 * destroyed with the surface. Returns CM_VA_SURFACE_NOT_SUPPORTED if the VA-API driver cannot use the
 * memory's layout. */
CM_API cm_status cm_surface_export_va(cm_surface *surface, uint32_t *va_surface);

/* ---- Samplers ---- */

enum cm_filter { CM_FILTER_NEAREST, CM_FILTER_LINEAR };

/* What a sampler gives for coordinates outside the image. */
enum cm_address {
    CM_ADDRESS_EDGE,       /* the nearest pixel */
    CM_ADDRESS_BORDER,     /* the border colour */
    CM_ADDRESS_REPEAT,     /* the image again */
    CM_ADDRESS_MIRROR,     /* the image again, mirrored every other time */
    CM_ADDRESS_MIRROR_ONCE /* one mirror image below 0, and beyond that the nearest pixel */
};

struct cm_sampler_params {
    size_t struct_size;
    enum cm_filter filter;
    enum cm_address address[3]; /* along x, y and z; OpenCL kernels use the first for all three */
    bool normalized;            /* coordinates run from 0 to 1, rather than in pixels */
    union cm_color {
        float f[4];
        uint32_t u[4]; /* for integer formats */
    } border;
};

/* A device has room for 512. A kernel copies the sampler when it is set as an argument. */
CM_API cm_status cm_sampler_create(cm_device *device, const struct cm_sampler_params *params,
                                   cm_sampler **sampler);
CM_API cm_status cm_sampler_destroy(cm_sampler **sampler);

/* From a sampler to its index, and back. The device owns `*index`, which is valid until the sampler is
 * destroyed. */
CM_API cm_status cm_sampler_get_index(cm_sampler *sampler, struct cm_index **index);
CM_API cm_status cm_device_find_sampler(cm_device *device, const struct cm_index *index,
                                        cm_sampler **sampler);

/* ---- Sampler8x8 ----
 *
 * These samplers hold the filters of the video scaler and of the analytics functions. A kernel does not copy
 * one: enqueueing it after the sampler is destroyed is an error. docs/media-units.md explains the members. */

#define CM_SCALER_PHASES 32

/* The scaler's filter for one phase, in 64ths. Phase p is for a position p/32 of a pixel beyond the sample
 * under luma's tap 3 and chroma's tap 1. Gen8 takes phases 0 to 16, and mirrors them for the rest. */
struct cm_scaler_phase {
    int8_t luma_x[8], luma_y[8], chroma_x[4], chroma_y[4];
};

struct cm_scaler_params {
    size_t struct_size;
    const struct cm_scaler_phase *phases; /* CM_SCALER_PHASES of them; NULL is bicubic (Catmull-Rom) */
    uint8_t tap_mode;                     /* 0 to 3; from 2 on, every channel takes luma's taps */
    bool shuffle; /* from Gen9, a 16x4 block comes as its left half and then its right */

    /* Luma's filter is blended with a linear one: by `linear_share` of 255, or as the picture's derivatives
     * suggest along an axis that adapts. */
    uint8_t linear_share;
    bool adapts_x, adapts_y, blends_chroma, luma_from_rgb;
    uint8_t max_derivative_4, max_derivative_8;
    uint8_t log2_transition_4, log2_transition_8; /* below 8 */

    /* Up to Gen11, the image enhancement filter (IEF) then sharpens luma, unless the gain is 0. */
    uint8_t gain, weak_edge_threshold, strong_edge_threshold;                         /* below 64 */
    uint8_t no_edge_weight, weak_edge_weight, strong_edge_weight;                     /* below 8 */
    uint8_t ring_3_cross, ring_3_corner, ring_5_cross, ring_5_between, ring_5_corner; /* below 32 */
    uint8_t noise_estimate;
};

struct cm_convolver_params {
    size_t struct_size;
    /* From 1 to 15, or to 31 on Gen9, where a filter of 31 rows can have only 16 columns. */
    uint32_t width, height;
    const int16_t *coefficients; /* row by row, in 4096ths */
    uint32_t shift;              /* the sum is divided by 2 to this power, which is at most 10 */
    bool coarse;                 /* only the high byte of each coefficient counts */
    /* For cm_va_1d_convolution(), on Gen9. There is one row of coefficients, of which a horizontal filter
     * takes `width` and a vertical one `height`. */
    bool one_dimensional;
};

/* The neighbours that erosion, dilation and the minimum and maximum filter look at. */
struct cm_stencil_params {
    size_t struct_size;
    uint32_t width, height; /* from 1 to 15 */
    uint16_t rows[15];      /* bit x selects column x */
};

/* The last two are for the analytics functions, and give CM_FEATURE_NOT_SUPPORTED_BY_HARDWARE from Gen11. */
CM_API cm_status cm_sampler_create_scaler(cm_device *device, const struct cm_scaler_params *params,
                                          cm_sampler **sampler);
CM_API cm_status cm_sampler_create_convolver(cm_device *device, const struct cm_convolver_params *params,
                                             cm_sampler **sampler);
CM_API cm_status cm_sampler_create_stencil(cm_device *device, const struct cm_stencil_params *params,
                                           cm_sampler **sampler);

/* ---- Kernels ---- */

/* The name is valid until the kernel is destroyed. */
struct cm_kernel_info {
    size_t struct_size;
    const char *name;
    enum cm_binary_kind kind;
    uint32_t arg_count;
    uint32_t constant_sampler_count; /* distinct samplers declared in the source; the library binds them */
    uint32_t simd_size;              /* work items in a hardware thread: 1 for a CM kernel */
    uint32_t max_group_size;         /* in work items */
    uint32_t required_group_size[3]; /* zeros if any will do */
    uint32_t local_bytes;            /* shared local memory, not counting CM_ARG_LOCAL arguments */
    uint32_t scratch_bytes;          /* memory for spilled registers, for each thread */
    uint32_t private_bytes;          /* private memory, for each work item */
    /* As set by cm_kernel_set_space(), or NULL; it may have been destroyed. */
    cm_space *space;
};

enum cm_arg_kind {
    CM_ARG_VALUE,
    CM_ARG_SURFACE, /* CM: a surface of any type, or an array of them */
    CM_ARG_BUFFER,  /* OpenCL: a global or constant pointer */
    CM_ARG_IMAGE,
    CM_ARG_SAMPLER,
    CM_ARG_LOCAL, /* OpenCL: a local pointer, which is set to a size */
    CM_ARG_VME    /* Gen6's VME state, which cannot be set. A VME surface is a CM_ARG_SURFACE */
};

/* The strings are empty if the program does not have them, and valid until the kernel is destroyed. */
struct cm_arg_info {
    size_t struct_size;
    const char *name, *type_name;
    enum cm_arg_kind kind;
    enum cm_access access;
    size_t size;    /* of a value */
    uint32_t count; /* of surfaces or samplers; above 1 for an array */
    bool is_set;
    /* The surface that is set, or the first of an array. NULL if there is none, or if the argument is set per
     * thread. It may have been destroyed since. */
    cm_surface *surface;
};

/* An unknown name is CM_FAILURE. */
CM_API cm_status cm_kernel_create(cm_program *program, const char *name, cm_kernel **kernel);

/* Another kernel that shares the code, and starts with copies of the arguments and settings. */
CM_API cm_status cm_kernel_clone(cm_kernel *kernel, cm_kernel **clone);
CM_API cm_status cm_kernel_destroy(cm_kernel **kernel);
CM_API cm_status cm_kernel_get_info(cm_kernel *kernel, struct cm_kernel_info *info);
CM_API cm_status cm_kernel_get_arg_info(cm_kernel *kernel, uint32_t index, struct cm_arg_info *info);
CM_API cm_status cm_kernel_get_constant_sampler(cm_kernel *kernel, uint32_t index,
                                                struct cm_sampler_params *sampler);

/* Copies a value of exactly the declared size. It stays until it is set again. Surfaces and samplers can be
 * set this way too, as one struct cm_index each. */
CM_API cm_status cm_kernel_set_arg(cm_kernel *kernel, uint32_t index, size_t size, const void *value);

/* Set an argument to a surface, a sampler, or `size` bytes of shared local memory. A NULL surface binds
 * nothing. An OpenCL image1d_t or image1d_array_t takes a 2D surface, whose rows are the layers, and an
 * image2d_array_t takes a 3D one. The kernel does not keep a surface alive: enqueueing it after the surface
 * is destroyed is an error. */
CM_API cm_status cm_kernel_set_surface(cm_kernel *kernel, uint32_t index, cm_surface *surface);
CM_API cm_status cm_kernel_set_sampler(cm_kernel *kernel, uint32_t index, cm_sampler *sampler);
CM_API cm_status cm_kernel_set_local(cm_kernel *kernel, uint32_t index, size_t size);

/* The index of the argument that has this name in the source, for any of the calls that take one. An unknown
 * name is CM_INVALID_ARG_INDEX. Programs from Intel's CM compiler do not have the names. */
CM_API cm_status cm_kernel_find_arg(cm_kernel *kernel, const char *name, uint32_t *index);

/* Short for cm_kernel_find_arg() and then the call above. */
CM_API cm_status cm_kernel_set_arg_by_name(cm_kernel *kernel, const char *name, size_t size,
                                           const void *value);
CM_API cm_status cm_kernel_set_surface_by_name(cm_kernel *kernel, const char *name, cm_surface *surface);
CM_API cm_status cm_kernel_set_sampler_by_name(cm_kernel *kernel, const char *name, cm_sampler *sampler);
CM_API cm_status cm_kernel_set_local_by_name(cm_kernel *kernel, const char *name, size_t size);

/* Set the arguments in order, without indexes. Each put sets the argument at the kernel's cursor and, if it
 * succeeds, advances the cursor. That starts at argument 0, and cm_kernel_rewind() takes it back there. */
CM_API cm_status cm_kernel_put_arg(cm_kernel *kernel, size_t size, const void *value);
CM_API cm_status cm_kernel_put_surface(cm_kernel *kernel, cm_surface *surface);
CM_API cm_status cm_kernel_put_sampler(cm_kernel *kernel, cm_sampler *sampler);
CM_API cm_status cm_kernel_put_local(cm_kernel *kernel, size_t size);
CM_API cm_status cm_kernel_get_position(cm_kernel *kernel, uint32_t *index);
CM_API cm_status cm_kernel_rewind(cm_kernel *kernel);

/* Promises that the kernel only reads the surface of argument `index`, so that it need not wait for other
 * readers. Without this, a kernel counts as writing a surface unless its binary says otherwise. */
CM_API cm_status cm_kernel_set_read_only(cm_kernel *kernel, uint32_t index, bool read_only);

/* Sets the space that the kernel runs in when the enqueue names none; NULL removes it. A thread space also
 * sets the thread count. To change between a thread space and a group space, set NULL first: otherwise the
 * call fails with CM_INVALID_KERNEL_THREADSPACE or CM_INVALID_KERNEL_THREADGROUPSPACE. */
CM_API cm_status cm_kernel_set_space(cm_kernel *kernel, cm_space *space);

/* The remaining kernel calls are for CM kernels only. */

/* Sets how many threads run the kernel. Without a thread space they get their (x, y) row by row, 511 to a
 * row. Changing the count discards the per-thread arguments. */
CM_API cm_status cm_kernel_set_thread_count(cm_kernel *kernel, uint32_t count);

/* As cm_kernel_set_arg(), for one thread. Set the thread count first, and then the argument for every thread.
 * An argument cannot be set both for the kernel and per thread. */
CM_API cm_status cm_kernel_set_thread_arg(cm_kernel *kernel, uint32_t thread, uint32_t index, size_t size,
                                          const void *value);

/* Binds a buffer as static buffer `slot`, from 0 to 3, which CM code reaches without an argument. NULL
 * unbinds. */
CM_API cm_status cm_kernel_set_static_buffer(cm_kernel *kernel, uint32_t slot, cm_surface *buffer);

/* Put a surface at a fixed binding table index, or a sampler at a fixed sampler index, for code that has that
 * number built in. NULL unbinds. */
CM_API cm_status cm_kernel_bind_surface(cm_kernel *kernel, uint32_t binding, cm_surface *surface);
CM_API cm_status cm_kernel_bind_sampler(cm_kernel *kernel, uint32_t binding, cm_sampler *sampler);

/* ---- Spaces ---- */

/* Dependency patterns. Each lists the neighbours (dx, dy) that must end before a thread starts. A neighbour
 * counts only if it is inside the space and comes earlier in the pattern's order. The 26 is the angle of the
 * wavefront, in degrees. */
enum cm_dependency {
    CM_DEPEND_NONE = 0,
    CM_DEPEND_WAVEFRONT = 1,      /* (-1,0) (-1,-1) (0,-1) */
    CM_DEPEND_WAVEFRONT26 = 2,    /* (-1,0) (-1,-1) (0,-1) (1,-1) */
    CM_DEPEND_VERTICAL = 3,       /* (-1,0) */
    CM_DEPEND_HORIZONTAL = 4,     /* (0,-1) */
    CM_DEPEND_WAVEFRONT26Z = 5,   /* (-1,1) (-1,0) (-1,-1) (0,-1) (1,-1); the sides must be even */
    CM_DEPEND_WAVEFRONT26X = 6,   /* (-1,3) (-1,1) (-1,-1) (0,-1) (0,-2) (0,-3) (1,-3) */
    CM_DEPEND_WAVEFRONT26ZIG = 7, /* as 26Z, in blocks of 2x2 */
    CM_DEPEND_WAVEFRONT26ZI = 8   /* (-1,1) (-2,0) (-1,0) (-1,-1) (0,-1) (1,-1) (1,0), in larger blocks */
};

/* Walking patterns: the order in which threads start, without any thread waiting for another. */
enum cm_walk {
    CM_ORDER_DEFAULT = 0,
    CM_ORDER_WAVEFRONT = 1,
    CM_ORDER_WAVEFRONT26 = 2,
    CM_ORDER_VERTICAL = 3,
    CM_ORDER_HORIZONTAL = 4,
    CM_ORDER_WAVEFRONT26X = 5,
    CM_ORDER_WAVEFRONT26ZIG = 6,
    CM_ORDER_WAVEFRONT45D = 7,
    CM_ORDER_WAVEFRONT45XD_2 = 8
};

enum cm_space_kind {
    CM_SPACE_AUTO,         /* groups if any of the members from `dimensions` on is set, else threads */
    CM_SPACE_THREADS,      /* for CM kernels: a rectangle of threads, which the media walker starts */
    CM_SPACE_GROUPS,       /* groups that have local memory and barriers, which the GPGPU walker starts */
    CM_SPACE_THREAD_GROUPS /* groups for CM kernels only, whose size is checked at creation */
};

struct cm_space_params {
    size_t struct_size;
    enum cm_space_kind kind;

    uint32_t width, height;        /* in threads: at most 2047 a side, or 511 on Gen8 */
    enum cm_dependency dependency; /* of a thread space */

    /* For a group space. `groups` is the number of groups along x, y and z. `group_size` counts an OpenCL
     * kernel's work items, or a CM kernel's threads. `dimensions` is from 1 to 3, and by default the number
     * of entries of `groups` that are not 0. */
    uint32_t dimensions;
    uint32_t groups[3], group_size[3];
    uint32_t offset[3]; /* added to OpenCL's global ids */
};

struct cm_point {
    int32_t x, y;
};

struct cm_thread_position {
    int32_t x, y;
    uint8_t color;           /* the first colour that it runs with: see cm_space_set_colors() */
    uint8_t slice, subslice; /* Intel's struct has these; they are ignored */
};

/* A side that is 0 or too large is CM_INVALID_THREAD_SPACE or CM_INVALID_THREAD_GROUP_SPACE. */
CM_API cm_status cm_space_create(cm_device *device, const struct cm_space_params *params, cm_space **space);
CM_API cm_status cm_space_destroy(cm_space **space);

/* Gives back the parameters, with the defaults filled in. */
CM_API cm_status cm_space_get_params(cm_space *space, struct cm_space_params *params);

/* The remaining space calls are for thread spaces only. A space can have a dependency pattern or a walking
 * pattern, but not both. */
CM_API cm_status cm_space_set_dependency(cm_space *space, enum cm_dependency dependency);
CM_API cm_status cm_space_set_walk(cm_space *space, enum cm_walk walk);

/* CM_DEPEND_WAVEFRONT26ZI runs blocks of threads, 16x8 by default, as a wavefront. Within a block the threads
 * of even columns start before those of odd columns. `order` settles the rest:
 *
 *   0  block by block; all columns from top to bottom
 *   1  block by block; even columns from top to bottom, then the odd columns' threads row by row
 *   2  as 1, but the even columns of all blocks of a wave come before any odd column
 *   3  as 2, and the blocks of a wave take turns after each column or row */
CM_API cm_status cm_space_set_26zi_order(cm_space *space, uint32_t order);
CM_API cm_status cm_space_set_26zi_block(cm_space *space, uint32_t width, uint32_t height);

/* Starts `count` threads at each position, told apart by a number that is called their colour. The limit is
 * 16, or 256 from Gen11. A thread waits only for neighbours of its own colour. */
CM_API cm_status cm_space_set_colors(cm_space *space, uint32_t count);

/* The next three calls override the space's patterns. This one gives the neighbours that a thread waits for:
 * up to 8 offsets, with x and y from -8 to 7. */
CM_API cm_status cm_space_set_vectors(cm_space *space, uint32_t count, const struct cm_point *vectors);

/* Programs the loops of the MEDIA_OBJECT_WALKER command directly, as Intel's CM_WALKING_PARAMETERS does. */
CM_API cm_status cm_space_set_walker(cm_space *space, const uint32_t dwords[16]);

/* Lists all width x height positions, in the order in which their threads start. */
CM_API cm_status cm_space_set_order(cm_space *space, uint32_t count,
                                    const struct cm_thread_position *positions);

/* Makes a group of the threads that one run of a media walker's loop starts. `loop` is 1 for the colours of a
 * position, 2 for the inner local loop, 3 for the middle one, 4 for a block and 5 for the whole space. 0
 * makes no groups. */
CM_API cm_status cm_space_set_group_loop(cm_space *space, uint32_t loop);

/* Runs thread number `thread` of a kernel at (x, y), where by default thread y * width + x runs. It waits for
 * neighbour i of the dependency pattern only if bit i of `dependency_mask` is set. Once this call is used,
 * every position and every thread must be placed with it. */
CM_API cm_status cm_space_place_thread(cm_space *space, uint32_t x, uint32_t y, cm_kernel *kernel,
                                       uint32_t thread, uint8_t dependency_mask);

/* ---- Tasks ---- */

/* Where the GPU may interrupt a task to run another program's work. */
enum cm_preemption {
    CM_PREEMPT_DEFAULT,
    CM_PREEMPT_NEVER,
    CM_PREEMPT_BETWEEN_COMMANDS,
    CM_PREEMPT_BETWEEN_GROUPS,
    CM_PREEMPT_MID_THREAD
};

enum cm_compare {
    CM_COMPARE_GREATER,
    CM_COMPARE_GREATER_EQUAL,
    CM_COMPARE_LESS,
    CM_COMPARE_LESS_EQUAL,
    CM_COMPARE_EQUAL,
    CM_COMPARE_NOT_EQUAL
};

/* A condition compares a dword in `buffer` with `value`: CM_COMPARE_GREATER holds if the dword is the
 * greater. Before Gen12 the hardware has only that comparison. */
struct cm_condition_params {
    size_t struct_size;
    cm_surface *buffer;
    size_t offset; /* a multiple of 8, from the start of the buffer and not of its view */
    enum cm_compare compare;
    uint32_t value;
    bool masked; /* `offset` leads to a mask, followed by the dword, which is ANDed with it */
};

CM_API cm_status cm_task_create(cm_device *device, cm_task **task);
CM_API cm_status cm_task_destroy(cm_task **task);

/* A task holds up to 16 kernels, and keeps them alive. Their arguments are read when the task is enqueued.
 * Kernels may run at the same time, unless the later one has a dependency pattern or there is a sync between
 * them: a sync waits for all kernels before it. */
CM_API cm_status cm_task_add_kernel(cm_task *task, cm_kernel *kernel);
CM_API cm_status cm_task_add_sync(cm_task *task);

/* Adds a sync, after which the rest of the task runs only if the condition holds. The task's event finishes
 * either way. */
CM_API cm_status cm_task_add_condition(cm_task *task, const struct cm_condition_params *params);

/* Removes the kernels, syncs and conditions. */
CM_API cm_status cm_task_reset(cm_task *task);

/* Asks that the task use only this many slices, subslices in each slice, and EUs in each subslice, to save
 * power. 0 means all. It never changes results. */
CM_API cm_status cm_task_set_power(cm_task *task, uint32_t slices, uint32_t subslices, uint32_t eus);

/* Has an effect only on tasks whose kernels run in group spaces. */
CM_API cm_status cm_task_set_preemption(cm_task *task, enum cm_preemption preemption);

/* Options of Intel's runtimes for which i915 has no interface. A task stores them, and they have no
 * effect. */
#define CM_TASK_TURBO_BOOST 1u
#define CM_TASK_FUSED_EUS 2u
CM_API cm_status cm_task_set_flags(cm_task *task, uint32_t flags);
CM_API cm_status cm_task_get_flags(cm_task *task, uint32_t *flags);

/* ---- Queues ---- */

enum cm_task_kind {
    CM_TASK_AUTO,    /* CM_TASK_GROUP if its kernels have group spaces, else CM_TASK_GENERAL */
    CM_TASK_GENERAL, /* its kernels have thread spaces or thread counts */
    CM_TASK_GROUP,   /* its kernels have group spaces */
    CM_TASK_HINTS    /* two or more kernels, each with its own thread space; see CM_HINT_MIX */
};

/* Interleaves the threads of the task's kernels. Syncs are then ignored, and conditions are an error. Without
 * this hint, a CM_TASK_HINTS task runs as a general one. */
#define CM_HINT_MIX 1u
/* Begins a new group of kernels at kernel 1, 2 or 3, counted from 0. These groups run side by side; they have
 * nothing to do with groups of threads. */
#define CM_HINT_GROUP_AT(kernel) (1u << (kernel))
/* Splits the task into `count` submissions, at most 7. It still has one event. */
#define CM_HINT_PARTS(count) ((count) << 4)
/* The bits that hints may have. */
#define CM_HINT_ALL 0x7Fu

struct cm_enqueue_params {
    size_t struct_size;
    cm_space *space; /* if not NULL, every kernel runs in this space rather than its own */
    enum cm_task_kind kind;
    uint32_t hints; /* CM_HINT_*, for the kind CM_TASK_HINTS */
    /* Events, from any queue, that must finish before the task starts. If one fails, so does the task. */
    uint32_t wait_count;
    cm_event *const *wait_list;
};

/* The work in one queue runs in order. Work in different queues that uses the same surface runs in the order
 * in which it was enqueued, unless both only read it. Queues make progress without being polled. */
CM_API cm_status cm_queue_create(cm_device *device, cm_queue **queue);

/* Gives the device's shared queue `number`, from 0 to 511, and creates it on first use. Parts of a program
 * can thus share a queue without passing its handle around. */
CM_API cm_status cm_device_get_queue(cm_device *device, uint32_t number, cm_queue **queue);

/* Work that is already in the queue still runs. */
CM_API cm_status cm_queue_destroy(cm_queue **queue);

/* Enqueues the task, and does not wait for it to run. The task is copied, with its kernels' arguments and
 * spaces, so afterwards the caller may change or destroy any of them, and destroy the surfaces. The call can
 * block in three cases: on a virtual device while a kernel is first compiled, when the caller is dozens of
 * tasks ahead of the GPU, and when a task on a shared surface has to wait for a copy or for its wait list.
 *
 * Here and below, `event` may be NULL. Otherwise the caller owns `*event`, and frees it with
 * cm_event_destroy(). */
CM_API cm_status cm_queue_enqueue(cm_queue *queue, cm_task *task, const struct cm_enqueue_params *params,
                                  cm_event **event);

/* Short for enqueueing a task of one kernel, in a space with these parameters. If `space` is NULL, the kernel
 * runs in its own space. */
CM_API cm_status cm_queue_launch(cm_queue *queue, cm_kernel *kernel, const struct cm_space_params *space,
                                 cm_event **event);

/* As cm_surface_read(), _write() and _fill(), but in the queue's order, and without waiting unless the
 * surface is shared with another driver. The caller must keep `data` valid until the transfer has finished.
 */
CM_API cm_status cm_queue_read(cm_queue *queue, cm_surface *surface, void *data, size_t size,
                               const struct cm_transfer_params *params, cm_event **event);
CM_API cm_status cm_queue_write(cm_queue *queue, cm_surface *surface, const void *data, size_t size,
                                const struct cm_transfer_params *params, cm_event **event);
CM_API cm_status cm_queue_fill(cm_queue *queue, cm_surface *surface, uint32_t pattern,
                               const struct cm_transfer_params *params, cm_event **event);

/* Copies all of `from`, or the part that `params` selects, to the same position in `to`. Two images must have
 * the same type, format and width, and `to` must be at least as high and as deep. Of two buffers, `to` must
 * be at least as large. */
CM_API cm_status cm_queue_copy(cm_queue *queue, cm_surface *to, cm_surface *from,
                               const struct cm_transfer_params *params, cm_event **event);

/* A place in a surface: a byte of a buffer, or a pixel of an image. */
struct cm_position {
    size_t struct_size;
    size_t offset;
    uint32_t x, y, z;
};

/* Copies all of `from`, or the part that `params` selects, to `position` in `to`, where it must fit. Two
 * images must have the same format. Within one surface, the two parts must not overlap.
 *
 * Between an image and a buffer, the buffer takes the place of host memory in a read or write: the size and
 * `planes` of `params` are those of the image's box, and `stride` and `plane_rows` say how it lies in the
 * buffer. */
CM_API cm_status cm_queue_copy_at(cm_queue *queue, cm_surface *to, const struct cm_position *position,
                                  cm_surface *from, const struct cm_transfer_params *params,
                                  cm_event **event);

/* Copies host memory. Of `params`, only the wait list counts. */
CM_API cm_status cm_queue_copy_memory(cm_queue *queue, void *to, const void *from, size_t size,
                                      const struct cm_transfer_params *params, cm_event **event);

/* Makes the queue's later work wait for a sync file (linux/sync_file.h), such as another driver's fence. The
 * kernel driver does the waiting, so tasks that other queues submit later wait too. The caller may close `fd`
 * at once. The event fails with CM_DEPENDENCY_FAILED if the sync file signals an error, or takes too long;
 * put it in the wait list of work that must not run then. */
CM_API cm_status cm_queue_wait_sync_file(cm_queue *queue, int fd, cm_event **event);

/* Waits for all work in the queue. If any has failed since the last such call, returns the first failure. */
CM_API cm_status cm_queue_finish(cm_queue *queue, uint32_t timeout_ms);

/* ---- Events ---- */

/* An event goes through these states from top to bottom, and ends in one of the last two. SUBMITTED means
 * that the kernel driver has the task. */
enum cm_event_state {
    CM_EVENT_QUEUED = 0,
    CM_EVENT_SUBMITTED = 1,
    CM_EVENT_RUNNING = 3,
    CM_EVENT_FINISHED = 2,
    CM_EVENT_FAILED = 4
};

struct cm_event_info {
    size_t struct_size;
    enum cm_event_state state;
    cm_status result;      /* once the event has ended, what cm_event_wait() returns */
    uint32_t kernel_count; /* the task's kernels; 0 for other events */
    /* When the work was enqueued, when it started and ended, and when the library completed the event, on the
     * clock of cm_clock_ns(). All but the first are 0 until the event has ended. */
    uint64_t enqueued_ns, started_ns, ended_ns, completed_ns;
    uint64_t gpu_ticks; /* from start to end, by the GPU's own clock */
};

struct cm_event_kernel_info {
    size_t struct_size;
    const char *name; /* valid until the event is destroyed */
    /* The size of one group, and of all groups together, along x, y and z. A thread space counts as one
     * group. */
    uint32_t local_size[3], global_size[3];
};

/* One entry of a kernel's binding table: a buffer, or a plane of an image. */
struct cm_binding_info {
    size_t struct_size;
    enum cm_surface_type type;
    enum cm_format format;
    enum cm_tiling tiling;
    uint32_t plane;
    uint32_t width, height, depth;
    uint32_t pitch;
    size_t slice_pitch;
    size_t offset; /* from the start of the surface's memory */
};

/* Sleeps until the event ends, and returns its result. After CM_EXCEED_MAX_TIMEOUT the work is still running,
 * and can be waited for again. CM_TASK_MEDIA_RESET says that a kernel faulted or hung; the device stays
 * usable. */
CM_API cm_status cm_event_wait(cm_event *event, uint32_t timeout_ms);

/* An event may be destroyed before it ends; its work still runs. Destroying a user event whose result was
 * never set fails it with CM_CANCELLED. */
CM_API cm_status cm_event_destroy(cm_event **event);

CM_API cm_status cm_event_get_info(cm_event *event, struct cm_event_info *info);
CM_API cm_status cm_event_get_kernel_info(cm_event *event, uint32_t kernel,
                                          struct cm_event_kernel_info *info);
CM_API cm_status cm_event_get_binding_info(cm_event *event, uint32_t kernel, uint32_t binding,
                                           struct cm_binding_info *info);

/* Gives a new file descriptor for poll(), which becomes readable when the event ends. The caller closes
 * it. */
CM_API cm_status cm_event_create_fd(cm_event *event, int *fd);

/* Gives a new sync file, which the caller closes, for other drivers to wait for. It is signalled when the
 * event has ended, and with it all tasks that were submitted before this call; with an error if one of them
 * hung.
 *
 * Only a submitted task has a fence. So this call waits until the task is submitted, or for a copy until it
 * is made. While a user event or a mapping holds the work back, it returns CM_INVALID_ARG_VALUE instead. If
 * the work is known to have failed, it returns that failure. */
CM_API cm_status cm_event_export_sync_file(cm_event *event, int *fd);

/* A user event lets the caller hold work back: put it in a wait list, and later end it with
 * cm_event_set_result(), once, giving CM_SUCCESS or a failure. */
CM_API cm_status cm_event_create_user(cm_device *device, cm_event **event);
CM_API cm_status cm_event_set_result(cm_event *event, cm_status result);

#ifdef __cplusplus
}
#endif

#endif

/* Outside the guard, so that a file can still get the classes after another header has taken the C API alone.
 */
#if defined(__cplusplus) && !defined(CM_C_API_ONLY)
#include "cm_cxx.h"
#endif
