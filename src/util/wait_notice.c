/* The thread that waits may be inside a driver, so another one keeps the time. If that cannot start, the wait
 * goes unexplained. */
#include "util/wait_notice.h"

#include "util/clock.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>

enum { PATIENCE_S = 3 };

static void *time_wait(void *argument)
{
    struct wait_notice *notice = argument;
    struct timespec deadline = clock_timespec(clock_now_ns() + (uint64_t)PATIENCE_S * NS_PER_S);
    if (sem_clockwait(&notice->ended, CLOCK_MONOTONIC, &deadline) && errno == ETIMEDOUT)
        notice->listener.tell(notice->listener.context, notice->text);
    return NULL;
}

void wait_notice_begin(struct wait_notice *notice, struct notice_listener listener, const char *format, ...)
{
    *notice = (struct wait_notice){listener};
    if (!listener.tell)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notice->text, sizeof notice->text, format, arguments);
    va_end(arguments);
    sem_init(&notice->ended, false, 0);

    /* The thread inherits this mask, and so takes none of the application's signals. */
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    notice->is_timed = !pthread_create(&notice->timer, NULL, time_wait, notice);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
}

void wait_notice_end(struct wait_notice *notice)
{
    if (!notice->is_timed)
        return;
    sem_post(&notice->ended);
    pthread_join(notice->timer, NULL);
    sem_destroy(&notice->ended);
}
