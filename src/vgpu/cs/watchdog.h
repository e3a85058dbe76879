/* Sets the stop flag when a batch has used up its time. */
#pragma once

#include "vgpu/cs/host_threads.h"

/* The values of the stop flag. */
enum cs_stop { CS_RUNNING, CS_STOP_FAULT, CS_STOP_TIMEOUT, CS_STOP_CANCELLED };

/* The first reason counts. */
static inline void cs_stop(atomic_uint *flag, enum cs_stop reason)
{
    atomic_compare_exchange_strong(flag, &(unsigned){CS_RUNNING}, reason);
}

struct cs_watchdog {
    struct cs_signal wake_up;
    pthread_mutex_t lock;
    pthread_t thread;
    atomic_uint *stop;
    uint64_t deadline_ns, wake_ns;
    bool closing;
};

bool cs_watchdog_start(struct cs_watchdog *watchdog, atomic_uint *stop, struct error *error);
void cs_watchdog_end(struct cs_watchdog *watchdog);
/* Replaces the deadline, which may be CLOCK_NEVER, and returns the old one. */
uint64_t cs_watchdog_set(struct cs_watchdog *watchdog, uint64_t deadline_ns);
