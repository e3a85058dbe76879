/* What the commands hand to an engine, write to memory, and refuse. */
#include "vgpu/cs/probe.h"

static struct vgpu_dispatch prepared;
static uint8_t shared_bytes[2], own_bytes[2]; /* the first of each register */
static atomic_uint visits;

static void keep_dispatch(const struct vgpu_dispatch *dispatch)
{
    prepared = *dispatch;
    for (uint32_t i = 0; i < MIN(dispatch->shared.regs, 2); i++)
        shared_bytes[i] = dispatch->shared.data[i * EU_REG_BYTES];
}

static enum vgpu_outcome keep_own_data(const struct vgpu_dispatch *dispatch, const struct vgpu_span *span)
{
    for (uint32_t i = 0; i < 2; i++)
        own_bytes[i] = span->own_data[i * EU_REG_BYTES];
    return VGPU_DONE;
}

static enum vgpu_outcome count_visit(const struct vgpu_dispatch *dispatch, const struct vgpu_span *span)
{
    visits++;
    return VGPU_DONE;
}

/* Register n of the CURBE holds n, and of the data 100 + n. */
static struct batch *begin_with_payload(enum gen_pipeline pipeline, struct gen_descriptor descriptor)
{
    struct batch *batch = probe_begin(gen_find("skl"), 1);
    for (int n = 0; n < 16; n++) {
        batch->memory[BATCH_CURBE + n * EU_REG_BYTES] = (uint8_t)n;
        batch->memory[BATCH_DATA + n * EU_REG_BYTES] = (uint8_t)(100 + n);
    }
    batch_set_state(batch, pipeline, (struct gen_vfe_state){0}, descriptor);
    probe.prepare = keep_dispatch;
    probe.visit = keep_own_data;
    return batch;
}

static void a_media_thread_gets_the_curbe_then_inline_then_indirect_data(void **state)
{
    struct batch *batch = begin_with_payload(
        GEN_PIPELINE_MEDIA, (struct gen_descriptor){.curbe_offset_regs = 3, .per_thread_regs = 2});
    EMIT(batch, media_object, .extra_dwords = 1, .indirect_bytes = 4, .indirect_offset = BATCH_DATA);
    *batch->next++ = 55;
    probe_run();
    assert_int_equal(prepared.shared.first_reg, 1);
    assert_memory_equal(shared_bytes, ((uint8_t[]){3, 4}), 2);
    assert_int_equal(prepared.own.first_reg, 3);
    assert_memory_equal(own_bytes, ((uint8_t[]){55, 100}), 2);
}

static void a_groups_payload_lands_by_where_it_comes_from(void **state)
{
    for (uint8_t indirect = 0; indirect < 2; indirect++) {
        struct batch *batch = begin_with_payload(
            GEN_PIPELINE_GPGPU,
            (struct gen_descriptor){
                .cross_thread_regs = 2, .per_thread_regs = 1, .group_threads = 4, .local_memory = 3});
        EMIT(batch, gpgpu_walker, .threads_x_minus_1 = 1, .threads_y_minus_1 = 1, .simd = 1, .end_x = 1,
             .end_y = 1, .end_z = 1, .right_mask = 0xff, .bottom_mask = 0xfff00ff0,
             .indirect_bytes = indirect * 6 * EU_REG_BYTES, .indirect_offset = BATCH_DATA);
        probe_run();
        uint8_t first = indirect * 100;
        assert_int_equal(prepared.shared.first_reg, indirect ? 2 : 1);
        assert_int_equal(prepared.own.first_reg, indirect ? 1 : 3);
        assert_memory_equal(shared_bytes, ((uint8_t[]){first, first + 1}), 2);
        assert_memory_equal(own_bytes, ((uint8_t[]){first + 2, first + 3}), 2);
        assert_memory_equal(prepared.lane_masks, ((uint32_t[]){0xffff, 0xff, 0x0ff0, 0xf0}), 16);
    }
}

enum { SCRATCH_OFFSET = 0x3000, SCRATCH_BYTES = 4096, HARDWARE_THREADS = 24, GROUP_THREADS = 7 };
static atomic_uint groups_seen[4][5][40], id_users[HARDWARE_THREADS], id_mistakes;

