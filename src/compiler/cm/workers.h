/* Builds for several platforms at once, and joins the results. */
#pragma once

#include "compiler/cm/job.h"
#include "isa_loader/helper.h"

/* Gives the parts of the reply. The log is in the order of the platforms, and ends with the first that fails.
 */
enum isa_build_status workers_build(const struct job *job, const struct isa_platforms *platforms,
                                    struct bytes parts[static HELPER_PARTS]);
