/* The first step in building a batch: checks the task against the hardware's limits, chooses the command that
 * starts each kernel's threads, and adds up the memory that the batch needs. Nothing is written yet, so a
 * task that is refused here has cost no allocation.
 *
 * A kernel with groups takes GPGPU_WALKER. Any other takes MEDIA_OBJECT_WALKER if it can, since one such
 * command starts a whole space. But that walker gives all threads the same payload and knows only regular
 * orders, so the remaining kernels take a MEDIA_OBJECT for each thread. */
#include "hal/builder.h"

#include <errno.h>

enum {
    /* The depth of the queue of threads that wait for an EU. Intel's runtime has the same cap (media-driver,
     * renderhal.cpp, RenderHal_SetVfeStateParams). */
    MAX_URB_ENTRIES = 32,
    MIN_URB_ENTRY_REGS = 1,                  /* when no command brings data of its own */
    MAX_PAYLOAD_BYTES = 127 * HAL_REG_BYTES, /* r1 to r127 */
    MAX_THREADS_A_SIDE = 64,  /* GPGPU_WALKER counts a group's threads in 6 bits for each axis */
    MIN_SCRATCH_BYTES = 1024, /* MEDIA_VFE_STATE takes a thread's scratch size as 2^n KiB */

    /* Generous bounds on the commands that are not counted one by one. */
    PART_COMMAND_BYTES = 1024,   /* from hal_begin_part() and hal_end_part() */
    KERNEL_COMMAND_BYTES = 1024, /* a kernel's sync or condition, VFE state and walkers */
    /* The command streamer fetches beyond MI_BATCH_BUFFER_END, and one more page is enough for that
     * (media-driver, mhw_mi_hwcmd_g9_X.h, MI_BATCH_BUFFER_START; csOverfetchSize of compute-runtime). */
    OVERFETCH_BYTES = GEM_PAGE_BYTES,

    /* What a kernel needs beside its bindings and buffers. */
    EXTRA_SURFACE_STATES = 2, /* the null surface and a software scoreboard */
    EXTRA_BOS = 3,            /* its code, a software scoreboard and its condition's memory */

    /* Higher indices are reserved, or mean SLM and stateless access (Broxton PRM vol. 2c, "Any Binding Table
     * Index Message Descriptor Control Field"). CM's compiler keeps the lowest ones for itself. */
    FIRST_GENERAL_BINDING = 8,
    LAST_GENERAL_BINDING = 239,
};

/* The whole registers of a payload that lie before `offset`. The payload starts at r1. */
static uint32_t payload_regs_before(uint32_t offset)
{
    return offset / HAL_REG_BYTES - 1;
}

/* An OpenCL thread's local ids are a word for each lane, with x, y and z each in registers of their own. A
 * kernel that reads none still gets one register (compute-runtime, local_id_gen.h,
 * getPerThreadSizeLocalIDs). */
static uint32_t opencl_per_thread_bytes(const struct hal_kernel *kernel)
{
    uint32_t axis_bytes = ALIGN_UP(kernel->simd_size * (uint32_t)sizeof(uint16_t), HAL_REG_BYTES);
    return kernel->has_local_ids ? HAL_AXES * axis_bytes : HAL_REG_BYTES;
}

