/* Programs from source, and what their kernels need of the runtime. */
#include "support/folder.h"
#include "support/rig.h"
#include "util/macros.h"

#define one_item cm_space_params(.groups = {1}, .group_size = {1})

static void expect_dwords(cm_surface *buffer, const uint32_t *expected, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_int_equal(rig_dword(buffer, i), expected[i]);
}

static void store_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "w");
    assert_true(file && fwrite(bytes, 1, size, file) == size && !fclose(file));
}

static void a_source_error_names_file_and_line(void **state)
{
    static const char source[] = "kernel void k(void)\n{ mistake; }\n";
    store_file("my kernel.CL", source, strlen(source));
    char *log = NULL;
    cm_program *program = NULL;
    assert_refused(
        cm_program_create(device, cm_program_params(.path = "my kernel.CL", .build_log = &log), &program),
        CM_JIT_COMPILE_FAILURE, "my kernel.CL:2");
    assert_contains(log, "mistake");
    free(log);
    assert_refused(cm_program_create(device, cm_program_params(.path = "absent.cl"), &program), CM_FILE_ERROR,
                   "absent.cl");
    assert_refused(cm_program_create(device, NULL, &program), CM_INVALID_COMMON_ISA, "empty");
    assert_refused(cm_program_create(device, cm_program_params(.path = "a", .source = ""), &program),
                   CM_INVALID_ARG_VALUE, "one of");
    assert_null(program);
}

static void a_saved_binary_loads_for_its_platform(void **state)
{
    static const char source[] = "#warning careful\n"
                                 "kernel void first(global int *out) { *out = VALUE; }\n"
                                 "kernel void second(void) {}\n";
    cm_program *program;
    struct cm_program_info info = {.struct_size = sizeof info};
    assert_ok(
        cm_program_create(device, cm_program_params(.source = source, .options = "-DVALUE=33"), &program) ||
        cm_program_get_info(program, &info));
    assert_contains(info.build_log, "careful");
    struct cm_binary_info binary = {.struct_size = sizeof binary};
    assert_ok(cm_binary_inspect(info.binary, info.binary_size, &binary));
    assert_true(binary.kind == CM_BINARY_ZEBIN && binary.kernel_count == 2 &&
                !strcmp(binary.platform, "skl"));
    store_file("saved", info.binary, info.binary_size);

    rig_open(cm_device_params(.name = "virtual:tgl"));
    assert_refused(cm_program_create(device, cm_program_params(.path = "saved"), &program),
                   CM_INVALID_GENX_BINARY, "saved");
    rig_open(cm_device_params());
    cm_kernel *kernels[2];
    const char *name;
    assert_ok(cm_program_create(device, cm_program_params(.path = "saved"), &program) ||
              cm_program_get_kernel_name(program, 1, &name));
    assert_string_equal(name, "second");
    assert_int_equal(cm_program_get_kernel_name(program, 2, &name), CM_INVALID_ARG_INDEX);
    assert_refused(cm_kernel_create(program, "third", kernels), CM_FAILURE, "it has first, second");
    assert_refused(cm_program_create_kernels(program, 1, kernels), CM_INVALID_ARG_SIZE, "2 kernels");
    cm_surface *out = rig_buffer(4);
    assert_ok(cm_program_create_kernels(program, 2, kernels) || cm_kernel_put_surface(kernels[0], out));
    rig_run(kernels[1], one_item);
    rig_run(kernels[0], one_item);
    assert_int_equal(rig_dword(out, 0), 33);
}

