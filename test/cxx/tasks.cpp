/* Tasks: what an enqueue captures, order, conditions, hints and power. */
#include "rig.h"

static void an_enqueue_takes_a_snapshot(void **)
{
    Rig rig;
    CmBuffer *in = rig.buffer(Dwords(16, 5)), *out = rig.buffer(Dwords(16));
    CmKernel *kernel = rig.kernel("scale", in, out, 2, 1);
    CmThreadSpace *space = rig.space(2, 1);
    CmTask *task = rig.task({kernel});
    rig.hold();
    for (int i = 0; i < 8; i++) /* so that it is not handed to the driver yet */
        rig.enqueue(rig.task({rig.kernel("spin", 1)}), space);
    CmEvent *event = rig.enqueue(task, space);
    set_argument(kernel, 2, 100);
    assert_ok(task->Reset());
    assert_ok(rig.device->DestroyTask(task));
    assert_ok(rig.device->DestroyKernel(kernel));
    assert_ok(rig.device->DestroyThreadSpace(space));
    assert_ok(rig.device->DestroySurface(in));
    assert_ok(rig.queue->DestroyEvent(event));
    rig.release();
    assert_true(read_dwords(out, 16) == Dwords(16, 11));
}

static void a_kernel_can_be_in_many_tasks_and_twice_in_one(void **)
{
    Rig rig;
    CmBuffer *out = rig.buffer({0});
    CmKernel *kernel = rig.kernel("count", out, 1, 1, 1, 0);
    assert_ok(kernel->AssociateThreadSpace(rig.space(1, 1)));
    CmTask *twice = rig.task({kernel});
    set_argument(kernel, 3, 10);
    assert_ok(twice->AddKernelWithConfig(kernel, nullptr));
    CmTask *second = rig.task({rig.kernel("spin", 1), kernel});
    rig.enqueue(second, rig.space(1, 1));
    rig.enqueue(twice);
    assert_int_equal(read_dwords(out, 1)[0], 30);
}

static void a_task_holds_from_1_to_16_kernels(void **)
{
    Rig rig;
    CmBuffer *out = rig.buffer({0});
    CmKernel *kernel = rig.kernel("count", out, 1, 1, 1, 0);
    CmTask *task = rig.task({nullptr});
    CmEvent *event = nullptr;
    assert_status(rig.queue->Enqueue(task, event), CM_FAILURE);
    assert_status(rig.queue->Enqueue(nullptr, event), CM_INVALID_ARG_VALUE);
    assert_status(task->AddKernel(nullptr), CM_INVALID_ARG_VALUE);
    for (int i = 0; i < 16; i++)
        assert_ok(task->AddKernel(kernel));
    assert_status(task->AddKernel(kernel), CM_EXCEED_MAX_KERNEL_PER_ENQUEUE);
    assert_ok(CMRT_Enqueue(rig.queue, task, &event, rig.space(1, 1)));
    assert_int_equal(read_dwords(out, 1)[0], 16);
    assert_ok(task->Reset());
    assert_status(rig.queue->Enqueue(task, event), CM_FAILURE);
}

static void syncs_and_the_queue_keep_the_order(void **)
{
    Rig rig;
    CmBuffer *values = rig.buffer(Dwords(800, 1));
    CmTask *task = rig.task(
        {rig.kernel("scale", values, values, 2, 0), nullptr, rig.kernel("scale", values, values, 1, 3)});
    assert_ok(task->AddSyncEx(nullptr));
    assert_ok(task->AddKernel(rig.kernel("scale", values, values, 5, 0)));
    UINT expected = 1;
    for (int i = 0; i < 8; i++, expected = (expected * 2 + 3) * 5)
        rig.enqueue(task, rig.space(100, 1));
    assert_true(read_dwords(values, 800) == Dwords(800, expected));
}

