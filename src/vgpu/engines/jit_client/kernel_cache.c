/* The search for a kernel's variant, and the engine's side of the compiler's protocol. Loaded variants are
 * kept in a list in order of use, so a repeated task finds its kernel near the front. They are matched by the
 * bytes of their Gen code, since the same address may later hold another kernel. */
#include "vgpu/engines/jit_client/kernel_cache.h"

#include "build_config.h"
#include "util/companion.h"
#include "util/process.h"
#include "vgpu/eu/inst.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_LOADED_KERNELS = 512, CACHED_VARIANTS = 32 };
/* Compiling takes about a millisecond for each instruction, on a machine that may be busy. */
enum { COMPILE_BASE_MS = 120000, COMPILE_MS_PER_BYTE = 2 };

bool jit_cache_open(struct jit_cache *cache, struct error *error)
{
    if (!companion_find_for(cache->installed_with ? cache->installed_with : (const void *)JIT_COMPILER,
                            JIT_COMPILER, cache->compiler, error))
        return false;
    cache_key_add_file(&cache->key, cache->compiler);
    cache_key_add_text(&cache->key, JIT_LLVM_VERSION);
    return true;
}

static void destroy_kernel(struct jit_cache *cache, struct vgpu_kernel *kernel)
{
    if (kernel->loaded)
        cache->unload(cache, kernel);
    free(kernel->code.data);
    free(kernel->compiled.data);
    free(kernel);
}

static void evict_beyond(struct jit_cache *cache, unsigned count)
{
    struct vgpu_kernel **link = &cache->kernels;
    for (; *link && count; count--)
        link = &(*link)->next;
    while (*link) {
        struct vgpu_kernel *kernel = *link;
        *link = kernel->next;
        destroy_kernel(cache, kernel);
    }
}

void jit_cache_close(struct jit_cache *cache)
{
    evict_beyond(cache, 0);
}

/* Binding table entries are decoded on demand, so this binds each surface before it tests it. If it returns
 * true, everything that the variant uses has been bound. */
static bool guards_hold(const struct vgpu_kernel *kernel, const struct vgpu_dispatch *dispatch)
{
    bool is_bound[UNIT_BINDING_COUNT] = {false};
    if (kernel->reply->uses_any_surface)
        vgpu_bind_all(dispatch);
    else if (kernel->reply->uses_samplers)
        dispatch->bind_samplers(dispatch);
    for (const struct jit_guard *guard = kernel->guards; guard < kernel->guards + kernel->reply->guard_count;
         guard++) {
        if (jit_guard_names_surface(guard) && !is_bound[guard->index]) {
            dispatch->bind_surface(dispatch, guard->index);
            is_bound[guard->index] = true;
        }
        if (jit_guard_value(guard, dispatch->shared.data, dispatch->bindings) != guard->value)
            return false;
    }
    return true;
}

/* Finds the three parts of `compiled`. False if their sizes do not add up. */
static bool parse_reply(struct vgpu_kernel *kernel)
{
    kernel->reply = (const struct jit_reply *)kernel->compiled.data;
    if (kernel->compiled.size < sizeof *kernel->reply ||
        kernel->compiled.size - sizeof *kernel->reply !=
            kernel->reply->guard_count * sizeof *kernel->guards + kernel->reply->image_bytes)
        return false;
    kernel->guards = (const struct jit_guard *)(kernel->reply + 1);
    kernel->image = (const uint8_t *)(kernel->guards + kernel->reply->guard_count);
    return true;
}

static bool compile(const struct jit_cache *cache, struct vgpu_kernel *kernel,
                    const struct vgpu_dispatch *dispatch, struct error *error)
{
    size_t size = sizeof(struct jit_request) + kernel->code.size;
    struct jit_request *request = calloc(1, size);
    if (!request)
        return error_set(error, "out of memory for a request to the kernel compiler");
    /* Only the compiler will find out which bindings the kernel uses. */
    vgpu_bind_all(dispatch);
    request->setup = kernel->setup;
    request->code_bytes = (uint32_t)kernel->code.size;
    request->bindings = *dispatch->bindings;
    if (dispatch->shared.regs)
        memcpy(request->shared_payload, dispatch->shared.data, (size_t)dispatch->shared.regs * EU_REG_BYTES);
    memcpy(request + 1, kernel->code.data, kernel->code.size);

    struct process_call call = {"the kernel compiler", (const char *[]){cache->compiler, NULL}, request, size,
                                COMPILE_BASE_MS + COMPILE_MS_PER_BYTE * request->code_bytes};
    bool replied = process_run(&call, &kernel->compiled, error);
    free(request);
    if (!replied)
        return false;
    return parse_reply(kernel) || error_set(error, "the kernel compiler is from another build");
}

