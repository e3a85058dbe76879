/* Events: waits, states, times, what they record, and what they cost. */
#include "rig.h"

#include <filesystem>
#include <future>

static CM_STATUS status_of(CmEvent *event)
{
    CM_STATUS status = CM_STATUS_QUEUED;
    assert_ok(event->GetStatus(status));
    return status;
}

static int64_t now()
{
    LARGE_INTEGER count;
    assert_true(QueryPerformanceCounter(&count));
    return count.QuadPart;
}

template <class Value> static Value profile(CmEvent *event, CM_EVENT_PROFILING_INFO type, UINT kernel = 0)
{
    Value value = {};
    assert_ok(event->GetProfilingInfo(type, sizeof value, &kernel, &value));
    return value;
}

static void a_timeout_leaves_the_task_to_be_waited_for_again(void **)
{
    Rig rig;
    CmBuffer *out = rig.buffer(Dwords(4));
    CmEvent *running = rig.hold(),
            *behind = rig.enqueue(rig.task({rig.kernel("fill", out, 7, 1)}), rig.space(1, 1));
    LARGE_INTEGER frequency;
    assert_true(QueryPerformanceFrequency(&frequency));
    int64_t start = now();
    assert_status(running->WaitForTaskFinished(10), CM_EXCEED_MAX_TIMEOUT);
    assert_true(now() - start >= frequency.QuadPart / 100);
    assert_int_equal(status_of(running), CM_STATUS_STARTED);
    assert_int_equal(status_of(behind), CM_STATUS_FLUSHED);
    UINT64 ns = 0, ticks = 0;
    assert_status(running->GetExecutionTime(ns), CM_FAILURE);
    assert_status(running->GetExecutionTickTime(ticks), CM_FAILURE);

    rig.release();
    assert_ok(behind->WaitForTaskFinished(10000));
    assert_int_equal(status_of(running), CM_STATUS_FINISHED);
    assert_ok(running->GetExecutionTime(ns));
    assert_ok(running->GetExecutionTickTime(ticks));
    assert_true(ns > 0 && ticks > 0);
    assert_true(read_dwords(out, 4) == Dwords(4, 7));
}

static void a_waiting_thread_sleeps_and_lets_others_enqueue(void **)
{
    Rig rig;
    CmTask *task = rig.task({rig.kernel("spin", 1)});
    CmEvent *event = rig.hold();
    auto sleeps = std::async(std::launch::async, [&] {
        INT status = event->WaitForTaskFinished(60000);
        timespec used;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
        return std::pair{status, used.tv_sec * 1000 + used.tv_nsec / 1000000};
    });
    usleep(200000);
    rig.enqueue(task, rig.space(1, 1));
    rig.release();
    auto [status, used_ms] = sleeps.get();
    assert_ok(status);
    assert_in_range(used_ms, 0, 20);
}

static void an_endless_kernel_is_reset_and_the_next_task_runs(void **)
{
    setenv("CM_TIMEOUT_MS", "500", 1);
    Rig rig;
    unsetenv("CM_TIMEOUT_MS");
    CmBuffer *out = rig.buffer(Dwords(4));
    CmEvent *endless = rig.enqueue(rig.task({rig.kernel("spin", 0)}), rig.space(1, 1));
    CmEvent *next = rig.enqueue(rig.task({rig.kernel("fill", out, 7, 1)}), rig.space(1, 1));
    assert_refused(endless->WaitForTaskFinished(60000), CM_TASK_MEDIA_RESET, "spin");
    assert_int_equal(status_of(endless), CM_STATUS_RESET);
    Rig::finish(next);
    assert_true(read_dwords(out, 4) == Dwords(4, 7));
}

