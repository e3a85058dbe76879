/* Gathers and scatters with 32-bit offsets into a buffer or local memory, for eight lanes at a time. The
 * units' buffer.c defines the result, and serves every other case. */
#pragma once

#include "vgpu/engines/baseline/chunks.h"
#include "vgpu/units/access.h"

/* Inlined once for each size of element. `inside` has the enabled lanes whose element is in bounds. */
INLINED void move_chunk(const struct unit_access *a, uint8_t *memory, dwords offsets, integers enabled,
                        integers inside, size_t at, unsigned bytes)
{
    if (a->request->writes) {
        UNIT_FOR_EACH_BIT (lane, mask_of_truth(inside))
            memcpy(memory + offsets[lane], unit_data(a) + at + 4 * (size_t)lane, bytes);
        return;
    }
    offsets &= (dwords)inside;
    dwords loaded = {unit_load(memory + offsets[0], bytes), unit_load(memory + offsets[1], bytes),
                     unit_load(memory + offsets[2], bytes), unit_load(memory + offsets[3], bytes),
                     unit_load(memory + offsets[4], bytes), unit_load(memory + offsets[5], bytes),
                     unit_load(memory + offsets[6], bytes), unit_load(memory + offsets[7], bytes)};
    merge_chunk(a->message->reply + at, enabled, loaded & (dwords)inside);
}

/* Returns false, and changes nothing, for a message that it leaves to the units. */
static bool move_buffer_elements(const struct unit_access *a)
{
    enum { MOST_CHANNEL_BYTES = 16 };
    const struct unit_request *r = a->request;
    unsigned bytes = r->element_bytes;
    /* The units write slot by slot, which shows where the channels of two slots overlap. */
    bool has_write_order = r->writes && r->channels != 1;
    struct unit_window window;
    if (unit_space_is_stateless(r->space) || r->has_header || r->address_shift || r->high_slots ||
        bytes > 4 || r->slots < CHUNK_LANES || has_write_order || !unit_open_window(a, &window) ||
        window.size_bytes < MOST_CHANNEL_BYTES || window.size_bytes > INT32_MAX)
        return false;

    uint32_t address_bits =
        ~(r->alignment - 1u) & (r->space == UNIT_SPACE_LOCAL ? UNIT_LOCAL_ADDRESS_MASK : ~0u);
    for (size_t slot = 0; slot < r->slots; slot += CHUNK_LANES) {
        dwords offsets;
        memcpy(&offsets, a->message->payload + 4 * slot, sizeof offsets);
        offsets &= address_bits;
        integers enabled = truth_of_mask(a->message->lane_mask >> slot);
        size_t at = 4 * slot;
        UNIT_FOR_EACH_BIT (channel, r->channels) {
            integers inside = enabled & (offsets <= (uint32_t)window.size_bytes - (channel + 1) * bytes);
            uint8_t *memory = window.memory + (size_t)channel * bytes;
            if (bytes == 4)
                move_chunk(a, memory, offsets, enabled, inside, at, 4);
            else if (bytes == 2)
                move_chunk(a, memory, offsets, enabled, inside, at, 2);
            else
                move_chunk(a, memory, offsets, enabled, inside, at, 1);
            at += 4 * (size_t)r->slots;
        }
    }
    return true;
}
