/* OpenCL C to zebin, in the helper program. It calls libocloc with the arguments of the ocloc command, and
 * tells a mistake in the source from a release that cannot serve the device, for which the caller then tries
 * another. */
#include "compiler/spirv/instrument.h"
#include "isa_loader/ocloc.h"
#include "util/probe.h"
#include "util/text.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MACHINE_INTEL_GT = 205 };

/* Release 24.35, as Debian builds it, compiles fma() on a vector to one mad, for the first element, and
 * leaves the others unset; iga64's listing shows it, and piglit's builtin-float-fma fails. This text, put in
 * front of the source, splits each vector into scalars. */
#define RELEASE_WITH_BROKEN_FMA "24.35."
static const char fma_by_elements[] =
    "#define CMRT_FMA(T, result) T __attribute__((overloadable)) __cmrt_fma(T a, T b, T c) { return result; "
    "}\n"
    "#define CMRT_PARTS(T, p, q) CMRT_FMA(T, (T)(__cmrt_fma(a.p, b.p, c.p), __cmrt_fma(a.q, b.q, c.q)))\n"
    "#define CMRT_ALL(T) CMRT_FMA(T, fma(a, b, c)) CMRT_PARTS(T##2, lo, hi) CMRT_PARTS(T##3, xy, z) \\\n"
    "    CMRT_PARTS(T##4, lo, hi) CMRT_PARTS(T##8, lo, hi) CMRT_PARTS(T##16, lo, hi)\n"
    "CMRT_ALL(float)\n"
    "#ifdef cl_khr_fp64\n"
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "CMRT_ALL(double)\n"
    "#endif\n"
    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    "CMRT_ALL(half)\n"
    "#pragma OPENCL EXTENSION cl_khr_fp16 : disable\n"
    "#undef CMRT_FMA\n#undef CMRT_PARTS\n#undef CMRT_ALL\n"
    "#define fma __cmrt_fma\n";

/* The compiler joins the debug information of several kernels with lld. Unless it may use threads, this
 * release passes --no-threads, which the lld of Debian 12 no longer has, and the zebin silently gets no lines
 * (GetZEBinary() in IGC's spp_g8.cpp). */
#define RELEASE_WITH_BROKEN_LINK "22.43."

/* From release 23.43 on, the name has a suffix despite -output_no_suffix. */
static struct bytes find_binary(const struct ocloc_outputs *outputs)
{
    struct bytes binary = ocloc_find_output(outputs, OCLOC_OUTPUT_NAME);
    return binary.size ? binary : ocloc_find_output(outputs, OCLOC_OUTPUT_NAME ".bin");
}

static bool is_zebin(struct bytes binary)
{
    Elf64_Ehdr header;
    if (binary.size < sizeof header)
        return false;
    memcpy(&header, binary.data, sizeof header);
    return header.e_machine == MACHINE_INTEL_GT;
}

/* With -g and no -s, the newest releases leave a copy of the source in the current folder (compute-runtime,
 * createTempSourceFileForDebug() in shared/offline_compiler/source/offline_compiler.cpp). */
static const char *complete_options(const char *options)
{
    char *completed;
    if (!find_word(options, "-g") || find_word(options, "-s"))
        return options;
    return asprintf(&completed, "%s -s " OCLOC_SOURCE_NAME, options) < 0 ? NULL : completed;
}

/* The option -q would leave this line out, but newer releases then drop every log that holds a warning. */
static struct bytes without_success_line(struct bytes log)
{
    const char line[] = "Build succeeded.\n";
    size_t length = strlen(line);
    log.size = log.size ? strnlen((const char *)log.data, log.size) : 0; /* newer releases count a NUL */
    if (log.size < length || memcmp(log.data + log.size - length, line, length) != 0)
        return log;
    log.size -= length;
    return log;
}

/* The source begins with a #line, so that messages keep their places. Fails only for lack of memory. */
static bool work_around_fma(struct helper_job *job)
{
    const char *source = (const char *)job->input.data;
    bool may_call_fma = strstr(source, "fma") || strstr(source, "include") || strstr(job->options, "fma");
    if (!may_call_fma || !ocloc_is_release(job->parts[HELPER_VERSION], RELEASE_WITH_BROKEN_FMA))
        return true;
    int size = asprintf((char **)&job->input.data, "%s%s", fma_by_elements, source);
    job->input.size = (size_t)size;
    return size >= 0;
}

