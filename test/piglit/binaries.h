/* Built programs in a folder, for a machine that has no compiler. */
#pragma once

#include <cm_rt.h>

struct binaries {
    const char *folder; /* NULL to build everything */
    bool saves;         /* and then nothing is run */
};

/* As cm_program_create() for source. */
cm_status binaries_build(const struct binaries *binaries, cm_device *device, const char *source,
                         const char *options, cm_program **program);
