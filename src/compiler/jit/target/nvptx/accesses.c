/* The lane functions (see primitives.c) that access memory, and how to recognise their calls afterwards. */
#include "compiler/jit/target/nvptx/accesses.h"

#include "compiler/jit/target/nvptx/entry.h"
#include "compiler/jit/target/nvptx/primitives.h"
#include "compiler/jit/target/nvptx/warp.h"
#include "vgpu/engines/jit_abi/cuda_launch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LOAD_PREFIX "load_"
#define BOUNDED_PREFIX LOAD_PREFIX "below_"
#define LOOKUP_PREFIX "look_up_"

/* The parameters of the lane functions that load, store and update. A load has no data. */
enum { ACCESS_ADDRESS, ACCESS_ENABLED, ACCESS_DATA };

/* Those of a bounded load and of a lookup. The first has only three. A search starts at the fourth. */
enum {
    CHECK_MEMORY,
    CHECK_OFFSET,
    CHECK_SIZE,
    SEARCH_ENABLED,
    SEARCH_ADDRESS,
    SEARCH_BINDINGS,
    SEARCH_SITE,
    LOOKUP_PARAMETERS
};

static bool is_on_stack(ir_ref pointers)
{
    while (LLVMIsAGetElementPtrInst(pointers))
        pointers = LLVMGetOperand(pointers, 0);
    return LLVMIsAAllocaInst(pointers) != NULL;
}

/* A read belongs to a lane if it obeys the execution mask. In a kernel that polls, two threads might also get
 * different results from one address. */
static enum lane_effect effect_of_read(ir_ref pointers)
{
    bool is_shared = is_on_stack(pointers) || (split.t->inst->no_mask && !split.polls);
    return is_shared ? LANE_READS_SHARED : LANE_READS;
}

/* Threads in lockstep must agree on every scalar. */
static ir_ref agree_on(ir_ref loaded)
{
    return split_is_lockstep() && split.polls && ir_lanes(loaded) == 1 ? warp_shuffle(loaded, ir_i32(0))
                                                                       : loaded;
}

/* A misaligned access is undefined in PTX (PTX ISA, "Addresses as Operands"), and in practice ends the CUDA
 * context. If one is possible, this tests for it, and returns the block for that case. Otherwise NULL. */
static LLVMBasicBlockRef test_alignment(const struct lane_function *spec, ir_ref address, unsigned bytes)
{
    if (spec->alignment >= bytes)
        return NULL;
    LLVMBasicBlockRef misaligned = ir_new_block();
    ir_expect(ir_compare_imm(LLVMIntEQ,
                             ir_binary_imm(LLVMAnd, ir_cast(LLVMPtrToInt, address, ir_i64_type()), bytes - 1),
                             0),
              misaligned);
    return misaligned;
}

/* The low two bits of an address. nvptx_opaque() hides their origin, because LLVM 16 aborts on a constant
 * address in shared memory whose index is computed from that same address. */
static ir_ref misalignment_of(ir_ref address)
{
    return nvptx_opaque(ir_binary_imm(LLVMAnd, ir_cast(LLVMPtrToInt, address, ir_i32_type()), 3));
}

static ir_ref round_down(ir_ref address, ir_ref misalignment)
{
    return ir_offset(address, LLVMBuildNeg(ir.builder, ir_resize(misalignment, 64, false), ""));
}

/* Loads an unaligned dword, without a branch, from the one or two aligned dwords that hold it. Their other
 * bytes lie in the same page, so they are safe to read. */
static ir_ref load_dword_anywhere(ir_ref address)
{
    ir_ref misalignment = misalignment_of(address), start = round_down(address, misalignment);
    ir_ref low = ir_load(ir_i32_type(), start, 4), shift = ir_binary_imm(LLVMShl, misalignment, 3);
    ir_ref next = ir_select(ir_compare_imm(LLVMIntEQ, shift, 0), ir_i32(0), ir_i32(4));
    return nvptx_funnel_shift(low, ir_load(ir_i32_type(), ir_offset(start, next), 4), shift);
}

