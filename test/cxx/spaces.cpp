/* Thread counts, thread and group spaces, and the check of kernels against them at every enqueue. */
#include "rig.h"

/* Each of its threads adds 1 at its place. */
static CmKernel *counter(Rig &rig, CmBuffer *out, UINT width, UINT height)
{
    return rig.kernel("count", out, width, height, 1, 0);
}

static void assert_runs_once_everywhere(Rig &rig, CmThreadSpace *space, UINT width, UINT height,
                                        UINT colors = 1)
{
    size_t count = size_t{width} * height * colors;
    CmBuffer *out = rig.buffer(Dwords(count));
    rig.run(counter(rig, out, width, height), space);
    assert_true(read_dwords(out, count) == Dwords(count, 1));
}

static INT try_enqueue(Rig &rig, std::initializer_list<CmKernel *> kernels, CmThreadSpace *space = nullptr)
{
    CmEvent *event = CM_NO_EVENT;
    return rig.queue->Enqueue(rig.task(kernels), event, space);
}

static void a_side_beyond_the_limit_is_refused_and_the_limit_works(void **)
{
    for (auto [platform, limit] : {std::pair{"bdw", 511U}, {"skl", 2047}, {"icl", 2047}, {"tgl", 2047}}) {
        Rig rig(platform);
        CmThreadSpace *space = nullptr;
        for (auto [width, height] : {std::pair{limit + 1, 1U}, {1, limit + 1}, {0, 1}, {1, 0}})
            assert_refused(rig.device->CreateThreadSpace(width, height, space), CM_INVALID_THREAD_SPACE,
                           std::to_string(limit).c_str());
        assert_runs_once_everywhere(rig, rig.space(limit, 1), limit, 1);
        assert_runs_once_everywhere(rig, rig.space(1, limit), 1, limit);
    }
}

static void each_position_runs_once_a_colour(void **)
{
    for (auto [platform, limit] : {std::pair{"skl", 16U}, {"icl", 256}}) {
        Rig rig(platform);
        CmThreadSpace *space = rig.space(3, 2);
        assert_status(space->SetThreadSpaceColorCount(0), CM_INVALID_ARG_VALUE);
        assert_status(space->SetThreadSpaceColorCount(limit + 1), CM_INVALID_ARG_VALUE);
        assert_ok(space->SetThreadSpaceColorCount(limit));
        assert_ok(space->SetMediaWalkerGroupSelect(CM_MW_GROUP_NONE));
        assert_runs_once_everywhere(rig, space, 3, 2, limit);
    }
}

static void a_count_without_a_space_runs_exactly_so_many_threads(void **)
{
    Rig rig;
    CmBuffer *out = rig.buffer(Dwords(1533));
    CmKernel *kernel = counter(rig, out, 511, 3);
    assert_ok(kernel->SetThreadCount(1100));
    rig.run(kernel);
    Dwords expected(1533);
    std::fill_n(expected.begin(), 1100, 1);
    assert_true(read_dwords(out, 1533) == expected);
}

static void a_count_must_match_the_space(void **)
{
    Rig rig;
    CmBuffer *out = rig.buffer(Dwords(12));
    CmKernel *kernel = counter(rig, out, 3, 2);
    CmThreadSpace *space = rig.space(3, 2);
    assert_ok(space->SetThreadSpaceColorCount(2));
    for (auto [count, status] : {std::pair{5U, CM_INVALID_THREAD_SPACE}, {6, CM_SUCCESS}, {12, CM_SUCCESS}}) {
        assert_ok(kernel->SetThreadCount(count));
        assert_status(try_enqueue(rig, {kernel}, space), status);
    }
    assert_ok(kernel->AssociateThreadSpace(space));
    assert_ok(try_enqueue(rig, {kernel}));
    assert_ok(kernel->SetThreadCount(7));
    assert_status(try_enqueue(rig, {kernel}), CM_INVALID_KERNEL_THREADSPACE);
    assert_true(read_dwords(out, 12) == Dwords(12, 3));
}

