/* Decodes a message descriptor to a struct unit_request. There is one function for each family of messages.
 * It fills in the request and counts the registers that the message needs, which are then checked against the
 * lengths in the descriptor. gen/message.h has the fields and their sources.
 *
 * Reading a field accounts for its bits. Any other bit that is set is a fault, so none is ignored unless the
 * function for its family says so. */
#include "vgpu/units/request.h"

#include "util/macros.h"

struct decoder {
    uint32_t ver, descriptor;
    uint32_t accounted_bits;
    struct gen_refusal refusal;
    struct unit_request request;
    uint32_t first_ver;
    bool needs_header;
    uint32_t data_regs, reply_regs;
};

GEN_INLINE uint32_t read_field(struct decoder *d, struct gen_field field)
{
    d->accounted_bits |= (uint32_t)low_bits(field.bits) << field.first_bit;
    return d->descriptor >> field.first_bit & (uint32_t)low_bits(field.bits);
}

static enum unit_fault_kind refuse(struct decoder *d, struct gen_refusal refusal)
{
    d->refusal = refusal;
    return UNIT_FAULT_REFUSED;
}

#define FIELD(name) read_field(d, gen_descriptor_field_##name())
#define IGNORE(name) (void)FIELD(name)
#define REFUSE(name) refuse(d, GEN_REFUSE_VALUE(MESSAGE_DESCRIPTOR, name, FIELD(name)))

static uint32_t regs_for(uint32_t bytes)
{
    return DIV_ROUND_UP(bytes, UNIT_REG_BYTES);
}

static uint32_t channel_regs(const struct unit_request *r)
{
    return (uint32_t)__builtin_popcount(r->channels) * regs_for(r->slots * r->slot_bytes);
}

static void move_data(struct decoder *d, uint32_t regs)
{
    *(d->request.writes ? &d->data_regs : &d->reply_regs) = regs;
}

static bool is_stateless(unsigned binding)
{
    return binding == UNIT_BINDING_STATELESS || binding == UNIT_BINDING_INCOHERENT;
}

static void address_32(struct decoder *d)
{
    struct unit_request *r = &d->request;
    r->binding = FIELD(binding);
    r->space = is_stateless(r->binding)           ? UNIT_SPACE_GENERAL
               : r->binding == UNIT_BINDING_LOCAL ? UNIT_SPACE_LOCAL
                                                  : UNIT_SPACE_SURFACE;
}

static void address_slots(struct decoder *d, uint32_t slots, uint32_t element_bytes, uint32_t channels)
{
    struct unit_request *r = &d->request;
    r->slots = slots;
    r->channels = channels;
    r->element_bytes = r->alignment = element_bytes;
    r->slot_bytes = MAX(element_bytes, 4);
    r->data_reg += regs_for(slots * (r->space == UNIT_SPACE_A64 ? 8 : 4));
}

static enum unit_fault_kind scattered(struct decoder *d, uint32_t slots, uint32_t element_bytes,
                                      uint32_t channels)
{
    d->request.operation = d->request.writes ? UNIT_OP_SCATTER : UNIT_OP_GATHER;
    address_slots(d, slots, element_bytes, channels);
    move_data(d, channel_regs(&d->request));
    return UNIT_FAULT_NONE;
}

static enum unit_fault_kind scattered_bytes(struct decoder *d, uint32_t slots, uint32_t most_bytes)
{
    uint32_t bytes = 1u << FIELD(scatter_size);
    scattered(d, slots, bytes, 1);
    d->request.alignment = 1;
    return bytes <= most_bytes ? UNIT_FAULT_NONE : REFUSE(scatter_size);
}

static enum unit_fault_kind scattered_vectors(struct decoder *d, uint32_t slots, uint32_t element_bytes)
{
    return scattered(d, slots, element_bytes, low_bits(1u << FIELD(scatter_size)));
}

