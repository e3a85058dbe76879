#include "util/process.h"
#include "support/qemu.h"
#include "support/random.h"
#include "support/test.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *self;

/* This program is its own helper. */
static int serve(const char *behaviour)
{
    struct bytes request;
    if (!process_read_request(&request))
        return 1;
    bool replied =
        !strcmp(behaviour, "echo") && puts("noise") > 0 && process_reply(request.data, request.size);
    if (!strcmp(behaviour, "refuse"))
        fprintf(stderr, "no such %s\n", request.data);
    free(request.data);
    if (!strcmp(behaviour, "crash"))
        raise(SIGUSR1);
    if (!strcmp(behaviour, "hang"))
        pause();
    return !replied;
}

static bool ask(const char *behaviour, const void *request, size_t size, struct bytes *reply,
                struct error *error)
{
    const struct process_call call = {.name = "the helper",
                                      .argv = (const char *[]){self, behaviour, NULL},
                                      .request = request,
                                      .request_size = size,
                                      .timeout_ms = strcmp(behaviour, "hang") ? 60000 : 50};
    return process_run(&call, reply, error);
}

static bool echoes(size_t size)
{
    static uint8_t request[3 << 20];
    struct bytes reply = {0};
    struct error error;
    random_fill(&(uint64_t){size}, request, size);
    bool same = ask("echo", request, size, &reply, &error) && reply.size == size &&
                !memcmp(reply.data, request, size);
    free(reply.data);
    return same;
}

static void expect_failure(const char *behaviour, const char *message)
{
    struct bytes reply;
    struct error error;
    assert_false(ask(behaviour, "kernel", 6, &reply, &error));
    assert_string_equal(error.text, message);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    assert_int_equal(errno, ECHILD);
}

static void bytes_of_any_length_come_back(void **state)
{
    assert_true(echoes(0));
    assert_true(echoes(3 << 20));
}

static void each_way_to_fail_is_told_apart(void **state)
{
    expect_failure("refuse", "the helper failed: no such kernel");
    expect_failure("crash", "the helper crashed (User defined signal 1)");
    expect_failure("hang", "the helper reached its timeout of 50 ms");
}

static void a_missing_program_is_named(void **state)
{
    skip_under_qemu("runs vfork() as fork(), so posix_spawn() cannot report an error");
    struct bytes reply;
    struct error error;
    const struct process_call call = {
        .name = "it", .argv = (const char *[]){"/no/such", NULL}, .timeout_ms = 60000};
    assert_false(process_run(&call, &reply, &error));
    assert_string_equal(error.text, "cannot start it (/no/such): No such file or directory");
}

static void reap_everything(int signal_number)
{
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
}

static void the_host_may_ignore_or_reap_children(void **state)
{
    void (*const handlers[])(int) = {SIG_IGN, reap_everything};
    for (size_t i = 0; i < ARRAY_SIZE(handlers); i++) {
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = handlers[i]}, NULL);
        assert_true(echoes(100000));
        expect_failure("refuse", "the helper failed: no such kernel");
    }
    signal(SIGCHLD, SIG_DFL);
}

static void the_host_may_have_closed_its_streams(void **state)
{
    int saved[3];
    for (int fd = 0; fd < 3; fd++) {
        saved[fd] = fcntl(fd, F_DUPFD_CLOEXEC, 10);
        close(fd);
    }
    bool echoed = echoes(100);
    for (int fd = 0; fd < 3; fd++) {
        dup2(saved[fd], fd);
        close(saved[fd]);
    }
    assert_true(echoed);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return serve(argv[1]);
    self = argv[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_of_any_length_come_back),
        cmocka_unit_test(each_way_to_fail_is_told_apart),
        cmocka_unit_test(a_missing_program_is_named),
        cmocka_unit_test(the_host_may_ignore_or_reap_children),
        cmocka_unit_test(the_host_may_have_closed_its_streams),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
