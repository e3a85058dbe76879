/* Moves the shadow of unwritten values between the registers and memory, and reports their uses.
 *
 * Local and private memory have a shadow like that of the registers. A buffer has none, because the host
 * writes it unseen. It counts as unwritten where it still holds PROBE_UNWRITTEN_DWORD, which also survives
 * any copy. libcmrt's own buffers start as zeros instead, which a kernel may rely on. The runtime announces
 * its writes to those, so they have a map of written bytes, and using any other only gets a warning. */
#include "vgpu/engines/checker/private.h"
#include "vgpu/units/sampler.h"

void report_use(const struct eu_thread *thread, unsigned slot, struct shadow_byte origin, const char *use)
{
    const struct vgpu_dispatch *dispatch = thread->group->dispatch;
    struct finding finding = {FINDING_UNWRITTEN, checker_party(thread, slot), checker_party(thread, slot)};
    finding.other.instruction = origin.instruction;
    switch ((enum origin_kind)origin.kind) {
    case ORIGIN_PARDON: break;
    case ORIGIN_REGISTER:
        finding.other = (struct finding_party){0};
        report_finding(dispatch, &finding, "an uninitialized value %s: nothing has written register r%u", use,
                       origin.offset);
        break;
    case ORIGIN_VARIABLE:
        report_finding(dispatch, &finding,
                       "an uninitialized value %s: nothing has written the variable declared at {site}", use);
        break;
    case ORIGIN_DIVISION:
        finding = (struct finding){FINDING_DIVISION, finding.other, finding.by};
        report_finding(dispatch, &finding, "integer division by zero: its result %s at {site}", use);
        break;
    case ORIGIN_PAST_END:
        finding = (struct finding){FINDING_OUT_OF_BOUNDS,
                                   finding.other,
                                   finding.by,
                                   {FINDING_IN_BUFFER, origin.binding, .offset = origin.offset}};
        report_finding(dispatch, &finding, "out-of-bounds read at {place}: its value %s at {site}", use);
        break;
    default:
        finding.place = (struct finding_place){FINDING_IN_BUFFER, origin.binding, .offset = origin.offset};
        finding.kind = origin.is_zero ? FINDING_ZEROS : FINDING_UNWRITTEN;
        report_finding(dispatch, &finding, "%s %s: nothing has written {place}, which is read at {site}",
                       origin.is_zero ? "the zero of a new buffer" : "an uninitialized value", use);
    }
}

static struct eu_message_lengths lengths_of(const struct inspection *in)
{
    return eu_message_lengths(in->thread->inst, in->access.message->descriptor, in->access.message->extended);
}

static bool payload_is_suspect(const struct inspection *in)
{
    const struct eu_operand *sources = in->thread->inst->src;
    const struct eu_message_lengths lengths = lengths_of(in);
    return shadow_is_suspect(&in->shadow->registers, sources[0].offset, lengths.first * EU_REG_BYTES) ||
           shadow_is_suspect(&in->shadow->registers, sources[1].offset, lengths.second * EU_REG_BYTES);
}

/* The shadow of one byte of the payload, whose two parts lie anywhere in the registers. */
static struct shadow_byte payload_byte(const struct inspection *in, unsigned at)
{
    const struct eu_operand *sources = in->thread->inst->src;
    const struct eu_message_lengths lengths = lengths_of(in);
    const unsigned first_bytes = lengths.first * EU_REG_BYTES;
    if (at >= first_bytes + lengths.second * EU_REG_BYTES)
        return (struct shadow_byte){0};
    return in->shadow->registers
        .bytes[at < first_bytes ? sources[0].offset + at : sources[1].offset + at - first_bytes];
}

static unsigned data_start(const struct inspection *in)
{
    return in->request->data_reg * UNIT_REG_BYTES;
}

static void check_address(const struct inspection *in, unsigned slot, unsigned at, unsigned bytes)
{
    for (unsigned i = 0; i < bytes; i++)
        if (payload_byte(in, at + i).undefined) {
            report_use(in->thread, slot, payload_byte(in, at + i), "forms an address");
            return;
        }
}