static int plan_group_space(struct hal_builder *builder, struct hal_plan *plan)
{
    const struct hal_kernel *kernel = plan->kernel;
    const uint32_t *size = kernel->groups->size;
    uint32_t limit = builder->hal->limits.group_threads;
    /* The clamps keep the product from overflowing. A size that they change is refused in any case. */
    uint64_t items = (uint64_t)MIN(size[0], UINT16_MAX) * MIN(size[1], UINT16_MAX) * MIN(size[2], UINT16_MAX);
    uint64_t threads = hal_is_opencl(kernel) ? DIV_ROUND_UP(items, kernel->simd_size) : items;
    /* The threads of an OpenCL group all lie along x; see hal_emit_gpgpu_walker(). */
    uint64_t longest_side = hal_is_opencl(kernel) ? threads : MAX(MAX(size[0], size[1]), size[2]);
    if (!threads || threads > limit || longest_side > MAX_THREADS_A_SIDE)
        return hal_refuse(builder, HAL_EXCESS_GROUP_SIZE,
                          "a group of %ux%ux%u is beyond the limit of %u threads, %u a side", size[0],
                          size[1], size[2], limit, MAX_THREADS_A_SIDE);

    plan->launch = HAL_LAUNCH_GPGPU_WALKER;
    plan->group_threads = (uint32_t)threads;
    uint32_t payload_bytes = ALIGN_UP(kernel->payload_bytes, HAL_REG_BYTES);
    if (hal_is_opencl(kernel)) {
        plan->per_thread_bytes = opencl_per_thread_bytes(kernel);
        plan->indirect_bytes =
            ALIGN_UP(payload_bytes + plan->group_threads * plan->per_thread_bytes, HAL_STATE_ALIGNMENT);
    } else if (kernel->local_id_offset) {
        /* The per-thread part begins with the register that holds the local id. */
        plan->cross_thread_regs = payload_regs_before(kernel->local_id_offset);
        plan->per_thread_bytes = payload_bytes - plan->cross_thread_regs * HAL_REG_BYTES;
    }
    return 0;
}

/* Fewer than the space has when some of its cells belong to other kernels. */
static uint32_t count_own_positions(const struct hal_plan *plan)
{
    const struct hal_space *space = plan->space;
    if (!space->cells)
        return plan->positions;
    uint32_t count = 0;
    for (uint32_t i = 0; i < plan->positions; i++) {
        uint32_t index = space->order ? hal_position_index(space, space->order[i]) : i;
        if (hal_owns_position(plan, index))
            count++;
    }
    return count;
}

/* A thread gets its CURBE data and then its MEDIA_OBJECT's inline data. So the CURBE ends before the first
 * register with a per-thread argument, and all later registers are inline data, constant arguments included.
 * Every argument then arrives where the kernel expects it. Intel's runtime instead packs the two kinds apart,
 * and puts moves in front of the kernel's code (media-driver, cm_kernel_rt.cpp, CreateMovInstructions). */
static void plan_media_objects(struct hal_plan *plan)
{
    const struct hal_kernel *kernel = plan->kernel;
    plan->launch = HAL_LAUNCH_MEDIA_OBJECTS;
    for (uint32_t i = 0; i < kernel->thread_arg_count; i++)
        plan->cross_thread_regs =
            MIN(plan->cross_thread_regs, payload_regs_before(kernel->thread_args[i].offset));
    if (kernel->thread_arg_count)
        plan->per_thread_bytes =
            ALIGN_UP(kernel->payload_bytes, HAL_DWORD_BYTES) - plan->cross_thread_regs * HAL_REG_BYTES;
    plan->media_objects = count_own_positions(plan) * hal_space_colors(plan->space);
}

/* The threads of a group that meet at a barrier or share SLM must all run at once, on one subslice. To other
 * threads a group means nothing, so theirs may be larger than an interface descriptor can say. */
static int plan_walker_groups(struct hal_builder *builder, struct hal_plan *plan)
{
    uint32_t threads = hal_walker_group_threads(builder->gen->ver, plan);
    uint32_t limit = builder->hal->limits.group_threads;
    if (builder->task->power.eus)
        limit = MIN(limit, builder->task->power.eus * builder->hal->info->threads_per_eu);
    bool threads_cooperate = plan->kernel->barrier || plan->kernel->local_bytes;
    if (threads > limit && threads_cooperate)
        return hal_refuse(builder, HAL_EXCESS_GROUP_SIZE,
                          "loop %u of the walker makes groups of %u threads, beyond the limit of %u",
                          plan->space->group_select, threads, limit);
    plan->group_threads = MIN(threads, limit);
    return 0;
}

