#include "piglit/argument.h"

#include "support/random.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct scalar_type {
    const char *name;
    unsigned bytes;
    bool is_signed;
    int precision, least_exponent; /* 0 for integers */
} scalar_types[] = {
    {"char", 1, true},
    {"uchar", 1},
    {"short", 2, true},
    {"ushort", 2},
    {"int", 4, true},
    {"uint", 4},
    {"long", 8, true},
    {"ulong", 8},
    {"half", 2, true, 11, -13},
    {"float", 4, true, FLT_MANT_DIG, FLT_MIN_EXP},
    {"double", 8, true, DBL_MANT_DIG, DBL_MIN_EXP},
};

struct word {
    const char *name;
    int value;
};

static const struct word kinds[] = {
    {"buffer", ARGUMENT_BUFFER}, {"image", ARGUMENT_IMAGE}, {"sampler", ARGUMENT_SAMPLER}, {0}};
static const struct word filters[] = {{"NEAREST", CM_FILTER_NEAREST}, {"LINEAR", CM_FILTER_LINEAR}, {0}};
static const struct word address_modes[] = {
    {"NONE", CM_ADDRESS_EDGE},     {"CLAMP_TO_EDGE", CM_ADDRESS_EDGE},     {"CLAMP", CM_ADDRESS_BORDER},
    {"REPEAT", CM_ADDRESS_REPEAT}, {"MIRRORED_REPEAT", CM_ADDRESS_MIRROR}, {0}};
static const struct word rgba_formats[] = {{"FLOAT", CM_FORMAT_RGBA32F},
                                           {"SIGNED_INT8", CM_FORMAT_RGBA8_SINT},
                                           {"UNSIGNED_INT8", CM_FORMAT_RGBA8_UINT},
                                           {0}};

union scalar {
    uint64_t bits;
    _Float16 half;
    float single;
    double wide;
};

/* -1 when the text is none of the words. */
static int look_up(const struct word *words, const char *text)
{
    for (; words->name; words++)
        if (!strcmp(words->name, text))
            return words->value;
    return -1;
}

static const char *next_word(char **rest)
{
    const char *word = strtok_r(NULL, " \t\r", rest);
    return word ? word : "";
}

static bool parse_scalar(const struct scalar_type *type, const char *word, union scalar *value)
{
    char *end;
    double real = strtod(word, &end);
    if (!type->precision)
        value->bits = strtoull(word, &end, strchr(word, 'x') || strchr(word, 'X') ? 16 : 10);
    else if (type->bytes == 2)
        value->half = (_Float16)real;
    else if (type->bytes == 4)
        value->single = (float)real;
    else
        value->wide = real;
    return end != word && !*end;
}

/* Reads "float4" or "float4[8]". */
static bool parse_type(const char *word, struct argument *argument)
{
    size_t letters = strcspn(word, "0123456789[");
    for (size_t i = 0; i < ARRAY_SIZE(scalar_types); i++)
        if (strlen(scalar_types[i].name) == letters && !strncmp(word, scalar_types[i].name, letters))
            argument->type = &scalar_types[i];
    if (!argument->type)
        return false;
    char *end;
    unsigned lanes = (unsigned)strtoul(word + letters, &end, 10);
    argument->lanes = MAX(lanes, 1);
    argument->stored_lanes = lanes == 3 ? 4 : argument->lanes;
    argument->size = (*end ? strtoul(end + 1, NULL, 10) : 1) * argument->stored_lanes * argument->type->bytes;
    return true;
}

static bool parse_property(const char *name, const char *value, struct argument *argument)
{
    int found = 0;
    if (!strcmp(name, "tolerance"))
        argument->tolerance = strtod(value, NULL);
    else if (!strcmp(name, "ulp"))
        argument->tolerance_in_ulps = true;
    else if (!strcmp(name, "image_width"))
        argument->image.width = (uint32_t)strtoul(value, NULL, 10);
    else if (!strcmp(name, "image_height"))
        argument->image.height = (uint32_t)strtoul(value, NULL, 10);
    else if (!strcmp(name, "image_channel_data_type"))
        argument->image.format = found = look_up(rgba_formats, value);
    else if (!strcmp(name, "normalized_coords"))
        argument->sampler.normalized = !strcmp(value, "1") || !strcmp(value, "true");
    else if (!strcmp(name, "addressing_mode"))
        argument->sampler.address[0] = found = look_up(address_modes, value);
    else if (!strcmp(name, "filter_mode"))
        argument->sampler.filter = found = look_up(filters, value);
    else
        return (!strcmp(name, "image_type") && !strcmp(value, "2d")) ||
               (!strcmp(name, "image_channel_order") && !strcmp(value, "RGBA"));
    return found >= 0;
}