static enum unit_fault_kind a64_scattered(struct decoder *d)
{
    uint32_t slots = FIELD(a64_simd16) ? 16 : 8;
    IGNORE(invalidate);
    switch (FIELD(a64_element)) {
    case 0: return scattered_bytes(d, slots, 8);
    case 1: return scattered_vectors(d, slots, 4);
    case 2: return scattered_vectors(d, slots, 8);
    default: return REFUSE(a64_element);
    }
}

static enum unit_fault_kind untyped(struct decoder *d)
{
    const uint32_t simd16 = 1, simd8 = 2;
    uint32_t simd = FIELD(untyped_simd), channels = FIELD(disabled_channels) ^ 0xF;
    if (simd != simd16 && simd != simd8)
        return REFUSE(untyped_simd);
    return channels ? scattered(d, simd == simd16 ? 16 : 8, 4, channels) : REFUSE(disabled_channels);
}

static enum unit_fault_kind block(struct decoder *d, uint32_t bytes, uint32_t alignment)
{
    struct unit_request *r = &d->request;
    r->operation = r->writes ? UNIT_OP_BLOCK_WRITE : UNIT_OP_BLOCK_READ;
    r->block_bytes = bytes;
    r->alignment = alignment;
    r->masked = r->writes;
    d->needs_header = true;
    move_data(d, regs_for(bytes));
    return bytes <= UNIT_MAX_BLOCK_BYTES ? UNIT_FAULT_NONE : REFUSE(oword_count);
}

static enum unit_fault_kind oword_block(struct decoder *d, uint32_t alignment)
{
    uint32_t count = FIELD(oword_count);
    d->request.block_offset = count == 1 ? 16 : 0;
    IGNORE(invalidate);
    return count > 4 ? REFUSE(oword_count) : block(d, 8u << MAX(count, 1), alignment);
}

static enum unit_fault_kind a64_block(struct decoder *d)
{
    IGNORE(invalidate);
    /* Kinds 0 and 1 differ only in the alignment that the kernel promises. */
    switch (FIELD(a64_block_kind)) {
    case 0:
    case 1: return oword_block(d, 4);
    case 3: return block(d, UNIT_REG_BYTES << FIELD(oword_count), 4);
    default: return REFUSE(a64_block_kind);
    }
}

static enum unit_fault_kind scratch_block(struct decoder *d)
{
    struct unit_request *r = &d->request;
    r->space = UNIT_SPACE_SCRATCH;
    r->writes = FIELD(scratch_write);
    r->scratch_offset = FIELD(scratch_offset) * UNIT_REG_BYTES;
    block(d, UNIT_REG_BYTES << FIELD(scratch_size), UNIT_REG_BYTES);
    r->masked = true;
    /* Gen11 dropped the choice (IGC, MessageDecoderHDC.cpp). An oword is read if any of its lanes is enabled,
     * but written only where they are (SNB PRM vol. 4 part 1, 3.9.3). */
    r->masks_owords = !FIELD(scratch_masks_dwords) && d->ver < 11 && !r->writes;
    IGNORE(scratch_invalidate);
    return UNIT_FAULT_NONE;
}

static enum unit_fault_kind media_block(struct decoder *d)
{
    d->request.operation = d->request.writes ? UNIT_OP_MEDIA_WRITE : UNIT_OP_MEDIA_READ;
    d->request.space = UNIT_SPACE_SURFACE;
    d->request.overrides_field = FIELD(media_override);
    d->request.is_field = FIELD(media_field);
    d->request.bottom_field = FIELD(media_bottom_field);
    d->needs_header = true;
    move_data(d, 1);
    return UNIT_FAULT_NONE;
}

static uint32_t atomic_operands(enum gen_atomic function)
{
    switch (function) {
    case GEN_ATOMIC_INCREMENT:
    case GEN_ATOMIC_DECREMENT:
    case GEN_ATOMIC_PREDECREMENT: return 0;
    case GEN_ATOMIC_COMPARE_EXCHANGE:
    case GEN_ATOMIC_FLOAT_COMPARE_EXCHANGE: return 2;
    default: return 1;
    }
}

