/* cmrt as a script would use it: every command but `filter`. */
#include "support/cisa_writer.h"
#include "support/corpus.h"
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"
#include "util/file.h"

#define FRAME "2d:32x16:nv12"
#define COPY_FIELD "cmrt run k/fcopy_gen9.isa MbCopyFieLd --threads 2x1 "

static int set_up(void **state)
{
    return folder_enter(state) || shell_try("head -c 768 /dev/urandom > frame")->status;
}

static void extract_kernels(void)
{
    corpus_require();
    shell("test -d k || cmrt extract libmfxhw64.so.1 k");
}

static void every_command_has_help_with_examples(void **state)
{
    assert_string_equal(shell("cmrt --version"), "cmrt 2.0.0\n");
    shell("commands=$(cmrt --help | sed -n '/^Commands:/,/^$/s/^  \\([a-z-]*\\) .*/\\1/p');"
          "test $(wc -w <<< $commands) -ge 5; cmrt --manual > manual;"
          "for c in $commands; do cmrt $c --help > help; grep -A3 Examples: help | grep \"cmrt $c\";"
          "grep \"^.SS $c\" manual; done");
}

static void wrong_usage_is_status_2(void **state)
{
    static const char *const cases[][2] = {
        {"frob", "no command \"frob\""},
        {"devices extra", "unexpected argument \"extra\""},
        {"devices --threads 1x1", "no option --threads"},
        {"devices --jobs", "--jobs needs a value"},
        {"devices --jobs 0", "--jobs: \"0\""},
        {"devices --engine fast", "\"fast\" is not jit, baseline, interp or cuda"},
        {"devices --device virtual:xe", "\"virtual:xe\" is not /dev/dri/renderDN"},
        {"devices --check=1", "--check takes no value"},
        {"extract one", "too few arguments"},
        {"build k.cl", "-o FILE"},
        {"build k.isa -o k", "is not source"},
        {"build k.cl -o k --platform xe", "\"xe\" is not one of bdw"},
        {"inspect p -o k", "no option -o"},
        {"run p k", "give a space"},
        {"run p k --threads 4", "--threads: \"4\""},
        {"run p k --threads 1x1 --groups 1", "cannot go with"},
        {"run p k --groups 1x1x1x1 --group-size 1", "--groups"},
        {"run p k --threads 1x1 --dependency spiral", "spiral"},
        {"run p k --threads 1x1 u8:256", "argument 0 (u8:256)"},
        {"run p k --threads 1x1 u8:1 u32:-1", "argument 1 (u32:-1)"},
        {"run p k --threads 1x1 f32:1e40", "fits f32"},
        {"run p k --threads 1x1 hex:abc", "pairs"},
        {"run p k --threads 1x1 2d:8x8:nv13", "\"nv13\" is not a format"},
        {"run p k --threads 1x1 buffer:8,in=a,in=b", "one file each"},
        {"run p k --threads 1x1 sampler:linear", "a sampler is"},
        {"run p k --threads 1x1 $'7\\n'", "must begin with"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        shell_fails(2, cases[i][1], "cmrt %s", cases[i][0]);
    assert_int_equal(shell_try("cmrt")->status, 2);
}

static void devices_lists_the_virtual_ones(void **state)
{
    assert_contains(shell("cmrt devices"), "virtual:icl");
    assert_string_equal(
        shell("CM_DEVICE=virtual:tgl cmrt devices --json | jq -r '.devices[] | select(.default).name'"),
        "virtual:tgl\n");
    shell_fails(1, "not a GPU", "CM_DEVICE=/dev/null cmrt devices > list");
    shell("grep virtual:icl list");
}

static void an_unusable_gpu_is_listed_with_the_reason(void **state)
{
#define DENIED                                                                                  \
    "LD_PRELOAD=./denied.so ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 CM_OCLOC=none " \
    "CM_LIBIGC=none CM_MFX_LIBRARY=none "
    const char reason[] = "cannot open the device /dev/dri/renderD191: Permission denied; join the group";
    /* The build folder's path may have a space, at which LD_PRELOAD would split. */
    shell("ln -sf '" DENIED_NODE "' denied.so");
    assert_contains(shell(DENIED "cmrt devices | grep '^not usable'"), reason);
    assert_contains(shell(DENIED "cmrt devices --json | jq -r '.unusable_gpus[] | select(.name == "
                                 "\"/dev/dri/renderD191\").reason'"),
                    reason);
    assert_contains(shell(DENIED "cmrt selftest --engine interp | grep '^not tested'"), reason);
}

static void extract_writes_each_distinct_program(void **state)
{
    corpus_require();
    assert_string_equal(
        shell("cmrt extract libmfxhw64.so.1 'a \"b/c' --json | jq -r '.[].path' | xargs -d'\\n' ls | wc -l"),
        "34\n");
    assert_string_equal(shell("stat -c %%s 'a \"b/c/sd_gen9.isa'"), "109275\n");
    shell_fails(1, "no CISA program", "cmrt extract frame none");
    shell_fails(1, "No such file", "cmrt extract missing none");
    shell("test ! -e none");
}

static void extract_keeps_a_kernels_name_out_of_the_path(void **state)
{
    size_t size;
    uint8_t *bytes = cisa_write(3, 6, &(struct cisa_kernel){"../up"}, 1, &size);
    assert_true(file_store("sly", bytes, size, &(struct error){0}));
    free(bytes);
    assert_string_equal(shell("cmrt extract sly inside --engine interp > /dev/null; ls inside"),
                        "___up_visa.isa\n");
}

static void inspect_shows_arguments_platforms_and_code(void **state)
{
    extract_kernels();
    assert_string_equal(shell("cmrt inspect k/fcopy_gen12lp.isa --json | "
                              "jq -c '.kernels[] | [.name, .binaries[].platform, .arguments[].kind]'"),
                        "[\"MbCopyFieLd\",\"tgl\",\"surface\",\"surface\",\"value\"]\n");
    assert_contains(shell("cmrt inspect k/histogram_gen9.isa HistogramSLMFrame"), "local_bytes   4096");
    assert_contains(shell("cmrt inspect --disassemble k/fcopy_gen9.isa MbCopyFieLd"), "EOT");
    shell_fails(1, "no kernel named other", "cmrt inspect k/fcopy_gen9.isa other");
    shell_fails(1, "truncated", "cmrt inspect <(head -c 5000 k/fcopy_gen9.isa)");
}

static void inspect_shows_the_code_that_would_run(void **state)
{
    static const uint8_t gen8[16] = {0x7E}, gen9[32] = {0x7E, [16] = 0x7E}; /* nop */
    size_t size;
    uint8_t *bytes = cisa_write(
        3, 6, &(struct cisa_kernel){"k", .binaries = {{3, gen8, sizeof gen8}, {5, gen9, sizeof gen9}}}, 1,
        &size);
    assert_true(file_store("two.isa", bytes, size, &(struct error){0}));
    free(bytes);
    assert_string_equal(shell("for p in skl bdw tgl; do CM_ENGINE=none CM_DEVICE=virtual:$p "
                              "cmrt inspect two.isa --disassemble | grep -c nop; done"),
                        "2\n1\n1\n");
    shell_fails(1, "no code for tgl", "cmrt inspect two.isa --disassemble --device virtual:tgl");
}

static void run_reads_and_writes_files(void **state)
{
    extract_kernels();
    /* Modes 0 and 3 copy one field each. */
    shell(COPY_FIELD FRAME ",in=frame '" FRAME ",out=a, b' u32:0;" COPY_FIELD
                           "2D:32X16:NV12,in=<(cat frame) '" FRAME
                           ",out=a, b,in=a, b' --engine interp hex:03000000; cmp frame 'a, b'");
}

static void run_reads_and_writes_the_standard_streams(void **state)
{
    extract_kernels();
    shell("for out in - /dev/stdout; do " COPY_FIELD FRAME ",in=-,out=$out " FRAME
          " u32:0 < frame; done > both;"
          "cat frame frame | cmp - both");
}

static void run_shows_what_a_failed_kernel_printed(void **state)
{
    shell_require_compiler();
    shell("echo 'kernel void k(ulong at) { printf(\"at %%lu\\n\", at); *(global int *)at = 1; }' > wild.cl");
    shell_fails(
        1, "in no buffer",
        "cmrt run wild.cl k --groups 1 --group-size 1 u64:64 --device virtual --engine interp > text");
    assert_string_equal(shell("cat text"), "at 64\n");
}

static void run_lets_a_cm_kernel_sample_and_print(void **state)
{
    shell_require_compiler();
    shell("printf '\\0\\63\\146\\231\\314\\377\\0\\0' > ramp;"
          "echo '#include <cm/cm.h>\n_GENX_MAIN_ void k(SurfaceIndex image, SamplerIndex sampler) {"
          "vector<float, 16> red; sample16(red, CM_R_ENABLE, image, sampler, 0.25f); printf(\"%%.2f\", "
          "red(0)); }' > k.cm");
    assert_string_equal(shell("cmrt run k.cm k --threads 1x1 --device virtual --engine interp "
                              "2d:8x1:r8,sampled,in=ramp sampler:linear,clamp,normalized"),
                        "0.30");
}

/* The earlier frame has the picture 3 rows higher. The scaler, at a step of one pixel, copies. */
static void run_passes_the_media_units_surfaces_and_an_address(void **state)
{
    static const char source[] =
        "_GENX_MAIN_ void k(SurfaceIndex frames, SurfaceIndex image, SamplerIndex scaler, svmptr_t out) {"
        "    matrix<uchar, 4, 32> in = 0; matrix<uchar, 2, 32> path = 0; matrix<uchar, 7, 32> found;"
        "    VME_SET_UNIInput_SrcY(in, 16); VME_SET_UNIInput_MaxNumMVs(in, 32);"
        "    VME_SET_UNIInput_RefW(in, 32); VME_SET_UNIInput_RefH(in, 32);"
        "    VME_SET_UNIInput_LenSP(in, 2); VME_SET_UNIInput_MaxNumSU(in, 2);"
        "    vector<short, 2> corner = {0, -4};"
        "    run_vme_ime(in, path, VME_STREAM_DISABLE, VME_SEARCH_SINGLE_REF_SINGLE_REC_SINGLE_START,"
        "                frames, corner, 0, 0, found);"
        "    printf(\"%d\", VME_Input_G1(found, short, 1, 1));"
        "    vector<uchar, 64> pixels;"
        "    float step = 1.f / 32;"
        "    cm_avs_sampler(pixels, CM_G_ENABLE, image, scaler, 0, 0, step, step, 0, 0, 0, CM_8_FULL);"
        "    cm_svm_block_write(out, pixels.select<16>());"
        "}";
    shell_require_compiler();
    shell("head -c 1120 /dev/urandom > noise; head -c 1024 noise > now; tail -c 1024 noise > before;"
          "echo '%s' > k.cm",
          source);
    assert_string_equal(shell("cmrt run k.cm k --threads 1x1 --device virtual:tgl --engine interp "
                              "vme:32x32:y8,in=now,forward=before 2d:32x32:y8,scaled,in=now sampler:scaler "
                              "buffer:16,out=row; head -c 16 now | cmp - row"),
                        "-12");
}

static void run_takes_unoptimized_kernels_that_share_a_function(void **state)
{
    shell_require_compiler();
    assert_string_equal(
        shell("printf 'kernel void k%%d(global char *p) { *p = %%d; barrier(CLK_GLOBAL_MEM_FENCE); }' 1 65 2 "
              "66 > two.cl;"
              "cmrt run two.cl k2 --groups 1 --group-size 1 buffer:1,out=- --options -cl-opt-disable"),
        "B");
}

static void build_writes_a_zebin_that_runs_without_a_compiler(void **state)
{
    shell_require_compiler();
    shell("echo 'kernel void k(global char *p) { *p = N; }' > 'a b.CL';"
          "cmrt build 'a b.CL' -o k.bin --platform TGL --options -DN=65");
    assert_string_equal(shell("CM_OCLOC=missing.so cmrt run k.bin k --groups 1 --group-size 1 buffer:1,out=- "
                              "--device virtual:tgl"),
                        "A");
    shell("cp k.bin before.bin");
    assert_contains(shell_try("cmrt build 'a b.CL' -o k.bin")->err, "undeclared identifier 'N'");
    shell("cmp k.bin before.bin");
}

static void run_picks_the_programs_platform(void **state)
{
    extract_kernels();
    const char *line = "cmrt run k/fcopy_gen12lp.isa MbCopyFieLd --threads 2x1 " FRAME " " FRAME " u32:0";
    shell_fails(1, "tgl", "%s --device virtual:skl --options nojitter", line);
    if (!*shell("cmrt devices | grep /dev/dri || true"))
        assert_string_equal(shell("%s --json | jq -r .device", line), "virtual:tgl\n");
}

static void run_repeats(void **state)
{
    extract_kernels();
    /* The histogram adds to its buffer: four runs of 256 black pixels. */
    shell("cmrt run k/histogram_gen9.isa HistogramSLMFrame --groups 2 --group-size 4 --repeat 3 2d:32x8:a8 "
          "buffer:1024,out=counts u32:1 u32:1 u32:0 u32:0 > times; grep -E '^median_ms=[0-9.]+$' times;"
          "grep -E '^min_ms=[0-9.]+$' times; test $(od -An -N4 -tu4 counts) = 1024");
}

static void a_failed_run_names_the_cause_and_writes_nothing(void **state)
{
    extract_kernels();
    static const char *const cases[][2] = {
        {FRAME " " FRAME ",out=kept", "takes 3 arguments, but got 2"},
        {FRAME " " FRAME ",out=kept u16:0", "argument 2 (u16:0)"},
        {"u32:1 " FRAME ",out=kept u32:0", "takes a buffer or 2D surface here"},
        {FRAME ",in=kept " FRAME ",out=kept u32:0", "kept has 4 bytes, but the surface takes 768"},
        {FRAME ",out=kept " FRAME ",out=missing/file u32:0", "cannot write missing/file"},
        {"2d:16385x2:a8 " FRAME ",out=kept u32:0", "16384"},
    };
    shell("echo old > kept");
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        shell_fails(1, cases[i][1], COPY_FIELD "%s", cases[i][0]);
    shell_fails(1, "Other", "cmrt run k/fcopy_gen9.isa Other --threads 1x1");
    shell_fails(1, "neither a CISA file nor a zebin", "cmrt run kept k --threads 1x1");
    assert_string_equal(shell("cat kept"), "old\n");
}

static void selftest_passes_on_each_platform(void **state)
{
    corpus_require();
    assert_string_equal(shell("for p in skl glk bdw icl tgl; do cmrt selftest --device virtual:$p --json |"
                              "jq '[.checks[] | select(.result == \"passed\")] | length'; done"),
                        "31\n31\n30\n30\n30\n");
    assert_contains(shell("CM_MFX_LIBRARY=missing cmrt selftest"), "26 passed, 0 failed, 7 skipped");
    shell_fails(1, "self-test failed", "CM_MFX_LIBRARY=frame cmrt selftest");
}

static void run_keeps_text_out_of_the_data_on_standard_output(void **state)
{
    shell_require_compiler();
    shell("echo 'kernel void k(global char *p) { *p = 65; printf(\"hello\"); }' > talk.cl");
    static const char *const ways[] = {"- --repeat 1", "- --json", "/dev/fd/3 --repeat 1 3>&1"};
    for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
        const struct shell_result *result = shell_try(
            "cmrt run talk.cl k --groups 1 --group-size 1 --device virtual --engine interp buffer:1,out=%s",
            ways[i]);
        assert_string_equal(result->out, "A");
        assert_contains(result->err, "hello");
        assert_contains(result->err, "median_ms");
    }
}

/* Copies the command's output through a small pipe that does not block, and starts only when that is full.
 * Its input does not block either, and comes late. */
#define THROUGH_SLOW_PIPES                                                                                \
    "python3 -c 'import fcntl, os, select, subprocess as s, sys, time\n"                                  \
    "(source, feed), (drain, sink) = os.pipe(), os.pipe(); fcntl.fcntl(sink, fcntl.F_SETPIPE_SZ, 4096)\n" \
    "os.set_blocking(source, False); os.set_blocking(sink, False)\n"                                      \
    "p = s.Popen(sys.argv[1:], stdin=source, stdout=sink); time.sleep(0.1)\n"                             \
    "s.Popen(\"cat\", stdout=feed); os.close(feed)\n"                                                     \
    "while select.select([], [sink], [], 0)[1] and p.poll() is None: time.sleep(0.01)\n"                  \
    "os.close(sink); s.run(\"cat\", stdin=drain); sys.exit(p.wait())' "

static void the_standard_streams_need_not_block(void **state)
{
    extract_kernels();
    static const char *const commands[] = {
        "cmrt inspect k/sd_gen9.isa --disassemble",
        COPY_FIELD "--engine interp --device virtual 2d:512x512:nv12,out=- " FRAME " u32:0",
        "cmrt filter denoise --strength 0 --engine interp --device virtual --quiet",
    };
    shell("{ echo 'YUV4MPEG2 W1280 H720 F25:1 C420'; echo FRAME; head -c 1382400 /dev/zero; } > clip");
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
        shell(THROUGH_SLOW_PIPES "%s < clip > slow; %s < clip | cmp - slow", commands[i], commands[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_has_help_with_examples),
        cmocka_unit_test(wrong_usage_is_status_2),
        cmocka_unit_test(devices_lists_the_virtual_ones),
        cmocka_unit_test(an_unusable_gpu_is_listed_with_the_reason),
        cmocka_unit_test(extract_writes_each_distinct_program),
        cmocka_unit_test(extract_keeps_a_kernels_name_out_of_the_path),
        cmocka_unit_test(inspect_shows_arguments_platforms_and_code),
        cmocka_unit_test(inspect_shows_the_code_that_would_run),
        cmocka_unit_test(run_reads_and_writes_files),
        cmocka_unit_test(run_reads_and_writes_the_standard_streams),
        cmocka_unit_test(run_shows_what_a_failed_kernel_printed),
        cmocka_unit_test(run_lets_a_cm_kernel_sample_and_print),
        cmocka_unit_test(run_passes_the_media_units_surfaces_and_an_address),
        cmocka_unit_test(run_takes_unoptimized_kernels_that_share_a_function),
        cmocka_unit_test(build_writes_a_zebin_that_runs_without_a_compiler),
        cmocka_unit_test(run_picks_the_programs_platform),
        cmocka_unit_test(run_repeats),
        cmocka_unit_test(a_failed_run_names_the_cause_and_writes_nothing),
        cmocka_unit_test(selftest_passes_on_each_platform),
        cmocka_unit_test(run_keeps_text_out_of_the_data_on_standard_output),
        cmocka_unit_test(the_standard_streams_need_not_block),
    };
    return cmocka_run_group_tests(tests, set_up, folder_leave);
}