/* LLVM splits a load with alignment 1 into loads of single bytes. For a word that makes only two, so a word
 * gets no test of its alignment. Wider loads are split only where that test fails. That load is volatile, or
 * LLVM would merge it with the aligned one, and keep the lower alignment for both. */
static ir_ref load_body(const struct lane_function *spec, ir_ref *parameters)
{
    unsigned bytes = LLVMGetIntTypeWidth(spec->result) / 8;
    return_unless(spec, parameters[ACCESS_ENABLED]);
    if (bytes == 4 && spec->alignment < bytes)
        return load_dword_anywhere(parameters[ACCESS_ADDRESS]);
    if (bytes == 2)
        return ir_load(spec->result, parameters[ACCESS_ADDRESS], MIN(spec->alignment, bytes));
    LLVMBasicBlockRef misaligned = test_alignment(spec, parameters[ACCESS_ADDRESS], bytes);
    ir_ref loaded = ir_load(spec->result, parameters[ACCESS_ADDRESS], bytes);
    if (!misaligned)
        return loaded;
    LLVMBuildRet(ir.builder, loaded);
    ir_enter(misaligned);
    loaded = ir_load(spec->result, parameters[ACCESS_ADDRESS], 1);
    LLVMSetVolatile(loaded, true);
    return loaded;
}

static ir_ref store_body(const struct lane_function *spec, ir_ref *parameters)
{
    unsigned bytes = ir_bits(parameters[ACCESS_DATA]) / 8;
    return_unless(spec, parameters[ACCESS_ENABLED]);
    LLVMBasicBlockRef misaligned = test_alignment(spec, parameters[ACCESS_ADDRESS], bytes);
    ir_store(parameters[ACCESS_DATA], parameters[ACCESS_ADDRESS], bytes);
    if (misaligned) {
        LLVMBuildRetVoid(ir.builder);
        ir_enter(misaligned);
        LLVMSetVolatile(ir_store(parameters[ACCESS_DATA], parameters[ACCESS_ADDRESS], 1), true);
    }
    return NULL;
}

/* Stores unless a higher thread of the warp is here with the same address. */
static ir_ref store_last_body(const struct lane_function *spec, ir_ref *parameters)
{
    return_unless(spec, parameters[ACCESS_ENABLED]);
    ir_ref address = LLVMBuildPtrToInt(ir.builder, parameters[ACCESS_ADDRESS], ir_i64_type(), "");
    ir_ref rivals =
        ir_assembly("{ .reg .b32 here, same, higher; activemask.b32 here; match.any.sync.b64 same, $1, here;"
                    "  mov.u32 higher, %lanemask_gt; and.b32 $0, same, higher; }",
                    "=r,l", ir_i32_type(), IR_LIST(address), true);
    return_unless(spec, ir_compare_imm(LLVMIntEQ, rivals, 0));
    return store_body(spec, parameters);
}

static ir_ref atomic_body(const struct lane_function *spec, ir_ref *parameters)
{
    return_unless(spec, parameters[ACCESS_ENABLED]);
    return LLVMBuildAtomicRMW(ir.builder, spec->operation, parameters[ACCESS_ADDRESS],
                              parameters[ACCESS_DATA], LLVMAtomicOrderingMonotonic, false);
}

static ir_ref limit_of(ir_ref size, unsigned bytes)
{
    return ir_intrinsic("usub.sat", size, ir_i32(bytes - 1));
}

static ir_ref is_within(ir_ref *parameters, unsigned bytes)
{
    ir_ref offset = parameters[CHECK_OFFSET];
    return ir_compare(ULT, offset,
                      ir_resize(limit_of(parameters[CHECK_SIZE], bytes), ir_bits(offset), false));
}