static void arguments_are_described_and_checked(void **state)
{
    cm_kernel *kernel = rig_opencl_kernel(
        "typedef struct { char c; int i; } pair;"
        "kernel __attribute__((reqd_work_group_size(2, 1, 1)))"
        "void k(global int *out, constant int *table, pair p, short3 v, local char *a, local int4 *b) {"
        "  local int own[3]; int i = get_local_id(0);"
        "  own[i] = 100 + i; a[i] = 10 + i; b[i] = 1000 + i; barrier(CLK_LOCAL_MEM_FENCE);"
        "  out[i] = own[1 - i] + a[1 - i] + b[1 - i].w; out[2] = p.c * p.i + v.z; out[3] = table == 0; }");
    struct cm_arg_info info = {.struct_size = sizeof info};
    assert_ok(cm_kernel_get_arg_info(kernel, 3, &info));
    assert_true(info.kind == CM_ARG_VALUE && info.size == 8 && !strcmp(info.name, "v") &&
                !strcmp(info.type_name, "short3"));
    assert_ok(cm_kernel_get_arg_info(kernel, 1, &info));
    assert_true(info.kind == CM_ARG_BUFFER && info.access == CM_ACCESS_READ);

    cm_surface *out = rig_buffer(16);
    assert_refused(cm_kernel_put_surface(kernel, rig_image(2, 2, CM_FORMAT_R8)), CM_INVALID_ARG_VALUE,
                   "(out): it takes a buffer");
    assert_refused(cm_kernel_set_local(kernel, 4, 65537), CM_EXCEED_MAX_SLM_SIZE, "65536");
    assert_refused(cm_kernel_set_thread_count(kernel, 1), CM_INVALID_ARG_VALUE, "OpenCL");
    assert_ok(cm_kernel_put_surface(kernel, out) || cm_kernel_put_surface(kernel, NULL) ||
              cm_kernel_put_arg(kernel, 8, (int32_t[]){3, 5}) ||
              cm_kernel_put_arg(kernel, 8, (int16_t[4]){0, 0, 7}) || cm_kernel_put_local(kernel, 65536) ||
              cm_kernel_put_local(kernel, 32));
    const struct cm_space_params *pair = cm_space_params(.groups = {1}, .group_size = {2});
    assert_refused(cm_queue_launch(queue, kernel, pair, NULL), CM_EXCEED_MAX_SLM_SIZE, "limit");
    assert_refused(cm_queue_launch(queue, kernel, one_item, NULL), CM_INVALID_THREAD_GROUP_SPACE, "2x1x1");
    assert_refused(cm_queue_launch(queue, kernel, cm_space_params(.width = 1, .height = 1), NULL),
                   CM_INVALID_THREAD_GROUP_SPACE, "needs a group space");
    assert_ok(cm_kernel_set_local(kernel, 4, 3));
    rig_run(kernel, pair);
    expect_dwords(out, (uint32_t[]){1113, 1110, 22, 1}, 4);
}

static void kernels_know_their_space(void **state)
{
    cm_kernel *kernel = rig_opencl_kernel(
        "kernel void k(global uint *out) {"
        "  atomic_max(out, get_global_id(1)); atomic_inc(out + 1); out[2] = get_work_dim(); out[3] = "
        "get_num_groups(1);"
        "  out[4] = get_local_size(0); out[5] = get_global_size(1); out[6] = get_global_offset(0); }");
    cm_surface *out = rig_buffer(28);
    assert_ok(cm_kernel_put_surface(kernel, out));
    rig_run(kernel, cm_space_params(.groups = {2, 3}, .group_size = {7, 5}, .offset = {9, 100}));
    expect_dwords(out, (uint32_t[]){114, 210, 2, 3, 7, 15, 9}, 7);

    struct cm_kernel_info info = {.struct_size = sizeof info};
    assert_ok(cm_kernel_get_info(kernel, &info) || cm_surface_fill(out, 0, NULL));
    rig_run(kernel, cm_space_params(.groups = {1}, .group_size = {info.max_group_size}));
    assert_int_equal(rig_dword(out, 1), info.max_group_size);
}

static void programs_have_data_and_items_private_memory(void **state)
{
    static const char source[] =
        "constant int primes[] = {2, 3, 5, 7}; constant int *constant middle = primes + 2; global int calls "
        "= 40;"
        "kernel void k(global int *out, int n) {"
        "  int i = get_global_id(0), own[5000];"
        "  for (int j = 0; j < n; j++) own[j * 997 % 5000] = i + j;"
        "  out[i] = own[(n - 1) * 997 % 5000] + middle[i % 2]; if (!i) out[0] = ++calls; }";
    for (const char *const *name = (const char *[]){"virtual:bdw", "virtual:skl", "virtual:tgl", NULL}; *name;
         name++) {
        rig_open(cm_device_params(.name = *name));
        cm_program *program;
        cm_kernel *kernel;
        cm_surface *out = rig_buffer(512);
        assert_ok(cm_program_create(device, cm_program_params(.source = source, .options = "-cl-std=CL2.0"),
                                    &program) ||
                  cm_kernel_create(program, "k", &kernel) || cm_kernel_put_surface(kernel, out));
        rig_put(kernel, 11);
        for (int i = 0; i < 2; i++)
            rig_run(kernel, cm_space_params(.groups = {2}, .group_size = {64}));
        for (uint32_t i = 0; i < 128; i++)
            assert_int_equal(rig_dword(out, i), i ? i + 10 + (i % 2 ? 7 : 5) : 42);
    }
}

