/* Every ioctl of the virtual GPU, and the name of its handler. Where one number has several forms, the row
 * has the one with the longest argument. A handler runs under the GPU's lock, on a copy of the argument. */
#pragma once

#include "vgpu/i915/gpu.h"

/* clang-format off */
#define I915_IOCTLS(X) \
    X(DRM_IOCTL_VERSION,                     version) \
    X(DRM_IOCTL_GET_CAP,                     get_cap) \
    X(DRM_IOCTL_GEM_CLOSE,                   gem_close) \
    X(DRM_IOCTL_GEM_FLINK,                   gem_flink) \
    X(DRM_IOCTL_GEM_OPEN,                    gem_open) \
    X(DRM_IOCTL_PRIME_HANDLE_TO_FD,          prime_export) \
    X(DRM_IOCTL_PRIME_FD_TO_HANDLE,          prime_import) \
    X(DRM_IOCTL_SYNCOBJ_CREATE,              sync_create) \
    X(DRM_IOCTL_SYNCOBJ_DESTROY,             sync_destroy) \
    X(DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD,        sync_export) \
    X(DRM_IOCTL_SYNCOBJ_WAIT,                sync_wait) \
    X(DRM_IOCTL_SYNCOBJ_RESET,               sync_reset) \
    X(DRM_IOCTL_SYNCOBJ_SIGNAL,              sync_signal) \
    X(DRM_IOCTL_I915_GETPARAM,               get_param) \
    X(DRM_IOCTL_I915_QUERY,                  query) \
    X(DRM_IOCTL_I915_REG_READ,               read_register) \
    X(DRM_IOCTL_I915_GEM_GET_APERTURE,       get_aperture) \
    X(DRM_IOCTL_I915_GEM_CREATE,             gem_create) \
    X(DRM_IOCTL_I915_GEM_CREATE_EXT,         gem_create_ext) \
    X(DRM_IOCTL_I915_GEM_USERPTR,            gem_userptr) \
    X(DRM_IOCTL_I915_GEM_PREAD,              gem_read) \
    X(DRM_IOCTL_I915_GEM_PWRITE,             gem_write) \
    X(DRM_IOCTL_I915_GEM_MMAP,               gem_mmap) \
    X(DRM_IOCTL_I915_GEM_MMAP_OFFSET,        gem_mmap_offset) \
    X(DRM_IOCTL_I915_GEM_SET_DOMAIN,         gem_set_domain) \
    X(DRM_IOCTL_I915_GEM_SW_FINISH,          gem_finish) \
    X(DRM_IOCTL_I915_GEM_SET_TILING,         gem_set_tiling) \
    X(DRM_IOCTL_I915_GEM_GET_TILING,         gem_get_tiling) \
    X(DRM_IOCTL_I915_GEM_SET_CACHING,        gem_set_caching) \
    X(DRM_IOCTL_I915_GEM_GET_CACHING,        gem_get_caching) \
    X(DRM_IOCTL_I915_GEM_MADVISE,            gem_madvise) \
    X(DRM_IOCTL_I915_GEM_BUSY,               gem_busy) \
    X(DRM_IOCTL_I915_GEM_WAIT,               gem_wait) \
    X(DRM_IOCTL_I915_GEM_EXECBUFFER2_WR,     execbuffer) \
    X(DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT, context_create) \
    X(DRM_IOCTL_I915_GEM_CONTEXT_DESTROY,    context_destroy) \
    X(DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM,   context_get) \
    X(DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM,   context_set) \
    X(DRM_IOCTL_I915_GET_RESET_STATS,        reset_stats) \
    X(DRM_IOCTL_I915_GEM_VM_CREATE,          vm_create) \
    X(DRM_IOCTL_I915_GEM_VM_DESTROY,         vm_destroy) \
    X(VGPU_IOCTL_SETUP,                      setup) \
    X(VGPU_IOCTL_LAST_ERROR,                 last_error) \
    X(VGPU_IOCTL_NAME,                       name) \
    X(VGPU_IOCTL_LAST_FAULT,                 last_fault) \
    X(VGPU_IOCTL_PRECOMPILE,                 precompile) \
    X(VGPU_IOCTL_HOST_ACCESS,                host_access) \
    X(VGPU_IOCTL_COUNTERS,                   counters) \
    X(VGPU_IOCTL_INJECT,                     inject) \
    X(VGPU_IOCTL_SYNC_FILE,                  sync_file)
/* clang-format on */

#define I915_DECLARE_HANDLER(request, name) int ioctl_##name(struct vgpu_file *file, void *argument);
I915_IOCTLS(I915_DECLARE_HANDLER)
