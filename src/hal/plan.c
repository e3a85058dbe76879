/* Checks a task, chooses how each kernel is launched, and measures the batch. */
#include "hal/builder.h"

#include <errno.h>

enum {
    URB_MAX_ENTRIES = 32,
    REGISTER_FILE_BYTES = 128 * HAL_REG_BYTES,
    MAX_THREADS_A_SIDE = 64,
    /* More than the commands around a part take, and more than a kernel's with its sync and condition. */
    FRAME_BYTES = 1024,
    PREFETCH_BYTES = 512,
};

static int plan_groups(struct hal_builder *builder, struct hal_plan *plan)
{
    const struct hal_kernel *kernel = plan->kernel;
    const uint32_t *size = kernel->groups->size;
    uint32_t limit = builder->hal->limits.group_threads;
    uint64_t items = (uint64_t)MIN(size[0], UINT16_MAX) * MIN(size[1], UINT16_MAX) * MIN(size[2], UINT16_MAX);
    uint64_t threads = hal_is_opencl(kernel) ? DIV_ROUND_UP(items, kernel->simd_size) : items;
    uint64_t longest_side = hal_is_opencl(kernel) ? threads : MAX(MAX(size[0], size[1]), size[2]);
    if (!threads || threads > limit || longest_side > MAX_THREADS_A_SIDE)
        return error_code(builder->error, -E2BIG,
                          "a group of %ux%ux%u is beyond the limit of %u threads, %u a side", size[0],
                          size[1], size[2], limit, MAX_THREADS_A_SIDE);

    plan->launch = HAL_LAUNCH_GROUPS;
    plan->group_threads = (uint32_t)threads;
    uint32_t payload_bytes = ALIGN_UP(kernel->payload_bytes, HAL_REG_BYTES);
    if (hal_is_opencl(kernel)) {
        plan->own_bytes =
            kernel->has_local_ids ? 3 * ALIGN_UP(2 * kernel->simd_size, HAL_REG_BYTES) : HAL_REG_BYTES;
        plan->indirect_bytes =
            ALIGN_UP(payload_bytes + plan->group_threads * plan->own_bytes, HAL_STATE_ALIGNMENT);
    } else if (kernel->local_id_offset) {
        plan->shared_regs = kernel->local_id_offset / HAL_REG_BYTES - 1;
        plan->own_bytes = payload_bytes - plan->shared_regs * HAL_REG_BYTES;
    }
    return 0;
}

/* The registers from the first per-thread argument on travel as inline data, with the constants among them.
 * They then land where the kernel expects them, and its code needs no moves put in front. */
static void plan_objects(struct hal_plan *plan)
{
    const struct hal_kernel *kernel = plan->kernel;
    plan->launch = HAL_LAUNCH_OBJECTS;
    for (uint32_t i = 0; i < kernel->thread_arg_count; i++)
        plan->shared_regs = MIN(plan->shared_regs, kernel->thread_args[i].offset / HAL_REG_BYTES - 1);
    if (kernel->thread_arg_count)
        plan->own_bytes = ALIGN_UP(kernel->payload_bytes, 4) - plan->shared_regs * HAL_REG_BYTES;

    const struct hal_space *space = plan->space;
    uint32_t owned = plan->positions;
    for (uint32_t i = 0; space->cells && i < plan->positions; i++)
        owned -=
            !hal_plan_at(plan, 1, space->order ? space->order[i].y * space->width + space->order[i].x : i);
    plan->objects = owned * hal_space_colors(space);
}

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

/* A position of the caller's order runs in each colour from its own on. */
static uint32_t colors_needed(const struct hal_space *space)
{
    uint32_t highest = 0;
    for (size_t i = 0; space->order && i < (size_t)space->width * space->height; i++)
        highest = MAX(highest, space->order[i].color);
    return highest + hal_space_colors(space);
}

