/* Collects, for one kernel of a snapshot, its binding table, its samplers, and the buffers that it reaches
 * by address. A kernel's messages name a surface by an index into the binding table. An OpenCL kernel's
 * indexes are fixed in its code. A CM kernel reads them from its arguments, so they are assigned here, at
 * each enqueue. */
#pragma once

#include "task/kernel.h"
#include "task/snapshot.h"

/* It is too large to clear at each enqueue, so the arrays are valid only up to their counts. */
struct bindings {
    struct snapshot *snapshot;
    const struct kernel *kernel;
    struct kernel_record *record;

    uint32_t binding_count;
    uint32_t next_binding;                 /* where the search for a free index starts */
    uint64_t taken[HAL_MAX_BINDINGS / 64]; /* a bit for each index */
    struct hal_binding entries[HAL_MAX_BINDINGS];
    const struct surface *surfaces[HAL_MAX_BINDINGS]; /* the surface of each entry */

    uint32_t sampler_mask;
    struct hal_sampler samplers[HAL_MAX_SAMPLERS];

    uint32_t sampler8x8_count;
    struct hal_sampler8x8 samplers8x8[HAL_MAX_SAMPLERS];

    uint32_t buffer_count;
    struct hal_buffer *buffers; /* reached by address, without a binding */
};

/* Begins with all that does not come from arguments: static buffers, fixed bindings, constant samplers and
 * the program's memory. */
bool bindings_begin(struct bindings *bindings, struct snapshot *snapshot, const struct kernel *kernel,
                    struct kernel_record *record);
bool bindings_end(struct bindings *bindings, struct hal_kernel *out);

/* For CM kernels: binds it unless it is bound already, and gives its index. A NULL surface has index 0. */
bool bindings_assign_surface(struct bindings *bindings, const cm_surface *handle, bool write,
                             uint32_t *index);
bool bindings_assign_sampler(struct bindings *bindings, const struct sampler_value *sampler, uint32_t *index);

/* For OpenCL kernels, whose code has chosen the indexes. */
bool bindings_bind_argument(struct bindings *bindings, const struct isa_arg *arg, struct surface *surface,
                            bool write);
bool bindings_bind_sampler(struct bindings *bindings, uint32_t index, const struct hal_sampler *sampler);

/* sampler8x8.c: for CM kernels, at an index that is chosen here or by the caller. */
bool bindings_assign_sampler8x8(struct bindings *bindings, const cm_sampler *handle, uint32_t *index);
bool bindings_bind_sampler8x8(struct bindings *bindings, uint32_t index, const cm_sampler *handle);
/* Whether these bytes of the kernel's table of samplers are unused. */
bool bindings_has_sampler_room(const struct bindings *bindings, uint32_t offset, uint32_t bytes);
