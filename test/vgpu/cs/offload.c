/* What the streamer does for an offloading engine beside run-ahead: stitched objects, and the clock. The
 * engine here fills its first surface, in the host's memory. */
#include "vgpu/cs/probe.h"

enum { PAGE = 4096, SURFACE_ADDRESS = 0x400000, BINDING_TABLE = 0x7000, COLOR = 0x5a };

static _Alignas(PAGE) uint8_t pages[3][PAGE];
static struct cs_device_copy own_copies[3], stitched_copy;
static struct cs_device_copy_params stitched;
static unsigned stitched_copies;

static void bind_first_surface(const struct vgpu_dispatch *dispatch)
{
    dispatch->bind_surface(dispatch, 0);
}

static bool start(struct vgpu_engine *engine, const struct cs_offload_job *job, struct error *error)
{
    const struct unit_surface *surface = &job->dispatch->bindings->surfaces[0];
    assert_ptr_equal(job->device_copies[0], &own_copies[0]);
    assert_ptr_equal(job->device_copies[1], &stitched_copy);
    assert_ptr_equal(job->device_copies[2], &stitched_copy);
    assert_ptr_equal(surface->base, stitched.memory + PAGE / 2);
    assert_int_equal(stitched.size_bytes, 2 * PAGE);
    assert_false(stitched.is_announced);
    memset(surface->base, COLOR, surface->size_bytes);
    return true;
}

static bool has_ended(struct vgpu_engine *engine)
{
    return true;
}

static bool finish(struct vgpu_engine *engine, struct cs_failure *failure, uint64_t *run_ns,
                   struct error *error)
{
    assert_int_equal(stitched_copies, 1);
    failure->outcome = VGPU_DONE;
    *run_ns = 0;
    return true;
}

static struct cs_device_copy *create_copy(struct vgpu_engine *engine,
                                          const struct cs_device_copy_params *params)
{
    stitched = *params;
    stitched_copy.ops = engine->offload;
    stitched_copies++;
    return &stitched_copy;
}

static void destroy_copy(struct cs_device_copy *copy)
{
    stitched_copies--;
}

static bool access_copy(struct cs_device_copy *copy, uint64_t offset, uint64_t size, unsigned flags,
                        struct error *error)
{
    return true;
}

/* The surface's two objects lie in the opposite order on the host. */
static void run_offloaded(void)
{
    static const struct vgpu_engine_ops ops = {.prepare = probe_prepare};
    static const struct cs_offload_ops offload = {start,       has_ended,    finish,
                                                  create_copy, destroy_copy, access_copy};
    static struct cs_context context;
    const struct unit_range ranges[] = {{BATCH_ADDRESS, BATCH_BYTES, probe.batch.memory, true},
                                        {SURFACE_ADDRESS, PAGE, pages[2], true, .adjacent_pages = 1},
                                        {SURFACE_ADDRESS + PAGE, PAGE, pages[0], true}};
    for (size_t i = 0; i < ARRAY_SIZE(own_copies); i++)
        own_copies[i].ops = &offload;
    const struct cs_batch batch = {
        .ranges = ranges,
        .range_count = ARRAY_SIZE(ranges),
        .device_copies = (struct cs_device_copy *[]){&own_copies[0], &own_copies[1], &own_copies[2]},
        .start = BATCH_ADDRESS,
        .context = &context,
        .engine = &(struct vgpu_engine){&ops, &offload},
        .jobs = 1,
        .timeout_ms = probe.timeout_ms,
        .find_names = probe_find_names,
    };
    struct cs_status status = {0};
    struct cs *cs = cs_create(probe.batch.gen, &status, &probe.fault.message);
    EMIT(&probe.batch, batch_end, 0);
    bool done = cs_run(cs, &batch, &probe.fault);
    cs_destroy(cs);
    if (!done)
        fail_msg("%s", probe.fault.message.text);
}

static void stitched_objects_share_a_device_copy_until_the_dispatch_ends(void **state)
{
    struct batch *batch = probe_begin(gen_find("skl"), 1);
    struct gen_surface_state surface = {
        .type = GEN_SURFTYPE_BUFFER, .format = GEN_FORMAT_RAW, .address = SURFACE_ADDRESS + PAGE / 2};
    gen_set_buffer_elements(&surface, PAGE);
    gen_pack_surface_state(batch->gen->ver, batch->memory + BINDING_TABLE + 64, &surface);
    *batch_dwords(batch, BINDING_TABLE) = BINDING_TABLE + 64;
    batch_set_state(batch, GEN_PIPELINE_MEDIA, (struct gen_vfe_state){0},
                    (struct gen_descriptor){.binding_table_offset = BINDING_TABLE});
    EMIT(batch, media_object, 0);
    EMIT(batch, copy_mem_mem, .source = SURFACE_ADDRESS + PAGE, .destination = BATCH_ADDRESS + BATCH_DATA);
    probe.prepare = bind_first_surface;
    run_offloaded();

    static uint8_t expected[3][PAGE];
    memset(expected[2] + PAGE / 2, COLOR, PAGE / 2);
    memset(expected[0], COLOR, PAGE / 2);
    assert_memory_equal(pages, expected, sizeof pages);
    assert_int_equal(batch->memory[BATCH_DATA], COLOR);
    assert_int_equal(stitched_copies, 0);
}

/* The batch loops until the clock differs from its first reading. */
static void the_clock_advances_without_threads(void **state)
{
    struct batch *batch = probe_begin(gen_find("skl"), 1);
    EMIT(batch, load_register_reg, .source = GEN_REG_TIMESTAMP, .destination = GEN_REG_PREDICATE_SOURCES);
    uint64_t loop = BATCH_ADDRESS + (uint64_t)((uint8_t *)batch->next - batch->memory);
    EMIT(batch, load_register_reg, .source = GEN_REG_TIMESTAMP, .destination = GEN_REG_PREDICATE_SOURCES + 8);
    EMIT(batch, mi_predicate, .compare = GEN_PREDICATE_SOURCES_EQUAL, .load = GEN_PREDICATE_LOAD);
    EMIT(batch, load_register_reg, .source = GEN_REG_PREDICATE_RESULT,
         .destination = GEN_REG_PREDICATE_RESULT_1);
    EMIT(batch, batch_start, .ppgtt = 1, .predicated = 1, .address = loop);
    EMIT(batch, store_data_imm, .address = BATCH_ADDRESS + BATCH_DATA, .data = 1);
    run_offloaded();
    assert_int_equal(batch->memory[BATCH_DATA], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stitched_objects_share_a_device_copy_until_the_dispatch_ends),
        cmocka_unit_test(the_clock_advances_without_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