static int plan_media_walker(struct hal_builder *builder, struct hal_plan *plan)
{
    const struct hal_space *space = plan->space;
    plan->launch = HAL_LAUNCH_MEDIA_WALKER;
    int result = space->walker_dwords ? hal_check_walker_dwords(builder, space->walker_dwords) : 0;
    if (!result && space->group_select)
        result = plan_walker_groups(builder, plan);
    return result;
}

/* Without a hardware scoreboard, dependencies hold only if the kernel polls a software one. */
static int check_dependencies(struct hal_builder *builder, const struct hal_plan *plan)
{
    if (builder->gen->has_scoreboard || !hal_space_vectors(plan->space)->count)
        return 0;
    if (!plan->kernel->scoreboard_index_offset)
        return error_code(
            builder->error, -ENOTSUP,
            "it cannot honour a dependency pattern: %s has no hardware scoreboard, and the kernel "
            "was not built to poll a software one",
            builder->gen->name);
    if (plan->space->colors > 1)
        return error_code(builder->error, -ENOTSUP, "the software scoreboard of %s has one colour only",
                          builder->gen->name);
    return 0;
}

/* Each position of an application's own order names its first colour, and the space's colours count up from
 * there. */
static uint32_t colors_needed(const struct hal_space *space)
{
    if (!space->order)
        return hal_space_colors(space);
    uint32_t highest = 0;
    for (size_t i = 0; i < (size_t)space->width * space->height; i++)
        highest = MAX(highest, space->order[i].color);
    return highest + hal_space_colors(space);
}

static bool is_in_range(uint32_t value, uint32_t lowest, uint32_t highest)
{
    return value >= lowest && value <= highest;
}

static int plan_thread_space(struct hal_builder *builder, struct hal_plan *plan)
{
    const struct hal_kernel *kernel = plan->kernel;
    const struct hal_limits *limits = &builder->hal->limits;
    const struct hal_space *space = kernel->space;
    if (!space) {
        uint32_t most_threads = HAL_ROW_THREADS * limits->space_side;
        if (kernel->thread_count > most_threads)
            return hal_refuse(builder, HAL_EXCESS_THREADS,
                              "%u threads without a space are beyond the limit of %u", kernel->thread_count,
                              most_threads);
        plan->implicit_space =
            (struct hal_space){.width = MIN(kernel->thread_count, HAL_ROW_THREADS),
                               .height = DIV_ROUND_UP(kernel->thread_count, HAL_ROW_THREADS)};
        space = &plan->implicit_space;
    }
    bool sides_fit =
        is_in_range(space->width, 1, limits->space_side) && is_in_range(space->height, 1, limits->space_side);
    if (!sides_fit || space->colors > limits->colors)
        return hal_refuse(builder, HAL_EXCESS_SPACE_SIZE,
                          "%ux%u threads in %u colours are beyond the limit of %ux%u in %u", space->width,
                          space->height, hal_space_colors(space), limits->space_side, limits->space_side,
                          limits->colors);
    if (colors_needed(space) > limits->colors)
        return error_code(builder->error, -EINVAL, "its order needs %u colours, beyond the limit of %u",
                          colors_needed(space), limits->colors);
    plan->space = space;
    plan->positions = kernel->space ? space->width * space->height : kernel->thread_count;

    /* A media thread must get some payload (Broxton PRM vol. 6, "Media State and Primitive Commands"). */
    plan->cross_thread_regs = MAX(plan->cross_thread_regs, 1);

    bool threads_differ = space->cells || kernel->thread_arg_count;
    bool can_use_walker = hal_space_is_walkable(space) && !threads_differ && !builder->task->hints.interleave;
    if (can_use_walker) {
        int result = plan_media_walker(builder, plan);
        if (result)
            return result;
    } else if (space->walker_dwords) {
        return error_code(builder->error, -EINVAL,
                          "walking parameters need the walker, but these threads must be started one by one");
    } else {
        plan_media_objects(plan);
    }
    return check_dependencies(builder, plan);
}

