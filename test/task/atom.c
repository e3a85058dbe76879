/* Programs on the Atom platforms, whose EUs cannot run all code that was built for the big cores. */
#include "support/folder.h"
#include "support/rig.h"
#include "util/macros.h"

enum { ITEMS = 16 };

/* For skl, the compiler multiplies the packed dwords with one `mul`. */
static const char products[] =
    "kernel void k(global uint *a) { uint i = get_local_id(0); a[i] *= a[i + 16]; }";
static const char sums[] = "kernel void k(global uint *a) { uint i = get_local_id(0); a[i] += a[i + 16]; }";

struct binary {
    uint8_t bytes[1 << 15];
    size_t size;
};

static void build_for(const char *name, const char *source, struct binary *binary)
{
    cm_program *program;
    struct cm_program_info info = {.struct_size = sizeof info};
    rig_open(cm_device_params(.name = name));
    rig_opencl_kernel(source); /* it skips the test where there is no compiler */
    assert_ok(cm_program_create(device, cm_program_params(.source = source), &program) ||
              cm_program_get_info(program, &info));
    assert_true(info.binary_size <= sizeof binary->bytes);
    binary->size = info.binary_size;
    memcpy(binary->bytes, info.binary, info.binary_size);
}

static cm_status load_on(const char *name, const struct binary *binary, cm_program **program)
{
    rig_open(cm_device_params(.name = name));
    return cm_program_create(device, cm_program_params(.data = binary->bytes, .size = binary->size), program);
}

static uint32_t input(uint32_t index)
{
    return 0x9E3779B9u * (index + 1);
}

static cm_status run_on(const char *name, const struct binary *binary, cm_surface **values)
{
    uint32_t inputs[2 * ITEMS];
    for (uint32_t i = 0; i < ARRAY_SIZE(inputs); i++)
        inputs[i] = input(i);
    cm_program *program;
    cm_kernel *kernel;
    cm_space *space;
    assert_ok(load_on(name, binary, &program));
    *values = rig_buffer(sizeof inputs);
    assert_ok(cm_surface_write(*values, inputs, sizeof inputs, NULL) ||
              cm_kernel_create(program, "k", &kernel) ||
              cm_space_create(device, cm_space_params(.groups = {1}, .group_size = {ITEMS}), &space) ||
              cm_kernel_put_surface(kernel, *values) || cm_kernel_set_space(kernel, space));
    return cm_event_wait(rig_enqueue(queue, kernel, NULL), CM_FOREVER);
}

static void code_for_an_atom_runs_there_and_on_the_big_core(void **state)
{
    static struct binary binary;
    static const char *const devices[] = {"virtual:glk", "virtual:bxt-2x6", "virtual:skl"};
    build_for("virtual:glk", products, &binary);
    struct cm_binary_info info = {.struct_size = sizeof info};
    assert_ok(cm_binary_inspect(binary.bytes, binary.size, &info));
    assert_string_equal(info.platform, "glk");
    for (size_t i = 0; i < ARRAY_SIZE(devices); i++) {
        cm_surface *values;
        assert_ok(run_on(devices[i], &binary, &values));
        for (uint32_t item = 0; item < ITEMS; item++)
            assert_int_equal(rig_dword(values, item), input(item) * input(item + ITEMS));
    }
}

static void big_core_code_loads_only_if_it_keeps_the_restrictions(void **state)
{
    static struct binary binary;
    cm_program *program;
    cm_surface *values;
    build_for("virtual:skl", sums, &binary);
    assert_ok(run_on("virtual:glk", &binary, &values));
    assert_int_equal(rig_dword(values, 3), input(3) + input(3 + ITEMS));

    build_for("virtual:skl", products, &binary);
    assert_refused(load_on("virtual:glk", &binary, &program), CM_INVALID_GENX_BINARY,
                   "on glk, a multiplication of dwords needs the same stride");
    assert_contains(cm_last_error(), "kernel k has no binary for platform glk, and that for skl");
}

/* The note that gives a zebin's product: its type, the name of its owner, and the product's number. */
#define PRODUCT_NOTE(number) "\1\0\0\0IntelGT\0" number "\0\0"

static void code_that_breaks_a_restriction_is_a_fault(void **state)
{
    static const char skylake[] = PRODUCT_NOTE("\22"), gemini_lake[] = PRODUCT_NOTE("\27");
    static struct binary binary;
    cm_surface *values;
    build_for("virtual:skl", products, &binary);
    uint8_t *note = memmem(binary.bytes, binary.size, skylake, sizeof skylake);
    assert_non_null(note);
    memcpy(note, gemini_lake, sizeof gemini_lake);
    assert_int_not_equal(run_on("virtual:glk", &binary, &values), CM_SUCCESS);
    assert_contains(cm_last_error(), "illegal `mul`: on glk, a multiplication of dwords");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(code_for_an_atom_runs_there_and_on_the_big_core),
        rig_test(big_core_code_loads_only_if_it_keeps_the_restrictions),
        rig_test(code_that_breaks_a_restriction_is_a_fault),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
