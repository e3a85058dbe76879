/* The stop flag, and the watchdog thread that sets it when a batch has used up its time. It stands in for
 * i915's detection of a hung GPU. Nothing is interrupted by force: the streamer, the workers and the kernels'
 * loops all poll the flag. */
#pragma once

#include "vgpu/cs/host_threads.h"

/* The values of the stop flag. */
enum cs_stop { CS_RUNNING, CS_STOP_FAULT, CS_STOP_TIMEOUT, CS_STOP_CANCELLED };

/* Sets the flag, unless it already holds an earlier reason. */
static inline void cs_stop(atomic_uint *flag, enum cs_stop reason)
{
    atomic_compare_exchange_strong(flag, &(unsigned){CS_RUNNING}, reason);
}

struct cs_watchdog {
    struct cs_signal wake_up;
    pthread_mutex_t lock; /* guards the two times and `closing` */
    pthread_t thread;
    atomic_uint *stop;
    uint64_t deadline_ns;
    uint64_t wake_ns; /* when the thread will next wake by itself */
    bool closing;
};

bool cs_watchdog_start(struct cs_watchdog *watchdog, atomic_uint *stop, struct error *error);
void cs_watchdog_end(struct cs_watchdog *watchdog);
/* Replaces the deadline, which may be CLOCK_NEVER, and returns the old one. */
uint64_t cs_watchdog_set(struct cs_watchdog *watchdog, uint64_t deadline_ns);
void cs_watchdog_postpone(struct cs_watchdog *watchdog, uint64_t ns);
