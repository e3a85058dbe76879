/* vISA to Gen code, in the helper program. It calls JITCompile, the entry point of libigc that Intel's CM
 * runtime uses, once for each kernel. */
#include "isa_loader/helper.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

typedef int jit_compile(const char *kernel, const void *cisa, unsigned cisa_size, void **binary,
                        unsigned *binary_size, const char *platform, int major, int minor, int argc,
                        const char **argv, char *error, void *info);

/* A corrupt count in the vISA must not take all of the machine's memory. */
#define MAX_MEMORY_BYTES (4ull << 30)

enum {
    MAX_OPTIONS = 64,
    VERSION_OFFSET = 4,
    SPILL_BYTES = 128 << 10, /* all that a scratch message can address */
};

struct command {
    const char *options[MAX_OPTIONS + 1];
    int option_count;
};

static int compile(const struct helper_job *job, struct command *command, int option_count,
                   const char *kernel, void **code, unsigned *size)
{
    char message[512] = "";
    uint64_t info[128] = {0};
    const uint8_t *cisa = job->input.data;
    return ((jit_compile *)job->entry)(kernel, cisa, (unsigned)job->input.size, code, size, job->device,
                                       cisa[VERSION_OFFSET], cisa[VERSION_OFFSET + 1], option_count,
                                       command->options, message, info);
}

/* The size of the spills is in a struct whose layout changes from release to release. So a first try forbids
 * them, and a kernel that needs the second gets all the memory that it could use. */
static bool finalize(const struct helper_job *job, struct command *command, const char *name, FILE *out,
                     FILE *log)
{
    struct helper_kernel kernel = {0};
    void *code = NULL;
    command->options[command->option_count] = "-abortonspill";
    int result = compile(job, command, command->option_count + 1, name, &code, &kernel.code_bytes);
    if (result || !kernel.code_bytes) {
        kernel.scratch_bytes = SPILL_BYTES;
        result = compile(job, command, command->option_count, name, &code, &kernel.code_bytes);
    }
    if (result || !kernel.code_bytes) {
        fprintf(log, "it refuses the vISA of kernel %s (result %d)", name, result);
        return false;
    }
    return fwrite(&kernel, sizeof kernel, 1, out) && fwrite(code, kernel.code_bytes, 1, out);
}

static bool finalize_all(struct helper_job *job, FILE *out, FILE *log)
{
    struct command command = {0};
    for (char *rest, *word = strtok_r(job->options, " \t\r\n", &rest); word;
         word = strtok_r(NULL, " \t\r\n", &rest)) {
        if (command.option_count == MAX_OPTIONS) {
            fprintf(log, "it takes at most %d options", MAX_OPTIONS);
            return false;
        }
        command.options[command.option_count++] = word;
    }
    for (char **name = job->words; *name; name++)
        if (!finalize(job, &command, *name, out, log))
            return false;
    return true;
}

enum isa_build_status helper_finalizer(struct helper_job *job)
{
    setrlimit(RLIMIT_DATA, &(struct rlimit){MAX_MEMORY_BYTES, MAX_MEMORY_BYTES});
    struct bytes *binary = &job->parts[HELPER_BINARY], *text = &job->parts[HELPER_LOG];
    FILE *out = open_memstream((char **)&binary->data, &binary->size);
    FILE *log = open_memstream((char **)&text->data, &text->size);
    bool done = out && log && finalize_all(job, out, log);
    /* The process ends with the reply, so the streams stay open. */
    if (!out || !log || fflush(out) || fflush(log))
        return ISA_BUILD_NO_MEMORY;
    return done ? ISA_BUILD_DONE : ISA_BUILD_FAILED;
}