static void the_space_of_the_enqueue_wins_for_every_kernel(void **)
{
    Rig rig;
    CmBuffer *out = rig.buffer(Dwords(4));
    CmKernel *with_own = counter(rig, out, 4, 1);
    assert_ok(with_own->AssociateThreadSpace(rig.space(4, 1)));
    assert_ok(try_enqueue(rig, {with_own, counter(rig, out, 4, 1)}, rig.space(2, 1)));
    assert_true(read_dwords(out, 4) == (Dwords{2, 2, 0, 0}));
}

static void a_kernel_has_one_kind_of_space_at_a_time(void **)
{
    Rig rig;
    CmKernel *kernel = rig.kernel("spin", 1);
    CmThreadSpace *threads = rig.space(1, 1);
    CmThreadGroupSpace *groups = rig.groups(1, 1);
    assert_status(kernel->AssociateThreadSpace(nullptr), CM_INVALID_ARG_VALUE);
    assert_ok(kernel->AssociateThreadSpace(threads));
    assert_status(kernel->AssociateThreadGroupSpace(groups), CM_INVALID_KERNEL_THREADGROUPSPACE);
    assert_status(kernel->DeAssociateThreadSpace(rig.space(1, 1)), CM_INVALID_ARG_VALUE);
    assert_ok(kernel->DeAssociateThreadSpace(threads));
    assert_ok(kernel->AssociateThreadGroupSpace(groups));
    assert_status(kernel->AssociateThreadSpace(threads), CM_INVALID_KERNEL_THREADSPACE);
    assert_ok(kernel->DeAssociateThreadGroupSpace(groups));
    assert_ok(kernel->AssociateThreadSpace(threads));
}

/* Thread i adds 100 + i at its place. */
static CmKernel *numbered(Rig &rig, CmBuffer *out, UINT width, UINT height, UINT count)
{
    CmKernel *kernel = rig.kernel("count", out, width, height, 100);
    assert_ok(kernel->SetThreadCount(count));
    for (UINT i = 0; i < count; i++)
        assert_ok(kernel->SetThreadArg(i, 4, sizeof i, &i));
    return kernel;
}

static void per_thread_arguments_follow_their_rules(void **)
{
    Rig rig;
    CmBuffer *out = rig.buffer(Dwords(4));
    UINT value = 1;
    assert_status(rig.kernel("count")->SetThreadArg(0, 4, 4, &value), CM_FAILURE);
    CmKernel *kernel = numbered(rig, out, 2, 2, 4);
    assert_status(kernel->SetThreadArg(4, 4, 4, &value), CM_INVALID_THREAD_INDEX);
    assert_status(kernel->SetThreadArg(0, 3, 4, &value), CM_FAILURE);
    assert_status(kernel->SetKernelArg(4, 4, &value), CM_FAILURE);
    CmEvent *event = nullptr;
    assert_status(rig.queue->EnqueueWithGroup(rig.task({kernel}), event, rig.groups(4, 1)),
                  CM_THREAD_ARG_NOT_ALLOWED);
    rig.run(kernel, rig.space(2, 2));
    assert_true(read_dwords(out, 4) == (Dwords{100, 101, 102, 103}));

    /* A new count forgets only those. */
    assert_ok(kernel->SetThreadCount(1));
    assert_refused(try_enqueue(rig, {kernel}), CM_KERNEL_ARG_SETTING_FAILED, "argument 4");
    set_argument(kernel, 4, 5);
    rig.run(kernel);
    assert_int_equal(read_dwords(out, 1)[0], 205);

    CmKernel *too_many = rig.kernel("count");
    assert_ok(too_many->SetThreadCount(262145));
    assert_status(too_many->SetThreadArg(0, 4, 4, &value), CM_EXCEED_MAX_THREAD_AMOUNT_PER_ENQUEUE);
}

