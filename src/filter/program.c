/* Shares a stage's settings out among its passes, checks that those fit together, and runs them in order. */
#include "filter/program.h"

#include "filter/convert.h"
#include "util/file.h"

#include <stdlib.h>
#include <string.h>

static size_t count_copies(char **list)
{
    return count_strings((const char *const *)list);
}

static void free_strings(char **list)
{
    for (size_t i = 0; i < count_copies(list); i++)
        free(list[i]);
    free(list);
}

static char **copy_strings(const char *const *list)
{
    size_t count = count_strings(list);
    char **copy = calloc(count + 1, sizeof(char *));
    for (size_t i = 0; copy && i < count; i++)
        if (!(copy[i] = strdup(list[i]))) {
            free_strings(copy);
            return NULL;
        }
    return copy;
}

static const char *value_of(const char *setting)
{
    return strchr(setting, '=') + 1;
}

static bool wrap_with_name(const char *setting, struct error *error)
{
    return error_wrap(error, "%.*s", (int)strcspn(setting, "="), setting);
}

static bool is_path(const char *path, const char *other)
{
    return path && !strcmp(path, other);
}

static bool read_argument(const char *setting, struct argument *argument, struct error *error)
{
    if (!strchr(value_of(setting), ':'))
        return true;
    if (!argument_parse(value_of(setting), argument, error))
        return false;
    return !(is_path(argument->in, STANDARD_INPUT_PATH) || is_path(argument->out, STANDARD_OUTPUT_PATH)) ||
           error_set(error, "a filter's table needs a file, as the standard streams may carry the video");
}

bool program_read(const struct cm_video_stage *stage, const struct recipe *recipe, struct program *program,
                  struct error *error)
{
    size_t kernel_count = count_strings(stage->kernels), setting_count = count_strings(stage->settings);
    if (kernel_count > PROGRAM_MAX_PASSES)
        return error_set(error, "a filter may have %d passes", PROGRAM_MAX_PASSES);
    *program = (struct program){
        .passes = calloc(MAX(kernel_count, 1), sizeof *program->passes),
        .settings = copy_strings(stage->settings),
        .inputs = copy_strings(stage->inputs),
        .arguments = calloc(setting_count + 1, sizeof *program->arguments),
    };
    if (!program->passes || !program->settings || !program->inputs || !program->arguments)
        return error_set(error, "out of memory");

    for (size_t i = 0; i < MAX(kernel_count, 1); i++) {
        struct pass *pass = &program->passes[program->pass_count++];
        if (!pass_read(kernel_count ? stage->kernels[i] : NULL, pass, error))
            return false;
        if (!pass->block[0])
            memcpy(pass->block, recipe->block, sizeof pass->block);
    }
    for (size_t i = 0; i < setting_count; i++)
        if (!read_argument(program->settings[i], &program->arguments[i], error))
            return wrap_with_name(program->settings[i], error);
    return true;
}

void program_release(struct program *program)
{
    for (size_t i = 0; i < program->pass_count; i++)
        pass_release(&program->passes[i]);
    for (size_t i = 0; program->arguments && i < count_copies(program->settings); i++)
        argument_release(&program->arguments[i]);
    cm_program_destroy(&program->code);
    free(program->passes);
    free(program->arguments);
    free_strings(program->settings);
    free_strings(program->inputs);
}

/* ---- Binding ---- */

static bool has_exact_argument(const struct program *program, const char *setting)
{
    for (size_t i = 0; i < program->pass_count; i++)
        if (pass_find_argument(&program->passes[i], setting, false, &(uint32_t){0}))
            return true;
    return false;
}

/* Letter case counts only where it tells arguments apart. */
static bool apply_setting(struct program *program, const char *setting, struct argument *argument,
                          struct error *error)
{
    bool is_taken = false, ignore_case = !has_exact_argument(program, setting);
    for (size_t i = 0; i < program->pass_count; i++) {
        const struct pass *pass = &program->passes[i];
        uint32_t index;
        if (!pass_find_argument(pass, setting, ignore_case, &index))
            continue;
        is_taken = true;
        if (!(argument->text ? argument_bind(argument, program->device, pass->kernel, index, error)
                             : pass_set_numbers(pass, index, value_of(setting), error)))
            return wrap_with_name(setting, error);
    }
    return is_taken ||
           error_set(error, "%s has no setting \"%.*s\"",
                     program->pass_count == 1 ? program->passes[0].info.name : "each of the passes",
                     (int)strcspn(setting, "="), setting);
}

static bool bind_pass(const struct program *program, struct pass *pass, struct error *error)
{
    for (const char **setting = pass->settings; *setting; setting++) {
        uint32_t index;
        if (!pass_find_argument(pass, *setting, false, &index) &&
            !pass_find_argument(pass, *setting, true, &index))
            return error_set(error, "%s has no option or argument \"%s\"", pass->info.name, *setting);
        if (!pass_set_numbers(pass, index, value_of(*setting), error))
            return wrap_with_name(*setting, error);
    }
    if (!roles_assign(pass->kernel, &pass->info, (const char *const *)program->inputs, pass->roles, error))
        return false;
    if (pass->info.kind == CM_BINARY_CISA && !pass->block[0] && !pass->range[0])
        return error_set(error, "%s is a CM kernel: set block=WxH to the pixels that one thread makes",
                         pass->info.name);
    return pass_sees(pass, SOURCE_TARGET) || !(pass->has_format || pass->size[0]) ||
           error_set(error, "%s writes no image, so it takes no format or size", pass->info.name);
}

