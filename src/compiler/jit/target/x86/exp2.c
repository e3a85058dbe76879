/* 2^x with AVX-512, which has an instruction for each half of the range reduction: vreduceps gives x less the
 * nearest whole number, and vscalefps multiplies by any power of two, rounding once. When rounding to
 * nearest, that gives the bits of m_exp2() in vgpu/eu/transcendental.h. It needs no clamp, since the fraction
 * of an infinity is 0 (Intel's SDM, volume 2, VREDUCEPS and VSCALEFPS). */
#include "compiler/jit/target/x86/x86.h"
#include "compiler/jit/values/floating.h"

enum {
    LANES = 16,
    NEAREST_WITHOUT_EXCEPTION = 8, /* vreduceps' immediate */
    MODE_OF_MXCSR = 4,             /* the intrinsics' last argument */
};

static ir_ref exp2_of_register(struct float_mode mode, ir_ref x, exp2_series *series)
{
    ir_ref all = ir_int(LANES, -1), unused = LLVMConstNull(LLVMTypeOf(x)), power = ir_float_like(x, 1);
    if (series) {
        ir_ref fraction = ir_intrinsic("x86.avx512.mask.reduce.ps.512", x, ir_i32(NEAREST_WITHOUT_EXCEPTION),
                                       unused, all, ir_i32(MODE_OF_MXCSR));
        power = series(mode, fraction);
        x = ir_binary(LLVMFSub, x, fraction);
    }
    return ir_intrinsic("x86.avx512.mask.scalef.ps.512", power, x, unused, all, ir_i32(MODE_OF_MXCSR));
}

ir_ref x86_exp2(struct float_mode mode, ir_ref x, exp2_series *series)
{
    unsigned lanes = ir_lanes(x);
    bool has_instructions = cpu_isa.has_mask_registers && ir_bits(x) == 32 && lanes >= LANES / 2;
    if (!has_instructions || !cpu_runs_in_mode(mode, FLOAT_FMA))
        return NULL;
    ir_ref results[EU_MAX_LANES] = {NULL};
    uint8_t from[EU_MAX_LANES] = {0};
    for (unsigned lane = 0; lane < lanes; lane++) {
        from[lane] = lane % LANES;
        results[lane] =
            from[lane] ? results[lane - 1]
                       : exp2_of_register(mode, ir_pad(ir_slice(x, lane, MIN(lanes, LANES)), LANES), series);
    }
    return ir_shuffle(results, from, lanes);
}
