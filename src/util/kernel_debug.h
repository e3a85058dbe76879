/* What a kernel is in its author's terms. A batch holds only code and addresses, so whoever loads a kernel
 * passes this to the virtual GPU, for its reports. */
#pragma once

#include "util/source_line.h"

#include <stdbool.h>

enum { KERNEL_DEBUG_TABLE_BINDINGS = 256 };

/* All of it is optional. */
struct kernel_debug {
    /* The names of the kernel's arguments, or NULL where there is none. The first
     * KERNEL_DEBUG_TABLE_BINDINGS are by binding table index. The rest are by dword of the payload, for a
     * kernel that is passed its binding table indexes as arguments: each names the surface whose index that
     * dword holds. */
    const char *const *bindings;
    uint32_t binding_count;

    const struct source_line *lines;
    uint32_t line_count;
    struct source_text source; /* the file that the compiler was given, as it was then */

    /* Of an OpenCL kernel, which has a work item in each lane. */
    struct work_item_layout {
        uint8_t simd_size;
        bool has_local_ids; /* in its per-thread data */
        /* Which dwords of the cross-thread data hold x, y and z, counted from 1; 0 for none. A kernel may
         * have both the present group's size and the enqueued one, which differ in an incomplete group. */
        uint16_t offset_at[3], group_size_at[2][3];
    } work_items;
};
