#include "vgpu/engines/cpu/code_image.h"

#include <cpuid.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

/* The compiler's own runtime has these. Only their addresses are used. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void __floattisf(void), __floattidf(void), __divti3(void), __extendhfsf2(void), __truncsfhf2(void);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* perf looks here for the names of code that has no file. */
static void tell_profiler(const struct vgpu_kernel *kernel, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", (int)getpid());
    FILE *map = fopen(path, "ae");
    if (!map)
        return;
    fprintf(map, "%lx %x gen:%.*s\n", (unsigned long)kernel->loaded, kernel->reply->image_bytes,
            (int)strcspn(name, "\n"), name[0] ? name : "unnamed");
    fclose(map);
}

static bool load(struct jit_library *library, struct vgpu_kernel *kernel, const char *name,
                 struct error *error)
{
#define IMPORT_ADDRESS(function) (void (*)(void))(function),
    void (*const imports[])(void) = {JIT_IMPORTS(IMPORT_ADDRESS)};
    size_t size = kernel->reply->image_bytes;
    uint8_t *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return error_set(error, "no memory for the compiled kernel: %s", strerror(errno));
    kernel->loaded = memory;
    kernel->entry = memory + kernel->reply->entry;
    memcpy(memory, kernel->image, size);
    memcpy(memory, imports, sizeof imports);
    if (mprotect(memory, size, PROT_READ | PROT_EXEC))
        return error_set(error, "this process may not run compiled code (%s); CM_ENGINE=interp needs none",
                         strerror(errno));
    if (secure_getenv("CM_PERF_MAP"))
        tell_profiler(kernel, name);
    return true;
}

static void unload(struct jit_library *library, struct vgpu_kernel *kernel)
{
    munmap(kernel->loaded, kernel->reply->image_bytes);
}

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

/* The model and the feature bits, without what tells one core from another. */
static void add_host_cpu(struct cache_key *key)
{
    unsigned words[13] = {host_level()}, ignored;
    __get_cpuid(1, &words[1], &ignored, &words[2], &words[3]);
    __get_cpuid_count(7, 0, &words[4], &words[5], &words[6], &words[7]);
    __get_cpuid_count(7, 1, &words[8], &ignored, &ignored, &words[9]);
    __get_cpuid(0x80000001, &words[10], &ignored, &words[11], &words[12]);
    cache_key_add(key, words, sizeof words);
}

bool cpu_image_configure(struct jit_library *library, struct error *error)
{
    static const char *const levels[] = {"x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"};
    const char *wanted = getenv("CM_CPU");
    library->target = JIT_TARGET_CPU;
    library->load = load;
    library->unload = unload;
    if (!wanted || !wanted[0] || !strcasecmp(wanted, "native")) {
        add_host_cpu(&library->key);
        return true;
    }
    for (unsigned i = 0; i < ARRAY_SIZE(levels); i++) {
        if (strcasecmp(wanted, levels[i]) != 0)
            continue;
        snprintf(library->machine, sizeof library->machine, "%s", levels[i]);
        return i < host_level() || error_set(error, "CM_CPU is %s, but this CPU has only %s", levels[i],
                                             levels[host_level() - 1]);
    }
    return error_set(
        error,
        "CM_CPU is \"%s\"; it may be native, x86-64, x86-64-v2, x86-64-v3 (AVX2) or x86-64-v4 (AVX-512)",
        wanted);
}