static enum vgpu_outcome use_thread_ids(const struct vgpu_dispatch *dispatch, const struct vgpu_span *span)
{
    uint32_t alive = dispatch->has_barrier ? GROUP_THREADS : 1;
    for (int change = 1; change >= -1; change -= 2) {
        for (uint32_t thread = 0; thread < alive; thread++) {
            uint32_t r0_5 = span->r0[5] + thread * dispatch->thread_id_step, id = r0_5 & 0x1ff;
            id_mistakes += id >= HARDWARE_THREADS || (r0_5 & ~1023u) != SCRATCH_OFFSET + id * SCRATCH_BYTES ||
                           (id_users[id] += change) > 1;
        }
        nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
    }
    groups_seen[span->r0[7]][span->r0[6]][span->r0[1]]++;
    return VGPU_DONE;
}

static void each_group_runs_once_with_thread_numbers_of_its_own(void **state)
{
    for (uint32_t barrier = 0; barrier < 2; barrier++) {
        struct batch *batch = probe_begin(gen_find("skl"), 6);
        batch_set_state(batch, GEN_PIPELINE_GPGPU,
                        (struct gen_vfe_state){.scratch_offset = SCRATCH_OFFSET,
                                               .scratch_log2_kib = 2,
                                               .threads_minus_1 = HARDWARE_THREADS - 1},
                        (struct gen_descriptor){.group_threads = GROUP_THREADS, .barrier = barrier});
        EMIT(batch, gpgpu_walker, .threads_x_minus_1 = GROUP_THREADS - 1, .start_x = 3, .end_x = 40,
             .start_y = 1, .end_y = 5, .start_z = 2, .end_z = 4);
        memset(groups_seen, 0, sizeof groups_seen);
        probe.visit = use_thread_ids;
        probe_run();
        assert_int_equal(id_mistakes, 0);
        for (int i = 0; i < 4 * 5 * 40; i++)
            assert_int_equal(groups_seen[i / 200][i / 40 % 5][i % 40],
                             i / 200 >= 2 && i / 40 % 5 >= 1 && i % 40 >= 3);
    }
}

static void store(struct batch *batch, unsigned index, uint32_t value)
{
    EMIT(batch, store_data_imm, .address = BATCH_ADDRESS + BATCH_DATA + 4 * index, .data = value);
}

static void writes_and_calls_take_effect_in_order(void **state)
{
    struct batch *batch = probe_begin(gen_find("tgl"), 1), called = *batch;
    called.next = batch_dwords(batch, BATCH_SECOND_LEVEL);
    store(&called, 0, 1);
    store(&called, 1, 1);
    EMIT(&called, batch_end, 0);
    EMIT(batch, batch_start, .ppgtt = 1, .second_level = 1, .address = BATCH_ADDRESS + BATCH_SECOND_LEVEL);
    store(batch, 1, 2);
    EMIT(batch, pipe_control, .post_sync = GEN_POST_SYNC_DATA, .address = BATCH_ADDRESS + BATCH_DATA + 8,
         .data = 4ull << 32 | 3);
    EMIT(batch, load_register_imm, .reg = GEN_REG_L3_ALLOCATION, .value = 5);
    EMIT(batch, store_register_mem, .reg = GEN_REG_L3_ALLOCATION, .address = BATCH_ADDRESS + BATCH_DATA + 16);
    EMIT(batch, pipe_control, .post_sync = GEN_POST_SYNC_TIMESTAMP,
         .address = BATCH_ADDRESS + BATCH_DATA + 24);
    double before = (double)clock_now_ns() * 0.0192;
    probe_run();
    assert_memory_equal(batch->memory + BATCH_DATA, ((uint32_t[]){1, 2, 3, 4, 5}), 20);
    assert_in_range(*(uint64_t *)batch_dwords(batch, BATCH_DATA + 24), before - 1,
                    (double)clock_now_ns() * 0.0192 + 1);
}

