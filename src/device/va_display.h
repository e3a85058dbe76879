/* A device's VADisplay, through which surfaces are exchanged with VA-API (surface/va.c). It is either the
 * application's, given when the device is created, or one that the device opens on its own render node at
 * first use. libva is loaded with dlopen() only then, so libcmrt runs where it is not installed. */
#pragma once

#include "drm/device.h"

#include <va/va.h>

#define LIBVA_FUNCTIONS(X)   \
    X(vaCreateSurfaces)      \
    X(vaDestroySurfaces)     \
    X(vaDisplayIsValid)      \
    X(vaErrorStr)            \
    X(vaExportSurfaceHandle) \
    X(vaInitialize)          \
    X(vaSetErrorCallback)    \
    X(vaSetInfoCallback)     \
    X(vaTerminate)

struct va_display {
    VADisplay handle;
    void *library;
    int callers_fd;                                 /* the DRM file of the caller's display, or -1 */
    int own_fd;                                     /* -1 when the display is the caller's */
#define LIBVA_POINTER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
    LIBVA_FUNCTIONS(LIBVA_POINTER)
};

struct device;

/* Takes the caller's display and gives the render node of its GPU, which `name` must be if it is not NULL.
 * Close `*display` after a failure too. */
bool va_display_borrow(VADisplay handle, const char *name, struct va_display **display,
                       char node[static GEM_NAME_BYTES]);

/* The device's display, opened now if it has none. Fails with NULL. */
struct va_display *va_display_get(struct device *device);

/* Accepts NULL. */
void va_display_close(struct va_display *display);
