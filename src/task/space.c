/* Creates spaces, and checks and stores their settings. Whether a space suits a kernel is checked at the
 * enqueue (validate.c), and the HAL turns it into commands. */
#include "task/space.h"

#include "device/device.h"
#include "task/kernel.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SIMD_SIZE = 32, MAX_GROUP_LOOP = 5, MIN_VECTOR = -8, MAX_VECTOR = 7 };

static void free_space(struct object *object)
{
    struct space *space = (struct space *)object;
    free(space->order);
    free(space->cells);
    free(space);
}

const struct object_class space_class = {"space", .free = free_space};

static bool set_dependency(struct space *space, enum cm_dependency dependency)
{
    struct hal_space *shape = &space->shape;
    if ((unsigned)dependency >= HAL_DEPENDENCY_COUNT)
        return fail_with(CM_FAILURE, "%d is not a dependency pattern", dependency);
    if (dependency && shape->walk)
        return fail_with(CM_INVALID_DEPENDENCY_WITH_WALKING_PATTERN,
                         "a space with a walk cannot have a dependency pattern");
    if (dependency == CM_DEPEND_WAVEFRONT26Z && (shape->width % 2 || shape->height % 2))
        return fail_with(CM_INVALID_ARG_SIZE, "the 26Z pattern needs even sides, not %ux%u", shape->width,
                         shape->height);
    space->params.dependency = dependency;
    shape->dependency = (enum hal_dependency)dependency;
    return true;
}

static bool init_threads(struct space *space, const struct device *device)
{
    const struct cm_space_params *params = &space->params;
    uint32_t limit = device->limits->space_side;
    if (!params->width || !params->height || params->width > limit || params->height > limit)
        return fail_with(CM_INVALID_THREAD_SPACE,
                         "a thread space of %ux%u: on %s each side must be from 1 to %u", params->width,
                         params->height, device->info->gen->name, limit);
    space->shape = (struct hal_space){.width = params->width, .height = params->height, .colors = 1};
    return set_dependency(space, params->dependency);
}

static bool init_groups(struct cm_space_params *params, const struct device *device)
{
    const cm_status invalid = CM_INVALID_THREAD_GROUP_SPACE;
    if (!params->dimensions)
        params->dimensions = params->groups[2] ? 3 : params->groups[1] ? 2 : 1;
    if (params->dimensions > 3)
        return fail_with(invalid, "a group space has at most 3 dimensions, not %u", params->dimensions);

    bool in_threads = params->kind == CM_SPACE_THREAD_GROUPS;
    uint32_t limit = device->limits->group_threads * (in_threads ? 1 : MAX_SIMD_SIZE),
             *size = params->group_size;
    uint64_t members = 1;
    for (uint32_t i = 0; i < 3; i++) {
        if (i >= params->dimensions) {
            params->groups[i] = MAX(params->groups[i], 1);
            size[i] = MAX(size[i], 1);
        }
        if (!params->groups[i] || !size[i])
            return fail_with(invalid, "a group space has %u groups of size %u along %c; neither may be 0",
                             params->groups[i], size[i], "xyz"[i]);
        members = MIN(members * size[i], UINT32_MAX);
    }
    return members <= limit ||
           fail_with(invalid, "a group of %ux%ux%u is too large: on %s the limit is %u %s", size[0], size[1],
                     size[2], device->info->gen->name, limit, in_threads ? "threads" : "work items");
}

static bool names_groups(const struct cm_space_params *params)
{
    bool named = params->dimensions;
    for (size_t i = 0; i < 3; i++)
        named |= params->groups[i] || params->group_size[i] || params->offset[i];
    return named;
}

