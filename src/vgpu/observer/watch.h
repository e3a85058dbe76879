/* Traces one work item or thread: the values that its instructions or source lines produce. */
#pragma once

#include "vgpu/engines/interp/thread.h"
#include "vgpu/observer/settings.h"
#include "vgpu/report/launch.h"
#include "vgpu/units/access.h"

#include <stdio.h>

/* NULL when memory is out. */
struct watch *watch_create(const struct watch_target *target, bool by_instruction, FILE *stream);
void watch_destroy(struct watch *watch);
/* Says so if kernels have run, but never the target. */
void watch_print_summary(const struct watch *watch);

/* As in observer.h. */
void watch_begin_dispatch(struct watch *watch, const struct vgpu_dispatch *dispatch, struct launch *launch);
void watch_end_dispatch(struct watch *watch);
void watch_start_group(struct watch *watch, const struct eu_thread *threads);
void watch_before(struct watch *watch, const struct eu_thread *thread);
void watch_message(struct watch *watch, const struct eu_thread *thread, const struct unit_access *access);
void watch_after(struct watch *watch, const struct eu_thread *thread);
