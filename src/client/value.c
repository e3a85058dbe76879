/* Parses scalars, vectors, counts and sizes, and refuses a number that does not fit its type. */
#include "client/value.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct value_type types[] = {
    {"i8", "char", 1, VALUE_SIGNED},   {"u8", "uchar", 1, VALUE_UNSIGNED},
    {"i16", "short", 2, VALUE_SIGNED}, {"u16", "ushort", 2, VALUE_UNSIGNED},
    {"i32", "int", 4, VALUE_SIGNED},   {"u32", "uint", 4, VALUE_UNSIGNED},
    {"i64", "long", 8, VALUE_SIGNED},  {"u64", "ulong", 8, VALUE_UNSIGNED},
    {"f32", "float", 4, VALUE_FLOAT},  {"f64", "double", 8, VALUE_FLOAT},
};

static bool is_named(const char *name, const char *text, size_t length)
{
    return strlen(name) == length && !strncasecmp(name, text, length);
}

const struct value_type *value_find_type(const char *name, size_t length)
{
    for (size_t i = 0; i < ARRAY_SIZE(types); i++)
        if (is_named(types[i].tag, name, length) || is_named(types[i].opencl_name, name, length))
            return &types[i];
    return NULL;
}

/* These return the end of the number, or NULL if there is none or it is out of range. */

static const char *read_digits(const char *text, int base, uint64_t *number)
{
    if (!isdigit((unsigned char)*text))
        return NULL;
    char *end;
    errno = 0;
    *number = strtoull(text, &end, base);
    return errno ? NULL : end;
}

static const char *read_magnitude(const char *text, uint64_t *number)
{
    return read_digits(text, strncasecmp(text, "0x", 2) ? 10 : 16, number);
}

static const char *read_integer(const struct value_type *type, const char *text, uint8_t *bytes)
{
    bool negative = *text == '-', is_signed = type->kind == VALUE_SIGNED;
    uint64_t number, largest = low_bits(8 * type->size - is_signed);
    const char *end = read_magnitude(text + (negative || *text == '+'), &number);
    if (!end || number > (negative ? (is_signed ? largest + 1 : 0) : largest))
        return NULL;
    number = negative ? -number : number;
    memcpy(bytes, &number, type->size);
    return end;
}

static const char *read_float(const struct value_type *type, const char *text, uint8_t *bytes)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL); /* a plugin's host may have a decimal comma */
    if (!plain)
        return NULL;
    char *end;
    errno = 0;
    double wide = type->size == sizeof(float) ? strtof_l(text, &end, plain) : strtod_l(text, &end, plain);
    bool overflow = errno == ERANGE && isinf(wide);
    freelocale(plain);
    if (type->size == sizeof(float))
        memcpy(bytes, &(float){(float)wide}, sizeof(float));
    else
        memcpy(bytes, &wide, sizeof wide);
    return end == text || overflow ? NULL : end;
}

bool value_parse(const struct value_type *type, const char *text, struct value *value, struct error *error)
{
    for (value->size = 0; value->size < sizeof value->bytes;) {
        uint8_t *bytes = value->bytes + value->size;
        const char *end = (type->kind == VALUE_FLOAT ? read_float : read_integer)(type, text, bytes);
        if (!end || (*end && *end != ','))
            return error_set(error, "\"%.*s\" is not a number that fits %s", (int)strcspn(text, ","), text,
                             type->tag);
        value->size += type->size;
        if (!*end)
            return true;
        text = end + 1;
    }
    return error_set(error, "a value may have %zu bytes", sizeof value->bytes);
}

void value_pad_vector(const struct value_type *type, size_t size, struct value *value)
{
    if (value->size == 3u * type->size && size == 4u * type->size) {
        memset(value->bytes + value->size, 0, type->size);
        value->size = size;
    }
}

bool value_parse_count(const char *text, uint64_t low, uint64_t high, uint64_t *count, struct error *error)
{
    const char *end = read_magnitude(text, count);
    return (end && !*end && *count >= low && *count <= high) ||
           error_set(error, "\"%s\" is not a whole number from %" PRIu64 " to %" PRIu64, text, low, high);
}

unsigned value_parse_size(const char *text, unsigned min_parts, unsigned max_parts, uint32_t low,
                          uint32_t parts[], struct error *error)
{
    const char *at = text;
    for (unsigned count = 1; count <= max_parts; count++, at++) {
        uint64_t number;
        if (!(at = read_digits(at, 10, &number)) || number < low || number > UINT32_MAX)
            break;
        parts[count - 1] = (uint32_t)number;
        if (!*at && count >= min_parts)
            return count;
        if (*at != 'x' && *at != 'X')
            break;
    }
    error_set(error, "\"%s\" is not of the form %s, with whole numbers from %u", text,
              min_parts == max_parts ? (max_parts == 2 ? "WxH" : "WxHxD") : "X[xY[xZ]]", low);
    return 0;
}
