/* One variant of a kernel: whether it fits a dispatch, and how it comes from the disk cache or the compiler.
 * This is the engine's side of the compiler's protocol. */
#include "vgpu/engines/jit_client/kernel_cache.h"

#include "util/process.h"

#include <stdlib.h>
#include <string.h>

/* Compiling takes about a millisecond for each instruction, on a machine that may be busy. */
enum { COMPILE_BASE_MS = 120000, COMPILE_MS_PER_BYTE = 2 };

void jit_variant_destroy(const struct jit_cache *cache, struct vgpu_kernel *variant)
{
    if (!variant)
        return;
    if (variant->loaded)
        cache->unload(cache, variant);
    free(variant->code.data);
    free(variant->compiled.data);
    free(variant);
}

bool jit_guards_hold(const struct vgpu_kernel *variant, const struct vgpu_dispatch *dispatch)
{
    for (uint32_t i = 0; i < variant->reply->guard_count; i++)
        if (jit_guard_value(&variant->guards[i], dispatch->shared.data, dispatch->bindings) !=
            variant->guards[i].value)
            return false;
    return true;
}

bool jit_variant_bind(const struct vgpu_kernel *variant, const struct vgpu_dispatch *dispatch)
{
    bool is_bound[UNIT_BINDING_COUNT] = {false};
    if (variant->reply->uses_any_surface)
        vgpu_bind_all(dispatch);
    else if (variant->reply->uses_samplers)
        dispatch->bind_samplers(dispatch);
    for (const struct jit_guard *guard = variant->guards;
         guard < variant->guards + variant->reply->guard_count; guard++) {
        if (jit_guard_names_surface(guard) && !is_bound[guard->index]) {
            dispatch->bind_surface(dispatch, guard->index);
            is_bound[guard->index] = true;
        }
    }
    return jit_guards_hold(variant, dispatch);
}

/* Takes over `compiled`, and finds its three parts. NULL if their sizes do not add up, or memory is out. */
static struct vgpu_kernel *create_variant(const struct jit_setup *setup, const uint8_t *code,
                                          size_t code_bytes, struct bytes compiled)
{
    const struct jit_reply *reply = (const struct jit_reply *)compiled.data;
    bool is_whole =
        compiled.size >= sizeof *reply &&
        compiled.size - sizeof *reply == reply->guard_count * sizeof(struct jit_guard) + reply->image_bytes;
    struct vgpu_kernel *variant = malloc(sizeof *variant);
    uint8_t *copy = malloc(code_bytes);
    if (!is_whole || !variant || !copy) {
        free(variant);
        free(copy);
        free(compiled.data);
        return NULL;
    }
    const struct jit_guard *guards = (const struct jit_guard *)(reply + 1);
    *variant = (struct vgpu_kernel){*setup, {memcpy(copy, code, code_bytes), code_bytes},  compiled, reply,
                                    guards, (const uint8_t *)(guards + reply->guard_count)};
    return variant;
}

struct cache_key jit_variants_key(const struct jit_cache *cache, const struct jit_setup *setup,
                                  const uint8_t *code, size_t code_bytes)
{
    struct cache_key key = cache->key;
    cache_key_add(&key, setup, sizeof *setup);
    cache_key_add(&key, code, code_bytes);
    return key;
}

/* Guards are not known before compiling, so they cannot be part of the key. Instead, the variants for one
 * setup are stored under a chain of numbered keys, which are tried in turn. */
struct vgpu_kernel *jit_variant_fetch(const struct jit_cache *cache, const struct jit_setup *setup,
                                      const struct vgpu_dispatch *dispatch, size_t code_bytes)
{
    struct cache_key key = jit_variants_key(cache, setup, dispatch->code, code_bytes);
    for (unsigned link = 0; link < JIT_MAX_VARIANTS; link++) {
        struct bytes compiled;
        cache_key_add(&key, &link, sizeof link);
        if (!cache_load(key, &compiled))
            break;
        struct vgpu_kernel *variant = create_variant(setup, dispatch->code, code_bytes, compiled);
        if (variant && jit_variant_bind(variant, dispatch))
            return variant;
        jit_variant_destroy(cache, variant);
    }
    return NULL;
}

/* A new variant takes the first free key of its chain, or replaces the last if none is free. If another
 * process has stored the same meanwhile, it takes that one's. */
static void store(const struct jit_cache *cache, const struct vgpu_kernel *variant)
{
    struct cache_key key = jit_variants_key(cache, &variant->setup, variant->code.data, variant->code.size);
    bool is_taken = true;
    for (unsigned link = 0; link < JIT_MAX_VARIANTS && is_taken; link++) {
        struct bytes other;
        cache_key_add(&key, &link, sizeof link);
        if (!cache_load(key, &other))
            break;
        is_taken = other.size != variant->compiled.size ||
                   memcmp(other.data, variant->compiled.data, other.size) != 0;
        free(other.data);
    }
    cache_store(key, variant->compiled.data, variant->compiled.size);
}

struct jit_request *jit_request_create(const struct jit_setup *setup, const struct vgpu_dispatch *dispatch,
                                       size_t code_bytes)
{
    struct jit_request *request = calloc(1, sizeof *request + code_bytes);
    if (!request)
        return NULL;
    request->setup = *setup;
    request->code_bytes = (uint32_t)code_bytes;
    request->bindings = *dispatch->bindings;
    if (dispatch->shared.regs)
        memcpy(request->shared_payload, dispatch->shared.data, (size_t)dispatch->shared.regs * EU_REG_BYTES);
    memcpy(request + 1, dispatch->code, code_bytes);
    return request;
}

struct vgpu_kernel *jit_variant_compile(const struct jit_cache *cache, const struct jit_request *request,
                                        const atomic_bool *cancelled, struct error *error)
{
    struct process_call call = {"the kernel compiler",
                                (const char *[]){cache->compiler, NULL},
                                request,
                                sizeof *request + request->code_bytes,
                                COMPILE_BASE_MS + COMPILE_MS_PER_BYTE * request->code_bytes,
                                .cancelled = cancelled};
    struct bytes compiled;
    if (!process_run(&call, &compiled, error))
        return NULL;
    struct vgpu_kernel *variant =
        create_variant(&request->setup, (const uint8_t *)(request + 1), request->code_bytes, compiled);
    if (variant)
        store(cache, variant);
    else
        error_set(error, "the kernel compiler is from another build, or memory is out");
    return variant;
}
