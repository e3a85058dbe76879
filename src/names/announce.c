/* Describes each kernel of a binary as the runtime does its own, and passes that to the node's GPU with the
 * kernel's code. All files of the node share one GPU, so any file will do. */
#include "isa_loader/debug.h"
#include "names/kernels_debug.h"
#include "names/names.h"
#include "names/patch_tokens.h"
#include "util/variable.h"
#include "vgpu/node/tree.h"
#include "vgpu/vgpu.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define NODE_PATH "/dev/dri/renderD128"

static int compare_offsets(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void announce_kernel(int node, const struct isa_program *program, const struct isa_kernel *kernel,
                            const struct isa_blob *blob, uint64_t address)
{
    struct isa_debug *described = malloc(sizeof *described);
    uint32_t *patched = calloc(2 * (size_t)blob->relocation_count + 1, sizeof *patched);
    struct vgpu_code code = {blob->bytes, blob->size, 0, patched, address};
    for (uint32_t i = 0; patched && i < blob->relocation_count; i++) {
        patched[code.patched_count++] = blob->relocations[i].offset;
        if (blob->relocations[i].kind == ISA_RELOCATION_64)
            patched[code.patched_count++] = blob->relocations[i].offset + 4;
    }
    if (described && patched) {
        qsort(patched, code.patched_count, sizeof *patched, compare_offsets);
        isa_describe_kernel(program, kernel, blob, described);
        ioctl(node, VGPU_IOCTL_NAME,
              &(struct vgpu_name){.kernel = kernel->name, .debug = &described->debug, .code = &code});
    }
    free(patched);
    free(described);
}

static void announce_program(int node, struct isa_program *program, const struct names_program *given)
{
    const struct gen_info *gen = gen_find(variable_text(NODE_PLATFORM_VARIABLE, "skl"));
    struct error ignored;
    if (program->format == ISA_FORMAT_CISA && program->bytes && gen)
        isa_program_choose_variant(program, gen);
    if (given->debug_data)
        kernels_debug_load(program, given->debug_data, given->debug_size, &ignored);
    program->source = given->source;
    for (const struct isa_kernel *kernel = program->kernels;
         kernel < program->kernels + program->kernel_count; kernel++) {
        uint64_t address = given->find_address ? given->find_address(given->context, kernel->name) : 0;
        const struct isa_blob *code = kernel->binary_count == 1 ? &kernel->binaries->code
                                      : gen                     ? isa_kernel_code(kernel, gen)
                                                                : NULL;
        if (code && code->bytes)
            announce_kernel(node, program, kernel, code, address);
    }
}

/* Without the node, that path would be a real GPU's. */
__attribute__((visibility("default"))) void cmrt_names_announce(const struct names_program *given)
{
    struct error ignored;
    if (!variable_text(NODE_ROOT_VARIABLE, NULL) || !given->binary)
        return;
    struct isa_program *program = patch_tokens_load(given->binary, given->size);
    if (!program)
        program = isa_program_load(given->binary, given->size, &ignored);
    int node = program ? open(NODE_PATH, O_RDWR | O_CLOEXEC) : -1;
    if (node >= 0) {
        announce_program(node, program, given);
        close(node);
    }
    isa_program_free(program);
}