static void associated_threads_are_checked_at_every_enqueue(void **)
{
    Rig rig;
    CmBuffer *out = rig.buffer(Dwords(2));
    CmKernel *kernel = numbered(rig, out, 2, 1, 2), *outsider = numbered(rig, out, 2, 1, 2);
    CmThreadSpace *space = rig.space(2, 1);
    const INT missed = CM_KERNEL_THREADSPACE_THREADS_NOT_ASSOCIATED;
    assert_status(space->AssociateThread(2, 0, kernel, 0), CM_INVALID_ARG_VALUE);
    assert_status(space->AssociateThread(0, 0, nullptr, 0), CM_INVALID_ARG_VALUE);
    assert_ok(space->AssociateThread(0, 0, kernel, 1));
    assert_refused(try_enqueue(rig, {kernel}, space), missed, "(1, 0)");
    assert_ok(space->AssociateThreadWithMask(1, 0, kernel, 0, 0));
    assert_ok(try_enqueue(rig, {kernel}, space));

    assert_ok(space->AssociateThread(1, 0, kernel, 1));
    assert_refused(try_enqueue(rig, {kernel}, space), missed, "thread 0");
    INT beyond = space->AssociateThread(1, 0, kernel, 0xFFFFFFFF);
    assert_status(beyond ? beyond : try_enqueue(rig, {kernel}, space), CM_INVALID_THREAD_INDEX);
    assert_ok(space->AssociateThread(1, 0, outsider, 0));
    assert_status(try_enqueue(rig, {kernel}, space), missed);
    assert_ok(rig.device->DestroyKernel(outsider));
    assert_status(try_enqueue(rig, {kernel}, space), missed);
    assert_true(read_dwords(out, 2) == (Dwords{101, 100}));
}

static void a_space_has_a_dependency_or_a_walk(void **)
{
    Rig rig;
    CmThreadSpace *dependent = rig.space(4, 4), *walked = rig.space(4, 4);
    assert_ok(dependent->SelectThreadDependencyPattern(CM_WAVEFRONT));
    assert_ok(walked->SelectMediaWalkingPattern(CM_WALK_VERTICAL));
    assert_status(dependent->SelectMediaWalkingPattern(CM_WALK_VERTICAL),
                  CM_INVALID_DEPENDENCY_WITH_WALKING_PATTERN);
    assert_status(walked->SelectThreadDependencyPattern(CM_WAVEFRONT),
                  CM_INVALID_DEPENDENCY_WITH_WALKING_PATTERN);
    assert_status(walked->SelectMediaWalkingPattern(static_cast<CM_WALKING_PATTERN>(9)),
                  CM_INVALID_MEDIA_WALKING_PATTERN);
    assert_status(dependent->SelectThreadDependencyVectors({9, {}, {}}), CM_INVALID_ARG_VALUE);
    assert_runs_once_everywhere(rig, dependent, 4, 4);
    assert_runs_once_everywhere(rig, walked, 4, 4);
}

static void the_26z_pattern_always_refuses_an_odd_side(void **)
{
    Rig rig;
    CmThreadSpace *odd = rig.space(4, 3), *even = rig.space(4, 4);
    for (int i = 0; i < 2; i++) {
        assert_status(odd->SelectThreadDependencyPattern(CM_WAVEFRONT26Z), CM_INVALID_ARG_SIZE);
        assert_ok(even->SelectThreadDependencyPattern(CM_WAVEFRONT26Z));
    }
    assert_runs_once_everywhere(rig, odd, 4, 3);
    assert_runs_once_everywhere(rig, even, 4, 4);
}

