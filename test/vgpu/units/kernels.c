/* The units as OpenCL kernels reach them, on both engines. The interpreter always calls the units; compiled
 * code has its own way for plain images, which must give the same bits. */
#include "support/device_name.h"
#include "support/engines.h"
#include "support/random.h"
#include "support/test.h"
#include "util/macros.h"

#include <cm_rt.h>
#include <math.h>
#include <stdlib.h>

#define assert_done(call) assert_string_equal((call) == CM_SUCCESS ? "" : cm_last_error(), "")

enum {
    WIDTH = 52,
    HEIGHT = 37,
    COLUMNS = 64,
    ROWS = 40,
    ITEMS = COLUMNS * ROWS,
    MAX_IMAGE_BYTES = WIDTH * HEIGHT * 16
};

static const char image_source[] =
    "kernel void k(read_only image2d_t in, write_only image2d_t out, sampler_t sampler, global const uint4 "
    "*noise,\n"
    "              global uint4 *seen)\n"
    "{\n"
    "    int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "    int i = at.y * get_global_size(0) + at.x;\n"
    "    if (at.y == 3 && at.x % 3)\n"
    "        return;\n"
    "    seen[2 * i] = as_uint4(READ(in, at));\n"
    "    seen[2 * i + 1] = as_uint4(READ(in, sampler, as_float2(noise[i].xy)));\n"
    "    WRITE(out, at.y % 4 ? at : (int2)(WIDTH - 1 - at.x, at.y), AS(noise[i].zwxy));\n"
    "}\n";

struct image_case {
    const char *platform;
    enum cm_format format;
    enum cm_tiling tiling;
    char kind; /* f, i or u */
    enum cm_filter filter;
    enum cm_address address;
    bool normalized;
};

struct outcome {
    uint8_t image[MAX_IMAGE_BYTES];
    uint32_t seen[2 * ITEMS][4];
};

static cm_device *open_device(const char *platform, const char *engine)
{
    char name[32];
    cm_device *device;
    snprintf(name, sizeof name, "virtual:%s", platform);
    assert_done(cm_device_create(cm_device_params(.name = device_name(name), .engine = engine), &device));
    return device;
}

static cm_kernel *build(cm_device *device, const char *source, const char *options)
{
    cm_program *program;
    cm_kernel *kernel;
    assert_done(cm_program_create(device, cm_program_params(.source = source, .options = options), &program));
    assert_done(cm_kernel_create(program, "k", &kernel));
    return kernel;
}

static cm_surface *put_surface(cm_device *device, cm_kernel *kernel, const struct cm_surface_params *params,
                               const void *data)
{
    cm_surface *surface;
    assert_done(cm_surface_create(device, params, &surface));
    if (data)
        assert_done(cm_surface_write(surface, data, CM_WHOLE_SIZE, NULL));
    assert_done(cm_kernel_put_surface(kernel, surface));
    return surface;
}

static cm_status try_launch(cm_device *device, cm_kernel *kernel, const struct cm_space_params *space)
{
    cm_queue *queue;
    cm_event *event;
    assert_done(cm_queue_create(device, &queue));
    assert_done(cm_queue_launch(queue, kernel, space, &event));
    return cm_event_wait(event, CM_FOREVER);
}

/* Mostly in and around the image, or around 0 to 1 for a colour; now and then any bits, or a special value.
 */
static float random_float(uint64_t *seed, float extent)
{
    static const float specials[] = {NAN,     INFINITY, -INFINITY, -0.0f, 1e-40f,
                                     -1e-40f, 0.5f,     1,         3e38f, -1e-9f};
    float value = extent * ((float)random_below(seed, 1 << 16) / (1 << 14) - 1.5f);
    if (!random_below(seed, 8))
        random_fill(seed, &value, sizeof value);
    return random_below(seed, 8) ? value : specials[random_below(seed, ARRAY_SIZE(specials))];
}