/* Newer compilers put the zeroed array into a section of its own, after the other data. */
static void zeroed_variables_lie_apart_from_the_others(void **state)
{
    static const char source[] = "global int first = 7, zeros[3000];"
                                 "kernel void k(global int *out, int i) {"
                                 "  out[0] += zeros[i] + zeros[0]; zeros[i] = 100; out[1] = first++; }";
    for (const char *const *name = (const char *[]){"virtual:skl", "virtual:tgl", NULL}; *name; name++) {
        rig_open(cm_device_params(.name = *name));
        cm_program *program;
        cm_kernel *kernel;
        cm_surface *out = rig_buffer(8);
        assert_ok(cm_program_create(device, cm_program_params(.source = source, .options = "-cl-std=CL2.0"),
                                    &program) ||
                  cm_kernel_create(program, "k", &kernel) || cm_kernel_put_surface(kernel, out));
        rig_put(kernel, 2999);
        rig_run(kernel, one_item);
        rig_run(kernel, one_item);
        expect_dwords(out, (uint32_t[]){100, 8}, 2);
    }
}

/* Builds `source`, whose kernel k takes a buffer and a ulong, and has the loader take the ulong for an
 * implicit argument of that type. That shows what only newer compilers ask for, with any compiler. */
static cm_kernel *kernel_with_implicit_argument(const char *source, const char *type, cm_surface *out)
{
    static const char old[] = "arg_type:        arg_byvalue\n        offset:    ";
    char new[sizeof old + 32];
    int length = snprintf(new, sizeof new, "arg_type: %s\n        offset:", type);
    memset(new + length, ' ', sizeof new - (size_t)length);

    cm_program *program;
    cm_kernel *kernel;
    struct cm_program_info info = {.struct_size = sizeof info};
    assert_ok(cm_program_create(device, cm_program_params(.source = source, .options = "-cl-std=CL2.0"),
                                &program) ||
              cm_program_get_info(program, &info));
    uint8_t *bytes = memcpy(test_malloc(info.binary_size), info.binary, info.binary_size);
    uint8_t *place = memmem(bytes, info.binary_size, old, strlen(old));
    assert_non_null(place);
    memcpy(place, new, strlen(old));
    assert_ok(
        cm_program_create(device, cm_program_params(.data = bytes, .size = info.binary_size), &program) ||
        cm_kernel_create(program, "k", &kernel) || cm_kernel_put_surface(kernel, out) ||
        cm_kernel_put_arg(kernel, sizeof(uint64_t), &(uint64_t){0}));
    test_free(bytes);
    return kernel;
}

static void the_payload_points_to_the_programs_data(void **state)
{
    static const char source[] =
        "constant int constants[] = {11, 12}; global int globals[] = {21, 22};"
        "kernel void k(global int *out, ulong base) {"
        "  out[1] = constants[out[1]] + globals[out[1]]++; out[0] = ((global int *)base)[1]; }";
    cm_surface *out = rig_buffer(8);
    rig_run(kernel_with_implicit_argument(source, "const_base", out), one_item);
    expect_dwords(out, (uint32_t[]){12, 32}, 2);
    out = rig_buffer(8);
    rig_run(kernel_with_implicit_argument(source, "global_base", out), one_item);
    expect_dwords(out, (uint32_t[]){22, 32}, 2);
}

