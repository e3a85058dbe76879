/* GPGPU_WALKER, which starts a three-dimensional grid of thread groups: OpenCL's work-groups. The threads of
 * a group share local memory (SLM) and a barrier, and each thread runs 8, 16 or 32 work-items as SIMD lanes.
 * Groups do not depend on each other.
 *
 * A thread finds its group's x, y and z in r0.1, r0.6 and r0.7 (emit_cs_work_group_id_setup() in Mesa's
 * brw_fs.cpp). "The descriptor" below is INTERFACE_DESCRIPTOR_DATA in the Broxton PRM, volume 2c. */
#include "vgpu/cs/private.h"

/* The SIMD size field selects 8 << n lanes. */
enum { MAX_SIMD = 2 };

/* The descriptor rounds the size of local memory up to a power of two. So that the checker can catch an
 * access in the excess, libcmrt puts the exact size in the tag of an MI_NOOP before the walker (see
 * hal/walker.c). */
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
    /* Only powers of two up to 64 KiB are allowed (the descriptor's "Shared Local Memory Size"). */
    if (bytes > VGPU_MAX_LOCAL_BYTES || (bytes & (bytes - 1)))
        return error_set(cs->error, "the descriptor's size of local memory, %u, is reserved",
                         cs->descriptor.local_memory);
    /* Where local memory is a partition of the L3 cache, the L3 register must enable it (SLMEnable in Mesa's
     * iris_emit_l3_config()). */
    bool l3_lacks_partition = gen->l3->local_memory_bit & ~cs->state->registers.L3_CONTROL[0];
    if (bytes && cs_is_strict(cs) && l3_lacks_partition)
        return error_set(cs->error, "the kernel has local memory, but the L3 cache leaves no room for any");
    cs->bindings.local_bytes = cs->exact_local_bytes ? MIN(bytes, ALIGN_UP(cs->exact_local_bytes, 4)) : bytes;
    return true;
}

static bool set_group(struct cs *cs, const struct gen_gpgpu_walker *walker)
{
    uint32_t width = walker->threads_x_minus_1 + 1;
    uint32_t height = walker->threads_y_minus_1 + 1;
    uint32_t threads = width * height * (walker->threads_z_minus_1 + 1);
    /* A group runs on one subslice (the descriptor's "Number of Threads in GPGPU Thread Group"). Its threads
     * must also be alive together, so MEDIA_VFE_STATE's maximum number of threads limits it too. */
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
    /* The number of work-items need not be a multiple of the SIMD size, so the walker has execution masks for
     * the threads in the group's last column and last row (iris_upload_compute_state() in Mesa). */
    for (uint32_t thread = 0; thread < threads; thread++) {
        bool in_last_column = thread % width == width - 1;
        bool in_last_row = thread / width % height == height - 1;
        uint32_t mask = (uint32_t)low_bits(8u << walker->simd);
        if (in_last_column)
            mask &= walker->right_mask;
        if (in_last_row)
            mask &= walker->bottom_mask;
        cs->dispatch.lane_masks[thread] = mask;
    }
    return true;
}

/* The payload comes from the walker's indirect data if it has any, and otherwise from the CURBE. Either holds
 * the cross-thread data once, followed by the per-thread data of each thread of a group. The descriptor's
 * "Constant/Indirect URB Entry Read Length" gives the total.
 *
 * The order in the registers differs. From the CURBE the cross-thread data comes first, and from indirect
 * data it comes last. The evidence is that Intel's kernels expect this: CM kernels the former, and OpenCL
 * kernels the latter. */
static bool set_payload(struct cs *cs, const struct gen_gpgpu_walker *walker)
{
    uint32_t shared = cs->descriptor.cross_thread_regs;
    uint32_t own = cs->descriptor.per_thread_regs;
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
    uint32_t first_shared_reg = indirect ? 1 + own : 1;
    uint32_t first_own_reg = indirect ? 1 : 1 + shared;
    cs->dispatch.shared = (struct vgpu_payload){first_shared_reg, shared, data};
    cs->dispatch.own = (struct vgpu_payload){first_own_reg, own, data + (size_t)shared * EU_REG_BYTES};
    return true;
}

/* The number of groups along one axis; 0 if the start lies beyond the end. */
static uint32_t extent(uint32_t start, uint32_t end)
{
    return end - MIN(start, end);
}

bool cs_gpgpu_walker(struct cs *cs, const struct cs_command *command)
{
    struct gen_gpgpu_walker walker = gen_unpack_gpgpu_walker(cs->gen->ver, command->dw);
    struct cs_schedule schedule;
    const struct cs_registers *registers = &cs->state->registers;
    if (walker.predicated && !registers->PREDICATE_RESULT[0] && !cs_only_compiles(cs))
        return true;
    if (walker.indirect_parameters) {
        walker.end_x = registers->DISPATCH_GROUPS[0];
        walker.end_y = registers->DISPATCH_GROUPS[1];
        walker.end_z = registers->DISPATCH_GROUPS[2];
    }
    if (!cs_dispatch_begin(cs, GEN_PIPELINE_GPGPU, walker.descriptor, &schedule) || !set_local_memory(cs) ||
        !set_group(cs, &walker) || !set_payload(cs, &walker))
        return false;

    /* One line along x describes the whole grid, since the schedule repeats it for each y and z. */
    const struct cs_line row = {
        .position = walker.start_x, .step = 1, .count = extent(walker.start_x, walker.end_x)};
    schedule.lines = &row;
    schedule.line_count = 1;
    schedule.own_data = cs->dispatch.own.data;
    schedule.r0[VGPU_R0_GROUP_Y] = walker.start_y;
    schedule.r0[VGPU_R0_GROUP_Z] = walker.start_z;
    schedule.rows = extent(walker.start_y, walker.end_y);
    schedule.layers = extent(walker.start_z, walker.end_z);
    uint64_t layer_groups = (uint64_t)row.count * schedule.rows;
    bool overflows = __builtin_mul_overflow(layer_groups, schedule.layers, &schedule.groups);
    if (overflows || schedule.groups > UINT64_MAX / VGPU_MAX_GROUP_THREADS)
        return error_set(cs->error, "the number of threads does not fit 64 bits");
    return cs_dispatch_run(cs, &schedule);
}