bool space_init(struct space *space, struct device *device, const struct cm_space_params *given_params)
{
    *space = (struct space){0};
    object_init(space, &space_class, device);
    struct cm_space_params *params = &space->params;
    if (!params_read(params, given_params))
        return false;
    bool has_groups = names_groups(params);
    if (params->kind == CM_SPACE_AUTO)
        params->kind = has_groups ? CM_SPACE_GROUPS : CM_SPACE_THREADS;
    if (params->kind > CM_SPACE_THREAD_GROUPS)
        return fail_with(CM_INVALID_ARG_VALUE, "%d is not a kind of space", params->kind);
    if (space_has_groups(space) ? params->width || params->height || params->dependency : has_groups)
        return fail_with(CM_INVALID_ARG_VALUE,
                         "a space has a width, height and dependency, or groups, but not both");
    return space_has_groups(space) ? init_groups(params, device) : init_threads(space, device);
}

cm_status cm_space_create(cm_device *handle, const struct cm_space_params *params, cm_space **created)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    struct space *space =
        device && given(created, "the place for the space") ? allocate(1, sizeof *space) : NULL;
    if (space && space_init(space, device, params))
        return status_of(object_publish(space, created));
    free(space);
    return status_of(false);
}

cm_status cm_space_destroy(cm_space **space)
{
    return object_destroy(space, &space_class);
}

cm_status cm_space_get_params(cm_space *handle, struct cm_space_params *params)
{
    LOCKED struct space *space = object_lock(handle, &space_class);
    return status_of(space && info_write(params, &space->params));
}

/* As object_lock(), for the calls that only a thread space takes. */
static struct space *lock_thread_space(cm_space *handle)
{
    struct space *space = object_lock(handle, &space_class);
    if (!space || !space_has_groups(space))
        return space;
    object_unlock(&space);
    (void)fail_with(CM_INVALID_THREAD_SPACE, "this needs a thread space, not a group space");
    return NULL;
}

static bool check_range(const char *what, int64_t value, int64_t low, int64_t high)
{
    return (value >= low && value <= high) ||
           fail_with(CM_INVALID_ARG_VALUE, "%s is %lld; it must be from %lld to %lld", what, (long long)value,
                     (long long)low, (long long)high);
}

cm_status cm_space_set_dependency(cm_space *handle, enum cm_dependency dependency)
{
    LOCKED struct space *space = lock_thread_space(handle);
    return status_of(space && set_dependency(space, dependency));
}

static bool set_walk(struct hal_space *shape, enum cm_walk walk)
{
    if ((unsigned)walk >= HAL_WALK_COUNT)
        return fail_with(CM_INVALID_MEDIA_WALKING_PATTERN, "%d is not a walk", walk);
    if (walk && shape->dependency)
        return fail_with(CM_INVALID_DEPENDENCY_WITH_WALKING_PATTERN,
                         "a space with a dependency pattern cannot have a walk");
    shape->walk = (enum hal_walk)walk;
    return true;
}

cm_status cm_space_set_walk(cm_space *handle, enum cm_walk walk)
{
    LOCKED struct space *space = lock_thread_space(handle);
    return status_of(space && set_walk(&space->shape, walk));
}

cm_status cm_space_set_26zi_order(cm_space *handle, uint32_t order)
{
    LOCKED struct space *space = lock_thread_space(handle);
    if (!space || !check_range("the 26ZI order", order, 0, HAL_26ZI_ORDER_COUNT - 1))
        return status_of(false);
    space->shape.order_26zi = order;
    return CM_SUCCESS;
}

cm_status cm_space_set_26zi_block(cm_space *handle, uint32_t width, uint32_t height)
{
    LOCKED struct space *space = lock_thread_space(handle);
    if (!space || !check_range("the block's width", width, 1, UINT16_MAX) ||
        !check_range("the block's height", height, 1, UINT16_MAX))
        return status_of(false);
    space->shape.block_width_26zi = width;
    space->shape.block_height_26zi = height;
    return CM_SUCCESS;
}

cm_status cm_space_set_colors(cm_space *handle, uint32_t count)
{
    LOCKED struct space *space = lock_thread_space(handle);
    if (!space || !check_range("the colour count", count, 1, space->object.device->limits->colors))
        return status_of(false);
    space->shape.colors = count;
    return CM_SUCCESS;
}

