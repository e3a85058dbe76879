/* Plain C for control_flow.cm. SIMD control flow is checked lane by lane. */
#include "compiler/cm/harness.h"

static void scalar_statements(const union block *in, union block *out)
{
    uint32_t v[8];
    memcpy(v, in, sizeof v);
    for (int i = 1; i < 4; i++)
        v[i] += v[i - 1];
    for (uint32_t i = 0; i < (v[4] & 7) && (i == 2 || v[i]); i++)
        v[5] += i == 2 ? 0 : v[i] >> 4;
    uint32_t choice = v[6] & 7;
    for (int i = 0; choice == 0 && i < 8; i++)
        v[i] = ~v[i];
    v[0] = choice == 1 ? 1 : v[0];
    v[1] = choice == 1 || choice == 2 ? 2 : v[1];
    v[2] = choice == 3 ? 3 : v[2];
    while (choice <= 3 && v[7] > 1000)
        v[7] /= 7;
    if (choice != 5)
        memcpy(out, v, sizeof v);
}

static void dense_switch(const union block *in, union block *out)
{
    for (uint32_t i = 0; i < 8; i++)
        for (uint32_t k = 0; k < 8; k++) {
            uint32_t choice = in->u32[i] % 6, element = in->u32[k];
            if (choice == 0)
                out->u32[8 * i + k] = element;
            if (choice == 1)
                out->u32[64 + k] = element ^ i;
            if (choice == 1 || choice == 2)
                out->u32[128 + 8 * i + k] = element + 2;
            if (choice == 4)
                out->u32[192 + k] = element * i;
            if (choice != 3)
                out->u32[256 + 8 * i + k] = ~element;
        }
}

static void conditional_copies(const union block *in, union block *out)
{
    const uint32_t *a = in->u32, *b = a + 8;
    uint32_t(*m)[8] = memcpy(out, in, 128);
    bool first = m[2][0] & 1, second = m[2][1] & 1;
    for (int i = 0; i < 8; i++) {
        m[0][i] = first ? b[i] : a[i];
        m[1][i] = second ? a[i] + 1 : b[i] ^ 3;
    }
    for (int i = 0; i < 8; i++)
        m[i / 2][6 + i % 2] = first ? 5 : second ? a[i] : b[i];
    for (int i = 47; i >= 0; i--)
        out->u16[16 + i] = second ? out->u16[i] : 9;
}

static void simd_if(const union block *in, union block *out, int lanes)
{
    int32_t *a = memcpy(out, in, 256), *b = a + 32, *taken = b + 32;
    /* The scalar condition is read after the first branch has run in all lanes. */
    bool third_holds = lanes == 32 && a[31] & 4 ? true : b[31] & 1;
    for (int i = 0; i < lanes; i++) {
        if (a[i] & 4) {
            taken[0] |= b[i] < 0;
            a[i] = b[i] < 0 ? a[i] ^ b[i] : a[i] >> 1;
            b[i] = 1;
        } else if (b[i] > a[i]) {
            a[i] = b[i] & 1 ? 7 : a[i];
            taken[1] |= b[i] < 0;
        } else if (third_holds) {
            b[i] = a[i];
        } else {
            taken[2] = 1;
            a[i] = 3;
        }
        b[i] = (int32_t)((uint32_t)b[i] + 1);
    }
}

static void simd_loop(const union block *in, union block *out, int lanes)
{
    /* A bit for each iteration in which any lane got to the scalar statement. */
    uint32_t reached[2] = {0};
    memcpy(out, in, 32);
    for (int i = 0; i < lanes; i++) {
        unsigned n = in->u16[i] & 31, sum = 0, iteration = 0;
        do {
            n++;
            iteration++;
            if (n % 4 != 1) {
                if (n % 11 == 0)
                    break;
                if (n & 1)
                    continue;
                reached[0] |= 1u << iteration;
            }
            reached[1] |= 1u << iteration;
            unsigned rest = n;
            do {
                sum += rest;
                rest >>= 1;
            } while (rest != 5 && rest > 2);
            sum += 100;
        } while (n < 20);
        out->u16[i] = (uint16_t)(sum + 1);
    }
    out->s32[8] = __builtin_popcount(reached[0]);
    out->s32[9] = __builtin_popcount(reached[1]);
}

#define WITH_LANES(function, lanes)                                         \
    static void function##_##lanes(const union block *in, union block *out) \
    {                                                                       \
        function(in, out, lanes);                                           \
    }
WITH_LANES(simd_if, 2)
WITH_LANES(simd_if, 8)
WITH_LANES(simd_if, 32)
WITH_LANES(simd_loop, 4)
WITH_LANES(simd_loop, 16)

int main(void)
{
    static const struct kernel_case cases[] = {
        {"scalar_statements", scalar_statements},
        {"dense_switch", dense_switch},
        {"conditional_copies", conditional_copies},
        {"simd_if<2>", simd_if_2},
        {"simd_if<8>", simd_if_8},
        {"simd_if<32>", simd_if_32},
        {"simd_loop<4>", simd_loop_4},
        {"simd_loop<16>", simd_loop_16},
    };
    return run_kernel_cases("control_flow.cm", cases, ARRAY_SIZE(cases));
}
