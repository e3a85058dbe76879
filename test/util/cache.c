#include "util/cache.h"
#include "support/folder.h"
#include "support/test.h"
#include "util/macros.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { VALUE_BYTES = 20000 };

static int setup(void **state)
{
    unsetenv("CM_CACHE_MB");
    char name[] = "XXXXXX";
    return chdir(folder_path) || !mkdtemp(name) || chdir(name) || setenv("CM_CACHE_DIR", ".", 1);
}

static struct cache_key key_of(uint8_t number)
{
    struct cache_key key = {0};
    cache_key_add(&key, &number, 1);
    return key;
}

static void store(uint8_t number)
{
    uint8_t value[VALUE_BYTES];
    memset(value, number, sizeof value);
    cache_store(key_of(number), value, sizeof value);
}

/* A hit with any other value fails the test. */
static bool holds(uint8_t number)
{
    struct bytes value;
    if (!cache_load(key_of(number), &value))
        return false;
    uint8_t expected[VALUE_BYTES];
    memset(expected, number, sizeof expected);
    assert_int_equal(value.size, sizeof expected);
    assert_memory_equal(value.data, expected, sizeof expected);
    free(value.data);
    return true;
}

static size_t find_files(const char *pattern, char first[PATH_MAX])
{
    glob_t found;
    size_t count = glob(pattern, 0, NULL, &found) ? 0 : found.gl_pathc;
    if (count && first)
        snprintf(first, PATH_MAX, "%s", found.gl_pathv[0]);
    globfree(&found);
    return count;
}

static void the_parts_of_a_key_stay_apart(void **state)
{
    const char *const parts[][2] = {{"ab", "c"}, {"a", "bc"}, {"c", "ab"}, {"abc", ""}, {"abc", NULL}};
    struct cache_key keys[ARRAY_SIZE(parts)] = {0};
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
        cache_key_add_text(&keys[i], parts[i][0]);
        cache_key_add_text(&keys[i], parts[i][1]);
        for (size_t j = 0; j < i; j++)
            assert_memory_not_equal(&keys[i], &keys[j], sizeof keys[i]);
    }
}

static void the_default_folder_is_made_on_the_first_store(void **state)
{
    unsetenv("CM_CACHE_DIR");
    setenv("XDG_CACHE_HOME", "a/b", 1);
    assert_false(holds(1));
    store(1);
    assert_true(holds(1));
    assert_false(holds(2));
    assert_int_equal(find_files("a/b/cmrt/*", NULL), 1);
}

static void a_damaged_entry_is_a_miss_until_it_is_replaced(void **state)
{
    char name[PATH_MAX];
    const off_t places[] = {0, 5, VALUE_BYTES - 1, VALUE_BYTES + 15};
    for (size_t i = 0; i < 2 * ARRAY_SIZE(places); i++) {
        store(1);
        assert_true(holds(1));
        find_files("*", name);
        int fd = open(name, O_WRONLY);
        assert_true(i % 2 ? pwrite(fd, "x", 1, places[i / 2]) == 1 : !ftruncate(fd, places[i / 2]));
        close(fd);
        assert_false(holds(1));
    }
}

static void an_entry_under_another_name_is_a_miss(void **state)
{
    char first[PATH_MAX], second[PATH_MAX];
    store(1);
    find_files("*", first);
    unlink(first);
    store(2);
    find_files("*", second);
    assert_int_equal(rename(second, first), 0);
    assert_false(holds(1));
}

static void what_others_can_write_is_not_used(void **state)
{
    char name[PATH_MAX];
    store(1);
    chmod(".", 0777);
    assert_false(holds(1));
    store(2);
    chmod(".", 0755);
    assert_true(holds(1));
    assert_int_equal(find_files("*", name), 1);
    chmod(name, 0660);
    assert_false(holds(1));
}

static void the_budget_holds_and_spares_other_files(void **state)
{
    const char *users_file = "0123456789abcdef0123456789abcdef.txt";
    close(creat(users_file, 0600));
    setenv("CM_CACHE_MB", "1", 1);
    for (unsigned number = 0; number < 200; number++) {
        store(number);
        assert_true(holds(number));
    }
    assert_in_range(find_files("*.cmrt", NULL) * VALUE_BYTES, 1 << 19, 1 << 20);
    assert_int_equal(access(users_file, F_OK), 0);
    setenv("CM_CACHE_MB", "0", 1);
    assert_false(holds(199));
}

static void a_store_that_cannot_succeed_leaves_nothing(void **state)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){VALUE_BYTES / 2, limit.rlim_max});
    store(1);
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_int_equal(find_files("*", NULL), 0);

    close(creat("file", 0600));
    setenv("CM_CACHE_DIR", "file/cache", 1);
    store(1);
    assert_false(holds(1));
}

static void racing_writers_never_show_half_an_entry(void **state)
{
    enum { WRITERS = 3, ROUNDS = 100 };
    store(1);
    for (int writer = 0; writer < WRITERS; writer++) {
        if (!fork()) {
            for (int round = 0; round < ROUNDS; round++)
                store(1);
            _exit(0);
        }
    }
    for (int left = WRITERS; left; left -= waitpid(-1, NULL, WNOHANG) > 0)
        assert_true(holds(1));
    assert_int_equal(find_files("*", NULL), 1);
}

#define in_folder(test) cmocka_unit_test_setup(test, setup)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_parts_of_a_key_stay_apart),
        in_folder(the_default_folder_is_made_on_the_first_store),
        in_folder(a_damaged_entry_is_a_miss_until_it_is_replaced),
        in_folder(an_entry_under_another_name_is_a_miss),
        in_folder(what_others_can_write_is_not_used),
        in_folder(the_budget_holds_and_spares_other_files),
        in_folder(a_store_that_cannot_succeed_leaves_nothing),
        in_folder(racing_writers_never_show_half_an_entry),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
