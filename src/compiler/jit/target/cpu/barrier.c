/* Barriers on a CPU, where one worker runs all threads of a group. The thread function is a coroutine: at a
 * barrier it spills its live registers, records where to resume, and returns. The engine calls it again once
 * every thread of the group has done the same. */
#include "compiler/jit/target/cpu/cpu.h"

/* For each block that ends in a barrier, the cells that are spilled there. A thread may suspend in the
 * speculative version and resume in the general one, so the former spills all that the latter does. */
static bool **spilled_cells;

static uint32_t *resume_points, resume_point_count;

unsigned cpu_resume_points(uint32_t *points, unsigned most)
{
    if (resume_point_count > most)
        return 0;
    for (uint32_t i = 0; i < resume_point_count; i++)
        points[i] = resume_points[i];
    return resume_point_count;
}

void cpu_wait_at_barrier(struct translation *t)
{
    if (!spilled_cells) {
        spilled_cells = compiler_alloc(t->cfg.block_count, sizeof *spilled_cells);
        resume_points = compiler_alloc(t->cfg.block_count, sizeof *resume_points);
    }
    uint32_t resume_point = t->inst->offset + 1;
    if (!spilled_cells[t->block])
        resume_points[resume_point_count++] = resume_point;
    uint32_t next = cfg_block_at(&t->cfg, t->inst->offset + t->inst->size);
    const uint8_t *live = t->liveness.live[next == NO_BLOCK ? t->block : next];
    bool **spilled = &spilled_cells[t->block];
    if (!*spilled || !t->is_speculative)
        *spilled = compiler_alloc(t->liveness.cell_count, sizeof **spilled);
    /* Spilling overwrites the state from which a deoptimised thread would restart. */
    ir.late_deopt_exit = NULL;
    cells_spill_at_barrier(t->cells, live, *spilled);

    /* The resumed side is built first, because reloading may still add code to the suspending block. */
    LLVMBasicBlockRef suspend_block = ir_current_block(), resumed = ir_new_block();
    ir_enter(resumed);
    cells_reload_after_barrier(t->cells, live, suspend_block);
    ir_enter(suspend_block);
    ir_store(ir_i32(resume_point | (t->is_speculative ? 0 : JIT_RESUME_GENERAL)),
             thread_parameter(THREAD_STATE), 4);
    LLVMBuildRet(ir.builder, ir_i32(JIT_SUSPENDED));
    LLVMAddCase(t->resume_switch, ir_i32(resume_point), resumed);
    ir_enter(resumed);
}
