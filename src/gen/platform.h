/* What differs between the supported GPUs, as one row of data each, so that other code asks for a property
 * and seldom tests the generation. The rows, and the source of each value, are in platform.c.
 *
 * A platform is the products that run the same Gen code: a generation's big cores, or its Atoms. A variant is
 * a product that runs its platform's code, but has a compiler target or a cache of its own.
 *
 * In this folder "PRM" is Intel's Programmer's Reference Manual for the named platform. Files of Mesa are
 * those of version 19.3, under src/intel; media-driver and compute-runtime are Intel's VA-API and OpenCL
 * drivers, and IGC is its graphics compiler. */
#pragma once

#include "gen/l3.h"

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
     * Command Sequence"; SKL PRM vol. 16, 0249). The same GPUs need two of them wherever the flush must be
     * complete (0240), and one after each GPGPU_WALKER (0243). */
    GEN_WA_MEDIA_STATE_FLUSH = 1 << 4,
};

/* What Intel's OpenCL compiler adds to the code for some products only; platform.c has the sources. */
enum gen_code_workaround {
    GEN_CODE_WA_RESET_N0 = 1 << 0,          /* before a barrier */
    GEN_CODE_WA_CLEAR_ACCUMULATOR = 1 << 1, /* before a thread ends */
    GEN_CODE_WA_SPLIT_A64 = 1 << 2,         /* a message whose addresses differ in their upper halves */
};

/* From Gen9 a MOCS value holds, from this bit on, an index into a table of cache policies. */
enum { GEN_MOCS_INDEX_SHIFT = 1 };

struct gen_info {
    const char *name;     /* as in "virtual:skl" */
    const char *platform; /* the same, or for a variant the name of its platform */
    unsigned ver;         /* the generation: 8, 9, 11 or 12 */

    /* What ocloc compiles for. `lacks_compiler` says that it has no target for this platform, so that this is
     * the sibling's. */
    const char *compiler_name;
    bool lacks_compiler;
    const char *finalizer_name; /* the platform, as the vISA finalizer calls it */
    uint8_t cisa_platform;      /* the id that marks this platform's Gen code in a CISA file */
    /* The id of another platform whose code runs here too, if it keeps the rules of eu_restrictions.h; or 0.
     * Broadwell has none, because Cherryview's code may mix half and single floats. */
    uint8_t sibling_cisa_platform;
    uint8_t cm_platform; /* Intel's GPU_PLATFORM number, by which CM programs choose their kernels */

    /* The EUs have the restrictions of eu_restrictions.h, and there is no last-level cache. Elkhart Lake,
     * Jasper Lake and Alder Lake-N are sold as Atoms, but differ in neither way. */
    bool is_atom;
    /* Intel's OpenCL driver offers no atomics on 64 bits (compute-runtime, ftrSupportsInteger64BitAtomics in
     * hw_info_bxt.cpp, hw_info_glk.cpp and hw_info_ehl.cpp). */
    bool lacks_qword_atomics;
    uint8_t code_workarounds;    /* enum gen_code_workaround */
    unsigned workarounds;        /* enum gen_workaround */
    bool has_scoreboard;         /* hardware can hold a thread back until its neighbours have ended */
    bool has_preemption_control; /* a batch chooses its preemption granularity, in CS_CHICKEN1 */
    /* The bindless surface heap (from Gen9) and sampler heap (from Gen11). Each makes STATE_BASE_ADDRESS
     * three dwords longer. */
    uint8_t bindless_heaps;
    uint8_t mocs_cached, mocs_uncached; /* cache policies, as the MOCS field of a state takes them */
    /* A bit for each index that the virtual GPU refuses, because the kernel driver's table lacks it. */
    uint64_t missing_mocs_entries;
    /* How much of the URB, in 32-byte registers, MEDIA_VFE_STATE may divide between the CURBE and the URB
     * entries. */
    uint16_t urb_regs;
    /* A thread's scratch space is found by its id, and ids are numbered as if no subslice or EU were fused
     * off. So scratch needs room for this many threads in each slice, which is more than can run. */
    uint16_t thread_ids_per_slice;

    const struct gen_l3 *l3;

    /* The product that the virtual GPU presents. A real GPU's values come from the kernel driver. */
    uint16_t pci_id;
    uint8_t revision;
    uint8_t subslices, eus_per_subslice, threads_per_eu;
    uint32_t timestamp_hz; /* of the command streamer's TIMESTAMP register */
};

/* Each of these returns NULL when there is no such row. */

/* A platform or a variant by its name, in any letter case. */
const struct gen_info *gen_find(const char *name);
/* Every platform, which is everything that needs Gen code of its own: bdw, skl, icl, tgl, glk and chv. */
const struct gen_info *gen_platform_at(unsigned index);
/* One platform for each generation, oldest first, for whatever depends only on the generation. */
const struct gen_info *gen_at(unsigned index);
/* The platform whose code has this id in a CISA file. */
const struct gen_info *gen_find_cisa_platform(uint8_t id);

/* The names of all rows, for a message: "bdw, skl, ...". */
enum { GEN_NAMES_BYTES = 128 };
const char *gen_list_names(char text[static GEN_NAMES_BYTES]);

/* A product family, such as Kaby Lake. Several families can share one row. */
struct gen_part {
    const char *codename;
    const struct gen_info *gen; /* NULL when it is not supported */
};

/* For a GPU that is not supported, `gen` is NULL, and so is `codename` if the id is unknown. */
struct gen_part gen_identify_part(uint16_t pci_id);
