/* Runs a compiler in a helper program, or recalls its answer from the cache. */
#pragma once

#include "isa_loader/helper.h"
#include "isa_loader/includes.h"

#include <limits.h>

enum isa_tool {
    ISA_TOOL_OCLOC,     /* OpenCL C to zebin */
    ISA_TOOL_FINALIZER, /* vISA to Gen code */
    ISA_TOOL_BACK_END,  /* lowered CM to a CISA file */
    ISA_TOOL_CM,        /* CM source to a CISA file */
    ISA_TOOL_CM_FLAGS,  /* only says how that would call clang */
};

struct isa_compilation {
    enum isa_tool tool;
    const struct gen_info *gen;
    const char *platform_list; /* for CM: all platforms, `gen` among them; NULL for that one alone */
    const char *options;
    const char *const *words; /* the tool's own arguments, as helper.h lists them */
    size_t word_count;
    const char *scratch_folder; /* if not NULL, a last word that does not affect the result */
    struct bytes input;
    const struct isa_includes *includes; /* NULL if the result depends on no file */
    /* An address in the library beside which the helper lies, or NULL for the file that holds this code. */
    const void *installation;
};

struct isa_verdict {
    enum isa_build_status status;
    bool is_final; /* as in struct helper_answer */
    struct bytes parts[HELPER_PARTS];
    struct bytes reply; /* holds the parts; the caller frees it, also after a failure */
};

/* Takes the first installed compiler that serves the platform. Returns false when none gave a verdict on the
 * input: then only the status is set, and for ISA_BUILD_NO_COMPILER the error says how to get one. */
bool isa_compile(const struct isa_compilation *compilation, struct isa_verdict *verdict, struct error *error);

struct isa_compiler_info {
    char library[PATH_MAX];
    char version[64]; /* empty if the library does not tell */
};

/* Finds out which compiler isa_compile() takes, by giving it the smallest of jobs. */
bool isa_identify_compiler(enum isa_tool tool, const struct gen_info *gen, const void *installation,
                           struct isa_compiler_info *info, struct error *error);
