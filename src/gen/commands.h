/* The layouts of the render engine's commands that media and GPGPU work needs. The HAL packs commands with
 * them, and the virtual GPU's command streamer and the batch dumper parse them. packing.h explains the
 * notation. For each row `name` of GEN_COMMANDS there are
 *
 *     struct gen_name                              its fields, and `extra_dwords` that follow the fixed part
 *     uint32_t *gen_pack_name(ver, out, &fields)   writes the fixed part and returns its end
 *     uint32_t *gen_try_pack_name(..., &misfit)    the same, for values that may not fit their fields
 *     struct gen_name gen_unpack_name(ver, dw)     `dw` must hold as many dwords as its header claims
 *
 * Commands have the names of Intel's manuals, and fields shorter ones. The full layouts are in Mesa's
 * genxml/gen8.xml to gen12.xml and in media-driver's mhw_render_hwcmd_g*_X.h. For STATE_COMPUTE_MODE see
 * compute-runtime's hw_cmds_generated_gen12lp.inl. The fields of the MI commands are in mi_commands.h. */
#pragma once

#include "gen/mi_commands.h"
#include "gen/registers.h"

/* clang-format off */

/* Our name, Intel's name, the opcode bits of the header dword, the width of its DWord Length field (0 if it
 * has none), and the dwords of the fixed part. */
#define GEN_COMMANDS(C) \
    C(noop,                 MI_NOOP,                         0x00000000,  0,  1) \
    C(set_predicate,        MI_SET_PREDICATE,                0x00800000,  0,  1) \
    C(user_interrupt,       MI_USER_INTERRUPT,               0x01000000,  0,  1) \
    C(arb_check,            MI_ARB_CHECK,                    0x02800000,  0,  1) \
    C(arb_on_off,           MI_ARB_ON_OFF,                   0x04000000,  0,  1) \
    C(batch_end,            MI_BATCH_BUFFER_END,             0x05000000,  0,  1) \
    C(mi_predicate,         MI_PREDICATE,                    0x06000000,  0,  1) \
    C(mi_math,              MI_MATH,                         0x0d000000,  8,  2) \
    C(semaphore_wait,       MI_SEMAPHORE_WAIT,               0x0e000000,  8,  4) \
    C(store_data_imm,       MI_STORE_DATA_IMM,               0x10000000, 10,  4) \
    C(load_register_imm,    MI_LOAD_REGISTER_IMM,            0x11000000,  8,  3) \
    C(store_register_mem,   MI_STORE_REGISTER_MEM,           0x12000000,  8,  4) \
    C(load_register_mem,    MI_LOAD_REGISTER_MEM,            0x14800000,  8,  4) \
    C(load_register_reg,    MI_LOAD_REGISTER_REG,            0x15000000,  8,  3) \
    C(copy_mem_mem,         MI_COPY_MEM_MEM,                 0x17000000,  8,  5) \
    C(mi_atomic,            MI_ATOMIC,                       0x17800000,  8,  3) \
    C(batch_start,          MI_BATCH_BUFFER_START,           0x18800000,  8,  3) \
    C(conditional_end,      MI_CONDITIONAL_BATCH_BUFFER_END, 0x1b000000,  8,  4) \
    C(state_base_address,   STATE_BASE_ADDRESS,              0x61010000,  8, 16) \
    C(state_sip,            STATE_SIP,                       0x61020000,  8,  3) \
    C(csr_base_address,     GPGPU_CSR_BASE_ADDRESS,          0x61040000,  8,  3) \
    C(state_compute_mode,   STATE_COMPUTE_MODE,              0x61050000,  8, GEN_SINCE(12, 2)) \
    C(pipeline_select,      PIPELINE_SELECT,                 0x69040000,  0,  1) \
    C(vfe_state,            MEDIA_VFE_STATE,                 0x70000000, 16,  9) \
    C(curbe_load,           MEDIA_CURBE_LOAD,                0x70010000, 16,  4) \
    C(descriptor_load,      MEDIA_INTERFACE_DESCRIPTOR_LOAD, 0x70020000, 16,  4) \
    C(media_state_flush,    MEDIA_STATE_FLUSH,               0x70040000, 16,  2) \
    C(media_object,         MEDIA_OBJECT,                    0x71000000, 15,  6) \
    C(media_walker,         MEDIA_OBJECT_WALKER,             0x71030000, 15, 17) \
    C(gpgpu_walker,         GPGPU_WALKER,                    0x71050000,  8, 15) \
    C(pipe_control,         PIPE_CONTROL,                    0x7a000000,  8,  6)

