/* The data port's messages that take byte addresses: scattered and untyped reads and writes, with an address
 * for each lane, and oword and scratch blocks, with one address. They reach buffers, shared local memory and
 * stateless memory. Out of bounds, a read gives zeros and a write is dropped (IGC's vISA specification,
 * GATHER_SCALED, SCATTER_SCALED and OWORD_LD). */
#include "vgpu/units/access.h"

/* A stateless element that is not aligned may lie in two adjacent buffer objects. `at` is its place in the
 * data or the reply. */
static bool move_split_element(const struct unit_access *a, uint64_t address, unsigned at)
{
    struct unit_window window = {.stateless = true};
    if (!a->request->writes)
        unit_store(a->message->reply + at, 4, 0);
    for (unsigned i = 0; i < a->request->element_bytes; i++) {
        if (!unit_move_window(a, &window, address + i, 1))
            return false;
        uint8_t *place = window.memory + (address + i - window.first_address);
        if (a->request->writes)
            *place = unit_data(a)[at + i];
        else
            a->message->reply[at + i] = *place;
    }
    return true;
}

/* Inlined once for each element size and direction, which leaves plain moves in the loop. */
static inline __attribute__((always_inline)) bool move_elements(const struct unit_access *a, unsigned bytes,
                                                                bool writes)
{
    const unsigned slot_bytes = MAX(bytes, 4), channel_bytes = a->request->slots * slot_bytes;
    const uint8_t *data = unit_data(a);
    uint8_t *reply = a->message->reply;
    struct unit_window window;
    if (!unit_open_window(a, &window))
        return false;
    UNIT_FOR_EACH_BIT (slot, unit_enabled_slots(a)) {
        uint64_t address = unit_slot_address(a, slot);
        unsigned at = slot * slot_bytes;
        UNIT_FOR_EACH_BIT (channel, a->request->channels) {
            uint8_t *place;
            if (!unit_locate(a, &window, address + channel * bytes, bytes, &place)) {
                if (!move_split_element(a, address + channel * bytes, at))
                    return false;
            } else if (!writes) {
                unit_store(reply + at, slot_bytes, place ? unit_load(place, bytes) : 0);
            } else if (place) {
                unit_store(place, bytes, unit_load(data + at, bytes));
            }
            at += channel_bytes;
        }
    }
    return true;
}

bool unit_scattered(const struct unit_access *shared)
{
    /* Local copies: a store through a byte pointer may alias the originals, so the compiler would have to
     * reload their fields after each one. */
    const struct unit_request request = *shared->request;
    const struct unit_message message = *shared->message;
    const struct unit_access a = {shared->bindings, &request, &message, shared->fault};
    switch (request.element_bytes) {
    case 1: return request.writes ? move_elements(&a, 1, true) : move_elements(&a, 1, false);
    case 2: return request.writes ? move_elements(&a, 2, true) : move_elements(&a, 2, false);
    case 4: return request.writes ? move_elements(&a, 4, true) : move_elements(&a, 4, false);
    default: return request.writes ? move_elements(&a, 8, true) : move_elements(&a, 8, false);
    }
}

static void move_block_part(const struct unit_access *a, uint8_t *place, unsigned offset, unsigned bytes)
{
    unsigned at = a->request->block_offset + offset;
    if (a->request->writes) {
        if (place)
            __builtin_memcpy(place, unit_data(a) + at, bytes);
    } else if (place) {
        __builtin_memcpy(a->message->reply + at, place, bytes);
    } else {
        __builtin_memset(a->message->reply + at, 0, bytes);
    }
}

bool unit_block(const struct unit_access *a)
{
    uint64_t address = unit_block_address(a), dwords = unit_block_dwords(a);
    unsigned bytes = a->request->block_bytes;
    struct unit_window window;
    if (!unit_open_window(a, &window))
        return false;
    for (unsigned done = 0, step = 4; done < bytes; done += step) {
        uint8_t *place;
        if (!(dwords >> done / 4 & 1))
            continue;
        if (!unit_locate(a, &window, address + done, 4, &place))
            return false;
        if (!done && dwords == low_bits(bytes / 4) && unit_window_holds(&window, address, bytes))
            step = bytes;
        move_block_part(a, place, done, step);
    }
    return true;
}
