/* OpenCL C to a zebin, and CM to a CISA file, each through a helper process. */
#pragma once

#include "isa_loader/includes.h"
#include "isa_loader/platforms.h"
#include "util/language.h"

#include <limits.h>

#define ISA_MAX_SOURCE_BYTES (64u << 20)
#define ISA_NAME_OF_TEXT "<source>"              /* in messages, for source that is not a file */
#define ISA_CM_HEADER "cm/cmtl.h"                /* is read before any CM source, and includes cm/cm.h */
#define ISA_PRIVATE_CLANG "../llvm-14/bin/clang" /* as intel_private_path() takes it */

struct isa_source {
    const char
        *path; /* names it in messages, and its folder is searched for headers; NULL if it is not a file */
    const char *text;
    size_t size;
    const char *options;    /* may be NULL */
    enum language language; /* if it is known */
    bool with_lines;        /* as if the options began with -g */
    bool with_probes;       /* and if so, with -fcheck too: see util/probe.h */
    /* An address in the library beside which the helpers lie, or NULL for the file that holds this code. */
    const void *installation;
};

/* Unless it is known, the path tells; or else the text, which is CM if it includes a header of CM's or has a
 * line that begins with _GENX_MAIN_. */
enum language isa_source_language(const struct isa_source *source);

enum isa_build_status { ISA_BUILD_DONE, ISA_BUILD_FAILED, ISA_BUILD_NO_COMPILER, ISA_BUILD_NO_MEMORY };

/* The caller frees both, whatever the status. */
struct isa_build {
    struct bytes binary;
    char *log; /* NULL if the compiler did not get as far as a verdict */
};

/* Builds are cached, with the files that they include. */
enum isa_build_status isa_build(const struct isa_source *source, const struct gen_info *gen,
                                struct isa_build *build, struct error *error);

/* The same for several platforms, of which OpenCL C takes only the first. The caller releases `includes`. */
enum isa_build_status isa_build_for(const struct isa_source *source, const struct isa_platforms *platforms,
                                    struct isa_build *build, struct isa_includes *includes,
                                    struct error *error);

/* Builds nothing. The binary is the flags with which clang understands CM source, each with its NUL. */
enum isa_build_status isa_list_cm_flags(const struct isa_source *source, const struct gen_info *gen,
                                        struct isa_build *build, struct error *error);

/* The folder that holds cm/cm.h. */
bool isa_find_cm_headers(const void *installation, char folder[static PATH_MAX], struct error *error);

/* A copy of the text that tells a compiler its name. The caller frees it, also after a failure for lack of
 * memory. */
bool isa_source_with_name(const char *name, struct bytes text, struct bytes *named);
