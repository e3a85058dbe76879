/* How the CPU and CUDA engines get the code for a dispatch. There are three levels: the variants that are
 * loaded in this process, then the disk cache, then the compiler (jit_abi/protocol.h). A variant fits a
 * dispatch if the Gen code and the struct jit_setup are equal and all its guards hold.
 *
 * A cache has no lock. It belongs to one engine, whose callers hold its executor lock (docs/locks.md). */
#pragma once

#include "util/cache.h"
#include "vgpu/engines/jit_abi/protocol.h"

#include <limits.h>

/* One variant of a kernel. The cache owns it and its memory. */
struct vgpu_kernel {
    struct jit_setup setup;
    struct bytes code;     /* a copy of the Gen code */
    struct bytes compiled; /* the compiler's whole reply */
    /* These point into `compiled`. */
    const struct jit_reply *reply;
    const struct jit_guard *guards;
    const uint8_t *image;
    /* The engine sets these: a mapping and an address in it, or a CUDA module and a function. */
    void *loaded, *entry;
    bool has_run; /* CUDA: it has been launched before */
    struct vgpu_kernel *next;
};

struct jit_cache {
    /* The engine sets these before jit_cache_open(), and leaves the rest zero. `load` makes the image ready
     * to run. `unload` is called for each kernel whose `loaded` is set, even if `load` went on to fail. */
    bool (*load)(struct jit_cache *cache, struct vgpu_kernel *kernel, const char *name, struct error *error);
    void (*unload)(struct jit_cache *cache, struct vgpu_kernel *kernel);
    enum jit_target target;
    bool is_inspecting; /* see struct jit_setup */
    char machine[JIT_MACHINE_BYTES];
    struct cache_key key; /* whatever else the code depends on */

    /* The compiler is found relative to the library that holds this address. NULL means the library that
     * holds this code. */
    const void *installed_with;

    char compiler[PATH_MAX];
    struct vgpu_kernel *kernels; /* the most recently used first */
};

/* Finds the compiler's file, without starting it. */
bool jit_cache_open(struct jit_cache *cache, struct error *error);
void jit_cache_close(struct jit_cache *cache);
/* Returns a variant that fits, and binds the surfaces and samplers that it uses. A later call may evict it.
 * NULL on failure; for a dispatch that runs ahead, also without an error if no such variant is loaded. */
const struct vgpu_kernel *jit_cache_find(struct jit_cache *cache, const struct vgpu_dispatch *dispatch,
                                         struct error *error);

/* dispatch_setup.c. Fills in a setup that has its target, and is otherwise zero from `platform` on. */
void jit_setup_from(struct jit_setup *setup, const struct vgpu_dispatch *dispatch);
/* Puts into words what compiled code has reported. */
struct jit_report;
void jit_report_describe(const struct jit_report *report, const struct vgpu_dispatch *dispatch,
                         struct vgpu_fault *fault);
