/* Lowered CM to a CISA file, in the helper program. libocloc hands the bitcode to the vector back end in
 * libigc. */
#include "isa_loader/ocloc.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The bitcode must suit the LLVM and the intrinsics of the libigc behind it, which is 1.0.12504 in this
 * release. */
#define KNOWN_RELEASE "22.43."
/* LLVM must not turn branches into selects, which the back end compiles wrongly for vectors
 * (compiler/cm/lower/selects.c). */
#define KEEP_BRANCHES "-max-speculation-depth=0 -phi-node-folding-threshold=0 -simplifycfg-hoist-common=false"
/* The finalizer would join a comparison of floats with 0 and a select into csel, and forget that the select's
 * predicate is inverted (IGC, cselPeepHoleOpt() in visa/Optimizer.cpp). */
#define OPTIONS "-vc-codegen -Xfinalizer -disablecsel"
#define LISTING_NAME "listing"

/* The back end names them after the kernel's position (IGC, GenXKernelBuilder::buildAsmName()). */
static bool gather_listings(struct bytes *listings)
{
    FILE *stream = open_memstream((char **)&listings->data, &listings->size);
    for (unsigned i = 0; stream; i++) {
        char name[32];
        struct bytes text;
        snprintf(name, sizeof name, LISTING_NAME "_%u.asm", i);
        int fd = open(name, O_RDONLY | O_CLOEXEC);
        if (fd < 0 || !io_read_file(fd, SIZE_MAX, &text))
            return !fclose(stream);
        fwrite(text.data, 1, text.size + 1, stream);
        close(fd);
    }
    return false;
}

/* The finalizer reports spills on standard error, which is a file in memory (util/process.c). ocloc ends its
 * own log of a failure with its command line, which is left out. */
static bool join_logs(struct bytes oclocs, struct bytes *whole)
{
    const char lead[] = "Command was:";
    const uint8_t *command = oclocs.size ? memmem(oclocs.data, oclocs.size, lead, strlen(lead)) : NULL;
    int length = (int)(command ? (size_t)(command - oclocs.data) : oclocs.size);
    return (!length || dprintf(STDERR_FILENO, "%.*s", length, oclocs.data) >= 0) &&
           io_read_file(STDERR_FILENO, SIZE_MAX, whole);
}

enum isa_build_status helper_back_end(struct helper_job *job)
{
    struct bytes version = job->parts[HELPER_VERSION] = ocloc_version(job);
    if (!ocloc_is_release(version, KNOWN_RELEASE))
        return helper_decline(job, "%s is of release %.*s, not " KNOWN_RELEASE "x", job->library,
                              (int)version.size, version.size ? (const char *)version.data : "");
    bool wants_listings = !strcmp(job->options, HELPER_WANTS_LISTINGS);
    if (wants_listings && chdir(job->words[0]))
        return ISA_BUILD_FAILED;
    const char *options = wants_listings ? OPTIONS " -Xfinalizer -output" : OPTIONS;
    const char *internal_options =
        "-binary-format=cm -llvm-options='" KEEP_BRANCHES " -asm-name=" LISTING_NAME "'";
    const char *argv[] = {
        "ocloc",           "compile",           "-q",       "-llvm_input",     "-gen_file",
        "-device",         job->device,         "-file",    OCLOC_SOURCE_NAME, "-output",
        OCLOC_OUTPUT_NAME, "-output_no_suffix", "-options", options,           "-internal_options",
        internal_options};
    struct ocloc_outputs outputs;
    int result = ocloc_invoke(job, job->input, ARRAY_SIZE(argv), argv, &outputs);
    struct bytes log = ocloc_find_output(&outputs, "stdout.log");
    if (ocloc_lacks_compiler_proper(result, log))
        return helper_decline(job, "%s cannot load its libigc", job->library);
    job->parts[HELPER_BINARY] = ocloc_find_output(&outputs, OCLOC_OUTPUT_NAME ".gen");
    if (!join_logs(log, &job->parts[HELPER_LOG]) ||
        (wants_listings && !gather_listings(&job->parts[HELPER_LISTINGS])))
        return ISA_BUILD_NO_MEMORY;
    return result ? ISA_BUILD_FAILED : ISA_BUILD_DONE;
}
