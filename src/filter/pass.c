/* Gives each argument of a filter's kernel a role, by its type and name, and launches the kernel for a frame.
 */
#include "filter/pass.h"

#include "client/value.h"

#include <string.h>

enum role {
    ROLE_SETTING,
    ROLE_SOURCE,
    ROLE_TARGET,
    ROLE_LUMA,
    ROLE_CB,
    ROLE_CR,
    ROLE_PLANE,
    ROLE_FRAME,
    ROLE_FULL_RANGE,
};

static const struct {
    const char *name;
    enum cm_arg_kind kind;
    enum role role;
} named_roles[] = {
    {"luma", CM_ARG_IMAGE, ROLE_LUMA},   {"cb", CM_ARG_IMAGE, ROLE_CB},
    {"cr", CM_ARG_IMAGE, ROLE_CR},       {"plane", CM_ARG_VALUE, ROLE_PLANE},
    {"frame", CM_ARG_VALUE, ROLE_FRAME}, {"full_range", CM_ARG_VALUE, ROLE_FULL_RANGE},
};

static bool only_kernel(cm_program *program, const char **name, struct error *error)
{
    struct cm_program_info info = {.struct_size = sizeof info};
    return succeeded(cm_program_get_info(program, &info), error) &&
           succeeded(cm_program_get_kernel_name(program, 0, name), error) &&
           (info.kernel_count == 1 ||
            error_set(error, "the program has %u kernels: name one, such as %s", info.kernel_count, *name));
}

bool pass_create(cm_program *program, const char *name, struct pass *pass, struct error *error)
{
    *pass = (struct pass){.info.struct_size = sizeof pass->info};
    return (name || only_kernel(program, &name, error)) &&
           succeeded(cm_kernel_create(program, name, &pass->kernel), error) &&
           succeeded(cm_kernel_get_info(pass->kernel, &pass->info), error) &&
           (pass->info.arg_count <= PASS_MAX_ARGS || error_set(error, "%s has too many arguments", name));
}

static struct cm_arg_info describe_arg(const struct pass *pass, uint32_t index)
{
    struct cm_arg_info arg = {.struct_size = sizeof arg, .name = "", .type_name = ""};
    cm_kernel_get_arg_info(pass->kernel, index, &arg);
    return arg;
}

static bool set_value(struct pass *pass, uint32_t index, const char *text, struct error *error)
{
    struct cm_arg_info arg = describe_arg(pass, index);
    /* OpenCL C says float4, and CM vector<float, 4>. */
    const char *element = strchr(arg.type_name, '<') ? strchr(arg.type_name, '<') + 1 : arg.type_name;
    const struct value_type *type = value_find_type(element, strcspn(element, ",0123456789"));
    if (arg.kind != CM_ARG_VALUE || !type)
        return error_set(error, "its type, \"%s\", is not a number or a vector", arg.type_name);
    struct value value;
    if (!value_parse(type, text, &value, error))
        return false;
    value_pad_vector(type, arg.size, &value);
    return succeeded(cm_kernel_set_arg(pass->kernel, index, value.size, value.bytes), error);
}

bool pass_set(struct pass *pass, const char *name, const char *text, struct error *error)
{
    for (uint32_t i = 0; i < pass->info.arg_count; i++) {
        char by_index[16];
        snprintf(by_index, sizeof by_index, "arg%u", i);
        if (!strcasecmp(name, describe_arg(pass, i).name) || !strcasecmp(name, by_index))
            return set_value(pass, i, text, error) || error_wrap(error, "%s", name);
    }
    return error_set(error, "%s has no setting \"%s\"", pass->info.name, name);
}

static enum role role_by_name(const struct cm_arg_info *arg)
{
    bool is_integer = !strcmp(arg->type_name, "int") || !strcmp(arg->type_name, "uint");
    for (size_t i = 0; i < ARRAY_SIZE(named_roles); i++)
        if (arg->kind == named_roles[i].kind && !strcmp(arg->name, named_roles[i].name) &&
            (arg->kind != CM_ARG_VALUE || is_integer))
            return named_roles[i].role;
    return ROLE_SETTING;
}

