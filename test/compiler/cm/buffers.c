/* Plain C for buffers.cm. */
#include "compiler/cm/harness.h"

static void blocks(const union block *in, union block *out)
{
    memcpy(out->u8, in->u8 + 32, 208);

    uint32_t *m = out->u32 + 52;
    for (int i = 0; i < 16; i++)
        m[i] = i < 3 ? in->u32[4 + i] : 7;
    for (int i = 0; i < 4; i++)
        m[i / 2 * 8 + 4 + i % 2 * 2] = in->u32[16 + i];

    memcpy(out->u8 + 272, in->u32 + (in->u8[32] & 63), 48);
    for (int i = 0; i < 24; i++)
        out->u16[160 + i] = (uint16_t)(in->u16[6 + i] + 1);

    memcpy(out->u8 + 368, in->u8 + 4080, 16);
    memcpy(out->u8 + 4080, in->u8 + 4080, 16);
}

static void scattered(const union block *in, union block *out)
{
    static const struct {
        size_t bytes, count;
    } kinds[] = {{1, 32}, {1, 2}, {2, 16}, {2, 4}, {4, 8}, {4, 1}, {4, 7}, {8, 8}, {4, 48}};
    for (size_t k = 0; k < ARRAY_SIZE(kinds); k++)
        for (size_t i = 0, bytes = kinds[k].bytes; i < kinds[k].count; i++)
            memcpy(out->u8 + 256 * k + 2 * i * bytes, in->u8 + (3 + in->u8[i]) * bytes, bytes);
}

static void scalars_and_scaled(const union block *in, union block *out)
{
    out->u16[1] = in->u16[5];
    out->u32[1] = in->u32[in->u16[5] & 255];
    out->u8[9] = (uint8_t)(in->u16[5] + 1);
    for (int i = 0; i < 4; i++)
        out->u32[4 + i] = 99;
    for (size_t i = 0; i < 16; i++)
        memcpy(out->u8 + 33 + 5 * i, in->u8 + 1 + in->u8[i], 4);
    memcpy(out->u32 + 32, in->u32 + 1020, 16);
    memcpy(out->u32 + 1022, in->u32 + 1020, 8);
}

static void untyped(const union block *in, union block *out)
{
    for (int i = 0; i < 32; i++) {
        const uint32_t *channels = in->u32 + in->u8[i];
        if (i < 8) {
            out->u32[i] = channels[0];
            out->u32[8 + i] = channels[2];
            out->u32[16 + i] = channels[3];
            out->u32[24 + i] = 5;
        }
        if (i < 16)
            memcpy(&out->u32[32 + 4 * i], channels, 16);
        out->u32[96 + 4 * i] = channels[1];
        out->u32[96 + 4 * i + 3] = channels[2];
    }
}

static void access_odd_lanes(const union block *in, uint32_t *out, int lanes)
{
    for (int i = 0; i < lanes; i++) {
        unsigned place = in->u8[i];
        bool is_active = place & 1;
        out[i] = is_active ? place + 1 : 0;
        out[lanes + i] = is_active ? in->u32[place] + 1 : 0;
        out[2 * lanes + i] = is_active ? in->u16[place] : 1;
        out[3 * lanes + i] = is_active ? in->u32[place] : 2;
        out[4 * lanes + i] = is_active ? in->u32[place + 1] : 2;
    }
}

static void in_simd_control_flow(const union block *in, union block *out)
{
    access_odd_lanes(in, out->u32, 8);
    access_odd_lanes(in, out->u32 + 64, 32);
}

enum { BUFFER_COUNT = 4, DWORDS = 4 };

/* Buffer i holds i + 1, i + 2 and so on. */
static void create_buffers(cm_device *device, cm_surface *buffers[BUFFER_COUNT])
{
    for (uint32_t i = 0; i < BUFFER_COUNT; i++) {
        const uint32_t data[DWORDS] = {i + 1, i + 2, i + 3, i + 4};
        assert_ok(cm_buffer_create(device, sizeof data, &buffers[i]));
        assert_ok(cm_surface_write(buffers[i], data, sizeof data, NULL));
    }
}

