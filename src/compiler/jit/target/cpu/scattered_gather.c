/* Fast paths for lanes whose addresses have no known structure. Both test the bounds of all lanes with vector
 * comparisons, and then access memory without further tests. scattered_gather() uses the CPU's masked gather
 * instruction. scattered_unrolled() emits a scalar access for each lane, and so needs even the disabled lanes
 * to be in bounds. */
#include "compiler/jit/target/cpu/cpu.h"
#include "compiler/jit/target/cpu/scattered.h"

/* Takes the maximum of a vector's halves until 256 bits are left. One register is much cheaper to test than
 * many. */
static ir_ref fold_halves(ir_ref lanes)
{
    while (ir_lanes(lanes) * ir_bits(lanes) > 256 && !cpu_isa.has_mask_registers) {
        unsigned half = ir_lanes(lanes) / 2;
        ir_ref low = ir_slice(lanes, 0, half);
        lanes = ir_intrinsic("umax", low, ir_slice(lanes, half, half));
    }
    return lanes;
}

bool scattered_can_gather(const struct scattered *s)
{
    return cpu_isa.has_mask_registers && !s->r->writes && s->r->element_bytes <= 4 && !s->bounds.bias &&
           s->offset_bits == 32 && s->lanes >= 8;
}

/* The instruction reads whole dwords at signed 32-bit offsets. So the limit leaves room for a dword even
 * where the element is smaller, and stays below 2^31. */
LLVMBasicBlockRef scattered_gather(const struct scattered *s, ir_ref *replies)
{
    unsigned size = s->r->element_bytes;
    ir_ref offsets = value_ir(s->offsets, 32, s->lanes),
           enabled = ir_unpack_bits(value_ir(s->m->mask, 32, 1), s->lanes);
    ir_ref limit = ir_intrinsic("umin", bounds_limit(&s->bounds, 32, scattered_extent(s->r) - size + 4),
                                ir_i32(INT32_MAX));
    LLVMBasicBlockRef rest = ir_new_block();
    ir_expect(ir_not(ir_any(ir_and(ir_compare(UGE, offsets, ir_splat(limit, s->lanes)), enabled))), rest);
    for (unsigned i = 0; i < s->channel_count; i++) {
        ir_ref pointers =
            LLVMBuildGEP2(ir.builder, ir_i8_type(), ir_at(s->bounds.memory, (uint64_t)s->channels[i] * size),
                          &offsets, 1, "");
        replies[i] = ir_resize(cpu_gather(32, pointers, enabled, 1), 8 * size, false);
    }
    return rest;
}

/* Storing a vector and loading its lanes is faster than extracting each. The accesses are volatile, or LLVM
 * would turn them back into extractions. */
static void spill_vector(ir_ref vector)
{
    LLVMSetVolatile(ir_store(vector, ir_scratch(), 32), true);
}

static ir_ref spilled_lane(ir_ref vector, unsigned lane)
{
    unsigned bytes = ir_bits(vector) / 8;
    ir_ref element = ir_load(ir_element_type(vector), ir_at(ir_scratch(), (uint64_t)lane * bytes), bytes);
    LLVMSetVolatile(element, true);
    return element;
}

/* Loads each lane from `start` plus its unsigned distance. */
static ir_ref load_each_lane(unsigned bits, ir_ref start, ir_ref distances)
{
    unsigned lanes = ir_lanes(distances);
    if (lanes == 1)
        return cpu_gather(bits, ir_offset(start, distances), NULL, 1);
    ir_ref elements[IR_MAX_LANES] = {NULL};
    spill_vector(distances);
    for (unsigned lane = 0; lane < lanes; lane++)
        elements[lane] = ir_load(ir_int_type(bits, 1), ir_offset(start, spilled_lane(distances, lane)), 1);
    return ir_vector(elements, lanes);
}

/* How many elements of each lane one load should take: a power of two that covers its channels, or 1. */
static unsigned elements_per_load(const struct scattered *s)
{
    enum { MAX_BYTES = 16 };
    unsigned count = scattered_extent(s->r) / s->r->element_bytes;
    count += count == 3;
    bool pays = !s->r->writes && s->channel_count > 1 && s->offsets->lanes > 1 &&
                count * s->r->element_bytes <= MAX_BYTES;
    return pays && !(count & (count - 1)) ? count : 1;
}

