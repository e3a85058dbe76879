/* The loader describes a payload as a list of fields, each with an offset, a size and a source. This file
 * fills them in. An OpenCL argument may feed several fields (an image's width, height and format), so
 * those arguments are resolved in a pass before. A per-thread argument becomes an array with a value for
 * each thread. */
#include "task/payload.h"

#include "device/device.h"
#include "task/bindings.h"
#include "task/implicit_args.h"

#include <string.h>

enum { OPENCL_NORMALIZED = 8 };

struct payload {
    const struct kernel *kernel;
    const struct cm_space_params *extent;
    struct hal_kernel *out;
    struct hal_thread_arg *thread_args;
    /* Of an OpenCL kernel's arguments. */
    union {
        const struct surface *surface;
        uint32_t local_offset;
    } resolved[ISA_MAX_ARGS];
    struct bindings bindings;
};

static bool resolve_surface(struct payload *payload, uint32_t index, const uint8_t *stored)
{
    const struct kernel *kernel = payload->kernel;
    void *handle;
    memcpy(&handle, stored, sizeof handle);
    struct surface *surface = handle ? object_find(kernel->object.device, handle, &surface_class) : NULL;
    payload->resolved[index].surface = surface;
    if (!surface)
        return !handle;
    return bindings_bind_argument(&payload->bindings, &kernel->isa->args[index], surface,
                                  !kernel->args[index].read_only);
}

/* OpenCL has one address mode for all directions. */
static bool resolve_sampler(struct payload *payload, const struct isa_arg *arg, const uint8_t *stored)
{
    struct sampler_value value;
    memcpy(&value, stored, sizeof value);
    if (value.sampler8x8)
        return fail_with(CM_INVALID_ARG_VALUE, "only CM kernels can use a Sampler8x8");
    struct hal_sampler state = value.state;
    state.address[1] = state.address[2] = state.address[0];
    return arg->fixed_index == ISA_NO_INDEX ||
           bindings_bind_sampler(&payload->bindings, arg->fixed_index, &state);
}

/* Offsets count from the end of the kernel's own local memory. */
static void resolve_local(struct payload *payload, uint32_t index, const uint8_t *stored)
{
    const struct isa_kernel *isa = payload->kernel->isa;
    uint32_t size, alignment = MAX(isa->args[index].local_alignment, 1);
    memcpy(&size, stored, sizeof size);
    uint64_t offset = ALIGN_UP((uint64_t)payload->out->local_bytes - isa->slm_bytes, alignment);
    payload->resolved[index].local_offset = offset;
    payload->out->local_bytes = MIN(isa->slm_bytes + offset + size, UINT32_MAX);
}

static bool resolve_opencl_arguments(struct payload *payload)
{
    const struct kernel *kernel = payload->kernel;
    for (uint32_t i = 0; i < kernel->isa->arg_count; i++) {
        const struct isa_arg *arg = &kernel->isa->args[i];
        const uint8_t *stored = kernel->values + kernel->args[i].offset;
        if (arg->kind == ISA_ARG_LOCAL)
            resolve_local(payload, i, stored);
        if ((arg_is_surface(arg) && !resolve_surface(payload, i, stored)) ||
            (arg->kind == ISA_ARG_SAMPLER && !resolve_sampler(payload, arg, stored)))
            return fail_in_argument(kernel, i);
    }
    return true;
}

/* Registers are little-endian, as every host of an Intel GPU is. */
static void write_bytes(const struct isa_field *field, uint8_t *to, const void *from, size_t size)
{
    memcpy(to, from, MIN(field->size, size));
}

static uint64_t describe_surface(enum isa_field_kind kind, const struct isa_arg *arg,
                                 const struct surface *surface)
{
    if (!surface)
        return 0;
    const struct layout *view = &surface->view;
    uint32_t height = surface->view_params.field
                          ? (view->height + (surface->view_params.field == CM_FIELD_TOP)) / 2
                          : view->height;
    switch (kind) {
    case ISA_FIELD_BUFFER_ADDRESS: return surface->owner->bo->address + view->planes[0].offset;
    case ISA_FIELD_BUFFER_SIZE: return view->planes[0].row_bytes;
    case ISA_FIELD_IMAGE_WIDTH: return view->width;
    case ISA_FIELD_IMAGE_HEIGHT: return height;
    case ISA_FIELD_IMAGE_DEPTH: return view->depth;
    case ISA_FIELD_IMAGE_ARRAY_SIZE: return arg->image_shape == ISA_IMAGE_1D_ARRAY ? height : view->depth;
    case ISA_FIELD_IMAGE_CHANNEL_ORDER: return view->format->opencl_order;
    case ISA_FIELD_IMAGE_CHANNEL_TYPE: return view->format->opencl_type;
    default: return 0;
    }
}

