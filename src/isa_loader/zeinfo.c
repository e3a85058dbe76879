/* Reads the list of kernels in .ze_info, and for each its execution environment, private memory and constant
 * samplers. The format is specified in IGC's IGC/ZEBinWriter/zebin/spec/zeinfo.md. */
#include "isa_loader/zeinfo.h"

#include "isa_loader/zeinfo_args.h"

#include <stdlib.h>
#include <string.h>

/* Holds the functions that have addresses, and is not for launching. */
#define PSEUDO_KERNEL "Intel_Symbol_Table_Void_Program"

enum {
    MAX_ENTRIES = ISA_MAX_KERNELS + 1,
    MAX_LOCAL_BYTES = 64 << 10,
    MAX_PRIVATE_BYTES = 16 << 20,
    MAX_GROUP_SIDE = 1 << 16,
};

static const char *const address_modes[] = {
    [ISA_ADDRESS_NONE] = "none",     [ISA_ADDRESS_BORDER] = "clamp_border", [ISA_ADDRESS_EDGE] = "clamp_edge",
    [ISA_ADDRESS_REPEAT] = "repeat", [ISA_ADDRESS_MIRROR] = "mirror",
};

/* A kernel's two entries. */
struct entry {
    const yaml_node_t *node, *misc;
};

static bool read_environment(struct document *document, const yaml_node_t *node, struct isa_kernel *kernel)
{
    const yaml_node_t *environment = document_find(document, node, "execution_env");
    const yaml_node_t *sides = document_list(document, environment, "required_work_group_size", 3);
    for (uint32_t i = 0; i < 3 && document_length(sides); i++)
        kernel->required_group_size[i] = i < document_length(sides)
                                             ? document_to_number(document, document_item(document, sides, i),
                                                                  "a group's side", MAX_GROUP_SIDE)
                                             : 1;
    kernel->uses_barrier = document_number(document, environment, "barrier_count", 1);
    kernel->slm_bytes = document_number(document, environment, "slm_size", MAX_LOCAL_BYTES);
    kernel->simd_size = document_number(document, environment, "simd_size", UINT32_MAX);
    document_number(document, environment, "grf_count", ISA_REGISTER_FILE_BYTES / ISA_GRF_BYTES);
    return kernel->simd_size == 8 || kernel->simd_size == 16 || kernel->simd_size == 32 ||
           document_fail(document, node, "simd_size is %u, not 8, 16 or 32", kernel->simd_size);
}

static bool read_memory(struct document *document, const yaml_node_t *node, struct isa_kernel *kernel)
{
    const yaml_node_t *list = document_list(document, node, "per_thread_memory_buffers", 3);
    for (uint32_t i = 0; i < document_length(list); i++) {
        const yaml_node_t *buffer = document_item(document, list, i);
        const char *type = document_text(document, buffer, "type");
        if (!strcmp(type, "scratch")) {
            kernel->scratch_bytes +=
                document_number(document, buffer, "size", ISA_MAX_SCRATCH_BYTES - kernel->scratch_bytes);
        } else if (!strcmp(type, "global")) {
            uint32_t bytes = document_number(document, buffer, "size", MAX_PRIVATE_BYTES);
            kernel->private_bytes = document_flag(document, buffer, "is_simt_thread")
                                        ? bytes
                                        : DIV_ROUND_UP(bytes, kernel->simd_size);
        } else {
            return document_fail(document, buffer, "private memory of type \"%.40s\" is not implemented",
                                 type);
        }
    }
    return true;
}

static bool read_sampler(struct document *document, const yaml_node_t *node, struct isa_sampler *sampler)
{
    sampler->index = document_number(document, node, "sampler_index", ZEINFO_MAX_SAMPLER);
    sampler->linear = document_is(document, node, "filtermode", "linear");
    sampler->normalized = document_flag(document, node, "normalized");
    for (sampler->address_mode = 0; sampler->address_mode < ARRAY_SIZE(address_modes);
         sampler->address_mode++)
        if (document_is(document, node, "addrmode", address_modes[sampler->address_mode]))
            return true;
    return document_fail(document, node, "a constant sampler has an unknown addrmode");
}

static bool read_samplers(struct document *document, const yaml_node_t *node, struct isa_program *program,
                          struct isa_kernel *kernel)
{
    const yaml_node_t *list = document_list(document, node, "inline_samplers", ZEINFO_MAX_SAMPLER + 1);
    kernel->sampler_count = document_length(list);
    kernel->samplers =
        isa_program_allocate(program, kernel->sampler_count, sizeof *kernel->samplers, document->error);
    for (uint32_t i = 0; kernel->samplers && i < kernel->sampler_count; i++)
        read_sampler(document, document_item(document, list, i), &kernel->samplers[i]);
    return kernel->samplers && !document->failed;
}

