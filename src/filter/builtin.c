/* The table of the built-in filters with their settings, and the check of a setting's value. */
#include "filter/builtin.h"

#include "client/value.h"

#include <string.h>

#define MATRICES 0, 9999, .choices = " 601 709 2020 "

static const struct builtin builtins[] = {
    {"denoise", {{"strength", "80", 0, 32767}}, .is_denoiser = true},
    {"scale", .resizes = true},
    {"sharpen", {{"amount", "1", 0, 16, .takes_fractions = true}}},
    {"blur", {{"radius", "2", 1, 16}}},
    {"edges"},
    {"median"},
    {"color", {{"from", "601", MATRICES}, {"to", "709", MATRICES}}, .needs_yuv = true},
};

const struct builtin *builtin_at(unsigned index)
{
    return index < ARRAY_SIZE(builtins) ? &builtins[index] : NULL;
}

const struct builtin *builtin_find(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(builtins); i++)
        if (!strcasecmp(builtins[i].name, name))
            return &builtins[i];
    return NULL;
}

static bool check_value(const struct builtin_setting *setting, const char *text, struct error *error)
{
    char word[32];
    snprintf(word, sizeof word, " %s ", text);
    if (setting->choices && !strstr(setting->choices, word))
        return error_set(error, "%s must be one of%s(not \"%s\")", setting->name, setting->choices, text);
    uint64_t count;
    if (!setting->takes_fractions)
        return value_parse_count(text, (uint64_t)setting->low, (uint64_t)setting->high, &count, error) ||
               error_set(error, "%s must be a whole number from %g to %g (not \"%s\")", setting->name,
                         setting->low, setting->high, text);
    struct value value;
    double number;
    if (value_parse(value_find_type("f64", 3), text, &value, error) && value.size == sizeof number) {
        memcpy(&number, value.bytes, sizeof number);
        if (number >= setting->low && number <= setting->high)
            return true;
    }
    return error_set(error, "%s must be a number from %g to %g (not \"%s\")", setting->name, setting->low,
                     setting->high, text);
}

bool builtin_check(const struct builtin *builtin, const char *name, const char *text, struct error *error)
{
    if (builtin->resizes && !strcasecmp(name, "size"))
        return value_parse_size(text, 2, 2, 1, (uint32_t[2]){0}, error) || error_wrap(error, "size");
    for (size_t i = 0; i < ARRAY_SIZE(builtin->settings) && builtin->settings[i].name; i++)
        if (!strcasecmp(name, builtin->settings[i].name))
            return check_value(&builtin->settings[i], text, error);
    return error_set(error, "%s has no setting \"%s\"", builtin->name, name);
}
