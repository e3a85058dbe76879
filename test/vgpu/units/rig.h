/* The units alone: two buffer objects, surfaces bound from real states, and registers to send from. */
#pragma once

#include "gen/state.h"
#include "gen/tiling.h"
#include "support/random.h"
#include "support/test.h"
#include "vgpu/units/request.h"

#define RIG_ADDRESS 0x7F1200000000ull
#define RIG_READ_ONLY_ADDRESS (RIG_ADDRESS + 2ull * RIG_BYTES)

enum { RIG_SAMPLER_OFFSET = 1024 }; /* what a sampler message with a header needs in its dword 3 */
enum { RIG_BYTES = 64 << 10, RIG_LOCAL_BYTES = 1024, RIG_UNTOUCHED = 0xCD, RIG_ALL_LANES = 0xFFFF };

union rig_registers {
    uint8_t bytes[48 * 32];
    uint16_t words[48][16];
    uint32_t dwords[48][8];
    float floats[48][8];
    uint64_t qwords[48][4];
};

/* After rig_reset() the memory holds noise, `expected` a copy of it, and the payload zeros. */
extern struct rig {
    _Alignas(64) uint8_t memory[RIG_BYTES];
    uint8_t expected[RIG_BYTES];
    _Alignas(64) uint8_t heap[8192]; /* starts with the last surface state, and is the read-only object */
    _Alignas(64) uint8_t local_memory[2 * RIG_LOCAL_BYTES];
    union rig_registers payload, reply;
    struct unit_bindings bindings;
    uint32_t lanes, lane_mask;
    uint64_t seed;
    char fault[512];
} rig;

int rig_reset(void **state);
#define rig_test(name) cmocka_unit_test_setup(name, rig_reset)

struct gen_surface_state rig_buffer(uint32_t offset, uint32_t bytes);
struct gen_surface_state rig_image(enum gen_format format, uint32_t width, uint32_t height,
                                   uint32_t pitch_bytes);
void rig_bind(unsigned index, struct gen_surface_state state);
void rig_bind_video(unsigned index, struct gen_media_surface_state state);
void rig_bind_sampler(unsigned index, struct gen_sampler_state state, const float border[4]);
/* After a test has changed the heap itself. */
void rig_rebind(unsigned index);

/* The scaler's state for sampler 1. Its taps are Catmull-Rom's if `cubic`, and else linear. */
void rig_set_scaler(struct gen_scaler_state state, struct gen_adaptive_state adaptive, bool cubic);
uint8_t *rig_scaler_state(void);

/* The reply starts as RIG_UNTOUCHED. A fault leaves its words in `rig.fault`. */
bool rig_try(uint32_t sfid, uint32_t descriptor);
void rig_send(uint32_t sfid, uint32_t descriptor);
void rig_expect_fault(uint32_t sfid, uint32_t descriptor, const char *words);

static inline uint32_t rig_lengths(uint32_t payload_regs, uint32_t reply_regs)
{
    return payload_regs << 25 | reply_regs << 20;
}

#define rig_assert_memory() assert_memory_equal(rig.memory, rig.expected, RIG_BYTES)
