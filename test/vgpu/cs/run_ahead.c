/* Random batches on an offloading engine that takes its time, beside a model that runs one command after
 * another. */
#include "support/random.h"
#include "vgpu/cs/probe.h"
#include "vgpu/cs/watchdog.h"

enum { BATCHES = 12, MAX_STEPS = 10, IDS = BATCHES * MAX_STEPS, CELLS_ADDRESS = 0x400000, PAGE = 4096 };
/* Only the streamer reaches the flag. Kernels read the cell, and may write it. */
enum { FLAG, CELL, PLACES };
enum step {
    READER,
    WRITER,
    NOT_LOADED,
    STORE_FLAG,
    STORE_CELL,
    NEED_FLAG,
    NEED_CELL,
    FAULT,
    BAD_COMMAND,
    ENDLESS
};

struct world {
    uint32_t *places[PLACES];
    uint32_t runs[IDS], seen[IDS]; /* by each kernel, of the cell */
};

static uint64_t seed;
static enum step steps[IDS];
static _Alignas(PAGE) uint32_t pages[PLACES][PAGE / 4];
static _Alignas(PAGE) uint8_t commands[BATCHES][BATCH_BYTES];
static struct cs_batch batches[BATCHES];
static struct cs_status status;
static struct cs_device_copy cell_device_copy;
/* If not 0, the step that is a media walker. The GPU stands still until it is read, and then the time is up.
 */
static uint32_t late_walker;

static struct {
    struct world world;
    uint32_t ids[IDS * CS_MAX_IN_FLIGHT];
    enum vgpu_outcome outcomes[IDS * CS_MAX_IN_FLIGHT];
    unsigned started, ran, finished, skips_until, most_flights;
} gpu;

static uint32_t bit_of(uint32_t id)
{
    return id % 3 != 0;
}

static void run_kernel(struct world *world, uint32_t id)
{
    world->runs[id]++;
    world->seen[id] = *world->places[CELL];
    if (steps[id] == WRITER)
        *world->places[CELL] = bit_of(id);
}

static bool start(struct vgpu_engine *engine, const struct cs_offload_job *job, struct error *error)
{
    uint32_t id = job->schedule->lines->position;
    assert_int_equal(job->dispatch->is_run_ahead && gpu.started == gpu.finished, false);
    if (steps[id] == NOT_LOADED && job->dispatch->is_run_ahead)
        return false;
    cell_device_copy.writers += steps[id] == WRITER;
    gpu.ids[gpu.started++] = id;
    gpu.most_flights = MAX(gpu.most_flights, gpu.started - gpu.finished);
    return true;
}

static void work_a_while(void)
{
    if (late_walker)
        return;
    bool is_skipped = gpu.skips_until > gpu.finished;
    uint32_t id = gpu.ids[gpu.ran];
    if (gpu.ran == gpu.started || random_below(&seed, 8) ||
        (steps[id] == ENDLESS && !is_skipped && !status.stop))
        return;
    gpu.outcomes[gpu.ran] = is_skipped             ? VGPU_DONE
                            : steps[id] == FAULT   ? VGPU_FAULTED
                            : steps[id] == ENDLESS ? VGPU_STOPPED
                                                   : VGPU_DONE;
    if (!is_skipped)
        run_kernel(&gpu.world, id);
    if (gpu.outcomes[gpu.ran++] != VGPU_DONE)
        gpu.skips_until = UINT32_MAX;
}

static bool has_ended(struct vgpu_engine *engine)
{
    work_a_while();
    work_a_while();
    return gpu.ran > gpu.finished;
}

static bool finish(struct vgpu_engine *engine, struct cs_failure *failure, uint64_t *run_ns,
                   struct error *error)
{
    while (!has_ended(engine))
        continue;
    cell_device_copy.writers -= steps[gpu.ids[gpu.finished]] == WRITER;
    *failure = (struct cs_failure){gpu.outcomes[gpu.finished++], .fault.cause = {"planted"}};
    if (failure->outcome != VGPU_DONE)
        gpu.skips_until = gpu.started;
    *run_ns = 1;
    return true;
}

