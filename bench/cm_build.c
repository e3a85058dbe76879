/* How long `cmrt build` takes for a small CM kernel, from its start to its exit. */
#include "bench.h"

#include "support/folder.h"
#include "util/companion.h"
#include "util/file.h"

#include <err.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

static const char source[] = "#include <cm/cm.h>\n"
                             "_GENX_MAIN_ void brighten(SurfaceIndex from, SurfaceIndex to, int amount)\n"
                             "{\n"
                             "    matrix<uchar, 8, 32> block;\n"
                             "    int x = 32 * get_thread_origin_x(), y = 8 * get_thread_origin_y();\n"
                             "    read(from, x, y, block);\n"
                             "    block += amount;\n"
                             "    write(to, x, y, block);\n"
                             "}\n";

struct build_run {
    const char *title, *cache_megabytes;
    char *platform; /* NULL for all */
    char *command, *source_path, *output_path;
};

static double milliseconds(struct timeval time)
{
    return (double)time.tv_sec * 1e3 + (double)time.tv_usec / 1e3;
}

/* Returns the CPU time of all its processes. */
static double run_build(void *context)
{
    const struct build_run *run = context;
    char *argv[] = {
        "cmrt",        "build", run->source_path, "-o", run->output_path, run->platform ? "--platform" : NULL,
        run->platform, NULL};
    pid_t child;
    int status;
    struct rusage usage;
    if (setenv("CM_CACHE_MB", run->cache_megabytes, true) ||
        posix_spawn(&child, run->command, NULL, NULL, argv, environ) ||
        wait4(child, &status, 0, &usage) != child || status)
        errx(1, "%s build failed", run->command);
    return milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime);
}

void bench_cm_build(const struct bench *bench, const char *section)
{
    if (!bench_wants(bench, section, NULL))
        return;
    struct error error;
    char command[PATH_MAX], folder[] = "/tmp/cmrt-bench-XXXXXX", source_path[64], output_path[64];
    bench_require(companion_find("../src/cli/cmrt", command, &error), &error);
    if (!mkdtemp(folder) || setenv("CM_CACHE_DIR", folder, true))
        err(1, "cannot make an empty cache");
    snprintf(source_path, sizeof source_path, "%s/brighten.cm", folder);
    snprintf(output_path, sizeof output_path, "%s/brighten.isa", folder);
    bench_require(file_store(source_path, source, strlen(source), &error), &error);

    struct build_run runs[] = {{"for one platform", "0", "skl", command, source_path, output_path},
                               {"for all platforms", "0", NULL, command, source_path, output_path},
                               {"from the cache", "512", "skl", command, source_path, output_path}};
    printf("\n%-32s %10s %12s\n", "building a small CM kernel", "ms", "CPU ms");
    for (size_t i = 0; i < ARRAY_SIZE(runs); i++) {
        struct contender build = {run_build, &runs[i]};
        run_build(&runs[i]);
        bench_race(bench, &build, 1);
        printf("%-32s %10.1f %12.1f\n", runs[i].title, build.ms, build.device_ms);
    }
    nftw(folder, folder_remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}