static enum unit_fault_kind atomic(struct decoder *d, uint32_t element_bytes, bool is_float)
{
    struct unit_request *r = &d->request;
    r->operation = UNIT_OP_ATOMIC;
    r->writes = true;
    r->function = FIELD(atomic_operation) + (is_float ? GEN_ATOMIC_FLOAT : 0);
    uint32_t slots = r->space == UNIT_SPACE_A64 || FIELD(atomic_simd8) ? 8 : 16;
    address_slots(d, slots, element_bytes, low_bits(atomic_operands(r->function)));
    d->data_regs = channel_regs(r);
    r->returns_value = FIELD(atomic_replies);
    d->reply_regs = r->returns_value * regs_for(slots * r->slot_bytes);
    d->first_ver = element_bytes == 2 ? 12 : is_float ? 9 : 0;
    return FIELD(atomic_operation) && r->function <= GEN_ATOMIC_FLOAT_COMPARE_EXCHANGE
               ? UNIT_FAULT_NONE
               : REFUSE(atomic_operation);
}

/* The coordinates are whatever the payload holds between the header and the data. */
static void typed_slots(struct decoder *d, enum unit_operation operation, uint32_t channels)
{
    struct unit_request *r = &d->request;
    r->operation = operation;
    r->space = UNIT_SPACE_SURFACE;
    r->slots = 8;
    r->channels = channels;
    r->element_bytes = r->slot_bytes = 4;
    move_data(d, channel_regs(r));
    int coordinates = r->payload_regs - r->has_header - (int)d->data_regs;
    r->parameters = CLAMP(coordinates, 1, 4);
    r->data_reg += r->parameters;
}

static enum unit_fault_kind typed(struct decoder *d)
{
    uint32_t group = FIELD(slot_group);
    typed_slots(d, d->request.writes ? UNIT_OP_TYPED_WRITE : UNIT_OP_TYPED_READ,
                FIELD(disabled_channels) ^ 0xF);
    d->request.high_slots = group == 2;
    if (group != 1 && group != 2)
        return REFUSE(slot_group);
    return d->request.channels ? UNIT_FAULT_NONE : REFUSE(disabled_channels);
}

static enum unit_fault_kind typed_atomic(struct decoder *d)
{
    struct unit_request *r = &d->request;
    r->writes = true;
    r->function = FIELD(atomic_operation);
    r->high_slots = FIELD(atomic_high_slots);
    typed_slots(d, UNIT_OP_TYPED_ATOMIC, low_bits(atomic_operands(r->function)));
    d->reply_regs = r->returns_value = FIELD(atomic_replies);
    return r->function ? UNIT_FAULT_NONE : REFUSE(atomic_operation);
}

static uint32_t data0_slots(struct decoder *d)
{
    IGNORE(invalidate);
    return FIELD(scatter_simd16) ? 16 : 8;
}

static enum unit_fault_kind data0(struct decoder *d)
{
    struct unit_request *r = &d->request;
    if (FIELD(scratch))
        return scratch_block(d);
    uint32_t type = FIELD(port_type);
    address_32(d);
    r->writes = type >= GEN_DATA0_OWORD_WRITE;
    r->header_has_offset = true;
    switch (type) {
    case GEN_DATA0_OWORD_READ:
    case GEN_DATA0_OWORD_WRITE: r->address_shift = 4; return oword_block(d, 16);
    case GEN_DATA0_UNALIGNED_OWORD_READ: return oword_block(d, 4);
    case GEN_DATA0_DWORD_GATHER:
    case GEN_DATA0_DWORD_SCATTER:
        IGNORE(scatter_legacy_simd);
        r->address_shift = 2;
        return scattered_vectors(d, data0_slots(d), 4);
    case GEN_DATA0_BYTE_GATHER:
    case GEN_DATA0_BYTE_SCATTER: return scattered_bytes(d, data0_slots(d), 4);
    case GEN_DATA0_FENCE:
        IGNORE(fence_controls);
        r->operation = UNIT_OP_FENCE;
        r->space = UNIT_SPACE_NONE;
        return UNIT_FAULT_NONE;
    default: return UNIT_FAULT_UNKNOWN_MESSAGE;
    }
}

