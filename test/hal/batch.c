/* What changes no result on a virtual GPU, but would on a real one, as CM_DUMP_BATCH shows it. */
#include "hal/rig.h"
#include "support/folder.h"

#define DUMP "batch dump"

static char dump[1 << 18];

/* Runs the task, and gives the text of its batches. */
static char *dump_of(const struct rig *rig, cm_task *task, const struct cm_enqueue_params *params)
{
    assert_int_equal(truncate(DUMP, 0), 0);
    rig_run(rig, task, params);
    FILE *file = fopen(DUMP, "r");
    assert_non_null(file);
    dump[fread(dump, 1, sizeof dump - 1, file)] = '\0';
    fclose(file);
    return dump;
}

static unsigned occurrences(const char *text, const char *part)
{
    unsigned count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static cm_kernel *counter_in(const struct rig *rig, uint32_t width, uint32_t height, int dependency)
{
    cm_kernel *kernel = rig_counter(rig, rig_buffer(rig, NULL, 1024), width, height, 1);
    assert_ok(cm_kernel_set_space(kernel, rig_space(rig, width, height, dependency)));
    return kernel;
}

static cm_task *group_task(const struct rig *rig)
{
    cm_space *space;
    cm_kernel *kernel = rig_kernel(rig, "rotate");
    assert_ok(cm_kernel_put_surface(kernel, rig_buffer(rig, NULL, 2)));
    assert_ok(cm_space_create(rig->device, cm_space_params(.groups = {1}, .group_size = {2}), &space));
    assert_ok(cm_kernel_set_space(kernel, space));
    return RIG_TASK(rig, kernel);
}

static void the_dump_names_kernels_objects_commands_and_state(void **state)
{
    struct rig rig = rig_open("virtual:skl", "interp", 1);
    const char *text = dump_of(&rig, RIG_TASK(&rig, counter_in(&rig, 5, 3, CM_DEPEND_WAVEFRONT)), NULL);
    assert_contains(text, "kernel 0: count\n");
    assert_contains(text,
                    "scoreboard_mask=7 scoreboard_non_stalling scoreboard_enable scoreboard_deltas=0xf0ff0f");
    assert_contains(
        text,
        "local_loops_minus_1=6 global_loops_minus_1=1 block_x=5 block_y=3 local_outer_x=1 local_inner_x=-1");
    assert_contains(text, "SURFACE_STATE[8] ");
    assert_contains(text, "MI_BATCH_BUFFER_END");
    rig_close(&rig);

    cm_device *device;
    setenv("CM_DUMP_BATCH", "missing/file", 1);
    assert_int_not_equal(cm_device_create(cm_device_params(.name = "virtual"), &device), CM_SUCCESS);
    assert_contains(cm_last_error(), "missing/file");
    setenv("CM_DUMP_BATCH", DUMP, 1);
}

/* The text from the first walker to the second. */
static const char *between_walkers(const struct rig *rig, bool sync, int dependency)
{
    cm_task *task = RIG_TASK(rig, counter_in(rig, 2, 2, dependency));
    if (sync)
        assert_ok(cm_task_add_sync(task));
    assert_ok(cm_task_add_kernel(task, counter_in(rig, 2, 2, dependency)));
    char *first = strstr(dump_of(rig, task, NULL), "MEDIA_OBJECT_WALKER");
    *strstr(first + 1, "MEDIA_OBJECT_WALKER") = '\0';
    return first;
}

static void kernels_overlap_unless_a_sync_or_a_pattern_separates_them(void **state)
{
    struct rig rig = rig_open("virtual:skl", "interp", 1);
    const char *flush = "constant_invalidate wait_post_syncs texture_invalidate stall";
    assert_null(strstr(between_walkers(&rig, false, CM_DEPEND_NONE), "PIPE_CONTROL"));
    assert_contains(between_walkers(&rig, true, CM_DEPEND_NONE), flush);
    assert_contains(between_walkers(&rig, false, CM_DEPEND_VERTICAL), flush);
    rig_close(&rig);
}

static void only_what_is_written_is_flagged_so(void **state)
{
    struct rig rig = rig_open("virtual:skl", "interp", 1);
    cm_kernel *kernel = rig_kernel(&rig, "scale");
    assert_ok(cm_kernel_put_surface(kernel, rig_buffer(&rig, NULL, 2048)));
    assert_ok(cm_kernel_put_surface(kernel, rig_buffer(&rig, NULL, 3072)));
    rig_put(kernel, 2);
    rig_put(kernel, 1);
    assert_ok(cm_kernel_set_thread_count(kernel, 1));
    assert_ok(cm_kernel_set_read_only(kernel, 0, true));
    const char *text = dump_of(&rig, RIG_TASK(&rig, kernel), NULL);
    assert_contains(text, ": 8192 bytes\n");
    assert_contains(text, ": 12288 bytes, written\n");
    rig_close(&rig);
}

static void a_power_option_limits_the_threads_of_its_task_alone(void **state)
{
    struct rig rig = rig_open("virtual:icl", "interp", 1);
    cm_task *task = RIG_TASK(&rig, counter_in(&rig, 2, 2, 0));
    assert_ok(cm_task_set_power(task, 1, 4, 2));
    assert_contains(dump_of(&rig, task, NULL), "threads_minus_1=55 ");
    assert_contains(dump_of(&rig, RIG_TASK(&rig, counter_in(&rig, 2, 2, 0)), NULL), "threads_minus_1=447 ");
    rig_close(&rig);
}

static void the_l3_choice_holds_unless_it_leaves_no_local_memory(void **state)
{
    struct rig rig = rig_open("virtual:skl", "interp", 1);
    assert_ok(cm_device_set_l3_preset(rig.device, 4));
    assert_contains(dump_of(&rig, RIG_TASK(&rig, counter_in(&rig, 1, 1, 0)), NULL),
                    "reg=0x7034 value=0x80000040");
    assert_contains(dump_of(&rig, group_task(&rig), NULL), "reg=0x7034 value=0x60000121");
    rig_close(&rig);
}

static const char *dump_with_l3(const char *device, uint32_t preset)
{
    struct rig rig = rig_open(device, "interp", 1);
    assert_ok(cm_device_set_l3_preset(rig.device, preset));
    dump_of(&rig, RIG_TASK(&rig, counter_in(&rig, 1, 1, 0)), NULL);
    rig_close(&rig);
    return dump;
}

/* The values are those of Intel's CM runtime, and on Gen9 those of Mesa. */
static void each_part_gets_its_own_l3_values_in_both_registers(void **state)
{
    assert_contains(dump_with_l3("virtual:skl", 2), "reg=0x7034 value=0x418040");
    assert_contains(dump_with_l3("virtual:bxt-2x6", 4), "reg=0x7034 value=0x60000040");
    assert_contains(dump_with_l3("virtual:icl", 1), "reg=0x7034 value=0x70000280");
    assert_contains(dump, "reg=0xb0a4 value=0x40804d");
    assert_contains(dump_with_l3("virtual:tgl", 4), "reg=0xb134 value=0x18000020");
    assert_contains(dump, "reg=0xb138 value=0xb0000044");
    assert_contains(dump_with_l3("virtual:dg1", 1), "reg=0xb134 value=0x40000000");
    assert_contains(dump, "reg=0xb138 value=0x3e000010");
    assert_contains(dump, "stateless_mocs=10 ");
}

static void an_l3_choice_that_does_not_fit_gives_way(void **state)
{
    struct rig rig = rig_open("virtual:skl", "interp", 1);
    assert_ok(cm_device_set_l3_config(rig.device, 0x00030040));
    assert_contains(dump_of(&rig, RIG_TASK(&rig, counter_in(&rig, 1, 1, 0)), NULL),
                    "reg=0x7034 value=0x60000121");
    rig_close(&rig);
}

static void preemption_is_set_where_the_gpu_allows_it(void **state)
{
    struct rig rig = rig_open("virtual:tgl", "interp", 1);
    cm_task *task = group_task(&rig);
    assert_contains(dump_of(&rig, task, NULL), "reg=0x2580 value=0x60002");
    assert_ok(cm_task_set_preemption(task, CM_PREEMPT_BETWEEN_COMMANDS));
    assert_contains(dump_of(&rig, task, NULL), "reg=0x2580 value=0x60004");
    rig_close(&rig);

    rig = rig_open("virtual:bdw", "interp", 1);
    assert_null(strstr(dump_of(&rig, group_task(&rig), NULL), "reg=0x2580"));
    rig_close(&rig);
}

/* The kernel of each MEDIA_OBJECT as a digit, with a bar between parts. */
static const char *mixture(const char *text)
{
    static char digits[256];
    size_t count = 0;
    for (const char *line = text; (line = strchr(line, '\n')) && count + 1 < sizeof digits; line++)
        if (!strncmp(line, "\nbatch on", strlen("\nbatch on"))) {
            digits[count++] = '|';
        } else if (strchr(line, ' ') &&
                   !strncmp(strchr(line, ' '), " MEDIA_OBJECT", strlen(" MEDIA_OBJECT"))) {
            const char *fields = strchr(line, ' ') + strlen(" MEDIA_OBJECT");
            digits[count++] = (char)(strncmp(fields, " descriptor=", strlen(" descriptor="))
                                         ? '0'
                                         : fields[strlen(" descriptor=")]);
        }
    digits[count] = '\0';
    return digits;
}

static void hints_send_the_waves_of_each_group_in_turn(void **state)
{
    struct rig rig = rig_open("virtual:skl", "interp", 1);
    /* Waves of 1, 2 and 1 threads; six waves of 1; and seven threads that are cut into the fewest steps,
     * three. */
    cm_task *task =
        RIG_TASK(&rig, counter_in(&rig, 2, 2, CM_DEPEND_WAVEFRONT),
                 counter_in(&rig, 1, 6, CM_DEPEND_HORIZONTAL), counter_in(&rig, 7, 1, CM_DEPEND_NONE));
    const uint32_t apart = CM_HINT_MIX | CM_HINT_GROUP_AT(1) | CM_HINT_GROUP_AT(2);
#define HINTED(bits) dump_of(&rig, task, cm_enqueue_params(.kind = CM_TASK_HINTS, .hints = (bits)))
    assert_string_equal(mixture(HINTED(CM_HINT_MIX)), "00001111112222222");
    assert_string_equal(mixture(HINTED(apart | CM_HINT_PARTS(3))), "01122|20011|2201122");
    assert_string_equal(mixture(HINTED(apart)), "01122200112201122");

    /* (0,-1) is the third of the merged vectors; the second kernel lies below the first's two rows. */
    assert_contains(dump, "descriptor=1 subslice=1 use_scoreboard force_destination y=7 scoreboard_mask=4");
    assert_int_equal(occurrences(dump, "descriptor=2 subslice=2 force_destination"), 7);
    rig_close(&rig);
}

static void assert_hints_refused(const struct rig *rig, cm_kernel *first, cm_kernel *second, cm_status status,
                                 const char *words)
{
    assert_int_equal(cm_queue_enqueue(rig->queue, RIG_TASK(rig, first, second),
                                      cm_enqueue_params(.kind = CM_TASK_HINTS, .hints = CM_HINT_MIX), NULL),
                     status);
    assert_contains(cm_last_error(), words);
}

static void hints_refuse_what_one_scoreboard_cannot_hold(void **state)
{
    struct rig rig = rig_open("virtual:bdw", "interp", 1);
    cm_kernel *odd_one = counter_in(&rig, 2, 2, 0);
    cm_space *space = rig_space(&rig, 2, 2, 0);
    assert_ok(cm_space_set_vectors(space, 4, (struct cm_point[]){{-2, 0}, {-3, 0}, {-4, 0}, {-5, 0}}));
    assert_ok(cm_kernel_set_space(odd_one, space));
    assert_hints_refused(&rig, counter_in(&rig, 2, 2, CM_DEPEND_WAVEFRONT26Z), odd_one, CM_INVALID_ARG_VALUE,
                         "more than 8");
    assert_hints_refused(&rig, counter_in(&rig, 1, 300, 0), counter_in(&rig, 1, 212, 0),
                         CM_INVALID_THREAD_SPACE, "511 high");
    assert_hints_refused(&rig, counter_in(&rig, 2, 2, CM_DEPEND_WAVEFRONT26ZI), odd_one,
                         CM_FEATURE_NOT_SUPPORTED_BY_HARDWARE, "26ZI");
    rig_close(&rig);
}

static void too_many_threads_without_a_space_are_refused_as_such(void **state)
{
    struct rig rig = rig_open("virtual:bdw", "interp", 1);
    cm_kernel *kernel = rig_counter(&rig, rig_buffer(&rig, NULL, 1), 1, 1, 1);
    assert_ok(cm_kernel_set_thread_count(kernel, 511 * 511 + 1));
    assert_int_equal(cm_queue_launch(rig.queue, kernel, NULL, NULL), CM_EXCEED_MAX_THREAD_AMOUNT_PER_ENQUEUE);
    assert_contains(cm_last_error(), "limit of 261121");
    rig_close(&rig);
}

/* Tiger Lake has room for such a group, but GPGPU_WALKER cannot count that far along one axis. */
static void a_group_with_too_long_a_side_is_an_invalid_space(void **state)
{
    struct rig rig = rig_open("virtual:tgl", "interp", 1);
    cm_kernel *kernel = rig_kernel(&rig, "rotate");
    assert_ok(cm_kernel_put_surface(kernel, rig_buffer(&rig, NULL, 65)));
    assert_int_equal(
        cm_queue_launch(rig.queue, kernel, cm_space_params(.groups = {1}, .group_size = {65}), NULL),
        CM_INVALID_THREAD_GROUP_SPACE);
    assert_contains(cm_last_error(), "64 a side");
    rig_close(&rig);
}

static void walking_parameters_must_fit_the_generations_fields(void **state)
{
    enum { BLOCK = 3, INNER_STEP = 7 };
    static const struct {
        uint32_t dword, value;
        const char *error;
    } cases[] = {
        {BLOCK, 0x10200, "512 does not fit the field block_x of MEDIA_OBJECT_WALKER on bdw"},
        {INNER_STEP, 0x10401, "1025 does not fit the field local_inner_x"},
        {INNER_STEP, 0x103ff}, /* -1 in 10, 12 and 16 bits */
        {INNER_STEP, 0x10fff},
        {INNER_STEP, 0x1ffff},
    };
    struct rig rig = rig_open("virtual:bdw", "interp", 1);
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        uint32_t dwords[16] = {0, 0, 0, 0x10001, 0, 0, 1, 0x10000, 0x10001, 0, 1, 0x10000};
        dwords[cases[i].dword] = cases[i].value;
        cm_space *space = rig_space(&rig, 1, 1, 0);
        assert_ok(cm_space_set_walker(space, dwords));
        cm_status status = cm_queue_enqueue(rig.queue, RIG_TASK(&rig, counter_in(&rig, 1, 1, 0)),
                                            cm_enqueue_params(.space = space), NULL);
        assert_int_equal(status, cases[i].error ? CM_INVALID_ARG_VALUE : CM_SUCCESS);
        if (cases[i].error)
            assert_contains(cm_last_error(), cases[i].error);
    }
    rig_close(&rig);
}

