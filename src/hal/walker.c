/* Programs the two walkers, each of which starts a whole grid of threads with one command.
 *
 * GPGPU_WALKER counts through thread groups in x, y and z. MEDIA_OBJECT_WALKER is a nest of loops over a 2D
 * space. From the outside in:
 *
 *     global outer, global inner    move a block across the space
 *     local outer                   moves the start of a line across the block
 *     middle                        repeats that line at an offset
 *     local inner                   steps along the line, until it leaves the block
 *     colour                        starts a thread of each colour at the position
 *
 * Most patterns make the whole space one block, and each of its lines a wave. The loop parameters for each
 * pattern are those of Intel's runtime (media-driver, cm_hal.cpp, HalCm_SetupMediaWalkerParams). */
#include "hal/builder.h"

#include "gen/layouts.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_WALKING_DWORD = 5, /* where hal_space.walker_dwords go in MEDIA_OBJECT_WALKER */
    FIRST_LOOP_DWORD = 7,    /* from here on, each half of a dword holds one number */
    /* A CM thread starts as SIMD32 with all lanes on (media-driver, mhw_render_generic.h,
     * AddGpGpuWalkerStateCmd). */
    CM_LANES = 32,
};

/* Values of Group ID Loop Select, in which 0 means no groups: one whole run of this loop is a thread group
 * (media-driver, mhw_render_hwcmd_g9_X.h). */
enum group_select {
    GROUP_COLOR_LOOP = 1,
    GROUP_INNER_LOOP,
    GROUP_MIDDLE_LOOP,
    GROUP_OUTER_LOOP,
    GROUP_GLOBAL_INNER_LOOP
};

/* One block, walked row by row. The second pass of the global loop lies outside the space and starts nothing.
 * We know of no need for it, but keep it so that the command equals that of Intel's runtime. */
GEN_INLINE struct gen_media_walker raster_walker(uint32_t width, uint32_t height)
{
    return (struct gen_media_walker){.local_loops_minus_1 = height - 1,
                                     .global_loops_minus_1 = 1,
                                     .block_x = width,
                                     .block_y = height,
                                     .local_outer_y = 1,
                                     .local_inner_x = 1,
                                     .global_x = width,
                                     .global_y = height,
                                     .global_outer_x = (int32_t)width,
                                     .global_inner_y = (int32_t)height};
}

/* Decodes an application's own walking parameters, by placing them in an empty command. */
static struct gen_media_walker custom_walker(unsigned ver, const uint32_t *dwords)
{
    uint32_t command[GEN_MAX_LAYOUT_DWORDS];
    gen_pack_media_walker(ver, command, &(struct gen_media_walker){0});
    memcpy(command + FIRST_WALKING_DWORD, dwords, HAL_WALKER_DWORDS * sizeof *dwords);
    return gen_unpack_media_walker(ver, command);
}

/* Programs extend a negative number's sign to 16 bits, or to the field's width on some generation. */
static bool fits_half_dword(struct gen_field field, unsigned ver, uint32_t half)
{
    unsigned bits = gen_amount(ver, field.bits);
    uint32_t beyond = half >> bits;
    bool is_negative = field.kind == GEN_SINT && (half >> (bits - 1) & 1);
    bool is_run_of_ones = !(beyond & (beyond + 1));
    return is_negative ? is_run_of_ones : !beyond;
}

int hal_check_walker_dwords(struct hal_builder *builder, const uint32_t *dwords)
{
    for (const struct gen_named_field *named = gen_layout_fields(GEN_LAYOUT_MEDIA_OBJECT_WALKER); named->name;
         named++) {
        struct gen_field field = named->field;
        if (field.dword < FIRST_LOOP_DWORD || field.treatment != GEN_MODELLED)
            continue;
        uint32_t half = dwords[field.dword - FIRST_WALKING_DWORD] >> field.first_bit & UINT16_MAX;
        if (!fits_half_dword(field, builder->gen->ver, half))
            return hal_refuse_misfit(builder, (struct gen_misfit){"MEDIA_OBJECT_WALKER", named->name, half});
    }
    return 0;
}

/* The walker for a whole space. Its count of waves may be more than the command can hold; see
 * emit_waves(). */
static struct gen_media_walker walker_for_space(unsigned ver, const struct hal_space *space)
{
    if (space->walker_dwords)
        return custom_walker(ver, space->walker_dwords);

