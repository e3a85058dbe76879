/* Binding tables, surface and sampler states, and interface descriptors. */
#include "hal/builder.h"

#include <string.h>

enum {
    ALIGN_4_PIXELS = 1,
    LOD_CLAMP_OPENGL = 2,
    ROUND_ALL_ADDRESSES = 0x3f,
};

static void describe_image(const struct hal_binding *binding, struct gen_surface_state *state)
{
    uint32_t width = binding->type == HAL_SURFACE_BLOCKS ? DIV_ROUND_UP(binding->width, 4) : binding->width;
    uint32_t height = MAX(binding->height, 1), slices = binding->depth;
    if (binding->type == HAL_SURFACE_IMAGE_1D) {
        state->type = GEN_SURFTYPE_1D;
        slices = height > 1 ? height : 0;
        height = 1;
    } else {
        state->type = binding->type == HAL_SURFACE_IMAGE_3D ? GEN_SURFTYPE_3D : GEN_SURFTYPE_2D;
    }
    if (binding->field) {
        state->line_stride = 1;
        state->line_stride_offset = binding->field - 1u;
        height = MAX((height + 2 - binding->field) / 2, 1);
    }
    state->array = slices && state->type != GEN_SURFTYPE_3D;
    state->format = binding->format;
    state->tiling = binding->tiling;
    state->width_minus_1 = width - 1;
    state->height_minus_1 = height - 1;
    state->depth_minus_1 = state->view_extent = MAX(slices, 1) - 1;
    state->pitch_minus_1 = binding->pitch_bytes - 1;
    state->slice_rows_div_4 = binding->slice_rows / 4;
    state->chroma_row = binding->chroma_row;
}

/* Returns the state's offset. */
static uint32_t write_surface(struct hal_builder *builder, const struct hal_binding *binding)
{
    struct gen_surface_state state = {
        .horizontal_alignment = ALIGN_4_PIXELS,
        .vertical_alignment = ALIGN_4_PIXELS,
        .mocs = binding->uncached ? builder->gen->mocs_uncached : builder->gen->mocs_cached,
        .select_red = GEN_SELECT_RED,
        .select_green = GEN_SELECT_GREEN,
        .select_blue = GEN_SELECT_BLUE,
        .select_alpha = GEN_SELECT_ALPHA,
        .address = binding->bo->address + binding->offset,
    };
    if (binding->type == HAL_SURFACE_BUFFER) {
        state.type = GEN_SURFTYPE_BUFFER;
        state.format = GEN_FORMAT_RAW;
        /* A raw buffer is whole dwords, but the checker wants to know where it really ends. */
        gen_set_buffer_elements(&state, builder->hal->info->check ? binding->width
                                                                  : ALIGN_UP((uint64_t)binding->width, 4));
    } else {
        describe_image(binding, &state);
    }
    uint32_t offset = hal_take_state(builder, GEN_SURFACE_STATE_BYTES);
    gen_pack_surface_state(builder->gen->ver, builder->batch->memory + offset, &state);
    gem_list_add(&builder->batch->list, binding->bo, binding->write);
    return offset;
}

/* Returns a hash of the surfaces' kinds. */
static uint32_t write_table(struct hal_builder *builder, const struct hal_plan *plan, uint32_t *table)
{
    uint32_t null_surface = hal_take_state(builder, GEN_SURFACE_STATE_BYTES), kinds = 0;
    gen_pack_surface_state(builder->gen->ver, builder->batch->memory + null_surface,
                           &(struct gen_surface_state){.type = GEN_SURFTYPE_NULL,
                                                       .format = GEN_FORMAT_B8G8R8A8_UNORM,
                                                       .tiling = GEN_TILING_Y});
    for (uint32_t i = 0; i < plan->table_entries; i++)
        table[i] = null_surface;

    for (uint32_t i = 0; i < plan->kernel->binding_count; i++) {
        const struct hal_binding *binding = &plan->kernel->bindings[i];
        if (binding->type == HAL_SURFACE_NULL)
            continue;
        table[binding->index] = write_surface(builder, binding);
        kinds = (kinds + ((uint32_t)binding->format << 16 | binding->index << 8 | binding->type << 2 |
                          binding->tiling)) *
                0x9e3779b1u;
    }
    return kinds;
}

