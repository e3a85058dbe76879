/* Compiled kernels: those in memory, behind them the disk cache, behind that the compiler. A kernel may have
 * several variants, each for the dispatches that its guards hold for. */
#pragma once

#include "util/cache.h"
#include "vgpu/engines/jit_abi/protocol.h"

#include <limits.h>

struct vgpu_kernel {
    struct jit_setup setup;
    struct bytes code, compiled;
    /* These point into `compiled`. */
    const struct jit_reply *reply;
    const struct jit_guard *guards;
    const uint8_t *image;
    /* The engine's. */
    void *loaded, *entry;
    bool has_run;
    struct vgpu_kernel *next;
};

struct jit_cache {
    /* The engine sets these. */
    bool (*load)(struct jit_cache *cache, struct vgpu_kernel *kernel, const char *name, struct error *error);
    void (*unload)(struct jit_cache *cache, struct vgpu_kernel *kernel);
    enum jit_target target;
    bool is_inspecting; /* see struct jit_setup */
    char machine[JIT_MACHINE_BYTES];
    struct cache_key key; /* whatever else the code depends on */

    const void *installed_with; /* an address in the library beside which the compiler is, if not this one */

    char compiler[PATH_MAX];
    struct vgpu_kernel *kernels; /* the one that was used last comes first */
};

bool jit_cache_open(struct jit_cache *cache, struct error *error);
void jit_cache_close(struct jit_cache *cache);
/* As an engine's `prepare`. */
const struct vgpu_kernel *jit_cache_find(struct jit_cache *cache, const struct vgpu_dispatch *dispatch,
                                         struct error *error);

/* dispatch_setup.c */
void jit_setup_from(struct jit_setup *setup, const struct vgpu_dispatch *dispatch);
/* Puts into words what compiled code has reported. */
struct jit_report;
void jit_report_describe(const struct jit_report *report, const struct vgpu_dispatch *dispatch,
                         struct vgpu_fault *fault);
