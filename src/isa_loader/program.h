/* The one description of a program and its kernels, whichever container they came from. */
#pragma once

#include "gen/platform.h"
#include "util/error.h"
#include "util/source_line.h"

#include <stddef.h>
#include <stdint.h>

#define ISA_MAX_PROGRAM_BYTES (256u << 20)
#define ISA_MAX_KERNELS 4096u
#define ISA_MAX_ARGS 255u
#define ISA_MAX_SCRATCH_BYTES (2u << 20)
#define ISA_GRF_BYTES 32u
#define ISA_REGISTER_FILE_BYTES (128u * ISA_GRF_BYTES)
#define ISA_NO_INDEX (-1)

enum isa_format { ISA_FORMAT_CISA, ISA_FORMAT_ZEBIN };

enum isa_arg_kind {
    ISA_ARG_VALUE,
    ISA_ARG_SURFACE, /* CM: any kind of surface, or an array of size / 4 of them */
    ISA_ARG_BUFFER,
    ISA_ARG_IMAGE,
    ISA_ARG_SAMPLER,
    ISA_ARG_LOCAL,
    ISA_ARG_VME,
};

enum isa_access { ISA_ACCESS_READ_WRITE, ISA_ACCESS_READ, ISA_ACCESS_WRITE };

enum isa_image_shape { ISA_IMAGE_2D, ISA_IMAGE_3D, ISA_IMAGE_1D, ISA_IMAGE_1D_ARRAY, ISA_IMAGE_2D_ARRAY };

/* An argument that the caller sets. Where it goes is told by the fields that name it. */
struct isa_arg {
    const char *name, *type_name; /* empty when unknown, never NULL */
    enum isa_arg_kind kind;
    enum isa_access access;
    uint32_t size;            /* of a value, or of a CM kernel's array of indexes */
    int32_t fixed_index;      /* its binding table entry or sampler, or ISA_NO_INDEX */
    uint32_t local_alignment; /* ISA_ARG_LOCAL */
    bool media_block;         /* an image whose surface state must count its width in dwords */
    enum isa_image_shape image_shape;
};

enum isa_field_kind {
    /* Made from the argument `arg`. */
    ISA_FIELD_VALUE,         /* its bytes from `source_offset`; `size` can pass its end */
    ISA_FIELD_BINDING_INDEX, /* a dword per surface: the binding table entry that the runtime chose */
    ISA_FIELD_SAMPLER_INDEX, /* the same for samplers */
    ISA_FIELD_BUFFER_ADDRESS,
    ISA_FIELD_BUFFER_OFFSET,
    ISA_FIELD_BUFFER_SIZE,
    ISA_FIELD_LOCAL_OFFSET, /* counted from the end of the kernel's `slm_bytes` */
    ISA_FIELD_IMAGE_WIDTH,
    ISA_FIELD_IMAGE_HEIGHT,
    ISA_FIELD_IMAGE_DEPTH,
    ISA_FIELD_IMAGE_ARRAY_SIZE,
    ISA_FIELD_IMAGE_CHANNEL_ORDER, /* this and the next as OpenCL's enumerators */
    ISA_FIELD_IMAGE_CHANNEL_TYPE,
    ISA_FIELD_SAMPLER_ADDRESS,    /* enum isa_address_mode */
    ISA_FIELD_SAMPLER_NORMALIZED, /* 8 or 0 */
    ISA_FIELD_SAMPLER_SNAP,

    /* Made from the space: up to three dwords each. */
    ISA_FIELD_GROUP_SIZE, /* in work items, which for a CM kernel are threads */
    ISA_FIELD_GROUP_COUNT,
    ISA_FIELD_GLOBAL_SIZE,
    ISA_FIELD_GLOBAL_OFFSET,
    ISA_FIELD_WORK_DIMENSIONS,
    ISA_FIELD_LOCAL_ID, /* CM: the thread's place in its group, and so different for each thread */

