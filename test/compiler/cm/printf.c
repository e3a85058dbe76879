/* printf and cm_assert, against the C library's printf. */
#include "compiler/cm/harness.h"

#include <stdlib.h>

enum { WIDTH = 9, HEIGHT = 5, RECORD_BYTES = 160 + 2 * 32 };

static char *flush_text(cm_device *device)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    assert_ok(cm_device_flush_print(device, stream));
    fclose(stream);
    return text;
}

static void formats(cm_device *device, cm_kernel *kernel)
{
    const int32_t seven = 7;
    const float third = 1.0f / 3;
    const long long large = 0x123456789ABC;
    assert_ok(cm_device_enable_print(device, 0));
    assert_ok(cm_kernel_set_arg(kernel, 0, sizeof seven, &seven));
    assert_ok(cm_kernel_set_arg(kernel, 1, sizeof third, &third));
    assert_ok(cm_kernel_set_arg(kernel, 2, sizeof large, &large));
    launch_and_wait(device, kernel, cm_space_params(.width = 1, .height = 1));

    char want[512], *got = flush_text(device);
    snprintf(want, sizeof want,
             "ok -7 249 -7 0xfff9 1 1%%\n"
             "%lld %llx %.3f %g %e|%*d|%-6.2s|\n"
             "first even\nlast odd\n"
             "\n-bytes\nbytes %d\n"
             "printf.cm:101: assertion failed: seven < 0\n"
             "printf.cm:104: assertion failed: v > 0\n",
             -large, large, third, 7.0, 4.2, seven, seven, "text", 160 + 8 * 32);
    assert_string_equal(got, want);
    free(got);
}

static char *run_threads(cm_device *device, cm_kernel *kernel)
{
    static const union block zeros;
    union block after;
    cm_surface *bystander;
    assert_ok(cm_buffer_create(device, sizeof after, &bystander));
    assert_ok(cm_kernel_set_surface(kernel, 0, bystander));
    launch_and_wait(device, kernel, cm_space_params(.width = WIDTH, .height = HEIGHT));
    assert_ok(cm_surface_read(bystander, &after, sizeof after, NULL));
    assert_memory_equal(&after, &zeros, sizeof after);
    cm_surface_destroy(&bystander);
    return flush_text(device);
}

static size_t count_positions(const char *text)
{
    size_t count = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        char line[32];
        snprintf(line, sizeof line, "(%d, %d)\n", i % WIDTH, i / WIDTH);
        count += strstr(text, line) != NULL;
    }
    return count;
}

static void without_a_buffer_and_with_a_small_one(cm_device *device, cm_kernel *kernel)
{
    char *text = run_threads(device, kernel);
    assert_string_equal(text, "");
    free(text);

    assert_ok(cm_device_enable_print(device, 32 + 3 * RECORD_BYTES + 100));
    text = run_threads(device, kernel);
    assert_int_equal(count_positions(text), 3);
    assert_non_null(strstr(text, "text was lost"));
    free(text);
}

static void threads(cm_device *device, cm_kernel *kernel)
{
    assert_ok(cm_device_enable_print(device, 0));
    char *text = run_threads(device, kernel);
    assert_int_equal(count_positions(text), WIDTH * HEIGHT);
    assert_int_equal(strlen(text), strlen("(0, 0)\n") * WIDTH * HEIGHT);
    free(text);

    struct cm_device_info info = {.struct_size = sizeof info};
    assert_ok(cm_device_get_info(device, &info));
    run_on_new_device(cm_device_params(.name = info.name, .engine = info.engine), kernel,
                      without_a_buffer_and_with_a_small_one);
}

int main(void)
{
    static const struct kernel_case cases[] = {{"formats", .run = formats}, {"threads", .run = threads}};
    return run_kernel_cases("printf.cm", cases, ARRAY_SIZE(cases));
}
