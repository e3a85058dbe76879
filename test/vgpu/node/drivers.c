/* Intel's own drivers on the node. They share no code with us, so they show a misreading of the hardware that
 * our runtime and our GPU have in common. */
#include "runner.h"
#include "support/cisa_writer.h"
#include "support/corpus.h"
#include "support/engines.h"
#include "support/folder.h"
#include "support/node.h"
#include "support/shell.h"
#include "support/video.h"
#include "util/file.h"

#define IHD SYSTEM_LIBRARIES "/dri/iHD_drv_video.so"

/* Takes a platform, and is followed by the command. */
#define WITH_INTEL_OPENCL "'" SOURCE_DIR "/test/support/with-intel-opencl' %s " SYSTEM_LIBRARIES

/*   va PLATFORM FILTERS   y4m through FFmpeg's VA-API filters */
#define VA                                                                                                 \
    "va() { cmrt node --device virtual:$1 -- ffmpeg -v error -vaapi_device " NODE_PATH " -i - -vf \"$2\" " \
    "-pix_fmt yuv420p -f yuv4mpegpipe -; };"

static char own_program[PATH_MAX];

static void require_media_driver(const char *program)
{
    skip_if_sanitized();
    require_file(IHD);
    shell_require(program);
}

static void vainfo_starts(void **state)
{
    require_media_driver("vainfo");
    const struct gen_info *gen;
    for (unsigned i = 0; (gen = gen_platform_at(i)); i++) {
        /* iHD does not support Cherryview. */
        if (gen == gen_find("chv"))
            continue;
        const char *report = shell("cmrt node --device virtual:%s -- vainfo --display drm", gen->name);
        assert_contains(report, "Intel iHD driver");
        assert_null(strstr(report, "VAEntrypointVLD"));
    }
}

static void upload_and_download_are_exact(void **state)
{
    require_media_driver("ffmpeg");
    shell(VIDEO "clip 322x242 yuv420p > in.y4m; ff -i in.y4m -f md5 expected");
    for (unsigned i = 0; gen_at(i); i++)
        shell(
            VIDEO VA
            "va %s format=nv12,hwupload,hwdownload,format=nv12 < in.y4m | ff -i - -f md5 - | cmp - expected",
            gen_at(i)->name);
}

static void scale_vaapi_is_near_swscale(void **state)
{
    require_media_driver("ffmpeg");
    static const char *const cases[][2] = {{"tgl", "160:120"}, {"tgl", "500:300"}, {"icl", "160:120"}};
    shell(VIDEO "clip 320x240 yuv420p > large.y4m");
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_psnr_at_least(
            30,
            VA "va %s format=nv12,hwupload,scale_vaapi=%s,hwdownload,format=nv12 < large.y4m > ours.y4m;"
               "through scale=%s < large.y4m > theirs.y4m; psnr ours.y4m theirs.y4m",
            cases[i][0], cases[i][1], cases[i][1]);
}

static void store(const char *name, const void *bytes, size_t size)
{
    struct error error;
    assert_true(file_store(name, bytes, size, &error));
}

static void libigfxcmrt_runs_a_kernel(void **state)
{
    require_media_driver("cmrt");
    require_file(NEW_CLIENT);
    for (unsigned i = 0; gen_at(i); i++) {
        const struct isa_program *program = corpus_find("MbCopyFieLd", gen_at(i));
        store("MbCopyFieLd.isa", program->bytes, program->size);
        assert_contains(shell("cmrt node --device virtual:%s -- '" NEW_CLIENT "' .", gen_at(i)->name),
                        "right");
    }
}

