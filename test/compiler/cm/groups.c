/* Plain C for groups.cm. */
#include "compiler/cm/harness.h"

enum { GROUP_THREADS = 4, THREADS = 2 * GROUP_THREADS };

#define TWO_GROUPS .space = {.groups = {2}, .group_size = {GROUP_THREADS}}

static size_t previous(size_t thread)
{
    return thread % GROUP_THREADS ? thread - 1 : thread + GROUP_THREADS - 1;
}

static void group_ids(const union block *in, union block *out)
{
    for (uint8_t thread = 0; thread < 12 * 8; thread++) {
        const uint8_t local = thread % 12, group = thread / 12;
        const uint8_t ids[4][4] = {{local % 3, local / 3 % 2, local / 6},
                                   {3, 2, 2},
                                   {group % 2, group / 2 % 2, group / 4},
                                   {2, 2, 2}};
        const uint16_t linear[8] = {local, 12, group, 8, thread, 12 * 8, ids[0][1], ids[2][2]};
        uint8_t *record = out->u8 + (size_t)32 * thread;
        memcpy(record, ids, sizeof ids);
        memcpy(record + sizeof ids, linear, sizeof linear);
    }
}

static void space_ids(cm_device *device, cm_kernel *kernel)
{
    const uint32_t want[] = {1000, 1001, 1002, 1010, 1011, 1012, 1100, 1101, 1102, 1110, 1111, 1112};
    uint32_t got[ARRAY_SIZE(want)];
    cm_surface *out;
    cm_space *space;
    assert_ok(cm_buffer_create(device, sizeof got, &out));
    assert_ok(cm_space_create(device, cm_space_params(.width = 3, .height = 2), &space));
    assert_ok(cm_space_set_colors(space, 2));
    assert_ok(cm_kernel_set_space(kernel, space));
    assert_ok(cm_kernel_set_surface(kernel, 0, out));
    launch_and_wait(device, kernel, NULL);
    assert_ok(cm_surface_read(out, got, sizeof got, NULL));
    assert_memory_equal(got, want, sizeof want);
    cm_space_destroy(&space);
    cm_surface_destroy(&out);
}

static void scattered(const union block *in, union block *out)
{
    for (size_t thread = 0; thread < THREADS; thread++) {
        const uint8_t *from = in->u8 + 32 * previous(thread);
        uint8_t *to = out->u8 + 96 * thread;
        for (int i = 0; i < 32; i++) {
            to[i] = from[31 - i];
            to[32 + i] = i & 2 ? from[i] : 0;
            to[64 + i] = from[i];
        }
    }
}

static void channels(const union block *in, union block *out)
{
    for (size_t thread = 0; thread < THREADS; thread++) {
        const uint32_t *from = in->u32 + 64 * previous(thread);
        uint32_t *to = out->u32 + 64 * thread;
        for (int i = 0; i < 16; i++) {
            to[i] = from[i] + 1;
            to[16 + i] = from[48 + i];
            to[32 + i] = from[i / 8 * 16 + i % 8];
            to[48 + i] = 6;
        }
    }
}

static void blocks(const union block *in, union block *out)
{
    for (size_t thread = 0; thread < THREADS; thread++) {
        const uint8_t *from = in->u8 + 208 * previous(thread);
        memcpy(out->u8 + 240 * thread, from, 208);
        memcpy(out->u8 + 240 * thread + 208, from + 12, 28);
        for (size_t i = 0; i < GROUP_THREADS; i++)
            out->u32[60 * thread + 59] += in->u8[208 * (thread - thread % GROUP_THREADS + i)];
    }
}

static void loaded(const union block *in, union block *out)
{
    memcpy(out->u8, in->u8 + 4, (size_t)448 * THREADS);
}

static void through_buffer(const union block *in, union block *out)
{
    for (size_t thread = 0; thread < THREADS; thread++) {
        memcpy(out->u8 + 16 * thread, in->u8 + 16 * thread, 16);
        memcpy(out->u8 + 128 + 16 * thread, in->u8 + 16 * previous(thread), 16);
    }
}

int main(void)
{
    static const struct kernel_case cases[] = {
        {"group_ids", group_ids, .space = {.groups = {2, 2, 2}, .group_size = {3, 2, 2}}},
        {"space_ids", .run = space_ids},
        {"scattered", scattered, TWO_GROUPS},
        {"channels", channels, TWO_GROUPS},
        {"blocks", blocks, TWO_GROUPS},
        {"loaded", loaded, TWO_GROUPS},
        {"through_buffer", through_buffer, TWO_GROUPS},
    };
    return run_kernel_cases("groups.cm", cases, ARRAY_SIZE(cases));
}
