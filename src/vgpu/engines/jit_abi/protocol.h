/* The protocol between an engine and cmrt-compiler, the child process that compiles kernels. The engine
 * starts one process for each compilation (util/process.h), and they exchange one message each:
 *
 *     request:  struct jit_request, then the Gen code
 *     reply:    struct jit_reply, then its guards, then the image (machine code or PTX)
 *
 * If the compiler fails, it prints why and exits without a reply. Replies are also stored, unchanged, in the
 * disk cache. Both ends come from one build and the cache key covers the compiler's file, so the structures
 * are sent as they lie in memory, without a version number.
 *
 * The code is specialised in two ways. It may rely on everything in struct jit_setup, which the engine
 * compares as a whole. It may also rely on single facts about the arguments, surfaces and samplers of the
 * dispatch that caused the compilation, and then lists each as a guard. The engine reuses the code for
 * another dispatch only if all guards hold. Each such compilation of a kernel is a "variant". */
#pragma once

#include "vgpu/engine.h"

#define JIT_COMPILER "cmrt-compiler"

enum jit_target { JIT_TARGET_X86_64, JIT_TARGET_NVPTX };

enum { JIT_MACHINE_BYTES = 16 };
/* Local ids are words, 16 to a register. Their three axes take three registers, or six in a SIMD32 kernel.
 * JIT_PATTERN_MAX is the largest id that gets a pattern, and must be one less than a power of two. */
enum { JIT_PATTERN_REGS = 6, JIT_PATTERN_LANES = 16, JIT_PATTERN_MAX = 1023 };

/* Describes a register of local ids whose word i is, in every thread of a group, a base plus distances[i].
 * Only the base differs between threads. The compiler can then treat the ids as an affine value, which turns
 * gathers into vector loads. In a group of 32 x 4 work items, SIMD16 threads have x ids with the distances 0
 * to 15 and a base of 0 or 16. */
struct jit_id_pattern {
    uint16_t distances[JIT_PATTERN_LANES];
    uint16_t lowest_base, highest_base;
    /* If `follows` is set, the base is always that of the register before plus `step`. */
    uint16_t follows;
    int16_t step;
};

/* As the `lane_mask` of a setup, asks for generic code: it assumes no shape of the group, and has no
 * selectors. */
enum { JIT_ANY_SHAPE = 0 };

/* What all dispatches that run the same compiled code have in common. Most members are those of struct
 * vgpu_dispatch. It is compared and hashed as bytes, so it must have no padding. */
struct jit_setup {
    uint32_t target;                 /* enum jit_target */
    char machine[JIT_MACHINE_BYTES]; /* LLVM's name for it; "" for the host's own CPU */
    char platform[8];
    /* For `cmrt inspect --ptx`, which makes up its surfaces. The code will not run, so a 2D surface is
     * accepted where a message wants a buffer. */
    uint32_t is_for_inspection;
    uint32_t cr0, has_barrier;
    uint32_t group_threads;           /* for CUDA, whose blocks limit the registers; else 0 */
    uint32_t lane_mask, masks_differ; /* thread 0's dispatch mask, and whether another's differs */
    /* The first register and the length of the cross-thread data, and of the per-thread data. */
    uint32_t shared_first, shared_regs, own_first, own_regs;
    uint32_t patterned_regs; /* a bit for each of a thread's own registers that has a pattern */
    struct jit_id_pattern patterns[JIT_PATTERN_REGS];
};

/* `shared_payload` and `bindings` are those of the current dispatch. The pointers in `bindings` belong to the
 * engine's process: the compiler may look at their alignment, and must not follow them. */
struct jit_request {
    struct jit_setup setup;
    uint32_t code_bytes;
    uint8_t shared_payload[EU_GRF_BYTES];
    struct unit_bindings bindings;
};

/* A selector is an argument that chooses a mode. Each of its values below this gets a variant of its own. */
enum { JIT_SELECTOR_VALUES = 8 };

/* For the first two kinds a guard's `index` is a byte of the shared payload. For JIT_GUARD_SAMPLER it is a
 * sampler's index, and for the rest a binding table index. */
enum jit_guard_kind {
    JIT_GUARD_PAYLOAD,      /* the value of a dword */
    JIT_GUARD_SELECTOR,     /* the same, but all values from JIT_SELECTOR_VALUES on count as one */
    JIT_GUARD_SURFACE,      /* kind, tiling, field mode and permissions; not address or exact size */
    JIT_GUARD_FORMAT,       /* pixel format and channel swizzle */
    JIT_GUARD_ALIGNMENT,    /* of its base and pitch, up to 16 */
    JIT_GUARD_BLOCKS,       /* whether it refuses media block messages */
    JIT_GUARD_SAMPLER,      /* filter, address modes, and whether coordinates are normalized */
    JIT_GUARD_USES_SURFACE, /* always holds; it only makes the engine bind the surface */
    /* These always hold too. They make the CUDA engine pass a struct cuda_window, for the pointer at the byte
     * `index` of the shared payload or for JIT_WINDOW_SCRATCH. */
    JIT_GUARD_WINDOW,
    JIT_GUARD_WRITTEN_WINDOW,
};

