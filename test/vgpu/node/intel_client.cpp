/* Runs libmfx1's MbCopyFieLd through one of Intel's own CM runtimes, and checks every byte.
 *
 *     intel_client FOLDER */
#include "cxx/client.h"

enum { WIDTH = 320, HEIGHT = 240, ROWS = HEIGHT * 3 / 2, TOP_TO_BOTTOM_FIELD = 1 };

static unsigned char source[ROWS][WIDTH], before[ROWS][WIDTH], after[ROWS][WIDTH];

static CmSurface2D *upload(CmDevice *device, unsigned char (*pixels)[WIDTH], unsigned seed)
{
    for (unsigned i = 0; i < ROWS * WIDTH; i++)
        pixels[i / WIDTH][i % WIDTH] = static_cast<unsigned char>((i + seed) * 2654435761u >> 24);
    CmSurface2D *surface = NULL;
    CALL(device->CreateSurface2D(WIDTH, HEIGHT, CM_SURFACE_FORMAT_NV12, surface));
    CALL(surface->WriteSurface(pixels[0], NULL));
    return surface;
}

int main(int argc, char **argv)
{
    CmDevice *device = NULL;
    CmQueue *queue = NULL;
    CmTask *task = NULL;
    CmThreadSpace *space = NULL;
    CmEvent *event = NULL;
    UINT version = 0;
    CHECK(argc == 2);
    CALL(CreateCmDevice(device, version, NULL));
    CALL(device->CreateQueue(queue));

    CmKernel *kernel = load_kernel(device, argv[1], "MbCopyFieLd");
    CmSurface2D *output = upload(device, before, 77777);
    set_surface(kernel, 0, upload(device, source, 0));
    set_surface(kernel, 1, output);
    set_value(kernel, 2, TOP_TO_BOTTOM_FIELD);
    CALL(kernel->SetThreadCount(WIDTH / 16 * (HEIGHT / 16)));
    CALL(device->CreateThreadSpace(WIDTH / 16, HEIGHT / 16, space));
    CALL(device->CreateTask(task));
    CALL(task->AddKernel(kernel));
    CALL(queue->Enqueue(task, event, space));
    CALL(event->WaitForTaskFinished(60000));

    CALL(output->ReadSurface(after[0], event));
    for (unsigned row = 0; row < ROWS; row++)
        CHECK(!memcmp(after[row], row % 2 ? source[row - 1] : before[row], WIDTH));
    CALL(DestroyCmDevice(device));
    puts("right");
}