static uint64_t describe_sampler(enum isa_field_kind kind, const uint8_t *stored)
{
    struct sampler_value value;
    memcpy(&value, stored, sizeof value);
    if (kind == ISA_FIELD_SAMPLER_ADDRESS)
        return sampler_address_mode(&value.state);
    return kind == ISA_FIELD_SAMPLER_NORMALIZED && !value.state.unnormalized ? OPENCL_NORMALIZED : 0;
}

static bool write_indexes(struct payload *payload, const struct isa_field *field, const uint8_t *stored,
                          uint8_t *to)
{
    const struct argument *argument = &payload->kernel->args[field->arg];
    bool surfaces = payload->kernel->isa->args[field->arg].kind == ISA_ARG_SURFACE;
    for (size_t i = 0; i < MIN(argument->count, field->size / 4); i++) {
        union {
            cm_surface *surface;
            struct sampler_value sampler;
        } element;
        size_t size = argument->size / argument->count;
        memcpy(&element, stored + i * size, size);
        uint32_t index;
        if (surfaces
                ? !bindings_assign_surface(&payload->bindings, element.surface, !argument->read_only, &index)
                : !bindings_assign_sampler(&payload->bindings, &element.sampler, &index))
            return false;
        memcpy(to + i * sizeof index, &index, sizeof index);
    }
    return true;
}

/* Goes by the argument's kind, which decides its stored form, whatever the program says of the field. */
static bool write_argument(struct payload *payload, const struct isa_field *field, const uint8_t *stored,
                           uint8_t *to)
{
    const struct isa_arg *arg = &payload->kernel->isa->args[field->arg];
    if (arg->kind == ISA_ARG_VALUE) {
        if (field->source_offset < arg->size)
            write_bytes(field, to, stored + field->source_offset, arg->size - field->source_offset);
        return true;
    }
    if (!kernel_is_opencl(payload->kernel))
        return write_indexes(payload, field, stored, to);
    uint64_t value = arg->kind == ISA_ARG_LOCAL ? payload->resolved[field->arg].local_offset
                     : arg->kind == ISA_ARG_SAMPLER
                         ? describe_sampler(field->kind, stored)
                         : describe_surface(field->kind, arg, payload->resolved[field->arg].surface);
    write_bytes(field, to, &value, sizeof value);
    return true;
}

static bool write_for_threads(struct payload *payload, const struct isa_field *field)
{
    const struct kernel *kernel = payload->kernel;
    const struct argument *argument = &kernel->args[field->arg];
    struct arena *scratch = payload->bindings.snapshot->scratch;
    if (!payload->thread_args &&
        !(payload->thread_args = arena_take(scratch, kernel->isa->field_count, sizeof *payload->thread_args)))
        return false;
    uint8_t *values = arena_take(scratch, kernel->thread_count, field->size);
    if (!values)
        return false;
    for (size_t i = 0; i < kernel->thread_count; i++)
        if (!write_argument(payload, field, argument->thread_values + i * argument->size,
                            values + i * field->size))
            return false;
    payload->thread_args[payload->out->thread_arg_count++] =
        (struct hal_thread_arg){field->offset, field->size, values};
    return true;
}

static void write_address(const struct isa_field *field, uint8_t *to, const struct gem_bo *bo)
{
    if (bo)
        write_bytes(field, to, &bo->address, sizeof bo->address);
}

static void write_segment_address(const struct isa_field *field, uint8_t *to, const struct program *program,
                                  enum isa_segment_kind kind)
{
    int32_t segment = isa_program_find_segment(program->isa, kind);
    if (segment != ISA_NO_INDEX)
        write_address(field, to, program->segments[segment]);
}

