/* Starting the host threads of the virtual GPU, and waking one from another. A small task takes less time
 * than waking a sleeping thread, so a waiter spins for a moment before it sleeps. */
#pragma once

#include "util/clock.h"
#include "util/error.h"

#include <pthread.h>
#include <stdatomic.h>

enum { CS_CACHE_LINE = 64 };

/* An event count: a number that threads wait on until it changes. A waiter reads `value`, checks its own
 * condition, and passes what it read to cs_signal_wait(), so that no change in between is missed. Changing
 * the number costs a system call only while a thread sleeps on it. */
struct cs_signal {
    _Alignas(CS_CACHE_LINE) atomic_uint value;
    atomic_uint sleepers;
    atomic_uint failed_spins;  /* rises when a spin times out, and falls when one succeeds */
    atomic_uint spins_to_skip; /* how many of the next waits go straight to sleep */
};

/* How long a wait may spin, and when it gives up altogether. */
struct cs_wait_policy {
    uint32_t spin_ns;
    const atomic_bool *core_needed; /* optional: spinning ends once this is true */
    uint64_t deadline_ns;           /* 0 for none */
};

void cs_signal_add(struct cs_signal *signal, unsigned amount);
/* Waits for a value other than `seen`; false once the deadline has passed. */
bool cs_signal_wait(struct cs_signal *signal, unsigned seen, const struct cs_wait_policy *policy);

/* Starts a thread that takes none of the application's signals, and has the default floating-point modes. */
bool cs_host_thread_start(pthread_t *thread, const char *name, void *(*body)(void *), void *argument,
                          struct error *error);

/* How many cores the process may use, by its affinity mask and its cgroup's CPU quota. */
unsigned cs_core_count(void);
