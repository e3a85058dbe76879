/* The virtual GPU's whole interface to its two clients, the runtime and the preloaded render node. It is a
 * table of functions that stand in for the system calls on an i915 render node, and a few private ioctls
 * beside i915's. The private ioctls are optional and submit no work. A real kernel driver answers them with
 * EINVAL. */
#pragma once

#include "util/error.h"
#include "util/kernel_debug.h"
#include "util/notice.h"

#include <drm.h>
#include <i915_drm.h>
#include <stddef.h>
#include <stdint.h>

#define VGPU_MODULE "libcmrt-vgpu.so"
#define VGPU_OPS_SYMBOL "cmrt_vgpu_ops"

/* Changes with anything in this header; the module and its client come from one build. */
enum { VGPU_VERSION = 1 };

/* An open file of a virtual GPU: a name space of handles and contexts. Any thread may use it. */
struct vgpu_file;

/* Calls that return int give 0 or a negative errno. */
struct vgpu_ops {
    uint32_t version;
    /* Makes a GPU of the platform ("skl"...) and opens it. NULL on failure. */
    struct vgpu_file *(*open)(const char *platform, struct error *error);
    /* Opens the GPU of `file` once more; in a child of fork(), a new one like it. */
    struct vgpu_file *(*reopen)(struct vgpu_file *file, struct error *error);
    /* Drops the file's unfinished work. The GPU and all mappings go with its last file. */
    void (*close)(struct vgpu_file *file);
    int (*ioctl)(struct vgpu_file *file, unsigned long request, void *argument);
    /* Maps what GEM_MMAP_OFFSET named. An `*address` that is not NULL acts as MAP_FIXED. */
    int (*mmap)(struct vgpu_file *file, void **address, size_t size, uint64_t offset);
    /* Ends a mapping, in place of the system's munmap(). -ENOENT when the address is not the GPU's. */
    int (*munmap)(struct vgpu_file *file, void *address, size_t size);
};

extern const struct vgpu_ops cmrt_vgpu_ops;

enum {
    VGPU_ENGINE_NAME_BYTES = 16,
    VGPU_PROCESSOR_NAME_BYTES = 64,
    VGPU_KERNEL_NAME_BYTES = 256,
    VGPU_MAX_JOBS = 1024
};

enum {
    VGPU_SETUP_CHECK = 1 << 0, /* report out-of-bounds accesses and races */
    /* Enforce every rule of the hardware and of i915, including those that Intel's drivers do not always
     * follow. */
    VGPU_SETUP_STRICT = 1 << 1,
    /* On input, the client offers to bracket its accesses to buffer objects with VGPU_IOCTL_HOST_ACCESS. On
     * output, the flag is still set if the engine needs that. */
    VGPU_SETUP_HOST_ACCESS = 1 << 2,
    VGPU_SETUP_PRINT = 1 << 3, /* faults go to standard error too, for a client that cannot ask for them */
    VGPU_SETUP_OPTIMIZE_FIRST = 1 << 4, /* a kernel waits for its best code; also set by CM_OPTIMIZE=first */
    VGPU_SETUP_OBSERVED = 1 << 7,       /* out: CM_WATCH or CM_PROFILE is set, so source lines are welcome */
};

/* The settings of this file's later submissions. What is left zero comes from CM_ENGINE, CM_JOBS,
 * CM_TIMEOUT_MS and CM_CHECK, or else is the default; the values in force are written back. EINVAL for a bad
 * value, ENODEV for an engine that cannot run. */
struct vgpu_setup {
    char engine[VGPU_ENGINE_NAME_BYTES];
    uint32_t jobs;
    uint32_t timeout_ms;
    uint32_t flags;
    char processor[VGPU_PROCESSOR_NAME_BYTES]; /* out: what runs the kernels, if not the host */
    struct notice_listener
        listener; /* hears of long compilations, and of failed ones that a kernel does without */
};

/* Code that someone else has put in GPU memory, to be known by its bytes. */
struct vgpu_code {
    const uint8_t *bytes;
    uint32_t size;
    uint32_t patched_count;
    const uint32_t *patched; /* the offsets of the dwords that relocations change, in rising order */
    uint64_t address;        /* on the GPU; 0 if it is not known */
};

