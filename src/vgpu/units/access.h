/* What the files of the units share: reading a message's header, addresses and data, and turning a kernel's
 * addresses into host pointers. Kernels are untrusted, so there are only two ways to do that: unit_locate()
 * for byte addresses, and unit_surface_byte() or unit_pixel_byte() for coordinates in a surface that was
 * checked when it was bound. */
#pragma once

#include "gen/tiling.h"
#include "util/macros.h"
#include "vgpu/units/request.h"

struct unit_access {
    const struct unit_bindings *bindings;
    const struct unit_request *request;
    const struct unit_message *message;
    struct unit_fault *fault;
};

#define UNIT_ADDRESS_MASK 0xFFFFFFFFFFFFull
/* IGC sets bit 28 in pointers to local memory, so that none is NULL, and counts on the hardware to ignore it.
 */
#define UNIT_LOCAL_ADDRESS_MASK 0x0FFFFFFFull

/* Hosts and GPUs alike are little-endian. The constant sizes make each case one move. */
static inline uint64_t unit_load(const uint8_t *from, unsigned bytes)
{
    uint16_t word;
    uint32_t dword;
    uint64_t qword;
    switch (bytes) {
    case 1: return *from;
    case 2: __builtin_memcpy(&word, from, 2); return word;
    case 4: __builtin_memcpy(&dword, from, 4); return dword;
    default: __builtin_memcpy(&qword, from, 8); return qword;
    }
}

static inline void unit_store(uint8_t *to, unsigned bytes, uint64_t value)
{
    switch (bytes) {
    case 1: *to = (uint8_t)value; break;
    case 2: __builtin_memcpy(to, &value, 2); break;
    case 4: __builtin_memcpy(to, &value, 4); break;
    default: __builtin_memcpy(to, &value, 8); break;
    }
}

/* Dwords count on from one register into the next. */
static inline uint32_t unit_payload_dword(const struct unit_access *a, unsigned reg, unsigned dword)
{
    return (uint32_t)unit_load(a->message->payload + reg * UNIT_REG_BYTES + dword * 4, 4);
}

/* A copy, for the parsers and checks of gen/message.h. Once they are inlined, only what is used is loaded. */
struct unit_register {
    uint32_t dw[UNIT_REG_BYTES / 4];
};

static inline struct unit_register unit_payload_register(const struct unit_access *a, unsigned reg)
{
    struct unit_register copy;
    __builtin_memcpy(&copy, a->message->payload + reg * UNIT_REG_BYTES, sizeof copy);
    return copy;
}

/* A message without a header acts as if it had one of zeros. */
static inline struct unit_register unit_header(const struct unit_access *a)
{
    return a->request->has_header ? unit_payload_register(a, 0) : (struct unit_register){{0}};
}

/* Headers are the same in all generations. */
enum { UNIT_ANY_VER = 0 };

GEN_INLINE struct gen_port_header unit_port_header(const struct unit_access *a)
{
    const struct unit_register header = unit_header(a);
    return gen_unpack_port_header(UNIT_ANY_VER, header.dw);
}

/* False, after a fault, if a check of a part of the message has refused something. */
static inline bool unit_accept(const struct unit_access *a, struct gen_refusal refusal)
{
    return !refusal.kind || unit_refuse(a->fault, UNIT_FAULT_REFUSED, 0, refusal);
}

static inline const uint8_t *unit_data(const struct unit_access *a)
{
    return a->message->payload + a->request->data_reg * UNIT_REG_BYTES;
}

/* A bit for each slot of a data port message that takes part. */
static inline uint32_t unit_enabled_slots(const struct unit_access *a)
{
    const struct unit_request *r = a->request;
    unsigned first = r->high_slots ? 8 : 0;
    uint32_t slots = a->message->lane_mask >> (a->message->lanes > 8 ? first : 0);
    if (r->has_header && !r->header_has_offset)
        slots &= unit_port_header(a).slot_mask >> first;
    return slots & (uint32_t)low_bits(r->slots);
}

