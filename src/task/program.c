/* Creates programs, and uploads their segments and code. Buffer objects have fixed GPU addresses, so
 * relocations are applied once, at the upload. */
#include "task/program.h"

#include "device/device.h"
#include "isa_loader/debug.h"
#include "task/binary.h"
#include "task/print_buffer.h"
#include "util/probe.h"
#include "util/wait_notice.h"

#include <stdlib.h>
#include <string.h>

static void free_program(struct object *object)
{
    struct program *program = (struct program *)object;
    for (uint32_t i = 0; program->entries && i < program->isa->kernel_count; i++) {
        hal_code_destroy(program->entries[i].code);
        gem_bo_unref(program->entries[i].private_memory);
    }
    for (uint32_t i = 0; program->segments && i < program->isa->segment_count; i++)
        gem_bo_unref(program->segments[i]);
    object_release(program->print_buffer);
    isa_program_free(program->isa);
    free(program->entries);
    free(program->segments);
    free(program->build_log);
    free(program);
}

const struct object_class program_class = {"program", .free = free_program};

/* A copy of the blob with the segments' addresses in place, which the caller frees. Fails with NULL. */
static uint8_t *relocate(const struct program *program, const struct isa_blob *blob)
{
    uint8_t *bytes = allocate(blob->size, 1);
    if (bytes && blob->bytes)
        memcpy(bytes, blob->bytes, blob->size);
    for (uint32_t i = 0; bytes && i < blob->relocation_count; i++) {
        const struct isa_relocation *relocation = &blob->relocations[i];
        uint64_t address = program->segments[relocation->segment]->address + relocation->addend;
        if (relocation->kind == ISA_RELOCATION_HIGH_32)
            address >>= 32;
        memcpy(bytes + relocation->offset, &address, relocation->kind == ISA_RELOCATION_64 ? 8 : 4);
    }
    return bytes;
}

static bool create_memory(struct device *device, uint64_t size, enum gem_zone zone, struct gem_bo **bo)
{
    struct error error;
    return driver_ok(gem_bo_create(device->gem, MAX(size, 1), zone, bo, &error),
                     CM_SURFACE_ALLOCATION_FAILURE, &error);
}

static bool fill_segment(const struct program *program, const struct isa_blob *contents, struct gem_bo *bo)
{
    if (!contents->size || (!contents->bytes && !contents->relocation_count))
        return true;
    struct error error;
    uint8_t *bytes = relocate(program, contents);
    bool filled = bytes && driver_ok(gem_bo_write(bo, 0, bytes, contents->size, &error), CM_FAILURE, &error);
    free(bytes);
    return filled;
}

/* Segments may point to each other, so all get their addresses first. */
static bool upload_segments(struct program *program)
{
    const struct isa_program *isa = program->isa;
    for (uint32_t i = 0; i < isa->segment_count; i++) {
        enum gem_zone zone = isa->segments[i].kind == ISA_SEGMENT_CODE ? GEM_ZONE_CODE : GEM_ZONE_DATA;
        if (!create_memory(program->object.device, isa_segment_size(&isa->segments[i]), zone,
                           &program->segments[i]))
            return false;
    }
    for (uint32_t i = 0; i < isa->segment_count; i++)
        if (!fill_segment(program, &isa->segments[i].contents, program->segments[i]))
            return false;
    return true;
}

static bool upload_code(struct program *program, const struct isa_kernel *kernel, struct hal_code **code)
{
    struct device *device = program->object.device;
    const struct isa_blob *blob = isa_kernel_code(kernel, device->info->gen);
    struct error error;
    uint8_t *bytes = relocate(program, blob);
    bool uploaded =
        bytes && driver_ok(hal_code_create(device->hal, kernel->name, bytes, blob->size, code, &error),
                           CM_INVALID_GENX_BINARY, &error);
    free(bytes);
    if (uploaded) {
        struct isa_debug described;
        isa_describe_kernel(program->isa, kernel, blob, &described);
        hal_code_describe(*code, &described.debug);
    }
    return uploaded;
}