/* What some commands have in their extra dwords: name, NAME, dwords. */
#define GEN_COMMAND_PARTS(S) \
    S(alu_instruction, ALU_INSTRUCTION, 1) \
    S(semaphore_token, SEMAPHORE_TOKEN, 1) \
    S(bindless_heap,   BINDLESS_HEAP,   3)

/* A heap's base address, and its size. Each takes effect only if its Modify Enable bit is set. */
#define GEN_HEAP_FIELDS(F, heap, dword) \
    F(heap##_modify,         dword,  0,  1, UINT) \
    F(heap##_mocs,           dword,  4,  7, IGNORED(GEN_NO_CACHES)) \
    GEN_ADDRESS_FIELDS(F, heap##_base, dword, 12, ADDR)
#define GEN_HEAP_SIZE_FIELDS(F, heap, dword) \
    F(heap##_size_modify,    dword,  0,  1, UINT) \
    F(heap##_size,           dword, 12, 20, ADDR)

/* The extra dwords are a BINDLESS_HEAP for each of gen_info.bindless_heaps. */
#define GEN_FIELDS_STATE_BASE_ADDRESS(F) \
    GEN_HEAP_FIELDS(F, general,      1) \
    F(stateless_modify,          3,  0,  1, IGNORED("reserved, but IGT sets it as for a base")) \
    F(stateless_one_gpu,         3, 14, GEN_SINCE(12, 2), IGNORED("no other GPU shares the memory")) \
    F(stateless_mocs,            3, 16,  7, IGNORED(GEN_NO_CACHES)) \
    GEN_HEAP_FIELDS(F, surface,      4) \
    GEN_HEAP_FIELDS(F, dynamic,      6) \
    GEN_HEAP_FIELDS(F, indirect,     8) \
    GEN_HEAP_FIELDS(F, instruction, 10) \
    F(general_size_modify,      12,  0,  1, IGNORED("see `general_size`")) \
    F(general_size,             12, 12, 20, IGNORED_ADDR("the objects bound stateless accesses")) \
    GEN_HEAP_SIZE_FIELDS(F, dynamic,     13) \
    GEN_HEAP_SIZE_FIELDS(F, indirect,    14) \
    GEN_HEAP_SIZE_FIELDS(F, instruction, 15)

#define GEN_NO_BINDLESS "only bindless messages use the heap, and they are not implemented"
#define GEN_FIELDS_BINDLESS_HEAP(F) \
    F(modify,                    0,  0,  1, IGNORED(GEN_NO_BINDLESS)) \
    F(mocs,                      0,  4,  7, IGNORED(GEN_NO_CACHES)) \
    GEN_ADDRESS_FIELDS(F, base, 0, 12, IGNORED_ADDR(GEN_NO_BINDLESS)) \
    F(size,                      2, 12, 20, IGNORED(GEN_NO_BINDLESS))

/* The System Instruction Pointer: the routine that handles exceptions and mid-thread preemption. */
#define GEN_FIELDS_STATE_SIP(F) \
    GEN_ADDRESS_FIELDS(F, offset, 1, 4, IGNORED_ADDR("exceptions are refused, and no thread is preempted"))

/* Where mid-thread preemption saves and restores the threads' context. */
#define GEN_FIELDS_GPGPU_CSR_BASE_ADDRESS(F) \
    GEN_ADDRESS_FIELDS(F, address, 1, 12, IGNORED_ADDR("no thread is preempted"))

#define GEN_FIELDS_STATE_COMPUTE_MODE(F) \
    F(force_non_coherent,        1,  3,  2, IGNORED("all accesses are coherent")) \
    F(binding_table_alignment,   1, 10,  1, REFUSED) \
    F(l1_cache,                  1, 12,  2, IGNORED(GEN_NO_CACHES)) \
    F(mask,                      1, 16, 16, IGNORED("a write mask for the fields above"))

/* `pipeline` is an enum gen_pipeline. From Gen9, `mask` is a write mask for bits 7:0. */
#define GEN_ONLY_POWER "it only saves power"
#define GEN_FIELDS_PIPELINE_SELECT(F) \
    F(pipeline,                  0,  0,  2, UINT) \
    F(power_gating,              0,  2, GEN_SINCE(9, 2), IGNORED(GEN_ONLY_POWER)) \
    F(sampler_clock_gating,      0,  4, GEN_SINCE(9, 1), IGNORED(GEN_ONLY_POWER)) \
    F(force_media_awake,         0,  5, GEN_SINCE(9, 1), IGNORED(GEN_ONLY_POWER)) \
    F(sampler_stays_powered,     0,  6, GEN_SINCE(11, 1), IGNORED(GEN_ONLY_POWER)) \
    F(mask,                      0,  8, GEN_SINCE(9, 8), UINT)

/* Sets up the video front end (VFE), which dispatches threads: their scratch space, how many may run, how the
 * URB is divided, and the hardware scoreboard. Sizes in `_regs` count 32-byte registers. `scoreboard_deltas`
 * holds eight dependencies of one byte each, with a signed x in the low nibble and y in the high. */
#define GEN_ONLY_PLACES "it only chooses the EUs that threads run on"
#define GEN_FIELDS_MEDIA_VFE_STATE(F) \
    F(scratch_log2_kib,          1,  0,  4, UINT) \
    F(stack_size,                1,  4,  4, IGNORED("compiled kernels place their own stacks")) \
    F(scratch_offset,            1, 10, 38, ADDR) \
    F(balance_by_color,          3,  2, GEN_SINCE(11, 1), IGNORED(GEN_ONLY_PLACES)) \
    F(bypass_gateway,            3,  6, GEN_BEFORE(9, 1), IGNORED("barriers need no open gateway")) \
    F(unfused_eus,               3,  6, GEN_SINCE(12, 1), IGNORED(GEN_ONLY_PLACES)) \
    F(reset_gateway_timer,       3,  7, GEN_BEFORE(11, 1), IGNORED("it only moves the origin of a clock")) \
    F(urb_entries,               3,  8,  8, IGNORED("it only limits how many threads wait to start")) \
    F(threads_minus_1,           3, 16, 16, UINT) \
    F(slice_disable,             4,  0, GEN_BEFORE(11, 2), IGNORED(GEN_ONLY_PLACES)) \
    F(max_subslices,             4,  0, GEN_SINCE(11, 8), IGNORED(GEN_ONLY_PLACES)) \
    F(curbe_regs,                5,  0, 16, UINT) \
    F(urb_entry_regs,            5, 16, 16, UINT) \
    F(scoreboard_mask,           6,  0, GEN_BEFORE(11, 8), UINT) \
    F(scoreboard_non_stalling,   6, 30, GEN_BEFORE(11, 1), IGNORED("either kind keeps the dependencies")) \
    F(scoreboard_enable,         6, 31, GEN_BEFORE(11, 1), UINT) \
    F(scoreboard_deltas,         7,  0, GEN_BEFORE(11, 64), ADDR)

/* This command and the next load from `offset` in the dynamic state heap. */
#define GEN_FIELDS_MEDIA_CURBE_LOAD(F) \
    F(bytes,                     2,  0, 17, UINT) \
    F(offset,                    3,  0, 32, ADDR)

#define GEN_FIELDS_MEDIA_INTERFACE_DESCRIPTOR_LOAD GEN_FIELDS_MEDIA_CURBE_LOAD

#define GEN_ALREADY_IDLE "it says what to wait for, and all earlier threads have ended"
#define GEN_FIELDS_MEDIA_STATE_FLUSH(F) \
    F(descriptor,                1,  0,  6, IGNORED(GEN_ALREADY_IDLE)) \
    F(watermark,                 1,  6, GEN_BEFORE(11, 1), IGNORED(GEN_ALREADY_IDLE)) \
    F(flush_to_go,               1,  7,  1, IGNORED(GEN_ALREADY_IDLE))

/* Starts one thread. Extra dwords are its inline data, which it finds in its registers. */
#define GEN_FIELDS_MEDIA_OBJECT(F) \
    F(descriptor,                1,  0,  6, UINT) \
    F(indirect_bytes,            2,  0, 17, UINT) \
    F(subslice,                  2, 17,  2, IGNORED(GEN_ONLY_PLACES)) \
    F(slice,                     2, 19,  2, IGNORED(GEN_ONLY_PLACES)) \
    F(use_scoreboard,            2, 21, GEN_BEFORE(11, 1), UINT) \
    F(force_destination,         2, 22,  1, IGNORED(GEN_ONLY_PLACES)) \
    F(thread_sync,               2, 24,  1, REFUSED) \
    F(slice_high,                2, 25, GEN_SINCE(9, 2), IGNORED(GEN_ONLY_PLACES)) \
    F(children,                  2, 31,  1, REFUSED) \
    F(indirect_offset,           3,  0, 32, ADDR) \
    F(x,                         4,  0, GEN_WALKER_SIZE, UINT) \
    F(y,                         4, 16, GEN_WALKER_SIZE, UINT) \
    F(scoreboard_mask,           5,  0, GEN_BEFORE(11, 8), UINT) \
    F(color,                     5, 16, GEN_WALKER_COLOR, UINT)

/* The widths of the media walker's fields: coordinates and sizes; signed strides and loop counts; colours.
 * They set the limits of a thread space: 511 threads a side on Gen8 and 2047 later, and 16 colours or, from
 * Gen11, 256. */
#define GEN_WALKER_SIZE GEN_CHANGES(9, 9, 11)
#define GEN_WALKER_STEP GEN_CHANGES(9, 10, 12)
#define GEN_WALKER_COLOR GEN_CHANGES(11, 4, 8)
#define GEN_XY_FIELDS(F, name, dword, bits, kind) \
    F(name##_x,              dword,  0, bits, kind) \
    F(name##_y,              dword, 16, bits, kind)

/* Intel's first CM runtime sets reserved bits of the walker. It keeps two fields of Gen7, and writes a
 * negative step as 16 bits (intel/cmrt 1.0.6, IntelGen_HwSendWalkerState_g75() and _g9()). */
#define GEN_LEFT_FROM_GEN7 "the field is gone since Gen8"
#define GEN_STEP_FIELD(F, name, dword, first_bit) \
    F(name,                  dword, first_bit, GEN_WALKER_STEP, SINT) \
    F(name##_gen8_sign,      dword, (first_bit) + 10, GEN_BEFORE(9, 2), IGNORED("copies of the sign")) \
    F(name##_sign,           dword, (first_bit) + 12, GEN_BEFORE(11, 4), IGNORED("copies of the sign"))
#define GEN_STEP_FIELDS(F, name, dword) \
    GEN_STEP_FIELD(F, name##_x, dword, 0) GEN_STEP_FIELD(F, name##_y, dword, 16)

/* Starts a grid of threads by nested loops. The global loops (outer and inner) step from block to block, and
 * the local loops (outer, middle and inner) through the threads of a block. Each position is started once for
 * each colour. Extra dwords are inline data for every thread. The command has fields for indirect data, but
 * does not support it (BXT PRM vol. 6, "Media State and Primitive Commands"). `group_select` makes a thread
 * group of each run of one of the loops. */
#define GEN_FIELDS_MEDIA_OBJECT_WALKER(F) \
    F(descriptor,                1,  0,  6, UINT) \
    F(indirect_bytes,            2,  0, 17, REFUSED) \
    F(use_scoreboard,            2, 21, GEN_BEFORE(11, 1), UINT) \
    F(masked_dispatch,           2, 22, GEN_SINCE(9, 2), REFUSED) \
    F(thread_sync,               2, 24,  1, REFUSED) \
    F(children,                  2, 31, GEN_BEFORE(9, 1), REFUSED) \
    F(indirect_offset,           3,  0, 32, IGNORED_ADDR("there are no bytes to read")) \
    F(scoreboard_mask,           5,  0, GEN_BEFORE(11, 8), UINT) \
    F(group_select,              5,  8, 24, UINT) \
    F(middle_x,                  6,  8,  2, SINT) \
    F(middle_y,                  6, 12,  2, SINT) \
    F(middle_extra_steps,        6, 16,  5, UINT) \
    F(colors_minus_1,            6, 24, GEN_WALKER_COLOR, UINT) \
    F(slice_mode,                6, 29, GEN_BEFORE(11, 3), IGNORED(GEN_LEFT_FROM_GEN7)) \
    F(local_loops_minus_1,       7,  0, GEN_WALKER_STEP, UINT) \
    F(global_loops_minus_1,      7, 16, GEN_WALKER_STEP, UINT) \
    GEN_XY_FIELDS(F, block,         8, GEN_WALKER_SIZE, UINT) \
    GEN_XY_FIELDS(F, local_start,   9, GEN_WALKER_SIZE, UINT) \
    F(local_end,                10,  0, GEN_BEFORE(11, 32), IGNORED(GEN_LEFT_FROM_GEN7)) \
    GEN_STEP_FIELDS(F, local_outer,  11) \
    GEN_STEP_FIELDS(F, local_inner,  12) \
    GEN_XY_FIELDS(F, global,       13, GEN_WALKER_SIZE, UINT) \
    GEN_XY_FIELDS(F, global_start, 14, GEN_WALKER_STEP, SINT) \
    GEN_STEP_FIELDS(F, global_outer, 15) \
    GEN_STEP_FIELDS(F, global_inner, 16)

/* Starts the thread groups from `start` up to, but not including, `end`. `simd` is log2(lanes / 8).
 * `right_mask` and `bottom_mask` are the execution masks of a group's last thread in x and in y. With
 * `indirect_parameters` the ends come from the DISPATCH_GROUPS registers. With `predicated`, the command is
 * skipped unless PREDICATE_RESULT is set. */
#define GEN_FIELDS_GPGPU_WALKER(F) \
    F(predicated,                0,  8,  1, UINT) \
    F(indirect_parameters,       0, 10,  1, UINT) \
    F(descriptor,                1,  0,  6, UINT) \
    F(indirect_bytes,            2,  0, 17, UINT) \
    F(indirect_offset,           3,  6, 26, ADDR) \
    F(threads_x_minus_1,         4,  0,  6, UINT) \
    F(threads_y_minus_1,         4,  8,  6, UINT) \
    F(threads_z_minus_1,         4, 16,  6, UINT) \
    F(simd,                      4, 30,  2, UINT) \
    F(start_x,                   5,  0, 32, UINT) \
    F(end_x,                     7,  0, 32, UINT) \
    F(start_y,                   8,  0, 32, UINT) \
    F(end_y,                    10,  0, 32, UINT) \
    F(start_z,                  11,  0, 32, UINT) \
    F(end_z,                    12,  0, 32, UINT) \
    F(right_mask,               13,  0, 32, UINT) \
    F(bottom_mask,              14,  0, 32, UINT)

/* Flushes and invalidates caches. `stall` is Command Streamer Stall Enable, `data_flush` DC Flush Enable, and
 * `wait_post_syncs` Pipe Control Flush Enable. `post_sync` (enum gen_post_sync) is what is written to
 * `address` afterwards. With `post_sync_to_register`, `data` goes to the register at that offset instead.
 * libcmrt's own batches must also have the flushes that hardware needs: see vgpu/cs/flush_rules.c. */
#define GEN_FIELDS_PIPE_CONTROL(F) \
    F(hdc_flush,                 0,  9, GEN_SINCE(12, 1), IGNORED(GEN_NO_CACHES)) \
    F(cache_post_sync,           0, 12, GEN_SINCE(12, 1), IGNORED(GEN_NO_CACHES)) \
    F(depth_flush,               1,  0,  1, IGNORED(GEN_NO_CACHES)) \
    F(pixel_stall,               1,  1,  1, IGNORED(GEN_ALREADY_IDLE)) \
    F(state_invalidate,          1,  2,  1, IGNORED(GEN_NO_CACHES)) \
    F(constant_invalidate,       1,  3,  1, IGNORED(GEN_NO_CACHES)) \
    F(vf_invalidate,             1,  4,  1, IGNORED(GEN_NO_CACHES)) \
    F(data_flush,                1,  5,  1, IGNORED(GEN_NO_CACHES)) \
    F(wait_post_syncs,           1,  7,  1, IGNORED(GEN_ALREADY_IDLE)) \
    F(notify,                    1,  8,  1, IGNORED("an interrupt for the kernel driver")) \
    F(indirect_state_disable,    1,  9,  1, IGNORED("it keeps a restored context from fetching state")) \
    F(texture_invalidate,        1, 10,  1, IGNORED(GEN_NO_CACHES)) \
    F(instruction_invalidate,    1, 11,  1, IGNORED(GEN_NO_CACHES)) \
    F(render_target_flush,       1, 12,  1, IGNORED(GEN_NO_CACHES)) \
    F(depth_stall,               1, 13,  1, IGNORED(GEN_ALREADY_IDLE)) \
    F(post_sync,                 1, 14,  2, UINT) \
    F(media_state_clear,         1, 16,  1, IGNORED("it keeps a restored context from fetching state")) \
    F(pixel_shader_sync,         1, 17, GEN_SINCE(11, 1), IGNORED(GEN_ALREADY_IDLE)) \
    F(tlb_invalidate,            1, 18,  1, IGNORED(GEN_NO_CACHES)) \
    F(reset_snapshot_count,      1, 19,  1, REFUSED) \
    F(stall,                     1, 20,  1, IGNORED(GEN_ALREADY_IDLE)) \
    F(store_data_index,          1, 21,  1, UINT) \
    F(post_sync_to_register,     1, 23,  1, UINT) \
    F(global_gtt,                1, 24,  1, UINT) \
    F(amfs_flush,                1, 25, GEN_SINCE(12, 1), IGNORED(GEN_NO_CACHES)) \
    F(llc_flush,                 1, 26, GEN_SINCE(9, 1), IGNORED(GEN_NO_CACHES)) \
    F(end_protection,            1, 27,  1, IGNORED("no memory is protected")) \
    F(tile_flush,                1, 28, GEN_SINCE(11, 1), IGNORED(GEN_NO_CACHES)) \
    F(command_invalidate,        1, 29, GEN_SINCE(12, 1), IGNORED(GEN_NO_CACHES)) \
    F(l3_fabric_flush,           1, 30, GEN_SINCE(12, 1), IGNORED(GEN_NO_CACHES)) \
    GEN_ADDRESS_FIELDS(F, address, 2, 2, ADDR) \
    F(data,                      4,  0, 64, ADDR)

/* clang-format on */

enum gen_pipeline { GEN_PIPELINE_3D, GEN_PIPELINE_MEDIA, GEN_PIPELINE_GPGPU };

enum gen_post_sync {
    GEN_POST_SYNC_NONE,
    GEN_POST_SYNC_DATA,
    GEN_POST_SYNC_DEPTH_COUNT,
    GEN_POST_SYNC_TIMESTAMP
};

#define GEN_COMMAND_ID(name, NAME, ...) GEN_##NAME,
enum gen_command { GEN_COMMANDS(GEN_COMMAND_ID) GEN_UNKNOWN_COMMAND };

/* Bits 31:29 of a header are the Command Type. The opcode of a memory interface (MI) command reaches down to
 * bit 23, and that of the pipelines' commands to bit 16 (Mesa, common/gen_decoder.c). */
GEN_INLINE uint32_t gen_opcode_mask(uint32_t header)
{
    const uint32_t command_type = header >> 29, type_mi = 0;
    return command_type == type_mi ? 0xff800000 : 0xffff0000;
}

/* DWord Length is the command's length less 2. A command without that field is one dword. */
GEN_INLINE unsigned gen_header_dwords(uint32_t header, unsigned length_bits)
{
    return length_bits ? (header & (uint32_t)low_bits(length_bits)) + 2 : 1;
}

#define GEN_DEFINE_COMMAND(name, NAME, header, length_bits, length)                                         \
    struct gen_##name {                                                                                     \
        uint32_t extra_dwords;                                                                              \
        GEN_FIELDS_##NAME(GEN_MEMBER)                                                                       \
    };                                                                                                      \
    GEN_INLINE uint32_t *gen_try_pack_##name(unsigned ver, uint32_t *out, const struct gen_##name *values,  \
                                             struct gen_misfit *misfit)                                     \
    {                                                                                                       \
        const char *layout = #NAME;                                                                         \
        unsigned dwords = gen_amount(ver, length);                                                          \
        uint64_t length_field = ((length_bits) ? dwords - 2ull : 0) + values->extra_dwords;                 \
        uint32_t dw[GEN_MAX_LAYOUT_DWORDS] = {(header) | (uint32_t)(length_field & low_bits(length_bits))}; \
        GEN_MUST_FIT(length_field <= low_bits(length_bits), extra_dwords)                                   \
        GEN_PUT_ALL(NAME) __builtin_memcpy(out, dw, dwords * sizeof *dw);                                   \
        return out + dwords;                                                                                \
    }                                                                                                       \
    GEN_INLINE uint32_t *gen_pack_##name(unsigned ver, uint32_t *out, const struct gen_##name *values)      \
    {                                                                                                       \
        struct gen_misfit misfit = {0};                                                                     \
        uint32_t *end = gen_try_pack_##name(ver, out, values, &misfit);                                     \
        gen_assert_fit(&misfit);                                                                            \
        return end;                                                                                         \
    }                                                                                                       \
    GEN_INLINE struct gen_##name gen_unpack_##name(unsigned ver, const uint32_t *dw)                        \
    {                                                                                                       \
        unsigned dwords = gen_header_dwords(dw[0], length_bits);                                            \
        return GEN_GET_ALL(name, NAME, .extra_dwords = dwords - MIN(dwords, gen_amount(ver, length)), );    \
    }
GEN_COMMANDS(GEN_DEFINE_COMMAND)
GEN_COMMAND_PARTS(GEN_DEFINE_STRUCTURE)

/* The command that starts with this dword. GEN_UNKNOWN_COMMAND also for one that generation `ver` lacks. */
enum gen_command gen_command_identify(unsigned ver, uint32_t header);
/* These three take a known command. The first gives the length that its header claims. */
unsigned gen_command_dwords(enum gen_command command, uint32_t header);
unsigned gen_command_fixed_dwords(unsigned ver, enum gen_command command);
const char *gen_command_name(enum gen_command command);
