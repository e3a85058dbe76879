/* The loader for compiled kernels. The compiler has already linked the code into a position-independent
 * image, so loading is a copy into fresh pages and filling in the table of imports. The pages are never
 * writable and executable at the same time. */
#include "vgpu/engines/cpu/code_image.h"

#include "util/variable.h"
#include "vgpu/engines/cpu/host.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

/* These are in libgcc or compiler-rt, which have no header. Only their addresses are used. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void __floattisf(void), __floattidf(void), __divti3(void), __extendhfsf2(void), __truncsfhf2(void);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* Linux's perf reads the symbols of generated code from this file, as lines of address, size and name. */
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

static bool load(const struct jit_cache *cache, struct vgpu_kernel *kernel, const char *name,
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
    if (variable_is_on("CM_PERF_MAP"))
        tell_profiler(kernel, name);
    return true;
}

static void unload(const struct jit_cache *cache, struct vgpu_kernel *kernel)
{
    munmap(kernel->loaded, kernel->reply->image_bytes);
}

bool code_image_configure(struct jit_cache *cache, struct error *error)
{
    const char *wanted = getenv("CM_CPU");
    bool is_native = !wanted || !wanted[0] || !strcasecmp(wanted, "native");
    cache->load = load;
    cache->unload = unload;
    return host_choose_target(cache, is_native ? NULL : wanted, error);
}
