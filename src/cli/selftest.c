/* cmrt selftest: runs each task of selftest_tasks.c on the chosen device and on the interpreter, and compares
 * the results. Then it runs the checks against plain C of selftest_features.c. It prints a report as it goes.
 */
#include "cli/cli.h"
#include "cli/json.h"
#include "cli/selftest_features.h"
#include "cli/selftest_tasks.h"
#include "util/intel_files.h"

#include <string.h>
#include <sys/utsname.h>

static bool compute(const struct check *check, struct cm_device_params params, uint8_t bytes[TRIAL_BYTES],
                    struct error *error)
{
    const struct cm_surface_params *frame =
        cm_surface_params(.width = TRIAL_WIDTH, .height = TRIAL_HEIGHT, .format = CM_FORMAT_NV12);
    for (uint32_t i = 0; i < TRIAL_BYTES; i++) /* a slope with some noise */
        bytes[i] = (uint8_t)(i % TRIAL_WIDTH + i / TRIAL_WIDTH + (i * i * 2654435761u >> 28));

    struct trial *trial = &(struct trial){.error = error};
    bool ok = client_open_device(params, &trial->device, error) &&
              succeeded(cm_queue_create(trial->device, &trial->queue), error) &&
              succeeded(cm_surface_create(trial->device, frame, &trial->source), error) &&
              succeeded(cm_surface_create(trial->device, frame, &trial->target), error) &&
              succeeded(cm_surface_write(trial->source, bytes, TRIAL_BYTES, NULL), error);
    trial->result = trial->target;
    ok = ok && check->enqueue(trial) && succeeded(cm_queue_finish(trial->queue, SELFTEST_WAIT_MS), error) &&
         succeeded(cm_surface_read(trial->result, bytes, TRIAL_BYTES, NULL), error);
    cm_device_destroy(&trial->device);
    return ok;
}

static bool compare(const struct check *check, const struct cm_device_params *params,
                    const struct cm_device_info *info, struct error *error)
{
    uint8_t got[TRIAL_BYTES], expected[TRIAL_BYTES], written = 0;
    char reference[32];
    snprintf(reference, sizeof reference, "virtual:%s", info->platform);
    if (!compute(check, *params, got, error) ||
        !compute(check, (struct cm_device_params){.name = reference, .engine = "interp"}, expected, error))
        return false;
    int tolerance = info->is_virtual ? 0 : check->tolerance;
    for (size_t i = 0; i < TRIAL_BYTES; written |= got[i++])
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
    print_unusable_gpus(json, "not tested   ");
}

static enum outcome run_check(const struct check *check, const struct cm_device_params *params,
                              const struct cm_device_info *info, struct error *reason)
{
    if (info->generation < check->first_generation || info->generation > check->last_generation)
        return error_code(reason, SKIPPED, "Intel ships no kernel for it on %s", info->platform);
    char libmfx[PATH_MAX];
    if (check->needs_libmfx && !intel_find_libmfx(libmfx, reason))
        return SKIPPED;
    const struct cm_device_params interpreter = {.name = "virtual", .engine = "interp"};
    if (!client_describe_device(interpreter, &(struct cm_device_info){0}, reason)) {
        error_wrap(reason, "it needs the interpreter");
        return SKIPPED;
    }
    return compare(check, params, info, reason) ? PASSED : FAILED;
}

struct report {
    struct json json;
    unsigned counts[SKIPPED + 1];
};

static void print_outcome(struct report *report, const char *name, enum outcome outcome, const char *reason)
{
    static const char *const words[] = {[PASSED] = "passed", [FAILED] = "failed", [SKIPPED] = "skipped"};
    struct json *json = &report->json;
    report->counts[outcome]++;
    if (!json->stream)
        printf("%-12s %s%s%s\n", words[outcome], name, *reason ? ": " : "", reason);
    json_open(json, NULL, '{');
    json_text(json, "name", name);
    json_text(json, "result", words[outcome]);
    json_text(json, "reason", reason);
    json_close(json, '}');
    fflush(stdout); /* the next check may hang the machine */
}

static void run_all(struct report *report, const struct cm_device_params *params,
                    const struct cm_device_info *info)
{
    for (const struct check *check = selftest_checks; check->name; check++) {
        struct error reason = {""};
        enum outcome outcome = run_check(check, params, info, &reason);
        print_outcome(report, check->name, outcome, reason.text);
    }
    for (const struct feature *feature = selftest_features; feature->name; feature++) {
        struct error reason = {""};
        enum outcome outcome = feature_run(feature, *params, &reason);
        print_outcome(report, feature->name, outcome, reason.text);
    }
}

static enum exit_status selftest(const struct invocation *invocation, struct error *error)
{
    struct cm_device_info info;
    if (!client_describe_device(invocation->device, &info, error))
        return STATUS_FAILED;
    struct report report = {.json = {invocation->options[OPTION_JSON] ? stdout : NULL}};
    const unsigned *counts = report.counts;
    json_open(&report.json, NULL, '{');
    print_facts(&report.json, &info);
    json_open(&report.json, "checks", '[');
    /* The checks are too short ever to reach compiled code by themselves. */
    struct cm_device_params params = invocation->device;
    params.optimize_first = true;
    run_all(&report, &params, &info);
    json_close(&report.json, ']');
    json_close(&report.json, '}');
    if (!report.json.stream)
        printf("%u passed, %u failed, %u skipped\n", counts[PASSED], counts[FAILED], counts[SKIPPED]);
    return exit_status_of(!counts[FAILED] || error_set(error, "the self-test failed on %s", info.name));
}

const struct command selftest_command = {
    .name = "selftest",
    .synopsis = "[OPTION...]",
    .summary = "check that a device computes what it should",
    .help =
        (const struct help_item[]){
            {NULL,
             "Runs known kernels on the device, and prints a report. Each kind of task is compared with "
             "the interpreter. Tiling, odd pitches, user memory, samplers, atomics, scratch memory, "
             "sharing with VA-API and the dependency patterns are compared with plain C. If you have an "
             "Intel GPU, please send us that report, whatever it says."},
            {0}},
    .examples = "cmrt selftest\ncmrt selftest --device /dev/dri/renderD128 --json > report.json\n",
    .options = OPTIONS(DEVICE, CHECK) | OPTION(JSON),
    .run = selftest,
};
