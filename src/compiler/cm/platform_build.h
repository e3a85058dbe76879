/* The three steps of a build for one platform: clang, the lowering and the back end. */
#pragma once

#include "compiler/cm/job.h"
#include "isa_loader/helper.h"

/* Messages go to standard error, unbuffered, so that they outlive a crash. The result has HELPER_BINARY,
 * which is this platform's part of the output, and HELPER_FILES. With ISA_BUILD_NO_COMPILER it has only
 * HELPER_LOG. */
enum isa_build_status platform_build(const struct job *job, const struct gen_info *gen, bool is_last,
                                     struct bytes parts[static HELPER_PARTS]);
