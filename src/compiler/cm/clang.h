/* The first step of a build: clang turns CM source into LLVM's bitcode. */
#pragma once

#include "compiler/cm/job.h"
#include "gen/platform.h"

/* All that clang needs to understand the source, which is also what an editor needs. */
struct words clang_flags(const struct job *job, const struct gen_info *gen);

/* Writes clang's messages to `log`. After a failure they hold an error. */
bool clang_compile(const struct job *job, const struct gen_info *gen, struct bytes *bitcode, FILE *log);
