/* The helper program that loads Intel's compiler, which brings an LLVM of its own and aborts on some sources.
 */
#include "isa_loader/ocloc.h"

#include "isa_loader/build.h"
#include "util/process.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SOURCE_NAME "source.cl"
#define OUTPUT_NAME "program"

/* From ocloc_api.h, which is C++ only. */
typedef int ocloc_invoke(unsigned argc, const char **argv, uint32_t sources, const uint8_t **source,
                         const uint64_t *source_size, const char **source_name, uint32_t headers,
                         const uint8_t **header, const uint64_t *header_size, const char **header_name,
                         uint32_t *outputs, uint8_t ***output, uint64_t **output_size, char ***output_name);

/* What ocloc loads for a build, in its old and new releases. */
static const char *const compiler_libraries[] = {"libigc.so.1", "libigdfcl.so.1", "libigc.so.2",
                                                 "libigdfcl.so.2"};

static struct bytes parts[OCLOC_PARTS];

static void *load_library(const char *name, FILE *paths)
{
    void *library = dlopen(name, RTLD_LAZY | RTLD_DEEPBIND);
    const struct link_map *map;
    if (library && !dlinfo(library, RTLD_DI_LINKMAP, &map))
        fwrite(map->l_name, strlen(map->l_name) + 1, 1, paths);
    return library;
}

static ocloc_invoke *load_compiler(const char *name)
{
    FILE *paths = open_memstream((char **)&parts[OCLOC_LIBRARIES].data, &parts[OCLOC_LIBRARIES].size);
    if (!paths)
        return NULL;
    void *library = load_library(name, paths);
    ocloc_invoke *invoke = library ? (ocloc_invoke *)dlsym(library, "oclocInvoke") : NULL;
    for (size_t i = 0; invoke && i < ARRAY_SIZE(compiler_libraries); i++)
        load_library(compiler_libraries[i], paths);
    return fclose(paths) ? NULL : invoke;
}

static enum isa_build_status compile(ocloc_invoke *invoke, const char *device, const char *options,
                                     const struct bytes *source)
{
    const char *argv[] = {
        "ocloc", "compile", "-q",        "--format", "zebin",     "-exclude_ir",       "-device",
        device,  "-file",   SOURCE_NAME, "-output",  OUTPUT_NAME, "-output_no_suffix", "-options",
        options};
    uint32_t count = 0;
    uint8_t **outputs;
    uint64_t *sizes;
    char **names;
    int result =
        invoke(ARRAY_SIZE(argv), argv, 1, (const uint8_t *[]){source->data}, &(uint64_t){source->size + 1},
               (const char *[]){SOURCE_NAME}, 0, NULL, NULL, NULL, &count, &outputs, &sizes, &names);
    for (uint32_t i = 0; i < count; i++) {
        if (!strcmp(names[i], OUTPUT_NAME) || !strcmp(names[i], OUTPUT_NAME ".bin"))
            parts[OCLOC_BINARY] = (struct bytes){outputs[i], sizes[i]};
        if (!strcmp(names[i], "stdout.log"))
            parts[OCLOC_LOG] = (struct bytes){outputs[i], sizes[i]};
    }
    return !result && parts[OCLOC_BINARY].size ? ISA_BUILD_DONE : ISA_BUILD_FAILED;
}

static bool reply(enum isa_build_status status)
{
    struct ocloc_reply header = {.status = status};
    struct bytes whole;
    FILE *stream = open_memstream((char **)&whole.data, &whole.size);
    if (!stream)
        return false;
    for (int i = 0; i < OCLOC_PARTS; i++)
        header.sizes[i] = parts[i].size;
    fwrite(&header, sizeof header, 1, stream);
    for (int i = 0; i < OCLOC_PARTS; i++)
        if (parts[i].size)
            fwrite(parts[i].data, parts[i].size, 1, stream);
    return !fclose(stream) && process_reply(whole.data, whole.size);
}

int main(int argc, char **argv)
{
    struct bytes source;
    if (argc != 4) {
        fprintf(stderr, "only libcmrt runs this program\n");
        return 2;
    }
    if (!process_read_request(&source))
        return 1;
    ocloc_invoke *invoke = load_compiler(argv[1]);
    if (invoke)
        return !reply(compile(invoke, argv[2], argv[3], &source));
    char *cause = dlerror();
    parts[OCLOC_LOG] = (struct bytes){(uint8_t *)cause, cause ? strlen(cause) : 0};
    return !reply(ISA_BUILD_NO_COMPILER);
}
