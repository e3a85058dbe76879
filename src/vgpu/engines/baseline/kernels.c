/* Makes and keeps the baseline's kernels. Decoding takes longer than a small dispatch, so an engine keeps
 * those that it has used last. They are matched by their bytes, since the same address may later hold other
 * code. */
#include "util/variable.h"
#include "vgpu/engines/baseline/steps.h"

#include <stdlib.h>
#include <strings.h>

/* An instruction takes about 400 bytes here. */
enum { MAX_KEPT_KERNELS = 256, MAX_KEPT_INSTRUCTIONS = 1 << 17 };

/* With CM_CPU, a level of the x86-64 ABI limits the baseline as it does the JIT. */
static void choose_instruction_set(struct baseline_kernel *kernel)
{
    kernel->advance = baseline_advance_portable;
#ifdef __x86_64__
    const char *level = variable_text("CM_CPU", "native");
    bool is_held_back = !strcasecmp(level, "x86-64") || !strcasecmp(level, "x86-64-v2");
    if (!is_held_back && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        kernel->advance = baseline_advance_avx2;
#endif
}

baseline_one_step *baseline_choose_one_step(void)
{
#ifdef __x86_64__
    struct baseline_kernel kernel;
    choose_instruction_set(&kernel);
    if (kernel.advance == baseline_advance_avx2)
        return baseline_advance_avx2_one_step;
#endif
    return baseline_advance_portable_one_step;
}

static void destroy_kernel(struct baseline_kernel *kernel)
{
    eu_program_finish(&kernel->program);
    free(kernel->steps);
    free(kernel->code);
    free(kernel);
}

static struct baseline_kernel *create_kernel(const struct vgpu_dispatch *dispatch, struct error *error)
{
    struct eu_program program;
    if (!eu_program_decode(dispatch->gen, dispatch->code, dispatch->code_limit, &program, error))
        return NULL;
    struct baseline_kernel *kernel = malloc(sizeof *kernel);
    struct step *steps = reallocarray(NULL, program.count, sizeof *steps);
    uint8_t *code = malloc(program.size_bytes);
    if (!kernel || !steps || !code) {
        free(kernel);
        free(steps);
        free(code);
        eu_program_finish(&program);
        error_set(error, "out of memory for the kernel's code");
        return NULL;
    }
    *kernel = (struct baseline_kernel){program, memcpy(code, dispatch->code, program.size_bytes), steps};
    baseline_plan(&kernel->program, steps);
    choose_instruction_set(kernel);
    for (const struct eu_inst *inst = program.insts; inst < program.insts + program.count; inst++)
        kernel->may_yield |= eu_goes_back(inst) || eu_branch_of(inst).distance ||
                             (inst->op == EU_OP_SEND && inst->send.sfid == GEN_SFID_GATEWAY);
    return kernel;
}

static void destroy_list(struct baseline_kernel **link)
{
    while (*link) {
        struct baseline_kernel *kernel = *link;
        *link = kernel->next;
        destroy_kernel(kernel);
    }
}

static void make_room(struct baseline_kernel **link)
{
    for (uint32_t kernels = 0, instructions = 0;
         *link && kernels < MAX_KEPT_KERNELS && instructions < MAX_KEPT_INSTRUCTIONS; link = &(*link)->next) {
        kernels++;
        instructions += (*link)->program.count;
    }
    destroy_list(link);
}

static bool is_code_of(const struct baseline_kernel *kernel, const struct vgpu_dispatch *dispatch)
{
    return kernel->program.gen == dispatch->gen && kernel->program.size_bytes <= dispatch->code_limit &&
           !memcmp(kernel->code, dispatch->code, kernel->program.size_bytes);
}

const struct baseline_kernel *baseline_kernels_find(struct baseline_kernels *kernels,
                                                    const struct vgpu_dispatch *dispatch, struct error *error)
{
    struct baseline_kernel **link = &kernels->first;
    while (*link && !is_code_of(*link, dispatch))
        link = &(*link)->next;
    struct baseline_kernel *kernel = *link;
    if (kernel) {
        *link = kernel->next;
    } else {
        make_room(&kernels->first);
        if (!(kernel = create_kernel(dispatch, error)))
            return NULL;
    }
    kernel->next = kernels->first;
    kernels->first = kernel;
    return kernel;
}

void baseline_kernels_clear(struct baseline_kernels *kernels)
{
    destroy_list(&kernels->first);
}
