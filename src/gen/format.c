#include "gen/format.h"

#include <stddef.h>

/* clang-format off */
#define AT(first_bit, bits) {first_bit, bits}
#define NONE {0, 0}
/* clang-format on */

const struct gen_format_layout *gen_format_layout(unsigned format)
{
    switch (format) {
#define F(name, number, bytes, type, ...)                                                          \
    case number: {                                                                                 \
        static const struct gen_format_layout layout = {bytes, GEN_CHANNEL_##type, {__VA_ARGS__}}; \
        return &layout;                                                                            \
    }
        GEN_FORMATS(F, AT, NONE)
#undef F
    default: return NULL;
    }
}

const char *gen_format_name(unsigned format)
{
    switch (format) {
#define F(name, number, ...) \
    case number: return #name;
        GEN_FORMATS(F, AT, NONE)
#undef F
    default: return NULL;
    }
}