static void the_event_pointer_is_written_only_on_success(void **)
{
    Rig rig;
    CmTask *task = rig.task({rig.kernel("spin", 1)}), *empty = rig.task({});
    CmEvent *const stale = reinterpret_cast<CmEvent *>(0x1234);
    for (CmEvent *given : {CM_NO_EVENT, stale}) {
        CmEvent *event = given;
        assert_status(rig.queue->Enqueue(empty, event), CM_FAILURE);
        assert_status(rig.queue->EnqueueWithGroup(empty, event), CM_FAILURE);
        assert_status(rig.queue->EnqueueWithHints(empty, event), CM_FAILURE);
        assert_ptr_equal(event, given);
        assert_ok(rig.queue->Enqueue(task, event, rig.space(1, 1)));
        assert_status(rig.queue->DestroyEventFast(event), given == stale ? CM_SUCCESS : CM_FAILURE);
        assert_null(event);
    }
}

static void times_are_in_order_on_the_performance_counter(void **)
{
    Rig rig;
    int64_t last = now();
    CmEvent *event = rig.enqueue(rig.task({rig.kernel("spin", 1)}), rig.space(1, 1));
    Rig::finish(event);
    for (auto type : {CM_EVENT_PROFILING_SUBMIT, CM_EVENT_PROFILING_HWSTART, CM_EVENT_PROFILING_HWEND,
                      CM_EVENT_PROFILING_COMPLETE}) {
        int64_t time = profile<LARGE_INTEGER>(event, type).QuadPart;
        assert_in_range(time, last, now());
        assert_status(event->GetProfilingInfo(type, 4, nullptr, &last), CM_INVALID_PARAM_SIZE);
        last = time;
    }
}

static void an_event_names_every_kernel_and_space_of_every_kind_of_task(void **)
{
    using Sides = std::array<UINT, 4>;
    Rig rig;
    CmBuffer *out = rig.buffer(Dwords(400));
    CmKernel *spin = rig.kernel("spin", 1), *fill = rig.kernel("fill", out, 1, 1);
    CmThreadGroupSpace *groups = nullptr;
    CmEvent *general = nullptr, *group = nullptr, *hints = nullptr;
    CmTask *task = rig.task({spin, fill});
    assert_ok(rig.device->CreateThreadGroupSpace(2, 3, 4, 5, groups));
    assert_ok(rig.queue->EnqueueWithGroup(rig.task({spin, rig.kernel("rotate", out)}), group, groups));
    assert_ok(spin->SetThreadCount(600));
    assert_ok(fill->AssociateThreadSpace(rig.space(3, 2)));
    assert_ok(rig.queue->Enqueue(task, general));
    assert_ok(spin->AssociateThreadSpace(rig.space(5, 4)));
    assert_ok(rig.queue->EnqueueWithHints(task, hints, 0x23));
    assert_ok(rig.device->DestroyTask(task));
    assert_ok(rig.device->DestroyKernel(fill));

    const struct {
        CmEvent *event;
        const char *second_name;
        Sides sides[2];
    } cases[] = {{general, "fill", {{600, 1, 600, 1}, {3, 2, 3, 2}}},
                 {group, "rotate", {{2, 3, 8, 15}, {2, 3, 8, 15}}},
                 {hints, "fill", {{5, 4, 5, 4}, {3, 2, 3, 2}}}};
    for (const auto &test : cases) {
        Rig::finish(test.event);
        assert_int_equal(profile<UINT>(test.event, CM_EVENT_PROFILING_KERNELCOUNT), 2);
        for (UINT i : {0, 1}) {
            assert_string_equal(profile<char *>(test.event, CM_EVENT_PROFILING_KERNELNAMES, i),
                                i ? test.second_name : "spin");
            assert_true(profile<Sides>(test.event, CM_EVENT_PROFILING_THREADSPACE, i) == test.sides[i]);
        }
        UINT beyond = 2;
        char *name = nullptr;
        assert_status(
            test.event->GetProfilingInfo(CM_EVENT_PROFILING_KERNELNAMES, sizeof name, &beyond, &name),
            CM_INVALID_PARAM_SIZE);
    }
}

