/* Reads a SPIR-V module, and writes a changed copy. An instruction is an array of words: the first holds its
 * length and opcode, and if it makes a value, the next two are that value's type and id. */
#pragma once

#include "compiler/spirv/spirv.h"
#include "util/io.h"
#include "util/macros.h"

#include <stdint.h>

struct words {
    uint32_t *items;
    size_t count, capacity;
};

/* Where a pointer lies in the variable that it came from: the ids of two 32-bit numbers of bytes. They are 0
 * if that is not known, and the size has the value 0 if that shows only at run time. */
struct bounds {
    uint32_t offset, size;
};

/* What is known of one id of the original module. */
struct id {
    const uint32_t *definition;
    bool is_type, is_packed;
    uint32_t bytes, alignment; /* of a type, as OpenCL C lays it out; 0 if it has no layout */

    /* Of a function. The front end wraps each kernel in an entry point that only calls it. */
    bool has_body, is_kernel, is_wrapper, is_called, has_barrier, has_small_groups, writes_shared_number;
    bool uses_sub_groups; /* also of a built-in variable */

    /* Of a variable. */
    bool is_used, starts_written, has_declaration;
    bool escapes;              /* its address is used for more than loads and stores */
    struct bounds held_bounds; /* if it holds a pointer: two more variables, which hold that one's */

    struct bounds bounds; /* of a pointer */
};

struct module {
    const uint32_t *start, *functions, *end;
    struct id *ids;
    uint32_t id_count, next_id;
    uint32_t opencl_set; /* the id of the extended instructions of OpenCL */
    bool has_fence, has_failed;

    /* The copy: new types and constants, new functions, and the changed functions. */
    struct words declarations, helpers, bodies;
    struct words *out;  /* where instructions go now */
    struct words types; /* a copy of every type's instruction, to find it again */
    uint32_t void_type, bool_type, int_type;
    uint32_t report_function, probe_count;
    uint32_t lane_zero; /* in the present function, or 0: see read_zero_of_each_lane() */
};

static inline uint32_t opcode_of(const uint32_t *inst)
{
    return inst[0] & 0xFFFF;
}

static inline uint32_t length_of(const uint32_t *inst)
{
    return inst[0] >> 16;
}

/* A word of an instruction, or 0 past its end. */
static inline uint32_t word_of(const uint32_t *inst, uint32_t index)
{
    return index < length_of(inst) ? inst[index] : 0;
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `inst` is declared here */
#define for_each_inst(inst, from, to) \
    for (const uint32_t *inst = (from); (inst) < (to); (inst) += length_of(inst))

/* Both free nothing: release the module after a failure too. */
bool module_read(struct module *module, struct bytes bytes);
bool module_write(const struct module *module, struct bytes *bytes);
void module_release(struct module *module);

/* These take any number. One that is no id has an empty record, and a definition of no words. */
struct id *id_of(const struct module *module, uint32_t id);
const uint32_t *definition_of(const struct module *module, uint32_t id);
uint32_t type_of(const struct module *module, uint32_t value);
bool is_constant(const struct module *module, uint32_t id, int64_t *value);

/* Of a type. */
enum spirv_storage storage_of(const struct module *module, uint32_t type);
uint32_t pointee_of(const struct module *module, uint32_t type);
uint32_t component_of(const struct module *module, uint32_t type); /* of a vector; else the type itself */
/* The elements of a vector or an array, or the members of a struct; else 0. */
uint32_t member_count(const struct module *module, uint32_t type);
uint32_t member_type(const struct module *module, uint32_t type, uint32_t index);
uint32_t member_offset(const struct module *module, uint32_t type, uint32_t index);

void words_append(struct module *module, struct words *words, const uint32_t *items, size_t count);
void emit_words(struct module *module, enum spirv_op opcode, const uint32_t *operands, size_t count);
uint32_t emit_value_words(struct module *module, enum spirv_op opcode, uint32_t type,
                          const uint32_t *operands, size_t count);
uint32_t find_type_words(struct module *module, enum spirv_op opcode, const uint32_t *operands, size_t count);

/* Two arguments: an array and its length. The words are evaluated once, in no fixed order. */
#define WORD_LIST(...) \
    (const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)
#define EMIT(module, opcode, ...) emit_words(module, opcode, WORD_LIST(__VA_ARGS__))
/* Returns the new value's id. */
#define VALUE(module, opcode, type, ...) emit_value_words(module, opcode, type, WORD_LIST(__VA_ARGS__))
/* Declares the type unless the module has it. */
#define TYPE(module, opcode, ...) find_type_words(module, opcode, WORD_LIST(__VA_ARGS__))

static inline uint32_t new_id(struct module *module)
{
    return module->next_id++;
}

static inline void emit_label(struct module *module, uint32_t label)
{
    emit_words(module, OP_LABEL, &label, 1);
}

uint32_t constant(struct module *module, uint32_t number); /* of `int_type` */
uint32_t null_constant(struct module *module, uint32_t type);
/* An integer of `from_bytes`, as one of `to_bytes`. */
uint32_t resize_integer(struct module *module, uint32_t value, uint32_t from_bytes, uint32_t to_bytes);
/* A 32-bit integer as a number or a vector of another type, in which all its bits reach every component. */
uint32_t spread(struct module *module, uint32_t value, uint32_t type);

/* Starts a function that is to be inlined, and returns its id. Instructions go there until it is ended. */
uint32_t begin_helper(struct module *module, const uint32_t *types, size_t count, uint32_t *parameters);
void end_helper(struct module *module);