static bool access_device_copy(struct cs_device_copy *device_copy, uint64_t offset, uint64_t size,
                               unsigned flags, struct error *error)
{
    return true;
}

/* Now and then the next batch has not come yet. */
static const struct cs_batch *next_batch(const struct cs_batch *batch)
{
    return batch + 1 < batches + BATCHES && random_below(&seed, 4) ? batch + 1 : NULL;
}

static struct kernel_names *find_names(const struct cs_batch *batch, uint32_t range, uint64_t offset)
{
    if (late_walker && batch->context->state.pipeline == GEN_PIPELINE_MEDIA) {
        late_walker = 0;
        status.stop = CS_STOP_TIMEOUT;
    }
    return NULL;
}

static void emit_media_walker(struct batch *batch, uint32_t id)
{
    struct gen_media_walker walker = batch_rows(1, 1);
    walker.global_start_x = (int32_t)id;
    walker.global_x = id + 1;
    EMIT(batch, pipeline_select, .pipeline = GEN_PIPELINE_MEDIA, .mask = 3);
    batch_walk(batch, walker);
}

static void emit_step(struct batch *batch, uint32_t id)
{
    uint64_t address = CELLS_ADDRESS + (steps[id] == STORE_CELL || steps[id] == NEED_CELL ? PAGE : 0);
    if (id && id == late_walker)
        emit_media_walker(batch, id);
    else if (steps[id] == STORE_FLAG || steps[id] == STORE_CELL)
        EMIT(batch, store_data_imm, .address = address, .data = bit_of(id));
    else if (steps[id] == NEED_FLAG || steps[id] == NEED_CELL)
        EMIT(batch, conditional_end, .compare_enable = true, .address = address);
    else if (steps[id] == BAD_COMMAND)
        EMIT(batch, store_data_imm, .address = CELLS_ADDRESS - PAGE);
    else
        EMIT(batch, gpgpu_walker, .start_x = id, .end_x = id + 1, .end_y = 1, .end_z = 1, .right_mask = 1,
             .bottom_mask = 1);
}

static void build_batches(struct cs_context *context, uint32_t timeout_ms)
{
    static const struct vgpu_engine_ops ops = {.prepare = probe_prepare};
    static const struct cs_offload_ops offload = {start, has_ended, finish, .access = access_device_copy};
    static struct vgpu_engine engine = {&ops, &offload};
    static struct cs_device_copy *const device_copies[] = {NULL, NULL, &cell_device_copy};
    static struct unit_range ranges[BATCHES][ARRAY_SIZE(device_copies)];
    cell_device_copy = (struct cs_device_copy){&offload};
    for (uint32_t i = 0; i < BATCHES; i++) {
        struct batch batch = batch_begin(gen_find("skl"), commands[i]);
        batch_set_state(&batch, GEN_PIPELINE_GPGPU, (struct gen_vfe_state){0},
                        (struct gen_descriptor){.group_threads = 1});
        for (uint32_t id = i * MAX_STEPS; id < (i + 1) * MAX_STEPS; id++)
            emit_step(&batch, id);
        EMIT(&batch, batch_end, 0);
        ranges[i][0] = (struct unit_range){BATCH_ADDRESS, BATCH_BYTES, commands[i]};
        for (uint64_t place = 0; place < PLACES; place++)
            ranges[i][1 + place] =
                (struct unit_range){CELLS_ADDRESS + place * PAGE, PAGE, (uint8_t *)pages[place], true};
        batches[i] = (struct cs_batch){ranges[i],
                                       ARRAY_SIZE(device_copies),
                                       device_copies,
                                       BATCH_ADDRESS,
                                       context,
                                       &engine,
                                       1,
                                       timeout_ms,
                                       .next_batch = next_batch,
                                       .find_names = find_names};
    }
}

/* Returns the step that fails, or -1. */
static int model_batch(struct world *world, uint32_t batch)
{
    for (uint32_t id = batch * MAX_STEPS; id < (batch + 1) * MAX_STEPS; id++) {
        enum step step = steps[id];
        if (step == STORE_FLAG || step == STORE_CELL)
            *world->places[step == STORE_CELL] = bit_of(id);
        else if ((step == NEED_FLAG || step == NEED_CELL) && !*world->places[step == NEED_CELL])
            break;
        else if (step <= NOT_LOADED || step == FAULT || step == ENDLESS)
            run_kernel(world, id);
        if (step >= FAULT)
            return (int)id;
    }
    return -1;
}