static void the_queue_advances_without_being_polled(void **)
{
    Rig rig;
    UINT *count = rig.pages<UINT>();
    CmBufferUP *out = nullptr;
    assert_ok(rig.device->CreateBufferUP(4, count, out));
    CmTask *task = rig.task({rig.kernel("count", out, 1, 1, 1, 0)});
    CmThreadSpace *space = rig.space(1, 1);
    rig.hold();
    for (int i = 0; i < 50; i++) {
        CmEvent *none = CM_NO_EVENT;
        assert_ok(rig.queue->EnqueueFast(task, none, space));
    }
    rig.release();
    for (int waited_ms = 0; waited_ms < 60000 && __atomic_load_n(count, __ATOMIC_ACQUIRE) < 50; waited_ms++)
        usleep(1000);
    assert_int_equal(*count, 50);
}

static void a_condition_ends_the_task_unless_it_holds(void **)
{
    const struct {
        const char *platform;
        CM_CONDITIONAL_END_PARAM condition;
        bool goes_on;
    } cases[] = {
        {"bdw", {4, MAD_GREATER_THAN_IDD, false, false}, true},
        {"skl", {4, MAD_GREATER_THAN_IDD, false, false}, true},
        {"skl", {5, MAD_GREATER_THAN_IDD, false, false}, false},
        {"tgl", {5, MAD_EQUAL_IDD, false, false}, true},
        {"tgl", {5, MAD_LESS_THAN_IDD, false, false}, false},
    };
    for (const auto &test : cases) {
        Rig rig(test.platform);
        CmBuffer *flag = rig.buffer(Dwords(4)), *out = rig.buffer(Dwords(4));
        CmTask *task = rig.task({rig.kernel("fill", flag, 5, 1)});
        assert_ok(task->AddConditionalEnd(index_of(flag), 8, &test.condition));
        assert_ok(task->AddKernel(rig.kernel("fill", out, 1, 1)));
        Rig::finish(rig.enqueue(task, rig.space(1, 1)));
        assert_int_equal(read_dwords(out, 1)[0], test.goes_on);
    }
}

static void a_hints_task_needs_two_kernels_with_spaces_and_runs_each_thread_once(void **)
{
    Rig rig;
    CmBuffer *out = rig.buffer(Dwords(30));
    /* Hints move a kernel's y, which a width of 0 leaves out. */
    CmKernel *wide = rig.kernel("count", out, 0, 0, 1, 0), *narrow = rig.kernel("count", out, 0, 0, 100, 0);
    CmTask *task = rig.task({wide, nullptr, narrow});
    CmEvent *event = nullptr;
    assert_ok(wide->AssociateThreadSpace(rig.space(30, 1)));
    assert_status(rig.queue->EnqueueWithHints(rig.task({wide}), event, 1), CM_FAILURE);
    assert_status(rig.queue->EnqueueWithHints(task, event, 1), CM_KERNEL_THREADSPACE_NOT_SET);
    assert_ok(narrow->AssociateThreadSpace(rig.space(7, 1)));

    Dwords expected(30, 1);
    std::fill_n(expected.begin(), 7, 101);
    for (UINT hints : {0x00, 0x01, 0x03, 0x33, 0xF1})
        for (CmEvent *wish : {CM_NO_EVENT, static_cast<CmEvent *>(nullptr)}) {
            assert_ok(out->InitSurface(0, nullptr));
            assert_ok(rig.queue->EnqueueWithHints(task, event = wish, hints));
            assert_true((event == nullptr) == (wish == CM_NO_EVENT));
            assert_true(read_dwords(out, 30) == expected);
        }
}