static int plan_threads(struct hal_builder *builder, struct hal_plan *plan)
{
    const struct hal_kernel *kernel = plan->kernel;
    const struct hal_limits *limits = &builder->hal->limits;
    const struct hal_space *space = kernel->space;
    if (!space) {
        plan->rows = (struct hal_space){.width = MIN(kernel->thread_count, HAL_ROW_THREADS),
                                        .height = (kernel->thread_count - 1) / HAL_ROW_THREADS + 1};
        space = &plan->rows;
    }
    if (space->width - 1 >= limits->space_side || space->height - 1 >= limits->space_side ||
        space->colors > limits->colors)
        return error_code(builder->error, -E2BIG,
                          "%ux%u threads in %u colours are beyond the limit of %ux%u in %u", space->width,
                          space->height, hal_space_colors(space), limits->space_side, limits->space_side,
                          limits->colors);
    if (colors_needed(space) > limits->colors)
        return error_code(builder->error, -EINVAL, "its order needs %u colours, beyond the limit of %u",
                          colors_needed(space), limits->colors);
    plan->space = space;
    plan->positions = kernel->space ? space->width * space->height : kernel->thread_count;

    if (hal_space_is_walkable(space) && !space->cells && !kernel->thread_arg_count &&
        !builder->task->hints.interleave) {
        plan->launch = HAL_LAUNCH_WALKER;
        if (space->group_select)
            plan->group_threads =
                MIN(hal_walker_group_threads(builder->gen->ver, plan), limits->group_threads);
    } else if (space->walker_dwords) {
        return error_code(builder->error, -EINVAL,
                          "walking parameters need the walker, but these threads must be started one by one");
    } else {
        plan_objects(plan);
    }
    return check_dependencies(builder, plan);
}

static int check_kernel(struct hal_builder *builder, const struct hal_kernel *kernel)
{
    struct error *error = builder->error;
    const struct hal_condition *condition = kernel->condition;
    if (!kernel->groups != !builder->task->kernels[0].groups)
        return error_code(error, -EINVAL, "a task cannot mix thread spaces and group spaces");
    if (kernel->groups ? kernel->thread_arg_count || builder->task->hints.interleave : hal_is_opencl(kernel))
        return error_code(error, -EINVAL,
                          kernel->groups ? "per-thread arguments and hints need a thread space"
                                         : "an OpenCL kernel needs a group space");
    if (kernel->local_bytes > HAL_MAX_LOCAL_BYTES)
        return error_code(error, -E2BIG, "%u bytes of local memory are beyond the limit of %u",
                          kernel->local_bytes, HAL_MAX_LOCAL_BYTES);
    if (kernel->scratch_bytes > HAL_MAX_SCRATCH_BYTES)
        return error_code(error, -E2BIG, "%u bytes of scratch memory a thread are beyond the limit of %u",
                          kernel->scratch_bytes, HAL_MAX_SCRATCH_BYTES);
    if (kernel->payload_bytes > REGISTER_FILE_BYTES - HAL_REG_BYTES ||
        kernel->sampler_count > HAL_MAX_SAMPLERS)
        return error_code(error, -E2BIG, "it has more arguments or samplers than a thread can take");
    if (condition && builder->task->hints.interleave)
        return error_code(error, -EINVAL, "no condition can come before a kernel whose threads are mixed");
    if (condition && condition->compare != GEN_COMPARE_GREATER && builder->gen->ver < 12)
        return error_code(error, -ENOTSUP, "before Gen12, a conditional end can only test for \"greater\"");
    if (condition && condition->masked && builder->gen->ver < 9)
        return error_code(error, -ENOTSUP, "a conditional end has no mask on Gen8");
    return 0;
}

static void add_to_totals(struct hal_builder *builder, struct hal_plan *plan)
{
    const struct hal_kernel *kernel = plan->kernel;
    uint32_t shared_bytes = plan->shared_regs * HAL_REG_BYTES;
    uint32_t own_blocks = plan->launch == HAL_LAUNCH_GROUPS ? plan->group_threads : 1;
    plan->curbe_offset = builder->curbe_bytes;
    if (!hal_is_opencl(kernel))
        builder->curbe_bytes += ALIGN_UP(shared_bytes + own_blocks * plan->own_bytes, HAL_STATE_ALIGNMENT);

    uint32_t entry_bytes = plan->launch == HAL_LAUNCH_OBJECTS ? plan->own_bytes : plan->indirect_bytes;
    builder->urb_entry_regs = MAX(builder->urb_entry_regs, DIV_ROUND_UP(entry_bytes, HAL_REG_BYTES));

    /* Two more surface states: the null surface and the scoreboard. */
    builder->table_bytes += ALIGN_UP(plan->table_entries * 4, HAL_STATE_ALIGNMENT);
    builder->kernel_state_bytes += (kernel->binding_count + 2) * GEN_SURFACE_STATE_BYTES +
                                   plan->indirect_bytes +
                                   ALIGN_UP(kernel->sampler_count * HAL_SAMPLER_BYTES, HAL_STATE_ALIGNMENT);
    builder->command_bytes += FRAME_BYTES;
    if (plan->objects)
        builder->command_bytes +=
            (uint64_t)plan->objects *
            (4 * gen_command_fixed_dwords(builder->gen->ver, GEN_MEDIA_OBJECT) + plan->own_bytes);
    /* Beside its surfaces: its code, scoreboard and condition. */
    builder->list_objects += kernel->binding_count + kernel->buffer_count + 3;
    builder->uses_local_memory |= kernel->local_bytes != 0;
    while (builder->scratch_bytes < kernel->scratch_bytes)
        builder->scratch_bytes = MAX(builder->scratch_bytes * 2, 1024);
}

