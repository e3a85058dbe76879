#include "util/file.h"
#include "support/folder.h"
#include "support/test.h"

#include <fcntl.h>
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
    stored |= link("kept", "kept too") || file_store("kept", "too long", 8, &error);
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

static void a_store_keeps_the_mode_and_every_link(void **state)
{
    struct error error;
    struct stat status;
    umask(022);
    assert_true(file_store("shared", "old text", 8, &error));
    assert_false(chmod("shared", 0664));
    assert_true(file_store("shared", "new text", 8, &error));
    assert_false(stat("shared", &status));
    assert_int_equal(status.st_mode & ALLPERMS, 0664);

    assert_false(link("shared", "twin"));
    assert_true(file_store("shared", "new", 3, &error));
    assert_holds("twin", "new");

    assert_false(symlink("not yet", "dangling"));
    assert_true(file_store("dangling", "now", 3, &error));
    assert_holds("not yet", "now");
}

static void a_store_to_a_descriptor_continues_at_its_position(void **state)
{
    struct error error;
    char path[32];
    assert_true(file_store("log", "first ", 6, &error));
    int fd = open("log", O_WRONLY | O_APPEND | O_CLOEXEC);
    snprintf(path, sizeof path, "/dev/fd/%d", fd);
    assert_false(symlink(path, "alias"));
    assert_true(file_store(path, "second ", 7, &error) && file_store("alias", "third", 5, &error));
    close(fd);
    assert_holds("log", "first second third");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_store_goes_through_a_symbolic_link),
        cmocka_unit_test(a_failed_store_keeps_the_old_file),
        cmocka_unit_test(an_endless_stream_stops_at_the_limit),
        cmocka_unit_test(a_missing_folder_is_seen_in_advance),
        cmocka_unit_test(a_store_keeps_the_mode_and_every_link),
        cmocka_unit_test(a_store_to_a_descriptor_continues_at_its_position),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
