/* What is closest to the hardware: raw messages, and the thread's own registers. */
#include "compiler/cm/harness.h"

enum { GROUPS = 3 };

static void raw_sends(const union block *in, union block *out)
{
    const uint32_t *data = in->u32 + 12;
    for (size_t i = 0; i < 8; i++) {
        out->u32[i] = data[8 + i];
        out->u32[8 + i] = data[i];
        out->u32[16 + i] = data[i] & 1 ? in->u32[2 * i] : 5;
    }
    for (size_t i = 0; i < 16; i++)
        out->u32[32 + i] = data[i] & 2 ? data[i] : 0;
}

static void thread_state(const union block *in, union block *out)
{
    for (size_t group = 0; group < GROUPS; group++)
        memcpy(&out->u32[4 * group], (uint32_t[]){true, true, (uint32_t)group, 1}, 4 * sizeof(uint32_t));
}

int main(void)
{
    static const struct kernel_case cases[] = {
        {"raw_sends", raw_sends},
        {"thread_state", thread_state, .space = {.groups = {GROUPS}, .group_size = {1}}},
    };
    return run_kernel_cases("hardware.cm", cases, ARRAY_SIZE(cases));
}
