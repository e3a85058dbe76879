/* libcmrt runs C-for-Metal and OpenCL kernels, compiled for Intel GPUs, on such a GPU or on a virtual one.
 *
 * Errors. A call that fails returns a negative cm_status, leaves its cause in cm_last_error(), and changes
 * nothing, not even its outputs.
 *
 * Handles. A handle is a number dressed as a pointer: never dereference one. One that was destroyed, is of
 * another kind or belongs to another device gives CM_INVALID_HANDLE. Every handle may be used from any
 * thread. Objects keep alive what they need, so they may be destroyed in any order, and cm_device_destroy()
 * frees whatever is left. Each cm_*_destroy() clears the caller's handle; given an empty one it returns
 * CM_FAILURE and keeps the last message, so clean-up code may call it blindly.
 *
 * Structs. Each begins with its own size, so that later versions can add members. In parameters zero means
 * the default, and NULL means all defaults. In C a macro of the struct's name fills in the size:
 *
 *     cm_device_create(cm_device_params(.name = "virtual:tgl", .jobs = 4), &device);
 *
 *     struct cm_surface_info info = {.struct_size = sizeof info};
 *     cm_surface_get_info(surface, &info);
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
#define cm_dmabuf(...) CM_PARAMS(cm_dmabuf, __VA_ARGS__)
#define cm_sampler_params(...) CM_PARAMS(cm_sampler_params, __VA_ARGS__)
#define cm_space_params(...) CM_PARAMS(cm_space_params, __VA_ARGS__)
#define cm_condition_params(...) CM_PARAMS(cm_condition_params, __VA_ARGS__)
#define cm_enqueue_params(...) CM_PARAMS(cm_enqueue_params, __VA_ARGS__)
#endif

#define CM_API __attribute__((visibility("default")))

typedef struct cm_device cm_device;   /* a GPU; devices share nothing */
typedef struct cm_program cm_program; /* kernels' code */
typedef struct cm_kernel cm_kernel;   /* one kernel of a program, with its arguments */
typedef struct cm_surface cm_surface; /* a buffer, a 2D or 3D image, or an alias of one */
typedef struct cm_sampler cm_sampler; /* how a kernel filters and addresses an image */
typedef struct cm_space cm_space;     /* the threads or groups that run a kernel, and their order */
typedef struct cm_task cm_task;       /* kernels that are enqueued together */
typedef struct cm_queue cm_queue;     /* runs tasks and copies in order */
typedef struct cm_event cm_event;     /* the outcome of something enqueued */

/* ---- The library ---- */

/* Such as "2.0.0". */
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

/* A timeout that never runs out. A timeout of 0 only looks. */
#define CM_FOREVER UINT32_MAX

/* ---- Devices ---- */

enum cm_log_level { CM_LOG_ERROR, CM_LOG_WARNING, CM_LOG_INFO };

struct cm_device_params {
    size_t struct_size;
    /* "/dev/dri/renderDN", "virtual", or "virtual:" and bdw, skl, icl or tgl. The default is $CM_DEVICE, else
     * the first supported Intel GPU, else a virtual one. A named device that cannot be used is an error. */
    const char *name;
    /* The virtual platform, such as "tgl", to take when nothing is named and there is no Intel GPU. */
    const char *fallback_platform;

    /* For virtual devices. The defaults come from $CM_ENGINE, $CM_JOBS, $CM_TIMEOUT_MS and $CM_CHECK. */
    const char *engine;  /* "interp", "jit" or "cuda" */
    uint32_t jobs;       /* worker threads */
    uint32_t timeout_ms; /* how long one task may run before it is ended as hung */
    bool check;          /* fail tasks that go out of bounds or race */

    bool reuse_surfaces;      /* keep destroyed 2D surfaces' memory for later ones of about their size */
    uint32_t tasks_in_flight; /* handed to the driver at once: 4 by default, at most 64; more are queued */

    /* Told which GPU was opened, and of tasks that fail, whether or not they have an event. It may be called
     * on any thread, and must not call this library. Without it, $CM_LOG=1 sends the messages to standard
     * error. */
    void (*log)(void *log_context, enum cm_log_level level, const char *message);
    void *log_context;

    /* An initialized VADisplay, which must outlive the device. The device is then that display's GPU. */
    void *va_display;
};

struct cm_device_info {
    size_t struct_size;
    char name[64];         /* what cm_device_params.name takes */
    char platform[16];     /* "skl" */
    char description[128]; /* for people; of an open virtual device, it names the processor too */
    uint32_t generation;   /* 8, 9, 11 or 12 */
    uint32_t pci_id;
    bool is_virtual;
    /* The settings in force: set only for an open virtual device. */
    bool check;
    char engine[16];
    uint32_t jobs, timeout_ms;
};