static int check_kernel(struct hal_builder *builder, const struct hal_kernel *kernel)
{
    struct error *error = builder->error;
    bool has_groups = kernel->groups != NULL;
    bool is_interleaved = builder->task->hints.interleave;
    if (has_groups != hal_task_has_groups(builder->task))
        return error_code(error, -EINVAL, "a task cannot mix thread spaces and group spaces");
    if (has_groups && (kernel->thread_arg_count || is_interleaved))
        return error_code(error, -EINVAL, "per-thread arguments and hints need a thread space");
    if (!has_groups && hal_is_opencl(kernel))
        return error_code(error, -EINVAL, "an OpenCL kernel needs a group space");

    if (kernel->local_bytes > HAL_MAX_LOCAL_BYTES)
        return hal_refuse(builder, HAL_EXCESS_LOCAL_MEMORY,
                          "%u bytes of local memory are beyond the limit of %u", kernel->local_bytes,
                          HAL_MAX_LOCAL_BYTES);
    if (kernel->scratch_bytes > HAL_MAX_SCRATCH_BYTES)
        return hal_refuse(builder, HAL_EXCESS_SCRATCH,
                          "%u bytes of scratch memory a thread are beyond the limit of %u",
                          kernel->scratch_bytes, HAL_MAX_SCRATCH_BYTES);
    if (kernel->payload_bytes > MAX_PAYLOAD_BYTES)
        return hal_refuse(builder, HAL_EXCESS_ARGUMENTS,
                          "%u bytes of arguments are beyond a thread's limit of %u", kernel->payload_bytes,
                          MAX_PAYLOAD_BYTES);
    if (kernel->sampler_count > HAL_MAX_SAMPLERS)
        return hal_refuse(builder, HAL_EXCESS_SAMPLERS, "%u samplers are beyond the limit of %u",
                          kernel->sampler_count, HAL_MAX_SAMPLERS);

    /* MI_CONDITIONAL_BATCH_BUFFER_END gained its mask mode with Gen9, and its choice of comparisons with
     * Gen12 (media-driver, mhw_mi_hwcmd_g8_X.h to mhw_mi_hwcmd_g12_X.h). */
    const struct hal_condition *condition = kernel->condition;
    if (condition && is_interleaved)
        return error_code(error, -EINVAL, "no condition can come before a kernel whose threads are mixed");
    if (condition && condition->compare != GEN_COMPARE_GREATER && builder->gen->ver < 12)
        return error_code(error, -ENOTSUP, "before Gen12, a conditional end can only test for \"greater\"");
    if (condition && condition->masked && builder->gen->ver < 9)
        return error_code(error, -ENOTSUP, "a conditional end has no mask on Gen8");
    return 0;
}

/* A CM kernel's share of the CURBE: the cross-thread part, then a per-thread part for each thread of a group.
 * With MEDIA_OBJECT there is one such part, from which each command's inline data is copied. */
static uint32_t kernel_curbe_bytes(const struct hal_plan *plan)
{
    if (hal_is_opencl(plan->kernel))
        return 0;
    uint32_t threads = plan->launch == HAL_LAUNCH_GPGPU_WALKER ? plan->group_threads : 1;
    return ALIGN_UP(plan->cross_thread_regs * HAL_REG_BYTES + threads * plan->per_thread_bytes,
                    HAL_STATE_ALIGNMENT);
}

