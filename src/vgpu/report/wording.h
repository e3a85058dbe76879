/* Puts a finding into words. */
#pragma once

#include "vgpu/report/launch.h"

/* Returns the finding's record, without a count; NULL when memory is out. `launches` are the batch's, and
 * `text` is as report_finding() has formatted it. */
cJSON *wording_of_finding(const struct vgpu_dispatch *dispatch, struct launch *launches,
                          const struct finding *finding, const char *text);
