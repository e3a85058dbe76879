/* The order of memory accesses among lanes and threads. The lanes of an EU thread finish one message before
 * they begin the next, and sub-groups count on that to exchange data without a barrier. CUDA threads promise
 * no such thing, so they must wait for each other there. */
#pragma once

#include "compiler/jit/messages/message.h"

void lane_order_begin_pass(const struct translation *t);
/* Whether the kernel that was last translated may pass data through memory at a place where independent
 * threads (split.h) cannot wait for each other. */
bool lanes_need_lockstep(void);