/* The expected dwords follow Intel's ImplicitArgsV0. Dwords 10 and 11 hold an address, and are left out. */
static void the_block_of_implicit_arguments_describes_the_space(void **state)
{
    static const char source[] = "kernel __attribute__((intel_reqd_sub_group_size(16)))"
                                 "void k(global int *out, ulong block) {"
                                 "  if (!get_global_linear_id()) for (int i = 0; i < 23; i++) if (i / 2 != "
                                 "5) out[i] = ((global int *)block)[i]; }";
    cm_surface *out = rig_buffer(23 * 4);
    rig_run(kernel_with_implicit_argument(source, "implicit_arg_buffer", out),
            cm_space_params(.groups = {2, 3}, .group_size = {4, 5}, .offset = {6, 7}));
    const uint32_t expected[] = {
        112 | 2 << 16 | 16 << 24, 4, 5, 1, [4] = 8, [6] = 15, [8] = 1, [12] = 6, [14] = 7, [20] = 2, 3, 1};
    expect_dwords(out, expected, ARRAY_SIZE(expected));
}

static void a_recursive_function_knows_its_work_item(void **state)
{
    static const char source[] =
        "uint place(int n) { return n < 2 ? get_global_id(1) * 100 + get_global_size(0) * 10 + "
        "get_local_id(0)"
        "                                 : max(place(n - 1), place(n - 2)); }"
        "kernel void k(global uint *out, int n) { out[get_global_linear_id()] = place(n); }";
    for (const char *const *name = (const char *[]){"virtual:skl", "virtual:tgl", NULL}; *name; name++) {
        rig_open(cm_device_params(.name = *name));
        cm_program *program;
        cm_kernel *kernel;
        cm_surface *out = rig_buffer(32);
        cm_status status = cm_program_create(
            device, cm_program_params(.source = source, .options = "-cl-std=CL2.0"), &program);
        if (status == CM_JIT_COMPILE_FAILURE && strstr(cm_last_error(), "compiler crashed")) {
            print_message("# this compiler cannot build it, as ocloc 22.43 cannot: %s\n", cm_last_error());
            skip();
        }
        assert_ok(status || cm_kernel_create(program, "k", &kernel) || cm_kernel_put_surface(kernel, out));
        rig_put(kernel, 3);
        rig_run(kernel, cm_space_params(.groups = {2, 2}, .group_size = {2, 1}, .offset = {0, 5}));
        expect_dwords(out, (uint32_t[]){540, 541, 540, 541, 640, 641, 640, 641}, 8);
    }
}

/* Some compilers need help with this; see isa_loader/helper_ocloc.c. */
static void fma_computes_every_element_of_a_vector(void **state)
{
    static const char source[] =
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
        "#define TRY(T, at) vstore3(convert_int3(fma(convert_##T##3(v), convert_##T##3(v), (T)n)), at, out)\n"
        "kernel void k(global int *out, int n) {"
        "  int3 v = (int3)(1, 2, 3) + n; TRY(float, 0); TRY(double, 1); TRY(half, 2); }";
    cm_program *program;
    cm_kernel *kernel;
    cm_surface *out = rig_buffer(9 * 4);
    assert_ok(
        cm_program_create(device, cm_program_params(.source = source, .options = "-Werror"), &program) ||
        cm_kernel_create(program, "k", &kernel) || cm_kernel_put_surface(kernel, out));
    rig_put(kernel, 1);
    rig_run(kernel, one_item);
    expect_dwords(out, (uint32_t[]){5, 10, 17, 5, 10, 17, 5, 10, 17}, 9);
}

