/* exp and log with AVX-512, which has instructions for their range reductions. When rounding to nearest,
 * these give the bits of m_exp2() and m_log2() in vgpu/eu/transcendental.h, and they handle zeros, denormals
 * and infinities at no cost. */
#include "compiler/jit/target/x86/x86.h"

enum {
    LANES = 16,
    MODE_OF_MXCSR = 4, /* the intrinsics' last argument */
};

/* The intrinsics take a mask, and a vector for the lanes that it disables. */
#define UNMASKED(x) LLVMConstNull(LLVMTypeOf(x)), ir_int(LANES, -1), ir_i32(MODE_OF_MXCSR)

/* vreduceps gives x less the nearest whole number, which is 0 for an infinity. vscalefps multiplies by any
 * power of two, and rounds once. */
static ir_ref exp2_of_register(struct float_mode mode, ir_ref x, float_series *series)
{
    enum { NEAREST_WITHOUT_EXCEPTION = 8 };
    ir_ref power = ir_float_like(x, 1);
    if (series) {
        ir_ref fraction =
            ir_intrinsic("x86.avx512.mask.reduce.ps.512", x, ir_i32(NEAREST_WITHOUT_EXCEPTION), UNMASKED(x));
        power = series(mode, fraction);
        x = ir_binary(LLVMFSub, x, fraction);
    }
    return ir_intrinsic("x86.avx512.mask.scalef.ps.512", power, x, UNMASKED(x));
}

/* vgetexpps and vgetmantps split x into 2^exponent * mantissa. Zero and infinity have the mantissa 1, and an
 * infinite exponent. */
static ir_ref log2_of_register(struct float_mode mode, ir_ref x, float_series *series)
{
    enum { FROM_1_TO_2_AND_NAN_IF_NEGATIVE = 0xC };
    const double root_of_two = 0x1.6a09e6p0;
    ir_ref exponent = ir_intrinsic("x86.avx512.mask.getexp.ps.512", x, UNMASKED(x));
    ir_ref mantissa = ir_intrinsic("x86.avx512.mask.getmant.ps.512", x,
                                   ir_i32(FROM_1_TO_2_AND_NAN_IF_NEGATIVE), UNMASKED(x));
    ir_ref is_large = ir_float_compare(OGE, mantissa, ir_float_like(x, root_of_two));
    exponent = ir_select(is_large, ir_binary(LLVMFAdd, exponent, ir_float_like(x, 1)), exponent);
    mantissa = ir_select(is_large, ir_binary(LLVMFMul, mantissa, ir_float_like(x, 0.5)), mantissa);
    ir_ref fraction = ir_binary(LLVMFSub, mantissa, ir_float_like(x, 1));
    return ir_intrinsic("fma", fraction, series(mode, fraction), exponent);
}

static ir_ref for_each_register (ir_ref (*function)(struct float_mode, ir_ref, float_series *),
                                 struct float_mode mode, ir_ref x, float_series * series)
{
    unsigned lanes = ir_lanes(x);
    bool has_instructions = cpu_isa.has_mask_registers && ir_bits(x) == 32 && lanes >= LANES / 2;
    if (!has_instructions || !cpu_runs_in_mode(mode, FLOAT_FMA))
        return NULL;
    ir_ref results[EU_MAX_LANES] = {NULL};
    uint8_t from[EU_MAX_LANES] = {0};
    for (unsigned lane = 0; lane < lanes; lane++) {
        from[lane] = lane % LANES;
        results[lane] = from[lane]
                            ? results[lane - 1]
                            : function(mode, ir_pad(ir_slice(x, lane, MIN(lanes, LANES)), LANES), series);
    }
    return ir_shuffle(results, from, lanes);
}

ir_ref x86_exp2(struct float_mode mode, ir_ref x, float_series *series)
{
    return for_each_register (exp2_of_register, mode, x, series);
}

ir_ref x86_log2(struct float_mode mode, ir_ref x, float_series *series)
{
    return for_each_register (log2_of_register, mode, x, series);
}
