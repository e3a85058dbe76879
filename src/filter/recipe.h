/* What the caller's description of a stage says by itself, before a device is opened or a program is read. */
#pragma once

#include "filter/builtin.h"

/* How a stage takes interlaced frames. */
enum field_mode { FIELD_MODE_APART, FIELD_MODE_TOGETHER, FIELD_MODE_DEINTERLACE };

struct recipe {
    const struct builtin *builtin;       /* NULL for a program */
    double values[BUILTIN_MAX_SETTINGS]; /* of the built-in filter's settings */
    uint32_t size[2];                    /* of the result; zeros for that of the input */
    uint32_t block[2];                   /* the pixels that a CM kernel's thread makes */
    enum field_mode field_mode;
};

bool recipe_read(const struct cm_video_stage *stage, struct recipe *recipe, struct error *error);

/* Whether the recipe has taken this setting, which is then not meant for an argument of a kernel. */
bool recipe_takes(const char *setting);

/* Turns the format of the stage's input into that of its result. Fails if the stage cannot take it. */
bool recipe_describe(const struct recipe *recipe, struct cm_video_format *format, struct error *error);

/* The value of a setting NAME=WxH. A kernel may have an argument of such a name, but its value is then a
 * number, and this returns NULL as for another name. */
const char *setting_as_size(const char *setting, const char *name);
bool parse_extent(const char *text, uint32_t size[2], struct error *error);

/* The entries of a list that ends with NULL, or is NULL. */
size_t count_strings(const char *const *list);
