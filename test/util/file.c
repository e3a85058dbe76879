#include "util/file.h"
#include "support/folder.h"
#include "support/test.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void assert_holds(const char *path, const char *text)
{
    struct file file;
    struct error error;
    assert_true(file_load(path, strlen(text), &file, &error));
    assert_int_equal(file.size, strlen(text));
    assert_memory_equal(file.bytes, text, file.size);
    file_release(&file);
}

static void a_store_goes_through_a_symbolic_link(void **state)
{
    struct error error;
    assert_true(file_store("a file", "old", 3, &error));
    assert_int_equal(symlink("a file", "link"), 0);
    assert_true(file_store("link", "newer", 5, &error));
    assert_holds("a file", "newer");
}

static void a_failed_store_keeps_the_old_file(void **state)
{
    struct error error;
    struct rlimit before;
    assert_true(file_store("kept", "old", 3, &error));
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, before.rlim_max});
    bool stored = file_store("kept", "too long", 8, &error);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_false(stored);
    assert_contains(error.text, "cannot write kept");
    assert_holds("kept", "old");
}

static void an_endless_stream_stops_at_the_limit(void **state)
{
    struct file file;
    struct error error;
    assert_false(file_load("/dev/zero", 100000, &file, &error));
    assert_string_equal(error.text, "/dev/zero has more than 100000 bytes");
}

static void a_missing_folder_is_seen_in_advance(void **state)
{
    struct error error;
    assert_true(file_can_store("new", &error));
    assert_false(file_can_store(".", &error));
    assert_false(file_can_store("missing/new", &error));
    assert_contains(error.text, "No such file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_store_goes_through_a_symbolic_link),
        cmocka_unit_test(a_failed_store_keeps_the_old_file),
        cmocka_unit_test(an_endless_stream_stops_at_the_limit),
        cmocka_unit_test(a_missing_folder_is_seen_in_advance),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