/* Returns whether it has reported. */
static bool check_result(const struct inspection *in, unsigned slot, unsigned at, unsigned bytes)
{
    for (unsigned i = 0; i < bytes; i++) {
        struct shadow_byte byte = payload_byte(in, data_start(in) + at + i);
        if (byte.undefined && (byte.kind != ORIGIN_BUFFER_COPY || in->kind == ACCESS_ATOMIC)) {
            report_use(in->thread, slot, byte, "is written to memory");
            return true;
        }
    }
    return false;
}

/* Compilers leave in a message whatever its surface has no use for, so only x and y count. */
static void check_coordinates(const struct inspection *in, unsigned slot)
{
    const struct unit_request *request = in->request;
    const struct unit_bindings *bindings = in->dispatch->bindings;
    const bool is_sampler = request->operation == UNIT_OP_SAMPLER;
    const unsigned bytes = is_sampler ? request->element_bytes : 4;
    const unsigned axes = bindings->surfaces[request->binding].height > 1 ? 2 : 1;
    for (unsigned axis = 0; axis < axes; axis++) {
        unsigned index =
            is_sampler ? sampler_order(request->function, bindings->ver).coordinates[axis] : axis;
        unsigned step = ALIGN_UP(request->slots * bytes, UNIT_REG_BYTES);
        if (index < request->parameters)
            check_address(in, slot, request->has_header * UNIT_REG_BYTES + index * step + slot * bytes,
                          bytes);
    }
}

static void check_addresses(const struct inspection *in)
{
    const struct unit_request *request = in->request;
    const unsigned bytes = request->space == UNIT_SPACE_A64 ? 8 : 4;
    switch (request->operation) {
    case UNIT_OP_GATHER:
    case UNIT_OP_SCATTER:
    case UNIT_OP_ATOMIC:
        UNIT_FOR_EACH_BIT (slot, unit_enabled_slots(&in->access))
            check_address(in, slot, request->has_header * UNIT_REG_BYTES + slot * bytes, bytes);
        break;
    case UNIT_OP_BLOCK_READ:
    case UNIT_OP_BLOCK_WRITE:
        if (request->space != UNIT_SPACE_SCRATCH)
            check_address(in, 0, request->space == UNIT_SPACE_A64 ? 0 : 2 * 4, bytes);
        break;
    case UNIT_OP_MEDIA_READ:
    case UNIT_OP_MEDIA_WRITE: check_address(in, 0, 0, 2 * 4); break;
    case UNIT_OP_TYPED_READ:
    case UNIT_OP_TYPED_WRITE:
    case UNIT_OP_TYPED_ATOMIC:
    case UNIT_OP_SAMPLER:
        for (unsigned i = 0; i < in->footprint.count; i++)
            check_coordinates(in, in->footprint.items[i].slot);
        break;
    default: break;
    }
}

static void check_pixel(const struct inspection *in, const struct extent *extent)
{
    const struct gen_format_layout *layout = &in->dispatch->bindings->surfaces[extent->binding].layout;
    unsigned at = extent->at;
    UNIT_FOR_EACH_BIT (channel, in->request->channels) {
        if (layout->channels[channel].bits && check_result(in, extent->slot, at, 4))
            return;
        at += UNIT_REG_BYTES;
    }
}

/* The dword of a buffer that holds a byte, if that is unwritten; else NULL. Real data may hold the pattern by
 * chance, but hardly twice in a row. */
static uint8_t *unwritten_dword(const struct inspection *in, const struct extent *extent, unsigned byte)
{
    const uint64_t offset = (extent->offset + byte) & ~UINT64_C(3), size = binding_size(in, extent->binding);
    uint8_t *dword = in->dispatch->bindings->surfaces[extent->binding].base + offset;
    if (offset + 4 > size || unit_load(dword, 4) != PROBE_UNWRITTEN_DWORD)
        return NULL;
    bool has_twin = (offset >= 4 && unit_load(dword - 4, 4) == PROBE_UNWRITTEN_DWORD) ||
                    (offset + 8 <= size && unit_load(dword + 4, 4) == PROBE_UNWRITTEN_DWORD);
    return (has_twin || size < 8) && binding_is_argument(in, extent->binding) ? dword : NULL;
}

