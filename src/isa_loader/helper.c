/* main() of cmrt-igc: loads the library that it is given, runs the tool, and replies with the result and the
 * files that took part. It ends with the reply, so it frees nothing. */
#include "isa_loader/helper.h"

#include "util/process.h"
#include "util/variable.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RESTARTED "CMRT_HELPER_RESTARTED"

enum { ARG_TOOL = 1, ARG_LIBRARY, ARG_DEVICE, ARG_OPTIONS, ARG_WORDS };

static const struct tool {
    const char *name, *entry;
    enum isa_build_status (*run)(struct helper_job *job);
} tools[] = {
    {HELPER_OCLOC, "oclocInvoke", helper_ocloc},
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

/* Adds a folder to a list for LD_LIBRARY_PATH, by its absolute path if it exists. */
static void add_folder(FILE *list, const char *folder)
{
    char absolute[PATH_MAX];
    bool is_resolved =
        *folder != '/' && realpath(*folder ? folder : ".", absolute) && !strpbrk(absolute, ":;");
    fprintf(list, "%s%s", ftell(list) ? ":" : "", is_resolved ? absolute : folder);
}

/* A library that is named by its path must get the libraries beside it, not the system's of another release.
 * And the loader's folders must hold when a tool changes directory. The loader reads LD_LIBRARY_PATH only
 * when a program starts, so this starts the helper again. It returns true when there is nothing more to do,
 * and false after printing why it failed. */
static bool search_beside(const char *library, char **argv)
{
    const char *slash = strrchr(library, '/'), *old = variable_text("LD_LIBRARY_PATH", NULL);
    char *own_folder = slash ? strndupa(library, (size_t)(slash + 1 - library)) : NULL;
    if (own_folder && strpbrk(own_folder, ":;")) {
        fprintf(stderr, "the loader cannot search the folder of %s, which has a colon or semicolon\n",
                library);
        return false;
    }
    if (getenv(RESTARTED) || (!own_folder && !old))
        return !unsetenv(RESTARTED);
    char *text;
    size_t size;
    FILE *list = open_memstream(&text, &size);
    if (list) {
        if (own_folder)
            add_folder(list, own_folder);
        for (char *rest = old ? strdupa(old) : NULL; rest;)
            add_folder(list, strsep(&rest, ":;"));
        if (!fclose(list) && !setenv("LD_LIBRARY_PATH", text, true) && !setenv(RESTARTED, "1", true))
            execv(argv[0], argv);
    }
    perror("cannot start again");
    return false;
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

static bool reply(enum isa_build_status status, const struct bytes *parts)
{
    struct helper_reply header = {.status = status};
    struct bytes whole;
    FILE *stream = open_memstream((char **)&whole.data, &whole.size);
    if (!stream)
        return false;
    for (int i = 0; i < HELPER_PARTS; i++)
        header.sizes[i] = parts[i].size;
    fwrite(&header, sizeof header, 1, stream);
    for (int i = 0; i < HELPER_PARTS; i++)
        if (parts[i].size)
            fwrite(parts[i].data, parts[i].size, 1, stream);
    return !fclose(stream) && process_reply(whole.data, whole.size);
}

static bool serve(const struct tool *tool, char **argv)
{
    static struct helper_job job;
    job = (struct helper_job){.library = argv[ARG_LIBRARY],
                              .device = argv[ARG_DEVICE],
                              .options = argv[ARG_OPTIONS],
                              .words = argv + ARG_WORDS};
    drop_settings();
    return search_beside(job.library, argv) && process_read_request(&job.input) &&
           reply(run_tool(tool, &job), job.parts);
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc >= ARG_WORDS && i < ARRAY_SIZE(tools); i++)
        if (!strcmp(argv[ARG_TOOL], tools[i].name))
            return !serve(&tools[i], argv);
    fprintf(stderr, "only libcmrt runs this program\n");
    return 2;
}
