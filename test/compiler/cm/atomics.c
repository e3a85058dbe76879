/* Plain C for atomics.cm. */
#include "compiler/cm/harness.h"

/* In the order of the rows. */
enum operation {
    ADD,
    SUB,
    REVSUB,
    INC,
    DEC,
    PREDEC,
    UMIN,
    UMAX,
    SMIN,
    SMAX,
    AND,
    OR,
    XOR,
    XCHG,
    CMPXCHG,
    FMIN,
    FMAX,
    FCMPWR,
    OPERATION_COUNT
};
enum { ROW = 32, LANES = 8 };

union dword {
    uint32_t u;
    int32_t s;
    float f;
};

static uint32_t updated(enum operation operation, union dword old, union dword first, union dword second)
{
    switch (operation) {
    case ADD: return old.u + first.u;
    case SUB: return old.u - first.u;
    case REVSUB: return first.u - old.u;
    case INC: return old.u + 1;
    case DEC:
    case PREDEC: return old.u - 1;
    case UMIN: return MIN(old.u, first.u);
    case UMAX: return MAX(old.u, first.u);
    case SMIN: return old.s < first.s ? old.u : first.u;
    case SMAX: return old.s > first.s ? old.u : first.u;
    case AND: return old.u & first.u;
    case OR: return old.u | first.u;
    case XOR: return old.u ^ first.u;
    case CMPXCHG: return old.u == second.u ? first.u : old.u;
    case FMIN: return old.f < first.f ? old.u : first.u;
    case FMAX: return old.f > first.f ? old.u : first.u;
    case FCMPWR: return old.f == second.f ? first.u : old.u;
    default: return first.u;
    }
}

/* Floats for the operations on floats, and in every second lane a comparison that holds. */
static void operands(union block *in, uint64_t *seed)
{
    union block floats;
    exact_floats(&floats, seed);
    for (int i = FMIN * ROW; i < OPERATION_COUNT * ROW; i++)
        in->f32[i] = floats.f32[i];
    for (int row = 0; row < OPERATION_COUNT * ROW; row += ROW)
        for (int lane = 0; lane < LANES; lane += 2)
            in->u32[row + 2 * LANES + lane] = in->u32[row + LANES - 1 - lane];
}

static void every_operation(const union block *in, union block *out)
{
    for (enum operation operation = 0; operation < OPERATION_COUNT; operation++)
        for (int lane = 0; lane < LANES; lane++) {
            int row = (int)operation * ROW, cell = row + LANES - 1 - lane;
            out->u32[cell] =
                updated(operation, (union dword){in->u32[cell]}, (union dword){in->u32[row + LANES + lane]},
                        (union dword){in->u32[row + 2 * LANES + lane]});
            out->u32[row + LANES + lane] = operation == PREDEC ? out->u32[cell] : in->u32[cell];
        }
}

static void masked(const union block *in, union block *out)
{
    for (int lanes = 1, row = 0; lanes <= ROW; lanes *= 2, row += 2 * ROW)
        for (int i = 0; i < lanes; i++) {
            bool is_odd = in->u32[i] & 1;
            out->u32[row + i] = is_odd ? 2 * in->u32[i] : 0;
            out->u32[row + ROW + i] = is_odd ? in->u32[i] : 7;
        }
}

static void colliding(const union block *in, union block *out)
{
    for (int i = 0; i < 16; i++) {
        int bin = in->u8[i] & 3;
        out->u32[bin]++;
        out->u32[4 + bin] += in->u8[i];
        out->u32[8 + bin] = 100 - out->u32[8 + bin];
    }
    out->u32[12] = 5;
    for (int i = 0; i < 8; i++) {
        out->u32[16 + i] = in->u8[i] + 1u;
        out->u32[24 + i] = in->u8[i];
    }
}

#define IMAGE .image = {.format = CM_FORMAT_R32_UINT, .width = ROW, .height = ROW}

int main(void)
{
    static const struct kernel_case cases[] = {
        {"on_buffer", every_operation, operands},
        {"on_image", every_operation, operands, IMAGE},
        {"on_slm", every_operation, operands, .space = {.groups = {1}, .group_size = {1}}},
        {"masked_on_buffer", masked},
        {"masked_on_image", masked, IMAGE},
        {"colliding", colliding},
    };
    return run_kernel_cases("atomics.cm", cases, ARRAY_SIZE(cases));
}
