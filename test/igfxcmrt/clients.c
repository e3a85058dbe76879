/* Programs that were built with Intel's header and linked to Intel's library, on the stand-in. */
#include "libraries.h"
#include "support/corpus.h"
#include "support/folder.h"
#include "support/shell.h"
#include "util/file.h"

#define RUN_CLIENT "'" CLIENT "' '" TEST_KERNEL_DIR "/skl'"
#define ON_THE_NODE "cmrt node --device virtual:skl -- "

static void it_runs_without_a_node(void **state)
{
    shell(LIBRARIES "CM_DEVICE=virtual:skl on \"$ours\" " RUN_CLIENT " %s", (const char *)*state);
}

/* This also shows that what the scenario checks is what Intel's library does. */
static void it_prints_what_it_does_on_intels(void **state)
{
    skip_if_sanitized();
    require_file(MEDIA_DRIVER);
    shell(LIBRARIES "on \"$intels\" " ON_THE_NODE RUN_CLIENT " %1$s > expected;"
                    "on \"$ours\" " ON_THE_NODE RUN_CLIENT " %1$s | diff expected -",
          (const char *)*state);
}

static void one_of_intels_kernels_runs_on_the_default_device(void **state)
{
    struct error error;
    const struct isa_program *program = corpus_find("MbCopyFieLd", gen_find("skl"));
    assert_true(file_store("MbCopyFieLd.isa", program->bytes, program->size, &error));
    assert_string_equal(shell(LIBRARIES "unset CM_DEVICE; on \"$ours\" '" KERNEL_CLIENT "' ."), "right\n");
}

/* The copies of the libraries find the slow compiler beside them. */
static void intels_library_does_not_take_compiling_for_a_hang(void **state)
{
    skip_if_sanitized();
    require_file(MEDIA_DRIVER);
    require_file(STAND_IN_DIR "/../cmrt-compiler");
    shell("parts='" STAND_IN_DIR
          "/..'; mkdir slow; cp \"$parts\"/libcmrt{.so.2,-vgpu.so,-node.so,-names.so} slow;"
          "printf '#!/bin/sh\\nsleep 2.2; touch compiled; exec \"%%s\" \"$@\"' \"$parts/cmrt-compiler\" > "
          "slow/cmrt-compiler;"
          "chmod +x slow/cmrt-compiler;"
          "LD_LIBRARY_PATH=$PWD/slow CM_ENGINE=jit CM_CACHE_MB=0 " ON_THE_NODE RUN_CLIENT " default_timeout;"
          "test -e compiled");
}

static void the_log_says_why_a_call_failed(void **state)
{
    assert_contains(
        shell(LIBRARIES "CM_LOG=1 on \"$ours\" " RUN_CLIENT " surfaces 2>&1 | grep CreateSurface2D"),
        "16384");
    assert_string_equal(shell(LIBRARIES "CM_LOG=0 on \"$ours\" " RUN_CLIENT " surfaces 2>&1"), "");
}

/* Intel's also exports its private classes, which no header of its own declares. */
static void it_exports_intels_functions_under_intels_name(void **state)
{
    shell(LIBRARIES "symbols() { nm -D --defined-only \"$1\" | awk '$2 == \"T\" { print $3 }' | sort; };"
                    "symbols \"$intels\" | grep -E '^[^_]|CM_AVS_STATE' | diff - <(symbols \"$ours\");"
                    "soname() { objdump -p \"$1\" | grep SONAME; };"
                    "soname \"$intels\" | diff - <(soname \"$ours\")");
}

static int set_up(void **state)
{
    return setenv("CM_ENGINE", "interp", 1) || folder_enter(state);
}

#define ALONE(scenario)                                                                 \
    {                                                                                   \
        #scenario "_without_a_node", it_runs_without_a_node, .initial_state = #scenario \
    }
#define COMPARED(scenario)                                                                      \
    {                                                                                           \
        #scenario "_as_on_intels", it_prints_what_it_does_on_intels, .initial_state = #scenario \
    }
#define BOTH(scenario) ALONE(scenario), COMPARED(scenario)

int main(void)
{
    const struct CMUnitTest tests[] = {
        BOTH(surfaces),
        BOTH(indexes),
        BOTH(samplers),
        BOTH(media_units),
        BOTH(addresses),
        BOTH(spaces),
        BOTH(events),
        BOTH(threads),
        BOTH(functions),
        BOTH(devices),
        COMPARED(va_surfaces),
        ALONE(slow_task),
        cmocka_unit_test(intels_library_does_not_take_compiling_for_a_hang),
        cmocka_unit_test(one_of_intels_kernels_runs_on_the_default_device),
        cmocka_unit_test(the_log_says_why_a_call_failed),
        cmocka_unit_test(it_exports_intels_functions_under_intels_name),
    };
    return cmocka_run_group_tests(tests, set_up, folder_leave);
}
