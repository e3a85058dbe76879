/* The entry point of a kernel on an NVIDIA GPU. */
#pragma once

#include "compiler/jit/target/nvptx/split.h"

/* For a thread function, which is inlined into the entry point: the group's number in the schedule, and the
 * EU thread's in the group. */
ir_ref entry_group_number(void);
ir_ref entry_thread_number(void);

/* Adds it to the module, and sets the reply's `groups_per_warp`. */
void entry_build(const struct jit_setup *setup, struct jit_reply *reply, const struct jit_guard *guards,
                 const struct slices *slices);