/* The extent's part of its buffer's map, or NULL if that has none. */
static uint8_t *written_bytes(const struct inspection *in, const struct extent *extent)
{
    const struct unit_bindings *bindings = in->dispatch->bindings;
    const struct unit_range *range = extent->binding == NO_BINDING
                                         ? unit_find_range(bindings, extent->offset)
                                         : &bindings->ranges[bindings->surfaces[extent->binding].range];
    uint8_t *map = range && in->dispatch->written_bytes
                       ? in->dispatch->written_bytes(in->dispatch, range - bindings->ranges)
                       : NULL;
    const uint64_t offset = map ? (uintptr_t)extent->memory - (uintptr_t)range->memory : 0;
    return map && offset < range->size_bytes && extent->bytes <= range->size_bytes - offset ? map + offset
                                                                                            : NULL;
}

static bool is_in_buffer(const struct inspection *in, const struct extent *extent)
{
    return !in->footprint.in_rows && extent->binding != NO_BINDING && extent->binding != UNIT_BINDING_LOCAL;
}

/* The shadow of a byte of local or private memory. NULL for private memory that is known to be defined,
 * unless it is to be created. */
static struct shadow_byte *memory_shadow(const struct inspection *in, const struct extent *extent,
                                         unsigned byte, bool creates)
{
    if (extent->binding == UNIT_BINDING_LOCAL)
        return &in->checker->group->local_memory[extent->offset + byte];
    struct sparse_array *shadow = &in->checker->private_memory;
    if (!shadow->root && !creates)
        return NULL;
    struct shadow_byte *found = sparse_array_at(shadow, (uintptr_t)extent->memory + byte);
    if (!found)
        checker_fault_for_memory(in->thread);
    return found;
}

static struct shadow_byte read_memory(const struct inspection *in, const struct extent *extent, unsigned byte)
{
    struct shadow_byte fresh = {UINT8_MAX, ORIGIN_BUFFER_COPY, (uint8_t)extent->binding,
                                .offset = (uint32_t)extent->offset, .instruction = in->thread->inst->offset};
    if (is_in_buffer(in, extent)) {
        const uint8_t *written = in->kind == ACCESS_READ ? written_bytes(in, extent) : NULL;
        fresh.is_zero = written && !written[byte] && binding_is_argument(in, extent->binding);
        return fresh.is_zero || unwritten_dword(in, extent, byte) ? fresh : (struct shadow_byte){0};
    }
    const struct shadow_byte *stored = memory_shadow(in, extent, byte, false);
    fresh.kind = ORIGIN_LOCAL_MEMORY;
    return !stored                                                ? (struct shadow_byte){0}
           : stored->undefined && stored->kind == ORIGIN_NOT_READ ? fresh
                                                                  : *stored;
}

static void store_to_memory(const struct inspection *in, const struct extent *extent, bool is_suspect)
{
    for (unsigned i = 0; i < extent->bytes; i++) {
        struct shadow_byte byte =
            is_suspect ? payload_byte(in, data_start(in) + extent->at + i) : (struct shadow_byte){0};
        struct shadow_byte *stored = memory_shadow(in, extent, i, byte.undefined);
        if (stored)
            *stored = byte;
    }
}

static void check_atomic(const struct inspection *in, const struct extent *extent, bool is_suspect)
{
    const struct unit_request *request = in->request;
    for (int operand = 0; is_suspect && operand < __builtin_popcount(request->channels); operand++)
        check_result(in, extent->slot, extent->at + operand * request->slots * request->slot_bytes,
                     request->element_bytes);
    if (in->footprint.in_rows)
        return;
    if (request->function != GEN_ATOMIC_EXCHANGE && read_memory(in, extent, 0).undefined) {
        const struct finding finding = {FINDING_UNWRITTEN, checker_party(in->thread, extent->slot),
                                        .place = place_of_extent(in, extent)};
        report_finding(in->dispatch, &finding, "atomic operation at {place}, which nothing has written");
    }
    if (!is_in_buffer(in, extent))
        store_to_memory(in, extent, false);
}

