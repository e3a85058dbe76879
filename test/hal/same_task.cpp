/* Tasks to be built against Intel's libigfxcmrt and against libcmrt. It runs each in a batch of its own, and
 * prints its name.
 *
 *     same_task KERNEL_FOLDER    with Intel's MbCopyFieLd.isa in the working folder */
#include "../cxx/client.h"

#include <vector>

static CmDevice *device;
static CmQueue *queue;
static const char *folder;
static std::vector<void *> surface_memory;

static CmBuffer *buffer_of(UINT size)
{
    CmBuffer *buffer = nullptr;
    CALL(device->CreateBuffer(size, buffer));
    return buffer;
}

/* Intel's runtime tiles every 2D surface of its own memory. libcmrt must be asked to, through its C API. */
static CmSurface2D *tiled_surface(UINT width, UINT height, CM_SURFACE_FORMAT format)
{
    CmSurface2D *surface = nullptr;
#ifdef EXPECT_INTELS_HEADER
    CALL(device->CreateSurface2D(width, height, format, surface));
#else
    cm_surface_params params = cm_cxx::sized<cm_surface_params>();
    params.width = width;
    params.height = height;
    params.format = static_cast<cm_format>(format);
    params.tiling = CM_TILING_Y;
    CALL(cm_surface_create(cm_handle(device), &params, cm_cxx::out(surface)));
#endif
    return surface;
}

/* In the program's memory, with the pitch that the runtime asks for. */
static CmSurface2DUP *linear_surface(UINT width, UINT height, CM_SURFACE_FORMAT format)
{
    UINT pitch = 0, size = 0;
    CmSurface2DUP *surface = nullptr;
    CALL(device->GetSurface2DInfo(width, height, format, pitch, size));
    surface_memory.push_back(CM_ALIGNED_MALLOC(size, 4096));
    CALL(device->CreateSurface2DUP(width, height, format, surface_memory.back(), surface));
    return surface;
}

static void give_threads(CmKernel *kernel, UINT width, UINT height,
                         CM_DEPENDENCY_PATTERN pattern = CM_NONE_DEPENDENCY)
{
    CmThreadSpace *space = nullptr;
    CALL(device->CreateThreadSpace(width, height, space));
    CALL(space->SelectThreadDependencyPattern(pattern));
    CALL(kernel->SetThreadCount(width * height));
    CALL(kernel->AssociateThreadSpace(space));
}

static CmTask *task_of(CmKernel *kernel)
{
    CmTask *task = nullptr;
    CALL(device->CreateTask(task));
    CALL(task->AddKernel(kernel));
    return task;
}

static void run(const char *name, CmTask *task, bool has_groups = false, CmThreadSpace *space = nullptr)
{
    CmEvent *event = nullptr;
    puts(name);
    CALL(has_groups ? queue->EnqueueWithGroup(task, event) : queue->Enqueue(task, event, space));
    CALL(event->WaitForTaskFinished(60000));
}

template <class Surface> static void copy_frames(const char *name, Surface *from, Surface *to)
{
    CmKernel *kernel = load_kernel(device, ".", "MbCopyFieLd");
    set_surface(kernel, 0, from);
    set_surface(kernel, 1, to);
    set_value(kernel, 2, 3);
    give_threads(kernel, 4, 3);
    run(name, task_of(kernel));
}

template <class Surface>
static CmKernel *idle_kernel(Surface *surface, CM_DEPENDENCY_PATTERN pattern = CM_NONE_DEPENDENCY)
{
    CmKernel *kernel = load_kernel(device, folder, "idle");
    give_threads(kernel, 20, 10, pattern);
    set_surface(kernel, 0, surface);
    set_value(kernel, 1, 77);
    return kernel;
}

static void run_surfaces()
{
    const CM_SURFACE_FORMAT nv12 = CM_SURFACE_FORMAT_NV12, argb = CM_SURFACE_FORMAT_A8R8G8B8;
    copy_frames("frames tiled", tiled_surface(320, 240, nv12), tiled_surface(330, 250, nv12));
    copy_frames("frames linear", linear_surface(320, 240, nv12), linear_surface(330, 250, nv12));
    run("argb tiled", task_of(idle_kernel(tiled_surface(50, 30, argb))));
    run("argb linear", task_of(idle_kernel(linear_surface(50, 30, argb))));
}

static void run_patterns()
{
    for (int pattern = CM_WAVEFRONT; pattern <= CM_WAVEFRONT26ZI; pattern++) {
        char name[32];
        snprintf(name, sizeof name, "pattern %d", pattern);
        run(name, task_of(idle_kernel(buffer_of(4096), static_cast<CM_DEPENDENCY_PATTERN>(pattern))));
    }
}

/* With the arguments that all its threads share. */
static CmKernel *counter(UINT width, UINT height)
{
    CmKernel *kernel = load_kernel(device, folder, "count");
    set_surface(kernel, 0, buffer_of(4096));
    set_value(kernel, 1, width);
    set_value(kernel, 2, height);
    set_value(kernel, 3, 1);
    return kernel;
}

