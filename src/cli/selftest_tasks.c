/* Each kind of CM task is run twice. Intel's own kernels, from libmfx, are the better witness: on real
 * hardware a difference then points at this library. Ours, in kernels/, are there on every system. */
#include "cli/selftest_tasks.h"

#include "cli/libmfx.h"
#include "cm_video.h"

extern const struct embedded_program chain_program, rotate_program;

#define TRY(call) succeeded(call, trial->error)

/* ---- Intel's CM kernels, and a built-in filter ---- */

enum { DENOISER_CONTROL, DENOISER_SOURCE, DENOISER_TARGET, DENOISER_FIRST_BLOCK };
enum { CONTROL_BYTES = 96, CONTROL_STRENGTH = 70 };

static cm_kernel *create_denoiser(struct trial *trial)
{
    static const uint8_t settings[CONTROL_BYTES] = {[CONTROL_STRENGTH] = 80};
    cm_program *program;
    cm_kernel *kernel;
    cm_surface *control;
    bool ok = libmfx_load(trial->device, "SpatialDenoiser", &program, trial->error) &&
              TRY(cm_kernel_create(program, "SpatialDenoiser_8x8_NV12", &kernel)) &&
              TRY(cm_buffer_create(trial->device, sizeof settings, &control)) &&
              TRY(cm_surface_write(control, settings, sizeof settings, NULL)) &&
              TRY(cm_kernel_set_surface(kernel, DENOISER_CONTROL, control)) &&
              TRY(cm_kernel_set_surface(kernel, DENOISER_SOURCE, trial->source)) &&
              TRY(cm_kernel_set_surface(kernel, DENOISER_TARGET, trial->result));
    return ok ? kernel : NULL;
}

static bool denoise(struct trial *trial, enum cm_dependency dependency)
{
    cm_kernel *kernel = create_denoiser(trial);
    return kernel && TRY(cm_kernel_set_arg(kernel, DENOISER_FIRST_BLOCK, sizeof(uint32_t), &(uint32_t){0})) &&
           TRY(cm_queue_launch(trial->queue, kernel,
                               cm_space_params(.width = TRIAL_WIDTH / 8, .height = TRIAL_HEIGHT / 8,
                                               .dependency = dependency),
                               NULL));
}

static bool run_walker(struct trial *trial)
{
    return denoise(trial, CM_DEPEND_NONE);
}

static bool run_wavefront(struct trial *trial)
{
    return denoise(trial, CM_DEPEND_WAVEFRONT26);
}

static bool set_space(struct trial *trial, cm_kernel *kernel, uint32_t width, uint32_t height)
{
    cm_space *space;
    return kernel &&
           TRY(cm_space_create(trial->device, cm_space_params(.width = width, .height = height), &space)) &&
           TRY(cm_kernel_set_space(kernel, space));
}

/* Each thread of a row is moved down the diagonal by its own amount. */
static bool run_thread_arguments(struct trial *trial)
{
    cm_kernel *kernel = create_denoiser(trial);
    bool ok = set_space(trial, kernel, TRIAL_HEIGHT / 8, 1);
    for (uint32_t thread = 0; ok && thread < TRIAL_HEIGHT / 8; thread++)
        ok = TRY(cm_kernel_set_thread_arg(kernel, thread, DENOISER_FIRST_BLOCK, sizeof thread, &thread));
    return ok && TRY(cm_queue_launch(trial->queue, kernel, NULL, NULL));
}

/* Two kernels make a square each. */
static bool run_hints(struct trial *trial)
{
    cm_task *task;
    bool ok = TRY(cm_task_create(trial->device, &task));
    for (uint32_t first = 0; ok && first < TRIAL_HEIGHT / 8; first += TRIAL_HEIGHT / 16) {
        cm_kernel *kernel = create_denoiser(trial);
        ok = set_space(trial, kernel, TRIAL_HEIGHT / 16, TRIAL_HEIGHT / 16) &&
             TRY(cm_kernel_set_arg(kernel, DENOISER_FIRST_BLOCK, sizeof first, &first)) &&
             TRY(cm_task_add_kernel(task, kernel));
    }
    return ok && TRY(cm_queue_enqueue(trial->queue, task,
                                      cm_enqueue_params(.kind = CM_TASK_HINTS, .hints = CM_HINT_MIX), NULL));
}

static bool run_histogram(struct trial *trial)
{
    static const uint32_t blocks[] = {TRIAL_WIDTH / 32, TRIAL_HEIGHT / 8, 0, 0};
    cm_program *program;
    cm_kernel *kernel;
    bool ok = libmfx_load(trial->device, "Histogram", &program, trial->error) &&
              TRY(cm_kernel_create(program, "HistogramSLMFrame", &kernel)) &&
              TRY(cm_buffer_create(trial->device, TRIAL_BYTES, &trial->result)) &&
              TRY(cm_kernel_put_surface(kernel, trial->source)) &&
              TRY(cm_kernel_put_surface(kernel, trial->result));
    for (size_t i = 0; ok && i < ARRAY_SIZE(blocks); i++)
        ok = TRY(cm_kernel_put_arg(kernel, sizeof blocks[i], &blocks[i]));
    return ok && TRY(cm_queue_launch(trial->queue, kernel, cm_space_params(.groups = {2}, .group_size = {8}),
                                     NULL));
}

static bool run_median(struct trial *trial)
{
    cm_video *video = NULL;
    const struct cm_video_format *format =
        cm_video_format(.width = TRIAL_WIDTH, .height = TRIAL_HEIGHT, .layout = CM_VIDEO_SEMIPLANAR);
    bool ok = TRY(cm_video_create(
                  cm_video_params(.stages = cm_video_stage(.program = "median"), .device = trial->device),
                  &video)) &&
              TRY(cm_video_start(video, format, NULL)) &&
              TRY(cm_video_send(video, cm_video_frame(.surface = trial->source), trial->target)) &&
              TRY(cm_video_receive(video, cm_video_frame()));
    cm_video_destroy(&video);
    return ok;
}

