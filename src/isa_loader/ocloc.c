/* The library's one entry point takes the arguments of the ocloc command, with files in memory. */
#include "isa_loader/ocloc.h"

#include <string.h>

#define VERSION_QUERY "OCL_DRIVER_VERSION"

enum { OCLOC_OUT_OF_HOST_MEMORY = -6 };

/* From ocloc_api.h, which is C++ only. */
typedef int ocloc_entry(unsigned argc, const char **argv, uint32_t sources, const uint8_t **source,
                        const uint64_t *source_size, const char **source_name, uint32_t headers,
                        const uint8_t **header, const uint64_t *header_size, const char **header_name,
                        uint32_t *outputs, uint8_t ***output, uint64_t **output_size, char ***output_name);

int ocloc_invoke(const struct helper_job *job, struct bytes source, unsigned argc, const char **argv,
                 struct ocloc_outputs *outputs)
{
    const uint8_t *data = source.data;
    const uint64_t size = source.size;
    const char *name = OCLOC_SOURCE_NAME;
    *outputs = (struct ocloc_outputs){0};
    return ((ocloc_entry *)job->entry)(argc, argv, 1, &data, &size, &name, 0, NULL, NULL, NULL,
                                       &outputs->count, &outputs->data, &outputs->sizes, &outputs->names);
}

struct bytes ocloc_find_output(const struct ocloc_outputs *outputs, const char *name)
{
    for (uint32_t i = 0; i < outputs->count; i++)
        if (!strcmp(outputs->names[i], name))
            return (struct bytes){outputs->data[i], outputs->sizes[i]};
    return (struct bytes){0};
}

struct bytes ocloc_version(const struct helper_job *job)
{
    const char *argv[] = {"ocloc", "query", VERSION_QUERY};
    struct ocloc_outputs outputs;
    ocloc_invoke(job, job->input, ARRAY_SIZE(argv), argv, &outputs);
    return ocloc_find_output(&outputs, VERSION_QUERY);
}

bool ocloc_is_release(struct bytes version, const char *start)
{
    return version.size >= strlen(start) && !memcmp(version.data, start, strlen(start));
}

bool ocloc_lacks_compiler_proper(int result, struct bytes log)
{
    const char words[] = "library has failed";
    return result == OCLOC_OUT_OF_HOST_MEMORY && log.size && memmem(log.data, log.size, words, strlen(words));
}
