/* Tells the user of a GPU's findings and faults. This is the interface to the driver and the command
 * streamer; finding.h is the checker's.
 *
 *   kernel_names.c   what a client has said about a kernel
 *   launch.c         a dispatch in the user's terms: work items, arguments, source lines
 *   wording.c        makes a finding into a record
 *   record.c         prints a record, or appends it to the journal
 *   suppressions.c   the findings that the user accepts
 *   timeline.c       other drivers' dispatches in the trace of CM_TRACE
 *   report.c         counts a batch's findings, and decides what is told when
 *
 * One thread at a time uses a report: the streamer's, or the checker's one worker. */
#pragma once

#include "vgpu/report/launch.h"

struct report;

/* NULL when memory is out. */
struct report *report_create(void);
void report_destroy(struct report *report);
/* Reads the checker's settings from the environment, unless that has been done. */
bool report_prepare_checking(struct report *report, struct error *error);

/* Makes room for the next dispatch of a checked batch, and gives its number. The caller calls launch_init()
 * on the result. `may_fail` says whether a finding is to fail the batch. NULL when memory is out. */
struct launch *report_add_launch(struct report *report, bool may_fail, uint32_t *number);
/* Whether the batch so far has a finding for which it is to fail. */
bool report_fails_batch(const struct report *report);
/* Tells the batch's findings and forgets its dispatches. If it is to fail, `fault`, which may be NULL, gets
 * the first finding. */
void report_end_batch(struct report *report, struct vgpu_last_fault *fault);

/* Remembers where a thread has faulted, for report_reset(). */
void report_fault_site(struct report *report, struct launch *launch, const struct finding_party *party);
/* Tells the journal of a reset, and standard error too if `prints`. `fault` is NULL for a batch that was
 * cancelled, which is no news. */
void report_reset(struct report *report, const struct vgpu_last_fault *fault, bool prints);

/* Adds a line's text to a message, if there is room. */
void report_quote_in(struct error *message, const char *quote);
