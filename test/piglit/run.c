#include "piglit/run.h"

#include "piglit/argument.h"
#include "piglit/header.h"
#include "util/file.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ARGUMENTS = 256, MAX_FILE_BYTES = 16 << 20, UNWRITTEN = 0x5A5A5A5A };

struct test_case {
    cm_device *device;
    const struct header *header;
    size_t section;
    cm_kernel *kernel;
    cm_surface *surfaces[MAX_ARGUMENTS];
    enum match match;
    bool is_too_large;
    struct error reason;
};

static bool succeeded(cm_status status, struct error *error)
{
    return status == CM_SUCCESS || error_set(error, "%s", cm_last_error());
}

static char *read_text(const char *path, struct error *error)
{
    struct file file;
    if (!file_load(path, MAX_FILE_BYTES, &file, error))
        return NULL;
    char *text = strndup((const char *)file.bytes, file.size);
    file_release(&file);
    return text;
}

static cm_status set_sampler(struct test_case *test, const struct argument *argument)
{
    cm_sampler *sampler;
    cm_status status = cm_sampler_create(test->device, &argument->sampler, &sampler);
    if (status != CM_SUCCESS)
        return status;
    status = cm_kernel_set_sampler(test->kernel, argument->index, sampler);
    cm_sampler_destroy(&sampler);
    return status;
}

/* An output starts as a pattern, so that a result of zero must really have been written. */
static cm_status set_surface(struct test_case *test, const struct argument *argument, bool is_input)
{
    cm_surface **surface = &test->surfaces[argument->index];
    cm_status status = CM_SUCCESS;
    if (!*surface) {
        status = argument->kind == ARGUMENT_IMAGE ? cm_surface_create(test->device, &argument->image, surface)
                                                  : cm_buffer_create(test->device, argument->size, surface);
        status = status ? status : cm_surface_fill(*surface, UNWRITTEN, NULL);
    }
    if (!status && is_input)
        status = cm_surface_write(*surface, argument->data, argument->size, NULL);
    return status ? status : cm_kernel_set_surface(test->kernel, argument->index, *surface);
}

static cm_status set_argument(struct test_case *test, const struct argument *argument, bool is_input)
{
    struct cm_arg_info info = {.struct_size = sizeof info};
    cm_status status = cm_kernel_get_arg_info(test->kernel, argument->index, &info);
    if (status != CM_SUCCESS)
        return status;
    if (argument->kind == ARGUMENT_VALUE)
        return cm_kernel_set_arg(test->kernel, argument->index, argument->size, argument->data);
    if (argument->kind == ARGUMENT_SAMPLER)
        return set_sampler(test, argument);
    if (argument->data)
        return set_surface(test, argument, is_input);
    return info.kind == CM_ARG_LOCAL ? cm_kernel_set_local(test->kernel, argument->index, argument->size)
                                     : cm_kernel_set_surface(test->kernel, argument->index, NULL);
}

static cm_status check_argument(struct test_case *test, const struct argument *argument, bool is_input)
{
    if (is_input || !argument->data)
        return CM_SUCCESS;
    uint8_t *result = calloc(1, argument->size);
    struct error difference;
    cm_status status = cm_surface_read(test->surfaces[argument->index], result, argument->size, NULL);
    enum match match = argument_compare(argument, result, &difference);
    if (match > test->match) {
        test->match = match;
        test->reason = difference;
    }
    free(result);
    return status;
}

static bool for_each_argument(struct test_case *test,
                              cm_status (*visit)(struct test_case *, const struct argument *, bool))
{
    const struct section *section = &test->header->sections[test->section];
    bool ok = true;
    for (const struct setting *setting = section->settings;
         ok && setting < section->settings + section->count; setting++) {
        struct argument argument;
        if (strncmp(setting->key, "arg_", 4) != 0)
            continue;
        ok = argument_parse(setting->value, &argument, &test->reason) &&
             succeeded(visit(test, &argument, !strcmp(setting->key, "arg_in")), &test->reason);
        free(argument.data);
    }
    return ok;
}

static void read_numbers(const struct test_case *test, const char *key, const char *fallback,
                         uint32_t *numbers, size_t count)
{
    char *text = (char *)header_get(test->header, test->section, key, fallback);
    for (size_t i = 0; i < count; i++)
        numbers[i] = (uint32_t)strtoul(text, &text, 10);
}

/* Where the test leaves the group's size open, it is the largest that divides the work. */
static struct cm_space_params choose_space(struct test_case *test)
{
    struct cm_space_params space = *cm_space_params(.kind = CM_SPACE_GROUPS);
    struct cm_kernel_info kernel = {.struct_size = sizeof kernel};
    uint32_t global[3], local[3];
    cm_kernel_get_info(test->kernel, &kernel);
    read_numbers(test, "dimensions", "1", &space.dimensions, 1);
    read_numbers(test, "global_size", "1", global, 3);
    read_numbers(test, "local_size", "", local, 3);
    read_numbers(test, "global_offset", "", space.offset, MIN(space.dimensions, 3));
    for (uint32_t i = 0, room = kernel.max_group_size; i < MIN(space.dimensions, 3); i++) {
        uint32_t size = local[i] ? local[i] : kernel.required_group_size[i];
        for (uint32_t guess = MAX(room, 1); !size; guess--)
            size = global[i] % guess ? 0 : guess;
        space.group_size[i] = size;
        space.groups[i] = global[i] / size;
        test->is_too_large |= size > room;
        room /= size;
    }
    return space;
}