static void run_image_case(const struct image_case *c, const char *engine, struct outcome *outcome)
{
    static uint8_t pixels[MAX_IMAGE_BYTES];
    static float noise[ITEMS][4];
    uint64_t seed = c->format;
    random_fill(&seed, pixels, sizeof pixels);
    for (size_t i = 0; i < ITEMS; i++)
        for (size_t j = 0; j < 4; j++)
            noise[i][j] = random_float(&seed, j < 2 && !c->normalized ? WIDTH : 1);
    for (size_t i = 0; i < ITEMS && c->kind != 'f'; i++)
        memcpy(&noise[i][2], &(int32_t){(int32_t)random_below(&seed, 600) - 300}, 4);

    char options[128];
    const char *suffix = c->kind == 'u' ? "ui" : c->kind == 'i' ? "i" : "f";
    snprintf(options, sizeof options, "-DREAD=read_image%s -DWRITE=write_image%s -DAS=as_%s4 -DWIDTH=%d",
             suffix, suffix,
             c->kind == 'u'   ? "uint"
             : c->kind == 'i' ? "int"
                              : "float",
             WIDTH);
    cm_device *device = open_device(c->platform, engine);
    cm_kernel *kernel = build(device, image_source, options);
    const struct cm_surface_params *image =
        cm_surface_params(.width = WIDTH, .height = HEIGHT, .format = c->format, .tiling = c->tiling);
    cm_sampler *sampler;
    assert_done(
        cm_sampler_create(device,
                          cm_sampler_params(.filter = c->filter, .address = {c->address},
                                            .normalized = c->normalized, .border.f = {0.25f, -3, 1e-39f, 7}),
                          &sampler));
    put_surface(device, kernel, image, pixels);
    cm_surface *out = put_surface(device, kernel, image, pixels);
    assert_done(cm_kernel_put_sampler(kernel, sampler));
    put_surface(device, kernel, cm_surface_params(.type = CM_SURFACE_BUFFER, .size = sizeof noise), noise);
    cm_surface *seen = put_surface(
        device, kernel, cm_surface_params(.type = CM_SURFACE_BUFFER, .size = sizeof outcome->seen), NULL);
    assert_done(
        try_launch(device, kernel, cm_space_params(.groups = {COLUMNS / 32, ROWS}, .group_size = {32, 1})));
    assert_done(cm_surface_read(out, outcome->image, sizeof outcome->image, NULL));
    assert_done(cm_surface_read(seen, outcome->seen, sizeof outcome->seen, NULL));
    assert_memory_not_equal(outcome->image, pixels, WIDTH);
    cm_device_destroy(&device);
}

static void compiled_image_messages_equal_the_units(void **state)
{
    static const struct image_case cases[] = {
        {"skl", CM_FORMAT_RGBA8, CM_TILING_LINEAR, 'f', CM_FILTER_LINEAR, CM_ADDRESS_EDGE},
        {"skl", CM_FORMAT_BGRA8, CM_TILING_Y, 'f', CM_FILTER_LINEAR, CM_ADDRESS_REPEAT, true},
        {"skl", CM_FORMAT_R8, CM_TILING_Y, 'f', CM_FILTER_LINEAR, CM_ADDRESS_BORDER},
        {"skl", CM_FORMAT_RG8_SNORM, CM_TILING_LINEAR, 'f', CM_FILTER_LINEAR, CM_ADDRESS_MIRROR, true},
        {"skl", CM_FORMAT_RGB10A2, CM_TILING_LINEAR, 'f', CM_FILTER_NEAREST, CM_ADDRESS_BORDER, true},
        {"skl", CM_FORMAT_RGBA32F, CM_TILING_Y, 'f', CM_FILTER_LINEAR, CM_ADDRESS_EDGE},
        {"tgl", CM_FORMAT_RGBA16F, CM_TILING_LINEAR, 'f', CM_FILTER_LINEAR, CM_ADDRESS_BORDER},
        {"bdw", CM_FORMAT_R16, CM_TILING_LINEAR, 'f', CM_FILTER_NEAREST, CM_ADDRESS_REPEAT, true},
        {"skl", CM_FORMAT_RGBA8_UINT, CM_TILING_LINEAR, 'u', CM_FILTER_NEAREST, CM_ADDRESS_BORDER},
        {"icl", CM_FORMAT_RG8_SINT, CM_TILING_Y, 'i', CM_FILTER_NEAREST, CM_ADDRESS_EDGE},
    };
    static struct outcome expected, got;
    require_jit();
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        run_image_case(&cases[i], "interp", &expected);
        run_image_case(&cases[i], "jit", &got);
        if (memcmp(&got, &expected, sizeof got) != 0)
            print_error("%s on %s\n", cm_format_name(cases[i].format), cases[i].platform);
        assert_memory_equal(&got, &expected, sizeof got);
    }
}

