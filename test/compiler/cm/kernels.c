/* Plain C for kernels.cm. */
#include "compiler/cm/harness.h"

static const int primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};

static void set(cm_kernel *kernel, uint32_t index, const void *value, size_t size)
{
    assert_ok(cm_kernel_set_arg(kernel, index, size, value));
}

static void arguments(cm_device *device, cm_kernel *kernel)
{
    const struct {
        int8_t shift;
        int16_t taps[3];
        float gain;
        uint16_t bias[4];
        int32_t corners[2][2];
    } settings = {-3, {100, 200, 300}, 2.5f, {1, 2, 3, 60000}, {{1, 20}, {300, 4000}}};
    const int16_t v[3] = {1, 2, -30};
    const uint8_t m[2][20] = {[1][19] = 250};
    const int32_t want[12] = {-5, 40001, 7, -2, 1, 1, -30, 250, 297, 5, 60000, 280};
    int32_t got[12];
    cm_surface *out;
    assert_ok(cm_buffer_create(device, sizeof got, &out));
    assert_ok(cm_kernel_set_surface(kernel, 0, out));
    set(kernel, 1, &(int8_t){-5}, 1);
    set(kernel, 2, &(uint16_t){40001}, 2);
    set(kernel, 3, &(float){1.75f}, 4);
    set(kernel, 4, &(int64_t){-0x1FFFFFFFF}, 8);
    set(kernel, 5, &(bool){true}, 1);
    set(kernel, 6, &(int32_t){1}, 4);
    set(kernel, 7, v, sizeof v);
    set(kernel, 8, m, sizeof m);
    set(kernel, 9, &settings, sizeof settings);
    launch_and_wait(device, kernel, cm_space_params(.width = 1, .height = 1));
    assert_ok(cm_surface_read(out, got, sizeof got, NULL));
    assert_memory_equal(got, want, sizeof want);
    cm_surface_destroy(&out);
}

static void by_value(const union block *in, union block *out)
{
    for (int i = 0; i < 8; i++)
        out->u16[i] = (uint16_t)(in->u16[i] - 2);
}

static void globals(const union block *in, union block *out)
{
    int rows = (in->s32[0] & 3) + 1;
    memcpy(out, primes, sizeof primes);
    for (int i = 0; i < 8 * rows; i++)
        out->s32[i % 8] += (in->s32[i] & 0xFFFF) * (i / 8 + 1);
    out->s32[0] = 10 + rows;
}

static void arrays(const union block *in, union block *out)
{
    int32_t at[8], *counts = out->s32, pairs[4][4], sum = 0;
    for (int i = 0; i < 8; i++)
        at[i] = in->s32[i] & 7;
    counts[0] = 1;
    counts[1] = 2;
    for (int i = 0; i < 8; i++)
        counts[at[i]] += primes[at[7 - i]];
    int32_t old = counts[at[0]];
    counts[at[0]] = counts[at[1]];
    counts[at[1]] = old;
    for (int i = 0; i < 16; i++)
        pairs[i / 4][i % 4] = at[i / 4 + i % 4] + i / 4;
    int32_t added = pairs[at[3] & 3][at[4] & 3];
    pairs[at[2] & 3][1] += added;
    pairs[at[2] & 3][3] += added;
    for (int i = 0; i < at[5]; i++)
        sum += counts[i];
    for (int i = 0; i < 4; i++) {
        out->s32[8 + i] = pairs[at[6] & 3][i];
        out->s32[12 + i] = sum;
    }
}

static void classes(const union block *in, union block *out)
{
    int32_t m[8], *counts = &out->s32[4];
    for (int i = 0; i < 8; i++)
        m[i] = in->s32[i] & 0xFFF;
    for (int i = 0; i < 4; i++)
        out->s32[i] = m[i] * m[7] - m[4 + i];
    counts[2] = 1;
    counts[m[0] % 3]++;
    counts[3] = counts[2];
    counts[m[4] % 3]++;
}

static void habits(const union block *in, union block *out)
{
    const int32_t *first = in->s32;
    int at = first[0] & 7;
    int64_t sum = 0;
    for (int i = 0; i < 8; i++)
        sum += first[i];
    uint32_t word = (in->u32[1] & ~15u) | 3;
    const int32_t want[12] = {2,
                              1,
                              3,
                              -at,
                              first[7],
                              first[7],
                              in->s32[8 + at],
                              (int32_t)(sum >> 32),
                              (int32_t)(word >> 4 & 0xFFF) + (first[1] >> 16),
                              (int32_t)(word >> 8 * (at & 3) & 0xFF),
                              in->s8[4 * at],
                              CLAMP(first[2], 0, 255)};
    memcpy(out, want, sizeof want);
}

int main(void)
{
    static const struct kernel_case cases[] = {
        {"arguments", .run = arguments},
        {"by_value<short, 8, -2>", by_value},
        {"globals", globals},
        {"arrays", arrays},
        {"classes", classes},
        {"habits", habits},
    };
    return run_kernel_cases("kernels.cm", cases, ARRAY_SIZE(cases));
}