/* Counts since the device was created, but for `surfaces_live`. */
struct cm_device_stats {
    size_t struct_size;
    uint64_t surfaces_created;   /* with new memory */
    uint64_t surfaces_reused;    /* with the memory of a destroyed one */
    uint64_t surfaces_collected; /* destroyed ones that were freed to make room in a full table */
    uint64_t surfaces_live;      /* that take a slot now, destroyed ones in use and kept ones included */
    uint64_t tasks_submitted, tasks_failed;
    uint64_t copies, copied_bytes; /* reads, writes and copies of surfaces that this library made */
    /* Transfers to and from the memory of an engine that has its own (cuda). */
    uint64_t uploaded_bytes, downloaded_bytes;
};

/* Each is a uint32_t unless it says otherwise. What is reported can really be had. */
enum cm_cap {
    CM_CAP_KERNELS_PER_TASK = 0,
    CM_CAP_KERNEL_CODE_BYTES = 1,
    CM_CAP_SAMPLERS = 2,
    CM_CAP_SAMPLERS_PER_KERNEL = 3,
    CM_CAP_BUFFERS = 4,
    CM_CAP_2D_SURFACES = 5,
    CM_CAP_3D_SURFACES = 6,
    CM_CAP_SURFACES_PER_KERNEL = 7,
    CM_CAP_ARGS_PER_KERNEL = 8,
    CM_CAP_ARG_BYTES_PER_KERNEL = 9,
    CM_CAP_THREADS_WITH_OWN_ARGS = 10, /* in a task */
    CM_CAP_HARDWARE_THREADS = 11,
    CM_CAP_2D_FORMAT_COUNT = 12,
    CM_CAP_2D_FORMATS = 13, /* that many uint32_t, each an enum cm_format */
    CM_CAP_3D_FORMAT_COUNT = 14,
    CM_CAP_3D_FORMATS = 15,
    CM_CAP_VME_STATES = 16,
    CM_CAP_PLATFORM = 17, /* bdw 4, skl 7, icl 13, tgl 15 */
    CM_CAP_GT_LEVEL = 18,
    CM_CAP_MIN_MHZ = 19, /* the three frequencies are 0 where the driver tells none */
    CM_CAP_MAX_MHZ = 20,
    CM_CAP_L3_CONFIG = 21, /* uint32_t[4]: the register as set, last until Gen9 and then first; else zeros */
    CM_CAP_CURRENT_MHZ = 22,
    CM_CAP_THREADS_WITHOUT_OWN_ARGS = 23, /* in a task that the walker cannot run */
    CM_CAP_THREADS_PER_WALKER = 24,
    CM_CAP_THREADS_PER_GROUP = 25,
    CM_CAP_2D_USER_SURFACES = 26,
    CM_CAP_TOPOLOGY = 27, /* uint32_t[5]: slices, subslices, EUs a subslice, threads an EU, EUs a pool */
    CM_CAP_BUFFER_BYTES = 28,
    CM_CAP_SUBDEVICES = 29
};

/* Describes the usable devices in turn from 0, Intel GPUs first; CM_INVALID_ARG_INDEX after the last. */
CM_API cm_status cm_device_enumerate(uint32_t index, struct cm_device_info *info);

CM_API cm_status cm_device_create(const struct cm_device_params *params, cm_device **device);

/* Finishes the queued work, then frees the device and all its objects. Work that waits for an unset user
 * event is cancelled. In the child of a fork() the parent's handles are invalid; it may create its own. */
CM_API cm_status cm_device_destroy(cm_device **device);

CM_API cm_status cm_device_get_info(cm_device *device, struct cm_device_info *info);
CM_API cm_status cm_device_get_stats(cm_device *device, struct cm_device_stats *stats);

/* `*size` is the room at `value`, and becomes the bytes written. Too little room is CM_FAILURE. */
CM_API cm_status cm_device_get_cap(cm_device *device, enum cm_cap cap, size_t *size, void *value);

/* How the L3 cache is shared out for later tasks: one of the platform's numbered configurations (0 is the
 * default), or the register's value. CM_INVALIDE_L3_CONFIGURATION if there is no such number. */
CM_API cm_status cm_device_set_l3_preset(cm_device *device, uint32_t number);
CM_API cm_status cm_device_set_l3_config(cm_device *device, uint32_t value);

/* Lets later tasks run only this many threads at once: from 1 to CM_CAP_HARDWARE_THREADS. */
CM_API cm_status cm_device_set_max_threads(cm_device *device, uint32_t count);

/* Gives CM kernels that are enqueued from now on a buffer to print to, as their static buffer 1. A `size` of
 * 0 is 1 MiB. OpenCL kernels need no such call. */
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
    char targets[64];  /* the code that it holds, such as "gen9" or "gen8+gen11lp"; empty for vISA alone */
    char platform[16]; /* a platform that runs that code, such as "skl"; empty if there is none */
};

/* Describes a CISA file or zebin. No device is needed. */
CM_API cm_status cm_binary_inspect(const void *data, size_t size, struct cm_binary_info *info);

/* Finds the first CISA program at or after `start` in any bytes, such as a library's. CM_FAILURE if there is
 * none. */
CM_API cm_status cm_binary_find(const void *data, size_t size, size_t start, struct cm_binary_info *info);

