/* host.h for x86-64. It chooses the CPU to compile for, which is the host's own model or the
 * microarchitecture level of the x86-64 psABI that CM_CPU names, and it sets MXCSR around a span of
 * threads. */
#include "vgpu/engines/cpu/host.h"
#include "vgpu/engines/jit_abi/x86_mxcsr.h"

#include <cpuid.h>
#include <stdio.h>
#include <strings.h>

/* The highest level of the x86-64 ABI that the host has. */
static unsigned host_level(void)
{
    if (!__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("popcnt"))
        return 1;
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
        return 2;
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                   __builtin_cpu_supports("avx512vl")
               ? 4
               : 3;
}

/* Adds the model and the feature bits from CPUID, so that machines which share a cache folder do not run each
 * other's code. EBX of leaf 1 is left out, because it holds the number of the current core. */
static void add_host_cpu(struct cache_key *key)
{
    unsigned words[13] = {host_level()}, ignored;
    __get_cpuid(1, &words[1], &ignored, &words[2], &words[3]);
    __get_cpuid_count(7, 0, &words[4], &words[5], &words[6], &words[7]);
    __get_cpuid_count(7, 1, &words[8], &ignored, &ignored, &words[9]);
    __get_cpuid(0x80000001, &words[10], &ignored, &words[11], &words[12]);
    cache_key_add(key, words, sizeof words);
}

bool host_choose_target(struct jit_cache *cache, const char *wanted, struct error *error)
{
    static const char *const levels[] = {"x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"};
    cache->target = JIT_TARGET_X86_64;
    if (!wanted) {
        add_host_cpu(&cache->key);
        return true;
    }
    for (unsigned i = 0; i < ARRAY_SIZE(levels); i++) {
        if (strcasecmp(wanted, levels[i]) != 0)
            continue;
        snprintf(cache->machine, sizeof cache->machine, "%s", levels[i]);
        return i < host_level() || error_set(error, "CM_CPU is %s, but this CPU has only %s", levels[i],
                                             levels[host_level() - 1]);
    }
    return error_set(
        error,
        "CM_CPU is \"%s\"; it may be native, x86-64, x86-64-v2, x86-64-v3 (AVX2) or x86-64-v4 (AVX-512)",
        wanted);
}

/* Loading the register is slow, and it usually holds the right value already. */
static uint32_t exchange_mxcsr(uint32_t wanted)
{
    uint32_t old = __builtin_ia32_stmxcsr();
    if ((old ^ wanted) & ~(uint32_t)MXCSR_STATUS)
        __builtin_ia32_ldmxcsr(wanted);
    return old;
}

uint32_t host_set_float_mode(bool flushes_denormals)
{
    return exchange_mxcsr(MXCSR_DEFAULT | (flushes_denormals ? MXCSR_FLUSH : 0));
}

void host_restore_float_mode(uint32_t saved)
{
    exchange_mxcsr(saved);
}