/* An aligned one is a predicated load, where LLVM would emit a branch. */
static ir_ref load_bounded_body(const struct lane_function *spec, ir_ref *parameters)
{
    unsigned bytes = spec->element_bytes;
    ir_ref start = ir_at(parameters[CHECK_MEMORY], spec->skipped), offset = parameters[CHECK_OFFSET];
    if (spec->alignment < bytes) {
        return_unless(spec, is_within(parameters, spec->skipped + bytes));
        return bytes == 4 ? load_dword_anywhere(ir_offset(start, offset))
                          : ir_resize(ir_load(ir_i16_type(), ir_offset(start, offset), 1), 32, false);
    }
    ir_ref limit = limit_of(parameters[CHECK_SIZE], spec->skipped + bytes);
    char text[3 * NAME_BYTES];
    snprintf(text, sizeof text,
             "{ .reg .pred inside; .reg .u64 place; setp.lt.u32 inside, $2, $3; cvt.u64.u32 place, $2; "
             "add.u64 place, place, $1; mov.b32 $0, 0; @inside ld.%s.u%u $0, [place]; }",
             spec->in_shared_memory ? "shared" : "global", 8 * bytes);
    LLVMTypeRef pointer = LLVMPointerTypeInContext(ir.context, spec->in_shared_memory ? NVPTX_SHARED_SPACE
                                                                                      : NVPTX_GLOBAL_SPACE);
    ir_ref address = ir_cast(LLVMPtrToInt, ir_cast(LLVMAddrSpaceCast, start, pointer), ir_i64_type());
    ir_ref loaded = ir_assembly(text, "=r,l,r,r", ir_i32_type(), IR_LIST(address, offset, limit), true);
    if (bytes < 4)
        ir_annotate(loaded, "range", IR_LIST(ir_i32(0), ir_i32(1 << 8 * bytes)));
    return loaded;
}

ir_ref nvptx_load_bounded(const struct checked_load *load)
{
    struct lane_function spec = {.result = ir_i32_type(),
                                 .body = load_bounded_body,
                                 .alignment = load->alignment,
                                 .element_bytes = load->bytes,
                                 .skipped = load->skipped,
                                 .in_shared_memory = load->is_local};
    snprintf(spec.name, sizeof spec.name, BOUNDED_PREFIX "%u_%u_%u_%d", load->bytes, load->alignment,
             load->skipped, load->is_local);
    return agree_on(call_lane_function(&spec, IR_LIST(load->memory, load->offset, load->size),
                                       effect_of_read(load->memory)));
}

ir_ref nvptx_load(unsigned bits, ir_ref pointers, ir_ref enabled, unsigned alignment)
{
    struct lane_function spec = {.result = ir_int_type(bits, 1), .body = load_body, .alignment = alignment};
    snprintf(spec.name, sizeof spec.name, LOAD_PREFIX "%u_%u", bits, alignment);
    return agree_on(call_lane_function(&spec, IR_LIST(pointers, enabled ? enabled : ir_int(1, 1)),
                                       effect_of_read(pointers)));
}

void nvptx_store(ir_ref values, ir_ref pointers, ir_ref enabled, unsigned alignment)
{
    struct lane_function spec = {.result = ir_void_type(), .body = store_body, .alignment = alignment};
    snprintf(spec.name, sizeof spec.name, "store_%u_%u", ir_bits(values), alignment);
    call_lane_function(&spec, IR_LIST(pointers, enabled ? enabled : ir_int(1, 1), values),
                       is_on_stack(pointers) ? LANE_WRITES_STACK : LANE_WRITES);
}

void nvptx_store_in_order(ir_ref values, ir_ref pointers, ir_ref enabled, unsigned alignment)
{
    struct lane_function spec = {.result = ir_void_type(), .body = store_last_body, .alignment = alignment};
    snprintf(spec.name, sizeof spec.name, "store_last_%u_%u", ir_bits(values), alignment);
    call_lane_function(&spec, IR_LIST(pointers, enabled, values), LANE_WRITES);
}

ir_ref nvptx_atomic(LLVMAtomicRMWBinOp operation, ir_ref operands, ir_ref pointers, ir_ref enabled)
{
    struct lane_function spec = {
        .result = ir_element_type(operands), .body = atomic_body, .operation = operation};
    snprintf(spec.name, sizeof spec.name, "atomic_%u_%u", ir_bits(operands), operation);
    if (!split_is_lockstep() || ir_lanes(operands) > 1)
        return call_lane_function(&spec, IR_LIST(pointers, enabled, operands), LANE_WRITES);
    /* Every thread has this one lane, and only the first may make the update. */
    enabled = ir_and(enabled, ir_compare_imm(LLVMIntEQ, warp_lane(), 0));
    return warp_shuffle(call_lane_function(&spec, IR_LIST(pointers, enabled, operands), LANE_WRITES),
                        ir_i32(0));
}

