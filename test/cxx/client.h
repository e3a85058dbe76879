/* What the two clients share. Like them, it uses only what Intel's cm_rt.h brings in. */
#include <cm_rt.h>

#if defined(EXPECT_INTELS_HEADER) == defined(CM_RT_H)
#error "the wrong cm_rt.h was found"
#endif

#define CHECK(condition)                                            \
    do {                                                            \
        if (!(condition)) {                                         \
            fprintf(stderr, "line %d: %s\n", __LINE__, #condition); \
            exit(1);                                                \
        }                                                           \
    } while (0)
#define CALL(call) CHECK((call) == CM_SUCCESS)

static CmKernel *load_kernel(CmDevice *device, const char *folder, const char *name)
{
    static char code[1 << 16];
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.isa", folder, name);
    FILE *file = fopen(path, "rb");
    CHECK(file);
    UINT size = (UINT)fread(code, 1, sizeof code, file);
    fclose(file);

    CmProgram *program;
    CmKernel *kernel;
    CALL(device->LoadProgram(code, size, program, "nojitter"));
    CALL(device->CreateKernel(program, name, kernel));
    return kernel;
}

template <class Surface> static void set_surface(CmKernel *kernel, UINT argument, Surface *surface)
{
    SurfaceIndex *index;
    CALL(surface->GetIndex(index));
    CALL(kernel->SetKernelArg(argument, sizeof(SurfaceIndex), index));
}

static void set_value(CmKernel *kernel, UINT argument, UINT value)
{
    CALL(kernel->SetKernelArg(argument, sizeof value, &value));
}
