/* Running batches: i915's contexts, and its execbuffer ioctl with the list of buffer objects that it
 * takes. */
#pragma once

#include "drm/bo.h"
#include "util/kernel_debug.h"

#include <i915_drm.h>

/* The buffer objects that a batch can reach, which i915 makes resident for it. Each is listed once, and the
 * list holds a reference to it. The first is the batch buffer. A zeroed list is empty. It has no lock. */
struct gem_exec_list {
    struct drm_i915_gem_exec_object2 *objects; /* as the execbuffer ioctl takes them */
    struct gem_bo **bos;                       /* the same objects, in the same order */
    uint32_t count, capacity;
};

/* Makes room for `capacity` objects in an empty list, so that adding them cannot fail. */
int gem_exec_list_reserve(struct gem_exec_list *list, uint32_t capacity, struct error *error);
/* Adds an object, unless it is listed already. `write` says that the batch may write to it, which makes other
 * drivers' later work on it wait for ours (implicit synchronisation). */
void gem_exec_list_add(struct gem_exec_list *list, struct gem_bo *bo, bool write);
/* Both drop the references. The first keeps the room. */
void gem_exec_list_clear(struct gem_exec_list *list);
void gem_exec_list_free(struct gem_exec_list *list);

/* A context holds the GPU's state between batches, and runs them in order. Ours are not recoverable: after a
 * reset, i915 discards the queued batches and refuses new ones with -EIO, and the caller must replace the
 * context. A device has one at a time, and only one thread at a time may use it. */
int gem_context_create(struct gem_device *device, uint32_t *context, struct error *error);
/* On failure the old context stays. -ENODEV when the GPU takes no more work from anyone. */
int gem_context_replace(struct gem_device *device, uint32_t *context, struct error *error);
void gem_context_destroy(struct gem_device *device, uint32_t context);

/* Queues the commands that begin at byte `start` of the list's first object, a multiple of 8. Does not
 * wait. They run after the sync file `in_fence` is signalled, unless that is -1. If `out_fence` is not NULL,
 * it receives a sync file for their end, which the caller closes. */
int gem_submit(struct gem_exec_list *list, uint32_t context, uint32_t start, int in_fence, int *out_fence,
               struct error *error);
/* Has a virtual GPU compile the kernels that those commands use, without running them. The list must not
 * have been submitted. This needs no context, so submissions can go on meanwhile. */
int gem_precompile(const struct gem_exec_list *list, uint32_t start, struct error *error);

/* Says in `cause` why the context lost batches. Returns true when it is innocent: another context hung. */
bool gem_context_explain_reset(struct gem_device *device, uint32_t context, struct error *cause);

/* Asks that the context's later batches power only so many slices, and subslices in a slice (SSEU); 0 means
 * all. i915 takes one slice or all, and of one slice half of the subslices or all (i915_gem_context.c,
 * i915_gem_user_to_context_sseu), so the numbers are rounded up. It does so only on Gen11, so a refusal is no
 * error. */
void gem_context_set_sseu(struct gem_device *device, uint32_t context, uint32_t slices, uint32_t subslices);

/* Tells a virtual GPU, for its reports, which kernel `bo` holds. `debug` may be NULL. Does nothing on a real
 * GPU. */
void gem_describe_code(struct gem_bo *bo, const char *kernel, const struct kernel_debug *debug);
