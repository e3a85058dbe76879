/* Behaves as one release of Intel's libocloc was seen to, by KIND. Its "zebin" is an ELF header and then
 * KIND.
 *
 *   whole        22.43: builds for every platform
 *   legacy       24.35: does not know tgllp, and writes its older container for bdw
 *   current      26.27 without the legacy half: builds for tgllp, and for the others succeeds with no output
 *   without_igc  any release whose libigc is not installed */
#include <elf.h>
#include <stdbool.h>
#include <string.h>

enum { OUT_OF_HOST_MEMORY = -6, INVALID_DEVICE = -33, MACHINE_INTEL_GT = 205 };

static struct {
    Elf64_Ehdr header;
    char kind[sizeof KIND];
} binary = {.kind = KIND};

static char *output_name;
static uint8_t *output_data;
static uint64_t output_size;

static bool is(const char *text, const char *word)
{
    return !strcmp(text, word);
}

static int answer(int result, char *name, void *data, size_t size)
{
    output_name = name;
    output_data = data;
    output_size = size;
    return result;
}

static int compile(const char *device)
{
    static char no_igc[] = "Error! Loading of IGC library has failed! Filename: libigc.so.2\n";
    if (is(KIND, "without_igc"))
        return answer(OUT_OF_HOST_MEMORY, "stdout.log", no_igc, sizeof no_igc);
    if (is(KIND, "legacy") && is(device, "tgllp"))
        return answer(INVALID_DEVICE, "stdout.log", "", 1);
    if (is(KIND, "current") && !is(device, "tgllp"))
        return answer(0, "stdout.log", "", 1);
    binary.header.e_machine = is(KIND, "legacy") && is(device, "bdw") ? EM_NONE : MACHINE_INTEL_GT;
    return answer(0, is(KIND, "whole") ? "program" : "program.bin", &binary, sizeof binary);
}

__attribute__((visibility("default"))) int
oclocInvoke(unsigned argc, const char **argv, uint32_t sources, const void *source, const void *source_size,
            const void *source_name, uint32_t headers, const void *header, const void *header_size,
            const void *header_name, uint32_t *count, uint8_t ***data, uint64_t **sizes, char ***names);

int oclocInvoke(unsigned argc, const char **argv, uint32_t sources, const void *source,
                const void *source_size, const void *source_name, uint32_t headers, const void *header,
                const void *header_size, const void *header_name, uint32_t *count, uint8_t ***data,
                uint64_t **sizes, char ***names)
{
    *count = 1;
    *data = &output_data;
    *sizes = &output_size;
    *names = &output_name;
    for (unsigned i = 1; i + 1 < argc; i++)
        if (is(argv[i], "-device"))
            return compile(argv[i + 1]);
    return answer(0, "OCL_DRIVER_VERSION", KIND, sizeof KIND);
}
