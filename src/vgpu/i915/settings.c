/* VGPU_IOCTL_SETUP: a file's engine, number of workers, timeout and flags. Each comes from the ioctl, or else
 * from the environment, or else is the default. An engine is created when a file first chooses it, and is
 * then shared by all files of the GPU. */
#include "vgpu/i915/ioctls.h"

#include "build_config.h"
#include "util/variable.h"
#include "vgpu/observer/observer.h"
#include "vgpu/report/report.h"
#include "vgpu/report/timeline.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TIMEOUT_MS = 60 * 1000, SLOW_TIMEOUT_MS = 10 * TIMEOUT_MS };

enum { JIT, BASELINE, INTERPRETER, CUDA, CHECKER };
enum { DEFAULT_ENGINE = HAVE_JIT ? JIT : BASELINE };

static const struct {
    char name[VGPU_ENGINE_NAME_BYTES];
    struct vgpu_engine *(*create)(struct error *error);
    uint32_t timeout_ms;
} engines[] = {
    [JIT] = {"jit", jit_engine_create, TIMEOUT_MS},
    [BASELINE] = {"baseline", baseline_engine_create, SLOW_TIMEOUT_MS},
    [INTERPRETER] = {"interp", interp_engine_create, SLOW_TIMEOUT_MS},
    [CUDA] = {"cuda", cuda_engine_create, TIMEOUT_MS},
    [CHECKER] = {"interp", check_engine_create, SLOW_TIMEOUT_MS}, /* chosen by a flag, not by its name */
};
_Static_assert(ARRAY_SIZE(engines) <= I915_MAX_ENGINE_KINDS, "");

/* The value of an environment variable, without the white space around it. */
struct word {
    const char *text;
    int length;
};

static struct word read_variable(const char *name)
{
    const char *text = getenv(name);
    if (!text)
        return (struct word){""};
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return (struct word){text, (int)length};
}

/* Sets `*value` from a variable, unless it is already non-zero or the variable is unset or empty. */
static int read_number(const char *name, uint32_t low, uint32_t high, uint32_t *value)
{
    struct word word = read_variable(name);
    if (*value || !word.length)
        return 0;
    char *end;
    unsigned long long number = strtoull(word.text, &end, 10);
    if (!isdigit((unsigned char)word.text[0]) || end != word.text + word.length || number < low ||
        number > high)
        return errno_with_message(EINVAL, "%s is \"%s\", but must be a number from %u to %u", name, word.text,
                                  low, high);
    *value = (uint32_t)number;
    return 0;
}

static bool word_is(struct word word, const char *text)
{
    return strlen(text) == (size_t)word.length && !strncasecmp(word.text, text, word.length);
}

static int read_optimization(struct vgpu_setup *setup)
{
    struct word word = read_variable("CM_OPTIMIZE");
    /* Whoever looks at the compiled code wants there to be some. */
    bool is_looked_at = getenv("CM_JIT_DUMP") || variable_is_on("CM_PERF_MAP");
    if (word_is(word, "first") || (is_looked_at && !word.length))
        setup->flags |= VGPU_SETUP_OPTIMIZE_FIRST;
    else if (word.length && !word_is(word, "hot"))
        return errno_with_message(EINVAL, "CM_OPTIMIZE is \"%s\", but must be hot or first", word.text);
    return 0;
}

/* Returns an index into `engines`, or a negative errno. */
static int choose_engine(const struct vgpu_setup *setup)
{
    struct word word = {setup->engine, (int)strnlen(setup->engine, sizeof setup->engine)};
    if (!word.length && !(word = read_variable("CM_ENGINE")).length)
        return DEFAULT_ENGINE;
    for (int i = 0; i < (int)ARRAY_SIZE(engines); i++)
        if (word_is(word, engines[i].name))
            return i;
    return errno_with_message(EINVAL, "there is no engine \"%.*s\"%s: choose jit, baseline, interp or cuda",
                              word.length, word.text, setup->engine[0] ? "" : " (from CM_ENGINE)");
}