/* Set one of `path`, `data` and `source`. All are copied. */
struct cm_program_params {
    size_t struct_size;
    const char *path; /* a CISA file or zebin, or OpenCL C if the name ends in ".cl" */
    const void *data; /* a CISA program or zebin of `size` bytes */
    size_t size;
    const char *source; /* OpenCL C, which needs Intel's ocloc */
    /* For source, the compiler's options. For CISA, "nojitter" forbids finalising its vISA when it holds no
     * code for the device. */
    const char *options;
    /* Receives the compiler's messages, also when the build fails, or NULL. Release them with free(). */
    char **build_log;
};

/* The pointers are valid until the program is destroyed. */
struct cm_program_info {
    size_t struct_size;
    enum cm_binary_kind kind;
    uint32_t kernel_count;
    const void
        *binary; /* as it was given, or built from source: then it can be saved, to spare the compiler */
    size_t binary_size;
    const char *build_log; /* empty if nothing was compiled, or the compiler said nothing */
};

/* CM_INVALID_COMMON_ISA: not a sound program. CM_INVALID_GENX_BINARY: no code for this device.
 * CM_JIT_COMPILE_FAILURE: the source has errors. CM_JITDLL_LOAD_FAILURE: the compiler is not installed. */
CM_API cm_status cm_program_create(cm_device *device, const struct cm_program_params *params,
                                   cm_program **program);
CM_API cm_status cm_program_destroy(cm_program **program);
CM_API cm_status cm_program_get_info(cm_program *program, struct cm_program_info *info);

/* The name is valid until the program is destroyed. */
CM_API cm_status cm_program_get_kernel_name(cm_program *program, uint32_t index, const char **name);

/* Creates every kernel, in the program's order, or none. `capacity` is at least the program's kernel_count.
 */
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
    CM_FORMAT_AI44 = CM_FOURCC('I', 'A', '4', '4'), /* as libva has it */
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

/* Takes those names in any letter case, and "rgba", "bgra" and "bgrx". CM_FORMAT_NONE if there is none. */
CM_API enum cm_format cm_format_find(const char *name);

enum cm_surface_type { CM_SURFACE_2D, CM_SURFACE_BUFFER, CM_SURFACE_3D };
enum cm_tiling { CM_TILING_LINEAR, CM_TILING_Y };
enum cm_access { CM_ACCESS_READ = 1, CM_ACCESS_WRITE = 2, CM_ACCESS_READ_WRITE = 3 };

#define CM_MAX_PLANES 3

/* A buffer ignores the members for images, and an image `size`. */
struct cm_surface_params {
    size_t struct_size;
    enum cm_surface_type type;
    size_t size; /* of a buffer: at most 2 GiB */
    uint32_t width, height,
        depth; /* of an image: at most 16384 a side, or 2048 in 3D, where depth is from 2 */
    enum cm_format format;
    enum cm_tiling tiling;
    /* The caller's memory, to be used in place: a buffer (a multiple of 4 bytes long) or a linear 2D surface,
     * laid out as cm_surface_describe() says. It starts on a multiple of 4096, and stays valid until the
     * surface is destroyed and its tasks have ended. A task's results are there when its event finishes. */
    void *memory;
    uint32_t
        pitch; /* of an image's first plane, in bytes: a multiple of 4 and of a pixel, or if tiled of 128 */
};

struct cm_plane {
    size_t offset;            /* from the start of the memory */
    uint32_t pitch;           /* bytes from one row to the next */
    uint32_t row_bytes, rows; /* of the picture; in 3D, of one slice */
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
    size_t slice_pitch;
    size_t memory_size; /* with all padding */
    size_t packed_size; /* with none: what a whole read or write moves */
    uint32_t readers,
        writers; /* the unfinished tasks, copies and mappings that only read it; that write it */
    bool in_user_memory;
};

/* A new surface holds zeros, unless it reuses memory or is in the caller's. A device has room for 256
 * buffers, 256 2D surfaces, 512 2D surfaces in the caller's memory, and 64 3D ones. When a table is full,
 * this waits for tasks that hold destroyed surfaces, and only then returns CM_EXCEED_SURFACE_AMOUNT. */
CM_API cm_status cm_surface_create(cm_device *device, const struct cm_surface_params *params,
                                   cm_surface **surface);

/* Short for a surface of type CM_SURFACE_BUFFER. */
CM_API cm_status cm_buffer_create(cm_device *device, size_t size, cm_surface **surface);

/* Returns at once; the memory goes when the last task that uses it ends. Its aliases are destroyed too. */
CM_API cm_status cm_surface_destroy(cm_surface **surface);

CM_API cm_status cm_surface_get_info(cm_surface *surface, struct cm_surface_info *info);

/* The layout that a surface would have, without creating it. `params->memory` is not looked at. */
CM_API cm_status cm_surface_describe(const struct cm_surface_params *params, struct cm_surface_info *info);

enum cm_field { CM_FIELD_BOTH, CM_FIELD_TOP, CM_FIELD_BOTTOM };