void unwritten_before_message(struct inspection *in)
{
    const bool is_suspect = payload_is_suspect(in);
    if (is_suspect)
        check_addresses(in);
    uint32_t reported = 0;
    for (unsigned i = 0; i < in->footprint.count && in->kind != ACCESS_READ; i++) {
        const struct extent *extent = &in->footprint.items[i];
        if (!extent->memory)
            continue;
        uint8_t *written = extent->binding == UNIT_BINDING_LOCAL ? NULL : written_bytes(in, extent);
        if (written)
            memset(written, true, extent->bytes);
        if (in->kind == ACCESS_ATOMIC)
            check_atomic(in, extent, is_suspect);
        else if (extent->binding == NO_BINDING || extent->binding == UNIT_BINDING_LOCAL)
            store_to_memory(in, extent, is_suspect);
        else if (is_suspect && in->request->operation == UNIT_OP_TYPED_WRITE)
            check_pixel(in, extent);
        else if (is_suspect && !(reported >> extent->slot & 1))
            reported |= (uint32_t)check_result(in, extent->slot, extent->at, extent->bytes) << extent->slot;
    }
}

/* A byte or a word that is written may equal what it replaces. The dword must stop counting as unwritten all
 * the same, so one of its other bytes is changed, which nothing may rely on. */
static void spoil_pattern(const struct inspection *in, const struct extent *extent)
{
    uint8_t *dword = unwritten_dword(in, extent, 0);
    if (dword && !payload_byte(in, data_start(in) + extent->at).undefined)
        dword[(extent->offset + extent->bytes) % 4] ^= 1;
}

/* Most reads of a buffer need no look at each byte. */
static bool ends_are_written(const struct inspection *in, const struct extent *extent)
{
    const uint8_t *written = written_bytes(in, extent);
    const unsigned last = extent->bytes - 1;
    return (!written || (written[0] && written[last])) && !unwritten_dword(in, extent, 0) &&
           (!last || !unwritten_dword(in, extent, last));
}

static void load_from_memory(const struct inspection *in, const struct extent *extent, bool reply_is_suspect)
{
    struct register_shadow *registers = &in->shadow->registers;
    const unsigned place = in->thread->inst->dst.offset + extent->at;
    const unsigned padded_bytes = extent->is_piece ? extent->bytes : MAX(extent->bytes, 4);
    if (reply_is_suspect)
        shadow_fill(registers, place, padded_bytes, (struct shadow_byte){0});
    if (!extent->memory && may_be_widened(in, extent))
        shadow_fill(registers, place, extent->bytes,
                    (struct shadow_byte){UINT8_MAX, ORIGIN_PAST_END, (uint8_t)extent->binding,
                                         .offset = (uint32_t)extent->offset,
                                         .instruction = in->thread->inst->offset});
    if (!extent->memory || (is_in_buffer(in, extent) && ends_are_written(in, extent)))
        return;
    for (unsigned i = 0; i < extent->bytes; i++) {
        struct shadow_byte byte = read_memory(in, extent, i);
        if (byte.undefined)
            shadow_fill(registers, place + i, 1, byte);
    }
}

void unwritten_after_message(struct inspection *in)
{
    const enum unit_operation operation = in->request->operation;
    const unsigned reply = in->thread->inst->dst.offset, reply_bytes = lengths_of(in).reply * EU_REG_BYTES;
    struct register_shadow *registers = &in->shadow->registers;
    const bool reply_is_suspect = shadow_is_suspect(registers, reply, reply_bytes);
    const bool loads = reply_bytes && (operation == UNIT_OP_GATHER || operation == UNIT_OP_BLOCK_READ);
    const bool stores_part_of_dword = operation == UNIT_OP_SCATTER && in->request->element_bytes < 4;

    for (unsigned i = 0; i < in->footprint.count && (loads || stores_part_of_dword); i++) {
        const struct extent *extent = &in->footprint.items[i];
        if (loads)
            load_from_memory(in, extent, reply_is_suspect);
        else if (extent->memory && is_in_buffer(in, extent))
            spoil_pattern(in, extent);
    }
    if (!reply_is_suspect)
        return;
    if (!loads)
        shadow_fill(registers, reply, reply_bytes, (struct shadow_byte){0});
    struct register_set written = {0};
    register_set_add(&written, reply, reply_bytes);
    shadow_acquit(registers, &written);
}
