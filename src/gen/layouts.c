/* The descriptions of all layouts, expanded to tables of names and positions. */
#include "gen/layouts.h"

#define NAMED_FIELD(name, dword, first_bit, bits, kind) {#name, {dword, first_bit, GEN_KIND_##kind, bits}},
#define FIELDS(name, NAME, ...) \
    static const struct gen_named_field name##_fields[] = {GEN_FIELDS_##NAME(NAMED_FIELD){0}};
GEN_LAYOUTS(FIELDS)

#define ROW(name, NAME, ...) [GEN_LAYOUT_##NAME] = {#NAME, name##_fields},
static const struct {
    const char *name;
    const struct gen_named_field *fields;
} layouts[] = {GEN_LAYOUTS(ROW)};

const char *gen_layout_name(enum gen_layout layout)
{
    return layouts[layout].name;
}

const struct gen_named_field *gen_layout_fields(enum gen_layout layout)
{
    return layouts[layout].fields;
}
