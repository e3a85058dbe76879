/* Starting the GPU's host threads, and handing work between them. */
#pragma once

#include "util/clock.h"
#include "util/error.h"

#include <pthread.h>
#include <stdatomic.h>

enum { CS_CACHE_LINE = 64 };

/* A number that threads wait on. Changing it costs a system call only while one of them sleeps. */
struct cs_signal {
    _Alignas(CS_CACHE_LINE) atomic_uint value;
    atomic_uint sleepers;
    atomic_uint failed_spins, spins_to_skip; /* of late; waits that are still to do without spinning */
};

/* Waking a thread takes longer than a small task, so a waiter spins first. */
struct cs_wait_policy {
    uint32_t spin_ns;
    const atomic_bool *core_needed; /* if given, ends the spinning early */
    uint64_t deadline_ns;           /* 0 for none */
};

void cs_signal_add(struct cs_signal *signal, unsigned amount);
/* Waits for a value other than `seen`; false once the deadline has passed. */
bool cs_signal_wait(struct cs_signal *signal, unsigned seen, const struct cs_wait_policy *policy);

/* The thread takes none of the application's signals, and starts with the default floating-point modes. */
bool cs_host_thread_start(pthread_t *thread, const char *name, void *(*body)(void *), void *argument,
                          struct error *error);

/* The cores that the process may use. */
unsigned cs_core_count(void);
