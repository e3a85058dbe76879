/* The checks of cmrt selftest that compare a device with plain C. They try what the virtual GPU can only do
 * as we understand it, and an Intel GPU must confirm. */
#pragma once

#include "client/client.h"

enum outcome { PASSED, FAILED, SKIPPED };

enum { SELFTEST_WAIT_MS = 60000 };

/* A device of a check's own. What the check creates is destroyed with it. */
struct bench {
    cm_device *device;
    cm_queue *queue;
    void *user_memory;   /* freed after the device */
    struct error *error; /* why the check failed, or was skipped */
};

struct feature {
    const char *name;
    enum outcome (*check)(struct bench *bench, int variant);
    int variant;
};

/* Ends with an empty one. */
extern const struct feature selftest_features[];

enum outcome feature_run(const struct feature *feature, struct cm_device_params device, struct error *reason);

/* ---- What the checks share ---- */

/* More than a tile in each direction, and a whole number of the kernels' blocks. */
enum { STAMP_WIDTH = 72, STAMP_HEIGHT = 40, STAMP_PIXELS = STAMP_WIDTH * STAMP_HEIGHT };

void bench_fill_with_noise(uint32_t *dwords, size_t count);
/* With `dwords` it holds those, and otherwise zeros. */
bool bench_create_buffer(struct bench *bench, const uint32_t *dwords, size_t count, cm_surface **buffer);
/* Waits for the queue. Then each of the surface's dwords must be within `tolerance` of the expected one. */
bool bench_expect(struct bench *bench, cm_surface *surface, const uint32_t *expected, size_t count,
                  uint32_t tolerance);
/* Enqueues stamp_blocks or stamp_pixels of kernels/features.cl, on images of STAMP_PIXELS dwords. */
bool bench_stamp(struct bench *bench, const char *kernel, cm_surface *source, cm_surface *target);
/* Whether `target` is what those kernels make of `source`. */
bool bench_is_stamped(struct bench *bench, const uint32_t *source, const uint32_t *target);

/* selftest_patterns.c; the variant is an enum cm_dependency. */
enum outcome check_pattern(struct bench *bench, int dependency);
/* selftest_va.c */
enum { VA_SURFACES_OF_DRIVER, VA_SURFACES_OF_OURS };
enum outcome check_va_sharing(struct bench *bench, int creator);
