/* Runs a task of each kind on the chosen device and on the interpreter, and compares the results. The CM
 * kernels are Intel's own, so that on real hardware a difference points at this library. */
#include "cli/cli.h"
#include "cli/json.h"
#include "filter/builtin.h"
#include "filter/denoiser.h"
#include "util/intel_files.h"

#include <string.h>
#include <sys/utsname.h>

#define WIDTH 128
#define HEIGHT 64
#define FRAME_BYTES (WIDTH * HEIGHT * 3 / 2)
#define WAIT_MS 60000

/* What it creates goes with the device. */
struct trial {
    cm_device *device;
    cm_queue *queue;
    struct frame source, target;
    cm_surface *result; /* the target, unless the check says otherwise */
    struct error *error;
};

#define TRY(call) succeeded(call, trial->error)

static cm_kernel *create_denoiser(struct trial *trial)
{
    cm_program *program;
    cm_surface *control = NULL;
    struct pass pass;
    bool ok = denoiser_load(trial->device, DENOISER_FAMILY, &program, trial->error) &&
              denoiser_create(program, &pass, trial->error) &&
              denoiser_set_strength(trial->device, &pass, "80", &control, trial->error) &&
              TRY(cm_kernel_set_surface(pass.kernel, DENOISER_SOURCE, trial->source.whole)) &&
              TRY(cm_kernel_set_surface(pass.kernel, DENOISER_TARGET, trial->result));
    return ok ? pass.kernel : NULL;
}

static bool denoise(struct trial *trial, enum cm_dependency dependency)
{
    cm_kernel *kernel = create_denoiser(trial);
    return kernel && TRY(cm_kernel_set_arg(kernel, DENOISER_FIRST_BLOCK, sizeof(uint32_t), &(uint32_t){0})) &&
           TRY(cm_queue_launch(
               trial->queue, kernel,
               cm_space_params(.width = WIDTH / 8, .height = HEIGHT / 8, .dependency = dependency), NULL));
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
    bool ok = set_space(trial, kernel, HEIGHT / 8, 1);
    for (uint32_t thread = 0; ok && thread < HEIGHT / 8; thread++)
        ok = TRY(cm_kernel_set_thread_arg(kernel, thread, DENOISER_FIRST_BLOCK, sizeof thread, &thread));
    return ok && TRY(cm_queue_launch(trial->queue, kernel, NULL, NULL));
}

/* Two kernels make a square each. */
static bool run_hints(struct trial *trial)
{
    cm_task *task;
    bool ok = TRY(cm_task_create(trial->device, &task));
    for (uint32_t first = 0; ok && first < HEIGHT / 8; first += HEIGHT / 16) {
        cm_kernel *kernel = create_denoiser(trial);
        ok = set_space(trial, kernel, HEIGHT / 16, HEIGHT / 16) &&
             TRY(cm_kernel_set_arg(kernel, DENOISER_FIRST_BLOCK, sizeof first, &first)) &&
             TRY(cm_task_add_kernel(task, kernel));
    }
    return ok && TRY(cm_queue_enqueue(trial->queue, task,
                                      cm_enqueue_params(.kind = CM_TASK_HINTS, .hints = CM_HINT_MIX), NULL));
}

static bool run_histogram(struct trial *trial)
{
    static const uint32_t blocks[] = {WIDTH / 32, HEIGHT / 8, 0, 0};
    cm_program *program;
    cm_kernel *kernel;
    bool ok = denoiser_load(trial->device, "Histogram", &program, trial->error) &&
              TRY(cm_kernel_create(program, "HistogramSLMFrame", &kernel)) &&
              TRY(cm_buffer_create(trial->device, FRAME_BYTES, &trial->result)) &&
              TRY(cm_kernel_put_surface(kernel, trial->source.whole)) &&
              TRY(cm_kernel_put_surface(kernel, trial->result));
    for (size_t i = 0; ok && i < ARRAY_SIZE(blocks); i++)
        ok = TRY(cm_kernel_put_arg(kernel, sizeof blocks[i], &blocks[i]));
    return ok && TRY(cm_queue_launch(trial->queue, kernel, cm_space_params(.groups = {2}, .group_size = {8}),
                                     NULL));
}

static bool run_median(struct trial *trial)
{
    cm_program *program;
    struct pass pass;
    return client_load_embedded(trial->device, &builtin_program, &program, trial->error) &&
           pass_create(program, "median", &pass, trial->error) && pass_assign_roles(&pass, trial->error) &&
           pass_enqueue(&pass, &trial->source, &trial->target, &(struct pass_work){trial->queue},
                        trial->error);
}

static const struct check {
    const char *name;
    bool (*run)(struct trial *trial);
    bool needs_libmfx;
    uint32_t first_generation, last_generation; /* for which Intel built a kernel that can do it */
    int tolerance;                              /* hardware's exp and divide round in their own way */
} checks[] = {
    {"general task: media walker", run_walker, true, 8, 12, 1},
    {"general task: dependency", run_wavefront, true, 8, 9, 1},
    {"general task: per-thread arguments", run_thread_arguments, true, 8, 12, 1},
    {"hints task", run_hints, true, 8, 12, 1},
    {"group task: CM, local memory, barriers", run_histogram, true, 9, 12, 0},
    {"group task: OpenCL, images, a sampler", run_median, false, 8, 12, 0},
};