static void samplers_are_arguments_or_constants(void **state)
{
    cm_kernel *kernel = rig_opencl_kernel(
        "constant sampler_t a = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR, b = CLK_FILTER_LINEAR | "
        "CLK_ADDRESS_CLAMP_TO_EDGE,"
        "  c = CLK_ADDRESS_CLAMP;"
        "kernel void k(read_only image2d_t in, sampler_t s, global int *out) {"
        "  out[0] = read_imagef(in, a, (float2)(1, 0.5f)).x; out[1] = read_imagef(in, b, (float2)(9, "
        "0.5f)).x;"
        "  out[2] = read_imagef(in, c, (float2)(9, 0.5f)).x; out[3] = read_imagef(in, s, (float2)(1.125f, "
        "0.5f)).x;"
        "  out[4] = get_image_channel_order(in) == CLK_R && get_image_channel_data_type(in) == CLK_FLOAT; }");
    struct cm_kernel_info info = {.struct_size = sizeof info};
    struct cm_sampler_params first = {.struct_size = sizeof first}, second = first;
    assert_ok(cm_kernel_get_info(kernel, &info) || cm_kernel_get_constant_sampler(kernel, 0, &first) ||
              cm_kernel_get_constant_sampler(kernel, 1, &second));
    assert_true(info.constant_sampler_count == 2 && first.filter != second.filter &&
                first.address[0] != second.address[0]);
    assert_int_equal(cm_kernel_get_constant_sampler(kernel, 2, &first), CM_INVALID_ARG_INDEX);

    cm_surface *in = rig_image(4, 1, CM_FORMAT_R32F), *out = rig_buffer(20);
    assert_ok(cm_surface_write(in, (float[]){10, 20, 30, 40}, 16, NULL) ||
              cm_kernel_set_surface(kernel, 0, in) || cm_kernel_set_surface(kernel, 2, out));
    const uint32_t expected[] = {
        [CM_ADDRESS_EDGE] = 40, [CM_ADDRESS_BORDER] = 0, [CM_ADDRESS_REPEAT] = 10, [CM_ADDRESS_MIRROR] = 40};
    for (enum cm_address mode = 0; mode < 4; mode++) {
        cm_sampler *sampler;
        assert_ok(
            cm_sampler_create(device, cm_sampler_params(.address = {mode}, .normalized = true), &sampler) ||
            cm_kernel_set_sampler(kernel, 1, sampler) || cm_sampler_destroy(&sampler));
        rig_run(kernel, one_item);
        expect_dwords(out, (uint32_t[]){15, 40, 0, expected[mode], 1}, 5);
    }
}

static void the_table_of_samplers_is_fixed(void **state)
{
    cm_sampler *sampler, *found;
    struct cm_index *index;
    assert_refused(cm_sampler_create(device, cm_sampler_params(.address = {0, 9}), &sampler),
                   CM_INVALID_ARG_VALUE, "address mode");
    for (int i = 0; i < 512; i++)
        assert_ok(cm_sampler_create(device, NULL, &sampler));
    assert_refused(cm_sampler_create(device, NULL, &sampler), CM_EXCEED_SAMPLER_AMOUNT, "512");
    assert_ok(cm_sampler_get_index(sampler, &index) || cm_device_find_sampler(device, index, &found));
    assert_ptr_equal(found, sampler);
    assert_ok(cm_sampler_destroy(&sampler) || cm_sampler_create(device, NULL, &sampler));
}

static void images_come_in_every_shape(void **state)
{
    cm_kernel *kernel =
        rig_opencl_kernel("kernel void k(read_only image1d_t line, read_only image1d_array_t lines, "
                          "read_only image2d_array_t layers,"
                          "              read_only image3d_t volume, global uint *out) {"
                          "  out[0] = read_imageui(line, 3).x; out[1] = read_imageui(lines, (int2)(1, 2)).x;"
                          "  out[2] = read_imageui(layers, (int4)(1, 2, 1, 0)).x; out[3] = "
                          "read_imageui(volume, (int4)(3, 1, 1, 0)).x;"
                          "  out[4] = get_image_array_size(lines); out[5] = get_image_array_size(layers); "
                          "out[6] = get_image_depth(volume); }");
    uint8_t ramp[2][3][4];
    for (size_t i = 0; i < sizeof ramp; i++)
        ramp[i / 12][i / 4 % 3][i % 4] = i;
    cm_surface *flat = rig_image(4, 3, CM_FORMAT_R8_UINT), *deep, *out = rig_buffer(28);
    assert_ok(cm_surface_create(device,
                                cm_surface_params(.type = CM_SURFACE_3D, .width = 4, .height = 3, .depth = 2,
                                                  .format = CM_FORMAT_R8_UINT),
                                &deep));
    assert_ok(cm_surface_write(flat, ramp, sizeof ramp, NULL) ||
              cm_surface_write(deep, ramp, sizeof ramp, NULL));
    assert_refused(cm_kernel_set_surface(kernel, 3, flat), CM_INVALID_ARG_VALUE, "takes a 3D surface");
    for (cm_surface **surface = (cm_surface *[]){flat, flat, deep, deep, out, NULL}; *surface; surface++)
        assert_ok(cm_kernel_put_surface(kernel, *surface));
    rig_run(kernel, one_item);
    expect_dwords(out, (uint32_t[]){3, 9, 21, 19, 3, 2, 2}, 7);
}