static int compare_kernels(const void *first, const void *second)
{
    return strcmp((*(struct isa_kernel *const *)first)->name, (*(struct isa_kernel *const *)second)->name);
}

struct isa_kernel *zeinfo_find_kernel(const struct isa_program *program, struct isa_kernel **by_name,
                                      const char *name)
{
    const struct isa_kernel *wanted = &(struct isa_kernel){.name = name};
    struct isa_kernel **found =
        bsearch(&wanted, by_name, program->kernel_count, sizeof *by_name, compare_kernels);
    return found ? *found : NULL;
}

static bool name_kernels(struct document *document, const yaml_node_t *list, struct isa_program *program,
                         struct isa_kernel **by_name, struct entry *entries)
{
    for (uint32_t i = 0; i < document_length(list); i++) {
        const yaml_node_t *node = document_item(document, list, i);
        const char *name = document_text(document, node, "name");
        if (!*name)
            return document_fail(document, node, "a kernel has no name");
        if (!strcmp(name, PSEUDO_KERNEL))
            continue;
        struct isa_kernel *kernel = &program->kernels[program->kernel_count];
        if (!(kernel->name = isa_program_copy_string(program, name, strlen(name), document->error)))
            return false;
        entries[program->kernel_count].node = node;
        by_name[program->kernel_count++] = kernel;
    }
    qsort(by_name, program->kernel_count, sizeof *by_name, compare_kernels);
    for (uint32_t i = 1; i < program->kernel_count; i++)
        if (!compare_kernels(&by_name[i - 1], &by_name[i]))
            return document_fail(document, list, "two kernels are called %s", by_name[i]->name);
    return true;
}

static bool read_version(struct document *document, const yaml_node_t *root, struct isa_program *program)
{
    const char *version = document_text(document, root, "version");
    if (strncmp(version, "1.", 2) != 0)
        return document_fail(document, root, "version \"%.20s\" is not supported, only 1.x", version);
    program->version_major = 1;
    program->version_minor = (unsigned)strtoul(version + 2, NULL, 10);
    return true;
}

static bool read_kernels(struct document *document, struct isa_program *program, struct isa_kernel ***by_name)
{
    const yaml_node_t *root = yaml_document_get_root_node(&document->tree);
    if (!read_version(document, root, program))
        return false;
    const yaml_node_t *kernels = document_list(document, root, "kernels", MAX_ENTRIES);
    const yaml_node_t *misc = document_list(document, root, "kernels_misc_info", MAX_ENTRIES);
    uint32_t count = document_length(kernels);
    struct entry *entries = isa_program_allocate(program, count, sizeof *entries, document->error);
    program->kernels = isa_program_allocate(program, count, sizeof *program->kernels, document->error);
    *by_name = isa_program_allocate(program, count, sizeof **by_name, document->error);
    if (!entries || !program->kernels || !*by_name ||
        !name_kernels(document, kernels, program, *by_name, entries))
        return false;

    for (uint32_t i = 0; i < document_length(misc); i++) {
        const yaml_node_t *node = document_item(document, misc, i);
        const struct isa_kernel *kernel =
            zeinfo_find_kernel(program, *by_name, document_text(document, node, "name"));
        if (kernel)
            entries[kernel - program->kernels].misc = node;
    }
    for (uint32_t i = 0; i < program->kernel_count && !document->failed; i++) {
        struct isa_kernel *kernel = &program->kernels[i];
        const yaml_node_t *node = entries[i].node;
        if (!read_environment(document, node, kernel) || !read_memory(document, node, kernel) ||
            !read_samplers(document, node, program, kernel) ||
            !zeinfo_read_args(document, node, entries[i].misc, program, kernel))
            return error_wrap(document->error, "kernel %s", kernel->name);
    }
    return !document->failed;
}

bool zeinfo_load(struct isa_program *program, const uint8_t *text, size_t size, struct isa_kernel ***by_name,
                 struct error *error)
{
    struct document document;
    if (size > ZEINFO_MAX_BYTES)
        return error_set(error, "it has %zu bytes: the limit is %d", size, ZEINFO_MAX_BYTES);
    if (!document_open(&document, text, size, error))
        return false;
    bool loaded = read_kernels(&document, program, by_name);
    document_close(&document);
    return loaded;
}
