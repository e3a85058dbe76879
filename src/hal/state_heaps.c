/* Writes the state that a batch's commands point to. A walker or MEDIA_OBJECT names an interface descriptor,
 * one for each kernel. That points to the kernel's code, its part of the CURBE, its sampler states and its
 * binding table, whose entries in turn point to surface states. builder.h shows where each lies.
 *
 * The batch also takes its references here: to the code, and to every buffer object that the state names. */
#include "hal/builder.h"

#include <string.h>

enum {
    /* RENDER_SURFACE_STATE's HALIGN_4 and VALIGN_4. Our surfaces have one mip level, so the smallest will
     * do. */
    ALIGN_4_PIXELS = 1,
    /* SAMPLER_STATE's LOD PreClamp Mode, and its six Address Rounding Enable bits. Mesa also takes this mode
       (iris_state.c, iris_create_sampler_state). */
    LOD_PRECLAMP_OPENGL = 2,
    ROUND_ALL_ADDRESSES = 0x3f,
};

/* Fibonacci hashing: multiplying by 2^32 over the golden ratio leaves the top bits best mixed. */
#define HASH_MULTIPLIER 0x9e3779b1u
enum { VARIANT_HASH_BITS = 6 }; /* enough to choose one bit of hal_code.compiled_variants */

static void describe_image(const struct hal_binding *binding, struct gen_surface_state *state)
{
    /* A surface for media block messages has its width in dwords, whatever its format (media-driver,
     * renderhal.cpp, bWidthInDword). */
    uint32_t width =
        binding->type == HAL_SURFACE_BLOCKS ? DIV_ROUND_UP(binding->width, HAL_DWORD_BYTES) : binding->width;
    uint32_t height = MAX(binding->height, 1);
    uint32_t layers = binding->depth; /* array layers, or the depth of a 3D image; 0 for neither */
    if (binding->type == HAL_SURFACE_IMAGE_1D) {
        state->type = GEN_SURFTYPE_1D;
        layers = height > 1 ? height : 0;
        height = 1;
    } else {
        state->type = binding->type == HAL_SURFACE_IMAGE_3D ? GEN_SURFTYPE_3D : GEN_SURFTYPE_2D;
    }
    /* A field of interlaced video is every second row, by the Vertical Line Stride. The height then counts
     * the field's rows. */
    if (binding->field) {
        uint32_t first_row = binding->field - 1u; /* 0 for the even rows, 1 for the odd */
        state->line_stride = 1;
        state->line_stride_offset = first_row;
        height = MAX(DIV_ROUND_UP(height - first_row, 2), 1);
    }
    state->array = layers && state->type != GEN_SURFTYPE_3D;
    /* From Gen11 the sampler has a mode that discards taps. Intel's OpenCL driver forbids it for formats with
     * alpha (compute-runtime, image_gen11.cpp), and the bit's description for those without (media-driver,
     * mhw_state_heap_hwcmd_g11_X.h). */
    state->no_tap_discard = binding->type != HAL_SURFACE_BLOCKS;
    state->format = binding->format;
    state->tiling = binding->tiling;
    state->width_minus_1 = width - 1;
    state->height_minus_1 = height - 1;
    state->depth_minus_1 = MAX(layers, 1) - 1;
    state->view_extent = state->depth_minus_1;
    state->pitch_minus_1 = binding->pitch_bytes - 1;
    state->slice_rows_div_4 = layers ? binding->slice_rows / 4 : 0;
    state->chroma_row = binding->chroma_row;
    state->rotation = binding->rotation;
}

/* A raw buffer's size is rounded up to whole dwords (Mesa, isl_surface_state.c, buffer_fill_state_s). The
 * checker gets the exact size, so that it can report an access to the padding. */
