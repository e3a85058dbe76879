/* cmocka, after the headers that it needs. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* cmocka 2 deprecates assert_in_range() for names that cmocka 1.1 lacks. */
#define CMOCKA_DISABLE_DEPRECATION_WARNINGS
#include <cmocka.h>

#define assert_contains(text, part)                                   \
    do {                                                              \
        const char *whole_text = (text);                              \
        if (!strstr(whole_text, part))                                \
            fail_msg("\"%s\" does not say \"%s\"", whole_text, part); \
    } while (0)
