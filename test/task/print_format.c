#include "task/print_format.h"
#include "support/random.h"
#include "support/test.h"

#include <stdlib.h>

static bool next_value(void *context, struct print_value *value)
{
    const struct print_value **values = context;
    if (!(*values)->bytes)
        return false;
    *value = *(*values)++;
    return true;
}

#define VALUE(kind, type, value)                          \
    {                                                     \
        {kind, sizeof(type)}, 1, (const uint8_t *)&(type) \
        {                                                 \
            value                                         \
        }                                                 \
    }
#define INT(value) VALUE(PRINT_SIGNED, int, value)
#define REAL(value) VALUE(PRINT_FLOAT, double, value)
#define TEXT(text)                                                 \
    {                                                              \
        {PRINT_TEXT, 1}, sizeof(text) - 1, (const uint8_t *)(text) \
    }
#define VALUES(...) ((const struct print_value[]){__VA_ARGS__, {{0}}})

static const char *print(const char *format, const struct print_value *values)
{
    static char text[256];
    FILE *stream = fmemopen(text, sizeof text, "w");
    if (!print_format(stream, format, strlen(format), next_value, &values))
        fputs("<short>", stream);
    fclose(stream);
    return text;
}

static void conversions_are_those_of_c(void **state)
{
    assert_string_equal(print("%+05d|%-4x|%o|%hd|%u", VALUES(INT(42), INT(171), INT(8), INT(65535), INT(-1))),
                        "+0042|ab  |10|-1|4294967295");
    assert_string_equal(print("%*.*f|%e|%G", VALUES(INT(-6), INT(2), REAL(0.5), REAL(1000), REAL(1e-9))),
                        "0.50  |1.000000e+03|1E-09");
    assert_string_equal(print("%5.2s|%-2c|%p|%%", VALUES(TEXT("text"), INT('x'), INT(16))),
                        "   te|x |0x10|%");
}

static void mismatches_are_harmless(void **state)
{
    assert_string_equal(print("%s %d %f %d", VALUES(INT(16), REAL(2.5), INT(3), TEXT("no"))),
                        "0x10 2.5 3.000000 no");
    assert_string_equal(print("%n %y %", VALUES(INT(1))), "%n %y %");
    assert_string_equal(print("%d %d", VALUES(INT(1))), "1 <short>");
}

static void random_formats_stay_bounded(void **state)
{
    static const char alphabet[] = "%%%%-+ #0999.*vhlzdxcsfgnp$";
    uint64_t seed = 3;
    for (int round = 0; round < 5000; round++) {
        char format[16], *text;
        size_t size;
        for (size_t i = 0; i < sizeof format; i++)
            format[i] = alphabet[random_below(&seed, sizeof alphabet - 1)];
        const struct print_value *values = VALUES(INT(INT32_MIN), TEXT("a"), REAL(1e300), INT(INT32_MAX));
        FILE *stream = open_memstream(&text, &size);
        print_format(stream, format, sizeof format, next_value, &values);
        fclose(stream);
        assert_in_range(size, 0, 4 * 4500);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conversions_are_those_of_c),
        cmocka_unit_test(mismatches_are_harmless),
        cmocka_unit_test(random_formats_stay_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
