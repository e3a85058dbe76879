/* Contexts, and submission to them. */
#pragma once

#include "drm/bo.h"
#include "util/source_line.h"

#include <i915_drm.h>

/* The objects that a batch can reach, each once and with a reference. The first holds the commands. */
struct gem_list {
    struct drm_i915_gem_exec_object2 *objects;
    struct gem_bo **bos;
    uint32_t count, capacity;
};

/* Makes room in an empty list. */
int gem_list_reserve(struct gem_list *list, uint32_t capacity, struct error *error);
/* `write` makes other drivers' later work on the object wait for ours. */
void gem_list_add(struct gem_list *list, struct gem_bo *bo, bool write);
void gem_list_clear(struct gem_list *list);
void gem_list_free(struct gem_list *list);

/* After a hang, a context loses its queued batches and refuses others with -EIO. */
int gem_context_create(struct gem_device *device, uint32_t *context, struct error *error);
void gem_context_destroy(struct gem_device *device, uint32_t context);

/* Runs the commands that start at byte `start` of the list's first object. */
int gem_submit(const struct gem_list *list, uint32_t context, uint32_t start, struct error *error);
/* On a virtual GPU, compiles the kernels that they use. */
int gem_precompile(const struct gem_list *list, uint32_t context, uint32_t start, struct error *error);

/* Says in `cause` why the context lost batches. True when only another context was to blame. */
bool gem_context_explain_reset(struct gem_device *device, uint32_t context, struct error *cause);

/* Asks that later batches use only so many units (0: all). Few GPUs can, so a refusal is no error. */
void gem_context_limit_units(struct gem_device *device, uint32_t context, uint32_t slices, uint32_t subslices,
                             uint32_t eus);

/* Tells a virtual GPU the name of the kernel in an object, and of the arguments behind its bindings. */
void gem_name_code(struct gem_bo *bo, const char *kernel, const char *const *bindings, unsigned count,
                   const struct source_line *lines, unsigned line_count);