    /* Made by the runtime. */
    ISA_FIELD_PRIVATE_ADDRESS,
    ISA_FIELD_PRINTF_ADDRESS,
    ISA_FIELD_CONSTANTS_ADDRESS,     /* of the program's ISA_SEGMENT_CONSTANT; 0 if it has none */
    ISA_FIELD_GLOBALS_ADDRESS,       /* the same for ISA_SEGMENT_GLOBAL */
    ISA_FIELD_IMPLICIT_ARGS_ADDRESS, /* see task/implicit_args.h */
    ISA_FIELD_SCOREBOARD_INDEX,      /* binding table entry of the software scoreboard */
    ISA_FIELD_DEPENDENCY_VECTORS,
    ISA_FIELD_DEPENDENCY_COUNT,
};

/* A part of a thread's registers that must be filled before it starts. It lies within the register file. */
struct isa_field {
    enum isa_field_kind kind;
    uint32_t offset; /* in the register file for both containers: 32 is r1.0 */
    uint32_t size;
    int32_t arg; /* ISA_NO_INDEX when it is not made from one */
    uint32_t source_offset;
};

enum isa_address_mode {
    ISA_ADDRESS_NONE,
    ISA_ADDRESS_BORDER,
    ISA_ADDRESS_EDGE,
    ISA_ADDRESS_REPEAT,
    ISA_ADDRESS_MIRROR,
};

/* A sampler that the kernel's source declares as a constant. */
struct isa_sampler {
    uint32_t index;
    enum isa_address_mode address_mode;
    bool linear, normalized;
};

enum isa_relocation_kind { ISA_RELOCATION_64, ISA_RELOCATION_LOW_32, ISA_RELOCATION_HIGH_32 };

/* Overwrites the bytes at `offset` with the GPU address of byte `addend` of the program's segment `segment`.
 */
struct isa_relocation {
    enum isa_relocation_kind kind;
    uint32_t offset;
    uint32_t segment;
    uint64_t addend;
};

/* Bytes that go to GPU memory, and the patches to make once the program's segments have addresses. */
struct isa_blob {
    const uint8_t *bytes; /* NULL for zeros */
    uint32_t size;
    struct isa_relocation *relocations;
    uint32_t relocation_count;
    const struct source_line *lines; /* of code that was built with -g */
    uint32_t line_count;
};

enum isa_segment_kind {
    ISA_SEGMENT_CONSTANT,
    ISA_SEGMENT_GLOBAL,
    ISA_SEGMENT_STRINGS, /* printf's formats among them */
    ISA_SEGMENT_CODE,    /* functions that several kernels call */
};

/* Memory that a program's kernels share. */
struct isa_segment {
    enum isa_segment_kind kind;
    struct isa_blob contents;
    uint32_t zero_bytes; /* follow the contents */
};

static inline uint32_t isa_segment_size(const struct isa_segment *segment)
{
    return segment->contents.size + segment->zero_bytes;
}

/* A binding table entry through which a kernel's code reaches a segment. */
struct isa_segment_binding {
    enum isa_segment_kind kind;
    uint32_t index;
};

struct isa_binary {
    uint8_t platform; /* as gen_info's cisa_platform, in a zebin too */
    struct isa_blob code;
};

struct isa_kernel {
    const char *name;
    struct isa_binary *binaries;
    struct isa_arg *args;
    struct isa_field *fields;
    struct isa_sampler *samplers;
    struct isa_segment_binding segment_bindings[2]; /* at most the constants and the globals */
    uint32_t binary_count, arg_count, field_count, sampler_count, segment_binding_count;

    uint32_t simd_size;              /* work items in a thread: 1 for a CM kernel */
    uint32_t local_id_bytes;         /* OpenCL: per-lane ids at r1 (x, y, z: a third each); 0 for none */
    uint32_t payload_start;          /* where the fields begin in the register file, on a register */
    uint32_t payload_end;            /* and where they end, rounded up to a register */
    uint32_t required_group_size[3]; /* zeros for any */

