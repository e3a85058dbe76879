/* Denoises a frame through Intel's C++ interface. This file builds against libigfxcmrt too.
 *
 *     cmrt extract libmfxhw64.so.1 kernels
 *     c++ classes.cpp $(pkg-config --cflags --libs libcmrt) && ./a.out kernels/sd_gen9.isa
 */
#include <cm_rt.h>

#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

namespace
{

const UINT width = 640, height = 360, block = 8;
const int grey = 128;

void check(INT status)
{
#ifdef CM_RT_H
    const char *cause = cm_last_error();
#else
    const char *cause = GetCmErrorString(status);
#endif
    if (status != CM_SUCCESS)
        throw std::runtime_error(cause);
}

template <class Surface> void set_surface(CmKernel *kernel, UINT argument, Surface *surface)
{
    SurfaceIndex *index;
    check(surface->GetIndex(index));
    check(kernel->SetKernelArg(argument, sizeof(SurfaceIndex), index));
}

CmKernel *load_denoiser(CmDevice *device, const char *path)
{
    std::ifstream file(path, std::ios::binary);
    if (!file)
        throw std::runtime_error(std::string("cannot open ") + path);
    std::vector<char> code(std::istreambuf_iterator<char>(file), {});

    CmProgram *program;
    CmKernel *kernel;
    check(device->LoadProgram(code.data(), static_cast<UINT>(code.size()), program, "nojitter"));
    check(device->CreateKernel(program, "SpatialDenoiser_8x8_NV12", kernel));
    return kernel;
}

/* The device frees all that is made here when it is destroyed. */
void denoise(CmDevice *device, CmKernel *kernel, std::vector<BYTE> &frame)
{
    BYTE settings[96] = {};
    settings[70] = 100; /* the strength */
    const UINT first_block = 0;

    CmBuffer *control;
    CmSurface2D *noisy, *clean;
    check(device->CreateBuffer(sizeof settings, control));
    check(device->CreateSurface2D(width, height, CM_SURFACE_FORMAT_NV12, noisy));
    check(device->CreateSurface2D(width, height, CM_SURFACE_FORMAT_NV12, clean));
    check(control->WriteSurface(settings, nullptr));
    check(noisy->WriteSurface(frame.data(), nullptr));

    CmThreadSpace *space;
    check(device->CreateThreadSpace(width / block, height / block, space));
    check(kernel->AssociateThreadSpace(space));
    set_surface(kernel, 0, control);
    set_surface(kernel, 1, noisy);
    set_surface(kernel, 2, clean);
    check(kernel->SetKernelArg(3, sizeof first_block, &first_block));

    CmQueue *queue;
    CmTask *task;
    CmEvent *event = nullptr;
    check(device->CreateQueue(queue));
    check(device->CreateTask(task));
    check(task->AddKernel(kernel));
    check(queue->Enqueue(task, event));
    check(clean->ReadSurface(frame.data(), event));
}

double noise_of(const std::vector<BYTE> &frame)
{
    double sum = 0;
    for (BYTE sample : frame)
        sum += (sample - grey) * (sample - grey);
    return sqrt(sum / static_cast<double>(frame.size()));
}

} // namespace

int main(int argc, char **argv)
{
    if (argc != 2) {
        std::cerr << "usage: classes sd_gen9.isa\n";
        return 2;
    }
    CmDevice *device = nullptr;
    int status = 0;
    try {
        std::vector<BYTE> frame(width * height * 3 / 2);
        for (BYTE &sample : frame)
            sample = static_cast<BYTE>(grey - 8 + lrand48() % 17);
        printf("noise before: %.1f\n", noise_of(frame));

        UINT version;
        check(CreateCmDevice(device, version));
        denoise(device, load_denoiser(device, argv[1]), frame);
        printf("noise after: %.1f\n", noise_of(frame));
    } catch (const std::exception &error) {
        std::cerr << "classes: " << error.what() << '\n';
        status = 1;
    }
    DestroyCmDevice(device);
    return status;
}
