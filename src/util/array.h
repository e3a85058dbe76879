/* Growable arrays. The caller keeps a pointer and a capacity, and ARRAY_RESERVE() at least doubles the
 * allocation when it is too small. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static inline bool array_grow(void *items_pointer, size_t *capacity, size_t count, size_t item_bytes)
{
    void *items;
    memcpy((void *)&items, items_pointer, sizeof items);
    size_t grown = count > *capacity * 2 ? count : *capacity * 2;
    if (!(items = reallocarray(items, grown, item_bytes)))
        return false;
    memcpy(items_pointer, (void *)&items, sizeof items);
    *capacity = grown;
    return true;
}

/* Makes room for `count` items in the array `items` of `capacity`, both lvalues. False when memory is out. */
#define ARRAY_RESERVE(items, capacity, count) \
    ((count) <= (capacity) || array_grow((void *)&(items), &(capacity), count, sizeof(__typeof__(*(items)))))
