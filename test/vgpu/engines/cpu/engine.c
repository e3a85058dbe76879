/* The JIT as a user meets it: when it compiles, which instructions it may use, and what a profiler sees. */
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"

#include <stdbool.h>

#define FILL                                  \
    "cmrt run --engine jit '" TEST_KERNEL_DIR \
    "/fill.isa' fill --threads 4x1 buffer:%u,out=filled u32:%u u32:4"

/* Every kind of operation that an older CPU has no instruction for, on lanes that lie anywhere. */
static const char mixed_source[] =
    "__kernel void mixed(__global const uchar *in, __global float4 *out, __global half *halves)\n"
    "{\n"
    "    int x = get_global_id(0);\n"
    "    float a = in[x * 2 / 3] / 7.0f - in[in[clamp(x - 1, 0, 63)]];\n"
    "    out[x] = (float4)(fma(a, a, 0.3f), floor(a) + rint(a * 3), native_exp2(a / 50), (x + 900) / (in[x] "
    "+ 1));\n"
    "    vstore_half(a + vload_half(x, halves), x, halves);\n"
    "}\n";

/* Runs `fill`, checks its result, and returns whether it had to be compiled. */
static bool fill_compiles(unsigned bytes, unsigned value)
{
    shell("rm -f dump.*; CM_CACHE_DIR=\"$PWD/cache\" CM_JIT_DUMP=dump " FILL, bytes, value);
    assert_int_equal(strtoul(shell("od -An -tu4 -N4 filled"), NULL, 10), value);
    return !access("dump.o", F_OK);
}

static void a_kernel_is_compiled_once(void **state)
{
    assert_true(fill_compiles(256, 7));
    assert_false(fill_compiles(256, 7));
    assert_false(fill_compiles(4096, 9));
}

static void a_damaged_cache_is_compiled_anew(void **state)
{
    fill_compiles(256, 7);
    shell("find cache -type f -size +200c -exec dd if=/dev/urandom of={} bs=1 seek=180 count=16 conv=notrunc "
          "status=none ';'");
    assert_true(fill_compiles(256, 8));
    assert_false(fill_compiles(256, 8));
}

static const struct shell_result *run_mixed(const char *settings, const char *name)
{
    return shell_try("%s cmrt run mixed.cl mixed --groups 2 --group-size 32 buffer:256,in=input "
                     "buffer:1024,out=%s.floats buffer:128,out=%s.halves",
                     settings, name, name);
}

static void every_level_gives_the_interpreters_bits(void **state)
{
    static const struct {
        const char *level, *absent; /* a register that the level lacks */
    } levels[] = {{"x86-64", "ymm"}, {"X86-64-V2", "ymm"}, {"x86-64-v3", "zmm"}};
    shell_require_compiler();
    shell_require("objdump");
    shell("cat > mixed.cl <<'END'\n%sEND\nseq 7919 7919 999999 > numbers; head -c 256 numbers > input",
          mixed_source);
    assert_int_equal(run_mixed("CM_ENGINE=interp", "want")->status, 0);
    for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
        char settings[128];
        snprintf(settings, sizeof settings, "CM_ENGINE=jit CM_CPU=%s CM_CACHE_MB=0 CM_JIT_DUMP=dump",
                 levels[i].level);
        const struct shell_result *result = run_mixed(settings, "got");
        if (strstr(result->err, "this CPU has only"))
            continue;
        assert_string_equal(result->err, "");
        shell("cmp want.floats got.floats; cmp want.halves got.halves");
        shell("objdump -d dump.o > listing; grep -q xmm listing; ! grep -q %s listing", levels[i].absent);
    }
}

/* jit/fast_paths compares the results, which would also be right if these rules never applied. */
static void loops_are_fused_and_halves_paired(void **state)
{
    shell_require_compiler();
    if (!__builtin_cpu_supports("avx512bw")) {
        print_message("# the rules are for vectors that fill at most one register, which needs AVX-512\n");
        skip();
    }
    shell("cat > rules.cl <<'END'\n"
          "__attribute__((intel_reqd_sub_group_size(16))) kernel void orbit(global uchar *out, int n) {"
          "  int x = get_global_id(0), i = 0; if (x >= n) return;"
          "  for (float z = x * 0.01f; i < n && z < 9; i++) z = (z * z + 0.1f) * z - 0.2f;"
          "  out[x] = i; }\n"
          "kernel void mean(global uchar *out, int n) {"
          "  int x = get_global_id(0); if (x < n) out[x] = rhadd(out[x], out[x + n]); }\nEND");
    shell("for name in orbit mean; do CM_ENGINE=jit CM_CACHE_MB=0 CM_JIT_DUMP=$name cmrt run rules.cl $name "
          "--groups 4 --group-size 32 buffer:256 int:128; done; "
          "grep -q @run_ahead orbit.built.ll; grep -q 'store <32 x i8>' mean.ll");
}