/* Indices from 240 on are not entries of the binding table. */
static void the_software_scoreboard_takes_a_gap_when_the_last_binding_is_in_use(void **state)
{
    struct rig rig = rig_open("virtual:icl", "interp", 1);
    cm_kernel *kernel = rig_kernel(&rig, "idle");
    assert_ok(cm_kernel_put_surface(kernel, rig_buffer(&rig, NULL, 1)));
    rig_put(kernel, 0);
    assert_ok(cm_kernel_bind_surface(kernel, 239, rig_buffer(&rig, NULL, 1)));
    assert_ok(cm_kernel_set_thread_count(kernel, 1));
    const char *text = dump_of(&rig, RIG_TASK(&rig, kernel), NULL);
    assert_contains(text, " 00000008 00000000 000000ee "); /* the surface, the value and the scoreboard */
    assert_null(strstr(text, "SURFACE_STATE[240]"));
    rig_close(&rig);
}

static int start(void **state)
{
    return folder_enter(state) || setenv("CM_DUMP_BATCH", DUMP, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_dump_names_kernels_objects_commands_and_state),
        cmocka_unit_test(kernels_overlap_unless_a_sync_or_a_pattern_separates_them),
        cmocka_unit_test(only_what_is_written_is_flagged_so),
        cmocka_unit_test(a_power_option_limits_the_threads_of_its_task_alone),
        cmocka_unit_test(the_l3_choice_holds_unless_it_leaves_no_local_memory),
        cmocka_unit_test(each_part_gets_its_own_l3_values_in_both_registers),
        cmocka_unit_test(an_l3_choice_that_does_not_fit_gives_way),
        cmocka_unit_test(preemption_is_set_where_the_gpu_allows_it),
        cmocka_unit_test(hints_send_the_waves_of_each_group_in_turn),
        cmocka_unit_test(hints_refuse_what_one_scoreboard_cannot_hold),
        cmocka_unit_test(too_many_threads_without_a_space_are_refused_as_such),
        cmocka_unit_test(a_group_with_too_long_a_side_is_an_invalid_space),
        cmocka_unit_test(walking_parameters_must_fit_the_generations_fields),
        cmocka_unit_test(the_software_scoreboard_takes_a_gap_when_the_last_binding_is_in_use),
    };
    return cmocka_run_group_tests(tests, start, folder_leave);
}
