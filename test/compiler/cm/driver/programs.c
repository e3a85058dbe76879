/* What a CM build gives, and what it depends on. */
#include "cm_rt.h"
#include "isa_loader/cisa_bundle.h"
#include "source.h"

#include <sys/resource.h>

/* Its arguments, and the list of kernels, differ between platforms. */
static const char per_platform[] =
    CM_HEADER "#ifdef CM_GEN12\n"
              "_GENX_MAIN_ void newest() {}\n"
              "#define WIDTH 8\n"
              "#else\n"
              "#define WIDTH 4\n"
              "#endif\n"
              "_GENX_MAIN_ void tell(vector<int, WIDTH> v, SurfaceIndex out) {\n"
              "    write(out, 0, vector<int, 4>(CM_GENX + v(WIDTH - 1)));\n"
              "}\n";

static void one_file_serves_every_platform_without_a_compiler(void **state)
{
    require_tools();
    save("k.CPP", per_platform);
    assert_string_equal(shell("CM_DEVICE=/dev/null cmrt build k.CPP -o all.isa; export CM_CLANG=none "
                              "CM_OCLOC=none CM_LIBIGC=none;"
                              "for p in bdw skl glk icl tgl; do v=0,0,0,4; [ $p != tgl ] || v=$v,0,0,0,8;"
                              "cmrt run all.isa tell --device virtual:$p --threads 1x1 i32:$v "
                              "buffer:16,out=- | od -An -N4 -td4; done | xargs"),
                        "804 904 974 1154 1208\n");
    assert_string_equal(shell("cmrt inspect all.isa --device virtual:tgl --json | jq -c '[.kernels[] | "
                              ".name, (.binaries | length)]'"),
                        "[\"newest\",1,\"tell\",5]\n");
    shell("{ echo before; cat all.isa; echo after; } > host; cmrt extract host found; cmp found/* all.isa");
}

/* The back end has no target for it, and compiles for bdw. */
static void a_build_for_cherryview_keeps_its_restrictions_or_fails(void **state)
{
    require_tools();
    save("k.cm",
         CM_HEADER "_GENX_MAIN_ void k(vector<int, 8> v, SurfaceIndex out) { write(out, 0, v OP v); }\n");
    assert_string_equal(shell("cmrt build k.cm -o sum.isa --platform chv --options '-DOP=+';"
                              "cmrt run sum.isa k --device virtual:chv --engine interp --threads 1x1 "
                              "i32:21,0,0,0,0,0,0,0 buffer:32,out=- | od -An -N4 -td4 | xargs"),
                        "42\n");
    shell_fails(1, "on chv, a multiplication of dwords",
                "cmrt build k.cm -o product.isa --platform chv --options '-DOP=*'");
    shell("test ! -e product.isa");
}

/* But for a cut before the first notes can be told, which leaves a plain CISA file. */
static void a_truncated_file_is_refused(void **state)
{
    require_tools();
    struct file file;
    struct error error;
    assert_true(file_load("all.isa", SIZE_MAX, &file, &error));
    size_t notes_at = (size_t)((uint8_t *)memmem(file.bytes, file.size, CISA_NOTES_MAGIC, 4) - file.bytes);
    for (size_t size = 0; size < file.size; size++) {
        struct isa_program *program = isa_program_load(file.bytes, size, &error);
        assert_int_equal(program != NULL, size - notes_at < strlen(CISA_NOTES_MAGIC));
        isa_program_free(program);
    }
    file_release(&file);
}

static void the_same_input_gives_the_same_bytes(void **state)
{
    require_tools();
    save("k.cm", CM_HEADER FILL_KERNEL);
    shell("mkdir elsewhere; cp k.cm elsewhere; export CM_CACHE_MB=0;"
          "build() { cmrt build k.cm -o - --platform tgl --options '-g -DVALUE=1'; };"
          "build > first; (cd elsewhere; build) | cmp - first");
}

static void arguments_and_lines_are_named_as_in_the_source(void **state)
{
    require_tools();
    save("k.cm",
         CM_HEADER "template <class T, int N> _GENX_MAIN_ void put(SurfaceIndex out, vector<T, N> v) {\n"
                   "    write(out, 0, v);\n"
                   "    write(out, 16, v);\n"
                   "}\n"
                   "template void put<short, 8>(SurfaceIndex, vector<short, 8>);\n");
    assert_string_equal(
        shell("cmrt build k.cm -o k.isa --platform tgl,skl --options -g;"
              "cmrt inspect k.isa --json | jq -c '.kernels[] | [.name, (.arguments[] | .name, .type)]'"),
        "[\"put<short, 8>\",\"out\",\"SurfaceIndex\",\"v\",\"vector<short, 8>\"]\n");
    for (int i = 0; i < 2; i++) {
        const char *run = "cmrt run k.isa 'put<short,8>' --threads 1x1 --device virtual:",
                   *platform = i ? "tgl" : "skl";
        const struct shell_result *checked =
            shell_try("%s%s --check buffer:16 i16:1,2,3,4,5,6,7,8", run, platform);
        assert_int_equal(checked->status, 1);
        assert_contains(checked->err, "(k.cm:4): out-of-bounds write at offset 16 of argument out,");
        shell_fails(1, "(k.cm:3): ", "%s%s 2d:8x8:a8 i16:1,2,3,4,5,6,7,8", run, platform);
    }
}

