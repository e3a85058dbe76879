/* Collects the access groups of a pass (see access_groups.h). A group's extent grows with each message that
 * joins it, so its bounds test is emitted only at the end of the pass. Its address must depend on the payload
 * alone, so that it can be hoisted in front of that test. */
#include "compiler/jit/target/nvptx/access_groups.h"

#include "compiler/jit/messages/scattered.h"
#include "compiler/jit/target/nvptx/operations.h"
#include "compiler/jit/target/nvptx/primitives.h"
#include "compiler/jit/target/nvptx/qword_sums.h"
#include "compiler/jit/target/nvptx/stateless.h"
#include "compiler/jit/values/speculation.h"
#include "vgpu/units/access.h"

/* How far a message may lie from the first of its group. */
enum { MAX_DISTANCE_BYTES = 1 << 16 };

enum { MAX_ACCESS_GROUPS = 32 };

struct access_group {
    unsigned memory_id; /* a binding table index, or after those a window */
    /* `first` is the offset of the group's first message, from the start of its surface or window. */
    ir_ref memory, size, first;
    int32_t low, high; /* the bytes that are reached, from `first` */
};

/* Those of the current pass, whose entry checks are still to be emitted. */
static struct access_group groups[MAX_ACCESS_GROUPS];
static unsigned group_count;

/* ir_dword_difference() proves a distance only for the low dword, so for 64-bit addresses it is also
 * speculated. */
static bool lies_near(const struct access_group *group, ir_ref first, int32_t *distance)
{
    return LLVMTypeOf(first) == LLVMTypeOf(group->first) &&
           ir_dword_difference(first, group->first, distance) && *distance > -MAX_DISTANCE_BYTES &&
           *distance < MAX_DISTANCE_BYTES &&
           (ir_bits(first) == 32 ||
            speculate(ir_compare(EQ, first, ir_binary_imm(LLVMAdd, group->first, *distance))));
}

static struct access_group *find_or_add(const struct access_group *wanted, int32_t *distance)
{
    struct access_group *group = groups;
    for (; group < groups + group_count; group++)
        if (group->memory_id == wanted->memory_id && lies_near(group, wanted->first, distance))
            return group;
    if (group_count == MAX_ACCESS_GROUPS || !hoist_to_entry(wanted->first) ||
        !hoist_to_entry(wanted->memory) || !hoist_to_entry(wanted->size))
        return NULL;
    group_count++;
    *group = *wanted;
    *distance = 0;
    return group;
}

/* The low dword of a distance in a window, if that is all of it wherever the dword is in bounds. Otherwise
 * the distance itself. Dwords are cheaper to test, and their differences can be proved. */
static ir_ref narrow(ir_ref distance)
{
    uint64_t mask;
    struct scaled_index scaled;
    bool is_rounded = has_constant_operand(distance, LLVMAnd, &mask) && -mask <= MAX_DISTANCE_BYTES;
    if (!qword_as_index(is_rounded ? LLVMGetOperand(distance, 0) : distance, &scaled) || !scaled.index ||
        scaled.constant <= -MAX_DISTANCE_BYTES || scaled.constant >= MAX_DISTANCE_BYTES)
        return distance;
    /* The product must stay below 2^31. A signed index that is not scaled always does. */
    bool is_small = (scaled.factor == 1 && LLVMIsASExtInst(scaled.index)) ||
                    speculate_at_entry(ir_compare_imm(LLVMIntULE, LLVMGetOperand(scaled.index, 0),
                                                      INT32_MAX / scaled.factor));
    return is_small ? ir_resize(distance, 32, false) : distance;
}

/* The group that the message would start. Returns false if it can be in none. */
static bool describe(const struct scattered *s, struct access_group *group)
{
    ir_ref first = value_ir(s->offsets->base, s->offset_bits, 1);
    struct window window;
    if (s->r->space == UNIT_SPACE_A64) {
        if (s->offsets->bits != 64 || !stateless_find_window(s->m, first, &window))
            return false;
        *group = (struct access_group){UNIT_BINDING_COUNT + window.slot, window.memory, window.size,
                                       narrow(window.distances)};
        return true;
    }
    unsigned binding = s->r->space == UNIT_SPACE_LOCAL ? UNIT_BINDING_LOCAL : s->r->binding;
    *group = (struct access_group){binding, s->bounds.memory, s->bounds.size, first};
    return s->offset_bits == 32 && !unit_space_is_stateless(s->r->space);
}

ir_ref access_groups_add(const struct scattered *s, unsigned overhang, int32_t *distance)
{
    value_ref offsets = s->offsets;
    struct access_group wanted;
    if (!is_speculating() || !offsets->base || !describe(s, &wanted))
        return NULL;
    struct access_group *group = find_or_add(&wanted, distance);
    if (!group)
        return NULL;
    group->low = MIN(group->low, *distance);
    group->high = MAX(group->high, *distance + (int32_t)(offsets->span + scattered_extent(s->r) + overhang));
    ir.assumptions++;

    uint64_t lanes[EU_MAX_LANES];
    for (unsigned lane = 0; lane < offsets->lanes; lane++)
        lanes[lane] = offsets->offsets[lane];
    ir_ref pointers = ir_offset(group->memory, ir_int_vector(32, lanes, offsets->lanes));
    return ir_offset(pointers, ir_splat(group->first, offsets->lanes));
}

/* Only the low dword of the size is used. That can understate it, which merely deoptimises. */
static ir_ref lies_in_bounds(const struct access_group *group)
{
    ir_ref room = ir_binary_imm(LLVMSub, ir_resize(group->size, 32, false), group->high - group->low - 1);
    return ir_compare(ULT, ir_binary_imm(LLVMAdd, group->first, group->low),
                      ir_resize(ir_intrinsic("smax", room, ir_i32(0)), ir_bits(group->first), false));
}

void nvptx_finish_entry_checks(void)
{
    for (const struct access_group *group = groups; group < groups + group_count; group++) {
        ir_enter(ir.entry_checks);
        ir_expect(lies_in_bounds(group), ir.deopt_exit);
        ir.entry_checks = ir_current_block();
    }
    group_count = 0;
}
