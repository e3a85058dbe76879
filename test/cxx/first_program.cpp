/* A copy up and down, with the header named and wrapped as some callers do it. */
extern "C" {
#include <igfxcmrt/cm_rt.h>
}

int main()
{
    static unsigned char up[64 * 64], down[sizeof up];
    memset(up, 'x', sizeof up);
    UINT version;
    CmDevice *device;
    CmQueue *queue;
    CmSurface2D *surface;
    CmEvent *event = NULL;
    if (CreateCmDevice(device, version, NULL) || device->CreateQueue(queue) ||
        device->CreateSurface2D(64, 64, CM_SURFACE_FORMAT_A8, surface) ||
        queue->EnqueueCopyCPUToGPU(surface, up, event) || queue->EnqueueCopyGPUToCPU(surface, down, event) ||
        event->WaitForTaskFinished() || DestroyCmDevice(device))
        puts(cm_last_error());
    else if (memcmp(up, down, sizeof up) == 0)
        puts("the picture came back");
}