static int plan_kernel(struct hal_builder *builder, const struct hal_kernel *kernel, struct hal_plan *plan)
{
    *plan = (struct hal_plan){.kernel = kernel,
                              .run = 1,
                              .shared_regs = DIV_ROUND_UP(kernel->payload_bytes, HAL_REG_BYTES),
                              .group_threads = 1,
                              .table_entries = 1};
    int result = check_kernel(builder, kernel);
    if (result || (result = kernel->groups ? plan_groups(builder, plan) : plan_threads(builder, plan)))
        return result;

    for (uint32_t i = 0; i < kernel->binding_count; i++)
        plan->table_entries = MAX(plan->table_entries, kernel->bindings[i].index + 1u);
    if (kernel->scoreboard_index_offset && ++plan->table_entries > HAL_MAX_BINDINGS - 2)
        return error_code(builder->error, -E2BIG, "its binding table has no room for the scoreboard");
    add_to_totals(builder, plan);
    return 0;
}

/* Kernels that share out one space start in its order, unless something must come between them. */
static bool joins_run(const struct hal_plan *run, const struct hal_plan *plan)
{
    const struct hal_kernel *kernel = plan->kernel;
    if (!kernel->space || !kernel->space->cells || kernel->space != run->space || kernel->sync_before ||
        kernel->condition)
        return false;
    for (; run < plan; run++)
        if (run->kernel->owner == kernel->owner)
            return false;
    return true;
}

/* The unified return buffer holds the CURBE, and an entry of data for each thread about to start. */
static int plan_urb(struct hal_builder *builder)
{
    uint32_t curbe_regs = builder->curbe_bytes / HAL_REG_BYTES, urb_regs = builder->gen->urb_regs;
    if (curbe_regs + builder->urb_entry_regs > urb_regs)
        return error_code(builder->error, -E2BIG,
                          "the task's arguments take %u bytes, beyond the limit of %u",
                          (curbe_regs + builder->urb_entry_regs) * HAL_REG_BYTES, urb_regs * HAL_REG_BYTES);
    /* A group's indirect data goes through one entry, however many threads it feeds. */
    if (builder->plans[0].launch == HAL_LAUNCH_GROUPS && builder->urb_entry_regs > 1)
        builder->urb_entry_regs = urb_regs - curbe_regs;
    builder->urb_entries = MIN((urb_regs - curbe_regs) / builder->urb_entry_regs, URB_MAX_ENTRIES);
    return 0;
}

int hal_plan_task(struct hal_builder *builder)
{
    const struct hal_task *task = builder->task;
    if (task->kernel_count - 1 >= HAL_MAX_KERNELS || task->hints.parts > HAL_MAX_PARTS)
        return error_code(builder->error, -E2BIG, "a task takes 1 to %u kernels, in at most %u parts",
                          HAL_MAX_KERNELS, HAL_MAX_PARTS);
    builder->table_bytes = builder->curbe_bytes = builder->kernel_state_bytes = builder->scratch_bytes = 0;
    builder->command_bytes = MAX(task->hints.parts, 1) * FRAME_BYTES + PREFETCH_BYTES;
    builder->list_objects = 1; /* the scratch memory */
    builder->urb_entry_regs = 1;
    builder->uses_local_memory = false;

    uint64_t objects = 0;
    struct hal_plan *run = builder->plans;
    for (uint32_t i = 0; i < task->kernel_count; i++) {
        struct hal_plan *plan = &builder->plans[i];
        int result = plan_kernel(builder, &task->kernels[i], plan);
        if (result) {
            error_wrap(builder->error, "kernel %s", task->kernels[i].code->name);
            return result;
        }
        objects += plan->objects;
        if (i && !task->hints.interleave && joins_run(run, plan)) {
            plan->run = 0;
            run->run++;
        } else {
            run = plan;
        }
    }
    if (objects > HAL_MAX_OBJECTS)
        return error_code(builder->error, -E2BIG,
                          "%llu threads that start one by one are beyond a task's limit of %u",
                          (unsigned long long)objects, HAL_MAX_OBJECTS);
    return plan_urb(builder);
}
