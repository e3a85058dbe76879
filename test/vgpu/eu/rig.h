/* Runs bare code on an engine, and gets its registers back through a buffer. */
#pragma once

#include "emit.h"
#include "vgpu/engine.h"

/* The dump holds r0 to r48, of which r0 is not written. Its epilogue first copies the architecture registers.
 */
enum {
    RIG_INPUT_REGS = 32, /* from r1 */
    RIG_ACCUMULATORS = 33,
    RIG_ACCUMULATOR_TOPS = 35, /* bits 62:31 of each dword */
    RIG_ADDRESS = 37,
    RIG_FLAGS = 38, /* f0, f1, cr0 */
    RIG_FREE_REG = 39,
    RIG_DUMPED_REGS = 49,
};

struct rig_job {
    uint32_t input[RIG_INPUT_REGS][8];
    uint32_t lane_mask, cr0;
    uint32_t threads; /* in the one group, 0 meaning 1. Each finds its number in r0.5. */
    bool no_barrier, stop;
};

struct rig_result {
    enum vgpu_outcome outcome;
    struct vgpu_fault fault;
    uint32_t regs[RIG_DUMPED_REGS][8]; /* the buffer at binding 0 */
};

struct rig_engine {
    const char *name;
    struct vgpu_engine *engine;
};

/* The interpreter first, and a NULL name last. They live until the process ends. */
const struct rig_engine *rig_engines(void);

/* Appends the code that dumps the registers and ends the thread. */
void rig_append_epilogue(struct code *code);

void rig_run(struct vgpu_engine *engine, const struct code *code, const struct rig_job *job,
             struct rig_result *result);

/* A number from the environment. */
uint64_t rig_setting(const char *name, uint64_t otherwise);