    struct gen_media_walker walker = raster_walker(space->width, space->height);
    enum hal_walk walk = hal_space_walk(space);
    struct hal_wavefront wavefront = hal_walk_wavefront(walk);
    if (wavefront.down) {
        walker.local_loops_minus_1 = hal_wave_count(wavefront, space) - 1;
        walker.local_outer_x = 1;
        walker.local_outer_y = 0;
        walker.local_inner_x = -wavefront.left;
        walker.local_inner_y = wavefront.down;
        /* A wave that takes every second row is repeated one row lower by the middle loop. */
        walker.middle_y = wavefront.down - 1;
        walker.middle_extra_steps = wavefront.down - 1u;
    } else if (walk == HAL_WALK_26ZIG) {
        /* Here the global loops make the wavefront, out of the blocks. */
        const int32_t side = HAL_26ZIG_BLOCK_SIDE;
        uint32_t last_block_x = (space->width - 1) / side, last_block_y = (space->height - 1) / side;
        walker.block_x = side;
        walker.block_y = side;
        walker.local_loops_minus_1 = side - 1;
        walker.global_loops_minus_1 = last_block_x + HAL_26_LEFT_PER_ROW * last_block_y;
        walker.global_outer_x = side;
        walker.global_inner_x = -HAL_26_LEFT_PER_ROW * side;
        walker.global_inner_y = side;
    }
    walker.colors_minus_1 = hal_space_colors(space) - 1;
    walker.group_select = space->group_select;
    return walker;
}

/* How many steps fit along one axis. An axis without a step sets no limit. */
static uint32_t steps_within(uint32_t size, int32_t step)
{
    return step ? DIV_ROUND_UP(size, (uint32_t)abs(step)) : UINT16_MAX;
}

uint32_t hal_walker_group_threads(unsigned ver, const struct hal_plan *plan)
{
    struct gen_media_walker walker = walker_for_space(ver, plan->space);
    uint32_t colors = walker.colors_minus_1 + 1;
    uint32_t longest_line = MIN(steps_within(walker.block_x, walker.local_inner_x),
                                steps_within(walker.block_y, walker.local_inner_y));
    switch (plan->space->group_select) {
    case GROUP_COLOR_LOOP: return colors;
    case GROUP_INNER_LOOP: return colors * longest_line;
    case GROUP_MIDDLE_LOOP: return colors * longest_line * (walker.middle_extra_steps + 1);
    case GROUP_OUTER_LOOP: return colors * walker.block_x * walker.block_y;
    case GROUP_GLOBAL_INNER_LOOP: /* at most the whole space */
    default: return colors * walker.global_x * walker.global_y;
    }
}

/* Inlined, so that the packer costs nothing for the fields that the caller is known to leave 0. */
GEN_INLINE void emit_known_walker(struct hal_builder *builder, const struct hal_plan *plan,
                                  struct gen_media_walker *walker)
{
    walker->descriptor = plan->descriptor;
    /* Without dependencies the mask is empty, and threads wait for nothing. From Gen11 on the command has
     * neither field, so the packer drops both. */
    walker->use_scoreboard = true;
    walker->scoreboard_mask = (uint32_t)low_bits(builder->vfe_vectors->count);
    builder->cursor = hal_pack(builder, media_walker, builder->cursor, walker);
}

static void emit_media_walker(struct hal_builder *builder, const struct hal_plan *plan,
                              struct gen_media_walker *walker)
{
    emit_known_walker(builder, plan, walker);
}

/* Starts the first `width` threads of some rows, row by row. Most tasks need nothing else. */
static void emit_rows(struct hal_builder *builder, const struct hal_plan *plan, uint32_t width,
                      uint32_t first_row, uint32_t rows)
{
    struct gen_media_walker walker = raster_walker(width, rows);
    walker.global_start_y = (int32_t)first_row;
    walker.global_y = first_row + rows;
    walker.colors_minus_1 = hal_space_colors(plan->space) - 1;
    walker.group_select = plan->space->group_select;
    emit_known_walker(builder, plan, &walker);
}