static enum unit_fault_kind data1(struct decoder *d)
{
    struct unit_request *r = &d->request;
    uint32_t type = FIELD(port_type);
    address_32(d);
    if (type >= GEN_DATA1_A64_GATHER && type != GEN_DATA1_FLOAT_ATOMIC && type != GEN_DATA1_HALF_ATOMIC)
        r->space = UNIT_SPACE_A64;
    r->writes = (type & 8) || type == GEN_DATA1_A64_BLOCK_WRITE;
    switch (type) {
    case GEN_DATA1_UNTYPED_READ:
    case GEN_DATA1_UNTYPED_WRITE:
    case GEN_DATA1_A64_UNTYPED_READ:
    case GEN_DATA1_A64_UNTYPED_WRITE: return untyped(d);
    case GEN_DATA1_MEDIA_READ:
    case GEN_DATA1_MEDIA_WRITE: return media_block(d);
    case GEN_DATA1_TYPED_READ:
    case GEN_DATA1_TYPED_WRITE: return typed(d);
    case GEN_DATA1_A64_GATHER:
    case GEN_DATA1_A64_SCATTER: return a64_scattered(d);
    case GEN_DATA1_A64_BLOCK_READ:
    case GEN_DATA1_A64_BLOCK_WRITE: return a64_block(d);
    case GEN_DATA1_TYPED_ATOMIC: return typed_atomic(d);
    case GEN_DATA1_ATOMIC: return atomic(d, 4, false);
    case GEN_DATA1_A64_ATOMIC: return atomic(d, FIELD(atomic_qword) ? 8 : 4, false);
    case GEN_DATA1_WORD_ATOMIC:
    case GEN_DATA1_A64_WORD_ATOMIC: return atomic(d, 2, false);
    case GEN_DATA1_FLOAT_ATOMIC:
    case GEN_DATA1_A64_FLOAT_ATOMIC: return atomic(d, 4, true);
    case GEN_DATA1_HALF_ATOMIC:
    case GEN_DATA1_A64_HALF_ATOMIC: return atomic(d, 2, true);
    default: return UNIT_FAULT_UNKNOWN_MESSAGE;
    }
}

static enum unit_fault_kind constant_cache(struct decoder *d)
{
    return FIELD(port_type) <= GEN_DATA0_DWORD_GATHER ? data0(d) : UNIT_FAULT_UNKNOWN_MESSAGE;
}

static enum unit_fault_kind sampler_cache(struct decoder *d)
{
    switch (FIELD(port_type)) {
    case GEN_DATA0_UNALIGNED_OWORD_READ: return data0(d);
    case GEN_DATA1_MEDIA_READ: return data1(d);
    default: return UNIT_FAULT_UNKNOWN_MESSAGE;
    }
}

static enum unit_fault_kind wide_sampler(struct decoder *d)
{
    struct unit_request *r = &d->request;
    if (r->function == GEN_SAMPLER_FLUSH) {
        r->operation = UNIT_OP_NOTHING;
        r->space = UNIT_SPACE_NONE;
        return UNIT_FAULT_NONE;
    }
    r->operation = UNIT_OP_SCALE;
    d->needs_header = true;
    d->data_regs = 1;
    r->writes = r->function == GEN_SAMPLER_SCALE_8X8 && !r->reply_regs;
    if (r->writes)
        d->first_ver = 9;
    else
        d->reply_regs = 1;
    return r->function >= GEN_SAMPLER_UNORM_KILL && r->function <= GEN_SAMPLER_UNORM
               ? UNIT_FAULT_NONE
               : UNIT_FAULT_UNKNOWN_MESSAGE;
}

