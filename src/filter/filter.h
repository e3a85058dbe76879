/* Video filters, built in or from a user's kernel: what `cmrt filter` and the plugins share.
 * It is a client of the public API. A filter serves one thread at a time. */
#pragma once

#include "filter/pass.h"

struct filter_params {
    struct program_request program; /* its path may be a built-in filter's name instead */
    const char *kernel;             /* NULL or empty for the program's only one */
    const char *settings;           /* "NAME=VALUE", with spaces between them; may be NULL */
    cm_device *device;              /* to borrow, rather than create one */
};

struct filter;

/* One frame on its way through a filter. With several, the host moves one while the device works on another.
 */
struct filter_job {
    struct frame source, target;
    struct pass_work work;
};

/* Returns NULL when it fails. */
struct filter *filter_create(const struct filter_params *params, struct error *error);
void filter_destroy(struct filter *filter);

/* Looks for NAME=WxH in settings, for a caller that must know before there is a filter. */
bool filter_find_size(const char *settings, const char *name, uint32_t size[2]);

cm_device *filter_device(const struct filter *filter);

/* Changes the size to that of the filter's output. */
void filter_resize(const struct filter *filter, uint32_t *width, uint32_t *height);

/* False when it takes only 8-bit 4:2:0 or RGB, and this is neither. */
bool filter_accepts(const struct filter *filter, const struct picture *picture);

/* Gives a job frames for such pictures. The job must be released after a failure too. */
bool filter_prepare(struct filter *filter, const struct picture *picture, struct filter_job *job,
                    struct error *error);
void filter_release_job(struct filter_job *job);

/* Starts to filter the job's source into its target; pass_finish() waits for that. */
bool filter_enqueue(struct filter *filter, struct filter_job *job, struct error *error);

/* The same from and to host memory. */
bool filter_submit(struct filter *filter, struct filter_job *job, const struct picture *source,
                   struct error *error);
bool filter_collect(struct filter_job *job, const struct picture *target, struct error *error);
