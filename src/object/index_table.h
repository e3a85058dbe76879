/* Index tables. In Intel's CM API a kernel argument does not name a surface or sampler by its handle, but
 * by a small number that the caller gets from the object: a SurfaceIndex or SamplerIndex, here `struct
 * cm_index`. A table of fixed size assigns these numbers and maps them back. They are not binding table
 * indexes, which are chosen at each enqueue (task/bindings.h). */
#pragma once

#include "object/object.h"

struct index_table {
    const char *what;         /* for messages, in the plural: "buffers" */
    struct object **slots;    /* not retained; NULL where free */
    uint32_t first, capacity; /* slot i has the number `first` + i */
    uint32_t used;
    uint32_t next; /* where the search for a free slot starts */
    /* One for each slot. Callers get pointers to these, may write through them, and may keep them after the
     * object is destroyed. So they live as long as the device, and the table never relies on their contents.
     */
    struct cm_index *indexes;
};

/* An object's place in a table. */
struct index_entry {
    struct index_table *table; /* NULL while it has none */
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

/* Gives the handle that an index names in one of `count` tables, or NULL for the null index. The handle may
 * be stale, so look it up before use. */
bool index_resolve(const struct index_table *tables, size_t count, const struct cm_index *index,
                   void **handle);

/* These implement cm_*_get_index() and cm_device_find_*(). The second gives only a valid handle. */
bool index_give(struct index_entry *entry, struct cm_index **index);
bool index_find(struct device *device, const struct index_table *tables, size_t count,
                const struct cm_index *index, const struct object_class *class, void *handle);
