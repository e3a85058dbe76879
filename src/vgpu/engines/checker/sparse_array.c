/* A radix tree, like a page table: three levels of pointers and one of items, each indexed by 12 bits. Nodes
 * are allocated on first use. */
#include "vgpu/engines/checker/sparse_array.h"

#include <stdlib.h>

enum { LEVEL_BITS = 12, FAN_OUT = 1 << LEVEL_BITS, POINTER_LEVELS = 3 };

void *sparse_array_at(struct sparse_array *array, uint64_t index)
{
    void **node = &array->root;
    for (unsigned level = POINTER_LEVELS;; level--) {
        if (!*node && !(*node = calloc(FAN_OUT, level ? sizeof(void *) : array->item_bytes)))
            return NULL;
        size_t slot = (index >> LEVEL_BITS * level) % FAN_OUT;
        if (level == 0)
            return (char *)*node + slot * array->item_bytes;
        node = (void **)*node + slot;
    }
}

static void free_node(void *node, unsigned level)
{
    for (size_t slot = 0; node && level && slot < FAN_OUT; slot++)
        free_node(((void **)node)[slot], level - 1);
    free(node);
}

void sparse_array_clear(struct sparse_array *array)
{
    free_node(array->root, POINTER_LEVELS);
    array->root = NULL;
}
