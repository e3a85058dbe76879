/* Batches for tests of the virtual GPU, written without the runtime. One page-aligned block holds all of one.
 */
#pragma once

#include "gen/commands.h"
#include "gen/platform.h"
#include "gen/state.h"

#include <string.h>

enum {
    BATCH_ADDRESS = 0x200000,
    BATCH_SECOND_LEVEL = 0x4000,
    BATCH_DESCRIPTOR = 0x8000,
    BATCH_CURBE = 0x8400,
    BATCH_CURBE_BYTES = 0x800,
    BATCH_CODE = 0x9000,
    BATCH_DATA = 0xa000,
    BATCH_BYTES = 0x10000,
};

struct batch {
    const struct gen_info *gen;
    uint8_t *memory;
    uint32_t *next;
};

#define EMIT(batch, name, ...) \
    ((batch)->next = gen_pack_##name((batch)->gen->ver, (batch)->next, &(struct gen_##name){__VA_ARGS__}))

static inline struct batch batch_begin(const struct gen_info *gen, void *memory)
{
    return (struct batch){gen, memset(memory, 0, BATCH_BYTES), memory};
}

static inline uint32_t *batch_dwords(const struct batch *batch, unsigned offset)
{
    return (uint32_t *)(batch->memory + offset);
}

/* All that a walker needs, without the flushes that only a strict file must have. */
static inline void batch_set_state(struct batch *batch, enum gen_pipeline pipeline, struct gen_vfe_state vfe,
                                   struct gen_descriptor descriptor)
{
#define HEAP(name) \
    .name##_modify = 1, .name##_base = BATCH_ADDRESS, .name##_size_modify = 1, .name##_size = BATCH_BYTES
    EMIT(batch, pipeline_select, .pipeline = pipeline, .mask = 3);
    EMIT(batch, state_base_address, HEAP(general), HEAP(dynamic), HEAP(indirect), HEAP(instruction),
         .surface_modify = 1, .surface_base = BATCH_ADDRESS);
    vfe.threads_minus_1 = vfe.threads_minus_1 ? vfe.threads_minus_1 : 167;
    vfe.curbe_regs = BATCH_CURBE_BYTES / 32;
    batch->next = gen_pack_vfe_state(batch->gen->ver, batch->next, &vfe);
    EMIT(batch, curbe_load, .bytes = BATCH_CURBE_BYTES, .offset = BATCH_CURBE);
    descriptor.kernel_offset = BATCH_CODE;
    gen_pack_descriptor(batch->gen->ver, batch->memory + BATCH_DESCRIPTOR, &descriptor);
    EMIT(batch, descriptor_load, .bytes = GEN_INTERFACE_DESCRIPTOR_BYTES, .offset = BATCH_DESCRIPTOR);
}

/* Row by row, with the steps that Intel's runtime gives a single block. */
static inline struct gen_media_walker batch_rows(uint32_t width, uint32_t height)
{
    return (struct gen_media_walker){.local_loops_minus_1 = height - 1,
                                     .global_loops_minus_1 = 1,
                                     .block_x = width,
                                     .block_y = height,
                                     .local_outer_y = 1,
                                     .local_inner_x = 1,
                                     .global_x = width,
                                     .global_y = height,
                                     .global_outer_x = (int32_t)width,
                                     .global_inner_y = (int32_t)height};
}

static inline void batch_walk(struct batch *batch, struct gen_media_walker walker)
{
    batch->next = gen_pack_media_walker(batch->gen->ver, batch->next, &walker);
}
