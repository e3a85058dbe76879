/* An argument's name decides its role. Of the images without a known name, one is the source and one the
 * target. */
#include "filter/roles.h"

#include <string.h>

static const char *const number_names[NUMBER_COUNT] = {
    [NUMBER_PLANE] = "plane",
    [NUMBER_FRAME] = "frame",
    [NUMBER_FULL_RANGE] = "full_range",
    [NUMBER_MATRIX] = "matrix_coefficients",
    [NUMBER_BITS] = "bits",
    [NUMBER_WIDTH] = "width",
    [NUMBER_HEIGHT] = "height",
    [NUMBER_FIELD] = "field",
    [NUMBER_FIELD_ORDER] = "field_order",
};

static const char *const source_names[SOURCE_INPUT] = {
    [SOURCE_ORIGINAL] = "original",
    [SOURCE_PREVIOUS] = "prev",
    [SOURCE_NEXT] = "next",
    [SOURCE_PREVIOUS_RESULT] = "prev_out",
};

static const char *const plane_names[PLANE_COUNT] = {"luma", "cb", "cr", "alpha"};

/* A CM kernel does not declare which surfaces it writes. */
static const char *const target_names[] = {"to", "dst", "out"};

struct cm_arg_info describe_argument(cm_kernel *kernel, uint32_t index)
{
    struct cm_arg_info arg = {.struct_size = sizeof arg, .name = "", .type_name = ""};
    cm_kernel_get_arg_info(kernel, index, &arg);
    return arg;
}

/* Returns `count` if it is not among them. */
static uint8_t find_name(const char *name, const char *const names[], uint8_t count)
{
    uint8_t i = 0;
    while (i < count && (!names[i] || strcmp(name, names[i]) != 0))
        i++;
    return i;
}

static struct role number_role(const struct cm_arg_info *arg)
{
    static const char *const integers[] = {"int", "uint", "unsigned int"};
    uint8_t number = find_name(arg->name, number_names, NUMBER_COUNT);
    bool is_integer = find_name(arg->type_name, integers, ARRAY_SIZE(integers)) < ARRAY_SIZE(integers);
    return (struct role){is_integer && number < NUMBER_COUNT ? ROLE_NUMBER : ROLE_SETTING, number};
}

/* NAME is the same plane of that stream, and NAME_alpha and so on are its others. */
static struct role input_role(const char *name, const char *const *inputs)
{
    for (uint8_t i = 0; inputs[i]; i++) {
        size_t length = strlen(inputs[i]);
        if (strncasecmp(name, inputs[i], length) != 0)
            continue;
        uint8_t plane =
            name[length] == '_' ? find_name(name + length + 1, plane_names, PLANE_COUNT) : SAME_PLANE;
        if (!name[length] || plane != SAME_PLANE)
            return (struct role){ROLE_IMAGE, SOURCE_INPUT + i, plane};
    }
    return (struct role){ROLE_SETTING};
}

static struct role image_role_by_name(const struct cm_arg_info *arg, const char *const *inputs)
{
    struct role role = input_role(arg->name, inputs);
    uint8_t found;
    if (role.kind != ROLE_SETTING)
        return role;
    if (arg->kind == CM_ARG_IMAGE
            ? arg->access != CM_ACCESS_READ
            : find_name(arg->name, target_names, ARRAY_SIZE(target_names)) < ARRAY_SIZE(target_names))
        return (struct role){ROLE_IMAGE, SOURCE_TARGET, SAME_PLANE};
    if ((found = find_name(arg->name, source_names, SOURCE_INPUT)) < SOURCE_INPUT)
        return (struct role){ROLE_IMAGE, found, SAME_PLANE};
    if ((found = find_name(arg->name, plane_names, PLANE_ALPHA)) < PLANE_ALPHA)
        return (struct role){ROLE_IMAGE, SOURCE_PRESENT, found};
    return role;
}

static bool refuse(const struct cm_kernel_info *info, uint32_t index, const struct cm_arg_info *arg,
                   struct error *error)
{
    char name[16];
    snprintf(name, sizeof name, "arg%u", index);
    const char *settable = *arg->name ? arg->name : name;
    if (arg->kind == CM_ARG_VALUE)
        return error_set(error, "argument %u of %s needs a value: set %s=VALUE", index, info->name, settable);
    return error_set(
        error,
        "argument %u of %s (%s %s) has no value. A filter takes %s; for a table, set %s=buffer:BYTES "
        "or %s=2d:WxH:FORMAT, and for a second stream make it an input",
        index, info->name, arg->type_name, settable,
        info->kind == CM_BINARY_CISA ? "two surfaces" : "a read_only and a write_only image2d_t", settable,
        settable);
}

static bool is_frame_like(const struct cm_arg_info *arg)
{
    return (arg->kind == CM_ARG_SURFACE && arg->count <= 1) ||
           (arg->kind == CM_ARG_IMAGE && !strstr(arg->type_name, "3d"));
}

static struct role role_by_name(const struct cm_arg_info *arg, const char *const *inputs)
{
    if (arg->is_set)
        return (struct role){ROLE_SETTING};
    if (is_frame_like(arg))
        return image_role_by_name(arg, inputs);
    return arg->kind == CM_ARG_VALUE ? number_role(arg) : (struct role){ROLE_SETTING};
}

bool roles_assign(cm_kernel *kernel, const struct cm_kernel_info *info, const char *const *inputs,
                  struct role roles[], struct error *error)
{
    bool has_source = false, has_target = false;
    for (uint32_t i = 0; i < info->arg_count; i++) {
        struct cm_arg_info arg = describe_argument(kernel, i);
        roles[i] = role_by_name(&arg, inputs);
        bool is_target = roles[i].kind == ROLE_IMAGE && roles[i].index == SOURCE_TARGET;
        if (is_target && has_target)
            return refuse(info, i, &arg, error);
        has_target |= is_target;
    }

    for (uint32_t i = 0; i < info->arg_count; i++) {
        struct cm_arg_info arg = describe_argument(kernel, i);
        if (arg.is_set || roles[i].kind != ROLE_SETTING)
            continue;
        if (is_frame_like(&arg) && !has_source) {
            roles[i] = (struct role){ROLE_IMAGE, SOURCE_PRESENT, SAME_PLANE};
            has_source = true;
        } else if (is_frame_like(&arg) && arg.kind == CM_ARG_SURFACE && !has_target) {
            roles[i] = (struct role){ROLE_IMAGE, SOURCE_TARGET, SAME_PLANE};
            has_target = true;
        } else {
            return refuse(info, i, &arg, error);
        }
    }
    return true;
}
