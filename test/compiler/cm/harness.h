/* Runs the kernels of a CM file, and compares what each writes with plain C.
 *
 * By default a file runs as skl on each CPU engine, and as one other platform on the interpreter. With
 * CM_TEST_FULL it runs as every platform on each. CM_TEST_PLATFORM, CM_ENGINE and CM_TEST_CASES narrow that.
 * Where there is no compiler, CM_TEST_BINARIES names a folder with NAME.cm.isa for each NAME.cm. */
#pragma once

#include "support/random.h"
#include "support/test.h"
#include "util/macros.h"

#include <cm_rt.h>

enum { BLOCK_BYTES = 4096 };

union block {
    uint8_t u8[BLOCK_BYTES];
    int8_t s8[BLOCK_BYTES];
    uint16_t u16[BLOCK_BYTES / 2];
    int16_t s16[BLOCK_BYTES / 2];
    uint32_t u32[BLOCK_BYTES / 4];
    int32_t s32[BLOCK_BYTES / 4];
    uint64_t u64[BLOCK_BYTES / 8];
    int64_t s64[BLOCK_BYTES / 8];
    float f32[BLOCK_BYTES / 4];
    double f64[BLOCK_BYTES / 8];
};

/* The usual kernel is `void NAME(SurfaceIndex in, SurfaceIndex out)`. One thread of it runs on several seeded
 * inputs, and `out` starts as zeros, for the kernel as for `expect`. */
struct kernel_case {
    const char *kernel;
    void (*expect)(const union block *in, union block *out);
    /* Changes the input, which is random dwords with many extreme values among them. */
    void (*prepare)(union block *in, uint64_t *seed);
    /* If not 0, the output is floats, each of which may be off by this share of the larger of 1 and itself.
     */
    double tolerance;
    /* If it has a width, `in` and `out` are such images, of at most BLOCK_BYTES without padding. */
    struct cm_surface_params image;
    /* If it has groups, they run in place of the one thread. */
    struct cm_space_params space;

    /* In place of all that, for a kernel of another kind. It destroys the surfaces that it creates. */
    void (*run)(cm_device *device, cm_kernel *kernel);
    /* The platforms that the source leaves this kernel out for, as "icl tgl". */
    const char *not_on;
};

/* For `prepare`: floats from -100 to 100, multiples of 1/8, so that sums and products of a few are exact. */
void exact_floats(union block *in, uint64_t *seed);

/* For `run`: enqueues the kernel, and fails the test unless it succeeds. */
void launch_and_wait(cm_device *device, cm_kernel *kernel, const struct cm_space_params *space);

/* For `run`: runs the same kernel on a device of its own, for a test that needs other settings. */
void run_on_new_device(const struct cm_device_params *params, cm_kernel *kernel,
                       void (*run)(cm_device *device, cm_kernel *kernel));

#define assert_ok(call)                      \
    do {                                     \
        if ((call) != CM_SUCCESS)            \
            fail_msg("%s", cm_last_error()); \
    } while (0)

/* `file` lies in this folder. Returns what main() should. */
int run_kernel_cases(const char *file, const struct kernel_case *cases, size_t count);
