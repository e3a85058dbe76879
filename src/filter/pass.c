/* Reads a pass's description, finds its kernel, and launches that for each plane and field. */
#include "filter/pass.h"

#include "client/settings.h"
#include "filter/recipe.h"

#include <stdlib.h>
#include <string.h>

#define USUAL_GROUP_WIDTH 32
#define USUAL_GROUP_HEIGHT 8

static bool read_format(struct pass *pass, const char *text, struct error *error)
{
    static const struct {
        const char *name;
        enum samples samples;
    } formats[] = {
        {"u8", SAMPLES_BYTES}, {"u16", SAMPLES_STRETCHED}, {"f16", SAMPLES_HALF}, {"f32", SAMPLES_FLOAT}};
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        if (!strcasecmp(text, formats[i].name)) {
            pass->has_format = true;
            pass->samples = formats[i].samples;
            return true;
        }
    return error_set(error, "format must be one of u8 u16 f16 f32 (not \"%s\")", text);
}

static bool read_option(struct pass *pass, const char *option, struct error *error)
{
    const char *text;
    if ((text = setting_as_size(option, "range")))
        return value_parse_size(text, 2, 2, 1, pass->range, error) || error_wrap(error, "range");
    if ((text = setting_as_size(option, "size")))
        return parse_extent(text, pass->size, error) || error_wrap(error, "size");
    if ((text = setting_as_size(option, "block")))
        return parse_extent(text, pass->block, error) || error_wrap(error, "block");
    if ((text = settings_value(option, "format")))
        return read_format(pass, text, error);
    pass->settings[count_strings(pass->settings)] = option;
    return true;
}

bool pass_read(const char *description, struct pass *pass, struct error *error)
{
    *pass = (struct pass){.text = strdup(description ? description : "")};
    if (!pass->text || !(pass->settings = calloc(strlen(pass->text) + 1, sizeof(const char *))))
        return error_set(error, "out of memory");
    char *rest = pass->text;
    pass->name = settings_next(&rest, ",");
    for (const char *option; (option = settings_next(&rest, ","));)
        if (!read_option(pass, option, error))
            return error_wrap(error, "%s", pass->name);
    return true;
}

void pass_release(struct pass *pass)
{
    cm_kernel_destroy(&pass->kernel);
    free(pass->settings);
    free(pass->text);
}

/* ---- The kernel ---- */

static const char *const pixel_arguments[] = {"<unsigned char>", "<unsigned short>"};

/* The length of a kernel's name without such an argument. */
static size_t template_length(const char *name)
{
    const char *arguments = strchrnul(name, '<');
    bool is_of_pixels = !strcmp(arguments, pixel_arguments[0]) || !strcmp(arguments, pixel_arguments[1]);
    return is_of_pixels ? (size_t)(arguments - name) : strlen(name);
}

/* Whether a kernel is the one that is wanted, or an instance of that template. */
static bool is_called(const char *name, const char *wanted, size_t wanted_length)
{
    return !strncmp(name, wanted, wanted_length) &&
           (!name[wanted_length] || template_length(name) == wanted_length);
}

static bool choose_kernel(const struct pass *pass, cm_program *program, bool deep_samples,
                          const char **chosen, struct error *error)
{
    struct cm_program_info info = {.struct_size = sizeof info};
    const char *wanted = pass->name;
    if (!succeeded(cm_program_get_info(program, &info), error) ||
        (!wanted && !succeeded(cm_program_get_kernel_name(program, 0, &wanted), error)))
        return false;
    size_t length = pass->name ? strlen(wanted) : template_length(wanted);

    *chosen = NULL;
    for (uint32_t i = 0; i < info.kernel_count; i++) {
        const char *name;
        if (!succeeded(cm_program_get_kernel_name(program, i, &name), error))
            return false;
        if (!is_called(name, wanted, length)) {
            if (!pass->name)
                return error_set(error, "the program has %u kernels: name one, such as %.*s",
                                 info.kernel_count, (int)length, wanted);
        } else if (!*chosen || !strcmp(name + length, pixel_arguments[deep_samples])) {
            *chosen = name;
        }
    }
    if (!*chosen)
        *chosen = wanted; /* for the runtime's message */
    return true;
}