    uint32_t slm_bytes;     /* shared local memory, less that of arguments */
    uint32_t scratch_bytes; /* per thread */
    uint32_t private_bytes; /* per work item, at ISA_FIELD_PRIVATE_ADDRESS */
    bool uses_barrier;      /* a CM kernel counts as using one unless it says otherwise */
    bool has_visa;
    bool has_source_names; /* a CM kernel's arguments are named as in the source, not like "T6" */

    /* Of a CM kernel: its body up to the vISA, and where the inputs begin in that. */
    struct {
        const uint8_t *bytes;
        uint32_t size, inputs_at;
    } cisa_tables;
};

/* The kernels as they were built for one platform. */
struct isa_variant {
    struct isa_kernel *kernels;
    uint32_t kernel_count;
};

struct isa_program {
    enum isa_format format;
    unsigned version_major, version_minor;
    const struct gen_info *target; /* of a zebin: the platform or variant that it was compiled for */
    const uint8_t *bytes;          /* the program's own copy of the container */
    size_t size;
    struct isa_kernel *kernels;
    struct isa_segment *segments;
    uint32_t kernel_count, segment_count;
    /* Of a CISA program. `kernels` are those of one variant, but list the binaries of all. */
    struct isa_variant *variants;
    uint32_t variant_count;
    struct source_text source; /* see isa_program_keep_source() */
    struct isa_allocation *allocations;
};

/* Copies and checks a container. Returns NULL when it fails, with errno ENOMEM, E2BIG for a CM kernel with
 * too many arguments, or EINVAL. */
struct isa_program *isa_program_load(const void *bytes, size_t size, struct error *error);
void isa_program_free(struct isa_program *program);

/* Makes `kernels` those of the variant for `gen`, if there is one, and finds the scratch memory that their
 * code for it needs. Call it before that code is used. */
void isa_program_choose_variant(struct isa_program *program, const struct gen_info *gen);

/* Succeeds when every kernel has code that `gen` can run; else the message says what it has, or lacks. */
bool isa_program_require(const struct isa_program *program, const struct gen_info *gen, struct error *error);

/* Succeeds unless a zebin was compiled for another variant of the platform, without a workaround that `gen`
 * needs. */
bool isa_program_has_workarounds(const struct isa_program *program, const struct gen_info *gen,
                                 struct error *error);

/* The name of a binary's platform: gen_info's where we support it. `buffer` serves an unknown id. */
#define ISA_PLATFORM_NAME_BYTES 8
const char *isa_platform_name(uint8_t id, char buffer[static ISA_PLATFORM_NAME_BYTES]);

/* These return NULL when there is none. */
const struct isa_kernel *isa_program_find_kernel(const struct isa_program *program, const char *name);
const struct isa_blob *isa_kernel_binary(const struct isa_kernel *kernel, uint8_t platform);
const struct isa_field *isa_kernel_find_field(const struct isa_kernel *kernel, enum isa_field_kind kind);
/* The code to run on `gen`: its own, or else its sibling's if that keeps its restrictions. */
const struct isa_blob *isa_kernel_code(const struct isa_kernel *kernel, const struct gen_info *gen);

/* What a message calls a CM kernel's argument: its name in the source, or else its number, which is put in
 * `number`. */
#define ISA_ARG_NUMBER_BYTES sizeof "255"
const char *isa_arg_label(const struct isa_kernel *kernel, uint32_t index,
                          char number[static ISA_ARG_NUMBER_BYTES]);

bool isa_kernel_may_print(const struct isa_kernel *kernel);

/* The index of the program's first segment of that kind, or ISA_NO_INDEX. */
int32_t isa_program_find_segment(const struct isa_program *program, enum isa_segment_kind kind);

/* For the loaders: zeroed memory and strings that live as long as the program. NULL sets `error`. */
void *isa_program_allocate(struct isa_program *program, size_t count, size_t size, struct error *error);
const char *isa_program_copy_string(struct isa_program *program, const char *text, size_t length,
                                    struct error *error);
bool isa_out_of_memory(struct error *error);
