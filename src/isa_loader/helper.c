#include "isa_loader/helper.h"

#include "util/process.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

static const struct tool {
    const char *name, *entry;
    enum isa_build_status (*run)(struct helper_job *job);
    const char *loads[5]; /* what it brings in for a build, in its old and new releases */
} tools[] = {
    {HELPER_OCLOC,
     "oclocInvoke",
     helper_ocloc,
     {"libigc.so.1", "libigdfcl.so.1", "libigc.so.2", "libigdfcl.so.2"}},
    {HELPER_FINALIZER, "JITCompile", helper_finalizer},
};

static void *load_library(const char *name, FILE *paths)
{
    void *library = dlopen(name, RTLD_LAZY | RTLD_DEEPBIND);
    const struct link_map *map;
    if (library && !dlinfo(library, RTLD_DI_LINKMAP, &map))
        fwrite(map->l_name, strlen(map->l_name) + 1, 1, paths);
    return library;
}

static void *load_tool(const struct tool *tool, const char *name, struct bytes *libraries)
{
    FILE *paths = open_memstream((char **)&libraries->data, &libraries->size);
    if (!paths)
        return NULL;
    void *library = load_library(name, paths), *entry = library ? dlsym(library, tool->entry) : NULL;
    for (size_t i = 0; entry && tool->loads[i]; i++)
        load_library(tool->loads[i], paths);
    return fclose(paths) ? NULL : entry;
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

static bool run(const struct tool *tool, char **argv)
{
    static struct helper_job job;
    job = (struct helper_job){.device = argv[3], .options = argv[4], .more = argv + 5};
    if (!process_read_request(&job.input))
        return false;
    if ((job.entry = load_tool(tool, argv[2], &job.parts[HELPER_LIBRARIES])))
        return reply(tool->run(&job), job.parts);
    char *cause = dlerror();
    job.parts[HELPER_LOG] = (struct bytes){(uint8_t *)cause, cause ? strlen(cause) : 0};
    return reply(ISA_BUILD_NO_COMPILER, job.parts);
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc >= 5 && i < ARRAY_SIZE(tools); i++)
        if (!strcmp(argv[1], tools[i].name))
            return !run(&tools[i], argv);
    fprintf(stderr, "only libcmrt runs this program\n");
    return 2;
}
