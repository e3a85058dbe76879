/* The last step of a build: the vector back end of Intel's compiler turns lowered bitcode into Gen code. */
#pragma once

#include "compiler/cm/job.h"
#include "isa_loader/compile.h"

struct back_end_result {
    struct isa_program *program; /* with each kernel's scratch memory, and its lines if the job wants those */
    struct bytes files;          /* as HELPER_FILES */
    struct error error;
};

enum isa_build_status back_end_compile(const struct job *job, const struct gen_info *gen,
                                       struct bytes bitcode, struct back_end_result *result);