static bool check_passes(struct program *program, struct error *error)
{
    const struct pass *last = NULL;
    bool whole = program_takes_whole_frames(program);
    for (size_t i = 0; i < program->pass_count; i++) {
        const struct pass *pass = &program->passes[i];
        if (whole && (pass->has_format || pass_takes(pass, NUMBER_PLANE)))
            return error_set(
                error, "%s has %s, but a CM kernel without the argument `plane` takes whole NV12 frames",
                pass->info.name, pass->has_format ? "a format" : "the argument `plane`");
        if (pass_sees(pass, SOURCE_TARGET)) {
            last = pass;
            program->last_writer = i;
        }
    }
    if (!last)
        return error_set(error, "%s has no image to write to",
                         program->passes[program->pass_count - 1].info.name);
    if (last->has_format || last->size[0])
        return error_set(
            error, "%s makes the result, so it has the stream's format, and the size of the setting size=WxH",
            last->info.name);
    for (unsigned i = 0; program->inputs[i]; i++)
        if (!program_sees(program, SOURCE_INPUT + i))
            return error_set(error, "no kernel has an image \"%s\" for the input of that name",
                             program->inputs[i]);
    return true;
}

bool program_bind(struct program *program, bool deep_samples, struct error *error)
{
    for (size_t i = 0; i < program->pass_count; i++)
        if (!pass_load(&program->passes[i], program->code, deep_samples, error))
            return false;
    for (size_t i = 0; program->settings[i]; i++)
        if (!recipe_takes(program->settings[i]) &&
            !apply_setting(program, program->settings[i], &program->arguments[i], error))
            return false;
    for (size_t i = 0; i < program->pass_count; i++)
        if (!bind_pass(program, &program->passes[i], error))
            return false;
    return check_passes(program, error);
}

bool program_sees(const struct program *program, enum source source)
{
    for (size_t i = 0; i < program->pass_count; i++)
        if (pass_sees(&program->passes[i], source))
            return true;
    return false;
}

bool program_takes_whole_frames(const struct program *program)
{
    for (size_t i = 0; i < program->pass_count; i++)
        if (pass_takes_whole_frames(&program->passes[i]))
            return true;
    return false;
}

/* A CM kernel reads bytes, so one that was written for another depth would make garbage without a fault. */
static bool check_depth(const struct pass *pass, const struct form *form, struct error *error)
{
    bool is_deep = form->bits > 8, is_template = strstr(pass->info.name, "<unsigned ");
    if (!pass_sees(pass, SOURCE_PRESENT) && !pass_sees(pass, SOURCE_TARGET))
        return true;
    return is_deep == pass->is_for_deep_samples || (!is_template && pass_takes(pass, NUMBER_BITS)) ||
           error_set(error, "%s is not for samples of %u bits: make it a template of uchar and ushort",
                     pass->info.name, form->bits);
}

bool program_choose_form(const struct program *program, struct form *form, struct error *error)
{
    if (program->passes[0].info.kind != CM_BINARY_CISA) {
        if (form->bits > 8)
            form->samples = SAMPLES_STRETCHED;
        return true;
    }
    if (program_takes_whole_frames(program)) {
        *form = form_as_yuv(*form);
        form->packing = PACKING_NV12;
        return form_is_8_bit_420(form) ||
               error_set(error, "%s has no argument `plane`, and so takes only 8-bit 4:2:0 or RGB",
                         program->passes[program->last_writer].info.name);
    }
    *form = form_planar(*form);
    for (size_t i = 0; i < program->pass_count; i++)
        if (!check_depth(&program->passes[i], form, error))
            return false;
    return true;
}

/* ---- Running ---- */

/* The planes are cleared, so that a pixel that the kernel does not write shows no earlier frame. */
static void make_target(struct work *work, const struct pass *pass, const struct frame *source,
                        struct frame *target, const struct frame *destination)
{
    for (unsigned i = 0; i < PLANE_COUNT; i++) {
        if (!form_has_plane(&target->form, i))
            continue;
        bool is_unseen = i == PLANE_ALPHA && pass_takes_whole_frames(pass);
        if (is_unseen && source->form.width == target->form.width &&
            source->form.height == target->form.height)
            target->planes[i] = plane_share(&source->planes[i]);
        else
            plane_fill(work, frame_make_plane(work, target, i, destination), is_unseen ? UINT32_MAX : 0);
    }
}

static struct form form_between_passes(const struct pass *pass, const struct frame *source,
                                       const struct frame *result)
{
    struct form form = result->form;
    form.width = pass->size[0] ? pass->size[0] : source->form.width;
    form.height = pass->size[0] ? pass->size[1] : source->form.height;
    if (pass->has_format)
        form.samples = pass->samples;
    return form;
}

void program_run(struct work *work, const struct program *program, struct scene *scene, struct frame *result,
                 const struct frame *destination)
{
    struct frame present = frame_share(scene->frames[SOURCE_ORIGINAL]), target;
    scene->frames[SOURCE_PRESENT] = &present;
    scene->frames[SOURCE_TARGET] = &target;
    for (size_t i = 0; work->status == CM_SUCCESS && i < program->pass_count; i++) {
        const struct pass *pass = &program->passes[i];
        bool writes = pass_sees(pass, SOURCE_TARGET), is_last = i == program->last_writer;
        target = (struct frame){is_last ? result->form : form_between_passes(pass, &present, result)};
        if (writes)
            make_target(work, pass, &present, &target, is_last ? destination : NULL);
        pass_run(work, pass, scene);
        if (writes) {
            frame_repeat_edges(work, &target, &present);
            frame_replace(&present, target);
        }
    }
    scene->frames[SOURCE_PRESENT] = scene->frames[SOURCE_TARGET] = NULL;
    *result = present;
}

bool program_save_tables(const struct program *program, struct error *error)
{
    for (size_t i = 0; i < count_copies(program->settings); i++)
        if (!argument_save(&program->arguments[i], error))
            return false;
    return true;
}