/* What kernels see of a buffer or 2D surface. Reads, writes and copies always see all of it. */
struct cm_view_params {
    size_t struct_size;
    size_t offset, size; /* a part of a buffer; the offset is a multiple of 16 */
    /* Only this plane, counted from 1, as a surface of its own: R8 or RG8 for NV12, R16 or RG16 for P010. */
    uint32_t plane;
    enum cm_format format; /* another reading of the same bytes */
    uint32_t pitch;
    /* A part of a 2D surface, in pixels of the view's format. In a tiled one it starts on a tile. */
    uint32_t x, y, width, height;
    enum cm_field field; /* every other row */
    bool sampled;        /* a CM kernel reads it through a sampler, rather than in blocks */
    bool uncached;       /* past the GPU's caches; it never changes results */
};

/* Replaces the view, for tasks that are enqueued from now on. */
CM_API cm_status cm_surface_set_view(cm_surface *surface, const struct cm_view_params *params);
CM_API cm_status cm_surface_get_view(cm_surface *surface, struct cm_view_params *params);

/* Another handle to the same memory, with a view of its own. A surface may have 10 aliases, and any number
 * that are `sampled`; they take no room in its table. */
CM_API cm_status cm_surface_create_alias(cm_surface *surface, const struct cm_view_params *params,
                                         cm_surface **alias);

/* How a CM kernel's arguments name surfaces and samplers, laid out as Intel's SurfaceIndex. A copy of one
 * that this library gave out names that very object; with another `value`, whatever has that number now. */
struct cm_index {
    void *reserved;
    uint32_t value; /* 0 and CM_INDEX_NULL name nothing */
    uint32_t reserved2;
};
#define CM_INDEX_NULL 0xFFFF

/* The device owns `*index`, which names the surface until that is destroyed. */
CM_API cm_status cm_surface_get_index(cm_surface *surface, struct cm_index **index);
CM_API cm_status cm_device_find_surface(cm_device *device, const struct cm_index *index,
                                        cm_surface **surface);

/* Which bytes a read, write, copy or fill moves, and how they lie in host memory: by default the whole
 * surface, as its planes in turn with no padding. Host bytes between the rows are never touched. */
struct cm_transfer_params {
    size_t struct_size;
    size_t offset;                 /* in a buffer, where `width` counts bytes */
    uint32_t x, y, z;              /* a box in an image, in pixels... */
    uint32_t width, height, depth; /* ...which by default reaches the far edge */
    uint32_t planes;               /* a mask of the planes that move, and that the host memory holds */
    /* Host bytes from row to row of the first plane that moves, and host rows from it to the next plane or
     * slice. Chroma planes have as much less as in the surface. Values below the picture's move only what
     * fits. */
    size_t stride;
    uint32_t plane_rows;
    uint32_t wait_count; /* events that must finish first; if one fails, so does this */
    cm_event *const *wait_list;
};

/* For `size`: the host memory is as large as the transfer needs. */
#define CM_WHOLE_SIZE SIZE_MAX

/* A read first waits for everything enqueued that writes the surface; a write or fill, for everything that
 * uses it. `size` is the room at `data`: it limits a buffer's transfer, and too little for an image is
 * CM_INVALID_ARG_VALUE. */
CM_API cm_status cm_surface_read(cm_surface *surface, void *data, size_t size,
                                 const struct cm_transfer_params *params);
CM_API cm_status cm_surface_write(cm_surface *surface, const void *data, size_t size,
                                  const struct cm_transfer_params *params);

/* Repeats the four bytes of `pattern` along each row. */
CM_API cm_status cm_surface_fill(cm_surface *surface, uint32_t pattern,
                                 const struct cm_transfer_params *params);

/* Waits as a read or write would, and gives the surface's own memory, laid out as cm_surface_get_info() says.
 * Whatever would conflict with the mapping waits until cm_surface_unmap(). One mapping at a time. */
CM_API cm_status cm_surface_map(cm_surface *surface, enum cm_access access, void **memory);
CM_API cm_status cm_surface_unmap(cm_surface *surface);

/* ---- Sharing surfaces: dma-buf and VA-API ----
 *
 * Nothing is copied. Tasks, reads and writes wait for the work that another driver has submitted on the same
 * GPU. That driver's later work, and vaSyncSurface(), wait for the tasks that were enqueued, but not for
 * queued copies, nor for tasks that a copy, a mapping or a wait list still holds back: wait for their events
 * first. */

struct cm_dmabuf {
    size_t struct_size;
    int fd;
    uint32_t global_name; /* for an import, a name from DRM_IOCTL_GEM_FLINK in place of `fd` */
    /* An import sets one of these two for an image, or neither for a buffer. An export sets both, but
     * `drm_format` is 0 for a format that DRM does not have. */
    enum cm_format format;
    uint32_t drm_format; /* DRM_FORMAT_* */
    uint32_t width, height;
    uint64_t modifier; /* DRM_FORMAT_MOD_LINEAR, which is 0, or I915_FORMAT_MOD_Y_TILED */
    /* In bytes. If only the first pitch is given, the other planes follow as in a surface of ours. */
    size_t offsets[CM_MAX_PLANES];
    uint32_t pitches[CM_MAX_PLANES];
    size_t
        size; /* of a buffer, where 0 imports all that lies behind its offset; an exported image's memory */
};

