/* Counts how often each instruction runs, with how many lanes, and how many bytes it moves. */
#pragma once

#include "vgpu/engines/interp/thread.h"
#include "vgpu/report/launch.h"
#include "vgpu/units/access.h"

#include <stdio.h>

/* NULL when memory is out. */
struct profile *profile_create(bool by_instruction);
void profile_destroy(struct profile *profile);
/* A table for each kernel, summed over the dispatches that have ended. */
void profile_print(const struct profile *profile, FILE *stream);

/* As in observer.h. */
void profile_begin_dispatch(struct profile *profile, const struct vgpu_dispatch *dispatch,
                            struct launch *launch);
void profile_end_dispatch(struct profile *profile);
void profile_start_group(struct profile *profile, const struct eu_thread *threads);
void profile_instruction(struct profile *profile, const struct eu_thread *thread);
void profile_message(struct profile *profile, const struct eu_thread *thread,
                     const struct unit_access *access);