static void a_conditional_end_compares_memory_with_its_value(void **state)
{
    static const struct {
        const char *platform;
        struct gen_conditional_end command;
        bool goes_on;
    } cases[] = {
        {"bdw", {.value = 0x10}, true},
        {"bdw", {.value = 0x11}, false},
        {"skl", {.value = 0, .masked = 1}, true},
        {"skl", {.value = 1, .masked = 1}, false},
        {"tgl", {.value = 0x11, .compare = GEN_COMPARE_EQUAL}, true},
        {"tgl", {.value = 0x11, .compare = GEN_COMPARE_LESS}, false},
        {"tgl", {.value = 0x12, .compare = GEN_COMPARE_LESS_EQUAL}, true},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct batch *batch = probe_begin(gen_find(cases[i].platform), 1);
        struct gen_conditional_end command = cases[i].command;
        command.compare_enable = 1;
        command.address = BATCH_ADDRESS + BATCH_DATA;
        store(batch, 0, 0x11);
        store(batch, 1, 0x0f);
        batch->next = gen_pack_conditional_end(batch->gen->ver, batch->next, &command);
        store(batch, 2, 1);
        probe_run();
        assert_int_equal(batch_dwords(batch, BATCH_DATA)[2], cases[i].goes_on);
    }
}

