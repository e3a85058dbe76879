/* Tracing. With CM_TRACE=FILE, every task and queued copy is written to that file when it ends, in the
 * JSON trace event format that Perfetto and chrome://tracing read. Each queue appears as a thread. */
#pragma once

#include "queue/operation.h"

struct trace;

/* `*trace` stays NULL when none is asked for; the other calls accept that. A process's devices share the
 * file. */
bool trace_open(struct trace **trace);
void trace_close(struct trace *trace);

/* Takes an operation that has ended, and is still in its queue. */
void trace_operation(struct trace *trace, const struct operation *operation);
