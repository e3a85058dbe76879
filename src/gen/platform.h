/* The supported GPU generations, one row each. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What a batch must do beyond the flushes that all generations need. */
enum gen_workaround {
    GEN_WA_STALL_BEFORE_POST_SYNC = 1 << 0,
    GEN_WA_3D_AROUND_BASE_ADDRESS = 1 << 1,
    /* At the end of a batch, in this order. */
    GEN_WA_CLEAR_MEDIA_STATE = 1 << 2,
    GEN_WA_DUMMY_VFE_STATE = 1 << 3,
    GEN_WA_MEDIA_STATE_FLUSH = 1 << 4,
};

enum { GEN_MAX_L3_PRESETS = 9 };

struct gen_info {
    const char *name;          /* as in "virtual:skl" */
    const char *compiler_name; /* as ocloc calls it */
    unsigned ver;
    uint8_t cisa_platform; /* the id of its binaries in a CISA container */

    unsigned workarounds;
    bool has_scoreboard;
    bool has_preemption_control;
    uint8_t bindless_heaps; /* three more dwords of STATE_BASE_ADDRESS each */
    uint8_t mocs_cached, mocs_uncached;
    uint16_t urb_regs;             /* of the unified return buffer, for CURBE and entries together */
    uint16_t thread_ids_per_slice; /* threads are numbered as if no unit were fused off */

    /* Ways to share out the L3 cache, numbered as Intel's runtimes do, and the register that takes one. */
    uint32_t l3_register, l3_presets[GEN_MAX_L3_PRESETS];
    uint8_t l3_default;
    uint8_t l3_local_memory_bit; /* where local memory is a part of that cache */

    /* The part that the virtual GPU presents. */
    uint16_t pci_id;
    uint8_t revision;
    uint8_t subslices, eus_per_subslice, threads_per_eu;
    uint32_t timestamp_hz;
};

/* Both return NULL when there is no such platform. */
const struct gen_info *gen_find(const char *name);
const struct gen_info *gen_at(unsigned index);

/* A family of Intel GPUs. */
struct gen_part {
    const char *codename;
    const struct gen_info *gen; /* NULL when it is not supported */
    uint8_t threads_per_eu;
};

/* A supported part, or else as much as is known of it: the codename may be NULL too. */
struct gen_part gen_identify_part(uint16_t pci_id);