/* ---- Our own CM kernels ---- */

enum { CHAIN_VALUES, CHAIN_LINKS, CHAIN_WIDTH, CHAIN_DELAY, CHAIN_PLACE };

#define PLACE_FROM_WALKER UINT32_MAX

enum {
    COLUMNS = 16,
    ROWS = 8,
    THREADS = COLUMNS * ROWS,
    LINKS_PER_THREAD = 8,
};

/* Creates the buffer of results too, unless an earlier kernel of the trial has. */
static cm_kernel *create_own_kernel(struct trial *trial, const struct embedded_program *embedded,
                                    const char *name)
{
    cm_program *program;
    cm_kernel *kernel;
    bool ok = (trial->result != trial->target ||
               TRY(cm_buffer_create(trial->device, TRIAL_BYTES, &trial->result))) &&
              client_load_embedded(trial->device, embedded, &program, trial->error) &&
              TRY(cm_kernel_create(program, name, &kernel)) &&
              TRY(cm_kernel_set_surface(kernel, 0, trial->result));
    return ok ? kernel : NULL;
}

static bool set_dword(struct trial *trial, cm_kernel *kernel, uint32_t index, uint32_t value)
{
    return TRY(cm_kernel_set_arg(kernel, index, sizeof value, &value));
}

/* Each thread stores its number. Its links lead to a zero, since selftest_patterns.c tries the dependencies.
 */
static cm_kernel *create_chain(struct trial *trial)
{
    uint32_t links[THREADS * LINKS_PER_THREAD];
    for (size_t i = 0; i < ARRAY_SIZE(links); i++)
        links[i] = THREADS * sizeof(uint32_t);
    cm_surface *buffer;
    cm_kernel *kernel = create_own_kernel(trial, &chain_program, "chain");
    bool ok = kernel && TRY(cm_buffer_create(trial->device, sizeof links, &buffer)) &&
              TRY(cm_surface_write(buffer, links, sizeof links, NULL)) &&
              TRY(cm_kernel_set_surface(kernel, CHAIN_LINKS, buffer)) &&
              set_dword(trial, kernel, CHAIN_WIDTH, COLUMNS) && set_dword(trial, kernel, CHAIN_DELAY, 0);
    return ok ? kernel : NULL;
}

static bool run_own_walker(struct trial *trial)
{
    cm_kernel *kernel = create_chain(trial);
    return kernel && set_dword(trial, kernel, CHAIN_PLACE, PLACE_FROM_WALKER) &&
           TRY(cm_queue_launch(trial->queue, kernel, cm_space_params(.width = COLUMNS, .height = ROWS),
                               NULL));
}

/* Each thread is told its place by an argument of its own: the last one first. */
static bool run_own_thread_arguments(struct trial *trial)
{
    cm_kernel *kernel = create_chain(trial);
    bool ok = set_space(trial, kernel, COLUMNS, ROWS);
    for (uint32_t thread = 0; ok && thread < THREADS; thread++) {
        uint32_t cell = THREADS - 1 - thread, place = cell % COLUMNS | cell / COLUMNS << 16;
        ok = TRY(cm_kernel_set_thread_arg(kernel, thread, CHAIN_PLACE, sizeof place, &place));
    }
    return ok && TRY(cm_queue_launch(trial->queue, kernel, NULL, NULL));
}

/* One kernel fills all rows but the last, and the one thread of another the last cell. */
static bool run_own_hints(struct trial *trial)
{
    cm_task *task;
    cm_kernel *rows = create_chain(trial), *cell = rows ? create_chain(trial) : NULL;
    return set_space(trial, cell, 1, 1) && set_space(trial, rows, COLUMNS, ROWS - 1) &&
           set_dword(trial, rows, CHAIN_PLACE, PLACE_FROM_WALKER) &&
           set_dword(trial, cell, CHAIN_PLACE, (COLUMNS - 1) | (ROWS - 1) << 16) &&
           TRY(cm_task_create(trial->device, &task)) && TRY(cm_task_add_kernel(task, rows)) &&
           TRY(cm_task_add_kernel(task, cell)) &&
           TRY(cm_queue_enqueue(trial->queue, task,
                                cm_enqueue_params(.kind = CM_TASK_HINTS, .hints = CM_HINT_MIX), NULL));
}

static bool run_own_groups(struct trial *trial)
{
    cm_kernel *kernel = create_own_kernel(trial, &rotate_program, "rotate");
    return kernel && TRY(cm_queue_launch(trial->queue, kernel,
                                         cm_space_params(.groups = {3, 2}, .group_size = {4, 2}), NULL));
}

const struct check selftest_checks[] = {
    {"general task: media walker", run_walker, true, 8, 12, 1},
    {"general task: dependency", run_wavefront, true, 8, 9, 1},
    {"general task: per-thread arguments", run_thread_arguments, true, 8, 12, 1},
    {"hints task", run_hints, true, 8, 12, 1},
    {"group task: CM, local memory, barriers", run_histogram, true, 9, 12, 0},
    {"video filter: median", run_median, false, 8, 12, 0},
    {"own kernel: media walker", run_own_walker, false, 8, 12, 0},
    {"own kernel: per-thread arguments", run_own_thread_arguments, false, 8, 12, 0},
    {"own kernel: hints", run_own_hints, false, 8, 12, 0},
    {"own kernel: local memory, barriers", run_own_groups, false, 8, 12, 0},
    {0},
};
