#include "rig.h"

#include "build_config.h"
#include "gen/message.h"
#include "gen/tiling.h"
#include "support/random.h"
#include "support/test.h"
#include "vgpu/cs/offload.h"
#include "vgpu/fiber.h"
#include "vgpu/report/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { WRITE_FOUR_REGISTERS = 0x0A0A0400, END_OF_THREAD = 0x02000010 };

const struct rig_engine *rig_engines(void)
{
    static struct rig_engine engines[] = {
        {"interp"}, {HAVE_JIT ? "jit" : "baseline"}, {HAVE_JIT ? "baseline" : NULL}, {NULL}};
    const char *wish = getenv("CM_ENGINE");
    bool is_cuda = wish && !strcasecmp(wish, "cuda");
    struct vgpu_engine *(*const create[])(struct error *) = {interp_engine_create,
                                                             !HAVE_JIT ? baseline_engine_create
                                                             : is_cuda ? cuda_engine_create
                                                                       : jit_engine_create,
                                                             baseline_engine_create};
    for (size_t i = 0; i < ARRAY_SIZE(create) && engines[i].name; i++) {
        struct error error;
        if (!engines[i].engine && !(engines[i].engine = create[i](&error)))
            fail_msg("%s", error.text);
    }
    return engines;
}

static void copy_architecture_registers(struct code *code)
{
    const struct emit_operand none = {0};
    emit_always(code, EU_OP_MOV, 16, emit_vector(EMIT_GENERAL, RIG_ACCUMULATORS, EU_F),
                emit_vector(EMIT_SPECIAL, ARF_ACC0, EU_F), none);
    struct emit_operand dwords = emit_vector(EMIT_GENERAL, RIG_ACCUMULATOR_DIGEST, EU_UD);
    struct emit_operand words = emit_vector(EMIT_GENERAL, RIG_ACCUMULATOR_DIGEST, EU_UW);
    struct emit_operand dword_channels = emit_vector(EMIT_SPECIAL, ARF_ACC0, EU_UD);
    emit_always(code, EU_OP_SHR, 16, dwords, dword_channels, emit_immediate(31, EU_UW));
    emit_always(code, EU_OP_XOR, 16, dwords, dword_channels, dwords);
    emit_always(code, EU_OP_ADD, 32, words, emit_vector(EMIT_SPECIAL, ARF_ACC0, EU_UW), words);
    emit_always(code, EU_OP_MOV, 16, emit_vector(EMIT_GENERAL, RIG_ADDRESS, EU_UW),
                emit_vector(EMIT_SPECIAL, ARF_A0, EU_UW), none);
    const unsigned scalars[] = {ARF_F0, ARF_F0 + 1, ARF_CR0};
    for (unsigned i = 0; i < ARRAY_SIZE(scalars); i++)
        emit_always(code, EU_OP_MOV, 1, emit_scalar(EMIT_GENERAL, RIG_FLAGS, 4 * i, EU_UD),
                    emit_scalar(EMIT_SPECIAL, scalars[i], 0, EU_UD), none);
}

void rig_append_partial_epilogue(struct code *code, uint32_t dumped)
{
    struct emit_operand start = emit_scalar(EMIT_GENERAL, EU_GRF_COUNT - 2, 0, EU_UD);
    emit_always(code, EU_OP_MUL, 1, start, emit_scalar(EMIT_GENERAL, 0, 5 * 4, EU_UW),
                emit_immediate(2 * RIG_DUMPED_REGS, EU_UW));
    if (dumped >> (RIG_ACCUMULATORS - 1) / 4 & 3)
        copy_architecture_registers(code);
    /* Each message takes for its header the last register that the one before has written. */
    for (unsigned header = 0; header + 1 < RIG_DUMPED_REGS; header += 4) {
        if (!(dumped >> header / 4 & 1))
            continue;
        emit_always(code, EU_OP_ADD, 1, emit_scalar(EMIT_GENERAL, header, 8, EU_UD), start,
                    emit_immediate(2 * (header + 1), EU_UD));
        emit_send(code, NULL, (struct emit_message){GEN_SFID_DATA0, WRITE_FOUR_REGISTERS, header});
    }
    emit_send(
        code, NULL,
        (struct emit_message){GEN_SFID_SPAWNER, END_OF_THREAD, EU_GRF_COUNT - 1, .end_of_thread = true});
}

