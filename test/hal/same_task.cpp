/* Tasks to be built against Intel's libigfxcmrt and against libcmrt. It runs each in a batch of its own, and
 * prints its name.
 *
 *     same_task KERNEL_FOLDER    with Intel's MbCopyFieLd.isa in the working folder */
#include "../cxx/client.h"

#include <vector>

#ifdef EXPECT_INTELS_HEADER
/* Intel's header declares this, and its library lacks it. */
CM_FLAG::CM_FLAG() : rotationFlag(CM_ROTATION_IDENTITY), chromaSiting(0)
{
}
#endif

static CmDevice *device;
static CmQueue *queue;
static const char *folder;
static std::vector<void *> surface_memory;

static UINT platform()
{
    UINT value = 0;
    size_t size = sizeof value;
    CALL(device->GetCaps(CAP_GPU_PLATFORM, size, &value));
    return value;
}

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

/* The second forward reference is missing. Were it the last one, our software scoreboard would take its
 * entry, and Intel's the next. */
static void run_motion_estimation()
{
    CmSurface2D *pictures[4];
    SurfaceIndex *index = nullptr;
    CM_VME_SURFACE_STATE_PARAM size = {};
    for (CmSurface2D *&picture : pictures)
        picture = tiled_surface(320, 256, CM_SURFACE_FORMAT_NV12);
    CALL(device->CreateVmeSurfaceG7_5(pictures[0], &pictures[1], &pictures[2], 1, 2, index));
    for (const char *name : {"vme", "vme cropped"}) {
        CmKernel *kernel = load_kernel(device, folder, "idle");
        CALL(kernel->SetKernelArg(0, sizeof(SurfaceIndex), index));
        set_value(kernel, 1, 77);
        give_threads(kernel, 20, 16);
        run(name, task_of(kernel));
        size.width = 304;
        size.height = 240;
        CALL(device->SetVmeSurfaceStateParam(index, &size));
    }
}

static void run_sampler8x8(const char *name, const CM_SAMPLER_8X8_DESCR &description,
                           CM_SURFACE_FORMAT format, CM_FLAG flag = CM_FLAG(),
                           CM_SURFACE_ADDRESS_CONTROL_MODE edges = CM_SURFACE_CLAMP)
{
    CmSampler8x8 *sampler = nullptr;
    SamplerIndex *sampler_index = nullptr;
    SurfaceIndex *image = nullptr;
    CM_SAMPLER8x8_SURFACE kind = description.stateType == CM_SAMPLER8X8_AVS ? CM_AVS_SURFACE : CM_VA_SURFACE;
    CALL(device->CreateSampler8x8(description, sampler));
    CALL(sampler->GetIndex(sampler_index));
    CALL(device->CreateSampler8x8SurfaceEx(tiled_surface(52, 32, format), image, kind, edges, &flag));

    CmKernel *kernel = load_kernel(device, folder, "idle_sampler");
    CALL(kernel->SetKernelArg(0, sizeof(SurfaceIndex), image));
    CALL(kernel->SetKernelArg(1, sizeof(SamplerIndex), sampler_index));
    give_threads(kernel, 1, 1);
    run(name, task_of(kernel));
}

/* Numbers from -1 to 1 that differ from their neighbours, and do not fit the hardware's fractions. */
template <class Table> static void fill_with_coefficients(Table &table, size_t seed)
{
    const size_t bytes = sizeof table;
    float values[bytes / sizeof(float)];
    for (float &value : values)
        value = static_cast<float>(++seed * 37 % 199) / 100 - 1;
    memcpy(&table, values, sizeof table);
}

