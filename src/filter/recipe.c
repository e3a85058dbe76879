/* Checks a stage's settings: all of them for a built-in filter, and for a program those that are not its own.
 */
#include "filter/recipe.h"

#include "client/settings.h"
#include "client/value.h"

#include <string.h>
#include <unistd.h>

static const char *const field_modes[] = {[FIELD_MODE_APART] = "apart",
                                          [FIELD_MODE_TOGETHER] = "together",
                                          [FIELD_MODE_DEINTERLACE] = "deinterlace",
                                          NULL};

size_t count_strings(const char *const *list)
{
    size_t count = 0;
    while (list && list[count])
        count++;
    return count;
}

static bool parse_choice(const char *name, const char *const *choices, const char *text, double *value,
                         struct error *error)
{
    char list[64] = "";
    for (int i = 0; choices[i]; i++) {
        *value = i;
        if (!strcasecmp(text, choices[i]))
            return true;
        snprintf(strchr(list, '\0'), sizeof list - strlen(list), " %s", choices[i]);
    }
    return error_set(error, "%s must be one of%s (not \"%s\")", name, list, text);
}

static bool parse_number(const struct builtin_setting *setting, const char *text, double *number,
                         struct error *error)
{
    uint64_t count = 0;
    struct value value;
    bool ok;
    if (setting->takes_fractions) {
        ok = value_parse(value_find_type("f64", 3), text, &value, error) && value.size == sizeof *number;
        if (ok)
            memcpy(number, value.bytes, sizeof *number);
    } else {
        ok = value_parse_count(text, 0, UINT32_MAX, &count, error);
        *number = (double)count;
    }
    return (ok && *number >= setting->low && *number <= setting->high) ||
           error_set(error, "%s must be a %snumber from %g to %g (not \"%s\")", setting->name,
                     setting->takes_fractions ? "" : "whole ", setting->low, setting->high, text);
}

bool parse_extent(const char *text, uint32_t size[2], struct error *error)
{
    return value_parse_size(text, 2, 2, 1, size, error) &&
           (MAX(size[0], size[1]) <= CM_VIDEO_MAX_SIDE ||
            error_set(error, "%s is more than %d a side", text, CM_VIDEO_MAX_SIDE));
}

const char *setting_as_size(const char *setting, const char *name)
{
    const char *value = settings_value(setting, name);
    return value && strpbrk(value, "xX") && !strchr(value, ':') && strncasecmp(value, "0x", 2) != 0 ? value
                                                                                                    : NULL;
}

static const char *setting_as_field_mode(const char *setting)
{
    const char *value = settings_value(setting, "fields");
    return value && !strpbrk(value, "0123456789") ? value : NULL;
}

bool recipe_takes(const char *setting)
{
    return setting_as_size(setting, "size") || setting_as_size(setting, "block") ||
           setting_as_field_mode(setting);
}

static bool read_field_mode(struct recipe *recipe, const char *text, struct error *error)
{
    double mode;
    if (!parse_choice("fields", field_modes, text, &mode, error))
        return false;
    recipe->field_mode = (enum field_mode)mode;
    return !recipe->builtin || recipe->field_mode != FIELD_MODE_DEINTERLACE ||
           error_set(error, "%s does not deinterlace", recipe->builtin->name);
}

static bool read_builtin_setting(struct recipe *recipe, const char *setting, struct error *error)
{
    const struct builtin *builtin = recipe->builtin;
    const char *text = settings_value(setting, "size");
    if (text && builtin->resizes)
        return parse_extent(text, recipe->size, error) || error_wrap(error, "size");
    for (size_t i = 0; i < BUILTIN_MAX_SETTINGS && builtin->settings[i].name; i++) {
        const struct builtin_setting *known = &builtin->settings[i];
        if ((text = settings_value(setting, known->name)))
            return known->choices ? parse_choice(known->name, known->choices, text, &recipe->values[i], error)
                                  : parse_number(known, text, &recipe->values[i], error);
    }
    return error_set(error, "%s has no setting \"%.*s\"", builtin->name, (int)strcspn(setting, "="), setting);
}

static bool read_setting(struct recipe *recipe, const char *setting, struct error *error)
{
    const char *text;
    if (!strchr(setting, '='))
        return error_set(error, "\"%s\" is not of the form NAME=VALUE", setting);
    if ((text = setting_as_field_mode(setting)))
        return read_field_mode(recipe, text, error);
    if (recipe->builtin)
        return read_builtin_setting(recipe, setting, error);
    if ((text = setting_as_size(setting, "size")))
        return parse_extent(text, recipe->size, error) || error_wrap(error, "size");
    if ((text = setting_as_size(setting, "block")))
        return parse_extent(text, recipe->block, error) || error_wrap(error, "block");
    return true;
}

/* A name with a dot or a slash is taken for a path, and fails when it is read. */
static bool check_program_name(const char *name, struct error *error)
{
    if (strpbrk(name, "./") || !access(name, F_OK))
        return true;
    char names[128] = "";
    for (unsigned i = 0; builtin_at(i); i++)
        snprintf(strchr(names, '\0'), sizeof names - strlen(names), "%s, ", builtin_at(i)->name);
    return error_set(error, "there is no filter \"%s\": take %sor a program's path", name, names);
}

bool recipe_read(const struct cm_video_stage *stage, struct recipe *recipe, struct error *error)
{
    if (!stage->program)
        return error_set(error, "a stage has no program");
    const struct builtin *builtin = builtin_find(stage->program);
    *recipe = (struct recipe){.builtin = builtin};
    if (!builtin && !check_program_name(stage->program, error))
        return false;
    if (builtin && count_strings(stage->kernels) + count_strings(stage->inputs))
        return error_set(error, "%s is a built-in filter, and takes no %s", builtin->name,
                         count_strings(stage->kernels) ? "kernel name" : "further input");
    for (size_t i = 0; builtin && i < BUILTIN_MAX_SETTINGS; i++)
        recipe->values[i] = builtin->settings[i].preset;
    for (size_t i = 0; i < count_strings(stage->settings); i++)
        if (!read_setting(recipe, stage->settings[i], error))
            return false;
    return !builtin || !builtin->resizes || recipe->size[0] ||
           error_set(error, "%s needs the setting size=WxH", builtin->name);
}

bool recipe_describe(const struct recipe *recipe, struct cm_video_format *format, struct error *error)
{
    const struct builtin *builtin = recipe->builtin;
    if (builtin && builtin->needs_chroma && format->layout == CM_VIDEO_GRAY)
        return error_set(error, "%s cannot take gray frames", builtin->name);
    if (builtin && builtin->describe)
        builtin->describe(recipe->values, recipe->size, format);
    if (recipe->size[0]) {
        format->width = recipe->size[0];
        format->height = recipe->size[1];
    }
    if (recipe->field_mode == FIELD_MODE_DEINTERLACE)
        format->interlacing = CM_VIDEO_PROGRESSIVE;
    return true;
}
