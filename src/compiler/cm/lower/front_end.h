/* How clang-14 must be called for <cm/cm.h> and for cm_lower(). The caller adds the folder that holds cm/,
 * the macros that name the platform, and the user's options. */
#pragma once

#include <stddef.h>

/* What decides how the source is read. An editor's clangd needs these too. */
#define CM_LANGUAGE_OPTIONS                                                                       \
    "--target=spir64", "-xc++", "-std=c++20", "-nostdinc", "-fno-exceptions", "-fno-rtti",        \
        "-fno-threadsafe-statics", /* Intel's compiler is of an older C++, which allows these: */ \
        "-Wno-register", "-Wno-c++11-narrowing", "-Wno-deprecated-enum-enum-conversion",          \
        "-Wno-deprecated-anon-enum-enum-conversion", "-Wno-deprecated-enum-float-conversion"

static const char *const cm_clang_options[] = {
    CM_LANGUAGE_OPTIONS,
    "-fno-elide-type", /* or else a message says vector<[...], 8> */
    "-emit-llvm",
    "-c",
    /* At -O0 clang would leave out the hints to unroll loops. Its passes must not run, though: they would
     * take vectors apart. */
    "-O2",
    "-Xclang",
    "-disable-llvm-passes",
    "-Xclang",
    "-disable-lifetime-markers",
    "-Xclang",
    "-fpreserve-vec3-type", /* or else it stores four elements for three */
    "-fno-strict-aliasing",
    "-ffp-contract=off", /* the back end fuses by itself */
    /* The debug information gives messages their lines, and kernels their names and their arguments' types.
     */
    "-g",
    "-fdebug-compilation-dir=.",
    NULL,
};