/* Loads a short vector for each lane, and transposes them. */
static void load_each_lanes_channels(const struct scattered *s, ir_ref distances, ir_ref *replies)
{
    unsigned count = elements_per_load(s);
    ir_ref sources[IR_MAX_LANES] = {NULL};
    uint8_t from[IR_MAX_LANES] = {0};
    spill_vector(distances);
    for (unsigned i = 0; i < s->lanes * count; i++) {
        from[i] = (uint8_t)(i % count);
        sources[i] = from[i] ? sources[i - 1]
                             : ir_load(ir_int_type(8 * s->r->element_bytes, count),
                                       ir_offset(s->bounds.memory, spilled_lane(distances, i / count)), 1);
    }
    /* The freeze keeps LLVM from picking each channel out of each load. */
    ir_ref all = ir_freeze(ir_shuffle(sources, from, s->lanes * count));
    for (unsigned i = 0; i < s->channel_count; i++) {
        for (unsigned lane = 0; lane < s->lanes; lane++) {
            sources[lane] = all;
            from[lane] = (uint8_t)(lane * count + s->channels[i]);
        }
        replies[i] = ir_shuffle(sources, from, s->lanes);
    }
}

static void write_lanes(const struct scattered *s, ir_ref distances, ir_ref *replies)
{
    unsigned size = s->r->element_bytes;
    ir_ref old[EU_MAX_LANES] = {NULL}, data[MAX_CHANNELS] = {ir_int(8 * size, 0)};
    for (unsigned i = 0; i < s->channel_count; i++)
        data[i] = value_ir(s->data[i], 8 * size, 1);
    spill_vector(distances);
    for (unsigned lane = 0; lane < s->lanes; lane++) {
        ir_ref pointer = ir_offset(s->bounds.memory, spilled_lane(distances, lane));
        if (s->r->operation == UNIT_OP_ATOMIC)
            old[lane] = atomic_update(s->r, pointer, ir_lane(data[0], lane), false);
        if (s->r->operation == UNIT_OP_SCATTER)
            for (unsigned i = 0; i < s->channel_count; i++)
                ir_store(ir_lane(data[i], lane), ir_at(pointer, (uint64_t)s->channels[i] * size), 1);
    }
    if (s->r->returns_value)
        replies[0] = ir_vector(old, s->lanes);
}

LLVMBasicBlockRef scattered_unrolled(const struct scattered *s, ir_ref *replies)
{
    unsigned reach = MAX(scattered_extent(s->r), elements_per_load(s) * s->r->element_bytes);
    ir_ref distances = value_ir(s->offsets, s->offset_bits, s->lanes);
    if (s->bounds.bias)
        distances = bounds_offset(&s->bounds, distances);
    LLVMBasicBlockRef rest = ir_new_block(), inside = ir_new_block();
    /* The range of an index into a small table is often known, as for a byte. If its upper end is in bounds,
     * the lanes need no test. */
    if (!s->bounds.bias && s->offsets->range.high <= UINT16_MAX) {
        LLVMBasicBlockRef test_each_lane = ir_new_block();
        ir_expect(bounds_contain(&s->bounds, ir_i64(s->offsets->range.high), reach), test_each_lane);
        ir_jump(inside);
        ir_enter(test_each_lane);
    }
    ir_ref furthest = ir_bits(distances) == 32 ? fold_halves(distances) : distances;
    ir_expect(ir_not(ir_any(ir_not(bounds_contain(&s->bounds, furthest, reach)))), rest);
    ir_jump(inside);
    ir_enter(inside);
    if (s->r->writes)
        write_lanes(s, distances, replies);
    else if (elements_per_load(s) > 1)
        load_each_lanes_channels(s, distances, replies);
    else
        for (unsigned i = 0; i < s->channel_count; i++)
            replies[i] = load_each_lane(
                8 * s->r->element_bytes,
                ir_at(s->bounds.memory, (uint64_t)s->channels[i] * s->r->element_bytes), distances);
    return rest;
}