void rig_append_epilogue(struct code *code)
{
    rig_append_partial_epilogue(code, ~0u);
}

static struct unit_surface buffer_at(void *base, size_t size)
{
    return (struct unit_surface){
        .base = base, .size_bytes = size, .kind = UNIT_SURFACE_BUFFER, .writable = true};
}

static struct unit_surface image_at(void *base, size_t size, enum gen_tiling tiling)
{
    return (struct unit_surface){base,
                                 size,
                                 RIG_ROW_BYTES / 2,
                                 RIG_ROWS,
                                 1,
                                 RIG_ROW_BYTES,
                                 128,
                                 GEN_FORMAT_R8G8_UNORM,
                                 UNIT_SURFACE_2D,
                                 tiling,
                                 .writable = true,
                                 .layout = *gen_format_layout(GEN_FORMAT_R8G8_UNORM)};
}

static void bind_memory(struct rig_memory *memory, struct unit_bindings *bindings)
{
    random_fill(&(uint64_t){1}, memory, sizeof(*memory));
    memset(memory->regs, 0, sizeof(memory->regs));
    bindings->surfaces[RIG_DUMP] = buffer_at(memory->regs, sizeof(memory->regs));
    bindings->surfaces[RIG_BUFFER] = buffer_at(memory->buffer, RIG_BUFFER_BYTES);
    bindings->surfaces[RIG_LINEAR_IMAGE] =
        image_at(memory->linear, sizeof(memory->linear), GEN_TILING_LINEAR);
    bindings->surfaces[RIG_TILED_IMAGE] = image_at(memory->tiled, sizeof(memory->tiled), GEN_TILING_Y);
}

/* The surfaces are bound from the start. */
static void bind_surface(const struct vgpu_dispatch *dispatch, unsigned index)
{
}

static void bind_samplers(const struct vgpu_dispatch *dispatch)
{
}

static void name_binding(const struct vgpu_dispatch *dispatch, unsigned index,
                         char name[VGPU_BINDING_NAME_BYTES])
{
    name[0] = '\0';
}

/* The ranges that A64 messages cannot find come after the one that they can. */
static void offload(struct vgpu_engine *engine, const struct vgpu_kernel *kernel,
                    const struct vgpu_dispatch *dispatch, struct rig_result *result)
{
    struct rig_memory *memory = &result->memory;
    struct unit_bindings *bindings = dispatch->bindings;
    const uint64_t beyond = 1ull << 60;
    const struct unit_range ranges[] = {
        bindings->ranges[0],
        {beyond, offsetof(struct rig_memory, buffer), (uint8_t *)memory->regs, true},
        {2 * beyond, sizeof(*memory) - offsetof(struct rig_memory, tiled), memory->tiled, true}};
    bindings->ranges = ranges;
    bindings->range_count = ARRAY_SIZE(ranges);
    bindings->surfaces[RIG_DUMP].range = 1;
    bindings->surfaces[RIG_LINEAR_IMAGE].range = bindings->surfaces[RIG_TILED_IMAGE].range = 2;

    struct cs_traffic traffic = {0};
    struct cs_device_copy *device_copies[ARRAY_SIZE(ranges)];
    for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
        device_copies[i] = engine->offload->create_device_copy(
            engine,
            &(struct cs_device_copy_params){ranges[i].memory, ranges[i].size_bytes, .traffic = &traffic});
    const struct cs_schedule schedule = {
        CS_ORDER_START, {0}, dispatch->own.data, &(struct cs_line){.count = 1}, 1, 1, 1, 1};
    struct cs_failure failure = {0};
    struct error error;
    if (!engine->offload->start(
            engine, &(struct cs_offload_job){kernel, dispatch, &schedule, device_copies, RIG_MAX_THREADS},
            &error) ||
        !engine->offload->finish(engine, &failure, &(uint64_t){0}, &error))
        fail_msg("%s", error.text);
    result->outcome = failure.outcome;
    result->fault = failure.fault;
    for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
        engine->offload->destroy_device_copy(device_copies[i]);
    bindings->ranges = NULL;
}