static void describe_buffer(const struct hal_binding *binding, bool for_checker,
                            struct gen_surface_state *state)
{
    state->type = GEN_SURFTYPE_BUFFER;
    state->format = GEN_FORMAT_RAW;
    uint64_t exact_bytes = binding->width;
    gen_set_buffer_elements(state, for_checker ? exact_bytes : ALIGN_UP(exact_bytes, HAL_DWORD_BYTES));
}

uint32_t hal_write_surface_state(struct hal_builder *builder, const struct hal_binding *binding)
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
    if (binding->type == HAL_SURFACE_BUFFER)
        describe_buffer(binding, builder->hal->info->check, &state);
    else
        describe_image(binding, &state);
    uint32_t offset = hal_alloc_state(builder, GEN_SURFACE_STATE_BYTES);
    hal_pack(builder, surface_state, builder->batch->memory + offset, &state);
    gem_exec_list_add(&builder->batch->exec_list, binding->bo, binding->write);
    return offset;
}

/* It gets the room of an ordinary surface state, whose second half is zeros. Inlined, this and the next
 * packer would have every task prepare their constants. */
__attribute__((noinline)) static uint32_t write_media_surface_state(struct hal_builder *builder,
                                                                    const struct hal_binding *binding)
{
    bool is_bottom_field = binding->field == 2;
    uint32_t rows = binding->field ? DIV_ROUND_UP(binding->height - is_bottom_field, 2) : binding->height;
    const struct gen_media_surface_state state = {
        .rotation = binding->rotation,
        .width_minus_1 = binding->width - 1,
        .height_minus_1 = rows - 1,
        .tiling = binding->tiling,
        .pitch_minus_1 = binding->pitch_bytes - 1,
        .mirror = binding->mirrored,
        .chroma_siting_u = binding->chroma_halves_x,
        .chroma_siting_v = binding->chroma_quarters_y % 4,
        .chroma_siting_v_high = binding->chroma_quarters_y / 4,
        .interleaved_chroma = binding->chroma_row != 0,
        .format = binding->format,
        .u_row = binding->chroma_row,
        .mocs = binding->uncached ? builder->gen->mocs_uncached : builder->gen->mocs_cached,
        .line_stride = binding->field != 0,
        .line_stride_offset = is_bottom_field,
        .address = binding->bo->address + binding->offset,
    };
    uint32_t offset = hal_alloc_state(builder, GEN_SURFACE_STATE_BYTES);
    memset(builder->batch->memory + offset, 0, GEN_SURFACE_STATE_BYTES);
    hal_pack(builder, media_surface_state, builder->batch->memory + offset, &state);
    gem_exec_list_add(&builder->batch->exec_list, binding->bo, /*write=*/false);
    return offset;
}

/* A null surface must be marked as tiled (Mesa, brw_wm_surface_state.c, quoting the Sandy Bridge PRM; its
 * isl_surface_state.c does the same on Gen8 and later). */
static uint32_t write_null_surface_state(struct hal_builder *builder)
{
    uint32_t offset = hal_alloc_state(builder, GEN_SURFACE_STATE_BYTES);
    hal_pack(builder, surface_state, builder->batch->memory + offset,
             &(struct gen_surface_state){
                 .type = GEN_SURFTYPE_NULL, .format = GEN_FORMAT_B8G8R8A8_UNORM, .tiling = GEN_TILING_Y});
    return offset;
}

static void write_binding_table(struct hal_builder *builder, const struct hal_plan *plan, uint32_t *table)
{
    uint32_t null_surface = write_null_surface_state(builder);
    for (uint32_t i = 0; i < plan->binding_table_entries; i++)
        table[i] = null_surface;

    for (uint32_t i = 0; i < plan->kernel->binding_count; i++) {
        const struct hal_binding *binding = &plan->kernel->bindings[i];
        struct hal_binding staged;
        if (builder->staging.count) {
            staged = hal_staged_binding(builder, plan, binding);
            binding = &staged;
        }
        if (binding->type == HAL_SURFACE_MEDIA)
            table[binding->index] = write_media_surface_state(builder, binding);
        else
            table[binding->index] = hal_write_surface_state(builder, binding);
    }
}

