/* The self-test of a dependency pattern. Each thread of kernels/chain.asm adds up the results of its
 * neighbours, and the first thread is slow. So the results are right only if every thread has waited. */
#include "cli/selftest_features.h"

extern const struct embedded_program chain_program;

#define TRY(call) succeeded(call, bench->error)

/* Two of 26ZI's blocks in each direction. */
enum { COLUMNS = 32, ROWS = 16, THREADS = COLUMNS * ROWS, LINKS_PER_THREAD = 8 };
/* In reads of memory: long enough for other threads to overtake, also on a CPU whose workers must wake first.
 */
enum { FIRST_THREADS_DELAY = 20000 };
#define PLACE_FROM_WALKER UINT32_MAX

/* Those of a pattern's neighbours that start before the thread wherever it is. A list ends with (0, 0). All
 * come earlier row by row too, which is the order of the plain C. */
static const struct cm_point neighbours[][LINKS_PER_THREAD] = {
    [CM_DEPEND_WAVEFRONT] = {{-1, 0}, {-1, -1}, {0, -1}},
    [CM_DEPEND_WAVEFRONT26] = {{-1, 0}, {-1, -1}, {0, -1}, {1, -1}},
    [CM_DEPEND_VERTICAL] = {{-1, 0}},
    [CM_DEPEND_HORIZONTAL] = {{0, -1}},
    [CM_DEPEND_WAVEFRONT26Z] = {{-1, 0}, {-1, -1}, {0, -1}},
    [CM_DEPEND_WAVEFRONT26X] = {{-1, -1}, {0, -1}, {0, -2}, {0, -3}, {1, -3}},
    [CM_DEPEND_WAVEFRONT26ZIG] = {{-1, 0}, {-1, -1}, {0, -1}},
    [CM_DEPEND_WAVEFRONT26ZI] = {{-2, 0}, {0, -1}},
};

/* The index of a thread's neighbour. Where there is none, it is that of a 0 behind the last result. */
static uint32_t neighbour_of(int thread, struct cm_point offset)
{
    int x = thread % COLUMNS + offset.x, y = thread / COLUMNS + offset.y;
    bool exists = (offset.x || offset.y) && x >= 0 && x < COLUMNS && y >= 0;
    return exists ? (uint32_t)(y * COLUMNS + x) : THREADS;
}

static bool put_dword(struct bench *bench, cm_kernel *kernel, uint32_t value)
{
    return TRY(cm_kernel_put_arg(kernel, sizeof value, &value));
}

enum outcome check_pattern(struct bench *bench, int dependency)
{
    uint32_t links[THREADS * LINKS_PER_THREAD], expected[THREADS + 1] = {0};
    for (int thread = 0; thread < THREADS; thread++) {
        uint32_t sum = 0;
        for (int i = 0; i < LINKS_PER_THREAD; i++) {
            uint32_t neighbour = neighbour_of(thread, neighbours[dependency][i]);
            links[thread * LINKS_PER_THREAD + i] = neighbour * sizeof *expected;
            sum += expected[neighbour];
        }
        expected[thread] = 3 * sum + (uint32_t)thread + 1;
    }

    cm_program *program;
    cm_kernel *kernel;
    cm_surface *results, *link_buffer;
    bool ok = client_load_embedded(bench->device, &chain_program, &program, bench->error) &&
              TRY(cm_kernel_create(program, "chain", &kernel)) &&
              bench_create_buffer(bench, NULL, ARRAY_SIZE(expected), &results) &&
              bench_create_buffer(bench, links, ARRAY_SIZE(links), &link_buffer) &&
              TRY(cm_kernel_put_surface(kernel, results)) &&
              TRY(cm_kernel_put_surface(kernel, link_buffer)) && put_dword(bench, kernel, COLUMNS) &&
              put_dword(bench, kernel, FIRST_THREADS_DELAY) && put_dword(bench, kernel, PLACE_FROM_WALKER) &&
              TRY(cm_queue_launch(bench->queue, kernel,
                                  cm_space_params(.width = COLUMNS, .height = ROWS, .dependency = dependency),
                                  NULL)) &&
              bench_expect(bench, results, expected, ARRAY_SIZE(expected), 0);
    return ok ? PASSED : FAILED;
}
