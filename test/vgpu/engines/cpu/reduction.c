/* Workers add to copies of a small buffer, which no kernel may be able to tell. */
#include "support/rig.h"
#include "util/macros.h"

#include <stdlib.h>

enum { ITEMS = 64 * 300, MAX_BINS = 5000 };

static int open_compiling_device(void **state)
{
    (void)state;
    rig_open(cm_device_params(.engine = getenv("CM_ENGINE") ? NULL : "jit", .jobs = 4));
    return 0;
}

static void additions_of_every_shape_arrive(void **state)
{
    cm_kernel *kernel = rig_opencl_kernel("kernel void k(global uint *bins) {"
                                          "  uint i = get_global_id(0), l = get_local_id(0);"
                                          "  if (i % 3) atomic_add(&bins[l], i);"
                                          "  atomic_sub(&bins[l + 20], 5);"
                                          "  atomic_inc(&bins[i * i % 1021]);"
                                          "  if (i % 5) atomic_dec(&bins[i % 7]); }");
    uint32_t expected[MAX_BINS] = {0};
    for (uint32_t i = 0; i < ITEMS; i++) {
        expected[i % 64] += i % 3 ? i : 0;
        expected[i % 64 + 20] -= 5;
        expected[i * i % 1021]++;
        expected[i % 7] -= i % 5 != 0;
    }
    /* The last is too large to be copied. */
    static const size_t counts[] = {1021, 4096, MAX_BINS};
    for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
        cm_surface *bins = rig_buffer(4 * counts[i]);
        assert_ok(cm_kernel_set_surface(kernel, 0, bins));
        for (int run = 0; run < 2; run++)
            rig_run(kernel, cm_space_params(.groups = {ITEMS / 64}, .group_size = {64}));
        for (size_t bin = 0; bin < counts[i]; bin++)
            assert_int_equal(rig_dword(bins, bin), 2 * expected[bin]);
    }
}

static uint32_t seen_by(cm_kernel *kernel, cm_surface *added_to, cm_surface *read)
{
    cm_surface *out = rig_buffer(4);
    assert_ok(cm_kernel_set_surface(kernel, 0, added_to) || cm_kernel_set_surface(kernel, 1, read) ||
              cm_kernel_set_surface(kernel, 2, out));
    rig_run(kernel, cm_space_params(.groups = {1}, .group_size = {16}));
    return rig_dword(out, 0);
}

static cm_kernel *add_then_read(const char *expression)
{
    char source[256];
    snprintf(source, sizeof source,
             "kernel void k(global uint *a, volatile global uint *b, global uint *out) {"
             "  atomic_add(&a[get_local_id(0)], 7); barrier(CLK_GLOBAL_MEM_FENCE);"
             "  if (!get_local_id(0)) *out = %s; }",
             expression);
    return rig_opencl_kernel(source);
}

static void a_kernel_sees_what_it_added(void **state)
{
    static const char *const reads[] = {"((volatile global uint *)a)[3]", "atomic_add(&a[3], 1)"};
    for (size_t i = 0; i < ARRAY_SIZE(reads); i++)
        assert_int_equal(seen_by(add_then_read(reads[i]), rig_buffer(64), rig_buffer(64)), 7);
}

static void also_through_another_argument(void **state)
{
    cm_kernel *kernel = add_then_read("b[3]");
    cm_surface *buffer = rig_buffer(64);
    assert_int_equal(seen_by(kernel, buffer, rig_buffer(64)), 0);
    assert_int_equal(seen_by(kernel, buffer, buffer), 14);
}

#define sum_test(function) cmocka_unit_test_setup_teardown(function, open_compiling_device, rig_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        sum_test(additions_of_every_shape_arrive),
        sum_test(a_kernel_sees_what_it_added),
        sum_test(also_through_another_argument),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