/* It takes the first platform of a file, which by default is skl. */
static void libigfxcmrt_runs_a_kernel_that_cmrt_has_built(void **state)
{
    static const char source[] =
        "#include <cm/cm.h>\n"
        "_GENX_MAIN_ void MbCopyFieLd(SurfaceIndex from, SurfaceIndex to, int mode) {\n"
        "    int x = 16 * get_thread_origin_x(), y = 16 * get_thread_origin_y();\n"
        "    matrix<uchar, 1, 16> row;\n"
        "    for (int plane = 0; plane < 2; plane++)\n"
        "        for (int i = 0; i < 16 >> plane; i += 2) {\n"
        "            read(from + plane, x, (y >> plane) + i, row);\n"
        "            write(to + plane, x, (y >> plane) + i + mode, row);\n"
        "        }\n"
        "}\n";
    require_media_driver("cmrt");
    require_file(NEW_CLIENT);
    shell_require_cm_compiler();
    store("copy.cm", source, strlen(source));
    assert_string_equal(
        shell("cmrt build copy.cm -o MbCopyFieLd.isa; cmrt node --device virtual:skl -- '" NEW_CLIENT "' .;"
              "cmrt build copy.cm -o MbCopyFieLd.isa --platform tgl,skl --options -g;"
              "cmrt node --device virtual:tgl --watch 1,0@1 --listing watch -- '" NEW_CLIENT "' ."),
        "right\nright\n");
    /* The driver passes no names on, but the node has seen the file. */
    const char *watch = shell("head -40 watch");
    assert_contains(watch, "watch of kernel MbCopyFieLd, launch 1, thread (1, 0)\n");
    assert_contains(watch, "copy.cm:7: read(from + plane, x, (y >> plane) + i, row);\n");
    assert_contains(watch, "reads 16 x 1 bytes from byte 16 of row 0 of argument from\n");
}

/* It reads containers only up to version 3.2, and knows no later generation. */
static void the_old_libcmrt_runs_a_kernel(void **state)
{
    skip_if_sanitized();
    require_file(OLD_CLIENT);
    for (unsigned i = 0; gen_at(i)->ver <= 9; i++) {
        const struct gen_info *gen = gen_at(i);
        const struct isa_kernel *shipped =
            isa_program_find_kernel(corpus_find("MbCopyFieLd", gen), "MbCopyFieLd");
        const struct isa_blob *code = isa_kernel_code(shipped, gen);
        struct cisa_kernel kernel = {shipped->name,
                                     .binaries = {{gen->cisa_platform, code->bytes, code->size}}};
        for (uint32_t k = 0; k < shipped->field_count; k++)
            kernel.inputs[k] = (struct cisa_input){k < 2 ? CISA_INPUT_SURFACE : CISA_INPUT_VALUE,
                                                   shipped->fields[k].offset, shipped->fields[k].size};
        size_t size;
        uint8_t *bytes = cisa_write(3, 2, &kernel, 1, &size);
        store("MbCopyFieLd.isa", bytes, size);
        free(bytes);
        assert_contains(shell("cmrt node --device virtual:%s -- '" OLD_CLIENT "' .", gen->name), "right");
    }
}

/* Runs in a process of its own, under the node. */
static bool compare_filters(struct error *error)
{
    struct runner *pocl = runner_open_opencl("PoCL", "libpocl.so.2", error);
    struct runner *intel = pocl ? runner_open_opencl("Intel", getenv("OCL_ICD_VENDORS"), error) : NULL;
    bool agree = intel;
    for (const struct workload_recipe *recipe = filter_recipes; agree && recipe->kernel; recipe++) {
        struct workload work;
        workload_make(recipe, 67, 35, &work);
        uint8_t *expected = runner_compute(pocl, &work, error);
        uint8_t *outputs = expected ? runner_compute(intel, &work, error) : NULL;
        agree = outputs && workload_outputs_agree(&work, outputs, expected, error);
        printf("%s\n", recipe->kernel);
        free(expected);
        free(outputs);
        workload_release(&work);
    }
    return agree;
}

static void require_opencl_driver(const char *platform)
{
    const struct shell_result *probe = shell_try(WITH_INTEL_OPENCL " true", platform);
    if (probe->status) {
        print_message("# %s", probe->err);
        skip();
    }
}

