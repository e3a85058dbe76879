/* The filters that come with libcmrt. */
#pragma once

#include "client/client.h"

struct builtin_setting {
    const char *name, *preset;
    double low, high;
    bool takes_fractions;
    const char *choices; /* if only some numbers will do, with a space on each side of each */
};

struct builtin {
    const char *name; /* of its kernel in builtin.cl too */
    struct builtin_setting settings[2];
    bool is_denoiser; /* Intel's kernel instead */
    bool needs_yuv;
    bool resizes; /* it needs the setting "size" */
};

/* Both return NULL when there is none. */
const struct builtin *builtin_at(unsigned index);
const struct builtin *builtin_find(const char *name);

/* Whether it has the setting, and the value suits that. */
bool builtin_check(const struct builtin *builtin, const char *name, const char *text, struct error *error);

extern const struct embedded_program builtin_program;
