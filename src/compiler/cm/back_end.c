/* The back end runs in cmrt-igc, like Intel's other compilers (isa_loader/helper_ocloc.c). What a CISA file
 * does not say is read from its log and its listings. */
#include "compiler/cm/back_end.h"

#include "compiler/cm/listing.h"
#include "util/variable.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>

#define SPILL_REPORT "Spill memory used = "

/* The report goes on with "N bytes for kernel NAME" (IGC, GlobalRA::coloringRegAlloc()). */
static uint32_t spilled_bytes(const char *log, const char *kernel)
{
    const char *rest = new_text(" bytes for kernel %s\n", kernel);
    for (char *at = strstr(log, SPILL_REPORT); at; at = strstr(at, SPILL_REPORT)) {
        unsigned long bytes = strtoul(at + strlen(SPILL_REPORT), &at, 10);
        if (!strncmp(at, rest, strlen(rest)))
            return (uint32_t)bytes;
    }
    return 0;
}

static bool read_listings(struct isa_program *program, struct bytes listings, struct error *error)
{
    char *next = (char *)listings.data, *end = next + listings.size;
    for (uint32_t i = 0; i < program->kernel_count; i++) {
        char *listing = next;
        next += strnlen(next, (size_t)(end - next)) + 1;
        if (next > end || !listing_read_lines(listing, &program->kernels[i].binaries->code))
            return error_set(error,
                             "the listing of Intel's back end does not match its code: build without -g");
    }
    return true;
}

static bool fail_with_log(const char *log, struct error *error)
{
    log += strspn(log, "\n");
    if (!*log)
        return error_set(error, "Intel's back end failed without a message");
    return error_set(error, "Intel's back end failed: %s", log);
}

static bool take_verdict(const struct job *job, const struct isa_verdict *verdict,
                         struct back_end_result *result)
{
    struct bytes text = verdict->parts[HELPER_LOG], binary = verdict->parts[HELPER_BINARY];
    const char *log = must_have(strndup((const char *)text.data, text.size));
    struct error *error = &result->error;
    if (verdict->status != ISA_BUILD_DONE)
        return fail_with_log(log, error);
    struct isa_program *program = result->program = isa_program_load(binary.data, binary.size, error);
    if (!program)
        return error_wrap(error, "the output of Intel's back end");
    for (struct isa_kernel *kernel = program->kernels; kernel < program->kernels + program->kernel_count;
         kernel++) {
        if (kernel->binary_count != 1)
            return error_set(error, "Intel's back end gave no code for kernel %s", kernel->name);
        kernel->scratch_bytes = spilled_bytes(log, kernel->name);
    }
    result->files = verdict->parts[HELPER_FILES];
    return !job->options.line_tables || read_listings(program, verdict->parts[HELPER_LISTINGS], error);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    return remove(path);
}

enum isa_build_status back_end_compile(const struct job *job, const struct gen_info *gen,
                                       struct bytes bitcode, struct back_end_result *result)
{
    struct isa_compilation compilation = {
        .tool = ISA_TOOL_BACK_END, .gen = gen, .options = "", .input = bitcode};
    /* The folder is ours to remove, because the back end may crash. */
    if (job->options.line_tables) {
        char *folder = new_text("%s/cmrt-XXXXXX", variable_text("TMPDIR", P_tmpdir));
        if (!mkdtemp(folder))
            return error_code(&result->error, ISA_BUILD_FAILED,
                              "-g needs a temporary folder: cannot make %s: %s", folder, strerror(errno));
        compilation.options = HELPER_WANTS_LISTINGS;
        compilation.scratch_folder = folder;
    }
    struct isa_verdict verdict;
    bool answered = isa_compile(&compilation, &verdict, &result->error);
    if (compilation.scratch_folder)
        nftw(compilation.scratch_folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    if (!answered)
        return verdict.status;
    return take_verdict(job, &verdict, result) ? ISA_BUILD_DONE : ISA_BUILD_FAILED;
}