/* Starts the waves from `first` up to `end`, in as many commands as the width of the loop count demands. */
static void emit_waves(struct hal_builder *builder, const struct hal_plan *plan,
                       struct gen_media_walker *walker, uint32_t first, uint32_t end)
{
    unsigned loop_count_bits = gen_amount(builder->gen->ver, GEN_WALKER_STEP);
    uint32_t max_waves = 1u << loop_count_bits;
    uint32_t max_start_x = builder->hal->limits.space_side;
    uint32_t left = (uint32_t)-walker->local_inner_x;
    for (uint32_t wave = first; wave < end; wave += max_waves) {
        /* Wave n starts at (n, 0). If n does not fit the Local Start X field, the wave's first positions are
         * right of the space, so start at the first one whose x fits. */
        uint32_t skipped_steps = wave > max_start_x && left ? DIV_ROUND_UP(wave - max_start_x, left) : 0;
        walker->local_start_x = wave - skipped_steps * left;
        walker->local_start_y = skipped_steps * (uint32_t)walker->local_inner_y;
        walker->local_loops_minus_1 = MIN(end - wave, max_waves) - 1;
        emit_media_walker(builder, plan, walker);
    }
}

/* A kernel with only a thread count may have a short last row, which takes a second command. */
static void emit_all_rows(struct hal_builder *builder, const struct hal_plan *plan)
{
    uint32_t width = plan->space->width;
    uint32_t full_rows = plan->positions / width;
    uint32_t rest = plan->positions % width;
    emit_rows(builder, plan, width, 0, full_rows);
    if (rest)
        emit_rows(builder, plan, rest, full_rows, 1);
}

void hal_emit_media_walkers(struct hal_builder *builder, const struct hal_plan *plan)
{
    const struct hal_space *space = plan->space;
    enum hal_walk walk = hal_space_walk(space);
    if (!space->walker_dwords && (walk == HAL_WALK_DEFAULT || walk == HAL_WALK_HORIZONTAL)) {
        emit_all_rows(builder, plan);
        return;
    }
    struct gen_media_walker walker = walker_for_space(builder->gen->ver, space);
    struct hal_wavefront wavefront = hal_walk_wavefront(walk);
    if (space->walker_dwords || !wavefront.down) {
        emit_media_walker(builder, plan, &walker);
        return;
    }
    uint32_t first_wave = wavefront.starts_at_width ? space->width : 0;
    emit_waves(builder, plan, &walker, first_wave, hal_wave_count(wavefront, space));
    emit_waves(builder, plan, &walker, 0, first_wave); /* the corner that was skipped, if any */
}

void hal_emit_gpgpu_walker(struct hal_builder *builder, const struct hal_plan *plan)
{
    const struct hal_kernel *kernel = plan->kernel;
    const uint32_t *size = kernel->groups->size, *count = kernel->groups->count;
    uint32_t lanes = CM_LANES, last_thread_lanes = CM_LANES;
    uint32_t threads[HAL_AXES] = {size[0], size[1], size[2]};
    /* An OpenCL group's work items fill one row of threads, and the Right Execution Mask turns off the last
     * thread's spare lanes (as in Mesa's iris_state.c, iris_upload_compute_state). */
    if (hal_is_opencl(kernel)) {
        uint32_t work_items = size[0] * size[1] * size[2];
        lanes = kernel->simd_size;
        last_thread_lanes = (work_items - 1) % lanes + 1;
        threads[0] = plan->group_threads;
        threads[1] = 1;
        threads[2] = 1;
    }
    uint32_t simd_size_field = lanes / 16; /* 0, 1 and 2 for SIMD8, SIMD16 and SIMD32 */

    /* The interface descriptor rounds the size of SLM up to a power of two. The checker learns the exact size
     * from the tag of an MI_NOOP. */
    if (builder->hal->info->check)
        hal_emit(builder, noop, .tag = kernel->local_bytes);
    hal_emit(builder, gpgpu_walker, .descriptor = plan->descriptor, .indirect_bytes = plan->indirect_bytes,
             .indirect_offset = plan->indirect_offset, .threads_x_minus_1 = threads[0] - 1,
             .threads_y_minus_1 = threads[1] - 1, .threads_z_minus_1 = threads[2] - 1,
             .simd = simd_size_field, .end_x = count[0], .end_y = count[1], .end_z = count[2],
             .right_mask = (uint32_t)low_bits(last_thread_lanes), .bottom_mask = UINT32_MAX);
    /* Required, without options, after a walker that uses neither SLM nor barriers (Skylake PRM vol. 16,
     * workaround 0243). Like Mesa, we emit it after every one. */
    hal_emit(builder, media_state_flush, 0);
}
