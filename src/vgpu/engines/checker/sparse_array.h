/* An array with 2^48 zeroed items, of which only the pages that were asked for take memory. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct sparse {
    size_t item_bytes;
    void *root;
};

/* NULL when memory is out. */
void *sparse_at(struct sparse *sparse, uint64_t index);
/* Zeroes all items and frees their memory. */
void sparse_clear(struct sparse *sparse);