static void an_event_describes_a_binding_for_each_plane(void **)
{
    Rig rig;
    CmKernel *kernel = rig.kernel("spin", 1);
    assert_ok(kernel->SetSurfaceBTI(index_of(rig.surface(100, 50, CM_SURFACE_FORMAT_NV12)), 20));
    CmEvent *event = rig.enqueue(rig.task({kernel}), rig.space(1, 1));
    CM_SURFACE_DETAILS luma = {}, chroma = {};
    assert_ok(event->GetSurfaceDetails(0, 20, luma));
    assert_ok(event->GetSurfaceDetails(0, 21, chroma));
    assert_true(luma.width == 100 && luma.height == 50 && luma.pitch == 128 &&
                luma.format == CM_SURFACE_FORMAT_NV12);
    assert_true(chroma.planeIndex == 1 && chroma.height == 25 && chroma.SurfaceBaseAddress == 128 * 50);
    assert_status(event->GetSurfaceDetails(0, 22, luma), CM_INVALID_ARG_VALUE);
}

#ifdef __SANITIZE_ADDRESS__
extern "C" size_t __sanitizer_get_current_allocated_bytes();
static const int64_t many = 10000; /* ASan is slow, and finds leaks by itself */
#else
static const int64_t many = 100000;
#endif

static int64_t heap_bytes()
{
#ifdef __SANITIZE_ADDRESS__
    return __sanitizer_get_current_allocated_bytes();
#else
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
#endif
}

static ptrdiff_t entries_in(const char *folder)
{
    return std::distance(std::filesystem::directory_iterator(folder), {});
}

static void many_small_tasks_leave_nothing_behind_but_their_events(void **)
{
    enum Use { NO_EVENT, DESTROYED, KEPT };
    const int64_t slack = 256 << 10, bytes_of_event = 1024;
    for (Use use : {NO_EVENT, DESTROYED, KEPT}) {
        int64_t without_device = heap_bytes();
        Rig rig;
        CmBuffer *out = rig.buffer({0});
        CmTask *task = rig.task({rig.kernel("count", out, 1, 1, 1, 0)});
        CmThreadSpace *space = rig.space(1, 1);
        auto run = [&](int64_t tasks) {
            while (tasks--) {
                CmEvent *event = use == NO_EVENT ? CM_NO_EVENT : nullptr;
                assert_ok(rig.queue->Enqueue(task, event, space));
                if (use == DESTROYED)
                    assert_ok(rig.queue->DestroyEvent(event));
            }
            return read_dwords(out, 1)[0];
        };
        run(1000);
        int64_t warm = heap_bytes(), descriptors = entries_in("/proc/self/fd");
        assert_int_equal(run(many - 1000), many);
        assert_in_range(heap_bytes(), 0, warm + slack + (use == KEPT ? many * bytes_of_event : 0));
        assert_int_equal(entries_in("/proc/self/fd"), descriptors);
        assert_ok(rig.device->DestroySurface(out));
        assert_int_equal(rig.stats().surfaces_live, 0);
        assert_ok(DestroyCmDevice(rig.device));
        assert_in_range(heap_bytes(), 0, without_device + slack);
    }
}

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_timeout_leaves_the_task_to_be_waited_for_again),
        cmocka_unit_test(a_waiting_thread_sleeps_and_lets_others_enqueue),
        cmocka_unit_test(an_endless_kernel_is_reset_and_the_next_task_runs),
        cmocka_unit_test(the_event_pointer_is_written_only_on_success),
        cmocka_unit_test(times_are_in_order_on_the_performance_counter),
        cmocka_unit_test(an_event_names_every_kernel_and_space_of_every_kind_of_task),
        cmocka_unit_test(an_event_describes_a_binding_for_each_plane),
        cmocka_unit_test(many_small_tasks_leave_nothing_behind_but_their_events),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
