/* main() of cmrt-cm, the helper program that turns CM source into a CISA file. docs/cm-compiler.md explains
 * the route, and isa_loader/helper.h the arguments and the reply. */
#include "compiler/cm/clang.h"
#include "compiler/cm/lower/llvm14.h"
#include "compiler/cm/workers.h"
#include "util/companion.h"
#include "util/file.h"
#include "util/intel_files.h"
#include "util/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LLVM_LIBRARY "libLLVM-14.so.1"

static struct bytes text_part(const char *text)
{
    return (struct bytes){(uint8_t *)text, strlen(text)};
}

static enum isa_build_status refuse(struct helper_answer *answer, const char *reason)
{
    answer->parts[HELPER_LOG] = text_part(new_text("error: %s\n", reason));
    return ISA_BUILD_FAILED;
}

static enum isa_build_status decline(struct helper_answer *answer, const char *reason)
{
    answer->parts[HELPER_LOG] = text_part(reason);
    return ISA_BUILD_NO_COMPILER;
}

static void put_words(FILE *out, const char *const *words)
{
    for (; *words; words++)
        fwrite(*words, strlen(*words) + 1, 1, out);
}

/* Debian builds clang's own library from the same source as clang and LLVM, so it changes when they do. */
static struct bytes list_files(const struct job *job, struct bytes back_ends)
{
    Dl_info llvm = {.dli_fname = ""};
    dladdr(*(void **)&LLVMVerifyModule, &llvm);
    char back_ends_helper[PATH_MAX] = "";
    companion_find(HELPER_IGC_PROGRAM, back_ends_helper, &(struct error){0});
    struct bytes files;
    FILE *out = begin_stream(&files);
    put_words(out, (const char *[]){job->clang, llvm.dli_fname, back_ends_helper, NULL});
    fwrite(back_ends.data, 1, back_ends.size, out);
    end_stream(out);
    return files;
}

static enum isa_build_status build(const struct job *job, const struct isa_platforms *platforms,
                                   struct helper_answer *answer)
{
    struct error error;
    if (access(job->clang, X_OK))
        return decline(answer, errno == ENOENT ? "" : new_text("%s: %s", job->clang, strerror(errno)));
    if (!llvm14_load(LLVM_LIBRARY, &error))
        return decline(answer, must_have(strdup(error.text)));
    enum isa_build_status status = workers_build(job, platforms, answer->parts);
    answer->is_final = true;
    if (status == ISA_BUILD_DONE)
        answer->parts[HELPER_FILES] = list_files(job, answer->parts[HELPER_FILES]);
    return status;
}

static enum isa_build_status list_flags(const struct job *job, const struct gen_info *gen,
                                        struct helper_answer *answer)
{
    FILE *out = begin_stream(&answer->parts[HELPER_BINARY]);
    put_words(out, clang_flags(job, gen).items);
    end_stream(out);
    return ISA_BUILD_DONE;
}

static enum isa_build_status serve(char **argv, struct bytes text, struct helper_answer *answer)
{
    char header_folder[PATH_MAX];
    const char *path = argv[HELPER_ARG_WORDS];
    struct stat status;
    struct job job = {.clang = argv[HELPER_ARG_LIBRARY],
                      .header_folder = header_folder,
                      .name = path ? path : ISA_NAME_OF_TEXT,
                      .is_file = path && !stat(path, &status) && S_ISREG(status.st_mode),
                      .text = text};
    struct isa_platforms platforms;
    struct error error;
    if (!isa_find_cm_headers(NULL, header_folder, &error) ||
        !isa_platforms_parse(argv[HELPER_ARG_DEVICE], &platforms, &error) ||
        !options_parse(argv[HELPER_ARG_OPTIONS], &job.options, &error))
        return refuse(answer, error.text);
    if (!strcmp(argv[HELPER_ARG_TOOL], HELPER_CM_FLAGS))
        return list_flags(&job, platforms.items[0], answer);
    return build(&job, &platforms, answer);
}

/* The private folder's clang needs the private folder's libraries. So does the lowering, then. */
static bool use_libraries_of(const char *clang, char **argv)
{
    char path[PATH_MAX];
    bool is_private = intel_private_path(INTEL_PART_COMPILER, ISA_PRIVATE_CLANG, path) &&
                      !strcmp(clang, path) && intel_private_path(INTEL_PART_COMPILER, LLVM_LIBRARY, path);
    return helper_search_beside(is_private ? path : LLVM_LIBRARY, argv);
}

int main(int argc, char **argv)
{
    struct bytes text, packed;
    if (argc < HELPER_ARG_WORDS)
        fail_now("only libcmrt runs this program");
    if (!use_libraries_of(argv[HELPER_ARG_LIBRARY], argv) || !process_read_request(&text))
        return EXIT_FAILURE;
    struct helper_answer answer = {0};
    answer.status = serve(argv, text, &answer);
    /* Not exit(): LLVM's destructors only take time. */
    _exit(helper_pack(&answer, &packed) && process_reply(packed.data, packed.size) ? EXIT_SUCCESS
                                                                                   : EXIT_FAILURE);
}
