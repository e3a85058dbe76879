/* Compiled code depends on the launch and on the kinds of surface, so PTX without a launch needs a made-up
 * one. */
#include "cli/ptx.h"

#include "cm_rt.h"
#include "gen/state.h"
#include "vgpu/engines/jit_client/kernel_cache.h"

#include <stdlib.h>
#include <string.h>

enum { GROUP_THREADS = 8, MAX_PLANES = 3, SIDE = 1024 };

struct sample {
    struct vgpu_dispatch dispatch;
    struct unit_bindings bindings;
    uint8_t registers[EU_GRF_BYTES];
    uint16_t local_ids[GROUP_THREADS * EU_GRF_BYTES / 2];
};

static struct unit_surface surface_for(enum isa_arg_kind kind)
{
    uint16_t format = kind == ISA_ARG_IMAGE ? GEN_FORMAT_R8G8B8A8_UNORM : GEN_FORMAT_R8_UNORM;
    const struct gen_format_layout *layout = gen_format_layout(format);
    uint32_t row_bytes = SIDE * layout->pixel_bytes;
    return (struct unit_surface){
        .size_bytes = (uint64_t)row_bytes * SIDE,
        .width = SIDE,
        .height = SIDE,
        .depth = 1,
        .row_bytes = row_bytes,
        .pitch_bytes = row_bytes,
        .format = format,
        .kind = kind == ISA_ARG_BUFFER ? UNIT_SURFACE_BUFFER : UNIT_SURFACE_2D,
        .writable = true,
        .layout = *layout,
        .swizzle = {GEN_SELECT_RED, GEN_SELECT_GREEN, GEN_SELECT_BLUE, GEN_SELECT_ALPHA}};
}

/* A CM kernel does not say what its surfaces are. The compiler takes a picture for a buffer where it must. */
static void bind_arguments(struct sample *sample, const struct isa_kernel *kernel)
{
    for (unsigned index = 0; index < UNIT_BINDING_INCOHERENT; index++)
        sample->bindings.surfaces[index] = surface_for(ISA_ARG_SURFACE);
    for (unsigned index = 0; index < UNIT_SAMPLER_COUNT; index++)
        sample->bindings.samplers[index] = (struct unit_sampler){.valid = true};
    for (const struct isa_arg *arg = kernel->args; arg < kernel->args + kernel->arg_count; arg++)
        if (arg->kind != ISA_ARG_SAMPLER && (uint32_t)arg->fixed_index < UNIT_BINDING_INCOHERENT)
            sample->bindings.surfaces[arg->fixed_index] = surface_for(arg->kind);

    uint32_t next = 0;
    for (const struct isa_field *field = kernel->fields; field < kernel->fields + kernel->field_count;
         field++)
        for (uint32_t at = 0; field->kind == ISA_FIELD_BINDING_INDEX && at + sizeof next <= field->size;
             at += sizeof next) {
            memcpy(sample->registers + field->offset + at, &next, sizeof next);
            next = (next + MAX_PLANES) % (UNIT_BINDING_INCOHERENT - MAX_PLANES);
        }
}

/* One row of work items, or a lone CM thread. */
static void form_group(struct sample *sample, const struct isa_kernel *kernel)
{
    struct vgpu_dispatch *dispatch = &sample->dispatch;
    uint32_t lanes = kernel->simd_size > 1 ? kernel->simd_size : 32;
    dispatch->group_threads = kernel->simd_size > 1 ? GROUP_THREADS : 1;
    dispatch->has_barrier = kernel->uses_barrier && (kernel->simd_size > 1 || kernel->slm_bytes);
    dispatch->own =
        (struct vgpu_payload){1, kernel->local_id_bytes / EU_REG_BYTES, (uint8_t *)sample->local_ids};
    for (uint32_t thread = 0; thread < dispatch->group_threads; thread++) {
        dispatch->lane_masks[thread] = (uint32_t)low_bits(lanes);
        for (uint32_t lane = 0; kernel->local_id_bytes && lane < lanes; lane++)
            sample->local_ids[thread * kernel->local_id_bytes / 2 + lane] = (uint16_t)(thread * lanes + lane);
    }
}

static void bind_surface(const struct vgpu_dispatch *dispatch, unsigned index)
{
}

static void bind_samplers(const struct vgpu_dispatch *dispatch)
{
}

static bool load(const struct jit_cache *cache, struct vgpu_kernel *kernel, const char *name,
                 struct error *error)
{
    return true;
}

char *ptx_compile(const struct isa_kernel *kernel, const struct gen_info *gen, struct error *error)
{
    const struct isa_blob *code = isa_kernel_code(kernel, gen);
    struct sample sample = {.bindings = {.ver = gen->ver, .local_bytes = kernel->slm_bytes}};
    sample.dispatch = (struct vgpu_dispatch){
        .gen = gen,
        .code = code->bytes,
        .code_limit = code->size,
        .name = kernel->name,
        .cr0 = EU_CR0_KEEP_DF_DENORMALS | EU_CR0_KEEP_HF_DENORMALS |
               (kernel->simd_size > 1 ? EU_CR0_KEEP_F_DENORMALS : 0),
        .shared = {kernel->payload_start / EU_REG_BYTES,
                   (kernel->payload_end - kernel->payload_start) / EU_REG_BYTES,
                   sample.registers + kernel->payload_start},
        .bindings = &sample.bindings,
        .bind_surface = bind_surface,
        .bind_samplers = bind_samplers,
    };
    bind_arguments(&sample, kernel);
    form_group(&sample, kernel);

    struct jit_cache cache = {.installed_with = cm_version(),
                              .load = load,
                              .target = JIT_TARGET_NVPTX,
                              .machine = "sm_90",
                              .is_inspecting = true};
    const struct vgpu_kernel *compiled =
        jit_cache_open(&cache, error) ? jit_cache_find(&cache, &sample.dispatch, error) : NULL;
    char *ptx = compiled ? strndup((const char *)compiled->image, compiled->reply->image_bytes) : NULL;
    if (compiled && !ptx)
        error_set(error, "out of memory");
    jit_cache_close(&cache);
    return ptx;
}