/* Runs the kernel, compares the last buffer, and destroys all. */
static void expect_in_last(cm_device *device, cm_kernel *kernel, cm_surface *buffers[BUFFER_COUNT],
                           const uint32_t want[DWORDS])
{
    uint32_t got[DWORDS];
    launch_and_wait(device, kernel, cm_space_params(.width = 1, .height = 1));
    assert_ok(cm_surface_read(buffers[BUFFER_COUNT - 1], got, sizeof got, NULL));
    assert_memory_equal(got, want, sizeof got);
    for (int i = 0; i < BUFFER_COUNT; i++)
        cm_surface_destroy(&buffers[i]);
}

static void static_buffers(cm_device *device, cm_kernel *kernel)
{
    cm_surface *buffers[BUFFER_COUNT];
    create_buffers(device, buffers);
    for (uint32_t i = 0; i < BUFFER_COUNT; i++)
        assert_ok(cm_kernel_set_static_buffer(kernel, i, buffers[i]));
    expect_in_last(device, kernel, buffers, (uint32_t[]){321, 432, 543, 654});
}

static void surface_vector(cm_device *device, cm_kernel *kernel)
{
    cm_surface *buffers[BUFFER_COUNT];
    struct cm_index indices[BUFFER_COUNT], *index;
    create_buffers(device, buffers);
    for (int i = 0; i < BUFFER_COUNT; i++) {
        assert_ok(cm_surface_get_index(buffers[i], &index));
        indices[i] = *index;
    }
    assert_ok(cm_kernel_set_arg(kernel, 0, sizeof indices, indices));
    assert_ok(cm_kernel_set_arg(kernel, 1, sizeof(int32_t), &(int32_t){2}));
    expect_in_last(device, kernel, buffers, (uint32_t[]){123, 2234, 4345, 456});
}

static void sampler_vector(cm_device *device, cm_kernel *kernel)
{
    cm_surface *buffers[BUFFER_COUNT];
    cm_sampler *samplers[2];
    struct cm_index indices[2], *index;
    create_buffers(device, buffers);
    assert_ok(cm_sampler_create(device, cm_sampler_params(.filter = CM_FILTER_NEAREST), &samplers[0]));
    assert_ok(cm_sampler_create(device, cm_sampler_params(.filter = CM_FILTER_LINEAR), &samplers[1]));
    for (int i = 0; i < 2; i++) {
        assert_ok(cm_sampler_get_index(samplers[i], &index));
        indices[i] = *index;
    }
    assert_ok(cm_kernel_set_surface(kernel, 0, buffers[BUFFER_COUNT - 1]));
    assert_ok(cm_kernel_set_arg(kernel, 1, sizeof indices, indices));
    assert_ok(cm_kernel_set_sampler(kernel, 2, samplers[1]));
    assert_ok(cm_kernel_set_arg(kernel, 3, sizeof(int32_t), &(int32_t){1}));
    expect_in_last(device, kernel, buffers, (uint32_t[]){1, 1, 1, 7});
    for (int i = 0; i < 2; i++)
        cm_sampler_destroy(&samplers[i]);
}

int main(void)
{
    static const struct kernel_case cases[] = {
        {"blocks", blocks},
        {"scattered", scattered},
        {"scalars_and_scaled", scalars_and_scaled},
        {"untyped", untyped},
        {"in_simd_control_flow", in_simd_control_flow},
        {"static_buffers", .run = static_buffers},
        {"surface_vector", .run = surface_vector},
        {"sampler_vector", .run = sampler_vector},
    };
    return run_kernel_cases("buffers.cm", cases, ARRAY_SIZE(cases));
}
