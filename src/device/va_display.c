/* Loads libva, and borrows or opens a display. A borrowed display decides which GPU the device opens,
 * since both must be on the same one. */
#include "device/va_display.h"

#include "device/device.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <va/va_backend.h>
#include <va/va_drm.h>
#include <va/va_drmcommon.h>

static bool load_libva(const char *library, struct va_display **loaded)
{
    struct va_display *display = *loaded = allocate(1, sizeof *display);
    if (!display)
        return false;
    display->callers_fd = display->own_fd = -1;
    display->library = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    bool found = display->library;
#define FIND(name) found = found && (display->name = (__typeof__(name) *)dlsym(display->library, #name));
    LIBVA_FUNCTIONS(FIND)
    return found || fail_with(CM_INVALID_LIBVA_INITIALIZE, "VA-API needs libva and libva-drm: %s", dlerror());
}

static bool is_same_device(const char *path, const char *other_path)
{
    struct stat one, other;
    return !stat(path, &one) && !stat(other_path, &other) && S_ISCHR(one.st_mode) &&
           one.st_rdev == other.st_rdev;
}

/* libva has no call that tells a display's descriptor, so we look where its drivers do. */
bool va_display_borrow(VADisplay handle, const char *name, struct va_display **display,
                       char node[static GEM_NAME_BYTES])
{
    if (!load_libva("libva.so.2", display))
        return false;
    (*display)->handle = handle;
    VADriverContextP driver =
        (*display)->vaDisplayIsValid(handle) ? ((VADisplayContextP)handle)->pDriverContext : NULL;
    if (!driver || !driver->vtable || !driver->drm_state)
        return fail_with(CM_INVALID_LIBVA_INITIALIZE,
                         "the VADisplay is not valid, or vaInitialize() has not succeeded");

    (*display)->callers_fd = ((struct drm_state *)driver->drm_state)->fd;
    struct error error;
    if (!driver_ok(gem_node_of((*display)->callers_fd, node, &error), CM_INVALID_LIBVA_INITIALIZE, &error))
        return fail_in_context("the VADisplay");
    return !name || is_same_device(name, node) ||
           fail_with(CM_INVALID_ARG_VALUE, "the device %s was asked for, but the VADisplay is on %s", name,
                     node);
}

static bool open_own(const char *node, struct va_display **opened)
{
    if (node[0] != '/')
        return fail_with(CM_INVALID_LIBVA_INITIALIZE,
                         "VA-API needs a render node, which %s is not: run the program under `cmrt node`",
                         node);
    if (!load_libva("libva-drm.so.2", opened))
        return false;
    struct va_display *display = *opened;
    __typeof__(vaGetDisplayDRM) *get_display =
        (__typeof__(get_display))dlsym(display->library, "vaGetDisplayDRM");
    display->own_fd = open(node, O_RDWR | O_CLOEXEC);
    if (display->own_fd >= 0 && get_display)
        display->handle = get_display(display->own_fd);
    if (!display->handle)
        return fail_with(CM_INVALID_LIBVA_INITIALIZE, "libva cannot open %s", node);

    /* By default libva prints its messages, and this library must not. */
    display->vaSetInfoCallback(display->handle, NULL, NULL);
    display->vaSetErrorCallback(display->handle, NULL, NULL);
    int major, minor;
    VAStatus status = display->vaInitialize(display->handle, &major, &minor);
    return !status || fail_with(CM_INVALID_LIBVA_INITIALIZE,
                                "no VA-API driver starts on %s (%s): install intel-media-va-driver", node,
                                display->vaErrorStr(status));
}

struct va_display *va_display_get(struct device *device)
{
    if (!device->display && !open_own(device->info->name, &device->display)) {
        va_display_close(device->display);
        device->display = NULL;
    }
    return device->display;
}

void va_display_close(struct va_display *display)
{
    if (!display)
        return;
    if (display->own_fd >= 0) {
        if (display->handle)
            display->vaTerminate(display->handle);
        close(display->own_fd);
    }
    if (display->library)
        dlclose(display->library);
    free(display);
}

cm_status cm_device_get_va_display(cm_device *handle, void **va_display)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    const struct va_display *display =
        device && given(va_display, "the place for the display") ? va_display_get(device) : NULL;
    if (display)
        *va_display = display->handle;
    return status_of(display);
}
