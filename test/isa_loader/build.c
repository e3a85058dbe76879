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

static void a_header_beside_the_source_is_read_every_time(void **state)
{
    mkdir("a folder", 0700);
    for (uint32_t value = 0x11223344; value <= 0x11223345; value++) {
        char header[32];
        int length = snprintf(header, sizeof header, "#define VALUE %u\n", value);
        assert_true(file_store("a folder/value.h", header, (size_t)length, &error));
        assert_int_equal(compile("a folder/\"k\".cl", "#include \"value.h\"\n" KERNEL, NULL), ISA_BUILD_DONE);
        assert_true(binary_holds(value));
    }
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
        cmocka_unit_test_teardown(a_header_beside_the_source_is_read_every_time, release),
        cmocka_unit_test_teardown(options_may_stand_on_several_lines, release),
        cmocka_unit_test_teardown(a_bad_option_is_named, release),
        cmocka_unit_test_teardown(text_with_a_nul_is_refused, release),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
