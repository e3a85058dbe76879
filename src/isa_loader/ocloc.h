/* Calls Intel's libocloc, in the helper program. */
#pragma once

#include "isa_loader/helper.h"

/* For a name with a suffix, ocloc adds options from files in the working directory, such as NAME_options.txt
 * (compute-runtime, OfflineCompiler::initialize()). */
#define OCLOC_SOURCE_NAME "source"
#define OCLOC_OUTPUT_NAME "program"

enum { OCLOC_INVALID_DEVICE = -33 };

/* What ocloc would have written to files. */
struct ocloc_outputs {
    uint32_t count;
    uint8_t **data;
    uint64_t *sizes;
    char **names;
};

/* `argv` is a command line of ocloc, in which OCLOC_SOURCE_NAME stands for `source`. Returns its result. */
int ocloc_invoke(const struct helper_job *job, struct bytes source, unsigned argc, const char **argv,
                 struct ocloc_outputs *outputs);

/* These are empty if there is none. */
struct bytes ocloc_find_output(const struct ocloc_outputs *outputs, const char *name);
struct bytes ocloc_version(const struct helper_job *job);

bool ocloc_is_release(struct bytes version, const char *start);

/* Whether it failed because it cannot load libigc or libigdfcl. */
bool ocloc_lacks_compiler_proper(int result, struct bytes log);