/* What ocloc is to build: OpenCL C with its NUL, or SPIR-V. */
struct input {
    struct bytes bytes;
    const char *options;
    bool is_spirv;
};

/* `flag` says which files to write. */
static int compile(const struct helper_job *job, struct input input, const char *flag,
                   struct ocloc_outputs *outputs)
{
    // clang-format off
    const char *argv[] = {"ocloc", "compile", "--format", "zebin", flag, "-device", job->device,
                          "-file", OCLOC_SOURCE_NAME, "-output", OCLOC_OUTPUT_NAME, "-output_no_suffix",
                          "-options", input.options, "-spirv_input"};
    // clang-format on
    return ocloc_invoke(job, input.bytes, ARRAY_SIZE(argv) - !input.is_spirv, argv, outputs);
}

/* Runs the front end alone, and makes its SPIR-V with probes the input. Returns ocloc's result, and its log.
 */
static int add_probes(const struct helper_job *job, struct input *input, struct bytes *log)
{
    static const char refusal[] = "error: " PROBE_OPTION " cannot follow calls through pointers\n";
    struct ocloc_outputs outputs;
    char *options;
    if (asprintf(&options, "%s " SPIRV_FRONT_END_OPTIONS, input->options) < 0 ||
        !(options = (char *)complete_options(options)))
        return -1;
    int result = compile(job, (struct input){input->bytes, options}, "-spv_only", &outputs);
    struct bytes module = ocloc_find_output(&outputs, OCLOC_OUTPUT_NAME ".spv");
    *log = ocloc_find_output(&outputs, "stdout.log");
    if (result || !module.size)
        return result;
    input->is_spirv = spirv_instrument(module, &input->bytes);
    if (!input->is_spirv)
        *log = (struct bytes){(uint8_t *)refusal, strlen(refusal)};
    return input->is_spirv ? 0 : -1;
}

enum isa_build_status helper_ocloc(struct helper_job *job)
{
    job->parts[HELPER_VERSION] = ocloc_version(job);
    const char *options = complete_options(job->options);
    if (!options || !work_around_fma(job))
        return ISA_BUILD_NO_MEMORY;
    /* The option is ours, and the string is this process's own. */
    bool wants_probes = false;
    for (const char *word; (word = find_word(options, PROBE_OPTION)); wants_probes = true)
        memset((char *)word, ' ', strlen(PROBE_OPTION));
    /* Without optimisation, kernels would share the function behind barrier() and call it by address. */
    setenv("IGC_FunctionCloningThreshold", "4096", true);
    if (ocloc_is_release(job->parts[HELPER_VERSION], RELEASE_WITH_BROKEN_LINK))
        setenv("IGC_UseMTInLLD", "1", true);
    /* The compiler takes the working directory for the source's folder. Where that is missing, so are its
     * headers. */
    if (job->words[0] && chdir(job->words[0]) && chdir("/"))
        return ISA_BUILD_FAILED;
    struct input input = {{job->input.data, job->input.size + 1}, options};
    struct bytes binary = {0}, log = {0};
    int result = wants_probes ? add_probes(job, &input, &log) : 0;
    if (!result) {
        struct ocloc_outputs outputs;
        result = compile(job, input, "-exclude_ir", &outputs);
        binary = find_binary(&outputs);
        /* Only the front end warns. */
        if (result || !input.is_spirv)
            log = ocloc_find_output(&outputs, "stdout.log");
    }

    /* A new release passes Gen8 to Gen11 on to the legacy one, and reports success if that is missing. */
    if (result == OCLOC_INVALID_DEVICE || (!result && !binary.size))
        return helper_decline(job, "%s does not know the platform", job->library);
    if (ocloc_lacks_compiler_proper(result, log))
        return helper_decline(job, "%s cannot load its libigc and libigdfcl", job->library);
    /* For Broadwell, IGC 1.0.17791 writes its older container whatever the options say (supportsZEBin() in
     * IGC/Compiler/CISACodeGen/Platform.hpp). */
    if (!result && !is_zebin(binary))
        return helper_decline(job, "%s writes no zebin for the platform", job->library);

    job->parts[HELPER_BINARY] = binary;
    job->parts[HELPER_LOG] = without_success_line(log);
    return result ? ISA_BUILD_FAILED : ISA_BUILD_DONE;
}