static CmKernel *plain_counter(UINT width, UINT height)
{
    CmKernel *kernel = counter(width, height);
    set_value(kernel, 4, 2);
    give_threads(kernel, width, height);
    return kernel;
}

static void run_several_kernels()
{
    CmTask *task = task_of(plain_counter(5, 3));
    CALL(task->AddKernel(plain_counter(2, 7)));
    CALL(task->AddSync());
    CALL(task->AddKernel(plain_counter(4, 4)));
    run("several with a sync", task);

    task = task_of(idle_kernel(buffer_of(4096), CM_WAVEFRONT));
    CALL(task->AddKernel(idle_kernel(buffer_of(8192), CM_WAVEFRONT)));
    run("several with a pattern", task);
}

static void run_condition()
{
    const UINT memory[2] = {5, 5};
    CmBuffer *buffer = buffer_of(sizeof memory);
    SurfaceIndex *index = nullptr;
    CM_CONDITIONAL_END_PARAM condition = {4, MAD_GREATER_THAN_IDD, false, false};
    CALL(buffer->WriteSurface(reinterpret_cast<const unsigned char *>(memory), nullptr));
    CALL(buffer->GetIndex(index));
    CmTask *task = task_of(plain_counter(5, 3));
    CALL(task->AddConditionalEnd(index, 0, &condition));
    CALL(task->AddKernel(plain_counter(2, 7)));
    run("several with a condition", task);
}

/* The space is the task's. Intel's runtime ignores the shape of a kernel's own if it has no pattern, and puts
 * such threads in one row. */
static void run_thread_arguments()
{
    CmKernel *kernel = counter(3, 2);
    CmThreadSpace *space = nullptr;
    CALL(device->CreateThreadSpace(3, 2, space));
    CALL(kernel->SetThreadCount(6));
    for (UINT thread = 0; thread < 6; thread++) {
        UINT value = 100 + thread;
        CALL(kernel->SetThreadArg(thread, 4, sizeof value, &value));
    }
    run("per-thread", task_of(kernel), /*has_groups=*/false, space);
}

static void run_sampler(const char *name, const CM_SAMPLER_STATE &state, CM_SURFACE_FORMAT format)
{
    const float place[3] = {0.5F, 0.25F, 0};
    CmSampler *sampler = nullptr;
    SamplerIndex *sampler_index = nullptr;
    SurfaceIndex *image = nullptr;
    CALL(device->CreateSampler(state, sampler));
    CALL(sampler->GetIndex(sampler_index));
    CALL(device->CreateSamplerSurface2D(tiled_surface(52, 28, format), image));

    CmKernel *kernel = load_kernel(device, folder, "sample");
    CALL(kernel->SetKernelArg(0, sizeof(SurfaceIndex), image));
    CALL(kernel->SetKernelArg(1, sizeof(SamplerIndex), sampler_index));
    set_surface(kernel, 2, buffer_of(4096));
    CALL(kernel->SetKernelArg(3, sizeof place, place));
    set_value(kernel, 4, 0);
    give_threads(kernel, 1, 1);
    run(name, task_of(kernel));
}

static void run_samplers()
{
    const CM_TEXTURE_FILTER_TYPE linear = CM_TEXTURE_FILTER_TYPE_LINEAR, point = CM_TEXTURE_FILTER_TYPE_POINT;
    const CM_TEXTURE_ADDRESS_TYPE clamp = CM_TEXTURE_ADDRESS_CLAMP;
    run_sampler("sampler argb", {linear, linear, CM_TEXTURE_ADDRESS_WRAP, CM_TEXTURE_ADDRESS_MIRROR, clamp},
                CM_SURFACE_FORMAT_A8R8G8B8);
    run_sampler("sampler nv12", {point, point, clamp, clamp, clamp}, CM_SURFACE_FORMAT_NV12);
}

static CmKernel *group_kernel(UINT width, UINT height)
{
    CmKernel *kernel = load_kernel(device, folder, "rotate");
    CmThreadGroupSpace *space = nullptr;
    set_surface(kernel, 0, buffer_of(1000000));
    CALL(device->CreateThreadGroupSpace(width, height, 3, 5, space));
    CALL(kernel->AssociateThreadGroupSpace(space));
    return kernel;
}

static void run_groups()
{
    run("groups", task_of(group_kernel(4, 2)), /*has_groups=*/true);
    CmTask *task = task_of(group_kernel(4, 2));
    CALL(task->AddKernel(group_kernel(2, 1)));
    CALL(task->AddSync());
    CALL(task->AddKernel(group_kernel(3, 3)));
    run("groups, several with a sync", task, /*has_groups=*/true);
}

int main(int argc, char **argv)
{
    UINT version = 0;
    CHECK(argc == 2);
    folder = argv[1];
    CALL(CreateCmDevice(device, version, nullptr));
    CALL(device->CreateQueue(queue));
    run_groups(); /* first, since Intel's runtime leaves the scoreboard's mode as the last task had it */
    run_surfaces();
    run_patterns();
    run_several_kernels();
    run_condition();
    run_thread_arguments();
    run_samplers();
    CALL(DestroyCmDevice(device));
    for (void *memory : surface_memory)
        CM_ALIGNED_FREE(memory);
}
