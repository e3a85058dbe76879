/* NVIDIA's assembler takes what `cmrt inspect --ptx` prints. CM_TEST_FULL adds the other platforms' kernels
 * to Gen9's, and the few large ones, which take most of the time. */
#include "support/corpus.h"
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { LARGE_KERNEL_BYTES = 20000 };

static void extract_kernels(void)
{
    corpus_require();
    shell("test -d k || cmrt extract libmfxhw64.so.1 k");
}

static void ptx_is_printed_without_a_gpu(void **state)
{
    extract_kernels();
    assert_contains(shell("CUDA_VISIBLE_DEVICES= cmrt inspect k/fcopy_gen9.isa MbCopyFieLd --ptx"),
                    ".target sm_90");
    assert_string_equal(shell("cmrt inspect k/fcopy_gen9.isa MbCopyFieLd --ptx --json | jq -r "
                              "'.kernels[0].ptx' | grep -c '\\.entry'"),
                        "1\n");
    shell_fails(2, "exclude each other", "cmrt inspect k/fcopy_gen9.isa --ptx --disassemble");
}

/* With all its lanes in one CUDA thread, such a kernel is some forty times as slow. */
static void plain_opencl_spreads_over_cuda_threads(void **state)
{
    shell_require_compiler();
    const char *threads = shell("for platform in bdw skl icl tgl; do for kernel in neighbours divided; do"
                                "  CM_DEVICE=virtual:$platform cmrt inspect '%s' $kernel --ptx;"
                                "done; done | grep -cE 'threads for each Gen thread: (8|16|32)(, sliced)?$'",
                                ADDRESSING_PATH);
    assert_string_equal(threads, "8\n");
}

static void sub_group_functions_become_shuffles_and_votes(void **state)
{
    shell_require_compiler();
    shell("cat > sum.cl << 'END'\n"
          "kernel void sum(global int *x) {\n"
          "    size_t i = get_global_id(0);\n"
          "    if (x[i] > 9)\n"
          "        x[i] = sub_group_reduce_add(x[i]);\n"
          "}\n"
          "END");
    for (const char *const *platform = (const char *[]){"skl", "tgl", NULL}; *platform; platform++) {
        const char *ptx = shell("CM_DEVICE=virtual:%s cmrt inspect sum.cl --ptx", *platform);
        assert_contains(ptx, ", in lockstep\n");
        assert_contains(ptx, "shfl.sync");
        assert_contains(ptx, "vote.sync");
        /* Gen12's threads end with a fence, which is slow on this GPU and orders nothing. */
        assert_null(strstr(ptx, "membar.gl"));
    }
}

/* PTX would assemble without any of these, and versions of LLVM differ in how they are asked for. */
static void ptx_keeps_its_promises_with_any_llvm(void **state)
{
    shell_require_compiler();
    shell("cat > mixed.cl << 'END'\n"
          "#pragma OPENCL FP_CONTRACT OFF\n"
          "kernel void mixed(global float *x, global int *count) {\n"
          "    size_t i = get_global_id(0);\n"
          "    x[i] = x[i] * x[i + 64] + x[i + 128];\n"
          "    barrier(CLK_GLOBAL_MEM_FENCE);\n"
          "    atomic_add(count, native_sqrt(x[i ^ 1]));\n"
          "}\n"
          "END\n"
          "cmrt inspect mixed.cl --ptx > mixed.ptx");
    /* A later version would need a later driver. */
    assert_string_equal(shell("grep '^.version' mixed.ptx"), ".version 7.8\n");
    /* Without the limit, the driver may give a thread more registers than a whole block can have. */
    shell("grep -q '^.maxntid' mixed.ptx");
    /* The threads of a warp may reach a barrier at different times, which the aligned forms forbid. */
    shell("grep -qE 'barrier(.cta)?.sync\\s' mixed.ptx");
    /* The driver may fuse a multiplication and an addition unless they name their rounding. */
    shell("grep -q 'mul.rn.*f32' mixed.ptx && ! grep -E '(add|sub|mul)(.ftz)?.f32|.approx|.full' mixed.ptx");
    /* Only threads of the GPU share an atomic. */
    shell("grep -q 'atom.*add' mixed.ptx && ! grep 'atom.*\\.sys' mixed.ptx");
}

static void only_kernels_that_use_it_carry_the_vme_unit(void **state)
{
    shell_require_cm_compiler();
    extract_kernels();
    shell("cat > either.cm << 'END'\n"
          "#include <cm/cm.h>\n"
          "_GENX_MAIN_ void either(vector<SurfaceIndex, 2> surfaces) {\n"
          "    vector<uint, 8> zeros = 0;\n"
          "    write(surfaces(get_thread_origin_x()), 0, zeros);\n"
          "}\n"
          "END\n"
          "cmrt inspect either.cm --ptx > either.ptx");
    shell("grep -q jit_send_dynamic either.ptx && ! grep vme_ either.ptx");
    shell("cmrt inspect k/me_gen9.isa MeP16_1MV_MRE --ptx | grep -c vme_search");
}

static void every_way_of_addressing_compiles(void **state)
{
    shell_require_compiler();
    const char *counts =
        shell("grep -c 'KERNEL([a-z_]*)$' '%s'; cmrt inspect '%s' --ptx | grep -c '\\.entry'",
              ADDRESSING_PATH, ADDRESSING_PATH);
    char *second;
    unsigned long kernels = strtoul(counts, &second, 10);
    assert_int_equal(strtoul(second, NULL, 10), kernels);
}

static void every_corpus_kernel_assembles(void **state)
{
    shell_require("ptxas");
    extract_kernels();
    /* The kernels of motion estimation share most of their PTX, and the encoder's take half a minute each. */
    const bool is_full = getenv("CM_TEST_FULL");
    const char *left_out = is_full ? "^$" : " (MeP.*(bi|8x8)|EncMB)";
    const char *count =
        shell("for file in k/*%s.isa; do cmrt inspect $file --json |"
              "  jq -r \".kernels[] | select(.binaries[0].size < %d) | \\\"$file \\(.name)\\\"\";"
              "done | grep -Ev '%s' > list;"
              "xargs -a list -L 1 -P $(nproc) '%s'; wc -l < list",
              is_full ? "" : "_gen9", is_full ? INT_MAX : LARGE_KERNEL_BYTES, left_out, ASSEMBLE_PATH);
    assert_in_range(strtoul(count, NULL, 10), is_full ? 39 : 21, 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ptx_is_printed_without_a_gpu),
        cmocka_unit_test(plain_opencl_spreads_over_cuda_threads),
        cmocka_unit_test(sub_group_functions_become_shuffles_and_votes),
        cmocka_unit_test(ptx_keeps_its_promises_with_any_llvm),
        cmocka_unit_test(only_kernels_that_use_it_carry_the_vme_unit),
        cmocka_unit_test(every_way_of_addressing_compiles),
        cmocka_unit_test(every_corpus_kernel_assembles),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