static bool fill(struct argument *argument, const char *how, const union scalar *values, size_t count)
{
    unsigned bytes = argument->type->bytes;
    if (argument->kind == ARGUMENT_IMAGE)
        argument->size *= (size_t)argument->image.width * argument->image.height;
    if (!strcasecmp(how, "null"))
        return true;
    argument->data = calloc(1, argument->size);
    if (!strcmp(how, "random")) {
        random_fill(&(uint64_t){argument->index}, argument->data, argument->size);
        return true;
    }
    size_t used = 0;
    for (size_t i = 0; count && i < argument->size / bytes; i++)
        if (i % argument->stored_lanes < argument->lanes)
            memcpy(argument->data + i * bytes, &values[used++ % count], bytes);
    return count && (used == count || !strcmp(how, "repeat"));
}

static bool parse_words(char *text, union scalar *values, struct argument *argument)
{
    char *rest;
    const char *word = strtok_r(text, " \t", &rest), *how = "";
    size_t count = 0;
    argument->index = (uint32_t)strtoul(word ? word : "", NULL, 10);
    word = next_word(&rest);
    if (look_up(kinds, word) >= 0) {
        argument->kind = look_up(kinds, word);
        word = next_word(&rest);
    }
    if (argument->kind != ARGUMENT_SAMPLER) {
        if (!parse_type(word, argument))
            return false;
        word = next_word(&rest);
        if (!strcmp(word, "repeat") || !strcmp(word, "random") || !strcasecmp(word, "null")) {
            how = word;
            word = next_word(&rest);
        }
        for (; parse_scalar(argument->type, word, &values[count]); word = next_word(&rest))
            count++;
    }
    for (; *word; word = next_word(&rest))
        if (!parse_property(word, next_word(&rest), argument))
            return false;
    return argument->kind == ARGUMENT_SAMPLER || fill(argument, how, values, count);
}

bool argument_parse(const char *line, struct argument *argument, struct error *error)
{
    *argument = (struct argument){.image = *cm_surface_params(), .sampler = *cm_sampler_params()};
    char *text = strdup(line);
    union scalar *values = calloc(strlen(line) / 2 + 1, sizeof *values);
    bool parsed = parse_words(text, values, argument);
    free(values);
    free(text);
    return parsed || error_set(error, "cannot parse the argument \"%.200s\"", line);
}

static double real_value(const struct scalar_type *type, union scalar value)
{
    return type->bytes == 2 ? value.half : type->bytes == 4 ? value.single : value.wide;
}

static enum match compare_reals(const struct argument *argument, double got, double expected)
{
    const struct scalar_type *type = argument->type;
    double difference = fabs(got - expected);
    if (got == expected || (isnan(got) && isnan(expected)))
        return MATCH_EXACT;
    if (isnan(expected))
        return MATCH_LOOSE;
    if (!argument->tolerance_in_ulps || !isfinite(difference))
        return difference <= argument->tolerance ? MATCH_EXACT : MATCH_NONE;
    int exponent = expected == 0 ? type->least_exponent : MAX(ilogb(expected) + 1, type->least_exponent);
    if (difference <= ldexp(argument->tolerance, exponent - type->precision))
        return MATCH_EXACT;
    return difference <= argument->tolerance ? MATCH_LOOSE : MATCH_NONE;
}

static enum match compare_scalars(const struct argument *argument, union scalar got, union scalar expected)
{
    const struct scalar_type *type = argument->type;
    if (type->precision)
        return compare_reals(argument, real_value(type, got), real_value(type, expected));
    uint64_t bias = (uint64_t)type->is_signed << (8 * type->bytes - 1), a = got.bits ^ bias,
             b = expected.bits ^ bias;
    return MAX(a, b) - MIN(a, b) <= (uint64_t)argument->tolerance ? MATCH_EXACT : MATCH_NONE;
}

enum match argument_compare(const struct argument *expected, const uint8_t *result, struct error *difference)
{
    const struct scalar_type *type = expected->type;
    enum match worst = MATCH_EXACT;
    for (size_t i = 0; i < expected->size / type->bytes; i++) {
        union scalar got = {0}, wanted = {0};
        memcpy(&got, result + i * type->bytes, type->bytes);
        memcpy(&wanted, expected->data + i * type->bytes, type->bytes);
        enum match match = i % expected->stored_lanes < expected->lanes
                               ? compare_scalars(expected, got, wanted)
                               : MATCH_EXACT;
        if (match <= worst)
            continue;
        worst = match;
        if (type->precision)
            error_set(difference, "argument %u, %s %zu: %.9g, expected %.9g", expected->index, type->name, i,
                      real_value(type, got), real_value(type, wanted));
        else
            error_set(difference, "argument %u, %s %zu: 0x%" PRIx64 ", expected 0x%" PRIx64, expected->index,
                      type->name, i, got.bits, wanted.bits);
    }
    return worst;
}
