/* The slow path of messages. It adapts compiled code's view of a `send` (call.h) to the units, which the
 * interpreter uses too, so every case that has no inline code gets the interpreter's result and fault. */
#include "vgpu/engines/jit_abi/call_units.h"

#include "vgpu/eu/faults.h"
#include "vgpu/units/access.h"

static void fail(struct jit_report *report, uint32_t kind, uint32_t offset, int64_t detail)
{
    report->kind = kind;
    report->offset = offset;
    report->detail = detail;
}

/* Fills a stateless message's inline cache with the buffer object of its first enabled lane. The fast path
 * does not test permissions, so a message that writes never caches a read-only object. */
static void remember_range(const struct unit_access *a, struct unit_range *cached_range)
{
    uint64_t address;
    if (a->request->operation == UNIT_OP_BLOCK_READ || a->request->operation == UNIT_OP_BLOCK_WRITE)
        address = unit_block_address(a);
    else if (unit_enabled_slots(a))
        address = unit_slot_address(a, __builtin_ctz(unit_enabled_slots(a)));
    else
        return;
    const struct unit_range *range = unit_find_range(a->bindings, address);
    if (range && (range->writable || !a->request->writes))
        *cached_range = *range;
}

void jit_send(const struct jit_call *call, struct jit_report *report, uint8_t *local_memory,
              const struct jit_site *site, uint8_t *memory, uint32_t lane_mask,
              struct unit_range *cached_range)
{
    struct unit_message message = {
        site->sfid, site->descriptor,           site->extended, lane_mask, site->lanes,
        memory,     memory + JIT_PAYLOAD_BYTES, local_memory};
    if (cached_range)
        remember_range(&(struct unit_access){call->bindings, &site->request, &message}, cached_range);
    if (!unit_execute(call->bindings, &site->request, &message, &report->unit))
        fail(report, JIT_FAULT_UNIT, site->offset, 0);
}

void jit_send_dynamic(const struct jit_call *call, struct jit_report *report, uint8_t *local_memory,
                      const struct jit_dynamic_site *site, uint8_t *registers, uint32_t lane_mask,
                      uint32_t descriptor, uint32_t extended)
{
    /* The two sources and the destination, with their lengths in registers, as in eu_message_lengths(). */
    const int32_t starts[] = {site->first, site->second, site->reply};
    uint32_t bytes[] = {descriptor >> 25 & 0xF, extended >> 6 & 0x1F, descriptor >> 20 & 0x1F};
    if (!lane_mask)
        return;
    for (unsigned i = 0; i < ARRAY_SIZE(starts); i++) {
        bytes[i] *= starts[i] < 0 ? 0 : UNIT_REG_BYTES;
        if (starts[i] + (int32_t)bytes[i] > EU_GRF_BYTES) {
            fail(report, EU_FAULT_MESSAGE_LENGTH, site->offset, descriptor);
            return;
        }
    }

    struct jit_site known = {.sfid = site->sfid, descriptor, extended, site->lanes, site->offset};
    if (!unit_decode(call->bindings->ver, site->sfid, descriptor, extended, &known.request, &report->unit)) {
        fail(report, JIT_FAULT_UNIT, site->offset, 0);
        return;
    }
    if (known.request.operation == UNIT_OP_BARRIER && !call->has_barrier) {
        fail(report, EU_FAULT_NO_BARRIER, site->offset, 0);
        return;
    }

    /* A null source reads as zeros. The reply starts as a copy of the destination, because disabled lanes
     * keep their values. */
    _Alignas(16) uint8_t memory[JIT_PAYLOAD_BYTES + JIT_REPLY_BYTES];
    for (uint32_t i = bytes[0] + bytes[1]; i < known.request.payload_regs * UNIT_REG_BYTES; i++)
        memory[i] = 0;
    __builtin_memcpy(memory, registers + MAX(starts[0], 0), bytes[0]);
    __builtin_memcpy(memory + bytes[0], registers + MAX(starts[1], 0), bytes[1]);
    __builtin_memcpy(memory + JIT_PAYLOAD_BYTES, registers + MAX(starts[2], 0), bytes[2]);
    jit_send(call, report, local_memory, &known, memory, lane_mask, NULL);
    __builtin_memcpy(registers + MAX(starts[2], 0), memory + JIT_PAYLOAD_BYTES, bytes[2]);
}
