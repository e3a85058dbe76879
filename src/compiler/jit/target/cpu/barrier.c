/* Barriers on a CPU, where one worker runs all threads of a group. The thread function is a coroutine: at a
 * barrier it spills its live registers, records where to resume, and returns. The engine calls it again once
 * every thread of the group has done the same. */
#include "compiler/jit/target/cpu/cpu.h"

/* For each block that ends in a barrier, the cells that are spilled there. A thread may suspend in the
 * speculative version and resume in the general one, so the former spills all that the latter does. */
static bool **spilled_cells;

void cpu_wait_at_barrier(struct translation *t)
{
    if (!spilled_cells)
        spilled_cells = compiler_alloc(t->graph.block_count, sizeof *spilled_cells);
    uint32_t next = graph_block_at(&t->graph, t->inst->offset + t->inst->size);
    const uint8_t *needed = t->demand.needed[next == NO_BLOCK ? t->block : next];
    bool **parked = &spilled_cells[t->block];
    if (!*parked || !t->speculates)
        *parked = compiler_alloc(t->demand.cell_count, sizeof **parked);
    ir.retry = NULL;
    cells_park(t->cells, needed, *parked);

    LLVMBasicBlockRef parked_in = ir_here(), resumed = ir_new_block();
    uint32_t place = t->inst->offset + 1;
    ir_enter(resumed);
    cells_resume(t->cells, needed, parked_in);
    ir_enter(parked_in);
    ir_store(ir_i32(place | (t->speculates ? 0 : JIT_RESUME_CAUTIOUSLY)), thread_parameter(THREAD_STATE), 4);
    LLVMBuildRet(ir.builder, ir_i32(JIT_PARKED));
    LLVMAddCase(t->resume_switch, ir_i32(place), resumed);
    ir_enter(resumed);
}
