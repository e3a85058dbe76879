/* A device's VADisplay. libva is loaded here and only when needed, so that the library loads without it. */
#pragma once

#include "drm/device.h"

#include <va/va.h>

#define DISPLAY_CALLS(X)     \
    X(vaCreateSurfaces)      \
    X(vaDestroySurfaces)     \
    X(vaDisplayIsValid)      \
    X(vaErrorStr)            \
    X(vaExportSurfaceHandle) \
    X(vaInitialize)          \
    X(vaSetErrorCallback)    \
    X(vaSetInfoCallback)     \
    X(vaTerminate)

struct display {
    VADisplay handle;
    void *library;
    int own_fd;                                      /* -1 when the display is the caller's */
#define DISPLAY_MEMBER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
    DISPLAY_CALLS(DISPLAY_MEMBER)
};

struct device;

/* Takes the caller's display and gives the render node of its GPU, which `name` must be if it is not NULL.
 * Close `*display` after a failure too. */
bool display_borrow(VADisplay handle, const char *name, struct display **display,
                    char node[static GEM_NAME_BYTES]);

/* The device's display, opened now if it has none. NULL after refusing. */
struct display *display_of(struct device *device);

/* Accepts NULL. */
void display_close(struct display *display);