static void assert_blames(const struct vgpu_last_fault *fault, int id)
{
    char group[32];
    snprintf(group, sizeof group, "group (%d, 0, 0)", id);
    assert_contains(fault->message.text, steps[id] == BAD_COMMAND ? "is in no buffer object" : group);
    assert_int_equal(fault->kind, steps[id] == BAD_COMMAND ? VGPU_RESET_BATCH
                                  : steps[id] == FAULT     ? VGPU_RESET_KERNEL
                                                           : VGPU_RESET_TIMEOUT);
}

/* As the ring does. Returns how many batches were begun early. */
static unsigned run_beside_model(uint32_t timeout_ms)
{
    static struct cs_context context;
    struct world model = {{&(uint32_t){1}, &(uint32_t){1}}};
    struct vgpu_last_fault fault;
    unsigned early = 0;
    gpu = (typeof(gpu)){{{pages[FLAG], pages[CELL]}}};
    pages[FLAG][0] = pages[CELL][0] = 1;
    build_batches(&context, timeout_ms);
    struct cs *cs = cs_create(gen_find("skl"), &status, &fault.message);
    for (uint32_t i = 0; i < BATCHES; i++) {
        if (cs_has_begun_next(cs))
            early++;
        else
            status.stop = CS_RUNNING;
        int failing = model_batch(&model, i);
        assert_int_equal(cs_run(cs, &batches[i], &fault), failing < 0);
        if (failing >= 0)
            assert_blames(&fault, failing);
        assert_int_equal(pages[FLAG][0], *model.places[FLAG]);
    }
    cs_destroy(cs);
    assert_int_equal(gpu.finished, gpu.started);
    assert_in_range(gpu.most_flights, 0, CS_MAX_IN_FLIGHT);
    assert_int_equal(pages[CELL][0], *model.places[CELL]);
    assert_memory_equal(gpu.world.runs, model.runs, sizeof model.runs);
    assert_memory_equal(gpu.world.seen, model.seen, sizeof model.seen);
    return early;
}

static void running_ahead_changes_nothing(void **state)
{
    unsigned early = 0;
    for (unsigned round = 0; round < 400; round++) {
        for (size_t id = 0; id < IDS; id++)
            steps[id] = random_below(&seed, 1 + round % 8) ? (enum step)(random_below(&seed, 2) * STORE_FLAG)
                                                           : random_below(&seed, ENDLESS);
        early += run_beside_model(60000);
    }
    assert_true(early > 400);
}

static void the_engine_is_kept_busy(void **state)
{
    for (size_t id = 0; id < IDS; id++)
        steps[id] = id % MAX_STEPS == MAX_STEPS - 3 ? WRITER : STORE_FLAG;
    assert_in_range(run_beside_model(60000), BATCHES / 2, BATCHES);
    assert_in_range(gpu.most_flights, 2, CS_MAX_IN_FLIGHT);
}

static void only_the_endless_batch_times_out(void **state)
{
    for (size_t id = 0; id < IDS; id++)
        steps[id] = id % MAX_STEPS ? STORE_FLAG : id == (size_t)5 * MAX_STEPS ? ENDLESS : WRITER;
    run_beside_model(500);
}

static void a_walk_is_not_cut_short_by_the_time_of_the_batch_before(void **state)
{
    for (size_t id = 0; id < IDS; id++)
        steps[id] = STORE_FLAG;
    late_walker = MAX_STEPS + 1;
    steps[0] = steps[MAX_STEPS] = steps[late_walker] = READER;
    run_beside_model(60000);
    assert_int_equal(late_walker, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(running_ahead_changes_nothing),
        cmocka_unit_test(the_engine_is_kept_busy),
        cmocka_unit_test(only_the_endless_batch_times_out),
        cmocka_unit_test(a_walk_is_not_cut_short_by_the_time_of_the_batch_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
