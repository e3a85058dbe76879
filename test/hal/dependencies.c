/* A kernel whose result depends on the order of its threads (chain.asm), against running them one by one. */
#include "hal/orders.h"
#include "hal/rig.h"

enum { WIDTH = 12, HEIGHT = 10, THREADS = WIDTH * HEIGHT, LINKS = 8, WORKERS = 2, SHORT_DELAY = 2000 };

/* Each thread reads the neighbours that it may rely on; its other links lead to a zero after the last value.
 */
struct chain {
    int order[THREADS];
    uint32_t links[THREADS][LINKS], want[THREADS + 1];
    cm_kernel *kernel;
    cm_surface *values;
};

static void plan_chain(struct chain *chain, const struct neighbours *neighbours, uint8_t mask)
{
    bool started[THREADS] = {0};
    memset(chain->want, 0, sizeof chain->want);
    for (int i = 0; i < THREADS; i++) {
        int at = chain->order[i];
        uint32_t sum = 0;
        for (int link = 0; link < LINKS; link++) {
            int x = at % WIDTH + neighbours->at[link][0], y = at / WIDTH + neighbours->at[link][1];
            bool counts = link < neighbours->count && mask >> link & 1 && x >= 0 && x < WIDTH && y >= 0 &&
                          y < HEIGHT && started[y * WIDTH + x];
            int from = counts ? y * WIDTH + x : THREADS;
            chain->links[at][link] = 4 * (uint32_t)from;
            sum += chain->want[from];
        }
        chain->want[at] = 3 * sum + (uint32_t)at + 1;
        started[at] = true;
    }
}

static void plan_pattern(struct chain *chain, int number, int order_26zi)
{
    pattern_order(&(struct pattern){number, WIDTH, HEIGHT, order_26zi, 6, 4}, chain->order);
    plan_chain(chain, &pattern_neighbours[number], 0xff);
}

/* With `own_places`, threads are told where they are. */
static void load_chain(const struct rig *rig, struct chain *chain, cm_space *space, uint32_t delay,
                       bool own_places)
{
    chain->kernel = rig_kernel(rig, "chain");
    chain->values = rig_buffer(rig, NULL, THREADS + 1);
    assert_ok(cm_kernel_set_space(chain->kernel, space));
    assert_ok(cm_kernel_put_surface(chain->kernel, chain->values));
    assert_ok(
        cm_kernel_put_surface(chain->kernel, rig_buffer(rig, chain->links[0], sizeof chain->links / 4)));
    rig_put(chain->kernel, WIDTH);
    rig_put(chain->kernel, delay);
    if (!own_places)
        rig_put(chain->kernel, UINT32_MAX);
    for (uint32_t i = 0; own_places && i < THREADS; i++)
        assert_ok(cm_kernel_set_thread_arg(chain->kernel, i, 4, 4, &(uint32_t){i % WIDTH | i / WIDTH << 16}));
}

static bool is_right(struct chain *chain)
{
    uint32_t *got = rig_take(chain->values, THREADS + 1);
    bool same = !memcmp(got, chain->want, sizeof chain->want);
    free(got);
    return same;
}

static bool runs_right(const struct rig *rig, struct chain *chain, cm_space *space, uint32_t delay,
                       bool own_places)
{
    load_chain(rig, chain, space, delay, own_places);
    rig_run(rig, RIG_TASK(rig, chain->kernel), NULL);
    return is_right(chain);
}

static void on_every_gpu(void (*check)(const struct rig *rig))
{
    for (size_t i = 0; i < ARRAY_SIZE(rig_devices) * ARRAY_SIZE(rig_engines); i++) {
        struct rig rig = rig_open(rig_devices[i / 2], rig_engines[i % 2], WORKERS);
        check(&rig);
        rig_close(&rig);
    }
}

static void check_patterns(const struct rig *rig)
{
    static struct chain chain;
    for (int number = 1; number < PATTERN_COUNT; number++)
        for (uint32_t order = 0; order < (number == PATTERN_26ZI ? 4 : 1); order++) {
            cm_space *space = rig_space(rig, WIDTH, HEIGHT, number);
            assert_ok(cm_space_set_26zi_block(space, 6, 4));
            assert_ok(cm_space_set_26zi_order(space, order));
            plan_pattern(&chain, number, (int)order);
            for (int objects = 0; objects < 2; objects++)
                if (!runs_right(rig, &chain, space, SHORT_DELAY, objects))
                    fail_msg("pattern %d, order %u, %s per-thread arguments", number, order,
                             objects ? "with" : "without");
        }
}

static void every_pattern_gives_the_serial_result(void **state)
{
    on_every_gpu(check_patterns);
}

/* The first thread lingers longer and longer, until another worker has certainly had its turn. */
#define assert_goes_wrong(run_with_delay)                          \
    for (uint32_t delay = SHORT_DELAY; run_with_delay; delay *= 4) \
    assert_true(delay < 1u << 28)

