/* An array with 2^48 zeroed items, of which only the pages that were asked for take memory. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct sparse_array {
    size_t item_bytes;
    void *root;
};

/* NULL when memory is out. */
void *sparse_array_at(struct sparse_array *array, uint64_t index);
/* Zeroes all items and frees their memory. */
void sparse_array_clear(struct sparse_array *array);
