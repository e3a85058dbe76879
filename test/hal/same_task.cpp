/* One task, to be built against Intel's libigfxcmrt and against libcmrt.
 *
 *     same_task FOLDER frames|groups|pattern NUMBER */
#include "../cxx/client.h"

static CmDevice *device;
static CmQueue *queue;

static CmBuffer *buffer_of(UINT size)
{
    CmBuffer *buffer = nullptr;
    CALL(device->CreateBuffer(size, buffer));
    return buffer;
}

static void run(CmKernel *kernel, CmThreadSpace *threads, CmThreadGroupSpace *groups)
{
    CmTask *task = nullptr;
    CmEvent *event = nullptr;
    CALL(device->CreateTask(task));
    CALL(task->AddKernel(kernel));
    CALL(groups ? queue->EnqueueWithGroup(task, event, groups) : queue->Enqueue(task, event, threads));
    CALL(event->WaitForTaskFinished(60000));
}

static CmThreadSpace *threads_for(CmKernel *kernel, UINT width, UINT height)
{
    CmThreadSpace *space = nullptr;
    CALL(device->CreateThreadSpace(width, height, space));
    CALL(kernel->SetThreadCount(width * height));
    return space;
}

static void copy_frames(const char *folder)
{
    CmKernel *kernel = load_kernel(device, folder, "MbCopyFieLd");
    for (UINT i = 0; i < 2; i++) {
        CmSurface2D *frame = nullptr;
        CALL(device->CreateSurface2D(320, 240, CM_SURFACE_FORMAT_NV12, frame));
        set_surface(kernel, i, frame);
    }
    set_value(kernel, 2, 3);
    run(kernel, threads_for(kernel, 20, 15), nullptr);
}

static void run_groups(const char *folder)
{
    CmKernel *kernel = load_kernel(device, folder, "rotate");
    CmThreadGroupSpace *space = nullptr;
    set_surface(kernel, 0, buffer_of(1000000));
    CALL(device->CreateThreadGroupSpace(4, 2, 3, 5, space));
    run(kernel, nullptr, space);
}

static void run_pattern(const char *folder, int pattern)
{
    CmKernel *kernel = load_kernel(device, folder, "idle");
    CmThreadSpace *space = threads_for(kernel, 20, 10);
    CALL(space->SelectThreadDependencyPattern(static_cast<CM_DEPENDENCY_PATTERN>(pattern)));
    CALL(kernel->AssociateThreadSpace(space));
    set_surface(kernel, 0, buffer_of(4096));
    set_value(kernel, 1, 77);
    run(kernel, nullptr, nullptr);
}

int main(int argc, char **argv)
{
    UINT version = 0;
    CHECK(argc >= 3);
    CALL(CreateCmDevice(device, version, nullptr));
    CALL(device->CreateQueue(queue));
    if (!strcmp(argv[2], "frames"))
        copy_frames(argv[1]);
    else if (!strcmp(argv[2], "groups"))
        run_groups(argv[1]);
    else
        run_pattern(argv[1], static_cast<int>(strtol(argv[3], nullptr, 10)));
    CALL(DestroyCmDevice(device));
}