bool pass_assign_roles(struct pass *pass, struct error *error)
{
    bool has_source = false, has_target = false;
    for (uint32_t i = 0; i < pass->info.arg_count; i++) {
        struct cm_arg_info arg = describe_arg(pass, i);
        if (arg.is_set || (pass->roles[i] = role_by_name(&arg)) != ROLE_SETTING)
            continue;
        if (arg.kind == CM_ARG_VALUE)
            return error_set(error, "argument %u of %s needs a value: set %s=VALUE or arg%u=VALUE", i,
                             pass->info.name, arg.name, i);
        bool is_target = arg.kind == CM_ARG_IMAGE ? arg.access != CM_ACCESS_READ : has_source;
        bool *taken = is_target ? &has_target : &has_source;
        if (pass->info.kind == CM_BINARY_CISA && (*taken || arg.kind != CM_ARG_SURFACE))
            return error_set(
                error, "argument %u of %s does not suit a filter, which takes two surfaces, and numbers", i,
                pass->info.name);
        if (*taken || (arg.kind != CM_ARG_IMAGE && arg.kind != CM_ARG_SURFACE))
            return error_set(
                error,
                "argument %u of %s (%s %s) does not suit a filter, which takes a read_only and a "
                "write_only image2d_t, and numbers",
                i, pass->info.name, arg.type_name, arg.name);
        *taken = true;
        pass->roles[i] = is_target ? ROLE_TARGET : ROLE_SOURCE;
    }
    if (!has_target)
        return error_set(error, "%s has no image to write to", pass->info.name);
    return pass->info.kind != CM_BINARY_CISA || pass->block[0] ||
           error_set(error, "%s is a CM kernel: set block=WxH to the pixels that one thread makes",
                     pass->info.name);
}

/* A CM kernel takes whole frames; an OpenCL kernel, a plane at a time. */
static cm_surface *part_of(const struct pass *pass, const struct frame *frame, unsigned plane)
{
    return pass->info.kind == CM_BINARY_CISA ? frame->whole
                                             : frame->planes[MIN(plane, frame->plane_count - 1)];
}

static cm_status set_role(const struct pass *pass, uint32_t index, const struct frame *source,
                          const struct frame *target, uint32_t plane, uint32_t frame_number)
{
    cm_kernel *kernel = pass->kernel;
    switch ((enum role)pass->roles[index]) {
    case ROLE_SOURCE: return cm_kernel_set_surface(kernel, index, part_of(pass, source, plane));
    case ROLE_TARGET: return cm_kernel_set_surface(kernel, index, part_of(pass, target, plane));
    case ROLE_LUMA:
    case ROLE_CB:
    case ROLE_CR:
        return cm_kernel_set_surface(kernel, index, part_of(pass, source, pass->roles[index] - ROLE_LUMA));
    case ROLE_PLANE: return cm_kernel_set_arg(kernel, index, sizeof plane, &plane);
    case ROLE_FRAME: return cm_kernel_set_arg(kernel, index, sizeof frame_number, &frame_number);
    case ROLE_FULL_RANGE:
        return cm_kernel_set_arg(kernel, index, sizeof(uint32_t), &(uint32_t){source->full_range});
    case ROLE_SETTING: break;
    }
    return CM_SUCCESS;
}

static struct cm_space_params cover(const struct pass *pass, uint32_t width, uint32_t height)
{
    if (pass->info.kind == CM_BINARY_CISA)
        return *cm_space_params(.width = DIV_ROUND_UP(width, pass->block[0]),
                                .height = DIV_ROUND_UP(height, pass->block[1]));
    static const uint32_t usual[3] = {32, 8, 1};
    const uint32_t *size = pass->info.required_group_size[0] ? pass->info.required_group_size : usual;
    return *cm_space_params(.groups = {DIV_ROUND_UP(width, size[0]), DIV_ROUND_UP(height, size[1])},
                            .group_size = {size[0], size[1]});
}

bool pass_enqueue(const struct pass *pass, const struct frame *source, const struct frame *target,
                  struct pass_work *work, struct error *error)
{
    unsigned tasks = pass->info.kind == CM_BINARY_CISA ? 1 : target->plane_count;
    for (unsigned plane = 0; plane < tasks; plane++) {
        for (uint32_t i = 0; i < pass->info.arg_count; i++)
            if (!succeeded(set_role(pass, i, source, target, plane, work->frame_number), error))
                return false;
        struct cm_space_params space =
            cover(pass, target->plane_size[plane][0], target->plane_size[plane][1]);
        if (!succeeded(cm_queue_launch(work->queue, pass->kernel, &space, &work->events[work->event_count]),
                       error))
            return false;
        work->event_count++;
    }
    return true;
}

bool pass_finish(struct pass_work *work, struct error *error)
{
    bool ok = true;
    struct error later;
    for (unsigned i = 0; i < work->event_count; i++)
        ok &= client_finish(&work->events[i], ok ? error : &later);
    work->event_count = 0;
    return ok;
}