static const char block_source[] =
    "kernel __attribute__((intel_reqd_sub_group_size(8)))\n"
    "void k(read_only image2d_t in, write_only image2d_t out, global const uint *from, global uint *to)\n"
    "{\n"
    "    uint2 column = intel_sub_group_block_read2(in, (int2)(-8, 1));\n"
    "    uint4 strided = intel_sub_group_block_read4(from + 3);\n"
    "    intel_sub_group_block_write2(out, (int2)(4, 0), strided.xw);\n"
    "    intel_sub_group_block_write2(to + 4, column + sub_group_reduce_add(get_sub_group_local_id()));\n"
    "}\n";

static void check_blocks(const char *platform, const char *engine)
{
    uint32_t picture[3][8], numbers[40], written[3][8], stored[24];
    random_fill(&(uint64_t){1}, picture, sizeof picture);
    random_fill(&(uint64_t){2}, numbers, sizeof numbers);
    cm_device *device = open_device(platform, engine);
    cm_kernel *kernel = build(device, block_source, NULL);
    const struct cm_surface_params *image =
        cm_surface_params(.width = 8, .height = 3, .format = CM_FORMAT_R32_UINT);
    put_surface(device, kernel, image, picture);
    cm_surface *out = put_surface(device, kernel, image, NULL);
    put_surface(device, kernel, cm_surface_params(.type = CM_SURFACE_BUFFER, .size = sizeof numbers),
                numbers);
    cm_surface *to = put_surface(device, kernel,
                                 cm_surface_params(.type = CM_SURFACE_BUFFER, .size = sizeof stored), NULL);
    assert_done(try_launch(device, kernel, cm_space_params(.groups = {1}, .group_size = {8})));
    assert_done(cm_surface_read(out, written, sizeof written, NULL));
    assert_done(cm_surface_read(to, stored, sizeof stored, NULL));
    for (int y = 0; y < 3; y++)
        for (int x = 0; x < 8; x++)
            assert_int_equal(written[y][x], y < 2 && x ? numbers[3 + 24 * y + x - 1] : 0);
    for (int i = 0; i < 24; i++)
        assert_int_equal(stored[i],
                         i >= 4 && i < 20 ? picture[1 + (i - 4) / 8][MAX((i - 4) % 8 - 2, 0)] + 28 : 0);
    cm_device_destroy(&device);
}

static void sub_groups_read_and_write_blocks(void **state)
{
    const char *const platforms[] = {"bdw", "skl", "icl", "tgl"};
    for (size_t i = 0; i < ARRAY_SIZE(platforms); i++)
        for (size_t engine = 0; engine < CPU_ENGINE_COUNT; engine++)
            check_blocks(platforms[i], cpu_engines[engine]);
}

static void a_fault_names_its_source_line(void **state)
{
    const char *source = "kernel void k(global ulong *pointers)\n"
                         "{\n"
                         "    pointers[1] = get_global_id(0);\n"
                         "    *(global int *)(pointers[0] + 64) = 1;\n"
                         "    pointers[2] = 3;\n"
                         "}\n";
    for (size_t i = 0; i < CPU_ENGINE_COUNT; i++) {
        cm_device *device = open_device("skl", cpu_engines[i]);
        cm_kernel *kernel = build(device, source, "-g");
        put_surface(device, kernel, cm_surface_params(.type = CM_SURFACE_BUFFER, .size = 64), NULL);
        assert_int_equal(try_launch(device, kernel, cm_space_params(.groups = {1}, .group_size = {1})),
                         CM_TASK_MEDIA_RESET);
        assert_contains(cm_last_error(), "(<source>:4): scattered write");
        assert_contains(cm_last_error(), "address 0x40 is in no buffer");
        cm_device_destroy(&device);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compiled_image_messages_equal_the_units),
        cmocka_unit_test(sub_groups_read_and_write_blocks),
        cmocka_unit_test(a_fault_names_its_source_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
