/* Parses each conversion of the format, and prints the next value with the C library, through a
 * specification that is rebuilt from the checked parts. The kernel's own format string never reaches
 * fprintf(). */
#include "task/print_format.h"

#include "util/macros.h"

#include <string.h>

enum { MAX_WIDTH = 4096 };

struct conversion {
    char flags[6];
    int width, precision;   /* as '*' takes them: a negative precision is none */
    unsigned integer_bytes; /* 0 for the value's own */
    char letter;
};

struct scanner {
    const char *at, *end;
    print_source *next;
    void *context;
};

/* Takes the next character if it is one of `set`; else gives 0. */
static char accept(struct scanner *scanner, const char *set)
{
    if (scanner->at == scanner->end || !strchr(set, *scanner->at))
        return '\0';
    return *scanner->at++;
}

static double real_at(const struct print_value *value, size_t index)
{
    float single;
    double wide;
    if (value->type.bytes == sizeof single)
        return *(float *)memcpy(&single, value->bytes + index * sizeof single, sizeof single);
    return *(double *)memcpy(&wide, value->bytes + index * sizeof wide, sizeof wide);
}

static uint64_t extend(uint64_t bits, unsigned bytes, bool is_signed)
{
    uint64_t mask = low_bits(8 * bytes);
    return is_signed && bits & (mask ^ mask >> 1) ? bits | ~mask : bits & mask;
}

static uint64_t integer_at(const struct print_value *value, size_t index)
{
    uint64_t bits = 0;
    memcpy(&bits, value->bytes + index * value->type.bytes, value->type.bytes);
    return extend(bits, value->type.bytes, value->type.kind == PRINT_SIGNED);
}

static bool scan_number(struct scanner *scanner, int *number)
{
    *number = 0;
    if (accept(scanner, "*")) {
        struct print_value value;
        if (!scanner->next(scanner->context, &value) || !value.count)
            return false;
        *number = CLAMP((int)integer_at(&value, 0), -MAX_WIDTH, MAX_WIDTH);
    }
    for (char digit; (digit = accept(scanner, "0123456789"));)
        *number = CLAMP(*number * 10 + digit - '0', -MAX_WIDTH, MAX_WIDTH);
    return true;
}

/* Leaves the letter 0 if what follows the percent sign is no conversion. */
static bool scan_conversion(struct scanner *scanner, struct conversion *conversion)
{
    *conversion = (struct conversion){.precision = -1};
    for (char flag; (flag = accept(scanner, "-+ #0"));)
        if (!strchr(conversion->flags, flag))
            conversion->flags[strlen(conversion->flags)] = flag;
    int vector_size;
    if (!scan_number(scanner, &conversion->width) ||
        (accept(scanner, ".") && !scan_number(scanner, &conversion->precision)) ||
        (accept(scanner, "v") && !scan_number(scanner, &vector_size)))
        return false;
    if (accept(scanner, "h"))
        conversion->integer_bytes = accept(scanner, "h") ? 1 : accept(scanner, "l") ? 4 : 2;
    while (accept(scanner, "ljztL"))
        conversion->integer_bytes = 8;
    conversion->letter = accept(scanner, "diouxXcspfFeEgGaA%");
    return true;
}

/* The format that reaches fprintf() is always one of our making, and matches the value that it is given. */
static void print_number(FILE *stream, const struct conversion *conversion, const struct print_value *value,
                         size_t index)
{
    char format[24], letter = conversion->letter;
    bool is_real = value->type.kind == PRINT_FLOAT, is_signed = letter == 'd' || letter == 'i';
    if (is_real || strchr("fFeEgGaA", letter)) {
        snprintf(format, sizeof format, "%%%s*.*%c", conversion->flags,
                 strchr("fFeEgGaA", letter) ? letter : 'g');
        fprintf(stream, format, conversion->width, conversion->precision,
                is_real ? real_at(value, index) : (double)(int64_t)integer_at(value, index));
        return;
    }
    unsigned bytes = conversion->integer_bytes ? conversion->integer_bytes : MAX(value->type.bytes, 4);
    unsigned long long bits = extend(integer_at(value, index), bytes, is_signed);
    if (letter == 'c') {
        fprintf(stream, strchr(conversion->flags, '-') ? "%-*c" : "%*c", conversion->width,
                (unsigned char)bits);
        return;
    }
    bool is_address = letter == 'p' || letter == 's';
    snprintf(format, sizeof format, "%%%s%s*.*ll%c", is_address ? "#" : "", conversion->flags,
             is_address ? 'x' : letter);
    fprintf(stream, format, conversion->width, conversion->precision, bits);
}

static void print_value(FILE *stream, const struct conversion *conversion, const struct print_value *value)
{
    if (value->type.kind == PRINT_TEXT) {
        size_t length =
            conversion->precision < 0 ? value->count : MIN(value->count, (size_t)conversion->precision);
        fprintf(stream, strchr(conversion->flags, '-') ? "%-*.*s" : "%*.*s", conversion->width, (int)length,
                (const char *)value->bytes);
        return;
    }
    for (size_t i = 0; i < value->count; i++) {
        if (i)
            fputc(',', stream);
        print_number(stream, conversion, value, i);
    }
}

bool print_format(FILE *stream, const char *format, size_t length, print_source *next, void *context)
{
    struct scanner scanner = {format, format + length, next, context};
    while (scanner.at < scanner.end) {
        const char *start = scanner.at++;
        struct conversion conversion = {0};
        struct print_value value;
        if (*start == '%' && !scan_conversion(&scanner, &conversion))
            return false;
        if (conversion.letter == '%')
            fputc('%', stream);
        else if (!conversion.letter)
            fwrite(start, 1, scanner.at - start, stream);
        else if (next(context, &value))
            print_value(stream, &conversion, &value);
        else
            return false;
    }
    return true;
}