bool pass_load(struct pass *pass, cm_program *program, bool deep_samples, struct error *error)
{
    const char *name;
    cm_kernel_destroy(&pass->kernel);
    pass->info = (struct cm_kernel_info){.struct_size = sizeof pass->info};
    if (!choose_kernel(pass, program, deep_samples, &name, error) ||
        !succeeded(cm_kernel_create(program, name, &pass->kernel), error) ||
        !succeeded(cm_kernel_get_info(pass->kernel, &pass->info), error))
        return false;
    pass->is_for_deep_samples = !strcmp(name + template_length(name), pixel_arguments[true]);
    return pass->info.arg_count <= PASS_MAX_ARGS || error_set(error, "%s has too many arguments", name);
}

static bool is_setting_of(const char *setting, const char *name, bool ignore_case)
{
    return *name && settings_value(setting, name) && (ignore_case || !strncmp(setting, name, strlen(name)));
}

bool pass_find_argument(const struct pass *pass, const char *setting, bool ignore_case, uint32_t *index)
{
    for (*index = 0; *index < pass->info.arg_count; ++*index) {
        char by_position[16];
        snprintf(by_position, sizeof by_position, "arg%u", *index);
        const char *name = describe_argument(pass->kernel, *index).name;
        if (is_setting_of(setting, name, ignore_case) || settings_value(setting, by_position))
            return true;
    }
    return false;
}

