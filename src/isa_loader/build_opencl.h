/* What a build of OpenCL C needs beyond any other, because Intel's compiler takes its working directory for
 * the source's folder, and is therefore run there. `folder` is that folder with its slash, or empty for our
 * own working directory. The caller frees each result, which is NULL if memory ran out. */
#pragma once

#include "isa_loader/options.h"
#include "util/io.h"

char *opencl_write_options(const struct isa_options *given, const char *folder);
char *opencl_copy_log(struct bytes log, const char *folder);
