#include "isa_loader/build.h"
#include "support/folder.h"
#include "support/test.h"
#include "util/file.h"

#include <elf.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define KERNEL "kernel void k(global int *out) { *out = VALUE; }\n"

static struct isa_build build;
static struct error error;

static int release(void **state)
{
    free(build.binary.data);
    free(build.log);
    build = (struct isa_build){0};
    return 0;
}

static enum isa_build_status compile(const char *path, const char *text, const char *options)
{
    release(NULL);
    enum isa_build_status status =
        isa_build(&(struct isa_source){path, text, strlen(text), options}, gen_find("skl"), &build, &error);
    if (status == ISA_BUILD_NO_COMPILER) {
        print_message("# %s\n", error.text);
        skip();
    }
    return status;
}

static bool binary_holds(uint32_t value)
{
    return memmem(build.binary.data, build.binary.size, &value, sizeof value);
}

static long child_page_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return usage.ru_minflt;
}

static void an_error_names_the_file_and_the_line(void **state)
{
    assert_int_equal(compile("my \"caf\xC3\xA9\" 100%s.cl", "\xEF\xBB\xBF\r\n\r\n" KERNEL, NULL),
                     ISA_BUILD_FAILED);
    assert_string_equal(error.text,
                        "my \"caf\xC3\xA9\" 100%s.cl:3:41: error: use of undeclared identifier 'VALUE'");
    assert_contains(build.log, "*out = VALUE");
    assert_null(build.binary.data);
}

static void a_second_build_and_its_warnings_come_from_the_cache(void **state)
{
    const char *text = "#warning take care\n" KERNEL;
    setenv("CM_CACHE_DIR", folder_path, 1);
    for (int round = 0; round < 2; round++) {
        long before = child_page_faults();
        assert_int_equal(compile(NULL, text, "-DVALUE=0x12345678"), ISA_BUILD_DONE);
        assert_int_equal(child_page_faults() == before, round == 1);
        assert_memory_equal(build.binary.data, ELFMAG, SELFMAG);
        assert_true(binary_holds(0x12345678));
        assert_contains(build.log, "<source>:1:2: warning: take care");
    }
    assert_int_equal(compile(NULL, text, "-DVALUE=0x23456789"), ISA_BUILD_DONE);
    assert_true(binary_holds(0x23456789));
}

static void a_clean_build_has_an_empty_log_and_leaves_no_file(void **state)
{
    assert_false(mkdir("empty", 0700) || chdir("empty"));
    enum isa_build_status status = compile(NULL, KERNEL, "-DVALUE=1 -g");
    assert_false(chdir("..") || rmdir("empty"));
    assert_int_equal(status, ISA_BUILD_DONE);
    assert_string_equal(build.log, "");
}

static void define_value(const char *path, uint32_t value)
{
    char header[32];
    int length = snprintf(header, sizeof header, "#define VALUE %u\n", value);
    assert_true(file_store(path, header, (size_t)length, &error));
}

/* Returns whether the build came from the cache. */
static bool build_with_value(uint32_t value, const char *path, const char *text, const char *options)
{
    long before = child_page_faults();
    assert_int_equal(compile(path, text, options), ISA_BUILD_DONE);
    assert_true(binary_holds(value));
    return child_page_faults() == before;
}

static void a_build_is_cached_with_its_headers(void **state)
{
    const char *path = "a \"folder\"/k.cl", *text = "#include \"outer.h\"\n" KERNEL;
    const char *options = "-I \"first one\" -Isecond";
    setenv("CM_CACHE_DIR", folder_path, 1);
    assert_false(mkdir("a \"folder\"", 0700) || mkdir("first one", 0700) || mkdir("second", 0700));
    const char outer[] = "# /* odd */ inc\\\r\nlude <value.h>\n";
    assert_true(file_store("a \"folder\"/outer.h", outer, strlen(outer), &error));
    define_value("second/value.h", 0x11223301);
    assert_false(build_with_value(0x11223301, path, text, options));
    assert_true(build_with_value(0x11223301, path, text, options));
    define_value("second/value.h", 0x11223302);
    assert_false(build_with_value(0x11223302, path, text, options));
    define_value("first one/value.h", 0x11223303);
    assert_false(build_with_value(0x11223303, path, text, options));
    assert_false(unlink("first one/value.h"));
    assert_true(build_with_value(0x11223302, path, text, options));
}

static void a_header_that_a_macro_names_is_read_every_time(void **state)
{
    for (uint32_t value = 0x11223344; value <= 0x11223345; value++) {
        define_value("named.h", value);
        assert_false(build_with_value(value, NULL, "#define NAME \"named.h\"\n#include NAME\n" KERNEL, NULL));
    }
}

static void the_working_directory_has_no_say(void **state)
{
    assert_false(mkdir("sub", 0700));
    define_value("common.h", 0x11223301);
    assert_int_equal(compile("sub/k.cl", "#include \"common.h\"\n" KERNEL, NULL), ISA_BUILD_FAILED);
    assert_contains(error.text, "'common.h' file not found");
    const char header[] = "#warning beside\n#define VALUE 0x11223302\n";
    assert_true(file_store("sub/common.h", header, strlen(header), &error));
    build_with_value(0x11223302, "sub/k.cl", "#include \"common.h\"\n" KERNEL, NULL);
    assert_contains(build.log, "\nsub/common.h:1:2: warning: beside");

    assert_true(file_store("source_options.txt", "-DVALUE=9", 9, &error));
    build_with_value(0x11223303, NULL, "#ifndef VALUE\n#define VALUE 0x11223303\n#endif\n" KERNEL, NULL);
}

static void options_may_stand_on_several_lines(void **state)
{
    assert_int_equal(compile(NULL, KERNEL, "-DA=0x1234\r\n-DB=0x5678\t-DVALUE=A*65536+B\n"), ISA_BUILD_DONE);
    assert_true(binary_holds(0x12345678));
}

static void a_bad_option_is_named(void **state)
{
    assert_int_equal(compile(NULL, KERNEL, "-DVALUE=1 -cl-std=CL9.9"), ISA_BUILD_FAILED);
    assert_contains(error.text, "-cl-std");
}

static void text_with_a_nul_is_refused(void **state)
{
    assert_int_equal(
        isa_build(&(struct isa_source){.text = "k\0e\0", .size = 4}, gen_find("skl"), &build, &error),
        ISA_BUILD_FAILED);
    assert_contains(error.text, "UTF-8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(an_error_names_the_file_and_the_line, release),
        cmocka_unit_test_teardown(a_second_build_and_its_warnings_come_from_the_cache, release),
        cmocka_unit_test_teardown(a_clean_build_has_an_empty_log_and_leaves_no_file, release),
        cmocka_unit_test_teardown(a_build_is_cached_with_its_headers, release),
        cmocka_unit_test_teardown(a_header_that_a_macro_names_is_read_every_time, release),
        cmocka_unit_test_teardown(the_working_directory_has_no_say, release),
        cmocka_unit_test_teardown(options_may_stand_on_several_lines, release),
        cmocka_unit_test_teardown(a_bad_option_is_named, release),
        cmocka_unit_test_teardown(text_with_a_nul_is_refused, release),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