/* Parameters that the payload leaves out are 0, and the reply takes as many channels as it has room for. */
static enum unit_fault_kind sampler(struct decoder *d)
{
    struct unit_request *r = &d->request;
    uint32_t simd = FIELD(sampler_simd);
    r->space = UNIT_SPACE_SURFACE;
    r->binding = FIELD(binding);
    r->sampler = FIELD(sampler);
    r->function = FIELD(sampler_type);
    if (simd == GEN_SAMPLER_SIMD32_64)
        return wide_sampler(d);
    if (simd == GEN_SAMPLER_SIMD4X2)
        return REFUSE(sampler_simd);

    r->operation = UNIT_OP_SAMPLER;
    r->slots = simd == GEN_SAMPLER_SIMD16 ? 16 : 8;
    r->element_bytes = FIELD(sampler_half_input) ? 2 : 4;
    r->slot_bytes = FIELD(sampler_half_reply) ? 2 : 4;
    d->data_regs = regs_for(r->slots * r->element_bytes);
    d->reply_regs = regs_for(r->slots * r->slot_bytes);
    r->parameters = MAX(r->payload_regs - r->has_header, 0) / d->data_regs;
    switch (r->function) {
    case GEN_SAMPLER_SAMPLE_LOD_ZERO:
    case GEN_SAMPLER_LOAD_LOD_ZERO: d->first_ver = 9; return UNIT_FAULT_NONE;
    case GEN_SAMPLER_SAMPLE:
    case GEN_SAMPLER_SAMPLE_BIAS:
    case GEN_SAMPLER_SAMPLE_LOD:
    case GEN_SAMPLER_SAMPLE_GRADIENT:
    case GEN_SAMPLER_LOAD:
    case GEN_SAMPLER_GATHER4:
    case GEN_SAMPLER_SIZE: return UNIT_FAULT_NONE;
    default: return UNIT_FAULT_UNKNOWN_MESSAGE;
    }
}

/* With two search windows the streams are longer, which only the payload tells. */
static enum unit_fault_kind motion_estimation(struct decoder *d, uint32_t sfid)
{
    struct unit_request *r = &d->request;
    r->operation = UNIT_OP_ESTIMATE_MOTION;
    r->space = UNIT_SPACE_SURFACE;
    r->binding = FIELD(binding);
    r->function = FIELD(vme_type);
    if (r->function == GEN_VME_IDM || (r->function == GEN_VME_IME) != (sfid == GEN_SFID_VME))
        return REFUSE(vme_type);
    uint32_t payload_regs = GEN_VME_CHECK_REGS;
    if (r->function == GEN_VME_IME) {
        r->streams_in = FIELD(vme_streams_in);
        r->streams_out = FIELD(vme_streams_out);
        payload_regs = GEN_VME_IME_REGS + r->streams_in * GEN_VME_RECORD_REGS;
    }
    d->needs_header = true;
    d->data_regs = payload_regs - r->has_header;
    d->reply_regs = GEN_VME_REPLY_REGS + r->streams_out * GEN_VME_RECORD_REGS;
    return UNIT_FAULT_NONE;
}

static enum unit_fault_kind gateway(struct decoder *d)
{
    IGNORE(gateway_notifies);
    if (FIELD(gateway_acknowledges))
        return REFUSE(gateway_acknowledges);
    switch (FIELD(gateway_type)) {
    case GEN_GATEWAY_BARRIER: d->request.operation = UNIT_OP_BARRIER; return UNIT_FAULT_NONE;
    case GEN_GATEWAY_SIGNAL_EVENT:
    case GEN_GATEWAY_MONITOR_EVENT:
    case GEN_GATEWAY_MONITOR_NO_EVENT: d->request.operation = UNIT_OP_NOTHING; break;
    case GEN_GATEWAY_WAIT_FOR_EVENT: d->request.operation = UNIT_OP_WAIT_FOR_EVENT; break;
    default: return UNIT_FAULT_UNKNOWN_MESSAGE;
    }
    d->first_ver = 11;
    return UNIT_FAULT_NONE;
}

