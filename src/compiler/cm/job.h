/* One build of CM source, as every step sees it. */
#pragma once

#include "compiler/cm/options.h"

struct job {
    const char *clang;
    const char *header_folder; /* holds cm/cm.h */
    const char *name;          /* of the source, in messages */
    bool is_file;              /* clang can read the source by that name */
    struct bytes text;
    struct options options;
};