static void what_hardware_would_hang_on_is_an_error(void **state)
{
    enum { LOW = BATCH_ADDRESS, MEDIA = GEN_PIPELINE_MEDIA, GPGPU = GEN_PIPELINE_GPGPU };
    static const struct {
        int pipeline;
        struct gen_descriptor descriptor;
        uint32_t dwords[19];
        const char *words;
    } cases[] = {
        {0, {0}, {0x7b000005}, "0x7b000005"},
        {0, {0}, {0x61050000}, "0x61050000"},
        {0, {0}, {0x7a000003}, "PIPE_CONTROL at 0x200000: it has 5 dwords, not 6"},
        {0, {0}, {0x7a000004, 0x4000, LOW + 4}, "not a multiple of 8"},
        {0, {0}, {0x10000002, LOW + BATCH_BYTES}, "0x210000 is in no buffer object"},
        {0, {0}, {0x10400002, LOW}, "sets global_gtt"},
        {0, {0}, {0x69040101}, "only one of the pipeline's two mask bits"},
        {0, {0}, {0x18800101, LOW + BATCH_BYTES - 8}, "the batch does not end"},
        {0, {0}, {0x12000002, 0x7000, LOW}, "register 0x7000"},
        {0, {0}, {0x70000007}, "PIPELINE_SELECT"},
        {0, {0}, {0x69040301, 0x70010002, 0, 64}, "no MEDIA_VFE_STATE"},
        {MEDIA, {0}, {0x70010002, 0, 1985 * 32}, "do not fit the 63488"},
        {MEDIA, {0}, {0x70000007, [5] = 1985}, "at most 63488 bytes"},
        {MEDIA, {0}, {0x7103000f, 0, 32}, "MEDIA_OBJECT_WALKER sets indirect_bytes"},
        {MEDIA, {.local_memory = 1}, {0x7103000f, [5] = 1 << 8}, "group_select is not implemented"},
        {0, {0}, {0x61010011, [18] = 2}, "BINDLESS_HEAP sets bit 1 of dword 2"},
        {MEDIA, {0}, {0x70020002, 0, 32, BATCH_BYTES}, "passes the 65536 bytes"},
        {MEDIA, {0}, {0x71000004, 1}, "descriptor 1, but 1 are loaded"},
        {MEDIA, {.per_thread_regs = 65}, {0x71000004}, "2080 bytes of the CURBE"},
        {MEDIA, {.per_thread_regs = 64}, {0x71000004, 0, 64 * 32}, "128 registers"},
        {MEDIA, {0}, {0x7103000f, [8] = 0x10001, [13] = 0x10001, [16] = 1}, "never end"},
        {MEDIA, {0}, {0x7105000d}, "GPGPU pipeline"},
        {GPGPU, {.group_threads = 2}, {0x7105000d}, "the descriptor says 2"},
        {GPGPU, {.group_threads = 57}, {0x7105000d, [4] = 56}, "only 56"},
        {GPGPU, {.group_threads = 1, .local_memory = 8}, {0x7105000d}, "local memory"},
        {GPGPU, {.group_threads = 1}, {0x7105000d, [7] = ~0u, [10] = ~0u, [12] = ~0u}, "64 bits"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct batch *batch = probe_begin(gen_find("skl"), 1);
        if (cases[i].pipeline)
            batch_set_state(batch, cases[i].pipeline, (struct gen_vfe_state){0}, cases[i].descriptor);
        batch->next = mempcpy(batch->next, cases[i].dwords, sizeof cases[i].dwords);
        store(batch, 0, 1);
        assert_batch_fails(cases[i].words);
        assert_int_equal(probe.fault.kind, VGPU_RESET_BATCH);
        assert_int_equal(batch->memory[BATCH_DATA], 0);
    }
}

/* i965 selects the pipeline on Gen9 as on Gen8, and IGT loads more of the CURBE than it has allocated. */
static void what_other_drivers_rely_on_is_accepted(void **state)
{
    struct batch *batch = probe_begin(gen_find("skl"), 1);
    batch_set_state(batch, GEN_PIPELINE_GPGPU, (struct gen_vfe_state){0},
                    (struct gen_descriptor){.per_thread_regs = 1});
    *batch->next++ = 0x69040001;
    EMIT(batch, vfe_state, .curbe_regs = 1);
    EMIT(batch, curbe_load, .bytes = 64, .offset = BATCH_CURBE);
    EMIT(batch, media_object, 0);
    visits = 0;
    probe.visit = count_visit;
    probe_run();
    assert_int_equal(visits, 1);
}

static void compile_slowly(const struct vgpu_dispatch *dispatch)
{
    nanosleep(&(struct timespec){.tv_nsec = 700L * NS_PER_MS}, NULL);
}

static enum vgpu_outcome spin_in_group_5(const struct vgpu_dispatch *dispatch, const struct vgpu_span *span)
{
    while (span->r0[1] == 5 && !*dispatch->stop)
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    return span->r0[1] == 5 ? VGPU_STOPPED : VGPU_DONE;
}

static struct batch *begin_groups(uint32_t count, uint32_t timeout_ms)
{
    struct batch *batch = probe_begin(gen_find("icl"), 2);
    batch_set_state(batch, GEN_PIPELINE_GPGPU, (struct gen_vfe_state){0},
                    (struct gen_descriptor){.group_threads = 1});
    EMIT(batch, gpgpu_walker, .end_x = count, .end_y = count, .end_z = 1);
    probe.timeout_ms = timeout_ms;
    return batch;
}

static void the_timeout_ends_whatever_does_not_end(void **state)
{
    begin_groups(6, 300);
    probe.visit = spin_in_group_5;
    assert_batch_fails("timeout after 300 ms");
    assert_contains(probe.fault.message.text,
                    "kernel probe, thread 0 of group (5, 0, 0), instruction at 0x40");
    assert_int_equal(probe.fault.kind, VGPU_RESET_TIMEOUT);

    begin_groups(1 << 28, 20);
    assert_batch_fails("timeout");

    struct batch *batch = probe_begin(gen_find("skl"), 1);
    EMIT(batch, batch_start, .ppgtt = 1, .address = BATCH_ADDRESS);
    probe.timeout_ms = 20;
    assert_batch_fails("timeout");
}

static void compiling_does_not_count_toward_the_timeout(void **state)
{
    begin_groups(2, 500);
    visits = 0;
    probe.prepare = compile_slowly;
    probe.visit = count_visit;
    probe_run();
    assert_int_equal(visits, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_media_thread_gets_the_curbe_then_inline_then_indirect_data),
        cmocka_unit_test(a_groups_payload_lands_by_where_it_comes_from),
        cmocka_unit_test(each_group_runs_once_with_thread_numbers_of_its_own),
        cmocka_unit_test(writes_and_calls_take_effect_in_order),
        cmocka_unit_test(a_conditional_end_compares_memory_with_its_value),
        cmocka_unit_test(what_hardware_would_hang_on_is_an_error),
        cmocka_unit_test(what_other_drivers_rely_on_is_accepted),
        cmocka_unit_test(the_timeout_ends_whatever_does_not_end),
        cmocka_unit_test(compiling_does_not_count_toward_the_timeout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