const struct program_entry *program_prepare(struct program *program, const struct isa_kernel *kernel)
{
    struct device *device = program->object.device;
    struct program_entry *entry = &program->entries[kernel - program->isa->kernels];
    uint64_t private_bytes = (uint64_t)kernel->private_bytes * kernel->simd_size * device->info->thread_ids;
    if (private_bytes && !entry->private_memory &&
        !create_memory(device, private_bytes, GEM_ZONE_DATA, &entry->private_memory))
        return NULL;
    if (!program->print_buffer && isa_kernel_may_print(kernel) &&
        !(program->print_buffer = print_buffer_create(device, &print_layout_opencl, OPENCL_PRINT_BYTES)))
        return NULL;
    return entry->code || upload_code(program, kernel, &entry->code) ? entry : NULL;
}

static bool load(struct program *program, const struct cm_program_params *params)
{
    struct device *device = program->object.device;
    /* Compiling takes seconds. */
    device_unlock(device);
    struct wait_notice notice;
    wait_notice_begin(&notice, device_listener(device),
                      "compiling %s for %s; later runs will find it in the cache",
                      params->path ? params->path : "a program", device->info->gen->name);
    program->isa = binary_obtain(params, device->info, device->info->check, &program->build_log);
    /* Probes take registers, and a few programs cannot have them. */
    bool lacks_probes = !program->isa && device->info->check && program->build_log;
    if (lacks_probes) {
        free(program->build_log);
        program->build_log = NULL;
        program->isa = binary_obtain(params, device->info, false, &program->build_log);
    }
    wait_notice_end(&notice);
    device_relock(device);
    if (program->isa && lacks_probes)
        device_log(device, CM_LOG_WARNING, PROBE_FAILURE);
    if (params->build_log)
        *params->build_log = program->build_log ? strdup(program->build_log) : NULL;
    struct error lack;
    if (program->isa && !isa_program_has_workarounds(program->isa, device->info->gen, &lack))
        device_log(device, CM_LOG_WARNING, lack.text);
    return program->isa &&
           (program->entries = allocate(program->isa->kernel_count, sizeof *program->entries)) &&
           (program->segments = allocate(program->isa->segment_count, sizeof(struct gem_bo *))) &&
           upload_segments(program);
}

cm_status cm_program_create(cm_device *handle, const struct cm_program_params *given_params,
                            cm_program **created)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    struct cm_program_params params;
    if (!device || !given(created, "the place for the program") || !params_read(&params, given_params))
        return status_of(false);
    struct program *program = allocate(1, sizeof *program);
    if (!program)
        return status_of(false);
    object_init(program, &program_class, device);
    if (load(program, &params))
        return status_of(object_publish(program, created));
    object_release(program);
    return status_of(false);
}

cm_status cm_program_destroy(cm_program **program)
{
    return object_destroy(program, &program_class);
}

cm_status cm_program_get_info(cm_program *handle, struct cm_program_info *info)
{
    LOCKED struct program *program = object_lock(handle, &program_class);
    if (!program)
        return status_of(false);
    struct cm_program_info known = {.kind = binary_kind(program->isa),
                                    .kernel_count = program->isa->kernel_count,
                                    .binary = program->isa->bytes,
                                    .binary_size = program->isa->size,
                                    .build_log = program->build_log ? program->build_log : ""};
    return status_of(info_write(info, &known));
}

cm_status cm_program_get_kernel_name(cm_program *handle, uint32_t index, const char **name)
{
    LOCKED struct program *program = object_lock(handle, &program_class);
    if (!program || !given(name, "the place for the name"))
        return status_of(false);
    if (index >= program->isa->kernel_count)
        return status_of(fail_with(CM_INVALID_ARG_INDEX,
                                   "the program has %u kernels, so there is no kernel %u",
                                   program->isa->kernel_count, index));
    *name = program->isa->kernels[index].name;
    return CM_SUCCESS;
}