/* Returns the offset of the first SAMPLER_STATE. Each points to a border colour of its own. */
__attribute__((noinline)) static uint32_t write_sampler_states(struct hal_builder *builder,
                                                               const struct hal_kernel *kernel)
{
    uint8_t *memory = builder->batch->memory;
    if (kernel->sampler8x8_count)
        builder->state_end = ALIGN_UP(builder->state_end, HAL_SAMPLER8X8_ALIGNMENT);
    uint32_t table = hal_alloc_state(builder, hal_sampler_table_bytes(kernel));
    for (size_t i = 0; i < kernel->sampler_count; i++) {
        const struct hal_sampler *sampler = &kernel->samplers[i];
        uint32_t border = hal_alloc_state(builder, sizeof sampler->border_color);
        memcpy(memory + border, sampler->border_color, sizeof sampler->border_color);
        bool filters = sampler->min_filter != GEN_FILTER_NEAREST || sampler->mag_filter != GEN_FILTER_NEAREST;
        /* Rounding decides which pixel is nearest to a coordinate that lies just below an edge. Intel's
         * OpenCL driver rounds only when it filters, and its CM runtime always (test/hal/compare.py). */
        bool rounds = filters || !hal_is_opencl(kernel);
        hal_pack(builder, sampler_state, memory + table + i * GEN_SAMPLER_STATE_BYTES,
                 &(struct gen_sampler_state){.min_filter = sampler->min_filter,
                                             .mag_filter = sampler->mag_filter,
                                             .lod_preclamp = LOD_PRECLAMP_OPENGL,
                                             .border_color_offset = border,
                                             .address_x = sampler->address[0],
                                             .address_y = sampler->address[1],
                                             .address_z = sampler->address[2],
                                             .unnormalized = sampler->unnormalized,
                                             .address_rounding = rounds ? ROUND_ALL_ADDRESSES : 0});
    }
    /* These come second, as one may lie over the unused indexes between two ordinary samplers. */
    for (size_t i = 0; i < kernel->sampler8x8_count; i++) {
        const struct hal_sampler8x8 *sampler = &kernel->samplers8x8[i];
        memcpy(memory + table + sampler->offset, sampler->state, sampler->bytes);
    }
    return table;
}

/* The sampler and binding table counts stay 0. They only steer prefetching, which must be off on Gen11
 * (Wa_1606682166 and WaBTPPrefetchDisable in Mesa's genX_pipeline.c). */
void hal_write_interface_descriptor(struct hal_builder *builder, const struct hal_plan *plan, uint32_t offset,
                                    uint32_t binding_table_offset, uint32_t sampler_offset)
{
    const struct hal_kernel *kernel = plan->kernel;
    unsigned ver = builder->gen->ver;
    bool has_groups = plan->launch == HAL_LAUNCH_GPGPU_WALKER;
    struct gen_descriptor descriptor = {
        .kernel_offset = kernel->code->bo->address,
        /* As Intel's OpenCL driver sets it (compute-runtime, hardware_commands_helper_base.inl). */
        .keep_denormals = hal_is_opencl(kernel),
        /* We have no system routine to save a thread in mid-run, and only a task with groups says so in
         * CS_CHICKEN1. Intel's OpenCL driver sets this too unless it has one. */
        .no_thread_preemption = true,
        .sampler_offset = sampler_offset,
        .binding_table_offset = binding_table_offset,
        .curbe_offset_regs = hal_is_opencl(kernel) ? 0 : plan->curbe_offset / HAL_REG_BYTES,
        /* Only GPGPU_WALKER gives each thread another part of the data. In the media pipeline every thread
         * reads the same `per_thread_regs` of the CURBE, so that field holds our cross-thread part. */
        .per_thread_regs = has_groups ? plan->per_thread_bytes / HAL_REG_BYTES : plan->cross_thread_regs,
        .cross_thread_regs = has_groups ? plan->cross_thread_regs : 0,
        .group_threads = plan->group_threads,
        .local_memory = gen_local_memory_field(ver, kernel->local_bytes),
        .barrier = kernel->barrier && (has_groups || plan->group_threads > 1),
    };
    hal_pack(builder, descriptor, builder->batch->memory + offset, &descriptor);
}