/* There is no timeout. */
static void excuse(const struct vgpu_dispatch *dispatch, uint64_t ns, bool awaiting_compiler)
{
}

static void (*on_yield)(void);

/* There is no other group, but the engine may have fibers for the threads of this one. */
static bool yield(struct vgpu_worker *worker, uint32_t group)
{
    if (on_yield)
        on_yield();
    fiber_yield(worker->fibers);
    return false;
}

static void run_dispatch(struct vgpu_engine *engine, const struct vgpu_dispatch *dispatch,
                         struct rig_result *result)
{
    struct error error;
    const struct vgpu_kernel *kernel = engine->ops->prepare(engine, dispatch, &error);
    if (!kernel) {
        result->outcome = VGPU_FAULTED;
        result->fault.cause = error;
        return;
    }
    if (engine->offload) {
        offload(engine, kernel, dispatch, result);
        return;
    }
    static _Alignas(64) uint8_t local_memory[VGPU_MAX_LOCAL_BYTES];
    memset(local_memory, 0, dispatch->bindings->local_bytes);
    struct fiber_ring fibers = {0};
    struct vgpu_worker worker = {
        local_memory,
        mmap(NULL, engine->ops->worker_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
        .yield = yield, .fibers = &fibers};
    assert_ptr_not_equal(worker.engine_memory, MAP_FAILED);
    result->outcome =
        engine->ops->run(kernel, dispatch, &(struct vgpu_span){.count = 1}, &worker, &result->fault);
    if (fibers.running)
        fiber_ring_finish(&fibers);
    munmap(worker.engine_memory, engine->ops->worker_bytes);
}

/* The checker's first finding becomes the cause, as it does for a task. */
static void run_checked(struct vgpu_engine *engine, struct vgpu_dispatch *dispatch, struct rig_result *result)
{
    assert_non_null(dispatch->report = report_create());
    launch_init(report_add_launch(dispatch->report, true, &dispatch->number), NULL, 0, dispatch->gen->ver,
                true);
    run_dispatch(engine, dispatch, result);
    struct vgpu_last_fault finding = {0};
    report_end_batch(dispatch->report, &finding);
    if (result->outcome == VGPU_DONE)
        result->fault.cause = finding.message;
    report_destroy(dispatch->report);
}

void rig_run(struct vgpu_engine *engine, const struct code *code, const struct rig_job *job,
             struct rig_result *result)
{
    *result = (struct rig_result){0};
    struct unit_range range = {RIG_ADDRESS_BASE, sizeof(result->memory.buffer), result->memory.buffer, true};
    struct unit_bindings bindings = {code->gen->ver, 1, &range, RIG_ADDRESS_BASE,
                                     .local_bytes = job->no_local_memory ? 0 : RIG_LOCAL_BYTES};
    bind_memory(&result->memory, &bindings);
    if (job->bind)
        job->bind(&result->memory, &bindings);
    static _Alignas(4096) atomic_uint stop; /* a GPU pins its page */
    stop = job->stop;
    on_yield = job->on_yield;
    struct vgpu_dispatch dispatch = {
        .gen = code->gen,
        .code = code->bytes,
        .code_limit = code->size,
        .name = "",
        .optimizes_first = !job->on_yield,
        .excuse = excuse,
        .cr0 = job->cr0,
        .group_threads = MAX(job->threads, 1),
        .has_barrier = job->threads && !job->no_barrier,
        .thread_id_step = 1,
        .shared = {1 + job->own_regs, RIG_INPUT_REGS - job->own_regs,
                   (const uint8_t *)job->input[job->own_regs]},
        .own = {1, job->own_regs, job->own_regs ? (const uint8_t *)job->own : NULL},
        .bindings = &bindings,
        .bind_surface = bind_surface,
        .bind_samplers = bind_samplers,
        .name_binding = name_binding,
        .stop = &stop,
    };
    for (unsigned i = 0; i < dispatch.group_threads; i++)
        dispatch.lane_masks[i] = job->lane_mask;
    dispatch.lane_masks[dispatch.group_threads - 1] &= ~job->missing_lanes;
    if (job->is_checked)
        run_checked(engine, &dispatch, result);
    else
        run_dispatch(engine, &dispatch, result);
}

uint64_t rig_setting(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 0) : otherwise;
}