enum { JIT_WINDOW_SCRATCH = EU_GRF_BYTES };

/* A guard holds for a dispatch if jit_guard_value() gives `value` there. */
struct jit_guard {
    uint32_t kind, index;
    uint64_t value;
};

/* Whether 32-bit offsets reach all of it, and whole dwords may be read. JIT_GUARD_FORMAT covers this. */
static inline bool jit_surface_is_dword_addressable(const struct unit_surface *surface)
{
    return surface->size_bytes <= INT32_MAX && ((uintptr_t)surface->base | surface->pitch_bytes) % 4 == 0;
}

static inline bool jit_guard_names_window(const struct jit_guard *guard)
{
    return guard->kind == JIT_GUARD_WINDOW || guard->kind == JIT_GUARD_WRITTEN_WINDOW;
}

/* Whether a CUDA launch has a struct cuda_surface or cuda_window for it. */
static inline bool jit_guard_has_slot(const struct jit_guard *guard)
{
    return guard->kind == JIT_GUARD_SURFACE || jit_guard_names_window(guard);
}

static inline bool jit_guard_names_surface(const struct jit_guard *guard)
{
    return guard->kind != JIT_GUARD_PAYLOAD && guard->kind != JIT_GUARD_SELECTOR &&
           guard->kind != JIT_GUARD_SAMPLER && !jit_guard_names_window(guard);
}

/* The fact that a guard of this kind and index is about, as one number. The compiler records it and the
 * engine compares it, both with this function. */
uint64_t jit_guard_value(const struct jit_guard *guard, const uint8_t *shared_payload,
                         const struct unit_bindings *bindings);

/* The functions of the C library and of the C compiler's runtime that LLVM may call where the CPU has no
 * instruction for an operation. An image begins with a table of their addresses, in this order. */
// clang-format off
#define JIT_IMPORTS(X)                                                                        \
    X(memcpy) X(memmove) X(memset) X(fmaf) X(fma) X(floorf) X(ceilf) X(truncf) X(rintf) X(trunc) \
    X(__floattisf) X(__floattidf) X(__divti3) X(__extendhfsf2) X(__truncsfhf2)
// clang-format on
#define JIT_IMPORT_ENUMERATOR(name) JIT_IMPORT_##name,
enum { JIT_IMPORTS(JIT_IMPORT_ENUMERATOR) JIT_IMPORT_COUNT };

/* What the engine must know to run the image. That is PTX, or position-independent machine code that can run
 * once the table of imports at its start is filled in. */
struct jit_reply {
    uint32_t guard_count, image_bytes;
    uint32_t entry;               /* CPU: the offset of the jit_entry in the image */
    uint32_t state_bytes;         /* CPU: for each thread; 0 if threads never suspend at a barrier */
    uint32_t range_cache_entries; /* CPU: how much of the inline cache is used */
    uint32_t uses_any_surface;    /* a descriptor is computed at run time, so all must be bound */
    uint32_t uses_samplers, uses_local_memory;
    uint32_t flushes_denormals; /* CPU: the mode for the engine to set */
    uint32_t cooperates;        /* the threads of a group share a barrier or local memory */
    uint32_t yields;            /* a thread may be waiting for another; on a CPU it calls `yield` */
    uint32_t hands_over;        /* CPU: a thread may call `interpret` */
    uint32_t lane_split;        /* CUDA: how many CUDA threads share one EU thread's lanes */
    uint32_t slices;            /* CUDA: how many sets of that many; each has some of the lanes */
    uint32_t groups_per_warp;   /* CUDA: the groups that share each warp */
    /* r0.5 reaches a result, so no two live threads may have the same. For a CPU, only if it `yields`. */
    uint32_t uses_thread_number;
    uint32_t uses_bindings;      /* CUDA: it reads the full bindings, not only its parameter */
    uint32_t uses_stateless;     /* a message is stateless, and may reach any buffer object */
    uint32_t observes_stateless; /* and one such message is more than a reduction */
    uint32_t uses_scaler_state;  /* a message reads the video sampler's state, by its address */
    /* A bit for each binding that a message may write. UNIT_BINDING_STATELESS stands for any address. */
    uint64_t written_bindings[UNIT_BINDING_COUNT / 64];
};
