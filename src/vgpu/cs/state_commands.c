/* The commands that set the pipeline's state. */
#include "vgpu/cs/private.h"

#include <string.h>

enum { MAX_SCRATCH_LOG2_KIB = 11, PIPELINE_BITS = 3, BINDLESS_HEAP_DWORDS = 3 };

bool cs_pipeline_select(struct cs *cs, const struct cs_command *command)
{
    struct gen_pipeline_select select = gen_unpack_pipeline_select(cs->gen->ver, command->dw);
    uint32_t mask = cs->gen->ver >= 9 ? select.mask & PIPELINE_BITS : PIPELINE_BITS;
    uint32_t pipeline = (cs->state->pipeline & ~mask) | (select.pipeline & mask);
    if (pipeline > GEN_PIPELINE_GPGPU)
        return error_set(cs->error, "pipeline %u is reserved", pipeline);
    cs->state->pipeline = pipeline;
    return true;
}

static void set_heap(struct cs_heap *heap, bool new_base, uint64_t base, bool new_size, uint64_t size_bytes)
{
    if (new_base)
        heap->base = base;
    if (new_size)
        heap->size_bytes = size_bytes;
}

bool cs_base_address(struct cs *cs, const struct cs_command *command)
{
    struct gen_state_base_address new = gen_unpack_state_base_address(cs->gen->ver, command->dw);
    uint32_t bindless = cs->gen->bindless_heaps * BINDLESS_HEAP_DWORDS;
    if (new.extra_dwords > bindless || (new.extra_dwords < bindless &&cs_is_strict(cs)))
        return error_set(cs->error, "it has %u dwords, not %u", command->dwords,
                         command->dwords - new.extra_dwords + bindless);

#define SET_HEAP(name) \
    set_heap(&cs->state->name, new.name##_modify, new.name##_base, new.name##_size_modify, new.name##_size)
    SET_HEAP(general);
    SET_HEAP(dynamic);
    SET_HEAP(indirect);
    SET_HEAP(instruction);
    set_heap(&cs->state->surface, new.surface_modify, new.surface_base, new.surface_modify, 1ull << 32);
    return true;
}

static bool require_media_pipeline(struct cs *cs)
{
    return cs->state->pipeline != GEN_PIPELINE_3D ||
           error_set(cs->error, "PIPELINE_SELECT has not chosen the media or GPGPU pipeline");
}

bool cs_vfe_state(struct cs *cs, const struct cs_command *command)
{
    struct gen_vfe_state vfe = gen_unpack_vfe_state(cs->gen->ver, command->dw);
    if (!require_media_pipeline(cs))
        return false;
    if (vfe.scratch_log2_kib > MAX_SCRATCH_LOG2_KIB)
        return error_set(cs->error, "a thread's scratch space is at most 2 MiB");
    if (vfe.curbe_regs > CS_MAX_CURBE_BYTES / EU_REG_BYTES)
        return error_set(cs->error, "the CURBE is at most %d bytes", CS_MAX_CURBE_BYTES);
    cs->state->vfe = vfe;
    cs->state->has_vfe = true;
    return true;
}

/* Both loads copy at once, so the heap may be reused behind them. */
static bool load(struct cs *cs, uint64_t offset, uint32_t bytes, void *to, uint32_t room, const char *what)
{
    if (!require_media_pipeline(cs))
        return false;
    if (!cs->state->has_vfe)
        return error_set(cs->error, "no MEDIA_VFE_STATE came before");
    if (bytes % EU_REG_BYTES || offset % EU_REG_BYTES)
        return error_set(cs->error, "the size and offset must be multiples of %d", EU_REG_BYTES);
    if (bytes > room)
        return error_set(cs->error, "%u bytes do not fit the %u that there are for %s", bytes, room, what);
    const void *from = bytes ? cs_read_heap(cs, &cs->state->dynamic, offset, bytes, what) : to;
    if (from)
        memmove(to, from, bytes);
    return from;
}

bool cs_curbe_load(struct cs *cs, const struct cs_command *command)
{
    struct gen_curbe_load curbe = gen_unpack_curbe_load(cs->gen->ver, command->dw);
    if (cs_is_strict(cs) && (!curbe.bytes || curbe.bytes % 64 || curbe.offset % 64))
        return error_set(cs->error, "the size must be above 0, and it and the offset multiples of 64");
    if (!load(cs, curbe.offset, curbe.bytes, cs->batch->context->curbe,
              cs->state->vfe.curbe_regs * EU_REG_BYTES, "the CURBE"))
        return false;
    cs->state->curbe_bytes = curbe.bytes;
    return true;
}

bool cs_descriptor_load(struct cs *cs, const struct cs_command *command)
{
    struct gen_descriptor_load table = gen_unpack_descriptor_load(cs->gen->ver, command->dw);
    if (!load(cs, table.offset, table.bytes, cs->state->descriptors, sizeof cs->state->descriptors,
              "the descriptor table"))
        return false;
    cs->state->descriptor_count = table.bytes / GEN_INTERFACE_DESCRIPTOR_BYTES;
    return true;
}