static bool launch(struct test_case *test)
{
    const struct cm_space_params space = choose_space(test);
    if (test->is_too_large)
        return error_set(&test->reason, "its groups are larger than the device allows");
    cm_queue *queue = NULL;
    cm_event *event = NULL;
    bool ran = succeeded(cm_queue_create(test->device, &queue), &test->reason) &&
               succeeded(cm_queue_launch(queue, test->kernel, &space, &event), &test->reason) &&
               succeeded(cm_event_wait(event, CM_FOREVER), &test->reason);
    cm_event_destroy(&event);
    cm_queue_destroy(&queue);
    return ran;
}

static enum verdict run_case(struct test_case *test, cm_program *program)
{
    const char *name = header_get(test->header, test->section, "kernel_name", "");
    bool ran = succeeded(cm_kernel_create(program, name, &test->kernel), &test->reason) &&
               for_each_argument(test, set_argument) && launch(test) &&
               for_each_argument(test, check_argument);
    cm_kernel_destroy(&test->kernel);
    for (size_t i = 0; i < MAX_ARGUMENTS; i++)
        if (test->surfaces[i])
            cm_surface_destroy(&test->surfaces[i]);
    if (test->is_too_large)
        return VERDICT_SKIP;
    return !ran || test->match == MATCH_NONE ? VERDICT_FAIL
           : test->match == MATCH_LOOSE      ? VERDICT_LOOSE
                                             : VERDICT_PASS;
}

/* Asks the compiler, with a build that succeeds either way so that it is cached. */
static bool has_extension(cm_device *device, const struct binaries *binaries, const char *name)
{
    char source[256];
    struct cm_program_info info = {.struct_size = sizeof info};
    cm_program *program = NULL;
    snprintf(source, sizeof source, "kernel void a() {}\n#ifdef %s\nkernel void b() {}\n#endif\n", name);
    bool lacks = !binaries_build(binaries, device, source, "", &program) &&
                 !cm_program_get_info(program, &info) && info.kernel_count == 1;
    cm_program_destroy(&program);
    return !lacks;
}

static bool applies(cm_device *device, const struct binaries *binaries, const struct header *header,
                    struct error *reason)
{
    const char *extension = header_get(header, 0, "require_device_extensions", NULL);
    if (header_get(header, 0, "device_regex", NULL))
        return error_set(reason, "it is for another vendor's GPU");
    if (strtoul(header_get(header, 0, "clc_version_max", "12"), NULL, 10) < 12)
        return error_set(reason, "it is for OpenCL C before 1.2");
    return !extension || has_extension(device, binaries, extension) ||
           error_set(reason, "the platform lacks %s", extension);
}

static enum verdict build(cm_device *device, const struct binaries *binaries, const char *path,
                          const char *file, const struct header *header, cm_program **program,
                          struct error *reason)
{
    if (!applies(device, binaries, header, reason))
        return VERDICT_SKIP;
    const char *other_file = header_get(header, 0, "program_source_file", NULL), *slash = strrchr(path, '/');
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, path,
             other_file ? other_file : "");
    char *source = other_file ? read_text(text, reason) : strdup(file);
    if (!source)
        return VERDICT_FAIL;
    bool is_cl2 = strtoul(header_get(header, 0, "clc_version_min", "10"), NULL, 10) >= 20;
    snprintf(text, sizeof text, "%s%s", is_cl2 ? "-cl-std=CL2.0 " : "",
             header_get(header, 0, "build_options", ""));
    cm_status status = binaries_build(binaries, device, source, text, program);
    free(source);

    if (!strcmp(header_get(header, 0, "expect_build_fail", ""), "true"))
        return status == CM_JIT_COMPILE_FAILURE || error_set(reason, "the build did not fail") ? VERDICT_PASS
                                                                                               : VERDICT_FAIL;
    if (succeeded(status, reason))
        return VERDICT_PASS;
    return status == CM_JIT_COMPILE_FAILURE ? VERDICT_SKIP : VERDICT_FAIL;
}

void piglit_run(cm_device *device, const struct binaries *binaries, const char *path, piglit_report *report)
{
    struct error reason = {""};
    char *file = read_text(path, &reason);
    if (!file) {
        report(path, "build", VERDICT_FAIL, reason.text);
        return;
    }
    struct header header = header_parse(file);
    cm_program *program = NULL;
    enum verdict built = build(device, binaries, path, file, &header, &program, &reason);
    if (header.section_count == 1)
        report(path, "build", built, reason.text);
    for (size_t section = 1; !binaries->saves && section < header.section_count; section++) {
        struct test_case test = {.device = device, .header = &header, .section = section, .reason = reason};
        enum verdict verdict = built == VERDICT_PASS ? run_case(&test, program) : built;
        report(path, header_get(&header, section, "name", ""), verdict, test.reason.text);
    }
    cm_program_destroy(&program);
    header_free(&header);
    free(file);
}
