/* The block from which an OpenCL function that is not inlined, such as a recursive one, reads the results of
 * get_global_size() and its like. A kernel gets them in its payload, but a called function gets only this
 * block's address. The layout is version 0 of Intel's (compute-runtime, ImplicitArgsV0 in
 * shared/source/kernel/implicit_args_base.h). */
#pragma once

#include <stdint.h>

struct implicit_args {
    uint8_t struct_size, version;
    uint8_t dimensions, simd_size;
    uint32_t group_size[3];
    uint64_t global_size[3];
    uint64_t print_buffer;
    uint64_t global_offset[3];
    uint64_t local_id_table; /* unused before Xe-HP: the kernel passes the local ids on its stack */
    uint32_t groups[3], padding;
    uint64_t ray_tracing_buffer, assert_buffer;
};

_Static_assert(sizeof(struct implicit_args) == 112, "the compiler fixes the layout");
