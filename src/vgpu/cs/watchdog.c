/* The watchdog's thread sleeps until the deadline that it last saw, and then looks whether that still holds.
 * It is woken early only for a deadline that is sooner. In a stream of batches each deadline is later than
 * the last, so the thread wakes once per timeout period rather than once per batch. */
#include "vgpu/cs/watchdog.h"

static void *watch(void *argument)
{
    struct cs_watchdog *watchdog = argument;
    pthread_mutex_lock(&watchdog->lock);
    while (!watchdog->closing) {
        if (watchdog->deadline_ns <= clock_now_ns()) {
            cs_stop(watchdog->stop, CS_STOP_TIMEOUT);
            watchdog->deadline_ns = CLOCK_NEVER;
        }
        uint64_t wake_ns = watchdog->deadline_ns;
        watchdog->wake_ns = wake_ns;
        unsigned seen = watchdog->wake_up.value;
        pthread_mutex_unlock(&watchdog->lock);
        cs_signal_wait(&watchdog->wake_up, seen,
                       &(struct cs_wait_policy){.deadline_ns = wake_ns == CLOCK_NEVER ? 0 : wake_ns});
        pthread_mutex_lock(&watchdog->lock);
    }
    pthread_mutex_unlock(&watchdog->lock);
    return NULL;
}

bool cs_watchdog_start(struct cs_watchdog *watchdog, atomic_uint *stop, struct error *error)
{
    *watchdog = (struct cs_watchdog){
        .lock = PTHREAD_MUTEX_INITIALIZER, .stop = stop, .deadline_ns = CLOCK_NEVER, .wake_ns = CLOCK_NEVER};
    return cs_host_thread_start(&watchdog->thread, "cmrt-watchdog", watch, watchdog, error);
}

void cs_watchdog_end(struct cs_watchdog *watchdog)
{
    pthread_mutex_lock(&watchdog->lock);
    watchdog->closing = true;
    pthread_mutex_unlock(&watchdog->lock);
    cs_signal_add(&watchdog->wake_up, 1);
    pthread_join(watchdog->thread, NULL);
}

uint64_t cs_watchdog_set(struct cs_watchdog *watchdog, uint64_t deadline_ns)
{
    pthread_mutex_lock(&watchdog->lock);
    uint64_t old = watchdog->deadline_ns;
    bool sooner = deadline_ns < watchdog->wake_ns;
    watchdog->deadline_ns = deadline_ns;
    watchdog->wake_ns = MIN(watchdog->wake_ns, deadline_ns);
    pthread_mutex_unlock(&watchdog->lock);
    if (sooner)
        cs_signal_add(&watchdog->wake_up, 1);
    return old;
}

void cs_watchdog_postpone(struct cs_watchdog *watchdog, uint64_t ns)
{
    pthread_mutex_lock(&watchdog->lock);
    if (watchdog->deadline_ns != CLOCK_NEVER)
        watchdog->deadline_ns += ns;
    pthread_mutex_unlock(&watchdog->lock);
}