static ir_ref from_dwords_body(const struct lane_function *spec, ir_ref *parameters)
{
    ir_ref pointer = ir_offset(parameters[0], ir_binary_imm(LLVMAnd, parameters[1], 3));
    ir_ref misalignment = misalignment_of(pointer);
    ir_ref start = ir_offset(round_down(pointer, misalignment), ir_binary_imm(LLVMAnd, parameters[1], -4));
    ir_ref low = ir_load(ir_i32_type(), start, 4);
    return nvptx_funnel_shift(low, ir_load(ir_i32_type(), ir_at(start, 4), 4),
                              ir_binary_imm(LLVMShl, misalignment, 3));
}

ir_ref nvptx_load_from_dwords(ir_ref pointers, int32_t distance)
{
    struct lane_function spec = {LOAD_PREFIX "from_dwords", ir_i32_type(), from_dwords_body};
    return agree_on(call_lane_function(&spec, IR_LIST(pointers, ir_i64(distance)), effect_of_read(pointers)));
}

/* After a fault an independent thread ends at once. One in lockstep must stay with the others until they
 * notice, and gets memory that nobody uses. */
static ir_ref search(const struct lane_function *spec, ir_ref *parameters)
{
    return_unless(spec, parameters[0]);
    ir_ref control = launch_pointer(control);
    ir_ref found = nvptx_call_runtime(
        "cuda_search", ir_i64_type(),
        IR_LIST(parameters[SEARCH_BINDINGS - SEARCH_ENABLED], parameters[SEARCH_SITE - SEARCH_ENABLED],
                parameters[SEARCH_ADDRESS - SEARCH_ENABLED], control, launch_pointer(failure),
                entry_group_number(), entry_thread_number()));
    if (split_is_lockstep())
        return ir_select(ir_compare_imm(LLVMIntEQ, found, 0),
                         ir_at(control, offsetof(struct cuda_control, sink)), nvptx_global_pointer(found));
    ir_assembly("{ .reg .pred failed; setp.eq.u64 failed, $0, 0; @failed exit; }", "l,~{memory}",
                ir_void_type(), &found, 1, true);
    return nvptx_global_pointer(found);
}

static ir_ref look_up_body(const struct lane_function *spec, ir_ref *parameters)
{
    LLVMBasicBlockRef miss = ir_new_block();
    ir_expect(is_within(parameters, spec->element_bytes), miss);
    LLVMBuildRet(ir.builder, ir_offset(parameters[CHECK_MEMORY], parameters[CHECK_OFFSET]));
    ir_enter(miss);
    return search(spec, parameters + SEARCH_ENABLED);
}

ir_ref nvptx_look_up(const struct message *m, const struct window *window, ir_ref addresses, ir_ref enabled,
                     unsigned bytes)
{
    struct lane_function spec = {"search", ir_pointer_type(), search, .element_bytes = bytes};
    struct cuda_access site = {m->site.sfid, m->site.descriptor, m->site.offset, bytes, m->request->writes};
    ir_ref arguments[LOOKUP_PARAMETERS] = {[SEARCH_ENABLED] = enabled,
                                           addresses,
                                           thread_parameter(THREAD_BINDINGS),
                                           ir_constant_data(&site, sizeof site)};
    /* It may fault, and so counts as a write even if nothing reads the reply. A block has one address
     * for all threads, however few lanes its instruction has. */
    bool is_shared = m->request->operation == UNIT_OP_BLOCK_READ ||
                     m->request->operation == UNIT_OP_BLOCK_WRITE ||
                     (!m->request->writes && effect_of_read(addresses) == LANE_READS_SHARED);
    enum lane_effect effect = is_shared ? LANE_READS_SHARED : LANE_WRITES;
    if (!window)
        return call_lane_function(&spec, arguments + SEARCH_ENABLED, LOOKUP_PARAMETERS - SEARCH_ENABLED,
                                  effect);
    snprintf(spec.name, sizeof spec.name, LOOKUP_PREFIX "%u", bytes);
    spec.body = look_up_body;
    arguments[CHECK_MEMORY] = window->memory;
    arguments[CHECK_OFFSET] = window->distances;
    arguments[CHECK_SIZE] = window->size;
    return call_lane_function(&spec, arguments, LOOKUP_PARAMETERS, effect);
}

