/* The race detector's shadow memory: a history for each byte, by host address. Most kernels move whole
 * dwords, so a page starts with one history for each dword, and gets one for each byte only when it must. */
#pragma once

#include "vgpu/engines/checker/sparse_array.h"

#include <stdbool.h>

/* The accesses that last touched a byte, each as races.c encodes it, or 0. The last reader may be the one
 * that writes next, which would hide a race with an earlier reader, so another's read is kept too. */
struct history {
    uint32_t write, read, other_read;
};

enum { SHADOW_PAGE_BYTES = 4096 };

struct shadow_page {
    struct history *histories;
    bool has_bytes; /* rather than dwords */
    struct shadow_page *next;
};

struct shadow_memory {
    struct sparse_array pages;
    struct shadow_page *used;   /* a list of those that have histories */
    struct shadow_page *latest; /* or NULL */
    uintptr_t latest_number;
};

/* Frees all histories. It also makes a zeroed structure ready for use. */
void shadow_memory_clear(struct shadow_memory *shadow);
/* The histories of bytes that lie in one page, and their count. NULL when memory is out. */
struct history *shadow_memory_find(struct shadow_memory *shadow, uintptr_t address, unsigned bytes,
                                   unsigned *count);

/* How many of some bytes lie in the page of the first. */
static inline unsigned shadow_bytes_in_page(uintptr_t address, size_t bytes)
{
    size_t room = SHADOW_PAGE_BYTES - address % SHADOW_PAGE_BYTES;
    return (unsigned)(bytes < room ? bytes : room);
}
