/* The CUDA engine beside what the GPU and its bus can do at best, and beside the CPU. */
#include "bench.h"

#include "vgpu/engines/cuda/driver.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(function, ...) bench_require(CUDA_CALL(&error, function, __VA_ARGS__), &error)
#define OK(call) bench_require(succeeded(call, &error), &error)

enum { CHAIN_LENGTH = 3, SLOTS = 4, FRAMES_A_RUN = 64, REDUCTION_GROUP = 256 };

static struct error error;

/* The driver alone, with two buffers on each side. */
struct bare {
    size_t size;
    uint8_t *gpu[2];
    void *pinned[2];
    cuda_stream streams[2];
    cuda_event events[2];
};

static struct bare open_bare(size_t size)
{
    struct bare bare = {size};
    for (int i = 0; i < 2; i++) {
        REQUIRE(cuStreamCreate, &bare.streams[i], CU_STREAM_NON_BLOCKING);
        REQUIRE(cuEventCreate, &bare.events[i], 0);
        REQUIRE(cuMemHostAlloc, &bare.pinned[i], size, 0);
        REQUIRE(cuMemAllocAsync, &bare.gpu[i], size, bare.streams[i]);
        REQUIRE(cuStreamSynchronize, bare.streams[i]);
    }
    return bare;
}

static void close_bare(const struct bare *bare)
{
    for (int i = 0; i < 2; i++) {
        REQUIRE(cuMemFreeAsync, bare->gpu[i], bare->streams[i]);
        REQUIRE(cuMemFreeHost, bare->pinned[i]);
        REQUIRE(cuEventDestroy, bare->events[i]);
        REQUIRE(cuStreamDestroy, bare->streams[i]);
    }
}

/* Waits for the first stream. */
static double time_since_first_event(const struct bare *bare)
{
    float ms;
    REQUIRE(cuEventRecord, bare->events[1], bare->streams[0]);
    REQUIRE(cuEventSynchronize, bare->events[1]);
    REQUIRE(cuEventElapsedTime, &ms, bare->events[0], bare->events[1]);
    return ms;
}

static double copy_on_gpu(void *context)
{
    const struct bare *bare = context;
    REQUIRE(cuEventRecord, bare->events[0], bare->streams[0]);
    REQUIRE(cuMemcpyDtoDAsync, bare->gpu[1], bare->gpu[0], bare->size, bare->streams[0]);
    return time_since_first_event(bare);
}

/* Both directions at once. */
static double transfer_frames(void *context)
{
    const struct bare *bare = context;
    for (int frame = 0; frame < FRAMES_A_RUN; frame++) {
        REQUIRE(cuMemcpyHtoDAsync, bare->gpu[0], bare->pinned[0], bare->size, bare->streams[0]);
        REQUIRE(cuMemcpyDtoHAsync, bare->pinned[1], bare->gpu[1], bare->size, bare->streams[1]);
    }
    REQUIRE(cuStreamSynchronize, bare->streams[0]);
    REQUIRE(cuStreamSynchronize, bare->streams[1]);
    return 0;
}

static void print_row(const char *name, double ours, double theirs, const char *rival)
{
    printf("%-32s %10.4f %10.4f %7.2fx  %s\n", name, ours, theirs, theirs / ours, rival);
}

static void make_checked(const struct bench *bench, const char *kernel, struct workload *workload)
{
    bench_check_with_interpreter(bench, workload_find(kernel));
    workload_make(workload_find(kernel), bench->width, bench->height, workload);
}

/* The kernel copies one field: half of the frame's bytes. */
static void race_copy(const struct bench *bench)
{
    struct workload workload;
    make_checked(bench, "MbCopyFieLd", &workload);
    struct bare bare = open_bare(workload.args[0].size / 2);
    struct contender field[] = {bench_enter(bench->ours, &workload, NULL), {copy_on_gpu, &bare}};
    bench_race(bench, field, ARRAY_SIZE(field));
    print_row(workload.kernel, field[0].device_ms, field[1].device_ms, "a copy on the GPU");
    close_bare(&bare);
    workload_release(&workload);
}

static void race_cpu(const struct bench *bench)
{
    struct bench on_cpu = *bench;
    on_cpu.device.engine = "jit";
    struct runner *jit = bench_open(&on_cpu, bench->cores);
    struct workload workload;
    make_checked(bench, "SpatialDenoiser_8x8_NV12", &workload);
    struct contender field[] = {bench_enter(bench->ours, &workload, NULL), bench_enter(jit, &workload, NULL)};
    bench_race(bench, field, ARRAY_SIZE(field));
    print_row(workload.kernel, field[0].device_ms, field[1].device_ms, "the CPU's JIT");
    jit->close(jit);
    workload_release(&workload);
}

/* sum_of_32 of sub_groups.cl, as one writes it in CUDA:
 *
 *     int i = blockIdx.x * blockDim.x + threadIdx.x, sum = i < count ? numbers[i] : 0;
 *     for (int step = 16; step; step /= 2)
 *         sum += __shfl_down_sync(~0u, sum, step);
 *     if (threadIdx.x % 32 == 0)
 *         sums[i / 32] = sum; */
