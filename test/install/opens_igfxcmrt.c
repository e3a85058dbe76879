/* Opens a device through libigfxcmrt.so.7 as Media SDK does, with no header of CM's. */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>

int main(void)
{
    void *library = dlopen("libigfxcmrt.so.7", RTLD_NOW);
    if (!library)
        errx(1, "%s", dlerror());
    int (*create)(void **device, unsigned *version, void *display, unsigned option) =
        dlsym(library, "CreateCmDeviceEx");
    int (*destroy)(void **device) = dlsym(library, "DestroyCmDevice");
    void *device;
    unsigned version;
    if (create(&device, &version, NULL, 1) || destroy(&device))
        errx(1, "no device could be opened");
    printf("version %u\n", version);
    return dlclose(library);
}
