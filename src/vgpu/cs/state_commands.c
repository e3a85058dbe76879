/* The commands that set up the media and GPGPU pipelines before threads start. A batch sends them in this
 * order:
 *
 *   PIPELINE_SELECT      chooses the 3D, media or GPGPU pipeline.
 *   STATE_BASE_ADDRESS   places the heaps that later offsets refer to.
 *   MEDIA_VFE_STATE      configures the video front end (VFE), the unit that generates threads: their
 *                        number, scratch space and scoreboard. It also partitions the unified return
 *                        buffer (URB), the on-chip memory in which payloads wait for their threads.
 *   MEDIA_CURBE_LOAD     fills the constant URB entry (CURBE), which holds the kernels' arguments.
 *   MEDIA_INTERFACE_DESCRIPTOR_LOAD
 *                        loads the interface descriptors. Each gives one kernel's code, binding table,
 *                        samplers and part of the CURBE. */
#include "vgpu/cs/private.h"

#include <string.h>

enum {
    /* Scratch space ranges from 1 KiB to 2 MiB (PerThreadScratchSpace in Mesa's genX_pipeline.c). */
    MAX_SCRATCH_LOG2_KIB = 11,
    /* The bits of PIPELINE_SELECT that choose the pipeline. */
    PIPELINE_BITS = 3,
    BINDLESS_HEAP_DWORDS = GEN_BINDLESS_HEAP_BYTES / 4,
    /* Mesa rounds the CURBE's size and offset to this (iris_upload_compute_state() in iris_state.c). */
    CURBE_ALIGNMENT = 64,
};

/* The surface state heap has no size field. Its 32-bit offsets are the only limit. */
#define SURFACE_HEAP_BYTES (1ull << 32)

bool cs_pipeline_select(struct cs *cs, const struct cs_command *command)
{
    struct gen_pipeline_select select = gen_unpack_pipeline_select(cs->gen->ver, command->dw);
    /* From Gen9 on, the pipeline changes only if both of its mask bits are set, and one alone is illegal (the
     * media driver's command descriptions). Intel's i965 driver sends Gen8's form, which has no mask at all,
     * before it sharpens on Gen9, and selects the pipeline in no other way (gen75_vpp_gpe.c). */
    uint32_t mask = select.mask & PIPELINE_BITS;
    bool has_gen8_form = cs->gen->ver < 9 || (!select.mask && !cs_is_strict(cs));
    if (mask && mask != PIPELINE_BITS)
        return error_set(cs->error, "only one of the pipeline's two mask bits is set");
    uint32_t pipeline = mask || has_gen8_form ? select.pipeline : cs->state->pipeline;
    if (pipeline > GEN_PIPELINE_GPGPU)
        return error_set(cs->error, "pipeline %u is reserved", pipeline);
    cs->state->pipeline = pipeline;
    return true;
}

/* Each base and each size has a "modify enable" bit. Without it, the old value stays. */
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
    /* The bindless heaps are not used here, so other drivers may leave their dwords out. */
    bool is_too_short = cs_is_strict(cs) && new.extra_dwords < bindless;
    if (new.extra_dwords > bindless || new.extra_dwords % BINDLESS_HEAP_DWORDS || is_too_short)
        return error_set(cs->error, "it has %u dwords, not %u", command->dwords,
                         command->dwords - new.extra_dwords + bindless);

    for (uint32_t at = command->dwords - new.extra_dwords; at < command->dwords; at += BINDLESS_HEAP_DWORDS)
        if (!cs_accept(cs, gen_check_bindless_heap(cs->gen->ver, command->memory + at)))
            return false;

#define SET_HEAP(name) \
    set_heap(&cs->state->name, new.name##_modify, new.name##_base, new.name##_size_modify, new.name##_size)
    set_heap(&cs->state->general, new.general_modify, new.general_base, false, 0);
    SET_HEAP(dynamic);
    SET_HEAP(indirect);
    SET_HEAP(instruction);
    set_heap(&cs->state->surface, new.surface_modify, new.surface_base, new.surface_modify,
             SURFACE_HEAP_BYTES);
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

/* Copies the CURBE or the interface descriptors from the dynamic state heap into the context, in whole
 * registers. The copy is made at once, so later changes to the heap do not affect it. */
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
    if (!bytes)
        return true;
    const void *from = cs_read_heap(cs, &cs->state->dynamic, offset, bytes, what);
    if (!from)
        return false;
    memmove(to, from, bytes);
    return true;
}

bool cs_curbe_load(struct cs *cs, const struct cs_command *command)
{
    struct gen_curbe_load curbe = gen_unpack_curbe_load(cs->gen->ver, command->dw);
    bool is_aligned = curbe.bytes % CURBE_ALIGNMENT == 0 && curbe.offset % CURBE_ALIGNMENT == 0;
    if (cs_is_strict(cs) && (!curbe.bytes || !is_aligned))
        return error_set(cs->error, "the size must be above 0, and it and the offset multiples of 64");
    /* The hardware takes more than MEDIA_VFE_STATE has allocated: IGT's GPGPU fill allocates one register and
     * loads two (lib/gpgpu_fill.c). */
    uint32_t room = cs_is_strict(cs) ? cs->state->vfe.curbe_regs * EU_REG_BYTES : CS_MAX_CURBE_BYTES;
    if (!load(cs, curbe.offset, curbe.bytes, cs->batch->context->curbe, room, "the CURBE"))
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