static void add_to_totals(struct hal_builder *builder, struct hal_plan *plan)
{
    const struct hal_kernel *kernel = plan->kernel;
    plan->curbe_offset = builder->curbe_bytes;
    builder->curbe_bytes += kernel_curbe_bytes(plan);

    /* A URB entry must hold the inline or indirect data of one command. */
    uint32_t entry_bytes =
        plan->launch == HAL_LAUNCH_MEDIA_OBJECTS ? plan->per_thread_bytes : plan->indirect_bytes;
    builder->urb_entry_regs = MAX(builder->urb_entry_regs, DIV_ROUND_UP(entry_bytes, HAL_REG_BYTES));

    uint32_t surface_bytes = (kernel->binding_count + EXTRA_SURFACE_STATES) * GEN_SURFACE_STATE_BYTES;
    uint32_t sampler_bytes = ALIGN_UP(kernel->sampler_count * HAL_SAMPLER_BYTES, HAL_STATE_ALIGNMENT);
    if (kernel->sampler8x8_count)
        sampler_bytes +=
            ALIGN_UP(hal_sampler_table_bytes(kernel), HAL_STATE_ALIGNMENT) + HAL_SAMPLER8X8_ALIGNMENT;
    builder->binding_table_bytes += hal_binding_table_bytes(plan);
    builder->kernel_state_bytes += surface_bytes + plan->indirect_bytes + sampler_bytes;
    builder->kernel_state_bytes += ALIGN_UP(kernel->implicit_args_bytes, HAL_STATE_ALIGNMENT);

    builder->command_bytes += KERNEL_COMMAND_BYTES;
    if (plan->media_objects) {
        uint32_t fixed_bytes =
            HAL_DWORD_BYTES * gen_command_fixed_dwords(builder->gen->ver, GEN_MEDIA_OBJECT);
        builder->command_bytes += (uint64_t)plan->media_objects * (fixed_bytes + plan->per_thread_bytes);
    }

    builder->bo_count += kernel->binding_count + kernel->buffer_count + EXTRA_BOS;
    builder->uses_local_memory |= kernel->local_bytes != 0;
    /* The largest that any kernel needs, rounded up to a power of two. */
    while (builder->scratch_bytes < kernel->scratch_bytes)
        builder->scratch_bytes = MAX(builder->scratch_bytes * 2, MIN_SCRATCH_BYTES);
}

static bool is_bound(const struct hal_kernel *kernel, uint32_t index)
{
    for (uint32_t i = 0; i < kernel->binding_count; i++)
        if (kernel->bindings[i].index == index)
            return true;
    return false;
}

/* The software scoreboard follows the kernel's own surfaces, as in Intel's runtime. If those reach the end of
 * the table, it takes a gap among them. */
static bool place_scoreboard(struct hal_plan *plan)
{
    if (plan->binding_table_entries <= LAST_GENERAL_BINDING) {
        plan->scoreboard_binding = plan->binding_table_entries++;
        return true;
    }
    for (uint32_t index = LAST_GENERAL_BINDING; index >= FIRST_GENERAL_BINDING; index--)
        if (!is_bound(plan->kernel, index)) {
            plan->scoreboard_binding = index;
            return true;
        }
    return false;
}

static int plan_kernel(struct hal_builder *builder, const struct hal_kernel *kernel, struct hal_plan *plan)
{
    *plan = (struct hal_plan){.kernel = kernel,
                              .descriptor = (uint32_t)(plan - builder->plans),
                              .merged_count = 1,
                              .cross_thread_regs = DIV_ROUND_UP(kernel->payload_bytes, HAL_REG_BYTES),
                              .group_threads = 1,
                              .binding_table_entries = kernel->last_null_binding + 1};
    int result = check_kernel(builder, kernel);
    if (!result)
        result = kernel->groups ? plan_group_space(builder, plan) : plan_thread_space(builder, plan);
    if (result)
        return result;

    for (uint32_t i = 0; i < kernel->binding_count; i++) {
        const struct hal_binding *binding = &kernel->bindings[i];
        plan->binding_table_entries = MAX(plan->binding_table_entries, binding->index + 1u);
        if (!gen_allows_media_blocks(binding->pitch_bytes, binding->offset) ||
            binding->chroma_row % GEN_PLANAR_ROW_ALIGNMENT)
            builder->has_unaligned_bindings = true;
    }
    if (kernel->scoreboard_index_offset && !place_scoreboard(plan))
        return hal_refuse(builder, HAL_EXCESS_BINDINGS, "its binding table has no room for the scoreboard");
    add_to_totals(builder, plan);
    return 0;
}

/* Whether `plan` can join the merged kernels from `first` up to itself. Their threads may depend on each
 * other, so they have to start together, in the order of the space that they divide. A kernel that the task
 * runs a second time starts a new set. */
