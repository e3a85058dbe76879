/* What comes before the first result: compiling with an empty cache, and starting with a warm one. */
#include "bench.h"

#include "isa_loader/program.h"
#include "support/folder.h"
#include "util/companion.h"
#include "vgpu/eu/inst.h"

#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

static uint32_t count_instructions(struct runner *runner, const char *name)
{
    struct error error;
    struct cm_program_info info = runner_program(runner);
    struct isa_program *program = isa_program_load(info.binary, info.binary_size, &error);
    bench_require(program, &error);
    const struct isa_kernel *kernel = isa_program_find_kernel(program, name);
    const struct gen_info *gen = gen_at(0);
    for (unsigned i = 1; !isa_kernel_code(kernel, gen); i++)
        gen = gen_at(i);
    const struct isa_blob *code = isa_kernel_code(kernel, gen);
    struct eu_program decoded;
    bench_require(eu_program_decode(gen, code->bytes, code->size, &decoded, &error), &error);
    uint32_t count = decoded.count;
    eu_program_finish(&decoded);
    isa_program_free(program);
    return count;
}

static void time_compiling(const struct bench *bench, const char *kernel)
{
    struct error error;
    struct workload workload;
    workload_make(workload_find(kernel), 256, 64, &workload);
    struct runner *runner = bench_open(bench, bench->cores);
    bench_require(runner->load(runner, &workload, &error), &error);
    uint64_t start = cm_clock_ns();
    bench_require(runner->run(runner, &(double){0}, &error), &error);
    double ms = (double)(cm_clock_ns() - start) / 1e6;
    uint32_t instructions = count_instructions(runner, kernel);
    printf("%-32s %10.1f %12u %8.3f\n", kernel, ms, instructions, ms / instructions);
    runner->close(runner);
    workload_release(&workload);
}

struct command_run {
    char path[PATH_MAX];
    int input;
};

static double run_command(void *context)
{
    struct command_run *run = context;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, run->input, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    lseek(run->input, 0, SEEK_SET);
    pid_t child;
    int status;
    if (posix_spawn(&child, run->path, &actions, NULL,
                    (char *[]){"cmrt", "filter", "denoise", "--quiet", NULL}, environ) ||
        waitpid(child, &status, 0) != child || status)
        errx(1, "%s filter denoise failed", run->path);
    posix_spawn_file_actions_destroy(&actions);
    return 0;
}

static void time_start(const struct bench *bench)
{
    struct error error;
    struct command_run run = {.input = memfd_create("frame", 0)};
    bench_require(companion_find("../src/cli/cmrt", run.path, &error), &error);
    struct workload workload;
    workload_make(workload_find("SpatialDenoiser_8x8_NV12"), bench->width, bench->height, &workload);
    dprintf(run.input, "YUV4MPEG2 W%u H%u\nFRAME\n", bench->width, bench->height);
    if (write(run.input, workload.args[1].data, workload.args[1].size) < 0)
        err(1, "cannot write a frame");
    workload_release(&workload);

    struct contender command = {run_command, &run};
    run_command(&run);
    bench_race(bench, &command, 1);
    printf("\nWith a warm cache, `cmrt filter denoise` on one frame takes %.1f ms from start to exit.\n",
           command.ms);
    close(run.input);
}

void bench_compiling(const struct bench *bench, const char *section)
{
    static const char *const kernels[] = {
        "invert",
        "MbCopyFieLd",
        "gauss5x5",
        "box_tiled",
        "SpatialDenoiser_8x8_NV12",
        "surfaceCopy_read_NV12",
        "surfaceCopy_readswap_32x32",
    };
    if (!bench_wants(bench, section, NULL))
        return;
    if (!mkdtemp(folder_path) || setenv("CM_CACHE_DIR", folder_path, true))
        err(1, "cannot make an empty cache");
    printf("\n%-32s %10s %12s %8s\n", "compiling", "ms", "instructions", "ms each");
    for (size_t i = 0; i < ARRAY_SIZE(kernels); i++)
        time_compiling(bench, kernels[i]);
    time_start(bench);
    folder_leave(NULL);
}
