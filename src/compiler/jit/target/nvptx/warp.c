/* Emits the operations of warp.h. The instructions are those of the PTX ISA's "shfl.sync", "vote.sync" and
 * "bar.warp.sync", which wait for the threads in their member mask. */
#include "compiler/jit/target/nvptx/warp.h"

#include "compiler/jit/target/nvptx/primitives.h"
#include "compiler/jit/target/nvptx/split.h"

ir_ref warp_lane(void)
{
    return split.width == 1 ? ir_i32(0)
                            : ir_binary_imm(LLVMAnd, nvptx_special_register("tid.x"), split.width - 1);
}

static ir_ref first_member(void)
{
    return ir_binary_imm(LLVMAnd, nvptx_special_register("laneid"), -(int)split.width);
}

static ir_ref members(void)
{
    return ir_binary(LLVMShl, ir_i32(low_bits(split.width)), first_member());
}

/* The constants that warp_own() picks from, as bits. */
struct constants {
    uint64_t numbers[MAX_SPLIT_WIDTH];
    uint32_t wanted; /* the threads that care */
    unsigned bits;
};

/* Lane numbers, local ids and most addresses are a constant plus a weight for each bit of the thread's index.
 * A weight that no thread decides continues the progression, so that the two halves of an operation get the
 * same code. Returns NULL if the constants have no such form. */
static ir_ref as_weighted_bits(const struct constants *c)
{
    unsigned first = __builtin_ctz(c->wanted), count = __builtin_ctz(split.width);
    uint64_t weights[WARP_THREADS], start = c->numbers[first];
    for (unsigned bit = 0; bit < count; bit++) {
        unsigned set = first | 1u << bit, clear = first & ~(1u << bit);
        bool is_known = c->wanted >> set & c->wanted >> clear & 1;
        weights[bit] = is_known ? c->numbers[set] - c->numbers[clear] : bit ? 2 * weights[bit - 1] : 0;
        start -= first >> bit & 1 ? weights[bit] : 0;
    }
    for (unsigned i = 0; i < split.width; i++) {
        uint64_t number = start;
        for (unsigned bit = 0; bit < count; bit++)
            number += i >> bit & 1 ? weights[bit] : 0;
        if (c->wanted >> i & 1 && (number - c->numbers[i]) & low_bits(c->bits))
            return NULL;
    }
    /* Neighbouring bits whose weights double are one field. */
    ir_ref sum = ir_int(c->bits, start);
    for (unsigned bit = 0, end; bit < count; bit = end) {
        for (end = bit + 1; end < count && !((weights[end] - 2 * weights[end - 1]) & low_bits(c->bits));)
            end++;
        ir_ref field = ir_binary_imm(LLVMAnd, ir_binary_imm(LLVMLShr, warp_lane(), bit), low_bits(end - bit));
        if (weights[bit])
            sum = ir_add(ir_binary_imm(LLVMMul, ir_resize(field, c->bits, false), weights[bit]), sum);
    }
    return sum;
}

/* Small constants are looked up in a qword. Returns NULL if they do not fit. */
static ir_ref as_table(const struct constants *c)
{
    unsigned field_bits = c->bits == 1 ? 1 : 64 / split.width;
    uint64_t table = 0;
    for (unsigned i = 0; i < split.width; i++) {
        if (c->numbers[i] > low_bits(field_bits))
            return NULL;
        table |= c->numbers[i] << i * field_bits;
    }
    unsigned table_bits = MAX(field_bits * split.width, 32);
    ir_ref shift = ir_resize(ir_binary_imm(LLVMMul, warp_lane(), field_bits), table_bits, false);
    ir_ref shifted = ir_binary(LLVMLShr, ir_int(table_bits, table), shift);
    return ir_resize(ir_binary_imm(LLVMAnd, shifted, low_bits(field_bits)), c->bits, false);
}