static bool compute(const struct check *check, struct cm_device_params params, uint8_t bytes[FRAME_BYTES],
                    struct error *error)
{
    struct picture picture = {CM_FORMAT_R8, WIDTH, HEIGHT, 2, 1, 1};
    for (uint32_t i = 0; i < FRAME_BYTES; i++) /* a slope with some noise */
        bytes[i] = (uint8_t)(i % WIDTH + i / WIDTH + (i * i * 2654435761u >> 28));
    picture_pack(&picture, bytes);

    struct trial *trial = &(struct trial){.error = error};
    bool ok = client_open_device(params, &trial->device, error) &&
              TRY(cm_queue_create(trial->device, &trial->queue)) &&
              frame_create(trial->device, &picture, true, &trial->source, error) &&
              frame_create(trial->device, &picture, true, &trial->target, error) &&
              frame_upload(&trial->source, &picture, error);
    trial->result = trial->target.whole;
    ok = ok && check->run(trial) && TRY(cm_queue_finish(trial->queue, WAIT_MS)) &&
         TRY(cm_surface_read(trial->result, bytes, FRAME_BYTES, NULL));
    cm_device_destroy(&trial->device);
    return ok;
}

static bool compare(const struct check *check, const struct cm_device_params *params,
                    const struct cm_device_info *info, struct error *error)
{
    uint8_t got[FRAME_BYTES], expected[FRAME_BYTES], written = 0;
    char reference[32];
    snprintf(reference, sizeof reference, "virtual:%s", info->platform);
    if (!compute(check, *params, got, error) ||
        !compute(check, (struct cm_device_params){.name = reference, .engine = "interp"}, expected, error))
        return false;
    int tolerance = info->is_virtual ? 0 : check->tolerance;
    for (size_t i = 0; i < FRAME_BYTES; written |= got[i++])
        if (got[i] - expected[i] > tolerance || expected[i] - got[i] > tolerance)
            return error_set(error, "byte %zu is %u, but %u on the interpreter", i, got[i], expected[i]);
    return written || error_set(error, "the task wrote nothing");
}

static void print_fact(struct json *json, const char *key, const char *text)
{
    if (!json->stream && *text)
        printf("%-12s %s\n", key, text);
    json_text(json, key, text);
}

static void print_facts(struct json *json, const struct cm_device_info *info)
{
    struct utsname system;
    char pci_id[16];
    uname(&system);
    snprintf(pci_id, sizeof pci_id, "0x%04x", info->pci_id);
    print_fact(json, "libcmrt", cm_version());
    print_fact(json, "linux", system.release);
    print_fact(json, "device", info->name);
    print_fact(json, "description", info->description);
    print_fact(json, "platform", info->platform);
    print_fact(json, "pci_id", pci_id);
    print_fact(json, "engine", info->engine);
}

enum outcome { PASSED, FAILED, SKIPPED };

static enum outcome run_check(const struct check *check, const struct cm_device_params *params,
                              const struct cm_device_info *info, struct error *reason)
{
    if (info->generation < check->first_generation || info->generation > check->last_generation)
        return error_code(reason, SKIPPED, "Intel ships no kernel for it on %s", info->platform);
    char libmfx[PATH_MAX];
    if (check->needs_libmfx && !intel_find_libmfx(libmfx, reason))
        return SKIPPED;
    return compare(check, params, info, reason) ? PASSED : FAILED;
}

static enum exit_status selftest(const struct invocation *invocation, struct error *error)
{
    static const char *const words[] = {[PASSED] = "passed", [FAILED] = "failed", [SKIPPED] = "skipped"};
    struct cm_device_info info;
    if (!client_describe_device(invocation->device, &info, error))
        return STATUS_FAILED;
    const struct cm_device_params interpreter = {.name = "virtual", .engine = "interp"};
    if (!client_describe_device(interpreter, &(struct cm_device_info){0}, error))
        return exit_status_of(error_wrap(error, "the self-test needs the interpreter"));
    struct json json = {invocation->options[OPTION_JSON] ? stdout : NULL};
    unsigned counts[ARRAY_SIZE(words)] = {0};
    json_open(&json, NULL, '{');
    print_facts(&json, &info);
    json_open(&json, "checks", '[');
    for (const struct check *check = checks; check < checks + ARRAY_SIZE(checks); check++) {
        struct error reason = {""};
        enum outcome outcome = run_check(check, &invocation->device, &info, &reason);
        counts[outcome]++;
        if (!json.stream)
            printf("%-12s %s%s%s\n", words[outcome], check->name, *reason.text ? ": " : "", reason.text);
        json_open(&json, NULL, '{');
        json_text(&json, "name", check->name);
        json_text(&json, "result", words[outcome]);
        json_text(&json, "reason", reason.text);
        json_close(&json, '}');
        fflush(stdout); /* the next one may hang the machine */
    }
    json_close(&json, ']');
    json_close(&json, '}');
    if (!json.stream)
        printf("%u passed, %u failed, %u skipped\n", counts[PASSED], counts[FAILED], counts[SKIPPED]);
    return exit_status_of(!counts[FAILED] || error_set(error, "the self-test failed on %s", info.name));
}

const struct command selftest_command = {
    .name = "selftest",
    .synopsis = "[OPTION...]",
    .summary = "compare a device with the interpreter",
    .help =
        (const struct help_item[]){
            {NULL, "Runs known kernels in each kind of task on the device, compares the results "
                   "with the interpreter's, and prints a report. If you have an Intel GPU, "
                   "please send us that report, whatever it says."},
            {0}},
    .examples = "cmrt selftest\ncmrt selftest --device /dev/dri/renderD128 --json > report.json\n",
    .options = OPTIONS(DEVICE, CHECK) | OPTION(JSON),
    .run = selftest,
};