/* Guards are not known before compiling, so they cannot be part of the key. Instead, a kernel's variants are
 * stored under a chain of numbered keys, which are tried in turn. A new variant takes the first free key, or
 * replaces the last if none is free. */
static bool fetch_or_compile(const struct jit_cache *cache, struct vgpu_kernel *kernel,
                             const struct vgpu_dispatch *dispatch, struct error *error)
{
    struct cache_key key = cache->key;
    cache_key_add(&key, &kernel->setup, sizeof kernel->setup);
    cache_key_add(&key, kernel->code.data, kernel->code.size);
    for (unsigned variant = 0; variant < CACHED_VARIANTS; variant++) {
        cache_key_add(&key, &variant, sizeof variant);
        if (!cache_load(key, &kernel->compiled))
            break;
        if (parse_reply(kernel) && guards_hold(kernel, dispatch))
            return true;
        free(kernel->compiled.data);
        kernel->compiled = (struct bytes){0};
    }
    if (!compile(cache, kernel, dispatch, error))
        return false;
    cache_store(key, kernel->compiled.data, kernel->compiled.size);
    return true;
}

/* A dispatch does not say how long its kernel is, so the code is decoded to find its end. */
static bool copy_code(struct vgpu_kernel *kernel, const struct vgpu_dispatch *dispatch, struct error *error)
{
    struct eu_program program;
    if (!eu_program_decode(dispatch->gen, dispatch->code, dispatch->code_limit, &program, error))
        return false;
    kernel->code = (struct bytes){malloc(program.size_bytes), program.size_bytes};
    eu_program_finish(&program);
    if (!kernel->code.data)
        return error_set(error, "out of memory for the kernel's code");
    memcpy(kernel->code.data, dispatch->code, kernel->code.size);
    return true;
}

static struct vgpu_kernel *create_kernel(struct jit_cache *cache, const struct jit_setup *setup,
                                         const struct vgpu_dispatch *dispatch, struct error *error)
{
    struct vgpu_kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel) {
        error_set(error, "out of memory for a compiled kernel");
        return NULL;
    }
    kernel->setup = *setup;
    evict_beyond(cache, MAX_LOADED_KERNELS - 1);
    if (copy_code(kernel, dispatch, error) && fetch_or_compile(cache, kernel, dispatch, error) &&
        cache->load(cache, kernel, dispatch->name, error))
        return kernel;
    destroy_kernel(cache, kernel);
    return NULL;
}

static bool fits(const struct vgpu_kernel *kernel, const struct jit_setup *setup,
                 const struct vgpu_dispatch *dispatch)
{
    return kernel->code.size <= dispatch->code_limit && !memcmp(&kernel->setup, setup, sizeof *setup) &&
           !memcmp(kernel->code.data, dispatch->code, kernel->code.size) && guards_hold(kernel, dispatch);
}

const struct vgpu_kernel *jit_cache_find(struct jit_cache *cache, const struct vgpu_dispatch *dispatch,
                                         struct error *error)
{
    struct jit_setup setup = {.target = cache->target, .is_for_inspection = cache->is_inspecting};
    memcpy(setup.machine, cache->machine, sizeof setup.machine);
    jit_setup_from(&setup, dispatch);

    struct vgpu_kernel **link = &cache->kernels;
    while (*link && !fits(*link, &setup, dispatch))
        link = &(*link)->next;
    struct vgpu_kernel *kernel = *link;
    if (kernel)
        *link = kernel->next;
    else if (!dispatch->is_run_ahead)
        kernel = create_kernel(cache, &setup, dispatch, error);
    if (!kernel)
        return NULL;
    kernel->next = cache->kernels;
    cache->kernels = kernel;
    return kernel;
}