static void without_its_pattern_the_result_differs(void **state)
{
    static struct chain chain;
    for (size_t i = 0; i < ARRAY_SIZE(rig_engines); i++) {
        struct rig rig = rig_open("virtual:skl", rig_engines[i], WORKERS);
        for (int number = 1; number < PATTERN_COUNT; number++) {
            /* In the order that keeps a thread's neighbours furthest from it, so that other workers get them.
             */
            cm_space *space = rig_space(&rig, WIDTH, HEIGHT, 0);
            assert_ok(cm_space_set_walk(space,
                                        number == CM_DEPEND_VERTICAL ? CM_ORDER_VERTICAL : CM_ORDER_DEFAULT));
            plan_pattern(&chain, number, 0);
            assert_goes_wrong(runs_right(&rig, &chain, space, delay, false));
        }
        rig_close(&rig);
    }
}

static void check_overrides(const struct rig *rig)
{
    static struct chain chain;
    static const struct neighbours far = {3, {{-7, 0}, {7, -1}, {0, -8}}};
    cm_space *space = rig_space(rig, WIDTH, HEIGHT, 0);
    assert_ok(cm_space_set_vectors(space, 3, (struct cm_point[]){{-7, 0}, {7, -1}, {0, -8}}));
    plan_pattern(&chain, 0, 0);
    plan_chain(&chain, &far, 0xff);
    assert_true(runs_right(rig, &chain, space, SHORT_DELAY, false));

    /* From the last thread to the first, each waiting for those to its right and below. */
    static const struct neighbours behind = {2, {{1, 0}, {0, 1}}};
    static struct cm_thread_position backwards[THREADS];
    for (int i = 0; i < THREADS; i++) {
        chain.order[i] = THREADS - 1 - i;
        backwards[i] = (struct cm_thread_position){chain.order[i] % WIDTH, chain.order[i] / WIDTH};
    }
    assert_ok(cm_space_set_vectors(space, 2, (struct cm_point[]){{1, 0}, {0, 1}}));
    assert_ok(cm_space_set_order(space, THREADS, backwards));
    plan_chain(&chain, &behind, 0xff);
    assert_true(runs_right(rig, &chain, space, SHORT_DELAY, false));

    space = rig_space(rig, WIDTH, HEIGHT, CM_DEPEND_WAVEFRONT26);
    plan_pattern(&chain, CM_DEPEND_WAVEFRONT26, 0);
    plan_chain(&chain, &pattern_neighbours[CM_DEPEND_WAVEFRONT26], 0x9);
    load_chain(rig, &chain, space, SHORT_DELAY, false);
    for (uint32_t i = 0; i < THREADS; i++)
        assert_ok(cm_space_place_thread(space, i % WIDTH, i / WIDTH, chain.kernel, i, 0x9));
    rig_run(rig, RIG_TASK(rig, chain.kernel), NULL);
    assert_true(is_right(&chain));
}

static void own_vectors_orders_and_masks_give_the_serial_result(void **state)
{
    on_every_gpu(check_overrides);
}

static bool hints_run_right(const struct rig *rig, uint32_t hints, bool with_patterns, uint32_t delay)
{
    static struct chain chains[5];
    for (int i = 0; i < 5; i++) {
        plan_pattern(&chains[i], 1 + i, 0);
        load_chain(rig, &chains[i], rig_space(rig, WIDTH, HEIGHT, with_patterns ? 1 + i : 0), delay, true);
    }
    rig_run(rig,
            RIG_TASK(rig, chains[0].kernel, chains[1].kernel, chains[2].kernel, chains[3].kernel,
                     chains[4].kernel),
            cm_enqueue_params(.kind = CM_TASK_HINTS, .hints = CM_HINT_MIX | hints));
    bool right = true;
    for (int i = 0; i < 5; i++)
        right &= is_right(&chains[i]);
    return right;
}

static void check_hints(const struct rig *rig)
{
    const uint32_t groups = CM_HINT_GROUP_AT(1) | CM_HINT_GROUP_AT(3);
    assert_true(hints_run_right(rig, 0, true, SHORT_DELAY));
    for (uint32_t parts = 1; parts <= 7; parts += 3)
        assert_true(hints_run_right(rig, groups | CM_HINT_PARTS(parts), true, SHORT_DELAY));
    assert_goes_wrong(hints_run_right(rig, groups, false, delay));
    assert_goes_wrong(hints_run_right(rig, groups | CM_HINT_PARTS(3), false, delay));
}

static void a_hints_task_gives_the_serial_result_whole_and_split(void **state)
{
    on_every_gpu(check_hints);
}

static void a_kernel_that_does_not_poll_is_refused_where_there_is_no_scoreboard(void **state)
{
    for (size_t i = 0; i < ARRAY_SIZE(rig_devices); i++) {
        struct rig rig = rig_open(rig_devices[i], "interp", 0);
        cm_kernel *kernel = rig_counter(&rig, rig_buffer(&rig, NULL, 4), 2, 2, 1);
        cm_status status = cm_queue_launch(
            rig.queue, kernel, cm_space_params(.width = 2, .height = 2, .dependency = CM_DEPEND_WAVEFRONT),
            NULL);
        assert_int_equal(status == CM_SUCCESS, i < 2);
        if (status)
            assert_contains(cm_last_error(), "no hardware scoreboard");
        rig_close(&rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pattern_gives_the_serial_result),
        cmocka_unit_test(without_its_pattern_the_result_differs),
        cmocka_unit_test(own_vectors_orders_and_masks_give_the_serial_result),
        cmocka_unit_test(a_hints_task_gives_the_serial_result_whole_and_split),
        cmocka_unit_test(a_kernel_that_does_not_poll_is_refused_where_there_is_no_scoreboard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