/* The caller keeps its descriptor, and may close it at once. Another format or modifier is
 * CM_SURFACE_FORMAT_NOT_SUPPORTED. */
CM_API cm_status cm_surface_import_dmabuf(cm_device *device, const struct cm_dmabuf *dmabuf,
                                          cm_surface **surface);

/* Takes a buffer or 2D surface that is not in the caller's memory. The caller closes `dmabuf->fd`, which
 * keeps the memory alive until then. */
CM_API cm_status cm_surface_export_dmabuf(cm_surface *surface, struct cm_dmabuf *dmabuf);

/* The VADisplay that the device was created with. A device on a render node that has none opens one, and
 * closes it when it is destroyed. CM_INVALID_LIBVA_INITIALIZE without libva or a driver, or on a virtual
 * device that is not behind `cmrt node`. */
CM_API cm_status cm_device_get_va_display(cm_device *device, void **va_display);

/* A 2D surface in the memory of a VASurfaceID, which may be destroyed afterwards. `va_display` is the display
 * that the id belongs to, or NULL for the device's. CM_INVALID_LIBVA_SURFACE for another display or an
 * unknown id. An odd side is rounded up where the format needs an even one. */
CM_API cm_status cm_surface_import_va(cm_device *device, void *va_display, uint32_t va_surface,
                                      cm_surface **surface);

/* A VASurfaceID of the device's display for a 2D surface: the one that it was imported from, or else one that
 * the surface owns and destroys. CM_VA_SURFACE_NOT_SUPPORTED if the driver cannot take the memory as it is.
 */
CM_API cm_status cm_surface_export_va(cm_surface *surface, uint32_t *va_surface);

/* ---- Samplers ---- */

enum cm_filter { CM_FILTER_NEAREST, CM_FILTER_LINEAR };
enum cm_address {
    CM_ADDRESS_EDGE,
    CM_ADDRESS_BORDER,
    CM_ADDRESS_REPEAT,
    CM_ADDRESS_MIRROR,
    CM_ADDRESS_MIRROR_ONCE
};

struct cm_sampler_params {
    size_t struct_size;
    enum cm_filter filter;
    enum cm_address
        address[3];  /* outside the image, along x, y and z; OpenCL kernels use the first for all */
    bool normalized; /* coordinates run from 0 to 1, rather than in pixels */
    union cm_color {
        float f[4];
        uint32_t u[4]; /* for integer formats */
    } border;
};

/* A device has room for 512. A kernel copies the sampler when it is set as an argument. */
CM_API cm_status cm_sampler_create(cm_device *device, const struct cm_sampler_params *params,
                                   cm_sampler **sampler);
CM_API cm_status cm_sampler_destroy(cm_sampler **sampler);

/* The device owns `*index`, which names the sampler until that is destroyed. */
CM_API cm_status cm_sampler_get_index(cm_sampler *sampler, struct cm_index **index);
CM_API cm_status cm_device_find_sampler(cm_device *device, const struct cm_index *index,
                                        cm_sampler **sampler);

/* ---- Kernels ---- */

/* The name is valid until the kernel is destroyed. */
struct cm_kernel_info {
    size_t struct_size;
    const char *name;
    enum cm_binary_kind kind;
    uint32_t arg_count;
    uint32_t constant_sampler_count; /* different ones; they are bound without the caller's help */
    uint32_t simd_size;              /* work items in a hardware thread: 1 for a CM kernel */
    uint32_t max_group_size;         /* in work items */
    uint32_t required_group_size[3]; /* zeros if any will do */
    uint32_t local_bytes;            /* shared local memory, without that of arguments */
    uint32_t scratch_bytes;          /* of each thread */
    uint32_t private_bytes;          /* of each work item */
    cm_space *space;                 /* its own, or NULL; that may have been destroyed */
};

enum cm_arg_kind {
    CM_ARG_VALUE,
    CM_ARG_SURFACE, /* CM: a surface of any type, or an array of them */
    CM_ARG_BUFFER,  /* OpenCL: a global or constant pointer */
    CM_ARG_IMAGE,
    CM_ARG_SAMPLER,
    CM_ARG_LOCAL,
    CM_ARG_VME /* cannot be set: motion estimation is not supported */
};

