/* GPGPU_WALKER. */
#include "vgpu/cs/private.h"

enum { MAX_SIMD = 2 };

bool cs_noop(struct cs *cs, const struct cs_command *command)
{
    if (cs->batch->flags & VGPU_SETUP_CHECK)
        cs->exact_local_bytes = gen_unpack_noop(cs->gen->ver, command->dw).tag;
    return true;
}

static bool set_local_memory(struct cs *cs)
{
    const struct gen_info *gen = cs->gen;
    uint32_t bytes = gen_local_memory_bytes(gen->ver, cs->descriptor.local_memory);
    if (bytes > VGPU_MAX_LOCAL_BYTES || (bytes & (bytes - 1)))
        return error_set(cs->error, "the descriptor's size of local memory, %u, is reserved",
                         cs->descriptor.local_memory);
    if (bytes && cs_is_strict(cs) && gen->l3_local_memory_bit & ~cs_register(cs, gen->l3_register))
        return error_set(cs->error, "the kernel has local memory, but the L3 cache leaves no room for any");
    cs->bindings.local_bytes = cs->exact_local_bytes ? MIN(bytes, ALIGN_UP(cs->exact_local_bytes, 4)) : bytes;
    return true;
}

static bool set_group(struct cs *cs, const struct gen_gpgpu_walker *walker)
{
    uint32_t width = walker->threads_x_minus_1 + 1, height = walker->threads_y_minus_1 + 1;
    uint32_t threads = width * height * (walker->threads_z_minus_1 + 1);
    uint32_t limit =
        MIN((uint32_t)cs->gen->eus_per_subslice * cs->gen->threads_per_eu, VGPU_MAX_GROUP_THREADS);
    limit = MIN(limit, cs->state->vfe.threads_minus_1 + 1);
    if (walker->simd > MAX_SIMD)
        return error_set(cs->error, "SIMD size %u is reserved", walker->simd);
    if (threads > limit)
        return error_set(cs->error, "a group has %u threads, but only %u can run together", threads, limit);
    if (threads != cs->descriptor.group_threads)
        return error_set(cs->error, "a group has %u threads, but the descriptor says %u", threads,
                         cs->descriptor.group_threads);

    cs->dispatch.group_threads = threads;
    cs->dispatch.has_barrier = cs->descriptor.barrier;
    for (uint32_t thread = 0; thread < threads; thread++)
        cs->dispatch.lane_masks[thread] =
            (uint32_t)low_bits(8u << walker->simd) &
            (thread % width == width - 1 ? walker->right_mask : UINT32_MAX) &
            (thread / width % height == height - 1 ? walker->bottom_mask : UINT32_MAX);
    return true;
}

/* In memory the cross-thread part always comes first. From the CURBE it also lands first, from indirect data
 * last. */
static bool set_payload(struct cs *cs, const struct gen_gpgpu_walker *walker)
{
    uint32_t shared = cs->descriptor.cross_thread_regs, own = cs->descriptor.per_thread_regs;
    uint32_t regs = shared + own * cs->dispatch.group_threads;
    bool indirect = walker->indirect_bytes;
    if (indirect && walker->indirect_bytes < regs * EU_REG_BYTES)
        return error_set(cs->error, "the threads read %u bytes of indirect data, but there are %u",
                         regs * EU_REG_BYTES, walker->indirect_bytes);
    const uint8_t *data = indirect ? cs_read_heap(cs, &cs->state->indirect, walker->indirect_offset,
                                                  (uint64_t)regs * EU_REG_BYTES, "the indirect data")
                                   : cs_curbe(cs, regs);
    if (!data)
        return false;
    cs->dispatch.shared = (struct vgpu_payload){indirect ? 1 + own : 1, shared, data};
    cs->dispatch.own =
        (struct vgpu_payload){indirect ? 1 : 1 + shared, own, data + (size_t)shared * EU_REG_BYTES};
    return true;
}

static uint32_t extent(uint32_t start, uint32_t end)
{
    return end - MIN(start, end);
}

bool cs_gpgpu_walker(struct cs *cs, const struct cs_command *command)
{
    struct gen_gpgpu_walker walker = gen_unpack_gpgpu_walker(cs->gen->ver, command->dw);
    struct cs_schedule schedule;
    if (walker.predicated || walker.indirect_parameters)
        return error_set(cs->error, "predication and indirect parameters are not implemented");
    if (!cs_dispatch_begin(cs, GEN_PIPELINE_GPGPU, walker.descriptor, &schedule) || !set_local_memory(cs) ||
        !set_group(cs, &walker) || !set_payload(cs, &walker))
        return false;

    const struct cs_line row = {
        .position = walker.start_x, .step = 1, .count = extent(walker.start_x, walker.end_x)};
    schedule.lines = &row;
    schedule.line_count = 1;
    schedule.own_data = cs->dispatch.own.data;
    schedule.r0[6] = walker.start_y;
    schedule.r0[7] = walker.start_z;
    schedule.rows = extent(walker.start_y, walker.end_y);
    schedule.layers = extent(walker.start_z, walker.end_z);
    if (__builtin_mul_overflow((uint64_t)row.count * schedule.rows, schedule.layers, &schedule.groups) ||
        schedule.groups > UINT64_MAX / VGPU_MAX_GROUP_THREADS)
        return error_set(cs->error, "the number of threads does not fit 64 bits");
    return cs_dispatch_run(cs, &schedule);
}
