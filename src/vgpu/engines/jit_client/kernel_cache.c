/* The variants that are loaded. They are kept in a list in order of use, so a repeated task finds its kernel
 * near the front. They are matched by the bytes of their Gen code, since the same address may later hold
 * another kernel. */
#include "vgpu/engines/jit_client/kernel_cache.h"

#include "build_config.h"
#include "util/companion.h"
#include "util/wait_notice.h"
#include "vgpu/eu/inst.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_LOADED_VARIANTS = 512 }; /* of all kernels */

bool jit_cache_open(struct jit_cache *cache, struct error *error)
{
    if (!companion_find_for(cache->installed_with ? cache->installed_with : (const void *)JIT_COMPILER,
                            JIT_COMPILER, cache->compiler, error))
        return false;
    cache_key_add_file(&cache->key, cache->compiler);
    cache_key_add_text(&cache->key, JIT_LLVM_VERSION);
    return true;
}

static void evict(struct jit_cache *cache, struct vgpu_kernel **link)
{
    struct vgpu_kernel *variant = *link;
    *link = variant->next;
    jit_variant_destroy(cache, variant);
}

void jit_cache_close(struct jit_cache *cache)
{
    while (cache->kernels)
        evict(cache, &cache->kernels);
}

static bool has_code(const struct vgpu_kernel *variant, const uint8_t *code, size_t limit)
{
    return variant->code.size <= limit && !memcmp(variant->code.data, code, variant->code.size);
}

void jit_cache_add(struct jit_cache *cache, struct vgpu_kernel *added)
{
    added->next = cache->kernels;
    cache->kernels = added;
    unsigned all = 0, siblings = 0;
    for (struct vgpu_kernel **link = &cache->kernels; *link;) {
        bool is_sibling = has_code(*link, added->code.data, added->code.size);
        if (++all > MAX_LOADED_VARIANTS || (is_sibling && ++siblings > JIT_MAX_VARIANTS))
            evict(cache, link);
        else
            link = &(*link)->next;
    }
}

void jit_cache_setup(const struct jit_cache *cache, const struct vgpu_dispatch *dispatch,
                     struct jit_setup *setup)
{
    *setup = (struct jit_setup){.target = cache->target, .is_for_inspection = cache->is_inspecting};
    memcpy(setup->machine, cache->machine, sizeof setup->machine);
    jit_setup_from(setup, dispatch);
}

const struct vgpu_kernel *jit_cache_find_loaded(struct jit_cache *cache, const struct jit_setup *setup,
                                                const struct vgpu_dispatch *dispatch)
{
    for (struct vgpu_kernel **link = &cache->kernels, *variant; (variant = *link); link = &variant->next) {
        if (!memcmp(&variant->setup, setup, sizeof *setup) &&
            has_code(variant, dispatch->code, dispatch->code_limit) && jit_variant_bind(variant, dispatch)) {
            *link = variant->next;
            variant->next = cache->kernels;
            return cache->kernels = variant;
        }
    }
    return NULL;
}

const struct vgpu_kernel *jit_cache_load(struct jit_cache *cache, struct vgpu_kernel *variant,
                                         const char *name, struct error *error)
{
    if (!cache->load(cache, variant, name, error)) {
        jit_variant_destroy(cache, variant);
        return NULL;
    }
    jit_cache_add(cache, variant);
    return variant;
}

static struct vgpu_kernel *compile(const struct jit_cache *cache, const struct jit_setup *setup,
                                   const struct vgpu_dispatch *dispatch, size_t code_bytes,
                                   struct error *error)
{
    /* Only the compiler will find out which bindings the kernel uses. */
    vgpu_bind_all(dispatch);
    struct jit_request *request = jit_request_create(setup, dispatch, code_bytes);
    if (!request) {
        error_set(error, "out of memory for a request to the kernel compiler");
        return NULL;
    }
    struct vgpu_kernel *variant = jit_variant_compile(cache, request, NULL, error);
    free(request);
    return variant;
}

const struct vgpu_kernel *jit_cache_obtain(struct jit_cache *cache, const struct jit_setup *setup,
                                           const struct vgpu_dispatch *dispatch, struct error *error)
{
    /* A dispatch does not say how long its kernel is, so the code is decoded to find its end. */
    struct eu_program program;
    if (!eu_program_decode(dispatch->gen, dispatch->code, dispatch->code_limit, &program, error))
        return NULL;
    size_t code_bytes = program.size_bytes;
    /* Loading counts too: NVIDIA's driver compiles then. */
    struct wait_notice notice;
    wait_notice_begin(&notice, dispatch->listener,
                      "compiling %s%s of %u instructions; later runs will find it in the cache",
                      dispatch->name[0] ? "the kernel " : "a kernel", dispatch->name, program.count);
    eu_program_finish(&program);

    struct vgpu_kernel *variant = jit_variant_fetch(cache, setup, dispatch, code_bytes);
    if (!variant)
        variant = compile(cache, setup, dispatch, code_bytes, error);
    const struct vgpu_kernel *loaded = variant ? jit_cache_load(cache, variant, dispatch->name, error) : NULL;
    wait_notice_end(&notice);
    return loaded;
}

const struct vgpu_kernel *jit_cache_find(struct jit_cache *cache, const struct vgpu_dispatch *dispatch,
                                         struct error *error)
{
    struct jit_setup setup;
    jit_cache_setup(cache, dispatch, &setup);
    const struct vgpu_kernel *variant = jit_cache_find_loaded(cache, &setup, dispatch);
    return variant || dispatch->is_run_ahead ? variant : jit_cache_obtain(cache, &setup, dispatch, error);
}