static void run_scalers()
{
    static CM_AVS_NONPIPLINED_STATE tables;
    CM_AVS_STATE_MSG state = {};
    CM_SAMPLER_8X8_DESCR description = {};
    description.stateType = CM_SAMPLER8X8_AVS;
    description.avs = &state;
    state.AvsState = &tables;
    tables.BypassXAF = tables.BypassYAF = true;
    tables.DefaultSharpLvl = 200;
    fill_with_coefficients(tables.Tbl0X, 1);
    fill_with_coefficients(tables.Tbl0Y, 2);
    fill_with_coefficients(tables.Tbl1X, 3);
    fill_with_coefficients(tables.Tbl1Y, 4);
    run_sampler8x8("scaler nv12", description, CM_SURFACE_FORMAT_NV12);

    tables.BypassXAF = tables.BypassYAF = false;
    tables.maxDerivative4Pixels = 9;
    tables.maxDerivative8Pixels = 30;
    tables.transitionArea4Pixels = 3;
    tables.transitionArea8Pixels = 6;
    state = {false, true, false, true, false, 44, 200, 8, 1, 7, 2, 1, 6, 15, 9, 8, 3, 0, &tables};
    CM_FLAG flag;
    flag.rotationFlag = platform() == PLATFORM_INTEL_BDW ? CM_ROTATION_IDENTITY : CM_ROTATION_90;
    flag.chromaSiting = CM_CHROMA_SITING_HORZ_CENTER | CM_CHROMA_SITING_VERT_TOP;
    run_sampler8x8("scaler yuy2", description, CM_SURFACE_FORMAT_YUY2, flag, CM_SURFACE_MIRROR);
    run_sampler8x8("scaler argb", description, CM_SURFACE_FORMAT_A8R8G8B8);
}

static void run_analytics()
{
    static CM_CONVOLVE_STATE_MSG filter;
    CM_SAMPLER_8X8_DESCR description = {};
    description.stateType = CM_SAMPLER8X8_CONV;
    description.conv = &filter;
    filter.CoeffSize = true;
    filter.SclDwnValue = 3;
    filter.Width = 5;
    filter.Height = 3;
    filter.nConvolveType = CM_CONVOLVE_SKL_TYPE_2D;
    for (size_t y = 0; y < 3; y++)
        fill_with_coefficients(reinterpret_cast<float(&)[5]>(filter.Table[y]), 5 * y);
    run_sampler8x8("analytics convolver", description, CM_SURFACE_FORMAT_A8, CM_FLAG(), CM_SURFACE_MIRROR);

    CM_MISC_STATE_MSG stencil = {};
    description.stateType = CM_SAMPLER8X8_MISC;
    description.misc = &stencil;
    stencil.DW0.Width = 5;
    stencil.DW0.Height = 3;
    stencil.DW0.Row0 = 0x0e;
    stencil.DW1.Row1 = 0x1f;
    stencil.DW1.Row2 = 0x04;
    run_sampler8x8("analytics stencil", description, CM_SURFACE_FORMAT_A8R8G8B8);
}

static void run_pointer(const char *name, uint64_t address, bool is_shared)
{
    CmKernel *kernel = load_kernel(device, folder, "idle_pointer");
    CALL(is_shared ? kernel->SetKernelArg(0, sizeof address, &address)
                   : kernel->SetKernelArgPointer(0, sizeof address, &address));
    give_threads(kernel, 2, 2);
    run(name, task_of(kernel));
}

static void run_pointers()
{
    CmBufferSVM *shared = nullptr;
    CmBufferStateless *stateless = nullptr;
    void *memory = nullptr;
    uint64_t address = 0;
    CALL(device->CreateBufferSVM(8192, memory, CM_SVM_ACCESS_FLAG_DEFAULT, shared));
    run_pointer("pointer svm", reinterpret_cast<uintptr_t>(memory), /*is_shared=*/true);
    /* Intel's runtime fails this task on Gen11, where it also looks at the empty slots of its table of
     * buffers (media-driver, cm_hal_g11.cpp). */
    if (platform() == PLATFORM_INTEL_ICLLP)
        return;
    CALL(device->CreateBufferStateless(8192, CM_BUFFER_STATELESS_CREATE_OPTION_GFX_MEM, nullptr, stateless));
    CALL(stateless->GetGfxAddress(address));
    run_pointer("pointer stateless", address, /*is_shared=*/false);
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
    run_motion_estimation();
    run_scalers();
    if (platform() == PLATFORM_INTEL_BDW || platform() == PLATFORM_INTEL_SKL)
        run_analytics();
    run_pointers();
    CALL(DestroyCmDevice(device));
    for (void *memory : surface_memory)
        CM_ALIGNED_FREE(memory);
}
