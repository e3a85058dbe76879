/* Collects the access groups of a pass (see access_groups.h). A group's extent grows with each message that
 * joins it, so its bounds test is emitted only at the end of the pass. Its address must depend on the payload
 * alone, so that it can be hoisted in front of that test. */
#include "compiler/jit/target/nvptx/access_groups.h"

#include "compiler/jit/messages/scattered.h"
#include "compiler/jit/target/nvptx/operations.h"
#include "compiler/jit/target/nvptx/primitives.h"
#include "compiler/jit/values/speculation.h"
#include "vgpu/units/access.h"

/* How far a message may lie from the first of its group. */
enum { MAX_DISTANCE_BYTES = 1 << 16 };

enum { MAX_ACCESS_GROUPS = 32 };

struct access_group {
    unsigned binding;
    /* `first` is the offset of the group's first message. A stateless group has no `size`, and its `memory`
     * is a placeholder for the pointer to `first`, until the entry checks have looked that up. */
    ir_ref memory, size, first;
    int32_t low, high; /* the bytes that are reached, from `first` */
    bool writes;
};

/* Those of the current pass, whose entry checks are still to be emitted. */
static struct access_group groups[MAX_ACCESS_GROUPS];
static unsigned group_count;

static unsigned binding_of(const struct unit_request *request)
{
    return request->space == UNIT_SPACE_A64     ? UNIT_BINDING_STATELESS
           : request->space == UNIT_SPACE_LOCAL ? UNIT_BINDING_LOCAL
                                                : request->binding;
}

/* ir_dword_difference() proves a distance only for the low dword, so for 64-bit addresses it is also
 * speculated. */
static bool lies_near(const struct access_group *group, ir_ref first, int32_t *distance)
{
    return ir_dword_difference(first, group->first, distance) && *distance > -MAX_DISTANCE_BYTES &&
           *distance < MAX_DISTANCE_BYTES &&
           (ir_bits(first) == 32 ||
            speculate(ir_compare(EQ, first, ir_binary_imm(LLVMAdd, group->first, *distance))));
}

static struct access_group *find_or_add(const struct scattered *s, ir_ref first, int32_t *distance)
{
    unsigned binding = binding_of(s->r);
    struct access_group *group = groups;
    for (; group < groups + group_count; group++)
        if (group->binding == binding && lies_near(group, first, distance))
            return group;
    if (group_count == MAX_ACCESS_GROUPS || !hoist_to_entry(first) ||
        (binding != UNIT_BINDING_STATELESS &&
         (!hoist_to_entry(s->bounds.memory) || !hoist_to_entry(s->bounds.size))))
        return NULL;
    group_count++;
    *group = (struct access_group){
        .binding = binding, .memory = s->bounds.memory, .size = s->bounds.size, .first = first};
    if (binding == UNIT_BINDING_STATELESS) {
        LLVMBasicBlockRef here = ir_current_block();
        LLVMPositionBuilderBefore(ir.builder,
                                  LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(ir.function)));
        group->memory = ir_freeze(LLVMGetUndef(ir_pointer_type()));
        ir_enter(here);
    }
    *distance = 0;
    return group;
}

ir_ref access_groups_add(const struct scattered *s)
{
    value_ref offsets = s->offsets;
    bool has_addresses = s->r->space == UNIT_SPACE_A64;
    if (!is_speculating() || !offsets->base ||
        !(has_addresses ? offsets->bits == 64
                        : s->offset_bits == 32 && !unit_space_is_stateless(s->r->space)))
        return NULL;
    int32_t distance;
    struct access_group *group = find_or_add(s, value_ir(offsets->base, s->offset_bits, 1), &distance);
    if (!group)
        return NULL;
    group->low = MIN(group->low, distance);
    group->high = MAX(group->high, distance + (int32_t)(offsets->span + scattered_extent(s->r)));
    group->writes |= s->r->writes;
    ir.assumptions++;

    uint64_t lanes[EU_MAX_LANES];
    for (unsigned lane = 0; lane < offsets->lanes; lane++)
        lanes[lane] = offsets->offsets[lane];
    /* The constant distance is added last, so that LLVM finds the rest to be common to the group, and folds
     * the distance into the instruction. */
    ir_ref pointers = ir_offset(group->memory, ir_int_vector(32, lanes, offsets->lanes));
    return ir_at(has_addresses ? pointers : ir_offset(pointers, ir_splat(group->first, offsets->lanes)),
                 (uint64_t)distance);
}

/* Only the low dword of the size is used. That can understate it, which merely deoptimises. */
static ir_ref lies_in_bounds(const struct access_group *group)
{
    ir_ref room = ir_binary_imm(LLVMSub, ir_resize(group->size, 32, false), group->high - group->low - 1);
    return ir_compare(ULT, ir_binary_imm(LLVMAdd, group->first, group->low),
                      ir_intrinsic("smax", room, ir_i32(0)));
}

/* Looks up the buffer object of a stateless group, and replaces the placeholder. */
static ir_ref lies_in_object(const struct access_group *group)
{
    ir_ref lowest = nvptx_locate(
        thread_parameter(THREAD_BINDINGS),
        ir_binary_imm(LLVMAnd, ir_binary_imm(LLVMAdd, group->first, group->low), UNIT_ADDRESS_MASK),
        (unsigned)(group->high - group->low), group->writes);
    LLVMReplaceAllUsesWith(group->memory, ir_at(lowest, (uint64_t)-group->low));
    return ir_compare(NE, lowest, LLVMConstNull(ir_pointer_type()));
}

void nvptx_finish_entry_checks(void)
{
    for (const struct access_group *group = groups; group < groups + group_count; group++) {
        ir_enter(ir.entry_checks);
        ir_expect(group->binding == UNIT_BINDING_STATELESS ? lies_in_object(group) : lies_in_bounds(group),
                  ir.deopt_exit);
        ir.entry_checks = ir_current_block();
    }
    group_count = 0;
}
