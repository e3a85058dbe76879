/* A table of handles is an array indexed by the handle minus 1. Its free slots form a linked list, so adding
 * and removing take constant time. */
#include "vgpu/i915/handles.h"

#include "util/array.h"

uint32_t handles_add(struct handles *handles, void *item)
{
    uint32_t handle = handles->first_free;
    if (handle)
        handles->first_free = handles->slots[handle - 1].next_free;
    else if (handles->count < INT32_MAX &&
             ARRAY_RESERVE(handles->slots, handles->capacity, handles->count + 1ul))
        handle = ++handles->count;
    else
        return 0;
    handles->slots[handle - 1].item = item;
    return handle;
}

void *handles_get(const struct handles *handles, uint64_t handle)
{
    return handle && handle <= handles->count ? handles->slots[handle - 1].item : NULL;
}

void *handles_remove(struct handles *handles, uint32_t handle)
{
    void *item = handles_get(handles, handle);
    if (item) {
        handles->slots[handle - 1] = (struct handle_slot){.next_free = handles->first_free};
        handles->first_free = handle;
    }
    return item;
}

void handles_free(struct handles *handles, void (*release)(void *item))
{
    for (uint32_t i = 0; release && i < handles->count; i++)
        if (handles->slots[i].item)
            release(handles->slots[i].item);
    free(handles->slots);
}