cm_status cm_space_set_group_loop(cm_space *handle, uint32_t loop)
{
    LOCKED struct space *space = lock_thread_space(handle);
    if (!space || !check_range("the walker's loop", loop, 0, MAX_GROUP_LOOP))
        return status_of(false);
    space->shape.group_select = loop;
    return CM_SUCCESS;
}

static bool set_vectors(struct space *space, uint32_t count, const struct cm_point *points)
{
    if (!check_range("the number of vectors", count, 0, HAL_MAX_VECTORS) ||
        (count && !given(points, "the vectors")))
        return false;
    struct hal_vectors vectors = {count};
    for (uint32_t i = 0; i < count; i++) {
        if (!check_range("a vector's x", points[i].x, MIN_VECTOR, MAX_VECTOR) ||
            !check_range("a vector's y", points[i].y, MIN_VECTOR, MAX_VECTOR))
            return false;
        vectors.at[i] = (struct hal_vector){(int8_t)points[i].x, (int8_t)points[i].y};
    }
    space->vectors = vectors;
    space->shape.vectors = &space->vectors;
    return true;
}

cm_status cm_space_set_vectors(cm_space *handle, uint32_t count, const struct cm_point *vectors)
{
    LOCKED struct space *space = lock_thread_space(handle);
    return status_of(space && set_vectors(space, count, vectors));
}

cm_status cm_space_set_walker(cm_space *handle, const uint32_t dwords[16])
{
    LOCKED struct space *space = lock_thread_space(handle);
    if (!space || !given(dwords, "the walker's dwords"))
        return status_of(false);
    space->shape.walker_dwords = memcpy(space->walker_dwords, dwords, sizeof space->walker_dwords);
    return CM_SUCCESS;
}

static bool check_inside(const struct space *space, int64_t x, int64_t y)
{
    return check_range("x", x, 0, space->shape.width - 1) && check_range("y", y, 0, space->shape.height - 1);
}

/* A space with an explicit order or placed threads needs a MEDIA_OBJECT command for each thread. */
static bool check_few_enough(const struct space *space)
{
    return space_positions(space) <= HAL_MAX_OBJECTS ||
           fail_with(CM_EXCEED_MAX_THREAD_AMOUNT_PER_ENQUEUE,
                     "at most %d threads can be placed one by one, not %u", HAL_MAX_OBJECTS,
                     space_positions(space));
}

static bool set_order(struct space *space, uint32_t count, const struct cm_thread_position *positions)
{
    if (count != space_positions(space))
        return fail_with(CM_INVALID_ARG_VALUE, "an order of %u threads was given for a space of %u", count,
                         space_positions(space));
    if (!given(positions, "the order") || !check_few_enough(space))
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (!check_inside(space, positions[i].x, positions[i].y) ||
            !check_range("the colour", positions[i].color, 0, space->object.device->limits->colors - 1))
            return fail_in_context("thread %u of the order", i);
    if (!space->order && !(space->order = allocate(count, sizeof *space->order)))
        return false;
    for (uint32_t i = 0; i < count; i++)
        space->order[i] = (struct hal_position){positions[i].x, positions[i].y, positions[i].color};
    space->shape.order = space->order;
    return true;
}

cm_status cm_space_set_order(cm_space *handle, uint32_t count, const struct cm_thread_position *positions)
{
    LOCKED struct space *space = lock_thread_space(handle);
    return status_of(space && set_order(space, count, positions));
}

cm_status cm_space_place_thread(cm_space *handle, uint32_t x, uint32_t y, cm_kernel *kernel, uint32_t thread,
                                uint8_t dependency_mask)
{
    LOCKED struct space *space = lock_thread_space(handle);
    if (!space || !check_inside(space, x, y) || !object_find(space->object.device, kernel, &kernel_class) ||
        !check_few_enough(space) ||
        (!space->cells && !(space->cells = allocate(space_positions(space), sizeof *space->cells))))
        return status_of(false);
    space->cells[y * space->shape.width + x] = (struct hal_cell){(uintptr_t)kernel, thread, dependency_mask};
    space->shape.cells = space->cells;
    return CM_SUCCESS;
}
