/* Handles: the small numbers by which a client refers to objects. As in DRM, they start at 1 and are reused.
 * A zeroed table is empty. The caller provides any locking. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct handles {
    struct handle_slot {
        void *item;
        uint32_t next_free;
    } *slots;
    size_t capacity;
    uint32_t count; /* the highest handle so far */
    uint32_t first_free;
};

/* 0 when memory is out. */
uint32_t handles_add(struct handles *handles, void *item);
/* Both give NULL for an unknown handle. */
void *handles_get(const struct handles *handles, uint64_t handle);
void *handles_remove(struct handles *handles, uint32_t handle);
/* `release` may be NULL. */
void handles_free(struct handles *handles, void (*release)(void *item));