static bool can_merge(const struct hal_plan *first, const struct hal_plan *plan)
{
    const struct hal_kernel *kernel = plan->kernel;
    bool divides_same_space = kernel->space && kernel->space->cells && kernel->space == first->space;
    bool must_wait = kernel->sync_before || kernel->condition;
    if (!divides_same_space || must_wait)
        return false;
    for (const struct hal_plan *earlier = first; earlier < plan; earlier++)
        if (earlier->kernel->owner == kernel->owner)
            return false;
    return true;
}

/* Partitions the URB between the CURBE and the URB entries, each of which holds the data of a thread that
 * waits to start (media-driver, renderhal.cpp, RenderHal_SetVfeStateParams). */
static int plan_urb(struct hal_builder *builder)
{
    uint32_t curbe_regs = builder->curbe_bytes / HAL_REG_BYTES;
    uint32_t urb_regs = builder->gen->urb_regs;
    if (curbe_regs + builder->urb_entry_regs > urb_regs)
        return hal_refuse(builder, HAL_EXCESS_ARGUMENTS,
                          "the task's arguments take %u bytes, beyond the limit of %u",
                          (curbe_regs + builder->urb_entry_regs) * HAL_REG_BYTES, urb_regs * HAL_REG_BYTES);

    /* For GPGPU_WALKER's indirect data, Intel's OpenCL driver makes one entry of all the space
     * (compute-runtime, preamble_bdw_and_later.inl). */
    uint32_t free_regs = urb_regs - curbe_regs;
    bool has_indirect_data =
        hal_task_has_groups(builder->task) && builder->urb_entry_regs > MIN_URB_ENTRY_REGS;
    if (has_indirect_data)
        builder->urb_entry_regs = free_regs;
    builder->urb_entries = MIN(free_regs / builder->urb_entry_regs, MAX_URB_ENTRIES);
    return 0;
}

int hal_plan_task(struct hal_builder *builder)
{
    const struct hal_task *task = builder->task;
    if (!is_in_range(task->kernel_count, 1, HAL_MAX_KERNELS) || task->hints.parts > HAL_MAX_PARTS)
        return hal_refuse(builder, HAL_EXCESS_KERNELS, "a task takes 1 to %u kernels, in at most %u parts",
                          HAL_MAX_KERNELS, HAL_MAX_PARTS);
    builder->binding_table_bytes = 0;
    builder->curbe_bytes = 0;
    builder->kernel_state_bytes = 0;
    builder->scratch_bytes = 0;
    builder->command_bytes = MAX(task->hints.parts, 1) * PART_COMMAND_BYTES + OVERFETCH_BYTES;
    builder->bo_count = 1; /* the scratch space */
    builder->urb_entry_regs = MIN_URB_ENTRY_REGS;
    builder->uses_local_memory = false;
    builder->has_unaligned_bindings = false;

    uint64_t media_objects = 0;
    struct hal_plan *first_merged = builder->plans;
    for (uint32_t i = 0; i < task->kernel_count; i++) {
        struct hal_plan *plan = &builder->plans[i];
        int result = plan_kernel(builder, &task->kernels[i], plan);
        if (result) {
            error_wrap(builder->error, "kernel %s", task->kernels[i].code->name);
            return result;
        }
        media_objects += plan->media_objects;
        if (i > 0 && !task->hints.interleave && can_merge(first_merged, plan)) {
            plan->merged_count = 0;
            first_merged->merged_count++;
        } else {
            first_merged = plan;
        }
    }
    if (media_objects > HAL_MAX_OBJECTS)
        return hal_refuse(builder, HAL_EXCESS_THREADS,
                          "%llu threads that start one by one are beyond a task's limit of %u",
                          (unsigned long long)media_objects, HAL_MAX_OBJECTS);
    int result = builder->has_unaligned_bindings ? hal_plan_staging(builder) : 0;
    return result ? result : plan_urb(builder);
}