static enum unit_fault_kind decode_for_unit(struct decoder *d, uint32_t sfid)
{
    switch (sfid) {
    case GEN_SFID_NULL:
        IGNORE(null_function);
        d->request.operation = UNIT_OP_NOTHING;
        return UNIT_FAULT_NONE;
    case GEN_SFID_SAMPLER: return sampler(d);
    case GEN_SFID_GATEWAY: return gateway(d);
    case GEN_SFID_SAMPLER_CACHE: return d->ver < 9 ? sampler_cache(d) : UNIT_FAULT_UNKNOWN_MESSAGE;
    case GEN_SFID_CONSTANT_CACHE: return constant_cache(d);
    case GEN_SFID_DATA0: return data0(d);
    case GEN_SFID_DATA1: return data1(d);
    case GEN_SFID_VME:
    case GEN_SFID_VME_REFINE: return motion_estimation(d, sfid);
    case GEN_SFID_SPAWNER:
        d->request.operation = UNIT_OP_END_OF_THREAD;
        IGNORE(spawner_is_child);
        IGNORE(spawner_keeps_urb);
        return FIELD(spawns_thread) ? REFUSE(spawns_thread) : UNIT_FAULT_NONE;
    default: return UNIT_FAULT_UNKNOWN_MESSAGE;
    }
}

static enum unit_fault_kind decode(struct decoder *d, uint32_t sfid, uint32_t extended)
{
    struct unit_request *r = &d->request;
    r->data_reg = r->has_header = FIELD(header);
    r->payload_regs = FIELD(payload_regs) + gen_extended_payload_regs(extended);
    r->reply_regs = FIELD(reply_regs);
    IGNORE(end_of_thread);
    enum unit_fault_kind problem = decode_for_unit(d, sfid);
    if (problem)
        return problem;
    if ((r->space == UNIT_SPACE_SURFACE && r->binding >= UNIT_BINDING_BINDLESS) ||
        (r->space == UNIT_SPACE_A64 && !is_stateless(r->binding)))
        return REFUSE(binding);
    struct gen_refusal rest =
        gen_check_bits(GEN_LAYOUT_MESSAGE_DESCRIPTOR, d->ver, &d->descriptor, &d->accounted_bits, 1);
    return rest.kind ? refuse(d, rest) : UNIT_FAULT_NONE;
}

static bool check_needs(const struct decoder *d, struct unit_fault *fault)
{
    const struct unit_request *r = &d->request;
    if (d->ver < d->first_ver)
        return unit_fail(fault, UNIT_FAULT_LATER_GENERATION, d->first_ver);
    if (d->needs_header && !r->has_header)
        return unit_fail(fault, UNIT_FAULT_NO_HEADER, 0);
    if (r->payload_regs < r->data_reg + d->data_regs)
        return unit_fail(fault, UNIT_FAULT_SHORT_PAYLOAD, r->data_reg + d->data_regs);
    if (r->reply_regs < d->reply_regs)
        return unit_fail(fault, UNIT_FAULT_SHORT_REPLY, d->reply_regs);
    return true;
}

bool unit_decode(uint32_t ver, uint32_t sfid, uint32_t descriptor, uint32_t extended,
                 struct unit_request *request, struct unit_fault *fault)
{
    struct decoder d = {.ver = ver, .descriptor = descriptor};
    enum unit_fault_kind problem = decode(&d, sfid, extended);
    if (problem ? unit_refuse(fault, problem, 0, d.refusal) : check_needs(&d, fault)) {
        *request = d.request;
        return true;
    }
    fault->sfid = sfid;
    fault->descriptor = descriptor;
    return false;
}
