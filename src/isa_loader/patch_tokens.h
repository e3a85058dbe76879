/* The outline of Intel's older container for OpenCL kernels, which describes each with a list of patch
 * tokens. libcmrt does not run these. But Intel's drivers do, and the compiler gives them debug data in cases
 * where it gives a zebin none. The layouts are in IGC's patch_list.h and program_debug_data.h. */
#pragma once

#include "isa_loader/reader.h"

#include <string.h>

/* A section that libcmrt adds to a zebin, for the older container's debug data. Intel's drivers pass over any
 * whose name starts like this. */
#define KERNELS_DEBUG_SECTION ".debug_kernels"

enum { PATCH_TOKENS_MAGIC = 0x494E5443 };

struct patch_tokens_kernel {
    const char *name;
    struct reader code, surface_states, tokens;
};

static inline struct reader reader_part(struct reader *reader, size_t size)
{
    const uint8_t *bytes = reader_take(reader, size);
    return (struct reader){bytes, bytes ? size : 0};
}

/* NULL unless the field holds a NUL. */
static inline const char *reader_name(struct reader *reader, size_t size)
{
    const char *name = (const char *)reader_take(reader, size);
    return name && memchr(name, '\0', size) ? name : NULL;
}

/* Reads SProgramBinaryHeader, and passes over the program's own tokens. */
static inline bool patch_tokens_begin(struct reader *reader)
{
    bool has_magic = reader_uint(reader, 4) == PATCH_TOKENS_MAGIC;
    reader_take(reader, 20);
    reader_take(reader, reader_uint(reader, 4));
    return has_magic && !reader->overrun;
}

/* Reads an SKernelBinaryHeaderCommon and what it counts. False at the end. */
static inline bool patch_tokens_next(struct reader *reader, struct patch_tokens_kernel *kernel)
{
    enum { NAME, TOKENS, CODE, GENERAL_STATE, DYNAMIC_STATE, SURFACE_STATES, UNPADDED_CODE, SIZE_COUNT };
    uint32_t sizes[SIZE_COUNT];
    reader_take(reader, 12); /* a checksum and a hash */
    for (unsigned i = 0; i < SIZE_COUNT; i++)
        sizes[i] = reader_uint(reader, 4);
    kernel->name = reader_name(reader, sizes[NAME]);
    struct reader heap = reader_part(reader, sizes[CODE]);
    kernel->code = reader_part(&heap, sizes[UNPADDED_CODE]);
    reader_take(reader, (size_t)sizes[GENERAL_STATE] + sizes[DYNAMIC_STATE]);
    kernel->surface_states = reader_part(reader, sizes[SURFACE_STATES]);
    kernel->tokens = reader_part(reader, sizes[TOKENS]);
    return kernel->name && !reader->overrun;
}
