/* cmrt extract: writes each different CISA program that a file embeds to a file of its own. */
#include "cli/cli.h"
#include "cli/json.h"
#include "util/file.h"
#include "util/intel_files.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_PROGRAMS 4096
#define MAX_STEM_BYTES 160

/* The names that Intel's Media SDK gives its programs, by their first kernels. */
static const struct {
    const char *first_kernel, *name;
} families[] = {
    {"surfaceCopy_write_NV12", "copy"},
    {"MbCopyFieLd", "fcopy"},
    {"SubSamplePoint_p", "scd"},
    {"HistogramSLMFrame", "histogram"},
    {"SpatialDenoiser_8x8", "sd"},
    {"McP16_4MV_1SURF_WITH_CHR", "mc"},
    {"MeP16_1MV_MRE", "me"},
    {"DownSampleMB2X", "simple_me"},
};

struct extracted {
    const uint8_t *bytes;
    size_t size;
    char stem[MAX_STEM_BYTES];
};

struct extraction {
    const char *folder;
    struct extracted *done;
    unsigned count;
    struct json json;
};

/* A kernel's name comes from the file, and must not steer the path. */
static void make_stem(const struct cm_binary_info *binary, char stem[static MAX_STEM_BYTES])
{
    const char *name = binary->first_kernel;
    for (size_t i = 0; i < ARRAY_SIZE(families); i++)
        if (!strcmp(binary->first_kernel, families[i].first_kernel))
            name = families[i].name;
    snprintf(stem, MAX_STEM_BYTES, "%.90s_%s", name, binary->targets[0] ? binary->targets : "visa");
    for (char *c = stem; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '+')
            *c = '_';
}

static bool make_folders(const char *folder, struct error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/", folder);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(path, 0777) && errno != EEXIST)
            return error_set(error, "cannot create %s: %s", path, strerror(errno));
    }
    return true;
}

static void report(struct json *json, const char *path, const struct cm_binary_info *binary)
{
    if (!json->stream)
        printf("%s: %zu bytes, %u kernel%s\n", path, binary->size, binary->kernel_count,
               binary->kernel_count == 1 ? "" : "s");
    json_open(json, NULL, '{');
    json_text(json, "path", path);
    json_number(json, "offset", (double)binary->offset);
    json_number(json, "size", (double)binary->size);
    json_number(json, "kernels", binary->kernel_count);
    json_text(json, "targets", binary->targets);
    json_close(json, '}');
}

static bool extract_one(struct extraction *extraction, const uint8_t *bytes,
                        const struct cm_binary_info *binary, struct error *error)
{
    struct extracted program = {bytes, binary->size};
    make_stem(binary, program.stem);
    unsigned copy = 1;
    for (const struct extracted *old = extraction->done; old < extraction->done + extraction->count; old++) {
        if (old->size == program.size && !memcmp(old->bytes, bytes, program.size))
            return true;
        copy += !strcmp(old->stem, program.stem);
    }
    if (extraction->count == MAX_PROGRAMS)
        return error_set(error, "the file holds more than %d programs", MAX_PROGRAMS);
    if (!extraction->count && !make_folders(extraction->folder, error))
        return false;

    char path[PATH_MAX + MAX_STEM_BYTES], suffix[16] = "";
    if (copy > 1)
        snprintf(suffix, sizeof suffix, "-%u", copy);
    snprintf(path, sizeof path, "%s/%s%s.isa", extraction->folder, program.stem, suffix);
    if (!file_store(path, bytes, program.size, error))
        return false;
    extraction->done[extraction->count++] = program;
    report(&extraction->json, path, binary);
    return true;
}

static enum exit_status extract(const struct invocation *invocation, struct error *error)
{
    const char *library = invocation->operands[0], *folder = invocation->operands[1];
    if (!*folder || strlen(folder) >= PATH_MAX - MAX_STEM_BYTES) {
        error_set(error, "the folder's name is %s", *folder ? "too long" : "empty");
        return STATUS_USAGE;
    }
    char libmfx[PATH_MAX];
    if (!strcmp(library, INTEL_LIBMFX) && access(library, F_OK)) {
        if (!intel_find_libmfx(libmfx, error))
            return STATUS_FAILED;
        library = libmfx;
    }
    struct file file;
    if (!file_load(library, (size_t)64 << 30, &file, error))
        return STATUS_FAILED;
    struct extraction extraction = {
        .folder = folder,
        .done = calloc(MAX_PROGRAMS, sizeof *extraction.done),
        .json = {invocation->options[OPTION_JSON] ? stdout : NULL},
    };
    bool ok = extraction.done || error_set(error, "out of memory");
    struct cm_binary_info binary = {.struct_size = sizeof binary};
    json_open(&extraction.json, NULL, '[');
    while (ok && cm_binary_find(file.bytes, file.size, binary.offset + binary.size, &binary) == CM_SUCCESS)
        ok = extract_one(&extraction, file.bytes + binary.offset, &binary, error);
    json_close(&extraction.json, ']');
    free(extraction.done);
    file_release(&file);
    return exit_status_of(ok && (extraction.count || error_set(error, "no CISA program in %s", library)));
}

const struct command extract_command = {
    .name = "extract",
    .synopsis = "LIBRARY DIR",
    .summary = "write out the CISA programs that a file embeds",
    .help = (const struct help_item[]){{NULL, "Finds the CISA programs in any file and writes each as "
                                              "DIR/NAME_PLATFORM.isa. Identical copies are written once."},
                                       {NULL, "The name " INTEL_LIBMFX
                                              " stands for Intel's Media SDK wherever it is installed, "
                                              "unless the current folder has such a file."},
                                       {0}},
    .examples = "cmrt extract " INTEL_LIBMFX " kernels\n",
    .options = OPTION(JSON),
    .min_operands = 2,
    .max_operands = 2,
    .run = extract,
};
