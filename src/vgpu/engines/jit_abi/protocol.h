/* What the engine asks of the compiler program, and what comes back and is kept in the cache. Both ends are
 * built together, so the structures are sent as they are. */
#pragma once

#include "vgpu/engine.h"

#define JIT_COMPILER "cmrt-compiler"

enum jit_target { JIT_TARGET_X86_64, JIT_TARGET_NVPTX };

enum { JIT_MACHINE_BYTES = 16 };
enum { JIT_PATTERN_REGS = 6, JIT_PATTERN_LANES = 16, JIT_PATTERN_MAX = 1023 };

/* In every thread, a register's words lie at the same distances from a base, as local ids do. */
struct jit_id_pattern {
    uint16_t distances[JIT_PATTERN_LANES];
    uint16_t lowest_base, highest_base;
    /* If it follows, the base is always that of the register before plus `step`. */
    uint16_t follows;
    int16_t step;
};

/* What all dispatches that run the same compiled code have in common. It has no padding, and is hashed. */
struct jit_setup {
    uint32_t target;                 /* enum jit_target */
    char machine[JIT_MACHINE_BYTES]; /* LLVM's name for it; "" for the host's own CPU */
    char platform[8];
    uint32_t is_for_inspection; /* it will not run, and each picture may stand for a buffer too */
    uint32_t cr0, has_barrier;
    uint32_t group_threads;           /* for CUDA, whose blocks limit the registers; else 0 */
    uint32_t lane_mask, masks_differ; /* the first thread's, and whether another's is not that */
    uint32_t shared_first, shared_regs, own_first, own_regs;
    uint32_t patterned_regs; /* a bit for each of a thread's own registers that has a pattern */
    struct jit_id_pattern patterns[JIT_PATTERN_REGS];
};

/* The code follows. The compiler may build on the arguments and the bindings, and says so with guards. */
struct jit_request {
    struct jit_setup setup;
    uint32_t code_bytes;
    uint8_t shared_payload[EU_GRF_BYTES];
    struct unit_bindings bindings;
};

enum { JIT_SELECTOR_VALUES = 8 };

enum jit_guard_kind {
    JIT_GUARD_PAYLOAD,  /* the dword at byte `index` of the shared payload */
    JIT_GUARD_SELECTOR, /* the same, but all from JIT_SELECTOR_VALUES on are alike */
    JIT_GUARD_SURFACE,  /* its layout, apart from the format */
    JIT_GUARD_FORMAT,
    JIT_GUARD_ALIGNMENT, /* of its base and pitch, up to 16 */
    JIT_GUARD_SAMPLER,
    JIT_GUARD_USES_SURFACE, /* always holds, and has the surface bound */
};

struct jit_guard {
    uint32_t kind, index;
    uint64_t value;
};

/* Whether 32-bit offsets reach all of it, and whole dwords may be read. JIT_GUARD_FORMAT covers this. */
static inline bool jit_surface_is_dword_addressable(const struct unit_surface *surface)
{
    return surface->size_bytes <= INT32_MAX && ((uintptr_t)surface->base | surface->pitch_bytes) % 4 == 0;
}

static inline bool jit_guard_names_surface(const struct jit_guard *guard)
{
    return guard->kind != JIT_GUARD_PAYLOAD && guard->kind != JIT_GUARD_SELECTOR &&
           guard->kind != JIT_GUARD_SAMPLER;
}

/* What a guard of this kind and index has to equal. */
uint64_t jit_guard_value(const struct jit_guard *guard, const uint8_t *shared_payload,
                         const struct unit_bindings *bindings);

/* The functions of the C runtime that code may call where the CPU has no instruction for the job. */
// clang-format off
#define JIT_IMPORTS(X)                                                                        \
    X(memcpy) X(memmove) X(memset) X(fmaf) X(fma) X(floorf) X(ceilf) X(truncf) X(rintf) X(trunc) \
    X(__floattisf) X(__floattidf) X(__divti3) X(__extendhfsf2) X(__truncsfhf2)
// clang-format on
#define JIT_IMPORT_ENUMERATOR(name) JIT_IMPORT_##name,
enum { JIT_IMPORTS(JIT_IMPORT_ENUMERATOR) JIT_IMPORT_COUNT };

/* The guards follow, then the image: PTX, or machine code that runs at any address once the table of imports
 * at its start is filled. */
struct jit_reply {
    uint32_t guard_count, image_bytes, entry;
    uint32_t state_bytes; /* 0 if the threads never wait at a barrier */
    uint32_t range_cache_entries;
    uint32_t uses_any_surface, uses_samplers, uses_local_memory, flushes_denormals;
    uint32_t cooperates;         /* the threads of a group share a barrier or local memory */
    uint32_t lane_split;         /* CUDA threads for each of the kernel's */
    uint32_t groups_per_warp;    /* CUDA: the groups that share each warp */
    uint32_t uses_thread_number; /* r0.5 reaches a result, so no two live threads may have the same */
    uint32_t uses_bindings;      /* CUDA: the surfaces in its launch are not enough */
    uint32_t uses_stateless;     /* a message is stateless, and may reach any buffer object */
    uint32_t observes_stateless; /* and one such message does more than add to memory */
    /* A bit for each binding that a message may write, with UNIT_BINDING_STATELESS for all of that kind. */
    uint64_t written_bindings[UNIT_BINDING_COUNT / 64];
};
