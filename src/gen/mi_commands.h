/* The fields of the memory interface (MI) commands, which steer the command streamer and reach its registers
 * and memory. commands.h lists the commands and generates their code; packing.h explains the notation.
 *
 * The layouts are in Mesa's genxml/gen8.xml to gen12.xml, and with a description of each command in
 * media-driver's mhw_mi_hwcmd_g12_X.h.
 *
 * A user's batch is non-privileged, and the hardware drops any command of it that uses the global GTT, which
 * is the kernel driver's address space (SKL PRM vol. 6, "User Mode Privileged Commands"). So those bits are
 * refused. */
#pragma once

#include "gen/packing.h"

/* clang-format off */

/* Reasons that several fields share. */
#define GEN_NO_CACHES "the virtual GPU has no caches"
#define GEN_NO_PREEMPTION "preemption changes only when work runs"
#define GEN_ONE_ENGINE "the render engine's registers are remapped to themselves"

/* A GPU address of 48 bits. Drivers fill the rest of its second dword with zeros or with copies of bit 47. */
#define GEN_ADDRESS_FIELDS(F, name, dword, first_bit, kind) \
    F(name,                  dword, first_bit, 48 - (first_bit), kind) \
    F(name##_sign,     (dword) + 1, 16, 16, IGNORED("addresses have 48 bits"))

/* `tag` is the Identification Number. Our HAL uses it to tell the checker the exact bytes of shared local
 * memory of the groups that follow, which an interface descriptor rounds up to a power of two. */
#define GEN_FIELDS_MI_NOOP(F) \
    F(tag,                       0,  0, 22, UINT) \
    F(write_tag,                 0, 22,  1, IGNORED("it goes to NOPID, which a batch cannot read here"))

/* The commands up to the next MI_SET_PREDICATE are skipped if `skip` (enum gen_skip) holds. */
#define GEN_FIELDS_MI_SET_PREDICATE(F) \
    F(skip,                      0,  0,  4, UINT)

/* Wakes the kernel driver, which then finds nothing to do. */
#define GEN_FIELDS_MI_USER_INTERRUPT(F)

/* A point where the batch may be preempted. */
#define GEN_FIELDS_MI_ARB_CHECK(F) \
    F(no_prefetch,               0,  0, GEN_SINCE(12, 1), IGNORED("commands are never fetched ahead")) \
    F(mask,                      0,  8, GEN_SINCE(12, 8), IGNORED("a write mask for `no_prefetch`"))

#define GEN_FIELDS_MI_ARB_ON_OFF(F) \
    F(enable,                    0,  0,  1, IGNORED("the hardware drops the command from a user's batch")) \
    F(allow_lite_restore,        0,  1, GEN_SINCE(11, 1), IGNORED("the same"))

#define GEN_FIELDS_MI_BATCH_BUFFER_END(F) \
    F(end_context,               0,  0, GEN_SINCE(11, 1), REFUSED)

/* Makes a condition with `compare`, combines it with PREDICATE_RESULT, and loads that register with the
 * outcome or its inverse. The three fields are enum gen_predicate_compare, _combine and _load. */
#define GEN_FIELDS_MI_PREDICATE(F) \
    F(compare,                   0,  0,  2, UINT) \
    F(combine,                   0,  3,  2, UINT) \
    F(load,                      0,  6,  2, UINT)

/* Each dword after the header is an ALU_INSTRUCTION. */
#define GEN_FIELDS_MI_MATH(F) \
    F(instruction,               1,  0, 32, UINT)

/* Holds the batch until the dword at `address` stands in the relation `compare` (enum gen_compare) to
 * `value`. With `polls_register`, the address is a register's offset. Without `polls`, the dword is read
 * again only on a signal from another engine. Gen12 may add a SEMAPHORE_TOKEN. */
#define GEN_FIELDS_MI_SEMAPHORE_WAIT(F) \
    F(compare,                   0, 12,  3, UINT) \
    F(polls,                     0, 15,  1, UINT) \
    F(polls_register,            0, 16, GEN_SINCE(9, 1), UINT) \
    F(global_gtt,                0, 22,  1, REFUSED) \
    F(value,                     1,  0, 32, UINT) \
    GEN_ADDRESS_FIELDS(F, address, 2, 2, ADDR)

/* Extra dwords are more data, for the addresses that follow. With `store_qword` it is written in qwords. */
#define GEN_FIELDS_MI_STORE_DATA_IMM(F) \
    F(await_completion,          0, 10, GEN_SINCE(12, 1), IGNORED("each write completes at once")) \
    F(mocs,                      0, 13, GEN_SINCE(12, 8), IGNORED(GEN_NO_CACHES)) \
    F(store_qword,               0, 21,  1, UINT) \
    F(global_gtt,                0, 22,  1, REFUSED) \
    F(core_mode,                 1,  0,  1, REFUSED) \
    GEN_ADDRESS_FIELDS(F, address, 1, 2, ADDR) \
    F(data,                      3,  0, 32, UINT)

/* Extra dwords are further pairs of register and value. `keep_bytes` has a bit for each byte of the registers
 * that is not written. With `engine_relative`, here and below, an offset counts from the engine's first
 * register. */
#define GEN_FIELDS_MI_LOAD_REGISTER_IMM(F) \
    F(keep_bytes,                0,  8,  4, UINT) \
    F(mmio_remap,                0, 17, GEN_SINCE(12, 1), IGNORED(GEN_ONE_ENGINE)) \
    F(engine_relative,           0, 19, GEN_SINCE(11, 1), UINT) \
    F(reg,                       1,  2, 21, ADDR) \
    F(value,                     2,  0, 32, UINT)

/* With `predicated`, it is skipped unless PREDICATE_RESULT is set. */
#define GEN_FIELDS_MI_STORE_REGISTER_MEM(F) \
    F(mmio_remap,                0, 17, GEN_SINCE(12, 1), IGNORED(GEN_ONE_ENGINE)) \
    F(engine_relative,           0, 19, GEN_SINCE(11, 1), UINT) \
    F(predicated,                0, 21,  1, UINT) \
    F(global_gtt,                0, 22,  1, REFUSED) \
    F(reg,                       1,  2, 21, ADDR) \
    GEN_ADDRESS_FIELDS(F, address, 2, 2, ADDR)

#define GEN_FIELDS_MI_LOAD_REGISTER_MEM(F) \
    F(mocs,                      0,  8, GEN_SINCE(12, 8), IGNORED(GEN_NO_CACHES)) \
    F(mmio_remap,                0, 17, GEN_SINCE(12, 1), IGNORED(GEN_ONE_ENGINE)) \
    F(engine_relative,           0, 19, GEN_SINCE(11, 1), UINT) \
    F(add_loop_variable,         0, 20, GEN_SINCE(11, 1), REFUSED) \
    F(asynchronous,              0, 21,  1, IGNORED("each read completes at once")) \
    F(global_gtt,                0, 22,  1, REFUSED) \
    F(reg,                       1,  2, 21, ADDR) \
    GEN_ADDRESS_FIELDS(F, address, 2, 2, ADDR)

#define GEN_FIELDS_MI_LOAD_REGISTER_REG(F) \
    F(mmio_remap,                0, 16, GEN_SINCE(12, 2), IGNORED(GEN_ONE_ENGINE)) \
    F(source_relative,           0, 18, GEN_SINCE(11, 1), UINT) \
    F(destination_relative,      0, 19, GEN_SINCE(11, 1), UINT) \
    F(source,                    1,  2, 21, ADDR) \
    F(destination,               2,  2, 21, ADDR)

/* Copies one dword. */
#define GEN_FIELDS_MI_COPY_MEM_MEM(F) \
    F(mocs,                      0,  8, GEN_SINCE(12, 13), IGNORED(GEN_NO_CACHES)) \
    F(global_gtt,                0, 21,  2, REFUSED) \
    GEN_ADDRESS_FIELDS(F, destination, 1, 2, ADDR) \
    GEN_ADDRESS_FIELDS(F, source,      3, 2, ADDR)

/* Applies `operation` (enum gen_mi_atomic_operation) to 4 << `size` bytes. The opcode repeats the size, in
 * `opcode_size`. The two operands are general registers 0 and 2, or with `is_inline` extra dwords, which
 * alternate between them. With `returns`, the old value goes to general register 4. */
#define GEN_FIELDS_MI_ATOMIC(F) \
    F(operation,                 0,  8,  5, UINT) \
    F(opcode_size,               0, 13,  3, UINT) \
    F(returns,                   0, 16,  1, UINT) \
    F(stall,                     0, 17,  1, IGNORED("each command completes before the next")) \
    F(is_inline,                 0, 18,  1, UINT) \
    F(size,                      0, 19,  2, UINT) \
    F(post_sync,                 0, 21,  1, IGNORED("the work before it has always ended")) \
    F(global_gtt,                0, 22,  1, REFUSED) \
    GEN_ADDRESS_FIELDS(F, address, 1, 2, ADDR)

/* With `predicated`, it is skipped unless PREDICATE_RESULT_1 is set (alloc_noa_wait() in i915's
 * i915_perf.c). */
#define GEN_FIELDS_MI_BATCH_BUFFER_START(F) \
    F(ppgtt,                     0,  8,  1, UINT) \
    F(resource_streamer,         0, 10,  1, REFUSED) \
    F(predicated,                0, 15,  1, UINT) \
    F(add_offset,                0, 16, GEN_BEFORE(11, 1), REFUSED) \
    F(cache_commands,            0, 19, GEN_SINCE(12, 1), IGNORED(GEN_NO_CACHES)) \
    F(position_only_shading,     0, 20, GEN_SINCE(12, 2), REFUSED) \
    F(second_level,              0, 22,  1, UINT) \
    GEN_ADDRESS_FIELDS(F, address, 1, 2, ADDR)

/* The batch continues if the dword at `address` stands in the relation `compare` (enum gen_compare) to
 * `value`, and ends otherwise. With `masked`, memory holds a mask and then the dword, which is ANDed with
 * it. */
#define GEN_FIELDS_MI_CONDITIONAL_BATCH_BUFFER_END(F) \
    F(compare,                   0, 12, GEN_SINCE(12, 3), UINT) \
    F(end_current_level,         0, 18, GEN_SINCE(12, 1), UINT) \
    F(masked,                    0, 19, GEN_SINCE(9, 1), UINT) \
    F(compare_enable,            0, 21,  1, UINT) \
    F(global_gtt,                0, 22,  1, REFUSED) \
    F(value,                     1,  0, 32, UINT) \
    GEN_ADDRESS_FIELDS(F, address, 2, 3, ADDR)

/* `opcode` is an enum gen_alu_opcode. An operand is a general register's number, or an enum
 * gen_alu_operand. */
#define GEN_FIELDS_ALU_INSTRUCTION(F) \
    F(source,                    0,  0, 10, UINT) \
    F(destination,               0, 10, 10, UINT) \
    F(opcode,                    0, 20, 12, UINT)

#define GEN_FIELDS_SEMAPHORE_TOKEN(F) \
    F(token,                     0,  5,  5, IGNORED("it names the wait for a signal, and waits must poll"))

/* clang-format on */

enum gen_compare {
    GEN_COMPARE_GREATER,
    GEN_COMPARE_GREATER_EQUAL,
    GEN_COMPARE_LESS,
    GEN_COMPARE_LESS_EQUAL,
    GEN_COMPARE_EQUAL,
    GEN_COMPARE_NOT_EQUAL,
};

enum gen_skip {
    GEN_SKIP_NEVER,
    GEN_SKIP_IF_RESULT_2_CLEAR,
    GEN_SKIP_IF_RESULT_2_SET,
    GEN_SKIP_IF_RESULT_CLEAR,
    GEN_SKIP_IF_RESULT_SET,
    GEN_SKIP_ALWAYS = 15,
};

enum gen_predicate_compare { GEN_PREDICATE_TRUE, GEN_PREDICATE_FALSE, GEN_PREDICATE_SOURCES_EQUAL };
enum gen_predicate_combine { GEN_PREDICATE_SET, GEN_PREDICATE_AND, GEN_PREDICATE_OR, GEN_PREDICATE_XOR };
enum gen_predicate_load { GEN_PREDICATE_KEEP, GEN_PREDICATE_LOAD = 2, GEN_PREDICATE_LOAD_INVERSE };

enum gen_alu_opcode {
    GEN_ALU_NOOP = 0x000,
    GEN_ALU_LOAD = 0x080,
    GEN_ALU_LOAD_ZERO = 0x081,
    GEN_ALU_ADD = 0x100,
    GEN_ALU_SUB = 0x101,
    GEN_ALU_AND = 0x102,
    GEN_ALU_OR = 0x103,
    GEN_ALU_XOR = 0x104,
    GEN_ALU_STORE = 0x180,
    GEN_ALU_INVERT = 0x400, /* added to a load or store, it inverts all bits of the value */
};

enum gen_alu_operand {
    GEN_ALU_SOURCE_A = 0x20,
    GEN_ALU_SOURCE_B = 0x21,
    GEN_ALU_ACCUMULATOR = 0x31,
    GEN_ALU_ZERO_FLAG = 0x32,
    GEN_ALU_CARRY_FLAG = 0x33,
};

enum gen_mi_atomic_operation {
    GEN_MI_ATOMIC_AND = 1,
    GEN_MI_ATOMIC_OR,
    GEN_MI_ATOMIC_XOR,
    GEN_MI_ATOMIC_MOVE,
    GEN_MI_ATOMIC_INCREMENT,
    GEN_MI_ATOMIC_DECREMENT,
    GEN_MI_ATOMIC_ADD,
    GEN_MI_ATOMIC_SUBTRACT,
    GEN_MI_ATOMIC_REVERSE_SUBTRACT,
    GEN_MI_ATOMIC_SIGNED_MAX,
    GEN_MI_ATOMIC_SIGNED_MIN,
    GEN_MI_ATOMIC_UNSIGNED_MAX,
    GEN_MI_ATOMIC_UNSIGNED_MIN,
    GEN_MI_ATOMIC_COMPARE_WRITE,
    GEN_MI_ATOMIC_PREDECREMENT, /* returns the new value */
};