static void a_task_starts_at_most_262144_threads_one_by_one(void **)
{
    Rig rig;
    CmThreadSpace *most = rig.space(512, 512), *more = rig.space(512, 514);
    assert_ok(most->SelectThreadDependencyPattern(CM_WAVEFRONT26Z));
    assert_ok(more->SelectThreadDependencyPattern(CM_WAVEFRONT26Z));
    assert_status(try_enqueue(rig, {rig.kernel("spin", 1)}, more), CM_EXCEED_MAX_THREAD_AMOUNT_PER_ENQUEUE);
    assert_runs_once_everywhere(rig, most, 512, 512);
}

static void the_26zi_pattern_follows_its_block_and_runs_each_thread_once(void **)
{
    Rig rig;
    CmThreadSpace *space = rig.space(8, 16);
    assert_ok(space->SelectThreadDependencyPattern(CM_WAVEFRONT26ZI));
    assert_status(space->Set26ZIMacroBlockSize(0, 4), CM_INVALID_ARG_VALUE);
    assert_status(space->Set26ZIMacroBlockSize(4, 0), CM_INVALID_ARG_VALUE);
    for (UINT side : {8, 4})
        for (auto order : {VVERTICAL_HVERTICAL_26, VVERTICAL_HHORIZONTAL_26, VVERTICAL26_HHORIZONTAL26,
                           VVERTICAL1X26_HHORIZONTAL1X26}) {
            assert_ok(space->Set26ZIMacroBlockSize(side, side));
            assert_ok(space->Set26ZIDispatchPattern(order));
            assert_runs_once_everywhere(rig, space, 8, 16);
        }
}

static void own_vectors_and_an_own_order_run_a_row_from_the_right(void **)
{
    /* Each thread adds three times its right neighbour's value to its own number. */
    const UINT width = 6;
    Dwords links(size_t{8} * width, 4 * width), expected(width + 1);
    std::vector<CM_THREAD_PARAM> order;
    for (UINT x = width; x--;) {
        links[size_t{8} * x] = 4 * (x + 1);
        expected[x] = 3 * expected[x + 1] + x + 1;
        order.push_back({{static_cast<INT>(x), 0}, 0, 0, 0});
    }
    for (const char *platform : all_platforms) {
        Rig rig(platform);
        CmBuffer *values = rig.buffer(Dwords(width + 1));
        CmThreadSpace *space = rig.space(width, 1);
        assert_ok(space->SelectThreadDependencyVectors({1, {1}, {0}}));
        assert_status(space->SetThreadSpaceOrder(width - 1, order.data()), CM_INVALID_ARG_VALUE);
        assert_ok(space->SetThreadSpaceOrder(width, order.data()));
        rig.run(rig.kernel("chain", values, rig.buffer(links), width, 0, -1), space);
        assert_true(read_dwords(values, width + 1) == expected);
    }
}

static void walking_parameters_replace_the_walk(void **)
{
    /* A block of 4x2, walked by rows in steps of two threads. The dwords are the walker's from its sixth on.
     */
    const CM_WALKING_PARAMETERS every_other = {
        {0, 0, 0x3FF03FF, 2 << 16 | 4, 0, 0, 1 << 16, 2, 2 << 16 | 4, 0, 4, 2 << 16}};
    Rig rig;
    CmBuffer *out = rig.buffer(Dwords(8));
    CmThreadSpace *space = rig.space(4, 2);
    assert_ok(space->SelectMediaWalkingParameters(every_other));
    rig.run(counter(rig, out, 4, 2), space);
    assert_true(read_dwords(out, 8) == (Dwords{1, 0, 1, 0, 1, 0, 1, 0}));
}

