/* A kernel object: one entry point of a program, with the arguments, space and bindings that the
 * application has set on it. An enqueue copies these, so they may be changed for the next one at once. */
#pragma once

#include "task/program.h"
#include "task/sampler.h"

enum {
    MAX_CM_ARG_BYTES = 2016,
    MAX_KERNEL_CODE_BYTES = 4 << 20, /* what the virtual GPU decodes */
    STATIC_BUFFER_COUNT = 4,
    PRINT_STATIC_BUFFER = 1,
    BINDING_END = 240, /* the entries from here on have special meanings */
};

/* The first binding table index for a CM kernel's arguments. CM's compiler reserves those below it. */
static inline uint32_t first_binding(const struct gen_info *gen)
{
    return gen->ver == 8 ? 1 : 8;
}

/* A static buffer is one that CM code reaches at a reserved index, without an argument. */
static inline uint32_t static_buffer_binding(const struct gen_info *gen, uint32_t slot)
{
    return (gen->ver == 8 ? 243 : 1) + slot;
}

/* A value is stored as its bytes, a surface as its handle (it is looked up at each enqueue), a sampler as a
 * struct sampler_value, and local memory as a uint32_t size. */
struct argument {
    uint32_t offset, size; /* of the stored form, in the kernel's `values` */
    uint32_t count;        /* of surfaces or samplers */
    bool is_set, read_only;
    /* If it is set per thread: the stored form for each thread, then a flag for each that is set. */
    uint8_t *thread_values;
    uint32_t threads_set;
};

/* Surfaces and samplers that the application has bound at indexes which the kernel's code has built in. */
struct fixed_bindings {
    cm_surface *surfaces[BINDING_END];
    struct sampler_value samplers[HAL_MAX_SAMPLERS];
    uint32_t sampler_mask;
};

struct kernel {
    struct object object;
    struct program *program; /* retained */
    const struct isa_kernel *isa;
    const struct program_entry *entry;

    struct argument *args;
    uint8_t *values;
    uint32_t values_size;
    uint32_t cursor; /* the argument that the next cm_kernel_put_*() sets */

    struct space *space; /* retained */
    uint32_t thread_count;
    cm_surface *static_buffers[STATIC_BUFFER_COUNT];
    struct fixed_bindings *fixed; /* NULL until there is one */
};

extern const struct object_class kernel_class;

static inline bool kernel_is_opencl(const struct kernel *kernel)
{
    return kernel->program->isa->format == ISA_FORMAT_ZEBIN;
}

static inline bool arg_is_surface(const struct isa_arg *arg)
{
    return arg->kind == ISA_ARG_SURFACE || arg->kind == ISA_ARG_BUFFER || arg->kind == ISA_ARG_IMAGE;
}

static inline size_t argument_thread_bytes(const struct kernel *kernel, const struct argument *argument)
{
    return (size_t)kernel->thread_count * (argument->size + 1);
}

/* Gives a new kernel its arguments, all unset. */
bool arguments_init(struct kernel *kernel);
void arguments_forget_threads(struct kernel *kernel);

/* Puts the names of the kernel and the argument before the last failure's message, and is false. */
bool fail_in_argument(const struct kernel *kernel, uint32_t index);

/* Fails for an OpenCL kernel, with a message that only CM kernels have `what`. */
bool kernel_check_is_cm(const struct kernel *kernel, const char *what);