static void power_options_and_properties_never_change_results(void **)
{
    Rig rig;
    CmBuffer *out = rig.buffer(Dwords(200));
    CmTask *task = rig.task({rig.kernel("count", out, 200, 1, 1, 0)}),
           *groups = rig.task({rig.kernel("rotate", out)});
    for (CM_POWER_OPTION too_much : {CM_POWER_OPTION{9, 0, 0}, {0, 9, 0}, {0, 0, 99}})
        assert_status(task->SetPowerOption(&too_much), CM_EXCEED_MAX_POWER_OPTION_FOR_PLATFORM);
    CM_POWER_OPTION little = {1, 1, 2};
    CM_TASK_CONFIG config = {false, true, 0, 0, 0, 0}, remembered = {true, false, 0, 0, 0, 0};
    assert_ok(task->SetPowerOption(&little));
    assert_ok(task->SetProperty(config));
    assert_ok(task->GetProperty(remembered));
    assert_true(!remembered.turboBoostFlag && remembered.fusedEuDispatchFlag);
    assert_ok(rig.queue->SetResidentGroupAndParallelThreadNum(1, 1));
    rig.enqueue(task, rig.space(200, 1));
    assert_ok(rig.device->DispatchTask());
    assert_true(read_dwords(out, 200) == Dwords(200, 1));

    CmEvent *event = nullptr;
    assert_ok(groups->SetPowerOption(&little));
    assert_ok(rig.queue->EnqueueWithGroup(groups, event, rig.groups(56, 1)));
    assert_int_equal(read_dwords(out, 56)[54], 55);
}

static void a_frame_and_a_wavefront_give_the_same_bytes_a_hundred_times_on_every_platform(void **)
{
    /* Each of the frame's 11x6 macroblocks adds three times its left and upper neighbours to its number. */
    const UINT across = 11, count = across * 6;
    Dwords links(size_t{8} * count, 4 * count), expected(count + 1);
    for (size_t i = 0; i < count; i++) {
        size_t left = i % across ? i - 1 : count, above = i >= across ? i - across : count;
        links[8 * i] = 4 * left;
        links[8 * i + 1] = 4 * above;
        expected[i] = 3 * (expected[left] + expected[above]) + i + 1;
    }
    for (const char *platform : all_platforms) {
        Rig rig(platform);
        CmSurface2D *from = rig.surface(176, 96, CM_SURFACE_FORMAT_NV12),
                    *to = rig.surface(176, 96, CM_SURFACE_FORMAT_NV12);
        CmBuffer *values = rig.buffer(Dwords(count + 1));
        CmKernel *luma = rig.kernel("blocks", from, to, 0), *chroma = rig.kernel("blocks", from, to, 1);
        CmKernel *chain = rig.kernel("chain", values, rig.buffer(links), across, 0, -1);
        CmThreadSpace *wavefront = rig.space(across, 6);
        assert_ok(wavefront->SelectThreadDependencyPattern(CM_WAVEFRONT));
        assert_ok(chain->AssociateThreadSpace(wavefront));
        assert_ok(luma->AssociateThreadSpace(rig.space(across, 24)));
        assert_ok(chroma->AssociateThreadSpace(rig.space(across, 12)));
        CmTask *task = rig.task({luma, chroma, chain});
        for (unsigned frame = 0; frame < 100; frame++) {
            Bytes picture = pattern(176 * 96 * 3 / 2, frame);
            assert_ok(from->WriteSurface(picture.data(), nullptr));
            assert_ok(values->InitSurface(0, nullptr));
            rig.enqueue(task);
            assert_true(read(to, picture.size()) == picture && read_dwords(values, count + 1) == expected);
        }
    }
}

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(an_enqueue_takes_a_snapshot),
        cmocka_unit_test(a_kernel_can_be_in_many_tasks_and_twice_in_one),
        cmocka_unit_test(a_task_holds_from_1_to_16_kernels),
        cmocka_unit_test(syncs_and_the_queue_keep_the_order),
        cmocka_unit_test(the_queue_advances_without_being_polled),
        cmocka_unit_test(a_condition_ends_the_task_unless_it_holds),
        cmocka_unit_test(a_hints_task_needs_two_kernels_with_spaces_and_runs_each_thread_once),
        cmocka_unit_test(power_options_and_properties_never_change_results),
        cmocka_unit_test(a_frame_and_a_wavefront_give_the_same_bytes_a_hundred_times_on_every_platform),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