#define ADD_FROM(step) "shfl.sync.down.b32 other, sum, " #step ", 31, -1; add.s32 sum, sum, other;\n"
// clang-format off
static const char reduction_ptx[] =
    ".version 7.0\n.target sm_70\n.address_size 64\n"
    ".visible .entry sum_of_32(.param .u64 numbers, .param .u64 sums, .param .s32 count) {\n"
    ".reg .b32 i, block, size, thread, limit, sum, other; .reg .b64 at; .reg .pred p;\n"
    "mov.u32 block, %ctaid.x; mov.u32 size, %ntid.x; mov.u32 thread, %tid.x; mad.lo.s32 i, block, size, thread;\n"
    "ld.param.s32 limit, [count]; setp.lt.s32 p, i, limit; mov.s32 sum, 0;\n"
    "ld.param.u64 at, [numbers]; mad.wide.s32 at, i, 4, at; @p ld.global.s32 sum, [at];\n"
    ADD_FROM(16) ADD_FROM(8) ADD_FROM(4) ADD_FROM(2) ADD_FROM(1)
    "and.b32 thread, thread, 31; setp.eq.u32 p, thread, 0; shr.s32 i, i, 5;\n"
    "ld.param.u64 at, [sums]; mad.wide.s32 at, i, 4, at; @p st.global.s32 [at], sum;\n"
    "ret; }\n";
// clang-format on

struct reduction {
    struct bare bare;
    cuda_function function;
    uint32_t count;
};

static double reduce_in_cuda(void *context)
{
    struct reduction *reduction = context;
    struct bare *bare = &reduction->bare;
    REQUIRE(cuEventRecord, bare->events[0], bare->streams[0]);
    REQUIRE(cuLaunchKernel, reduction->function, DIV_ROUND_UP(reduction->count, REDUCTION_GROUP), 1, 1,
            REDUCTION_GROUP, 1, 1, 0, bare->streams[0],
            (void *[]){&bare->gpu[0], &bare->gpu[1], &reduction->count}, NULL);
    return time_since_first_event(bare);
}

static void race_reduction(const struct bench *bench)
{
    extern const struct embedded_program sub_groups_program;
    uint32_t count = bench->width * bench->height, groups = DIV_ROUND_UP(count, REDUCTION_GROUP);
    struct workload workload = {"sum_of_32", &sub_groups_program,
                                *cm_space_params(.groups = {groups}, .group_size = {REDUCTION_GROUP})};
    const uint8_t *numbers =
        workload_add_buffer(&workload, sizeof(int32_t) * REDUCTION_GROUP, groups, CONTENTS_NOISE);
    uint8_t *theirs = workload_add_buffer(&workload, sizeof(int32_t) * REDUCTION_GROUP / 32, groups,
                                          CONTENTS_OUTPUT),
            *ours;
    WORKLOAD_ADD(&workload, count);

    struct reduction reduction = {open_bare(workload.args[0].size), .count = count};
    const struct bare *bare = &reduction.bare;
    cuda_module module;
    REQUIRE(cuModuleLoadDataEx, &module, reduction_ptx, 0, NULL, NULL);
    REQUIRE(cuModuleGetFunction, &reduction.function, module, workload.kernel);
    REQUIRE(cuMemcpyHtoDAsync, bare->gpu[0], numbers, bare->size, bare->streams[0]);
    struct contender field[] = {bench_enter(bench->ours, &workload, &ours), {reduce_in_cuda, &reduction}};
    bench_race(bench, field, ARRAY_SIZE(field));
    REQUIRE(cuMemcpyDtoHAsync, theirs, bare->gpu[1], workload.args[1].size, bare->streams[0]);
    REQUIRE(cuStreamSynchronize, bare->streams[0]);
    bench_require(bench->unchecked || workload_outputs_agree(&workload, ours, theirs, &error), &error);
    print_row("a sub-group reduction", field[0].device_ms, field[1].device_ms, "the same in CUDA");
    print_row("  from enqueue to wait", field[0].ms, field[1].ms, "likewise");
    free(ours);
    REQUIRE(cuModuleUnload, module);
    close_bare(bare);
    workload_release(&workload);
}

/* Several frames are under way, each in the surfaces of one slot. The program's own reading and writing of
 * the mapped pixels is left out, as it is for the bare transfers. */
struct chain {
    const struct workload *filters;
    cm_device *device;
    cm_queue *queue;
    cm_kernel *kernels[SLOTS][CHAIN_LENGTH];
    cm_surface *frames[SLOTS][CHAIN_LENGTH + 1];
};

