/* main() of cmrt-igc: loads the library that it is given, runs the tool, and replies with the result and the
 * files that took part. It ends with the reply, so it frees nothing. */
#include "isa_loader/helper.h"

#include "util/process.h"

#include <dlfcn.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct tool {
    const char *name, *entry;
    enum isa_build_status (*run)(struct helper_job *job);
} tools[] = {
    {HELPER_OCLOC, "oclocInvoke", helper_ocloc},
    {HELPER_BACK_END, "oclocInvoke", helper_back_end},
    {HELPER_FINALIZER, "JITCompile", helper_finalizer},
};

/* ocloc loads the compiler proper for one build, under names that depend on its release, and unloads it
 * before it returns. This stands in for the C library's function, so that the loader's list still shows
 * afterwards which files made the result. */
__attribute__((visibility("default"))) int dlclose(void *handle)
{
    return 0;
}

enum isa_build_status helper_decline(struct helper_job *job, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return ISA_BUILD_NO_MEMORY;
    job->parts[HELPER_LOG] = (struct bytes){(uint8_t *)text, (size_t)length};
    return ISA_BUILD_NO_COMPILER;
}

/* Intel's compilers take hundreds of settings from variables, which a build's key in the cache does not
 * cover. */
static void drop_settings(void)
{
    static const char *const prefixes[] = {"IGC_", "OCL_", "NEO"};
    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
        for (char **entry = environ; *entry; entry++)
            if (!strncmp(*entry, prefixes[i], strlen(prefixes[i])))
                *entry = "CMRT_DROPPED=";
}

/* The loader's list is in the order of loading, so what the library brought in follows it. */
static bool list_files(void *library, struct bytes *files)
{
    const struct link_map *map;
    FILE *stream = open_memstream((char **)&files->data, &files->size);
    if (!stream || dlinfo(library, RTLD_DI_LINKMAP, &map))
        return false;
    for (; map; map = map->l_next)
        fwrite(map->l_name, strlen(map->l_name) + 1, 1, stream);
    return !fclose(stream);
}

static enum isa_build_status run_tool(const struct tool *tool, struct helper_job *job)
{
    void *library = dlopen(job->library, RTLD_LAZY);
    if (!library) {
        /* The loader's text begins with the file that it missed, which may be one that the library needs. */
        const char *cause = dlerror();
        bool is_absent = !strncmp(cause, job->library, strlen(job->library)) && strstr(cause, "No such file");
        return is_absent ? ISA_BUILD_NO_COMPILER : helper_decline(job, "%s", cause);
    }
    if (!(job->entry = dlsym(library, tool->entry)))
        return helper_decline(job, "%s does not export %s", job->library, tool->entry);
    enum isa_build_status status = tool->run(job);
    return list_files(library, &job->parts[HELPER_FILES]) ? status : ISA_BUILD_NO_MEMORY;
}

static bool reply(enum isa_build_status status, const struct bytes parts[static HELPER_PARTS])
{
    struct helper_answer answer = {.status = status};
    struct bytes packed;
    memcpy(answer.parts, parts, sizeof answer.parts);
    return helper_pack(&answer, &packed) && process_reply(packed.data, packed.size);
}

static bool serve(const struct tool *tool, char **argv)
{
    static struct helper_job job;
    job = (struct helper_job){.library = argv[HELPER_ARG_LIBRARY],
                              .device = argv[HELPER_ARG_DEVICE],
                              .options = argv[HELPER_ARG_OPTIONS],
                              .words = argv + HELPER_ARG_WORDS};
    drop_settings();
    return helper_search_beside(job.library, argv) && process_read_request(&job.input) &&
           reply(run_tool(tool, &job), job.parts);
}

int main(int argc, char **argv)
{
    /* Once lld has started its threads, the compiler's own destructors abort. */
    for (size_t i = 0; argc >= HELPER_ARG_WORDS && i < ARRAY_SIZE(tools); i++)
        if (!strcmp(argv[HELPER_ARG_TOOL], tools[i].name))
            _exit(!serve(&tools[i], argv));
    fprintf(stderr, "only libcmrt runs this program\n");
    return 2;
}