static void write_implicit(struct payload *payload, const struct isa_field *field, uint8_t *to)
{
    const struct cm_space_params *extent = payload->extent;
    const struct kernel *kernel = payload->kernel;
    const uint32_t *global_size = payload->bindings.record->global_size;
    struct hal_kernel *out = payload->out;
    switch (field->kind) {
    case ISA_FIELD_GROUP_SIZE: write_bytes(field, to, extent->group_size, sizeof extent->group_size); break;
    case ISA_FIELD_GROUP_COUNT: write_bytes(field, to, extent->groups, sizeof extent->groups); break;
    case ISA_FIELD_GLOBAL_SIZE: write_bytes(field, to, global_size, sizeof extent->groups); break;
    case ISA_FIELD_GLOBAL_OFFSET: write_bytes(field, to, extent->offset, sizeof extent->offset); break;
    case ISA_FIELD_WORK_DIMENSIONS:
        write_bytes(field, to, &extent->dimensions, sizeof extent->dimensions);
        break;
    case ISA_FIELD_PRIVATE_ADDRESS: write_address(field, to, kernel->entry->private_memory); break;
    case ISA_FIELD_PRINTF_ADDRESS: write_address(field, to, kernel->program->print_buffer->bo); break;
    case ISA_FIELD_CONSTANTS_ADDRESS:
        write_segment_address(field, to, kernel->program, ISA_SEGMENT_CONSTANT);
        break;
    case ISA_FIELD_GLOBALS_ADDRESS:
        write_segment_address(field, to, kernel->program, ISA_SEGMENT_GLOBAL);
        break;
    case ISA_FIELD_LOCAL_ID: out->local_id_offset = field->offset; break;
    case ISA_FIELD_SCOREBOARD_INDEX: out->scoreboard_index_offset = field->offset; break;
    case ISA_FIELD_DEPENDENCY_VECTORS: out->vectors_offset = field->offset; break;
    case ISA_FIELD_DEPENDENCY_COUNT: out->vector_count_offset = field->offset; break;
    default: break;
    }
}

static bool make_implicit_args(struct payload *payload, const struct isa_field *field)
{
    const struct cm_space_params *extent = payload->extent;
    const struct kernel *kernel = payload->kernel;
    const struct surface *print_buffer = kernel->program->print_buffer;
    struct implicit_args args = {.struct_size = sizeof args,
                                 .dimensions = (uint8_t)extent->dimensions,
                                 .simd_size = (uint8_t)kernel->isa->simd_size,
                                 .print_buffer = print_buffer ? print_buffer->bo->address : 0};
    for (unsigned axis = 0; axis < 3; axis++) {
        args.group_size[axis] = extent->group_size[axis];
        args.global_size[axis] = payload->bindings.record->global_size[axis];
        args.global_offset[axis] = extent->offset[axis];
        args.groups[axis] = extent->groups[axis];
    }
    struct hal_kernel *out = payload->out;
    out->implicit_args_bytes = sizeof args;
    out->implicit_args_address_at = field->offset - kernel->isa->payload_start;
    return (out->implicit_args = arena_copy(payload->bindings.snapshot->scratch, &args, 1, sizeof args));
}

static bool write_fields(struct payload *payload)
{
    const struct kernel *kernel = payload->kernel;
    const struct isa_kernel *isa = kernel->isa;
    struct hal_kernel *out = payload->out;
    out->payload_bytes = isa->payload_end - isa->payload_start;
    uint8_t *image = arena_take(payload->bindings.snapshot->scratch, out->payload_bytes, 1);
    if (!image)
        return false;
    for (const struct isa_field *field = isa->fields; field < isa->fields + isa->field_count; field++) {
        uint8_t *to = image + (field->offset - isa->payload_start);
        const struct argument *argument = field->arg == ISA_NO_INDEX ? NULL : &kernel->args[field->arg];
        if (field->kind == ISA_FIELD_IMPLICIT_ARGS_ADDRESS && !make_implicit_args(payload, field))
            return false;
        if (!argument)
            write_implicit(payload, field, to);
        else if (argument->thread_values
                     ? !write_for_threads(payload, field)
                     : !write_argument(payload, field, kernel->values + argument->offset, to))
            return fail_in_argument(kernel, field->arg);
    }
    out->payload = image;
    out->thread_args = payload->thread_args;
    return true;
}

bool payload_build(struct snapshot *snapshot, const struct kernel *kernel,
                   const struct cm_space_params *extent, struct hal_kernel *out, struct kernel_record *record)
{
    const struct isa_kernel *isa = kernel->isa;
    out->simd_size = isa->simd_size;
    out->has_local_ids = isa->local_id_bytes;
    out->local_bytes = isa->slm_bytes;
    out->scratch_bytes = isa->scratch_bytes;
    out->barrier = isa->uses_barrier;

    /* Clearing its tables would cost more than the rest of an enqueue. */
    struct payload payload;
    payload.kernel = kernel;
    payload.extent = extent;
    payload.out = out;
    payload.thread_args = NULL;
    if (!bindings_begin(&payload.bindings, snapshot, kernel, record) ||
        (kernel_is_opencl(kernel) && !resolve_opencl_arguments(&payload)) || !write_fields(&payload))
        return false;
    if (out->local_bytes > HAL_MAX_LOCAL_BYTES)
        return fail_with(CM_EXCEED_MAX_SLM_SIZE, "kernel %s needs %u bytes of local memory; the limit is %d",
                         isa->name, out->local_bytes, HAL_MAX_LOCAL_BYTES);
    return bindings_end(&payload.bindings, out);
}