/* Unoptimised, its 64-bit sums leave zeros in the accumulator that come from before the barriers. */
static void unoptimised_code_with_barriers(void **state)
{
    shell_require_compiler();
    shell("cat > count.cl <<'END'\n"
          "kernel void count(global const int *in, global uint *out) {\n"
          "    local uint bins[17];\n"
          "    int item = get_local_id(0), value = in[get_global_id(0)];\n"
          "    if (item < 17) bins[item] = 0;\n"
          "    barrier(CLK_LOCAL_MEM_FENCE);\n"
          "    atomic_inc(bins + (uint)value %% 17);\n"
          "    barrier(CLK_LOCAL_MEM_FENCE);\n"
          "    if (item < 17) atomic_add(out + item, bins[item]);\n"
          "}\nEND\n"
          "cmrt run count.cl count --groups 5 --group-size 37 buffer:740 buffer:68,out=bins "
          "--device virtual:tgl --options -cl-opt-disable");
    assert_int_equal(strtoul(shell("od -An -tu4 -N4 bins"), NULL, 10), 5 * 37);
}

/* Intel's compiler keeps the comparison's flags in a general register across the barriers, and restores them
 * for the last line. */
static void flags_that_are_saved_across_barriers(void **state)
{
    shell_require_compiler();
    shell("cat > below.cl <<'END'\n"
          "__attribute__((intel_reqd_sub_group_size(32)))\n"
          "kernel void below(global const uchar *in, global int *out, uint limit) {\n"
          "    local uint counts[32];\n"
          "    int x = get_global_id(0), item = get_local_id(1) * 32 + get_local_id(0), turns = 1;\n"
          "    int is_below = limit > (uint)x;\n"
          "    for (int i = item; i < 32; i += 32) counts[i] = 5;\n"
          "    barrier(CLK_LOCAL_MEM_FENCE);\n"
          "    atomic_sub(counts + 1, 1);\n"
          "    barrier(CLK_LOCAL_MEM_FENCE);\n"
          "    for (int i = 1; i < clamp((int)limit - item, 0, 7); i++)\n"
          "        turns += ((in[x] & 4 ? 1 : x - i) + 128u) >> 23;\n"
          "    out[x] = clamp((in[x] >= turns) + sub_sat((short)is_below, (short)x), 0, 65535) + is_below;\n"
          "}\nEND\n"
          "cmrt run below.cl below --groups 2 --group-size 32 buffer:64 buffer:256,out=sums u32:32 "
          "--device virtual:skl --engine jit");
    assert_string_equal(shell("od -An -td4 -v -w4 sums | uniq -c | xargs"), "1 2 31 1 32 0\n");
}

static void an_unknown_level_is_refused(void **state)
{
    shell_fails(1, "x86-64-v3 (AVX2)", "CM_CPU=pentium " FILL, 256, 1);
}

static void a_profiler_gets_the_kernels_name(void **state)
{
    assert_contains(
        shell("CM_PERF_MAP=1 " FILL " & wait $!; cat /tmp/perf-$!.map; rm /tmp/perf-$!.map", 256, 1),
        " gen:fill\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_is_compiled_once),
        cmocka_unit_test(a_damaged_cache_is_compiled_anew),
        cmocka_unit_test(every_level_gives_the_interpreters_bits),
        cmocka_unit_test(loops_are_fused_and_halves_paired),
        cmocka_unit_test(unoptimised_code_with_barriers),
        cmocka_unit_test(flags_that_are_saved_across_barriers),
        cmocka_unit_test(an_unknown_level_is_refused),
        cmocka_unit_test(a_profiler_gets_the_kernels_name),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