static int start_engine(int kind, struct i915_executor *executor)
{
    if (!executor->engine && !(executor->engine = engines[kind].create(i915_error())))
        return -ENODEV;
    return 0;
}

int i915_executor_start(struct vgpu_file *file, struct i915_executor *executor)
{
    return start_engine(file->setup.flags & VGPU_SETUP_CHECK ? CHECKER : choose_engine(&file->setup),
                        executor);
}

/* Decides whether the file announces its accesses (see coherency.c). That cannot change once the file has
 * objects: earlier accesses would be unknown, or the only current copy might be on the device. */
static int negotiate_host_access(const struct vgpu_file *file, const struct vgpu_engine *engine,
                                 struct vgpu_setup *setup)
{
    bool was_announcing = file->setup.flags & VGPU_SETUP_HOST_ACCESS;
    if (!engine->offload || (file->objects.count && !was_announcing))
        setup->flags &= ~VGPU_SETUP_HOST_ACCESS;
    if (file->objects.count && was_announcing && !(setup->flags & VGPU_SETUP_HOST_ACCESS))
        return errno_with_message(EBUSY, "the file's buffer objects may lie in the memory of the %s",
                                  file->setup.processor);
    return 0;
}

int ioctl_setup(struct vgpu_file *file, void *argument)
{
    struct vgpu_setup setup = *(struct vgpu_setup *)argument;
    uint32_t check = setup.flags & VGPU_SETUP_CHECK;
    int kind = choose_engine(&setup), result;
    if (kind < 0)
        return kind;
    if ((result = read_number("CM_JOBS", 1, VGPU_MAX_JOBS, &setup.jobs)) ||
        (result = read_number("CM_TIMEOUT_MS", 1, UINT32_MAX, &setup.timeout_ms)) ||
        (result = read_number("CM_CHECK", 0, 1, &check)) || (result = read_optimization(&setup)))
        return result;
    if (setup.jobs > VGPU_MAX_JOBS)
        return errno_with_message(EINVAL, "the virtual GPU takes at most %d jobs", VGPU_MAX_JOBS);
    if (check && !report_prepare_checking(file->gpu->report, i915_error()))
        return -EINVAL;
    if (!file->gpu->observer && !observer_create(&file->gpu->observer, i915_error()))
        return -EINVAL;
    if (setup.flags & VGPU_SETUP_PRINT && !file->gpu->timeline &&
        !timeline_open(&file->gpu->timeline, i915_error()))
        fprintf(stderr, "cmrt: %s\n", i915_error()->text);
    setup.flags &= ~VGPU_SETUP_OBSERVED;
    if (check || file->gpu->observer) {
        /* An engine that was asked for and cannot run is an error here too. */
        if (kind != DEFAULT_ENGINE && (result = start_engine(kind, file->gpu->executors[kind])))
            return result;
        kind = check ? CHECKER : INTERPRETER;
        setup.flags |= (check ? VGPU_SETUP_CHECK : 0) | (file->gpu->observer ? VGPU_SETUP_OBSERVED : 0);
        setup.jobs = 1;
    }
    if ((result = start_engine(kind, file->gpu->executors[kind])))
        return result;

    memcpy(setup.engine, engines[kind].name, sizeof setup.engine);
    if (!setup.jobs)
        setup.jobs = MIN(cs_core_count(), VGPU_MAX_JOBS);
    if (!setup.timeout_ms)
        setup.timeout_ms = engines[kind].timeout_ms;
    const struct vgpu_engine *engine = file->gpu->executors[kind]->engine;
    snprintf(setup.processor, sizeof setup.processor, "%s", engine->offload ? engine->processor : "");
    if ((result = negotiate_host_access(file, engine, &setup)))
        return result;
    file->executors = file->gpu->executors[kind];
    *(struct vgpu_setup *)argument = file->setup = setup;
    return 0;
}

int i915_setup_by_default(struct vgpu_file *file)
{
    return file->executors ? 0 : ioctl_setup(file, &(struct vgpu_setup){0});
}
