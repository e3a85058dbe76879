/* Access by address: to SVM buffers, and to an ordinary buffer whose address the host has asked for. */
#include "compiler/cm/harness.h"

#include <math.h>

/* The input is an SVM buffer, which the host fills directly, and the output is not. */
static void compare(cm_device *device, cm_kernel *kernel, void (*expect)(const union block *, union block *),
                    const struct cm_space_params *space)
{
    union block *in, got, want = {0};
    void *memory = NULL;
    cm_surface *input, *output;
    uint64_t seed = 1, address;
    assert_ok(cm_buffer_create_svm(device, sizeof *in, &memory, &input));
    assert_ok(cm_buffer_create(device, sizeof got, &output));
    assert_ok(cm_surface_get_address(output, &address));
    in = memory;
    for (size_t i = 0; i < ARRAY_SIZE(in->u64); i++)
        in->u64[i] = random_next(&seed);
    expect(in, &want);

    assert_ok(cm_kernel_set_arg(kernel, 0, sizeof memory, &memory));
    assert_ok(cm_kernel_set_arg(kernel, 1, sizeof address, &address));
    launch_and_wait(device, kernel, space ? space : cm_space_params(.width = 1, .height = 1));
    assert_ok(cm_surface_read(output, &got, sizeof got, NULL));
    for (size_t i = 0; i < ARRAY_SIZE(got.u32); i++)
        if (got.u32[i] != want.u32[i])
            fail_msg("byte %zu: %#x, but C gives %#x", 4 * i, got.u32[i], want.u32[i]);
    cm_surface_destroy(&input);
    cm_surface_destroy(&output);
}

static void expect_blocks(const union block *in, union block *out)
{
    for (size_t i = 0; i < 88; i++)
        out->u16[i] = in->u16[16 + i] + 1;
    for (size_t i = 0; i < 16; i++)
        out->u8[256 + i] = in->u8[13 + 2 * i];
}

static void copy_scattered(const union block *in, uint8_t *out, size_t bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(out + 2 * bytes * i, in->u8 + 3 * bytes * i, bytes);
}

static void expect_scattered(const union block *in, union block *out)
{
    copy_scattered(in, out->u8, 1, 32);
    copy_scattered(in, out->u8 + 64, 2, 16);
    copy_scattered(in, out->u8 + 128, 4, 4);
    copy_scattered(in, out->u8 + 256, 8, 8);
    copy_scattered(in, out->u8 + 384, 4, 1);
    for (size_t i = 0; i < 8; i++) {
        out->u32[128 + 3 * i] = in->u32[4 * i + 1];
        out->u32[128 + 3 * i + 2] = in->u32[4 * i + 3];
        out->u32[160 + i] = i % 2 ? in->u32[i] : 7;
    }
}

static void expect_atomics(const union block *in, union block *out)
{
    for (size_t i = 0; i < 16; i++) {
        out->u32[i] = in->u32[i] + in->u32[16 + i];
        out->u32[16 + i] = in->u32[16 + i] + 1;
        out->u32[32 + i] = i % 2 ? in->u32[32 + i] : 5;
        out->s32[48 + i] = MIN(in->s32[48 + i], in->s32[i]);
    }
    memcpy(&out->u32[64], in, 256);
    for (int i = 0; i < 8; i++)
        out->f32[128 + i] = i == 5 ? 9 : fmaxf((float)i - 3, 0);
    out->s32[136] = out->s32[138] = -1;
}

static void expect_local_memory(const union block *in, union block *out)
{
    for (size_t i = 0; i < 16; i++)
        out->u32[i] = in->u32[5 + 8 * i];
}

static void blocks(cm_device *device, cm_kernel *kernel)
{
    compare(device, kernel, expect_blocks, NULL);
}

static void scattered(cm_device *device, cm_kernel *kernel)
{
    compare(device, kernel, expect_scattered, NULL);
}

static void atomics(cm_device *device, cm_kernel *kernel)
{
    compare(device, kernel, expect_atomics, NULL);
}

static void local_memory(cm_device *device, cm_kernel *kernel)
{
    compare(device, kernel, expect_local_memory, cm_space_params(.groups = {1}, .group_size = {1}));
}

/* The list goes back and forth between two buffers, of which the kernel is told only one. */
static void list(cm_device *device, cm_kernel *kernel)
{
    enum { NODES = 40 };
    struct node {
        struct node *next;
        uint64_t value;
    } *head = NULL;
    void *pools[2] = {NULL};
    cm_surface *buffers[2], *output;
    uint32_t sums[4];
    for (size_t i = 0; i < 2; i++)
        assert_ok(cm_buffer_create_svm(device, NODES * sizeof *head, &pools[i], &buffers[i]));
    for (uint32_t i = 0; i < NODES; i++) {
        struct node *node = (struct node *)pools[i % 2] + i;
        *node = (struct node){head, i + 1};
        head = node;
    }
    uint64_t address = (uintptr_t)head;
    assert_ok(cm_buffer_create(device, sizeof sums, &output));
    assert_ok(cm_kernel_set_arg(kernel, 0, sizeof address, &address));
    assert_ok(cm_kernel_set_surface(kernel, 1, output));
    launch_and_wait(device, kernel, cm_space_params(.width = 1, .height = 1));
    assert_ok(cm_surface_read(output, sums, sizeof sums, NULL));
    assert_int_equal(sums[0], NODES * (NODES + 1) / 2);
    assert_int_equal(sums[1], NODES);

    /* Now half of the pointers dangle. */
    cm_queue *queue;
    cm_surface_destroy(&buffers[0]);
    assert_ok(cm_device_get_queue(device, 0, &queue));
    assert_ok(cm_queue_launch(queue, kernel, cm_space_params(.width = 1, .height = 1), NULL));
    assert_int_equal(cm_queue_finish(queue, CM_FOREVER), CM_TASK_MEDIA_RESET);
    cm_surface_destroy(&buffers[1]);
    cm_surface_destroy(&output);
}

int main(void)
{
    static const struct kernel_case cases[] = {
        {"blocks", .run = blocks},   {"scattered", .run = scattered},
        {"atomics", .run = atomics}, {"local_memory", .run = local_memory},
        {"list", .run = list},
    };
    return run_kernel_cases("shared_virtual_memory.cm", cases, ARRAY_SIZE(cases));
}
