/* The CM language's functions of floats, against the C library. */
#include "compiler/cm/harness.h"

#include <fenv.h>
#include <float.h>
#include <math.h>

enum { N = 16, HALF = 512 };

/* Element i of the result or the operand that has this number. */
#define RESULT(number) out->f32[(size_t)(number)*N + i]
#define OPERAND(number) in->f32[(size_t)(number)*N + i]

static float clamp(float value, float most)
{
    return value > 0 ? fminf(value, most) : 0;
}

static void basic(const union block *in, union block *out)
{
    for (size_t i = 0; i < N; i++) {
        float a = OPERAND(0), b = OPERAND(1);
        RESULT(0) = fabsf(a);
        RESULT(1) = clamp(a + b, 1);
        RESULT(2) = truncf(clamp(a * b, 255));
        RESULT(3) = fminf(a, 3);
        RESULT(4) = fmaxf(a, b);
        RESULT(5) = RESULT(10) = floorf(a);
        RESULT(6) = (float)(int)ceilf(a);
        RESULT(7) = clamp(rintf(a), 255);
        RESULT(8) = truncf(a);
        RESULT(9) = a - floorf(a);
        RESULT(11) = ceilf(a);
        RESULT(12) = (float)((int)a + (int)b) * 0x1p24f;
    }
}

static void products(const union block *in, union block *out)
{
    const float *c = &in->f32[(size_t)2 * N];
    for (size_t i = 0; i < N; i++) {
        const float *a = &in->f32[i / 4 * 4], *b = a + N;
        RESULT(0) = a[0] * b[0] + a[1] * b[1];
        RESULT(1) = RESULT(0) + a[2] * b[2];
        RESULT(2) = RESULT(1) + a[3] * b[3];
        RESULT(3) = RESULT(1) + b[3];
        RESULT(4) = c[0] * OPERAND(0) + c[3];
        RESULT(5) = c[0] * OPERAND(0) + c[1] * OPERAND(1) + c[3];
        RESULT(6) = OPERAND(0) * c[i] + OPERAND(1) * (1 - c[i]);
    }
    for (size_t i = 0; i < 4; i++)
        RESULT(7) = clamp((in->f32[1] + in->f32[4] + in->f32[7] + in->f32[10]) / 2, 1);
}

static void math_unit(const union block *in, union block *out)
{
    for (size_t i = 0; i < N; i++) {
        float a = OPERAND(0) / 8, positive = fabsf(a) + 0.25f;
        RESULT(0) = 1 / positive;
        RESULT(1) = sqrtf(positive);
        RESULT(2) = clamp(1 / sqrtf(positive), 1);
        RESULT(3) = log2f(positive);
        RESULT(4) = exp2f(a);
        RESULT(5) = powf(positive, 1.5f);
        RESULT(6) = RESULT(8) = sinf(a);
        RESULT(7) = RESULT(9) = cosf(a);
        RESULT(10) = truncf(fabsf(a));
        RESULT(11) = i ? 0 : exp2f(a);
    }
}

/* The first operands lie mostly from -1 to 1, and the second from -16 to 16. */
static void points(union block *in, uint64_t *seed)
{
    static const float special[] = {0.0f, -0.0f, 1, -1, 0x1.fffffep-1f, 1e-9f, -3, INFINITY, -INFINITY, NAN};
    for (size_t i = 0; i < ARRAY_SIZE(in->f32); i++) {
        float any = (float)(int32_t)random_next(seed) * 0x1p-31f;
        in->f32[i] = !random_below(seed, 4) ? special[random_below(seed, ARRAY_SIZE(special))]
                     : i < HALF             ? any
                                            : ldexpf(any, 4 - (int)random_below(seed, 8));
    }
}

static void angles(const union block *in, union block *out)
{
    enum { COUNT = 128 };
    for (size_t i = 0; i < COUNT; i++) {
        double y = in->f32[i], x = in->f32[HALF + i];
        const double results[] = {asin(y), acos(y), atan(x), atan2(y, x), tanh(x), tanh(y)};
        for (size_t k = 0; k < ARRAY_SIZE(results); k++)
            out->f32[k * COUNT + i] = (float)results[k] * 0x1p60f;
    }
}

/* A quarter of an angle is less than 1, so the tolerance is absolute. */
static void rough_angles(const union block *in, union block *out)
{
    for (size_t i = 0; i < HALF; i++)
        out->f32[i] = atan2f(in->f32[i], in->f32[HALF + i]) / 4;
}

/* Any bits at all, with many denormals, many operands of like size, and some exact quotients. */
static void any_floats(union block *in, uint64_t *seed)
{
    static const float special[] = {0.0f, -0.0f, INFINITY, -INFINITY, FLT_MAX, FLT_MIN, 4, -2, 9};
    for (size_t i = 0; i < ARRAY_SIZE(in->f32); i++)
        switch (random_below(seed, 8)) {
        case 0: in->f32[i] = special[random_below(seed, ARRAY_SIZE(special))]; break;
        case 1: in->u32[i] &= 0x81FFFFFF; break;
        case 2:
        case 3:
        case 4: in->u32[i] = (in->u32[i] & 0x83FFFFFF) | 0x40000000; break;
        default: break;
        }
}

