/* The memory-mapped (MMIO) registers of the render engine that a batch may read and write on the virtual GPU.
 * Any other register, and any bit outside a register's accepted ones, is a fault that names it.
 *
 * This is one list for all generations, of what libcmrt and Intel's drivers use. The hardware's own list is
 * the table "User Mode Non-Privileged Registers" (SKL PRM vol. 6) plus what i915 adds, and it drops a write
 * to any other register. Offsets that are not in that table come from compute-runtime (register_offsets.h,
 * reg_configs*.h, preemption_gen8.cpp) and media-driver (mhw_mmio_g11.h, mhw_mmio_g12.h). */
#pragma once

/* clang-format off */

/* The name, the offset, how many dwords, the bits that a write may set, and one of these kinds:
 *
 *     VALUE               it holds what was written, and commands use that
 *     FLAG                the same, but only bit 0 exists
 *     CLOCK               it counts time, and cannot be written
 *     SETTING("why")      it can be read back, but no value changes a result
 *     MASKED("why")       a setting whose bits 31:16 say which of bits 15:0 a write changes */
#define GEN_REGISTERS(R) \
    R(POWER_CLOCK_STATE,  0x20c8,  1, 0xffffffff, SETTING("it switches EUs off, which only takes time")) \
    R(WATCHDOG_CONTROL,   0x2178,  1, 0xffffffff, SETTING("CM_TIMEOUT_MS takes the watchdog's place")) \
    R(WATCHDOG_THRESHOLD, 0x217c,  1, 0xffffffff, SETTING("the same")) \
    R(GEN8_PREEMPTION,    0x2248,  1, 0x00000006, SETTING("preemption changes only when work runs")) \
    R(SEMAPHORE_POLL,     0x224c,  1, 0xffffffff, SETTING("how often a semaphore is polled")) \
    R(TIMESTAMP,          0x2358,  2, 0x00000000, CLOCK) \
    R(CONTEXT_TIMESTAMP,  0x23a8,  1, 0x00000000, CLOCK) \
    R(PREDICATE_RESULT_2, 0x23bc,  1, 0xffffffff, FLAG) \
    R(PREDICATE_SOURCES,  0x2400,  4, 0xffffffff, VALUE) /* two qwords */ \
    R(PREDICATE_RESULT,   0x2418,  1, 0xffffffff, FLAG) \
    R(PREDICATE_RESULT_1, 0x241c,  1, 0xffffffff, FLAG) \
    R(DISPATCH_GROUPS,    0x2500,  3, 0xffffffff, VALUE) /* GPGPU_DISPATCHDIMX, Y and Z */ \
    R(CS_CHICKEN1,        0x2580,  1, 0xffff0007, MASKED("preemption changes only when work runs")) \
    R(GENERAL,            0x2600, 32, 0xffffffff, VALUE) /* CS_GPR: 16 qwords */ \
    R(AUX_TABLE,          0x4200,  3, 0xffffffff, SETTING("compressed surfaces are refused")) \
    R(COMPUTE_AUX_TABLE,  0x42c0,  3, 0xffffffff, SETTING("the same")) \
    R(L3_CONTROL,         0x7034,  1, 0xffffffff, VALUE) /* L3CNTLREG: the L3's partitions */ \
    R(GEN11_TILE_CACHE,   0xb0a4,  1, 0xffffffff, SETTING("the virtual GPU has no caches")) \
    R(L3_SQC4,            0xb118,  1, 0xffffffff, SETTING("the same")) \
    R(L3_ALLOCATION,      0xb134,  1, 0xffffffff, SETTING("the same")) /* L3ALLOC: Gen12's L3_CONTROL */ \
    R(GEN12_TILE_CACHE,   0xb138,  1, 0xffffffff, SETTING("the same")) \
    R(TD_CTL2,            0xe404,  1, 0x00000100, SETTING("it chooses which of an EU's threads runs next")) \
    R(ROW_CHICKEN4,       0xe48c,  1, 0xffff000c, MASKED("the same, from Gen11")) \
    R(GEN11_HDC_MODE,     0xe5f4,  1, 0xffff0010, MASKED("all accesses are coherent"))

/* clang-format on */

#define GEN_REGISTER_OFFSET(NAME, offset, ...) GEN_REG_##NAME = (offset),
enum gen_register { GEN_REGISTERS(GEN_REGISTER_OFFSET) };

/* The offset that commands with `engine_relative` count from. */
enum { GEN_RENDER_ENGINE_REGISTERS = 0x2000 };
enum { GEN_GENERAL_REGISTER_COUNT = 16 };