#define UNIT_FOR_EACH_BIT(index, bits)          \
    for (uint32_t index##_left = (bits), index; \
         index##_left && ((index) = __builtin_ctz(index##_left), true); index##_left &= index##_left - 1)

/* NULL when no buffer object holds the address. */
const struct unit_range *unit_find_range(const struct unit_bindings *bindings, uint64_t address);
/* The same among ranges that are sorted by address. */
const struct unit_range *unit_search_ranges(const struct unit_range *ranges, uint32_t count,
                                            uint64_t address);

/* The message's surface, or NULL after a fault. `kinds` has a bit for each enum unit_surface_kind that it may
 * be; a null surface always may. */
const struct unit_surface *unit_open_surface(const struct unit_access *a, unsigned kinds);
/* The same for a message that uses several. */
const struct unit_surface *unit_open_binding(const struct unit_access *a, unsigned binding, unsigned kinds);

/* Byte x of row y of a media block, which the caller has checked against the surface's size. */
static inline uint8_t *unit_surface_byte(const struct unit_surface *surface, uint32_t x, uint32_t y)
{
    return surface->base +
           gen_tiled_offset(surface->tiling, surface->pitch_bytes, surface->x_bytes + x, surface->y + y);
}

/* The same for a message that reads or writes pixels. */
static inline uint8_t *unit_pixel_byte(const struct unit_surface *surface, uint32_t x, uint32_t y)
{
    uint32_t origin = surface->x * surface->layout.pixel_bytes;
    return surface->base +
           gen_tiled_offset(surface->tiling, surface->pitch_bytes, origin + x, surface->y + y);
}

/* The range of addresses against which a message's accesses are bounds-checked: a buffer, or shared local
 * memory. For a stateless message it is the buffer object that was last hit, and moves when an address falls
 * outside it. */
struct unit_window {
    uint8_t *memory;
    uint64_t first_address, size_bytes;
    bool stateless;
};

bool unit_open_window(const struct unit_access *a, struct unit_window *window);
bool unit_move_window(const struct unit_access *a, struct unit_window *window, uint64_t address,
                      unsigned bytes);

static inline bool unit_window_holds(const struct unit_window *window, uint64_t address, unsigned bytes)
{
    uint64_t offset = address - window->first_address;
    return offset < window->size_bytes && bytes <= window->size_bytes - offset;
}

/* False after a fault. Otherwise `*place` is where the bytes lie, or NULL when they are out of bounds. */
static inline bool unit_locate(const struct unit_access *a, struct unit_window *window, uint64_t address,
                               unsigned bytes, uint8_t **place)
{
    *place = NULL;
    if (!unit_window_holds(window, address, bytes)) {
        if (!window->stateless)
            return true;
        if (!unit_move_window(a, window, address, bytes))
            return false;
    }
    *place = window->memory + (address - window->first_address);
    return true;
}

static inline uint64_t unit_finish_address(const struct unit_access *a, uint64_t offset)
{
    const struct unit_request *r = a->request;
    uint64_t address = offset << r->address_shift & ~(r->alignment - 1ull);
    if (r->space == UNIT_SPACE_GENERAL || r->space == UNIT_SPACE_SCRATCH)
        address += a->bindings->general_base + unit_port_header(a).base;
    return address & (r->space == UNIT_SPACE_LOCAL ? UNIT_LOCAL_ADDRESS_MASK : UNIT_ADDRESS_MASK);
}

static inline uint64_t unit_slot_address(const struct unit_access *a, unsigned slot)
{
    const struct unit_request *r = a->request;
    const uint8_t *addresses = a->message->payload + r->has_header * UNIT_REG_BYTES;
    if (r->space == UNIT_SPACE_A64)
        return unit_finish_address(a, unit_load(addresses + slot * 8, 8));
    uint32_t offset = r->header_has_offset ? unit_port_header(a).offset : 0;
    return unit_finish_address(a, (uint32_t)(offset + unit_load(addresses + slot * 4, 4)));
}

static inline uint64_t unit_block_address(const struct unit_access *a)
{
    switch (a->request->space) {
    case UNIT_SPACE_A64: return unit_finish_address(a, unit_port_header(a).address);
    case UNIT_SPACE_SCRATCH: return unit_finish_address(a, a->request->scratch_offset);
    default: return unit_finish_address(a, unit_port_header(a).offset);
    }
}

/* A bit for each dword of a block that moves. */
static inline uint64_t unit_block_dwords(const struct unit_access *a)
{
    uint64_t all = low_bits(a->request->block_bytes / 4), moved = 0;
    uint32_t lanes = CLAMP(a->message->lanes, 1, 16), mask = a->message->lane_mask & low_bits(lanes);
    if (!a->request->masked || mask == low_bits(lanes))
        return all;
    for (uint32_t first = 0; first < 64; first += lanes)
        moved |= (uint64_t)mask << first;
    if (a->request->masks_owords) {
        const uint64_t first_of_each_oword = 0x1111111111111111;
        moved = ((moved | moved >> 1 | moved >> 2 | moved >> 3) & first_of_each_oword) * 0xF;
    }
    return moved >> a->request->block_offset / 4 & all;
}

/* One for each family of operations; false after a fault. */
bool unit_scattered(const struct unit_access *a);
bool unit_block(const struct unit_access *a);
bool unit_atomic(const struct unit_access *a);
bool unit_media_block(const struct unit_access *a);
bool unit_typed(const struct unit_access *a);
bool unit_sampler(const struct unit_access *a);
bool unit_scale(const struct unit_access *a);
bool unit_estimate_motion(const struct unit_access *a);

/* One slot of an atomic message, and its reply. A NULL `place` is out of bounds. */
bool unit_atomic_slot(const struct unit_access *a, unsigned slot, uint8_t *place);
