/* The fixed tables that give surfaces and samplers the numbers by which CM kernels' arguments name them. */
#pragma once

#include "object/object.h"

struct index_table {
    const char *what; /* in the plural */
    struct object **slots;
    uint32_t first, capacity; /* the numbers */
    uint32_t used, next;
    /* For callers, who may write to them and may keep pointers to them for too long; so they outlive their
     * objects, and nothing is read back from them. */
    struct cm_index *indexes;
};

/* An object's place in a table. */
struct index_entry {
    struct index_table *table;
    uint32_t slot;
};

static inline bool index_table_is_full(const struct index_table *table)
{
    return table->used == table->capacity;
}

/* Publishes the object and enters it in the table, which has room. Fails as object_publish() does. */
bool index_publish(struct index_table *table, struct index_entry *entry, void *object, void *handle);
/* Accepts an entry that was never made. */
void index_remove(struct index_entry *entry);

/* The handle that an index names among `count` tables: NULL for nothing. It may be a destroyed one. */
bool index_resolve(const struct index_table *tables, size_t count, const struct cm_index *index,
                   void **handle);

/* For the entry points that go from an object to its index, and from a number to a live handle. */
bool index_give(struct index_entry *entry, struct cm_index **index);
bool index_find(struct device *device, const struct index_table *tables, size_t count,
                const struct cm_index *index, const struct object_class *class, void *handle);
