/* How the CPU and CUDA engines get the code for a dispatch. There are three levels: the variants that are
 * loaded in this process, then the disk cache, then the compiler (jit_abi/protocol.h). A variant fits a
 * dispatch if the Gen code and the struct jit_setup are equal and all its guards hold.
 *
 * A cache has no lock. It belongs to one engine, whose callers hold its executor lock (docs/locks.md). */
#pragma once

#include "util/cache.h"
#include "vgpu/engines/jit_abi/protocol.h"

#include <limits.h>

/* How many variants of one kernel are loaded at most, and how many for one setup are stored. */
enum { JIT_MAX_VARIANTS = 32 };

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
    bool (*load)(const struct jit_cache *cache, struct vgpu_kernel *kernel, const char *name,
                 struct error *error);
    void (*unload)(const struct jit_cache *cache, struct vgpu_kernel *kernel);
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

/* The steps of that, for an engine that may choose not to wait. jit_cache_obtain() is for a variant that is
 * not loaded: it takes it from the disk or else the compiler. */
void jit_cache_setup(const struct jit_cache *cache, const struct vgpu_dispatch *dispatch,
                     struct jit_setup *setup);
const struct vgpu_kernel *jit_cache_find_loaded(struct jit_cache *cache, const struct jit_setup *setup,
                                                const struct vgpu_dispatch *dispatch);
const struct vgpu_kernel *jit_cache_obtain(struct jit_cache *cache, const struct jit_setup *setup,
                                           const struct vgpu_dispatch *dispatch, struct error *error);
/* Both take over a variant, and may evict others. The first also loads it. */
const struct vgpu_kernel *jit_cache_load(struct jit_cache *cache, struct vgpu_kernel *variant,
                                         const char *name, struct error *error);
void jit_cache_add(struct jit_cache *cache, struct vgpu_kernel *added);

/* variant.c. These leave the cache as it is, so any thread may call them. The variants that they return are
 * the caller's, and not yet loaded. */
void jit_variant_destroy(const struct jit_cache *cache, struct vgpu_kernel *variant);
/* Whether a variant's guards hold. The first needs all to be bound, and the second binds what the variant
 * uses. */
bool jit_guards_hold(const struct vgpu_kernel *variant, const struct vgpu_dispatch *dispatch);
bool jit_variant_bind(const struct vgpu_kernel *variant, const struct vgpu_dispatch *dispatch);
/* What the variants for one setup have in common, as a key of the disk cache. */
struct cache_key jit_variants_key(const struct jit_cache *cache, const struct jit_setup *setup,
                                  const uint8_t *code, size_t code_bytes);
/* NULL if the disk cache has none that fits. */
struct vgpu_kernel *jit_variant_fetch(const struct jit_cache *cache, const struct jit_setup *setup,
                                      const struct vgpu_dispatch *dispatch, size_t code_bytes);
/* All must be bound. The caller frees the request, which is NULL when memory is out. */
struct jit_request *jit_request_create(const struct jit_setup *setup, const struct vgpu_dispatch *dispatch,
                                       size_t code_bytes);
/* Runs the compiler, and stores the result in the disk cache. `cancelled` may be NULL. */
struct vgpu_kernel *jit_variant_compile(const struct jit_cache *cache, const struct jit_request *request,
                                        const atomic_bool *cancelled, struct error *error);

/* dispatch_setup.c. Fills in a setup that has its target, and is otherwise zero from `platform` on. */
void jit_setup_from(struct jit_setup *setup, const struct vgpu_dispatch *dispatch);
/* Takes the shape of the group out of a setup, if it has one, so that the code serves all shapes. */
void jit_setup_make_generic(struct jit_setup *setup);
/* Puts into words what compiled code has reported. */
struct jit_report;
void jit_report_describe(const struct jit_report *report, const struct vgpu_dispatch *dispatch,
                         struct vgpu_fault *fault);
