/* The layouts of the render engine's commands that media and GPGPU work needs. The HAL packs commands with
 * them, and the virtual GPU's command streamer and the batch dumper parse them. packing.h explains the
 * notation. For each row `name` of GEN_COMMANDS there are
 *
 *     struct gen_name                              its fields, and `extra_dwords` that follow the fixed part
 *     uint32_t *gen_pack_name(ver, out, &fields)   writes the fixed part and returns its end
 *     struct gen_name gen_unpack_name(ver, dw)     `dw` must hold as many dwords as its header claims
 *
 * Commands have the names of Intel's manuals, and fields shorter ones. The full layouts are in Mesa's
 * genxml/gen8.xml to gen12.xml. For STATE_COMPUTE_MODE see compute-runtime's hw_cmds_generated_gen12lp.inl,
 * and for Gen12's MI_CONDITIONAL_BATCH_BUFFER_END media-driver's mhw_mi_hwcmd_g12_X.h. */
#pragma once

#include "gen/packing.h"

/* clang-format off */

/* Our name, Intel's name, the opcode bits of the header dword, the width of its DWord Length field (0 if it
 * has none), and the dwords of the fixed part. */
#define GEN_COMMANDS(C) \
    C(noop,                 MI_NOOP,                         0x00000000,  0,  1) \
    C(batch_end,            MI_BATCH_BUFFER_END,             0x05000000,  0,  1) \
    C(store_data_imm,       MI_STORE_DATA_IMM,               0x10000000, 10,  4) \
    C(load_register_imm,    MI_LOAD_REGISTER_IMM,            0x11000000,  8,  3) \
    C(store_register_mem,   MI_STORE_REGISTER_MEM,           0x12000000,  8,  4) \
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

/* `tag` is the Identification Number, which has no effect while its write enable (bit 22) is clear. Our HAL
 * uses it to tell the checker the exact bytes of shared local memory of the groups that follow, which an
 * interface descriptor rounds up to a power of two. */
#define GEN_FIELDS_MI_NOOP(F) \
    F(tag,                       0,  0, 22, UINT)

#define GEN_FIELDS_MI_BATCH_BUFFER_END(F)

/* With `store_qword`, the upper half of the data follows as an extra dword. */
#define GEN_FIELDS_MI_STORE_DATA_IMM(F) \
    F(store_qword,               0, 21,  1, UINT) \
    F(global_gtt,                0, 22,  1, UINT) \
    F(address,                   1,  2, 46, ADDR) \
    F(data,                      3,  0, 32, UINT)

/* Extra dwords are further pairs of register and value. */
#define GEN_FIELDS_MI_LOAD_REGISTER_IMM(F) \
    F(mmio_remap,                0, 17, GEN_SINCE(12, 1), UINT) \
    F(engine_relative,           0, 19, GEN_SINCE(11, 1), UINT) \
    F(reg,                       1,  2, 21, ADDR) \
    F(value,                     2,  0, 32, UINT)

#define GEN_FIELDS_MI_STORE_REGISTER_MEM(F) \
    F(engine_relative,           0, 19, GEN_SINCE(11, 1), UINT) \
    F(predicated,                0, 21,  1, UINT) \
    F(global_gtt,                0, 22,  1, UINT) \
    F(reg,                       1,  2, 21, ADDR) \
    F(address,                   2,  2, 46, ADDR)

#define GEN_FIELDS_MI_BATCH_BUFFER_START(F) \
    F(ppgtt,                     0,  8,  1, UINT) \
    F(predicated,                0, 15,  1, UINT) \
    F(second_level,              0, 22,  1, UINT) \
    F(address,                   1,  2, 46, ADDR)

/* The batch continues if the dword at `address` stands in the relation `compare` (enum gen_compare) to
 * `value`, and ends otherwise. With `masked`, memory holds a mask and then the dword, which is ANDed with
 * it. */
#define GEN_FIELDS_MI_CONDITIONAL_BATCH_BUFFER_END(F) \
    F(compare,                   0, 12, GEN_SINCE(12, 3), UINT) \
    F(end_current_level,         0, 18, GEN_SINCE(12, 1), UINT) \
    F(masked,                    0, 19, GEN_SINCE(9, 1), UINT) \
    F(compare_enable,            0, 21,  1, UINT) \
    F(global_gtt,                0, 22,  1, UINT) \
    F(value,                     1,  0, 32, UINT) \
    F(address,                   2,  3, 45, ADDR)