bool pass_set_numbers(const struct pass *pass, uint32_t index, const char *text, struct error *error)
{
    struct cm_arg_info arg = describe_argument(pass->kernel, index);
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

static bool has_role(const struct pass *pass, struct role wanted)
{
    for (uint32_t i = 0; i < pass->info.arg_count; i++)
        if (pass->roles[i].kind == wanted.kind && pass->roles[i].index == wanted.index)
            return true;
    return false;
}

bool pass_sees(const struct pass *pass, enum source source)
{
    return has_role(pass, (struct role){ROLE_IMAGE, source});
}

bool pass_takes(const struct pass *pass, enum number number)
{
    return has_role(pass, (struct role){ROLE_NUMBER, number});
}

static bool sees_a_frame(const struct pass *pass)
{
    for (uint32_t i = 0; i < pass->info.arg_count; i++)
        if (pass->roles[i].kind == ROLE_IMAGE)
            return true;
    return false;
}

bool pass_takes_whole_frames(const struct pass *pass)
{
    return pass->info.kind == CM_BINARY_CISA && sees_a_frame(pass) && !pass_takes(pass, NUMBER_PLANE);
}

/* ---- The launches ---- */

/* A plane that a frame lacks lies interleaved in the one before it, or the frame is gray. */
static const struct plane *find_plane(const struct scene *scene, struct role role, unsigned present_plane)
{
    const struct frame *frame = scene->frames[role.index];
    unsigned plane = role.plane == SAME_PLANE ? present_plane : role.plane;
    if (role.index >= SOURCE_INPUT && plane == PLANE_ALPHA)
        return scene->input_alphas[role.index - SOURCE_INPUT];
    while (!form_has_plane(&frame->form, plane))
        plane--;
    return &frame->planes[plane];
}

static void set_image(struct work *work, const struct pass *pass, uint32_t index, const struct scene *scene,
                      unsigned present_plane, enum cm_field field)
{
    struct role role = pass->roles[index];
    struct plane plane = *find_plane(scene, role, present_plane);
    if (pass_takes_whole_frames(pass) && role.plane == SAME_PLANE)
        plane.part = 0;
    work_check(work, cm_kernel_set_surface(pass->kernel, index, plane_view(work, &plane, field).surface));
    if (pass->info.kind == CM_BINARY_CISA)
        work_check(work, cm_kernel_set_read_only(pass->kernel, index, role.index != SOURCE_TARGET));
}

static uint32_t largest_power_of_two_in(uint32_t number, uint32_t limit)
{
    uint32_t power = 1;
    while (2 * power <= limit && number % (2 * power) == 0)
        power *= 2;
    return power;
}

static struct cm_space_params cover(const struct pass *pass, struct view view)
{
    bool has_range = pass->range[0];
    uint32_t width = has_range ? pass->range[0] : view.width,
             height = has_range ? pass->range[1] : view.height;
    if (pass->info.kind == CM_BINARY_CISA)
        return *cm_space_params(.width = has_range ? width : DIV_ROUND_UP(width, pass->block[0]),
                                .height = has_range ? height : DIV_ROUND_UP(height, pass->block[1]));

    uint32_t group[2] = {USUAL_GROUP_WIDTH, USUAL_GROUP_HEIGHT};
    if (pass->info.required_group_size[0]) {
        memcpy(group, pass->info.required_group_size, sizeof group);
    } else if (has_range) { /* which is met exactly */
        uint32_t items = MIN(USUAL_GROUP_WIDTH * USUAL_GROUP_HEIGHT, pass->info.max_group_size);
        group[0] = largest_power_of_two_in(width, items);
        group[1] = largest_power_of_two_in(height, items / group[0]);
    }
    return *cm_space_params(.groups = {(width - 1) / group[0] + 1, (height - 1) / group[1] + 1},
                            .group_size = {group[0], group[1]});
}

static void launch(struct work *work, const struct pass *pass, const struct scene *scene,
                   const struct frame *covered, unsigned plane, enum cm_field field)
{
    struct view view = plane_view_to_write(work, &covered->planes[plane], field);
    uint32_t numbers[NUMBER_COUNT];
    memcpy(numbers, scene->numbers, sizeof numbers);
    /* Red, green and blue are all treated as luma is. */
    numbers[NUMBER_PLANE] = covered->form.model == MODEL_RGB && plane != PLANE_ALPHA ? PLANE_LUMA : plane;
    numbers[NUMBER_WIDTH] = view.width;
    numbers[NUMBER_HEIGHT] = view.height;
    numbers[NUMBER_FIELD] = field;

    for (uint32_t i = 0; work->status == CM_SUCCESS && i < pass->info.arg_count; i++) {
        struct role role = pass->roles[i];
        if (role.kind == ROLE_IMAGE)
            set_image(work, pass, i, scene, plane, field);
        else if (role.kind == ROLE_NUMBER)
            work_check(work, cm_kernel_set_arg(pass->kernel, i, sizeof(uint32_t), &numbers[role.index]));
    }
    if (work->status == CM_SUCCESS && view.height) {
        struct cm_space_params space = cover(pass, view);
        work_launch(work, pass->kernel, &space);
        /* Enqueued work cannot be cancelled, so a kernel that always hangs would otherwise use up the timeout
         * for each plane of each frame on its way. */
        if (numbers[NUMBER_FRAME] == 0)
            work_finish(work);
    }
}

void pass_run(struct work *work, const struct pass *pass, const struct scene *scene)
{
    const struct frame *covered =
        scene->frames[pass_sees(pass, SOURCE_TARGET) ? SOURCE_TARGET : SOURCE_PRESENT];
    bool is_per_plane =
        pass_takes(pass, NUMBER_PLANE) || (sees_a_frame(pass) && !pass_takes_whole_frames(pass));
    struct fields fields = sees_a_frame(pass) ? scene->fields : WHOLE_FRAMES;
    for (unsigned plane = 0; plane < (is_per_plane ? PLANE_COUNT : 1); plane++)
        for (enum cm_field field = fields.first;
             form_has_plane(&covered->form, plane) && field <= fields.last; field++)
            launch(work, pass, scene, covered, plane, field);
}
