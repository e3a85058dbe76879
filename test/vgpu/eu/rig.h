/* Runs bare code on an engine, and gets its registers back through a buffer. */
#pragma once

#include "emit.h"
#include "vgpu/engine.h"

/* The dump holds r0 to r48, of which r0 is not written. Its epilogue first copies the architecture registers.
 */
enum {
    RIG_INPUT_REGS = 32,         /* from r1 */
    RIG_ACCUMULATORS = 33,       /* as floats */
    RIG_ACCUMULATOR_DIGEST = 35, /* of their integers, with the guard bits */
    RIG_ADDRESS = 37,
    RIG_FLAGS = 38, /* f0, f1, cr0 */
    RIG_FREE_REG = 39,
    RIG_DUMPED_REGS = 49,
};

/* Bindings. The images have 2-byte pixels, and `RIG_ADDRESS_BASE` is where A64 messages find the buffer. */
enum { RIG_DUMP, RIG_BUFFER, RIG_LINEAR_IMAGE, RIG_TILED_IMAGE };
enum { RIG_BUFFER_BYTES = 1000, RIG_LOCAL_BYTES = 1024, RIG_ADDRESS_BASE = 0x10000 };
enum { RIG_ROW_BYTES = 100, RIG_ROWS = 40, RIG_MAX_THREADS = 4, RIG_MAX_OWN_REGS = 8 };

struct rig_memory;

struct rig_job {
    uint32_t input[RIG_INPUT_REGS][8];
    uint32_t lane_mask, cr0;
    uint32_t threads; /* in the one group, 0 meaning 1. Each finds its number in r0.5. */
    bool no_barrier, no_local_memory, stop;
    bool is_checked;        /* the engine is the checker */
    uint32_t missing_lanes; /* of the last thread */
    /* The first registers of the input can differ by thread. */
    uint32_t own_regs;
    uint16_t own[RIG_MAX_THREADS * RIG_MAX_OWN_REGS][16];
    /* Optional: binds further surfaces and samplers, which must lie in the buffer. */
    void (*bind)(struct rig_memory *memory, struct unit_bindings *bindings);
    /* Optional: called whenever the engine yields. The JIT then starts on its first tier, as it does for
     * users. */
    void (*on_yield)(void);
};

/* All that a program can write, apart from local memory. It starts as noise, but for the dump. */
struct rig_memory {
    _Alignas(4096) uint32_t regs[RIG_MAX_THREADS * RIG_DUMPED_REGS][8]; /* one thread's after another's */
    _Alignas(4096) uint8_t buffer[4096], tiled[2 * 4096], linear[RIG_ROWS][128];
};

struct rig_result {
    enum vgpu_outcome outcome;
    struct vgpu_fault fault;
    struct rig_memory memory;
};

struct rig_engine {
    const char *name;
    struct vgpu_engine *engine;
};

/* The interpreter, then the JIT if it is built (for CUDA if CM_ENGINE says so), then the baseline, then a
 * NULL name. They live until the process ends. */
const struct rig_engine *rig_engines(void);

/* Appends the code that dumps the registers and ends the thread. */
void rig_append_epilogue(struct code *code);
/* The same for some registers: bit i stands for the four from r(4i + 1). */
void rig_append_partial_epilogue(struct code *code, uint32_t dumped);

void rig_run(struct vgpu_engine *engine, const struct code *code, const struct rig_job *job,
             struct rig_result *result);

/* A number from the environment. */
uint64_t rig_setting(const char *name, uint64_t otherwise);