static void a_group_has_at_most_the_threads_of_a_subslice(void **)
{
    Rig rig;
    CmThreadGroupSpace *space = nullptr;
    for (auto [x, y, across, down] : {std::array{57U, 1U, 1U, 1U},
                                      {8, 8, 1, 1},
                                      {0, 1, 1, 1},
                                      {1, 0, 1, 1},
                                      {1, 1, 0, 1},
                                      {1, 1, 1, 0},
                                      {65536, 65536, 1, 1}})
        assert_status(rig.device->CreateThreadGroupSpace(x, y, across, down, space),
                      CM_INVALID_THREAD_GROUP_SPACE);
    std::array<UINT, 4> size = {};
    assert_ok(rig.device->CreateThreadGroupSpace(7, 8, 100000, 3, space));
    assert_ok(space->GetThreadGroupSpaceSize(size[0], size[1], size[2], size[3]));
    assert_true(size == (std::array{7U, 8U, 100000U, 3U}));

    const UINT threads = 56, count = threads * 12;
    CmBuffer *out = rig.buffer(Dwords(count));
    CmEvent *event = nullptr;
    assert_ok(rig.device->CreateThreadGroupSpaceEx(7, 4, 2, 2, 3, 2, space));
    assert_ok(rig.queue->EnqueueWithGroupFast(rig.task({rig.kernel("rotate", out)}), event, space));
    Dwords result = read_dwords(out, count);
    for (UINT i = 0; i < count; i++)
        assert_int_equal(result[i], i / threads * 1000 + (i + 1) % threads);
}

static void each_kernel_of_a_group_task_has_its_own_space_and_local_memory(void **)
{
    Rig rig;
    CmBuffer *out = rig.buffer(Dwords(3));
    CmKernel *with_memory = rig.kernel("rotate", out), *without = rig.kernel("spin", 1);
    CmEvent *event = nullptr;
    assert_status(rig.queue->EnqueueWithGroup(rig.task({}), event, rig.groups(1, 1)), CM_FAILURE);
    assert_ok(with_memory->AssociateThreadGroupSpace(rig.groups(3, 1)));
    assert_status(rig.queue->EnqueueWithGroup(rig.task({with_memory, without}), event),
                  CM_INVALID_THREAD_GROUP_SPACE);
    assert_ok(without->AssociateThreadGroupSpace(rig.groups(1, 2)));
    assert_ok(rig.queue->EnqueueWithGroup(rig.task({with_memory, without}), event));
    assert_true(read_dwords(out, 3) == (Dwords{1, 2, 0}));

    cisa_kernel description = hollow_kernel();
    description.slm_size = 65;
    CmKernel *greedy = nullptr;
    assert_ok(rig.device->CreateKernel(rig.program(program_of(description)), "k", greedy));
    assert_status(rig.queue->EnqueueWithGroup(rig.task({greedy}), event, rig.groups(1, 1)),
                  CM_EXCEED_MAX_SLM_SIZE);
}

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_side_beyond_the_limit_is_refused_and_the_limit_works),
        cmocka_unit_test(each_position_runs_once_a_colour),
        cmocka_unit_test(a_count_without_a_space_runs_exactly_so_many_threads),
        cmocka_unit_test(a_count_must_match_the_space),
        cmocka_unit_test(the_space_of_the_enqueue_wins_for_every_kernel),
        cmocka_unit_test(a_kernel_has_one_kind_of_space_at_a_time),
        cmocka_unit_test(per_thread_arguments_follow_their_rules),
        cmocka_unit_test(associated_threads_are_checked_at_every_enqueue),
        cmocka_unit_test(a_space_has_a_dependency_or_a_walk),
        cmocka_unit_test(the_26z_pattern_always_refuses_an_odd_side),
        cmocka_unit_test(a_task_starts_at_most_262144_threads_one_by_one),
        cmocka_unit_test(the_26zi_pattern_follows_its_block_and_runs_each_thread_once),
        cmocka_unit_test(own_vectors_and_an_own_order_run_a_row_from_the_right),
        cmocka_unit_test(walking_parameters_replace_the_walk),
        cmocka_unit_test(a_group_has_at_most_the_threads_of_a_subslice),
        cmocka_unit_test(each_kernel_of_a_group_task_has_its_own_space_and_local_memory),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