static void printed_text_outlives_its_program(void **state)
{
    cm_kernel *kernel =
        rig_opencl_kernel("kernel void k(int n) { printf(\"%d|%-4s|%#x|%5.2f|%c|%lu|%hhu|100%%\\n\", n, "
                          "\"ab\", 255, 2.5f, 'z', 1ul << 40, (uchar)200);"
                          "  printf(\"%v2hld %.1v3hlf %v4hhx %v2hd\\n\", (int2)(n, 4), (float3)(1, 2, 3), "
                          "(uchar4)(1, 2, 254, 4), (short2)(-1, 2)); }");
    rig_put(kernel, -7);
    assert_ok(cm_queue_launch(queue, kernel, one_item, NULL) || cm_kernel_destroy(&kernel));
    char text[128] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    assert_ok(cm_device_flush_print(device, stream) || cm_device_flush_print(device, stream));
    fclose(stream);
    assert_string_equal(text,
                        "-7|ab  |0xff| 2.50|z|1099511627776|200|100%\n-7,4 1.0,2.0,3.0 1,2,fe,4 -1,2\n");
}

static void global_ids_reach_32_bits_and_no_further(void **state)
{
    cm_kernel *kernel =
        rig_opencl_kernel("kernel void k(global ulong *out) { out[get_local_id(1)] = get_global_id(1); }");
    cm_surface *out = rig_buffer(16);
    assert_ok(cm_kernel_put_surface(kernel, out));
    rig_run(kernel, cm_space_params(.groups = {1, 1}, .group_size = {1, 2}, .offset = {0, UINT32_MAX - 1}));
    expect_dwords(out, (uint32_t[]){UINT32_MAX - 1, 0, UINT32_MAX, 0}, 4);

    const struct cm_space_params *beyond =
        cm_space_params(.groups = {1, 1}, .group_size = {1, 2}, .offset = {0, UINT32_MAX});
    assert_refused(cm_queue_launch(queue, kernel, beyond, NULL), CM_INVALID_THREAD_GROUP_SPACE,
                   "along y would reach 4294967296");
}

static void arguments_are_set_by_name(void **state)
{
    cm_kernel *kernel =
        rig_opencl_kernel("kernel void k(int step, global int *out, local int *work, sampler_t how)"
                          "{ *work = step; barrier(CLK_LOCAL_MEM_FENCE); *out = *work; }");
    cm_surface *out = rig_buffer(4);
    cm_sampler *sampler;
    uint32_t index = 9;
    assert_refused(cm_kernel_find_arg(kernel, "ou", &index), CM_INVALID_ARG_INDEX,
                   "it has step, out, work, how");
    assert_int_equal(index, 9);
    assert_refused(cm_kernel_set_surface_by_name(kernel, "step", out), CM_INVALID_ARG_VALUE, "(step)");
    assert_ok(cm_kernel_find_arg(kernel, "work", &index) || cm_sampler_create(device, NULL, &sampler) ||
              cm_kernel_set_sampler_by_name(kernel, "how", sampler) ||
              cm_kernel_set_surface_by_name(kernel, "out", out) ||
              cm_kernel_set_local_by_name(kernel, "work", 4) ||
              cm_kernel_set_arg_by_name(kernel, "step", sizeof(int), &(int){77}));
    assert_int_equal(index, 2);
    rig_run(kernel, one_item);
    assert_int_equal(rig_dword(out, 0), 77);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(a_source_error_names_file_and_line),
        rig_test(a_saved_binary_loads_for_its_platform),
        rig_test(arguments_are_described_and_checked),
        rig_test(kernels_know_their_space),
        rig_test(programs_have_data_and_items_private_memory),
        rig_test(zeroed_variables_lie_apart_from_the_others),
        rig_test(the_payload_points_to_the_programs_data),
        rig_test(the_block_of_implicit_arguments_describes_the_space),
        rig_test(a_recursive_function_knows_its_work_item),
        rig_test(fma_computes_every_element_of_a_vector),
        rig_test(samplers_are_arguments_or_constants),
        rig_test(the_table_of_samplers_is_fixed),
        rig_test(images_come_in_every_shape),
        rig_test(printed_text_outlives_its_program),
        rig_test(global_ids_reach_32_bits_and_no_further),
        rig_test(arguments_are_set_by_name),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
