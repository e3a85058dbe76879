/* Sync files: the kernel's fences as file descriptors (linux/sync_file.h). exec.h passes them to and from a
 * submission. */
#pragma once

#include "drm/device.h"

/* `*status` is 0 while it is pending, and then 1 or the negative errno of the work that failed. -EINVAL if
 * `fd` is no sync file. */
int gem_sync_file_status(struct gem_device *device, int fd, int *status, struct error *error);
/* The caller closes `*fd`. */
int gem_sync_file_create_signalled(struct gem_device *device, int *fd, struct error *error);
