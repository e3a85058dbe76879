/* What differs between the supported GPU generations, as one row of data each, so that other code asks for a
 * property and seldom tests the generation. The rows, and the source of each value, are in platform.c.
 *
 * In this folder "PRM" is Intel's Programmer's Reference Manual for the named platform. Files of Mesa are
 * those of version 19.3, under src/intel; media-driver and compute-runtime are Intel's VA-API and OpenCL
 * drivers, and IGC is its graphics compiler. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Commands that a batch needs beyond the flushes of all generations. The HAL emits them, the last three at
 * the end of a batch and in this order. */
enum gen_workaround {
    /* In the GPGPU pipeline, a PIPE_CONTROL with a post-sync operation must follow one with a command
     * streamer stall (SKL PRM vol. 16, 0673, WaStallBeforePostSyncOpOnGPGPU). */
    GEN_WA_STALL_BEFORE_POST_SYNC = 1 << 0,
    /* STATE_BASE_ADDRESS is sent while the 3D pipeline is selected (compute-runtime,
     * is3DPipelineSelectWARequired() and gen12lp/command_encoder_gen12lp.cpp). */
    GEN_WA_3D_AROUND_BASE_ADDRESS = 1 << 1,

    /* A PIPE_CONTROL with Generic Media State Clear and Indirect State Pointers Disable, which prevents page
     * faults through state that the batch leaves behind (media-driver, cm_hal_g9.cpp, cm_hal_g11.cpp and
     * cm_hal_g12.cpp). */
    GEN_WA_CLEAR_MEDIA_STATE = 1 << 2,
    /* After that clear, a MEDIA_VFE_STATE with any values must come before the next command that can be
     * preempted (SKL PRM vol. 16, 0245; WaSendDummyVFEafterPipelineSelect in media-driver). */
    GEN_WA_DUMMY_VFE_STATE = 1 << 3,
    /* A MEDIA_STATE_FLUSH right before MI_BATCH_BUFFER_END (BDW PRM vol. 15, "Programming Media Pipeline -
     * Command Sequence"; SKL PRM vol. 16, 0249). */
    GEN_WA_MEDIA_STATE_FLUSH = 1 << 4,
};

enum { GEN_MAX_L3_PRESETS = 9 };

struct gen_info {
    const char *name;          /* as in "virtual:skl" */
    const char *compiler_name; /* as ocloc calls it */
    unsigned ver;              /* the generation: 8, 9, 11 or 12 */
    uint8_t cisa_platform;     /* the id that marks this platform's Gen code in a CISA file */

    unsigned workarounds;        /* enum gen_workaround */
    bool has_scoreboard;         /* hardware can hold a thread back until its neighbours have ended */
    bool has_preemption_control; /* a batch chooses its preemption granularity, in CS_CHICKEN1 */
    /* The bindless surface heap (from Gen9) and sampler heap (from Gen11). Each makes STATE_BASE_ADDRESS
     * three dwords longer. */
    uint8_t bindless_heaps;
    uint8_t mocs_cached, mocs_uncached; /* cache policies, as the MOCS field of a state takes them */
    /* How much of the URB, in 32-byte registers, MEDIA_VFE_STATE may divide between the CURBE and the URB
     * entries. */
    uint16_t urb_regs;
    /* A thread's scratch space is found by its id, and ids are numbered as if no subslice or EU were fused
     * off. So scratch needs room for this many threads in each slice, which is more than can run. */
    uint16_t thread_ids_per_slice;

    uint32_t l3_register; /* the MMIO offset of the register that partitions the L3 cache */
    /* Values for that register, numbered as in Intel's CM runtimes. Unused entries are 0. */
    uint32_t l3_presets[GEN_MAX_L3_PRESETS];
    uint8_t l3_default; /* the preset for a task that asks for none */
    /* The register's SLM Enable bit, which a kernel with shared local memory needs. 0 from Gen11, where that
     * memory is no longer a partition of the L3 cache. */
    uint8_t l3_local_memory_bit;

    /* The product that the virtual GPU presents. A real GPU's values come from the kernel driver. */
    uint16_t pci_id;
    uint8_t revision;
    uint8_t subslices, eus_per_subslice, threads_per_eu;
    uint32_t timestamp_hz; /* of the command streamer's TIMESTAMP register */
};

/* Look up a platform by its name, in any letter case, or by its index, oldest first. Both return NULL when
 * there is no such platform. */
const struct gen_info *gen_find(const char *name);
const struct gen_info *gen_at(unsigned index);

/* A product family, such as Kaby Lake. Several families share one platform. */
struct gen_part {
    const char *codename;
    const struct gen_info *gen; /* NULL when it is not supported */
    uint8_t threads_per_eu;
};

/* For a GPU that is not supported, `gen` is NULL, and so is `codename` if the id is unknown. */
struct gen_part gen_identify_part(uint16_t pci_id);