/* See hal_batch_kernel.variant_bit. Staging counts too, since its kernel must be compiled as well. */
static uint64_t variant_bit(const struct hal_kernel *kernel, uint32_t staging_copies)
{
    uint32_t hash = staging_copies;
    for (uint32_t i = 0; i < kernel->binding_count; i++) {
        const struct hal_binding *binding = &kernel->bindings[i];
        /* The shifts only keep the four members apart. */
        uint32_t kind =
            (uint32_t)binding->format << 16 | binding->index << 8 | binding->type << 2 | binding->tiling;
        hash = (hash + kind) * HASH_MULTIPLIER;
    }
    return 1ull << (hash >> (32 - VARIANT_HASH_BITS));
}

static void reference_code_and_buffers(struct hal_batch *batch, const struct hal_kernel *kernel)
{
    atomic_fetch_add_explicit(&kernel->code->references, 1, memory_order_relaxed);
    batch->kernels[batch->kernel_count++] = (struct hal_batch_kernel){
        .code = kernel->code, .variant_bit = variant_bit(kernel, batch->staging_copies.count)};
    gem_exec_list_add(&batch->exec_list, kernel->code->bo, /*write=*/false);
    for (uint32_t i = 0; i < kernel->buffer_count; i++)
        gem_exec_list_add(&batch->exec_list, kernel->buffers[i].bo, kernel->buffers[i].write);
}

int hal_write_state_heaps(struct hal_builder *builder)
{
    uint32_t kernel_count = builder->task->kernel_count;
    builder->state_end = builder->binding_table_bytes;
    builder->curbe_start = hal_alloc_state(builder, builder->curbe_bytes);
    builder->descriptors_start = hal_alloc_state(builder, kernel_count * GEN_INTERFACE_DESCRIPTOR_BYTES);
    int result = builder->staging.count ? hal_write_staging_state(builder) : 0;
    if (result)
        return result;

    /* Merged kernels share one software scoreboard, which the first of them that polls creates. */
    const struct hal_plan *first_merged = NULL;
    struct hal_binding scoreboard = {0};
    uint32_t table_offset = 0;
    for (size_t i = 0; i < kernel_count; i++) {
        struct hal_plan *plan = &builder->plans[i];
        uint32_t *table = (uint32_t *)(builder->batch->memory + table_offset);
        write_binding_table(builder, plan, table);
        reference_code_and_buffers(builder->batch, plan->kernel);
        bool starts_merged_set = plan->merged_count != 0;
        if (starts_merged_set) {
            first_merged = plan;
            scoreboard.bo = NULL;
        }
        bool polls = plan->kernel->scoreboard_index_offset != 0;
        if (polls && !scoreboard.bo) {
            result = hal_create_software_scoreboard(builder, first_merged, &scoreboard);
            if (result)
                return result;
        }
        if (polls)
            table[plan->scoreboard_binding] = hal_write_surface_state(builder, &scoreboard);
        hal_write_payload(builder, plan);
        uint32_t sampler_offset = plan->kernel->sampler_count || plan->kernel->sampler8x8_count
                                      ? write_sampler_states(builder, plan->kernel)
                                      : 0;
        uint32_t descriptor_offset =
            builder->descriptors_start + plan->descriptor * GEN_INTERFACE_DESCRIPTOR_BYTES;
        hal_write_interface_descriptor(builder, plan, descriptor_offset, table_offset, sampler_offset);
        table_offset += hal_binding_table_bytes(plan);
    }
    return 0;
}