/* The strings are empty if the program does not have them, and valid until the kernel is destroyed. */
struct cm_arg_info {
    size_t struct_size;
    const char *name, *type_name;
    enum cm_arg_kind kind;
    enum cm_access access;
    size_t size;    /* of a value */
    uint32_t count; /* of surfaces or samplers */
    bool is_set;
    cm_surface *surface; /* the first that is set for the whole kernel, or NULL; it may have been destroyed */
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

/* An OpenCL image1d_t or image1d_array_t takes a 2D surface, whose rows are the layers, and an
 * image2d_array_t a 3D one. NULL binds nothing. The kernel does not keep the surface alive: to enqueue it
 * after that is destroyed is an error. */
CM_API cm_status cm_kernel_set_surface(cm_kernel *kernel, uint32_t index, cm_surface *surface);
CM_API cm_status cm_kernel_set_sampler(cm_kernel *kernel, uint32_t index, cm_sampler *sampler);
CM_API cm_status cm_kernel_set_local(cm_kernel *kernel, uint32_t index, size_t size);

/* The same, at a cursor that starts at argument 0 and advances when a put succeeds. */
CM_API cm_status cm_kernel_put_arg(cm_kernel *kernel, size_t size, const void *value);
CM_API cm_status cm_kernel_put_surface(cm_kernel *kernel, cm_surface *surface);
CM_API cm_status cm_kernel_put_sampler(cm_kernel *kernel, cm_sampler *sampler);
CM_API cm_status cm_kernel_put_local(cm_kernel *kernel, size_t size);
CM_API cm_status cm_kernel_get_position(cm_kernel *kernel, uint32_t *index);
CM_API cm_status cm_kernel_rewind(cm_kernel *kernel);

/* A kernel counts as writing a surface unless its program, or this call, says that it only reads it. Readers
 * do not wait for each other. */
CM_API cm_status cm_kernel_set_read_only(cm_kernel *kernel, uint32_t index, bool read_only);

/* The space to run in when the enqueue names none; NULL for none again. A thread space sets the thread count
 * too. One kind of space cannot replace the other directly (CM_INVALID_KERNEL_THREADSPACE,
 * CM_INVALID_KERNEL_THREADGROUPSPACE). */
CM_API cm_status cm_kernel_set_space(cm_kernel *kernel, cm_space *space);

/* The rest is for CM kernels. */

/* Without a space, threads fill rows of 511. A new count forgets the per-thread arguments. */
CM_API cm_status cm_kernel_set_thread_count(cm_kernel *kernel, uint32_t count);

/* As cm_kernel_set_arg(), for one thread. It needs the thread count, and must be called for every thread. An
 * argument cannot be both per kernel and per thread. */
CM_API cm_status cm_kernel_set_thread_arg(cm_kernel *kernel, uint32_t thread, uint32_t index, size_t size,
                                          const void *value);

/* Binds a buffer as the kernel's static buffer 0 to 3; NULL unbinds. */
CM_API cm_status cm_kernel_set_static_buffer(cm_kernel *kernel, uint32_t slot, cm_surface *buffer);

/* For code that has a binding table index, or a sampler's index, built in. NULL unbinds. */
CM_API cm_status cm_kernel_bind_surface(cm_kernel *kernel, uint32_t binding, cm_surface *surface);
CM_API cm_status cm_kernel_bind_sampler(cm_kernel *kernel, uint32_t binding, cm_sampler *sampler);

/* ---- Spaces ---- */

/* The neighbours (dx, dy) that a thread waits for, if they are inside the space and start before it. */
enum cm_dependency {
    CM_DEPEND_NONE = 0,
    CM_DEPEND_WAVEFRONT = 1,      /* (-1,0) (-1,-1) (0,-1) */
    CM_DEPEND_WAVEFRONT26 = 2,    /* those and (1,-1) */
    CM_DEPEND_VERTICAL = 3,       /* (-1,0) */
    CM_DEPEND_HORIZONTAL = 4,     /* (0,-1) */
    CM_DEPEND_WAVEFRONT26Z = 5,   /* (-1,1) (-1,0) (-1,-1) (0,-1) (1,-1); the sides must be even */
    CM_DEPEND_WAVEFRONT26X = 6,   /* (-1,3) (-1,1) (-1,-1) (0,-1) (0,-2) (0,-3) (1,-3) */
    CM_DEPEND_WAVEFRONT26ZIG = 7, /* as 26Z, in blocks of 2x2 */
    CM_DEPEND_WAVEFRONT26ZI = 8   /* (-1,1) (-2,0) (-1,0) (-1,-1) (0,-1) (1,-1) (1,0), in larger blocks */
};

/* An order to start threads in, with no waiting. */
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
    CM_SPACE_AUTO,         /* groups if any member for groups is set */
    CM_SPACE_THREADS,      /* for CM kernels: a rectangle of threads, which the media walker starts */
    CM_SPACE_GROUPS,       /* groups that have local memory and barriers, which the GPGPU walker starts */
    CM_SPACE_THREAD_GROUPS /* the same for CM kernels alone, so that a group's size can be checked at once */
};

struct cm_space_params {
    size_t struct_size;
    enum cm_space_kind kind;

    uint32_t width, height; /* in threads: at most 2047 a side, or 511 on Gen8 */
    enum cm_dependency dependency;

    /* The work has `dimensions` dimensions, by default as many as `groups` has numbers above 0. A group's
     * size counts an OpenCL kernel's work items, or a CM kernel's threads. */
    uint32_t dimensions;
    uint32_t groups[3], group_size[3];
    uint32_t offset[3]; /* added to OpenCL's global ids */
};

struct cm_point {
    int32_t x, y;
};