/* A heap's base address, and its size. Each takes effect only if its Modify Enable bit is set. */
#define GEN_HEAP_FIELDS(F, heap, dword) \
    F(heap##_modify,         dword,  0,  1, UINT) \
    F(heap##_mocs,           dword,  4,  7, UINT) \
    F(heap##_base,           dword, 12, 36, ADDR)
#define GEN_HEAP_SIZE_FIELDS(F, heap, dword) \
    F(heap##_size_modify,    dword,  0,  1, UINT) \
    F(heap##_size,           dword, 12, 20, ADDR)

/* The bindless heaps of later generations are extra dwords: see gen_info.bindless_heaps. */
#define GEN_FIELDS_STATE_BASE_ADDRESS(F) \
    GEN_HEAP_FIELDS(F, general,      1) \
    F(stateless_mocs,            3, 16,  7, UINT) \
    GEN_HEAP_FIELDS(F, surface,      4) \
    GEN_HEAP_FIELDS(F, dynamic,      6) \
    GEN_HEAP_FIELDS(F, indirect,     8) \
    GEN_HEAP_FIELDS(F, instruction, 10) \
    GEN_HEAP_SIZE_FIELDS(F, general,     12) \
    GEN_HEAP_SIZE_FIELDS(F, dynamic,     13) \
    GEN_HEAP_SIZE_FIELDS(F, indirect,    14) \
    GEN_HEAP_SIZE_FIELDS(F, instruction, 15)

/* The System Instruction Pointer: the routine that handles exceptions and mid-thread preemption. */
#define GEN_FIELDS_STATE_SIP(F) \
    F(offset,                    1,  4, 44, ADDR)

/* Where mid-thread preemption saves and restores the threads' context. */
#define GEN_FIELDS_GPGPU_CSR_BASE_ADDRESS(F) \
    F(address,                   1, 12, 36, ADDR)

#define GEN_FIELDS_STATE_COMPUTE_MODE(F) \
    F(mode,                      1,  0, 16, UINT) \
    F(mask,                      1, 16, 16, UINT)

/* `pipeline` is an enum gen_pipeline. From Gen9, `mask` is a write mask for bits 7:0. */
#define GEN_FIELDS_PIPELINE_SELECT(F) \
    F(pipeline,                  0,  0,  2, UINT) \
    F(sampler_clock_gating,      0,  4, GEN_SINCE(9, 1), UINT) \
    F(force_media_awake,         0,  5, GEN_SINCE(9, 1), UINT) \
    F(mask,                      0,  8, GEN_SINCE(9, 8), UINT)

/* Sets up the video front end (VFE), which dispatches threads: their scratch space, how many may run, how the
 * URB is divided, and the hardware scoreboard. Sizes in `_regs` count 32-byte registers. `scoreboard_deltas`
 * holds eight dependencies of one byte each, with a signed x in the low nibble and y in the high. */
#define GEN_FIELDS_MEDIA_VFE_STATE(F) \
    F(scratch_log2_kib,          1,  0,  4, UINT) \
    F(stack_size,                1,  4,  4, UINT) \
    F(scratch_offset,            1, 10, 38, ADDR) \
    F(bypass_gateway,            3,  6, GEN_BEFORE(9, 1), UINT) \
    F(unfused_eus,               3,  6, GEN_SINCE(12, 1), UINT) \
    F(reset_gateway_timer,       3,  7, GEN_BEFORE(11, 1), UINT) \
    F(urb_entries,               3,  8,  8, UINT) \
    F(threads_minus_1,           3, 16, 16, UINT) \
    F(slice_disable,             4,  0, GEN_BEFORE(11, 2), UINT) \
    F(curbe_regs,                5,  0, 16, UINT) \
    F(urb_entry_regs,            5, 16, 16, UINT) \
    F(scoreboard_mask,           6,  0, GEN_BEFORE(11, 8), UINT) \
    F(scoreboard_non_stalling,   6, 30, GEN_BEFORE(11, 1), UINT) \
    F(scoreboard_enable,         6, 31, GEN_BEFORE(11, 1), UINT) \
    F(scoreboard_deltas,         7,  0, GEN_BEFORE(11, 64), ADDR)

/* This command and the next load from `offset` in the dynamic state heap. */
#define GEN_FIELDS_MEDIA_CURBE_LOAD(F) \
    F(bytes,                     2,  0, 17, UINT) \
    F(offset,                    3,  0, 32, ADDR)

#define GEN_FIELDS_MEDIA_INTERFACE_DESCRIPTOR_LOAD GEN_FIELDS_MEDIA_CURBE_LOAD

#define GEN_FIELDS_MEDIA_STATE_FLUSH(F) \
    F(descriptor,                1,  0,  6, UINT) \
    F(watermark,                 1,  6, GEN_BEFORE(11, 1), UINT) \
    F(flush_to_go,               1,  7,  1, UINT)

/* Starts one thread. Extra dwords are its inline data, which it finds in its registers. */
#define GEN_FIELDS_MEDIA_OBJECT(F) \
    F(descriptor,                1,  0,  6, UINT) \
    F(indirect_bytes,            2,  0, 17, UINT) \
    F(subslice,                  2, 17,  2, UINT) \
    F(slice,                     2, 19,  2, UINT) \
    F(use_scoreboard,            2, 21, GEN_BEFORE(11, 1), UINT) \
    F(force_destination,         2, 22,  1, UINT) \
    F(thread_sync,               2, 24,  1, UINT) \
    F(children,                  2, 31,  1, UINT) \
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

/* Starts a grid of threads by nested loops. The global loops (outer and inner) step from block to block, and
 * the local loops (outer, middle and inner) through the threads of a block. Each position is started once for
 * each colour. Extra dwords are inline data for every thread. */
#define GEN_FIELDS_MEDIA_OBJECT_WALKER(F) \
    F(descriptor,                1,  0,  6, UINT) \
    F(indirect_bytes,            2,  0, 17, UINT) \
    F(use_scoreboard,            2, 21, GEN_BEFORE(11, 1), UINT) \
    F(masked_dispatch,           2, 22, GEN_SINCE(9, 2), UINT) \
    F(thread_sync,               2, 24,  1, UINT) \
    F(indirect_offset,           3,  0, 32, ADDR) \
    F(scoreboard_mask,           5,  0, GEN_BEFORE(11, 8), UINT) \
    F(group_select,              5,  8, 24, UINT) \
    F(middle_x,                  6,  8,  2, SINT) \
    F(middle_y,                  6, 12,  2, SINT) \
    F(middle_extra_steps,        6, 16,  5, UINT) \
    F(colors_minus_1,            6, 24, GEN_WALKER_COLOR, UINT) \
    F(local_loops_minus_1,       7,  0, GEN_WALKER_STEP, UINT) \
    F(global_loops_minus_1,      7, 16, GEN_WALKER_STEP, UINT) \
    GEN_XY_FIELDS(F, block,         8, GEN_WALKER_SIZE, UINT) \
    GEN_XY_FIELDS(F, local_start,   9, GEN_WALKER_SIZE, UINT) \
    GEN_XY_FIELDS(F, local_outer,  11, GEN_WALKER_STEP, SINT) \
    GEN_XY_FIELDS(F, local_inner,  12, GEN_WALKER_STEP, SINT) \
    GEN_XY_FIELDS(F, global,       13, GEN_WALKER_SIZE, UINT) \
    GEN_XY_FIELDS(F, global_start, 14, GEN_WALKER_STEP, SINT) \
    GEN_XY_FIELDS(F, global_outer, 15, GEN_WALKER_STEP, SINT) \
    GEN_XY_FIELDS(F, global_inner, 16, GEN_WALKER_STEP, SINT)

/* Starts the thread groups from `start` up to, but not including, `end`. `simd` is log2(lanes / 8).
 * `right_mask` and `bottom_mask` are the execution masks of a group's last thread in x and in y. */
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
 * `address` afterwards. */
#define GEN_FIELDS_PIPE_CONTROL(F) \
    F(hdc_flush,                 0,  9, GEN_SINCE(12, 1), UINT) \
    F(depth_flush,               1,  0,  1, UINT) \
    F(pixel_stall,               1,  1,  1, UINT) \
    F(state_invalidate,          1,  2,  1, UINT) \
    F(constant_invalidate,       1,  3,  1, UINT) \
    F(vf_invalidate,             1,  4,  1, UINT) \
    F(data_flush,                1,  5,  1, UINT) \
    F(wait_post_syncs,           1,  7,  1, UINT) \
    F(notify,                    1,  8,  1, UINT) \
    F(indirect_state_disable,    1,  9,  1, UINT) \
    F(texture_invalidate,        1, 10,  1, UINT) \
    F(instruction_invalidate,    1, 11,  1, UINT) \
    F(render_target_flush,       1, 12,  1, UINT) \
    F(depth_stall,               1, 13,  1, UINT) \
    F(post_sync,                 1, 14,  2, UINT) \
    F(media_state_clear,         1, 16,  1, UINT) \
    F(tlb_invalidate,            1, 18,  1, UINT) \
    F(stall,                     1, 20,  1, UINT) \
    F(store_data_index,          1, 21,  1, UINT) \
    F(post_sync_to_register,     1, 23,  1, UINT) \
    F(global_gtt,                1, 24,  1, UINT) \
    F(address,                   2,  2, 46, ADDR) \
    F(data,                      4,  0, 64, ADDR)

/* clang-format on */

enum gen_pipeline { GEN_PIPELINE_3D, GEN_PIPELINE_MEDIA, GEN_PIPELINE_GPGPU };

enum gen_post_sync {
    GEN_POST_SYNC_NONE,
    GEN_POST_SYNC_DATA,
    GEN_POST_SYNC_DEPTH_COUNT,
    GEN_POST_SYNC_TIMESTAMP
};

enum gen_compare {
    GEN_COMPARE_GREATER,
    GEN_COMPARE_GREATER_EQUAL,
    GEN_COMPARE_LESS,
    GEN_COMPARE_LESS_EQUAL,
    GEN_COMPARE_EQUAL,
    GEN_COMPARE_NOT_EQUAL,
};

/* MMIO offsets (Mesa's genxml; compute-runtime, register_offsets.h). */
enum gen_register {
    GEN_REG_TIMESTAMP = 0x2358,
    GEN_REG_CS_CHICKEN1 = 0x2580,   /* holds the granularity of preemption */
    GEN_REG_L3_CONTROL = 0x7034,    /* L3CNTLREG, until Gen11 */
    GEN_REG_L3_ALLOCATION = 0xb134, /* L3ALLOC, which replaces it on Gen12 */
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

#define GEN_DEFINE_COMMAND(name, NAME, header, length_bits, length)                                          \
    struct gen_##name {                                                                                      \
        uint32_t extra_dwords;                                                                               \
        GEN_FIELDS_##NAME(GEN_MEMBER)                                                                        \
    };                                                                                                       \
    GEN_INLINE uint32_t *gen_pack_##name(unsigned ver, uint32_t *out, const struct gen_##name *values)       \
    {                                                                                                        \
        unsigned dwords = gen_amount(ver, length);                                                           \
        uint32_t dw[GEN_MAX_LAYOUT_DWORDS] = {(header) |                                                     \
                                              ((length_bits) ? dwords + values->extra_dwords - 2 : 0)};      \
        GEN_FIELDS_##NAME(GEN_PUT) __builtin_memcpy(out, dw, dwords * sizeof *dw);                           \
        return out + dwords;                                                                                 \
    }                                                                                                        \
    GEN_INLINE struct gen_##name gen_unpack_##name(unsigned ver, const uint32_t *dw)                         \
    {                                                                                                        \
        unsigned dwords = gen_header_dwords(dw[0], length_bits), fixed = gen_amount(ver, length);            \
        return (struct gen_##name){.extra_dwords = dwords - MIN(dwords, fixed), GEN_FIELDS_##NAME(GEN_GET)}; \
    }
GEN_COMMANDS(GEN_DEFINE_COMMAND)

/* The command that starts with this dword. GEN_UNKNOWN_COMMAND also for one that generation `ver` lacks. */
enum gen_command gen_command_identify(unsigned ver, uint32_t header);
/* These three take a known command. The first gives the length that its header claims. */
unsigned gen_command_dwords(enum gen_command command, uint32_t header);
unsigned gen_command_fixed_dwords(unsigned ver, enum gen_command command);
const char *gen_command_name(enum gen_command command);