static void only_the_named_kernels_are_built(void **state)
{
    require_tools();
    save("k.cm", CM_HEADER "_GENX_MAIN_ _GENX_FLOAT_CONTROL_(CM_RTZ) void later() { cm_lfsr(); }\n"
                           "_GENX_MAIN_ void plain() {}\n"
                           "template <class T, int N> _GENX_MAIN_ void put() {}\n"
                           "template void put<int, 1>();\n"
                           "template void put<int, 2>();\n");
    const char *build = "cmrt build k.cm -o k.isa --platform skl --options";
    assert_string_equal(shell("%s '-fkernel=put<int,2> -fkernel=plain';"
                              "cmrt inspect k.isa --json | jq -c '[.kernels[].name]'",
                              build),
                        "[\"plain\",\"put<int, 2>\"]\n");
    assert_contains(shell_try("%s -fkernel=later", build)->err, "cm_lfsr is not implemented");
    assert_contains(shell_try("%s '-fkernel=plain -fkernel=put'", build)->err,
                    "there is no kernel named put");
}

static void a_filter_sets_arguments_by_name(void **state)
{
    require_tools();
    save("lift.cm",
         CM_HEADER "_GENX_MAIN_ void lift(SurfaceIndex from, SurfaceIndex to, vector<short, 4> by) {\n"
                   "    matrix<uchar, 1, 4> row;\n"
                   "    read(from, 0, get_thread_origin_y(), row);\n"
                   "    row += by;\n"
                   "    write(to, 0, get_thread_origin_y(), row);\n"
                   "}\n");
    assert_contains(shell("printf 'YUV4MPEG2 W4 H2\\nFRAME\\nAAAAaaaaBBCC' | cmrt filter lift.cm --block 4x1 "
                          "--set by=1,2,3,4"),
                    "FRAME\nBCDEbcde");
}

static long child_page_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return usage.ru_minflt;
}

/* Gives the name of the program's first kernel, or the message of its failure. */
static const char *create(const struct cm_program_params *params, bool *was_cached)
{
    static char text[sizeof(struct error)];
    cm_device *device;
    cm_program *program;
    const char *name;
    long before = child_page_faults();
    assert_int_equal(cm_device_create(NULL, &device), CM_SUCCESS);
    bool failed =
        cm_program_create(device, params, &program) || cm_program_get_kernel_name(program, 0, &name);
    snprintf(text, sizeof text, "%s", failed ? cm_last_error() : name);
    cm_device_destroy(&device);
    *was_cached = child_page_faults() == before;
    return text;
}

static void a_build_is_cached_with_its_headers(void **state)
{
    require_tools();
    shell("mkdir -- \"-it's \\\"here\\\"\" 'first one' second");
    const struct cm_program_params *params =
        cm_program_params(.path = "-it's \"here\"/k.cm", .options = "-I 'first one'\r\n-Isecond");
    save(params->path, CM_HEADER "#include \"name.h\"\n_GENX_MAIN_ void NAME() {}\n");
    save("name.h", "#error the working directory has no say\n");
    static const struct {
        const char *header, *text, *kernel;
    } steps[] = {{"second/name.h", "#define NAME one\n", "one"},
                 {"second/name.h", "#define NAME two\n", "two"},
                 {"first one/name.h", "#define NAME three\n", "three"},
                 {"-it's \"here\"/name.h", "#define NAME four\n", "four"}};
    char *shared_cache = strdup(getenv("CM_CACHE_DIR") ? getenv("CM_CACHE_DIR") : "");
    setenv("CM_CACHE_DIR", "own cache", true);
    for (size_t i = 0; i < 2 * ARRAY_SIZE(steps); i++) {
        bool was_cached;
        save(steps[i / 2].header, steps[i / 2].text);
        assert_string_equal(create(params, &was_cached), steps[i / 2].kernel);
        assert_int_equal(was_cached, i % 2);
    }
    setenv("CM_CACHE_DIR", shared_cache, true);
    free(shared_cache);
}

static void text_is_cm_by_its_header_or_by_the_callers_word(void **state)
{
    require_tools();
    bool cached;
    char *log;
    assert_string_equal(
        create(cm_program_params(.source = "\xEF\xBB\xBF// first\r\n # include <cm/cm.h>\r\n#warning "
                                           "look\r\n_GENX_MAIN_ void told() {}",
                                 .build_log = &log),
               &cached),
        "told");
    assert_contains(log, "<source>:3:2: warning: look");
    free(log);
    assert_string_equal(
        create(cm_program_params(.source = "extern \"C\" _GENX_MAIN_ void bare() {}"), &cached), "bare");
    save("all.h", "#define KERNEL _GENX_MAIN_ void\n");
    const char *indirect = "#include \"all.h\"\nKERNEL named() {}\n";
    assert_string_equal(create(cm_program_params(.source = indirect, .language = CM_LANGUAGE_CM), &cached),
                        "named");
    save("no suffix", indirect);
    assert_string_equal(create(cm_program_params(.path = "no suffix", .language = CM_LANGUAGE_CM), &cached),
                        "named");
    assert_contains(create(cm_program_params(.source = CM_HEADER "\nmistake;"), &cached),
                    "<source>:3:1: error: ");
    assert_string_equal(create(cm_program_params(.source = "", .language = 9), &cached),
                        "9 is not a language");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_file_serves_every_platform_without_a_compiler),
        cmocka_unit_test(a_build_for_cherryview_keeps_its_restrictions_or_fails),
        cmocka_unit_test(a_truncated_file_is_refused),
        cmocka_unit_test(the_same_input_gives_the_same_bytes),
        cmocka_unit_test(arguments_and_lines_are_named_as_in_the_source),
        cmocka_unit_test(only_the_named_kernels_are_built),
        cmocka_unit_test(a_filter_sets_arguments_by_name),
        cmocka_unit_test(a_build_is_cached_with_its_headers),
        cmocka_unit_test(text_is_cm_by_its_header_or_by_the_callers_word),
    };
    return cmocka_run_group_tests(tests, set_up_folder, folder_leave);
}
