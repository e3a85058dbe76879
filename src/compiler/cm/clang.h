/* The first step of a build: clang turns CM source into LLVM's bitcode. */
#pragma once

#include "compiler/cm/job.h"
#include "gen/platform.h"

/* In clang's messages: the file that it reads before the source, and the place of the options' macros. */
#define CLANG_PROLOGUE "/proc/self/fd/3"
#define CLANG_COMMAND_LINE "<command line>"

/* All that clang needs to understand the source, which is also what an editor needs. */
struct words clang_flags(const struct job *job, const struct gen_info *gen);

/* Writes clang's messages to `log`. After a failure they hold an error. */
bool clang_compile(const struct job *job, const struct gen_info *gen, struct bytes *bitcode, FILE *log);

/* The text of our headers after the preprocessor, or "" if that fails. */
const char *clang_expand_headers(const struct job *job);
