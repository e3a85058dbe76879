#include "vgpu/cs/watchdog.h"

/* Deadlines only move later in a stream of batches, so the thread wakes once in each timeout, not for each
 * batch. */
static void *watch(void *argument)
{
    struct cs_watchdog *watchdog = argument;
    pthread_mutex_lock(&watchdog->lock);
    while (!watchdog->closing) {
        if (watchdog->deadline_ns <= clock_now_ns()) {
            cs_stop(watchdog->stop, CS_STOP_TIMEOUT);
            watchdog->deadline_ns = CLOCK_NEVER;
        }
        uint64_t look = watchdog->next_look_ns = watchdog->deadline_ns;
        unsigned seen = watchdog->bell.value;
        pthread_mutex_unlock(&watchdog->lock);
        cs_signal_wait(&watchdog->bell, seen,
                       &(struct cs_patience){.deadline_ns = look == CLOCK_NEVER ? 0 : look});
        pthread_mutex_lock(&watchdog->lock);
    }
    pthread_mutex_unlock(&watchdog->lock);
    return NULL;
}

bool cs_watchdog_start(struct cs_watchdog *watchdog, atomic_uint *stop, struct error *error)
{
    *watchdog = (struct cs_watchdog){.lock = PTHREAD_MUTEX_INITIALIZER,
                                     .stop = stop,
                                     .deadline_ns = CLOCK_NEVER,
                                     .next_look_ns = CLOCK_NEVER};
    return cs_thread_start(&watchdog->thread, "cmrt-watchdog", watch, watchdog, error);
}

void cs_watchdog_end(struct cs_watchdog *watchdog)
{
    pthread_mutex_lock(&watchdog->lock);
    watchdog->closing = true;
    pthread_mutex_unlock(&watchdog->lock);
    cs_signal_add(&watchdog->bell, 1);
    pthread_join(watchdog->thread, NULL);
}

uint64_t cs_watchdog_set(struct cs_watchdog *watchdog, uint64_t deadline_ns)
{
    pthread_mutex_lock(&watchdog->lock);
    uint64_t old = watchdog->deadline_ns;
    bool sooner = deadline_ns < watchdog->next_look_ns;
    watchdog->deadline_ns = deadline_ns;
    watchdog->next_look_ns = MIN(watchdog->next_look_ns, deadline_ns);
    pthread_mutex_unlock(&watchdog->lock);
    if (sooner)
        cs_signal_add(&watchdog->bell, 1);
    return old;
}