struct cm_thread_position {
    int32_t x, y;
    uint8_t color;           /* the first of its colours */
    uint8_t slice, subslice; /* Intel's struct has these; they are ignored */
};

/* A side that is 0 or too large is CM_INVALID_THREAD_SPACE or CM_INVALID_THREAD_GROUP_SPACE. */
CM_API cm_status cm_space_create(cm_device *device, const struct cm_space_params *params, cm_space **space);
CM_API cm_status cm_space_destroy(cm_space **space);

/* Gives back the parameters, with the defaults filled in. */
CM_API cm_status cm_space_get_params(cm_space *space, struct cm_space_params *params);

/* The rest is for thread spaces. A space has a dependency pattern or a walk, never both. */
CM_API cm_status cm_space_set_dependency(cm_space *space, enum cm_dependency dependency);
CM_API cm_status cm_space_set_walk(cm_space *space, enum cm_walk walk);

/* For CM_DEPEND_WAVEFRONT26ZI: the order within a block (0 to 3), and the block's size (16x8 at first). */
CM_API cm_status cm_space_set_26zi_order(cm_space *space, uint32_t order);
CM_API cm_status cm_space_set_26zi_block(cm_space *space, uint32_t width, uint32_t height);

/* Runs each position `count` times: at most 16, or 256 from Gen11. Colours do not wait for each other. */
CM_API cm_status cm_space_set_colors(cm_space *space, uint32_t count);

/* These three override the patterns: up to 8 neighbours, each from -8 to 7; the loops of MEDIA_OBJECT_WALKER
 * as Intel's CM_WALKING_PARAMETERS has them; and the order of all width x height threads. */
CM_API cm_status cm_space_set_vectors(cm_space *space, uint32_t count, const struct cm_point *vectors);
CM_API cm_status cm_space_set_walker(cm_space *space, const uint32_t dwords[16]);
CM_API cm_status cm_space_set_order(cm_space *space, uint32_t count,
                                    const struct cm_thread_position *positions);

/* The loop of the walker (1 to 5, from the innermost; 0 for none) whose threads form a group. */
CM_API cm_status cm_space_set_group_loop(cm_space *space, uint32_t loop);

/* Puts a kernel's thread at (x, y), rather than thread y * width + x. Bit i of `dependency_mask` lets it wait
 * for neighbour i. Once this is used, every position and every thread must be placed. */
CM_API cm_status cm_space_place_thread(cm_space *space, uint32_t x, uint32_t y, cm_kernel *kernel,
                                       uint32_t thread, uint8_t dependency_mask);

/* ---- Tasks ---- */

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

/* Holds when `dword compare value` does. Before Gen12 the hardware has only CM_COMPARE_GREATER. */
struct cm_condition_params {
    size_t struct_size;
    cm_surface *buffer;
    size_t offset; /* of the dword in the whole buffer, whatever its view: a multiple of 8 */
    enum cm_compare compare;
    uint32_t value;
    bool masked; /* the buffer holds a mask and then the dword, which is ANDed with it */
};

CM_API cm_status cm_task_create(cm_device *device, cm_task **task);
CM_API cm_status cm_task_destroy(cm_task **task);

/* A task holds up to 16 kernels, and keeps them alive. Their arguments are read when it is enqueued. They may
 * overlap, unless a sync lies between them or the later one has a dependency pattern. */
CM_API cm_status cm_task_add_kernel(cm_task *task, cm_kernel *kernel);
CM_API cm_status cm_task_add_sync(cm_task *task);

/* A sync after which the task goes on only if the condition holds. Its event finishes either way. */
CM_API cm_status cm_task_add_condition(cm_task *task, const struct cm_condition_params *params);

/* Removes the kernels, syncs and conditions. */
CM_API cm_status cm_task_reset(cm_task *task);

/* Asks for only a part of the GPU, 0 meaning all. It never changes results. */
CM_API cm_status cm_task_set_power(cm_task *task, uint32_t slices, uint32_t subslices, uint32_t eus);

/* For group tasks. */
CM_API cm_status cm_task_set_preemption(cm_task *task, enum cm_preemption preemption);

/* Wishes that i915 offers no way to meet. A task only remembers them. */
#define CM_TASK_TURBO_BOOST 1u
#define CM_TASK_FUSED_EUS 2u
CM_API cm_status cm_task_set_flags(cm_task *task, uint32_t flags);
CM_API cm_status cm_task_get_flags(cm_task *task, uint32_t *flags);

/* ---- Queues ---- */

enum cm_task_kind {
    CM_TASK_AUTO,    /* group if its spaces are group spaces, else general */
    CM_TASK_GENERAL, /* thread spaces, or thread counts */
    CM_TASK_GROUP,
    CM_TASK_HINTS /* two or more kernels, each with its own thread space, whose threads are mixed */
};

/* Without this a hints task runs as a general one. With it, syncs are ignored and conditions refused. */
#define CM_HINT_MIX 1u
/* Kernel 1, 2 or 3 starts a group. Groups run side by side. */
#define CM_HINT_GROUP_AT(kernel) (1u << (kernel))
/* Submits the task in up to 7 parts, under one event. */
#define CM_HINT_PARTS(count) ((count) << 4)
#define CM_HINT_ALL 0x7Fu

