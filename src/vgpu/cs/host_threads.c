/* Signals are built on Linux futexes, with adaptive spinning in front. This file also counts the usable
 * cores, and starts threads in a known state whatever the application has set up. */
#include "vgpu/cs/host_threads.h"

#include <errno.h>
#include <fenv.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SPINS_PER_CLOCK_READ = 16, MAX_FAILED_SPINS = 6, STACK_BYTES = 8 << 20 };

static pthread_once_t cores_once = PTHREAD_ONCE_INIT;
static unsigned cores;

/* A container is often limited to a share of CPU time, while it still sees all of the host's cores. cpu.max
 * holds that share as "quota period". Without a limit the quota is "max", which reads as 0 here. */
static unsigned cores_in_quota(void)
{
    char line[64] = "", *rest;
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file)
        return UINT_MAX;
    unsigned long quota = fgets(line, sizeof line, file) ? strtoul(line, &rest, 10) : 0;
    unsigned long period = quota ? strtoul(rest, NULL, 10) : 0;
    fclose(file);
    return period ? (unsigned)MIN(DIV_ROUND_UP(quota, period), UINT_MAX) : UINT_MAX;
}

static void count_cores(void)
{
    cpu_set_t allowed;
    bool has_mask = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    long count = has_mask ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    unsigned quota = cores_in_quota();
    cores = (unsigned)CLAMP(count, 1, (long)quota);
}

unsigned cs_core_count(void)
{
    pthread_once(&cores_once, count_cores);
    return cores;
}

void cs_signal_add(struct cs_signal *signal, unsigned amount)
{
    signal->value += amount;
    if (signal->sleepers)
        syscall(SYS_futex, &signal->value, FUTEX_WAKE_PRIVATE, INT_MAX);
}

static void relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* Returns whether the value changed while it spun. */
static bool spin(const struct cs_signal *signal, unsigned seen, const struct cs_wait_policy *policy)
{
    uint64_t end = clock_now_ns() + policy->spin_ns;
    if (policy->deadline_ns)
        end = MIN(end, policy->deadline_ns);
    do {
        for (unsigned i = 0; i < SPINS_PER_CLOCK_READ; i++) {
            if (signal->value != seen)
                return true;
            relax();
        }
    } while (!(policy->core_needed && *policy->core_needed) && clock_now_ns() < end);
    return false;
}

/* On a busy host, the thread that we wait for may need this very core, and spinning only delays it. So
 * spinning backs off exponentially: each failure doubles the number of waits that skip it. */
static bool spin_with_backoff(struct cs_signal *signal, unsigned seen, const struct cs_wait_policy *policy)
{
    unsigned spins_to_skip = signal->spins_to_skip;
    unsigned failures = signal->failed_spins;
    if (spins_to_skip) {
        signal->spins_to_skip = spins_to_skip - 1;
        return false;
    }
    if (spin(signal, seen, policy)) {
        if (failures)
            signal->failed_spins = failures - 1;
        return true;
    }
    signal->spins_to_skip = (1u << failures) - 1;
    signal->failed_spins = MIN(failures + 1, MAX_FAILED_SPINS);
    return false;
}

bool cs_signal_wait(struct cs_signal *signal, unsigned seen, const struct cs_wait_policy *policy)
{
    bool may_spin = policy->spin_ns && cs_core_count() > 1;
    if (may_spin && spin_with_backoff(signal, seen, policy))
        return true;

    struct timespec deadline = clock_timespec(policy->deadline_ns);
    bool late = false;
    signal->sleepers++;
    while (signal->value == seen && !late) {
        /* Unlike FUTEX_WAIT, this operation takes an absolute time. */
        long result = syscall(SYS_futex, &signal->value, FUTEX_WAIT_BITSET_PRIVATE, seen,
                              policy->deadline_ns ? &deadline : NULL, NULL, FUTEX_BITSET_MATCH_ANY);
        late = result != 0 && errno == ETIMEDOUT;
    }
    signal->sleepers--;
    return !late;
}

bool cs_host_thread_start(pthread_t *thread, const char *name, void *(*body)(void *), void *argument,
                          struct error *error)
{
    /* A thread inherits the signal mask and the floating-point modes, so the caller's are changed while it is
     * created. The signals of a bad memory access stay unblocked, so that a crash reaches the application's
     * handler. */
    sigset_t blocked, old_mask;
    fenv_t old_modes;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &old_mask);
    fegetenv(&old_modes);
    fesetenv(FE_DFL_ENV);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int failure = pthread_create(thread, &attributes, body, argument);
    pthread_attr_destroy(&attributes);

    fesetenv(&old_modes);
    pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
    if (failure)
        return error_set(error, "cannot start a thread of the virtual GPU: %s", strerror(failure));
    pthread_setname_np(*thread, name);
    return true;
}
