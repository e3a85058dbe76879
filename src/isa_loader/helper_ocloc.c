/* OpenCL C to zebin, in the helper program. */
#include "isa_loader/helper.h"

#include <stdlib.h>
#include <string.h>

#define SOURCE_NAME "source.cl"
#define OUTPUT_NAME "program"

/* From ocloc_api.h, which is C++ only. */
typedef int ocloc_invoke(unsigned argc, const char **argv, uint32_t sources, const uint8_t **source,
                         const uint64_t *source_size, const char **source_name, uint32_t headers,
                         const uint8_t **header, const uint64_t *header_size, const char **header_name,
                         uint32_t *outputs, uint8_t ***output, uint64_t **output_size, char ***output_name);

enum isa_build_status helper_ocloc(struct helper_job *job)
{
    ocloc_invoke *invoke = (ocloc_invoke *)job->entry;
    const struct bytes *source = &job->input;
    const char *argv[] = {
        "ocloc",     "compile", "-q",        "--format", "zebin",     "-exclude_ir",       "-device",
        job->device, "-file",   SOURCE_NAME, "-output",  OUTPUT_NAME, "-output_no_suffix", "-options",
        job->options};
    /* Without optimization, kernels would share the function behind barrier() and call it by address. */
    setenv("IGC_FunctionCloningThreshold", "4096", false);
    uint32_t count = 0;
    uint8_t **outputs;
    uint64_t *sizes;
    char **names;
    int result =
        invoke(ARRAY_SIZE(argv), argv, 1, (const uint8_t *[]){source->data}, &(uint64_t){source->size + 1},
               (const char *[]){SOURCE_NAME}, 0, NULL, NULL, NULL, &count, &outputs, &sizes, &names);
    for (uint32_t i = 0; i < count; i++) {
        if (!strcmp(names[i], OUTPUT_NAME) || !strcmp(names[i], OUTPUT_NAME ".bin"))
            job->parts[HELPER_BINARY] = (struct bytes){outputs[i], sizes[i]};
        if (!strcmp(names[i], "stdout.log"))
            job->parts[HELPER_LOG] = (struct bytes){outputs[i], sizes[i]};
    }
    return !result && job->parts[HELPER_BINARY].size ? ISA_BUILD_DONE : ISA_BUILD_FAILED;
}