static ir_ref own_constant(const ir_ref *values, ir_ref any)
{
    struct constants c = {0};
    for (unsigned i = 0; i < split.width; i++) {
        if (values[i] && !ir_constant_lane(values[i], 0, &c.numbers[i]))
            return NULL;
        c.wanted |= (uint32_t)(values[i] != NULL) << i;
    }
    c.bits = ir_bits(any);
    ir_ref own = c.bits > 1 ? as_weighted_bits(&c) : NULL;
    own = own ? own : as_table(&c);
    return own ? ir_bitcast(own, LLVMTypeOf(any)) : NULL;
}

ir_ref warp_own(const ir_ref *values)
{
    unsigned first = 0;
    while (!values[first])
        first++;
    ir_ref own = values[first];
    bool are_same = true;
    for (unsigned i = first; i < split.width; i++)
        are_same &= !values[i] || values[i] == own;
    ir_ref known = are_same ? own : own_constant(values, own);
    if (known)
        return known;
    ir_ref before = own;
    for (unsigned i = first; i < split.width; i++)
        if (values[i] && values[i] != before)
            own = ir_select(ir_compare_imm(LLVMIntUGE, warp_lane(), i), before = values[i], own);
    return own;
}

/* The last operand of a shuffle confines it to segments of the warp that are as wide as the split. */
static ir_ref segments(void)
{
    return ir_i32((WARP_THREADS - split.width) << 8 | (WARP_THREADS - 1));
}

ir_ref warp_shuffle(ir_ref value, ir_ref source)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    if (type == ir_pointer_type())
        return ir_cast(LLVMIntToPtr, warp_shuffle(ir_cast(LLVMPtrToInt, value, ir_i64_type()), source), type);
    unsigned bits = ir_bits(value);
    ir_ref whole = ir_bitcast(value, ir_int_type(bits, 1)), result = NULL;
    for (unsigned bit = 0; bit < bits; bit += 32) {
        ir_ref dword = ir_resize(ir_binary_imm(LLVMLShr, whole, bit), 32, false);
        dword = ir_intrinsic("nvvm.shfl.sync.idx.i32", members(), dword, source, segments());
        /* The intrinsic is convergent, so this lets LLVM merge equal ones but not move any into a branch. */
        ir_mark_pure(dword);
        ir_ref placed = ir_binary_imm(LLVMShl, ir_resize(dword, bits, false), bit);
        result = result ? ir_or(result, placed) : placed;
    }
    return ir_bitcast(result, type);
}

/* The driver makes the EU threads of a warp take turns at a vote whose member mask differs among them. So all
 * CUDA threads that are here vote at once, and those of a split vote again only if some of them were missing.
 */
ir_ref warp_ballot(ir_ref boolean)
{
    ir_ref votes =
        ir_assembly("{ .reg .pred yes, apart; .reg .b32 here, all; setp.ne.u32 yes, $1, 0; "
                    "activemask.b32 here; vote.sync.ballot.b32 all, yes, here; "
                    "and.b32 here, here, $2; setp.ne.u32 apart, here, $2; "
                    "@apart vote.sync.ballot.b32 all, yes, $2; mov.b32 $0, all; }",
                    "=r,r,r", ir_i32_type(), IR_LIST(ir_resize(boolean, 32, false), members()), true);
    LLVMAddCallSiteAttribute(votes, LLVMAttributeFunctionIndex, ir_attribute("convergent", 0));
    return ir_binary_imm(LLVMAnd, ir_binary(LLVMLShr, votes, first_member()), low_bits(split.width));
}

void warp_synchronise(void)
{
    ir_intrinsic("nvvm.bar.warp.sync", members());
}

void warp_synchronise_active(void)
{
    ir_assembly("{ .reg .b32 here; activemask.b32 here; bar.warp.sync here; }", "~{memory}", ir_void_type(),
                NULL, 0, true);
}

void warp_store_all(ir_ref dword, ir_ref pointer)
{
    nvptx_call_runtime("cuda_store_all", ir_void_type(),
                       IR_LIST(pointer, dword, members(), ir_i32(split.width)));
}

void warp_share_memory(ir_ref pointer, unsigned bytes)
{
    nvptx_call_runtime("cuda_share_memory", ir_void_type(),
                       IR_LIST(pointer, ir_i32(bytes / 4), members(), ir_i32(split.width)));
}