struct cm_enqueue_params {
    size_t struct_size;
    cm_space *space; /* for every kernel, rather than their own */
    enum cm_task_kind kind;
    uint32_t hints;
    uint32_t wait_count; /* events of any queue that must finish first; if one fails, so does this */
    cm_event *const *wait_list;
};

/* What is in one queue runs in order. Between queues, work that touches the same surface keeps the order in
 * which it was enqueued, unless both only read it. Queues advance without being polled. */
CM_API cm_status cm_queue_create(cm_device *device, cm_queue **queue);

/* One of 512 queues that the device creates when they are first asked for, so that callers can share them. */
CM_API cm_status cm_device_get_queue(cm_device *device, uint32_t number, cm_queue **queue);

/* What is queued still runs. */
CM_API cm_status cm_queue_destroy(cm_queue **queue);

/* Takes a snapshot of the task, with its kernels' arguments and spaces, and does not wait for it to run.
 * After that the caller may change or destroy any of them, and the surfaces. On a virtual device it may block
 * while a kernel is first compiled. A caller that is dozens of tasks ahead of the GPU is slowed to its
 * pace.
 *
 * Here and below, `event` may be NULL; otherwise the caller owns `*event`. */
CM_API cm_status cm_queue_enqueue(cm_queue *queue, cm_task *task, const struct cm_enqueue_params *params,
                                  cm_event **event);

/* Short for enqueueing a task of one kernel in a new space; NULL for the kernel's own. */
CM_API cm_status cm_queue_launch(cm_queue *queue, cm_kernel *kernel, const struct cm_space_params *space,
                                 cm_event **event);

/* As cm_surface_read(), _write() and _fill(), in the queue's order. `data` stays valid until they finish. */
CM_API cm_status cm_queue_read(cm_queue *queue, cm_surface *surface, void *data, size_t size,
                               const struct cm_transfer_params *params, cm_event **event);
CM_API cm_status cm_queue_write(cm_queue *queue, cm_surface *surface, const void *data, size_t size,
                                const struct cm_transfer_params *params, cm_event **event);
CM_API cm_status cm_queue_fill(cm_queue *queue, cm_surface *surface, uint32_t pattern,
                               const struct cm_transfer_params *params, cm_event **event);

/* Copies all of `from`, or the part that `params` names, to the same place in `to`, which has the same type,
 * format and width, and is at least as high and deep; or is a buffer at least as large. */
CM_API cm_status cm_queue_copy(cm_queue *queue, cm_surface *to, cm_surface *from,
                               const struct cm_transfer_params *params, cm_event **event);

/* Copies host memory. Of `params`, only the wait list counts. */
CM_API cm_status cm_queue_copy_memory(cm_queue *queue, void *to, const void *from, size_t size,
                                      const struct cm_transfer_params *params, cm_event **event);

/* Waits for all that was enqueued, and returns the first failure in the queue that it has not returned yet.
 */
CM_API cm_status cm_queue_finish(cm_queue *queue, uint32_t timeout_ms);

/* ---- Events ---- */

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
    cm_status result;      /* what a wait returns, once it has ended */
    uint32_t kernel_count; /* 0 unless it is a task's */
    /* By cm_clock_ns(), in this order. All but the first are 0 until it has ended. */
    uint64_t enqueued_ns, started_ns, ended_ns, completed_ns;
    uint64_t gpu_ticks; /* from start to end, by the GPU's own clock */
};

struct cm_event_kernel_info {
    size_t struct_size;
    const char *name; /* valid until the event is destroyed */
    /* A group's size, and that times the groups. A thread space is one group. */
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

/* Sleeps until the event ends. CM_EXCEED_MAX_TIMEOUT leaves the work running, to be waited for again.
 * CM_TASK_MEDIA_RESET says that a kernel faulted or hung; the device stays usable. */
CM_API cm_status cm_event_wait(cm_event *event, uint32_t timeout_ms);

/* May come before the end, and cancels nothing. A user event that was never set fails with CM_CANCELLED. */
CM_API cm_status cm_event_destroy(cm_event **event);

CM_API cm_status cm_event_get_info(cm_event *event, struct cm_event_info *info);
CM_API cm_status cm_event_get_kernel_info(cm_event *event, uint32_t kernel,
                                          struct cm_event_kernel_info *info);
CM_API cm_status cm_event_get_binding_info(cm_event *event, uint32_t kernel, uint32_t binding,
                                           struct cm_binding_info *info);

/* A new descriptor, which becomes readable when the event ends. The caller closes it. */
CM_API cm_status cm_event_create_fd(cm_event *event, int *fd);

/* An event for wait lists that the caller ends, once, with CM_SUCCESS or a failure. */
CM_API cm_status cm_event_create_user(cm_device *device, cm_event **event);
CM_API cm_status cm_event_set_result(cm_event *event, cm_status result);

#ifdef __cplusplus
}

#include "cm_cxx.h"
#endif

#endif