/* Names the kernel whose code starts at `offset` of an object, in place of any earlier name there. */
struct vgpu_name {
    uint32_t handle;
    uint64_t offset;
    const char *kernel;
    const struct kernel_debug *debug; /* or NULL */
    /* If not NULL, this takes the place of `handle` and `offset`, and the name holds for all files. */
    const struct vgpu_code *code;
};

enum vgpu_reset_kind {
    VGPU_RESET_NONE,
    VGPU_RESET_TIMEOUT,
    VGPU_RESET_KERNEL, /* a thread faulted */
    VGPU_RESET_BATCH,  /* a command or state was refused, or a kernel could not be compiled */
};

/* Why the context was last reset. */
struct vgpu_last_fault {
    uint32_t context;
    uint32_t kind;               /* out: enum vgpu_reset_kind */
    uint32_t instruction_offset; /* out: within the kernel, for a timeout or a thread's fault */
    char kernel[VGPU_KERNEL_NAME_BYTES];
    struct error message; /* out: whole, with kernel, thread and instruction */
};

enum {
    VGPU_ACCESS_READ = 1 << 0,
    VGPU_ACCESS_WRITE = 1 << 1,
    VGPU_ACCESS_END = 1 << 2,
    VGPU_ACCESS_NEW = 1 << 3
};

/* Announces the start or, with VGPU_ACCESS_END, the end of the host's access to part of an object, so that an
 * engine with memory of its own can copy it. The call does not wait for the GPU.
 *
 * A write without VGPU_ACCESS_READ promises to overwrite its whole range. The first access must be announced
 * before the object is mapped: an object that is mapped without one is taken to hold only commands and state,
 * and kernels cannot reach it. For user memory, the first access also tells where the user's bytes end within
 * the last page.
 *
 * VGPU_ACCESS_NEW is no access, and is for the checker: nothing has written the object yet, and the client
 * will announce each of its own writes to it. */
struct vgpu_host_access {
    uint32_t handle;
    uint32_t flags;
    uint64_t offset, size;
};

/* Totals for the whole GPU. */
struct vgpu_counters {
    uint64_t ioctls, batches, dispatches, threads, resets;
    uint64_t objects, object_bytes;            /* alive now */
    uint64_t uploaded_bytes, downloaded_bytes; /* by an engine with memory of its own */
    uint64_t compile_ns; /* spent by batches on compiling, or on slow code while they waited for that */
};

/* Fault injection, for tests. After `skip` more calls of `request` on any file of the GPU, `count` of them
 * fail with `error`. If `error` is 0, that many submissions are reset as if they had hung; or with `cancels`
 * they are dropped and their context goes on, as when i915's time limit for a request has passed. */
struct vgpu_inject {
    uint64_t request; /* 0 for every i915 ioctl */
    uint32_t skip, count;
    int32_t error;
    uint32_t cancels;
};

/* An ioctl of linux/sync_file.h, for a descriptor that I915_EXEC_FENCE_OUT returned. Linux itself does not
 * know that as a sync file. ENOTTY for any other descriptor or request. */
struct vgpu_sync_file {
    int32_t fd;
    uint32_t request;
    void *argument;
};

/* At the top of the driver's range, far from i915's own numbers. */
#define VGPU_IOCTL(index, type) DRM_IOWR(DRM_COMMAND_END - 16 + (index), type)

#define VGPU_IOCTL_SETUP VGPU_IOCTL(0, struct vgpu_setup)
/* Why this thread's last ioctl failed, in words. */
#define VGPU_IOCTL_LAST_ERROR VGPU_IOCTL(1, struct error)
#define VGPU_IOCTL_NAME VGPU_IOCTL(2, struct vgpu_name)
#define VGPU_IOCTL_LAST_FAULT VGPU_IOCTL(3, struct vgpu_last_fault)
/* Takes what EXECBUFFER2 takes and compiles the kernels of the batch, but runs and writes nothing. ENOEXEC
 * for a batch or kernel that could not run. */
#define VGPU_IOCTL_PRECOMPILE VGPU_IOCTL(4, struct drm_i915_gem_execbuffer2)
#define VGPU_IOCTL_HOST_ACCESS VGPU_IOCTL(5, struct vgpu_host_access)
#define VGPU_IOCTL_COUNTERS VGPU_IOCTL(6, struct vgpu_counters)
#define VGPU_IOCTL_INJECT VGPU_IOCTL(7, struct vgpu_inject)
#define VGPU_IOCTL_SYNC_FILE VGPU_IOCTL(8, struct vgpu_sync_file)