static void open_chain(const struct bench *bench, struct chain *chain)
{
    const struct workload *first = chain->filters;
    cm_program *program;
    bench_require(client_open_device(bench->device, &chain->device, &error) &&
                      client_load_embedded(chain->device, first->program, &program, &error),
                  &error);
    OK(cm_queue_create(chain->device, &chain->queue));
    for (int slot = 0; slot < SLOTS; slot++) {
        cm_surface **frames = chain->frames[slot];
        for (int i = 0; i <= CHAIN_LENGTH; i++)
            OK(cm_surface_create(chain->device, &first->args[0].layout, &frames[i]));
        OK(cm_surface_write(frames[0], first->args[0].data, first->args[0].size, NULL));
        for (int i = 0; i < CHAIN_LENGTH; i++) {
            cm_kernel **kernel = &chain->kernels[slot][i];
            OK(cm_kernel_create(program, chain->filters[i].kernel, kernel));
            OK(cm_kernel_put_surface(*kernel, frames[i]));
            OK(cm_kernel_put_surface(*kernel, frames[i + 1]));
            OK(cm_kernel_put_arg(*kernel, sizeof bench->width, &bench->width));
            OK(cm_kernel_put_arg(*kernel, sizeof bench->height, &bench->height));
        }
    }
}

static void visit(cm_surface *frame, enum cm_access access)
{
    OK(cm_surface_map(frame, access, &(void *){NULL}));
    OK(cm_surface_unmap(frame));
}

static double stream_frames(void *context)
{
    const struct chain *chain = context;
    for (int frame = 0; frame < FRAMES_A_RUN + SLOTS - 1; frame++) {
        if (frame < FRAMES_A_RUN)
            visit(chain->frames[frame % SLOTS][0], CM_ACCESS_WRITE);
        for (int i = 0; frame < FRAMES_A_RUN && i < CHAIN_LENGTH; i++)
            OK(cm_queue_launch(chain->queue, chain->kernels[frame % SLOTS][i], &chain->filters[i].space,
                               NULL));
        if (frame >= SLOTS - 1)
            visit(chain->frames[(frame + 1) % SLOTS][CHAIN_LENGTH], CM_ACCESS_READ);
    }
    return 0;
}

/* The same filters one by one, each fed through the host. */
static void check_chain(const struct bench *bench, const struct chain *chain, struct workload filters[])
{
    size_t size = filters->args[0].size;
    uint8_t *expected = NULL, *streamed = allocate_or_exit(size);
    for (int i = 0; i < CHAIN_LENGTH; i++) {
        if (expected)
            memcpy(filters[i].args[0].data, expected, size);
        free(expected);
        bench_enter(bench->ours, &filters[i], &expected);
    }
    OK(cm_surface_read(chain->frames[0][CHAIN_LENGTH], streamed, size, NULL));
    bench_require(workload_outputs_agree(&filters[CHAIN_LENGTH - 1], streamed, expected, &error), &error);
    free(expected);
    free(streamed);
}

static void print_traffic(struct chain *chain, size_t frame_bytes)
{
    struct cm_device_stats before = {.struct_size = sizeof before}, after = before;
    OK(cm_device_get_stats(chain->device, &before));
    stream_frames(chain);
    OK(cm_device_get_stats(chain->device, &after));
    double all = (double)frame_bytes * FRAMES_A_RUN;
    printf("  each frame went up %.3f times and down %.3f times\n",
           (double)(after.uploaded_bytes - before.uploaded_bytes) / all,
           (double)(after.downloaded_bytes - before.downloaded_bytes) / all);
}

static void race_chain(const struct bench *bench, const char *title, const char *const names[CHAIN_LENGTH])
{
    struct workload filters[CHAIN_LENGTH];
    for (int i = 0; i < CHAIN_LENGTH; i++)
        workload_make(workload_find(names[i]), bench->width, bench->height, &filters[i]);
    struct chain chain = {filters};
    struct bare bare = open_bare(filters->args[0].size);
    open_chain(bench, &chain);
    stream_frames(&chain);
    if (!bench->unchecked)
        check_chain(bench, &chain, filters);

    struct contender field[] = {{stream_frames, &chain}, {transfer_frames, &bare}};
    bench_race(bench, field, ARRAY_SIZE(field));
    print_row(title, field[0].ms / FRAMES_A_RUN, field[1].ms / FRAMES_A_RUN, "pinned transfers alone");
    print_traffic(&chain, bare.size);
    cm_device_destroy(&chain.device);
    close_bare(&bare);
    for (int i = 0; i < CHAIN_LENGTH; i++)
        workload_release(&filters[i]);
}

void bench_cuda(const struct bench *bench, const char *section)
{
    if (!bench_wants(bench, section, NULL) || (!bench->ours->is_gpu && !*bench->names))
        return;
    if (!bench->ours->is_gpu)
        errx(1, "the section \"%s\" needs CM_ENGINE=cuda", section);
    bench_require(cuda_start(&error), &error);
    CUDA_ENTER();
    printf("\n%-32s %10s %10s %8s\n", "kernel time, ms", "libcmrt", "rival", "speed-up");
    race_reduction(bench);
    race_copy(bench);
    race_cpu(bench);
    printf("\n%-32s %10s %10s %8s\n", "a stream, ms a frame", "libcmrt", "rival", "speed-up");
    race_chain(bench, "median3x3, gauss5x5, sobel", (const char *[]){"median3x3", "gauss5x5", "sobel"});
    race_chain(bench, "invert three times", (const char *[]){"invert", "invert", "invert"});
}
