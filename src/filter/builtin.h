/* The filters that come with the library: their settings, and the passes that make each of them. */
#pragma once

#include "filter/scale.h"

#define BUILTIN_MAX_SETTINGS 2

struct builtin_setting {
    const char *name;
    double preset, low, high;
    bool takes_fractions;
    const char *const
        *choices; /* if it is a word, whose place in this list is then its value; ends with NULL */
};

/* One frame's way through a built-in filter. Source and result are planar. */
struct builtin_call {
    struct work *work;
    const double *settings; /* in the order of the filter's table */
    const struct cm_video_format *format;
    struct fields fields;
    const struct frame *source;
    struct frame *result;            /* has its form, and no planes yet */
    const struct frame *destination; /* as for frame_make_plane() */
    struct scaler *scaler;
};

struct builtin {
    const char *name;
    /* Planes of the result that it leaves out are those of the source. */
    void (*run)(const struct builtin_call *call);
    struct builtin_setting settings[BUILTIN_MAX_SETTINGS];
    bool needs_yuv; /* RGB comes to it as form_as_yuv() says */
    bool needs_chroma;
    bool resizes; /* it needs the setting "size" */
    /* Updates the description of the frames, whose size is still that of the input. May be NULL. */
    void (*describe)(const double *settings, const uint32_t size[2], struct cm_video_format *format);
};

/* Both return NULL when there is none. */
const struct builtin *builtin_at(unsigned index);
const struct builtin *builtin_find(const char *name);
