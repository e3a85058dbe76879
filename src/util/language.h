/* Tells source from binaries, and one kernel language from the other. */
#pragma once

#include "util/macros.h"

#include <string.h>
#include <strings.h>

enum language { LANGUAGE_NONE, LANGUAGE_OPENCL_C, LANGUAGE_CM };

#define LANGUAGE_SUFFIXES "CM ends in .cm, .cpp, .cc or .cxx, and OpenCL C in .cl"

static inline enum language language_of_path(const char *path)
{
    static const struct {
        const char *suffix;
        enum language language;
    } kinds[] = {{".cl", LANGUAGE_OPENCL_C},
                 {".cm", LANGUAGE_CM},
                 {".cpp", LANGUAGE_CM},
                 {".cc", LANGUAGE_CM},
                 {".cxx", LANGUAGE_CM}};
    const char *suffix = strrchr(path, '.');
    for (size_t i = 0; suffix && i < ARRAY_SIZE(kinds); i++)
        if (!strcasecmp(suffix, kinds[i].suffix))
            return kinds[i].language;
    return LANGUAGE_NONE;
}

/* The length of the byte order mark that source begins with, or 0. */
static inline size_t language_mark_bytes(const void *text, size_t size)
{
    const char mark[] = "\xEF\xBB\xBF";
    return size >= strlen(mark) && !memcmp(text, mark, strlen(mark)) ? strlen(mark) : 0;
}
