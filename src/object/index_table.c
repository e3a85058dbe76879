/* Assigning and resolving index numbers. A `struct cm_index` that a table hands out also carries the
 * object's handle and a second copy of the number, in its reserved members. While the two numbers agree,
 * the handle is used, which detects a destroyed object even after its number is reused. An index that the
 * caller made or changed is looked up by its number alone. So is an object of Intel's class, which has a
 * vtable pointer in the place of the handle, and undefined bytes in that of the copy. */
#include "object/index_table.h"

#include <string.h>

bool index_publish(struct index_table *table, struct index_entry *entry, void *published, void *handle)
{
    struct object *object = published;
    if (!object_publish(object, handle))
        return false;
    /* Slots are assigned round-robin, so that a stale number stays unused for as long as possible. */
    while (table->slots[table->next])
        table->next = (table->next + 1) % table->capacity;
    uint32_t slot = table->next;
    uint32_t number = table->first + slot;
    table->next = (slot + 1) % table->capacity;
    table->slots[slot] = object;
    table->used++;
    table->indexes[slot] = (struct cm_index){object->handle, number, number};
    *entry = (struct index_entry){table, slot};
    return true;
}

void index_remove(struct index_entry *entry)
{
    if (!entry->table)
        return;
    entry->table->slots[entry->slot] = NULL;
    entry->table->used--;
    entry->table = NULL;
}

static const struct object *object_at(const struct index_table *tables, size_t count, uint32_t number)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = number - tables[i].first;
        if (slot < tables[i].capacity && tables[i].slots[slot])
            return tables[i].slots[slot];
    }
    (void)fail_with(CM_INVALID_ARG_VALUE, "nothing has the index %u", number);
    return NULL;
}

bool index_resolve(const struct index_table *tables, size_t count, const struct cm_index *index,
                   void **handle)
{
    *handle = NULL;
    if (!index->value || index->value == CM_INDEX_NULL)
        return true;
    bool carries_handle = ((uintptr_t)index->reserved & HANDLE_MARK) && index->reserved2 == index->value;
    if (carries_handle) {
        *handle = index->reserved;
        return true;
    }
    const struct object *object = object_at(tables, count, index->value);
    if (object)
        *handle = object->handle;
    return object;
}

bool index_give(struct index_entry *entry, struct cm_index **index)
{
    if (!given(index, "the place for the index"))
        return false;
    *index = &entry->table->indexes[entry->slot];
    return true;
}

bool index_find(struct device *device, const struct index_table *tables, size_t count,
                const struct cm_index *index, const struct object_class *class, void *handle)
{
    void *found;
    if (!given(index, "the index") || !given(handle, "the place for the handle"))
        return false;
    if (!index_resolve(tables, count, index, &found) || !object_find(device, found, class))
        return false;
    memcpy(handle, &found, sizeof found);
    return true;
}
