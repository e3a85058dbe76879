/* A libocloc of the right release, whose back end exits in silence if the bitcode names a kernel "silent",
 * crashes if it names one "crashing", and otherwise is the real one, which REAL_OCLOC names. */
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef int ocloc_entry(unsigned argc, const char **argv, uint32_t sources, const uint8_t **source,
                        const uint64_t *source_size, void *source_name, uint32_t headers, void *header,
                        void *header_size, void *header_name, void *count, void *data, void *sizes,
                        void *names);

__attribute__((visibility("default"))) ocloc_entry oclocInvoke;

int oclocInvoke(unsigned argc, const char **argv, uint32_t sources, const uint8_t **source,
                const uint64_t *source_size, void *source_name, uint32_t headers, void *header,
                void *header_size, void *header_name, void *count, void *data, void *sizes, void *names)
{
    if (memmem(*source, *source_size, "silent", strlen("silent")))
        _Exit(1);
    if (memmem(*source, *source_size, "crashing", strlen("crashing")))
        raise(SIGSEGV);
    ocloc_entry *real = (ocloc_entry *)dlsym(dlopen(getenv("REAL_OCLOC"), RTLD_LAZY), "oclocInvoke");
    return real(argc, argv, sources, source, source_size, source_name, headers, header, header_size,
                header_name, count, data, sizes, names);
}