/* What is on trial is the driver's commands and state, so the engine is the one with nothing to compile. */
static void the_opencl_driver_runs_the_eight_filters(void **state)
{
    skip_if_sanitized();
    require_file(SYSTEM_LIBRARIES "/libpocl.so.2");
    const char *engine = getenv("CM_TEST_FULL") ? "jit" : "interp";
    for (unsigned i = 0; gen_at(i); i++) {
        const char *platform = gen_at(i)->name;
        require_opencl_driver(platform);
        assert_string_equal(shell(WITH_INTEL_OPENCL
                                  " cmrt node --device virtual:%s --engine %s -- '%s' filters | wc -l",
                                  platform, platform, engine, own_program),
                            "8\n");
    }
}

/* The levels hold 10, 20, 40 and 80. The platforms take turns at the engines. */
static void the_opencl_driver_fills_and_samples_mipmaps(void **state)
{
    skip_if_sanitized();
    for (unsigned i = 0; gen_at(i); i++) {
        const char *platform = gen_at(i)->name;
        require_opencl_driver(platform);
        assert_string_equal(shell(WITH_INTEL_OPENCL " cmrt node --device virtual:%s --engine %s -- '" MIPMAPS
                                                    "'",
                                  platform, platform, cpu_engines[i % CPU_ENGINE_COUNT]),
                            "10 15 20 30 40 60 80 80 ");
    }
}

static void the_libavfilter_example_inverts_without_a_copy(void **state)
{
    require_media_driver("ffmpeg");
    require_file(EXAMPLE);
    shell_require_compiler();
    const struct shell_result *result = shell_try(
        "source=testsrc2=s=318x178:r=3:d=1; cmrt node -- '" EXAMPLE "' $source > ours.nv12;"
        "ffmpeg -v error -f lavfi -i $source -vf geq=lum=255-p'(X\\,Y)':cb=p'(X\\,Y)':cr=p'(X\\,Y)':i=n "
        "-pix_fmt nv12 -f rawvideo - | cmp - ours.nv12");
    assert_contains(result->err, "6 tasks, 0 copies");
    assert_int_equal(result->status, 0);
}

static void the_manuals_commands_work(void **state)
{
    require_media_driver("vainfo");
    shell_require("ffmpeg");
    /* Through links, because the shell would split pkg-config's output at a space in the checkout's path. */
    shell("ln -s '" SOURCE_DIR "/include' include; ln -s '" LIBRARY_DIR "' lib;"
          "printf '%%s\\n' Name:cmrt Description:built Version:2 Cflags:-Iinclude 'Libs:-Llib -lcmrt' > "
          "libcmrt.pc;"
          "export PKG_CONFIG_PATH=. LD_LIBRARY_PATH='" LIBRARY_DIR "';"
          "ffmpeg -v error -f lavfi -i testsrc2=s=320x180 -frames 2 in.mp4;"
          "for page in node va-api; do '" SOURCE_DIR "/test/docs/run-page' '" SOURCE_DIR
          "'/docs/$page.md; done;"
          "grep -F \"$(cat layout.txt)\" '" SOURCE_DIR "/docs/va-api.md'; grep nv12 layout.txt");
    assert_psnr_at_least(25, "y4m -i in.mp4 -vf scale=160:90 > small.y4m; psnr scaled.mp4 small.y4m");
}

int main(int argc, char **argv)
{
    struct error error;
    if (argc == 2 && !strcmp(argv[1], "filters"))
        return compare_filters(&error) ? 0 : (fprintf(stderr, "%s\n", error.text), 1);
    if (!realpath(argv[0], own_program))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vainfo_starts),
        cmocka_unit_test(upload_and_download_are_exact),
        cmocka_unit_test(scale_vaapi_is_near_swscale),
        cmocka_unit_test(libigfxcmrt_runs_a_kernel),
        cmocka_unit_test(libigfxcmrt_runs_a_kernel_that_cmrt_has_built),
        cmocka_unit_test(the_old_libcmrt_runs_a_kernel),
        cmocka_unit_test(the_opencl_driver_runs_the_eight_filters),
        cmocka_unit_test(the_opencl_driver_fills_and_samples_mipmaps),
        cmocka_unit_test(the_libavfilter_example_inverts_without_a_copy),
        cmocka_unit_test(the_manuals_commands_work),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