static void choices_by_sign(const union block *in, union block *out)
{
    for (size_t i = 0; i < N; i++) {
        float a = OPERAND(0), b = OPERAND(1);
        out->f32[i] = a + b > 0 ? a : b;
        out->f32[N + i] = a - b > 0 ? b : a;
        out->f32[2 * (size_t)N + i] = a * b <= 0 ? a : b;
    }
}

static float one_nan(float value)
{
    return isnan(value) ? NAN : value;
}

/* The operands are volatile, or the compiler might compute before the mode is set. */
static void exact_in_mode(const volatile union block *in, volatile union block *out, int mode)
{
    enum { COUNT = 256 };
    fesetround(mode);
    for (size_t i = 0; i < COUNT; i++) {
        float a = in->f32[i], b = in->f32[HALF + i];
        const float results[] = {a / b, sqrtf(a), fmodf(a, b), a + b};
        for (size_t k = 0; k < ARRAY_SIZE(results); k++)
            out->f32[k * COUNT + i] = one_nan(results[k]);
    }
    fesetround(FE_TONEAREST);
}

static void exact_to_nearest(const union block *in, union block *out)
{
    exact_in_mode(in, out, FE_TONEAREST);
}

static void exact_downward(const union block *in, union block *out)
{
    exact_in_mode(in, out, FE_DOWNWARD);
}

static float flushed(float value, bool flushes)
{
    return flushes && fabsf(value) < FLT_MIN ? copysignf(0, value) : value;
}

static void multiply(const volatile union block *in, volatile union block *out, int mode, bool flushes)
{
    fesetround(mode);
    for (size_t i = 0; i < HALF; i++)
        out->f32[i] =
            one_nan(flushed(flushed(in->f32[i], flushes) * flushed(in->f32[HALF + i], flushes), flushes));
    fesetround(FE_TONEAREST);
}

static void upward(const union block *in, union block *out)
{
    multiply(in, out, FE_UPWARD, false);
}

static void flushing(const union block *in, union block *out)
{
    multiply(in, out, FE_TOWARDZERO, true);
}

static void flushed_quotients(const union block *in, union block *out)
{
    const volatile float *operands = in->f32;
    volatile float *results = out->f32;
    fesetround(FE_TOWARDZERO);
    for (size_t i = 0; i < HALF; i++)
        results[i] = one_nan(flushed(flushed(operands[i], true) / flushed(operands[HALF + i], true), true));
    fesetround(FE_TONEAREST);
}

/* No NaNs. Some quotients are exact, and many overflow or underflow. */
static void any_doubles(union block *in, uint64_t *seed)
{
    static const double special[] = {0, -0.0, 1, -3, 4, INFINITY, DBL_MAX, -DBL_MAX, DBL_MIN, DBL_TRUE_MIN};
    for (size_t i = 0; i < ARRAY_SIZE(in->f64); i++) {
        double fraction = ldexp(random_below(seed, UINT32_MAX), -31) / 3 - 0.3;
        const double kinds[] = {special[random_below(seed, ARRAY_SIZE(special))], fraction,
                                ldexp(fraction, (int)random_below(seed, 2090) - 1070),
                                ldexp(fraction, (int)random_below(seed, 200) - 1074)};
        in->f64[i] = kinds[random_below(seed, ARRAY_SIZE(kinds))];
    }
}

static void doubles_upward(const union block *in, union block *out)
{
    enum { COUNT = ARRAY_SIZE(in->f64) / 2 };
    const volatile double *operands = in->f64;
    volatile double *results = out->f64;
    fesetround(FE_UPWARD);
    for (size_t i = 0; i < COUNT; i++) {
        double quotient = operands[i] / operands[COUNT + i];
        results[i] = isnan(quotient) ? 0.5 : quotient;
        results[COUNT + i] = sqrt(fabs(operands[i]));
    }
    fesetround(FE_TONEAREST);
}

static void doubles(const union block *in, union block *out)
{
    double(*results)[N] = (double(*)[N])out->f64;
    results[4][1] = INFINITY;
    for (size_t i = 0; i < 8; i++) {
        double a = OPERAND(0), b = OPERAND(1) + 0.0625;
        results[0][i] = a / b;
        results[1][i] = sqrt(fabs(a));
        results[2][i] = clamp((float)(a + b), 1);
        results[3][i] = fmax(a * b, a);
        results[4][0] += a;
        results[4][1] = fmin(results[4][1], a);
    }
}

int main(void)
{
    /* With a tolerance, the sign of a zero does not count. */
    static const struct kernel_case cases[] = {
        {"basic", basic, exact_floats},
        {"products", products, exact_floats, .tolerance = DBL_MIN},
        {"math_unit", math_unit, exact_floats, .tolerance = 1e-6},
        {"angles", angles, points, .tolerance = 3e-7},
        {"rough_angles", rough_angles, points, .tolerance = 0.006 / 4},
        {"choices_by_sign", choices_by_sign, exact_floats},
        {"exact<1216>", exact_to_nearest, any_floats},
        {"exact<160>", exact_downward, any_floats},
        {"flushed_quotients", flushed_quotients, any_floats},
        {"upward", upward, any_floats},
        {"flushing", flushing, any_floats},
        {"doubles_upward", doubles_upward, any_doubles, .not_on = "icl tgl"},
        {"doubles", doubles, exact_floats, .not_on = "icl tgl"},
    };
    return run_kernel_cases("float_functions.cm", cases, ARRAY_SIZE(cases));
}