/* The numbers that follow the prefix in the name of the called function. Returns how many there are. */
static unsigned numbers_in_name(ir_ref call, const char *prefix, unsigned *numbers, unsigned most)
{
    if (!nvptx_is_call_of(call, prefix))
        return 0;
    const char *text = LLVMGetValueName2(LLVMGetCalledValue(call), &(size_t){0}) + strlen(prefix);
    unsigned count = 0;
    for (char *end; count < most && *text >= '0' && *text <= '9'; text = end + (*end == '_'))
        numbers[count++] = (unsigned)strtoul(text, &end, 10);
    return count;
}

/* The load that is the only user of a pointer from a lookup. */
static bool find_load(ir_ref user, struct checked_load *load)
{
    uint64_t skipped = 0;
    unsigned numbers[2];
    if (LLVMIsAGetElementPtrInst(user)) {
        LLVMUseRef use = LLVMGetFirstUse(user);
        if (!ir_constant_lane(LLVMGetOperand(user, 1), 0, &skipped) || !use || LLVMGetNextUse(use))
            return false;
        user = LLVMGetUser(use);
    }
    if (numbers_in_name(user, LOAD_PREFIX, numbers, 2) != 2 ||
        LLVMGetInstructionParent(user) != LLVMGetInstructionParent(load->lookup))
        return false;
    load->call = user;
    load->bytes = numbers[0] / 8;
    load->alignment = numbers[1];
    load->skipped = (unsigned)skipped;
    return true;
}

unsigned nvptx_checked_loads(ir_ref instruction, struct checked_load loads[MAX_LOOKUP_LOADS])
{
    unsigned numbers[4], count = 0;
    bool is_bounded = numbers_in_name(instruction, BOUNDED_PREFIX, numbers, 4) == 4;
    if (!is_bounded && !nvptx_is_call_of(instruction, LOOKUP_PREFIX))
        return 0;
    struct checked_load load = {.memory = LLVMGetOperand(instruction, CHECK_MEMORY),
                                .offset = LLVMGetOperand(instruction, CHECK_OFFSET),
                                .size = LLVMGetOperand(instruction, CHECK_SIZE)};
    if (is_bounded) {
        load.call = instruction;
        load.bytes = numbers[0];
        load.alignment = numbers[1];
        load.skipped = numbers[2];
        load.is_local = numbers[3];
        loads[0] = load;
        return 1;
    }
    load.lookup = instruction;
    for (LLVMUseRef use = LLVMGetFirstUse(instruction); use; use = LLVMGetNextUse(use)) {
        if (count == MAX_LOOKUP_LOADS || !find_load(LLVMGetUser(use), &load))
            return 0;
        loads[count++] = load;
    }
    return count;
}

bool nvptx_reaches_memory(ir_ref instruction)
{
    if (!LLVMIsACallInst(instruction))
        return LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction);
    ir_ref callee = LLVMGetCalledValue(instruction);
    unsigned memory = LLVMGetEnumAttributeKindForName("memory", strlen("memory")),
             speculatable = LLVMGetEnumAttributeKindForName("speculatable", strlen("speculatable"));
    return !LLVMGetCallSiteEnumAttribute(instruction, LLVMAttributeFunctionIndex, memory) &&
           !(LLVMIsAFunction(callee) &&
             LLVMGetEnumAttributeAtIndex(callee, LLVMAttributeFunctionIndex, speculatable));
}

bool nvptx_may_write(ir_ref instruction)
{
    return nvptx_reaches_memory(instruction) && !LLVMIsALoadInst(instruction) &&
           !nvptx_is_call_of(instruction, LOAD_PREFIX);
}