/* Returns the offset of the table. */
static uint32_t write_samplers(struct hal_builder *builder, const struct hal_kernel *kernel)
{
    if (!kernel->sampler_count)
        return 0;
    uint8_t *memory = builder->batch->memory;
    uint32_t table = hal_take_state(builder, kernel->sampler_count * GEN_SAMPLER_STATE_BYTES);
    for (size_t i = 0; i < kernel->sampler_count; i++) {
        const struct hal_sampler *sampler = &kernel->samplers[i];
        uint32_t border = hal_take_state(builder, sizeof sampler->border_color);
        memcpy(memory + border, sampler->border_color, sizeof sampler->border_color);
        bool filters = sampler->min_filter != GEN_FILTER_NEAREST || sampler->mag_filter != GEN_FILTER_NEAREST;
        gen_pack_sampler_state(
            builder->gen->ver, memory + table + i * GEN_SAMPLER_STATE_BYTES,
            &(struct gen_sampler_state){.min_filter = sampler->min_filter,
                                        .mag_filter = sampler->mag_filter,
                                        .lod_preclamp = LOD_CLAMP_OPENGL,
                                        .border_color_offset = border,
                                        .address_x = sampler->address[0],
                                        .address_y = sampler->address[1],
                                        .address_z = sampler->address[2],
                                        .unnormalized = sampler->unnormalized,
                                        .address_rounding = filters ? ROUND_ALL_ADDRESSES : 0});
    }
    return table;
}

static void write_descriptor(struct hal_builder *builder, const struct hal_plan *plan, uint32_t table,
                             void *out)
{
    const struct hal_kernel *kernel = plan->kernel;
    unsigned ver = builder->gen->ver;
    bool has_groups = plan->launch == HAL_LAUNCH_GROUPS;
    uint32_t samplers = write_samplers(builder, kernel);
    /* The counts that steer prefetching stay 0: on Gen11 it can fetch wrong state. */
    gen_pack_descriptor(
        ver, out,
        &(struct gen_descriptor){
            .kernel_offset = kernel->code->bo->address,
            .keep_denormals = hal_is_opencl(kernel),
            .sampler_offset = samplers,
            .binding_table_offset = table,
            .curbe_offset_regs = hal_is_opencl(kernel) ? 0 : plan->curbe_offset / HAL_REG_BYTES,
            .per_thread_regs = has_groups ? plan->own_bytes / HAL_REG_BYTES : plan->shared_regs,
            .cross_thread_regs = has_groups ? plan->shared_regs : 0,
            .group_threads = plan->group_threads,
            .local_memory = gen_local_memory_field(ver, kernel->local_bytes),
            .barrier = kernel->barrier && (has_groups || plan->group_threads > 1),
        });
}

static void hold_kernel(struct hal_batch *batch, const struct hal_kernel *kernel, uint32_t kinds)
{
    atomic_fetch_add_explicit(&kernel->code->references, 1, memory_order_relaxed);
    batch->kernels[batch->kernel_count++] = (struct hal_batch_kernel){kernel->code, 1ull << (kinds >> 26)};
    gem_list_add(&batch->list, kernel->code->bo, false);
    for (uint32_t i = 0; i < kernel->buffer_count; i++)
        gem_list_add(&batch->list, kernel->buffers[i].bo, kernel->buffers[i].write);
}

int hal_write_state(struct hal_builder *builder)
{
    uint8_t *memory = builder->batch->memory;
    uint32_t count = builder->task->kernel_count, table = 0;
    builder->state_end = builder->table_bytes;
    builder->curbe = hal_take_state(builder, builder->curbe_bytes);
    builder->descriptors = hal_take_state(builder, count * GEN_INTERFACE_DESCRIPTOR_BYTES);

    const struct hal_plan *run = NULL;
    struct hal_binding scoreboard = {0};
    for (size_t i = 0; i < count; i++) {
        struct hal_plan *plan = &builder->plans[i];
        uint32_t *entries = (uint32_t *)(memory + table);
        hold_kernel(builder->batch, plan->kernel, write_table(builder, plan, entries));
        if (plan->run) {
            run = plan;
            scoreboard.bo = NULL;
        }
        if (plan->kernel->scoreboard_index_offset) {
            int result = scoreboard.bo ? 0 : hal_make_scoreboard(builder, run, &scoreboard);
            if (result)
                return result;
            entries[plan->table_entries - 1] = write_surface(builder, &scoreboard);
        }
        hal_write_payload(builder, plan);
        write_descriptor(builder, plan, table,
                         memory + builder->descriptors + i * GEN_INTERFACE_DESCRIPTOR_BYTES);
        table += ALIGN_UP(plan->table_entries * 4, HAL_STATE_ALIGNMENT);
    }
    return 0;
}
