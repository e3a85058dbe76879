/* Predicts the window of a stateless access (stateless.h), by following its address back to a pointer
 * argument. A wrong guess costs only time. */
#include "compiler/jit/target/nvptx/stateless.h"

#include "compiler/jit/target/nvptx/operations.h"
#include "compiler/jit/target/nvptx/primitives.h"
#include "compiler/jit/target/nvptx/qword_sums.h"
#include "compiler/jit/values/integer.h"
#include "vgpu/engines/jit_abi/cuda_launch.h"

/* The walk treats the expression as a tree, and a loop makes that endless. */
enum { MAX_VISITS = 400, MAX_DEPTH = 24 };

struct search {
    const struct translation *t;
    unsigned budget;
};

ir_ref stateless_addresses(const struct bounds *bounds, ir_ref offsets)
{
    offsets = ir_resize(offsets, 64, false);
    return LLVMIsNull(bounds->bias) ? offsets : ir_add(offsets, ir_splat(bounds->bias, ir_lanes(offsets)));
}

static bool shifts_to_upper_dword(ir_ref value)
{
    uint64_t number;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    return (opcode == LLVMMul || opcode == LLVMShl) &&
           ir_constant_lane(LLVMGetOperand(value, 1), 0, &number) &&
           number == (opcode == LLVMMul ? 1ull << 32 : 32);
}

/* Looks among the terms of an address for the upper dword of a qword of the shared payload, and returns that
 * qword's byte or -1. `is_upper` says that the value goes into the address's upper dword. */
static int find_pointer(struct search *search, ir_ref value, bool is_upper, unsigned depth)
{
    if (!LLVMIsAInstruction(value) || !search->budget || depth == MAX_DEPTH)
        return -1;
    search->budget--;
    for (unsigned i = 1; is_upper && i < search->t->request->setup.shared_regs * EU_REG_BYTES / 4; i += 2)
        if (search->t->payload_dwords[i] == value)
            return 4 * ((int)i - 1);

    int first = 0, end = 1;
    switch (LLVMGetInstructionOpcode(value)) {
    case LLVMAdd:
    case LLVMOr:
    case LLVMShuffleVector:
    case LLVMInsertElement: end = 2; break;
    case LLVMSelect: first = 1, end = 3; break;
    case LLVMPHI: end = LLVMGetNumOperands(value); break;
    case LLVMSub:
    case LLVMAnd:
    case LLVMTrunc:
    case LLVMExtractElement: break;
    case LLVMBitCast: is_upper = true; break;
    case LLVMZExt:
    case LLVMSExt: end = is_upper; break;
    default: end = is_upper = shifts_to_upper_dword(value); break;
    }
    int found = -1;
    for (int i = first; i < end && found < 0; i++)
        found = find_pointer(search, LLVMGetOperand(value, i), is_upper, depth + 1);
    return found;
}

/* In the very form that the kernel's own reads of it have, so that the two can be seen to cancel. */
static ir_ref payload_qword(const struct translation *t, unsigned byte)
{
    value_ref upper =
        int_scale(value_from_bits(t->payload_dwords[byte / 4 + 1], false), (wide_int)1 << 32, ALL_BITS);
    return value_ir(int_or(upper, value_from_bits(t->payload_dwords[byte / 4], false), ALL_BITS), 64, 1);
}

/* addresses - start. A message rounds its addresses down. If that comes last, LLVM can cancel the pointer. It
 * gives the same if `start` is aligned, and otherwise the window is made empty. */
static ir_ref distances_from(ir_ref addresses, ir_ref start, ir_ref *size)
{
    uint64_t mask;
    bool is_rounded = has_constant_operand(addresses, LLVMAnd, &mask) &&
                      LLVMGetOperand(addresses, 1) == ir_int_like(addresses, mask) && !(~mask & -mask);
    ir_ref starts = ir_splat(start, ir_lanes(addresses));
    if (!is_rounded)
        return ir_sub(addresses, starts);
    *size = ir_select(ir_compare_imm(LLVMIntEQ, ir_binary_imm(LLVMAnd, start, ~mask), 0), *size, ir_i32(0));
    return ir_binary_imm(LLVMAnd, ir_sub(LLVMGetOperand(addresses, 0), starts), mask);
}

bool stateless_find_window(const struct message *m, ir_ref addresses, struct window *window)
{
    bool is_scratch = m->request->space != UNIT_SPACE_A64;
    int byte = is_scratch ? JIT_WINDOW_SCRATCH
                          : find_pointer(&(struct search){m->t, MAX_VISITS}, addresses, false, 0);
    if (byte < 0)
        return false;
    enum jit_guard_kind kind = m->request->writes ? JIT_GUARD_WRITTEN_WINDOW : JIT_GUARD_WINDOW;
    translation_guard(m->t, kind, (unsigned)byte);
    ptrdiff_t slot = nvptx_launch_slot(m->t, kind, (unsigned)byte);
    if (slot < 0)
        return false;
#define FIELD(type, name) nvptx_launch_field(type, slot + offsetof(struct cuda_window, name))
    *window =
        (struct window){(unsigned)slot, FIELD(ir_pointer_type(), memory), FIELD(ir_i32_type(), size_bytes)};
    ir_ref start = is_scratch ? FIELD(ir_i64_type(), address) : payload_qword(m->t, byte);
    window->distances = distances_from(addresses, start, &window->size);
    return true;
}

ir_ref stateless_locate(const struct message *m, ir_ref addresses, ir_ref enabled, unsigned bytes)
{
    struct window window;
    return nvptx_look_up(m, stateless_find_window(m, addresses, &window) ? &window : NULL, addresses, enabled,
                         bytes);
}
