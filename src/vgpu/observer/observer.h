/* Looks inside kernels as the interpreter runs them: it traces one work item or thread (watch.c), and counts
 * what each instruction does (profile.c). See docs/looking-inside.md.
 *
 * One thread at a time uses an observer: the streamer's, or the one worker of an observed dispatch. */
#pragma once

#include "vgpu/engine.h"

struct launch;
struct eu_thread;
struct unit_request;

/* Reads the variables of settings.h. `*observer` stays NULL if they ask for nothing. */
bool observer_create(struct observer **observer, struct error *error);
/* Prints the profile, as the end of the process also does. Accepts NULL. */
void observer_destroy(struct observer *observer);

/* For the streamer. `launch` stays the caller's, and must last until the dispatch has ended. */
void observer_begin_dispatch(struct observer *observer, const struct vgpu_dispatch *dispatch,
                             struct launch *launch);
void observer_end_dispatch(struct observer *observer);

/* For the interpreter, when the dispatch has an observer. The group's threads have their first registers. */
void observer_start_group(const struct eu_thread *threads);
/* Before and after each instruction, and between those after a message has been carried out. */
void observer_before(const struct eu_thread *thread);
void observer_message(const struct eu_thread *thread, const struct unit_request *request,
                      const struct unit_message *message);
void observer_after(const struct eu_thread *thread);
