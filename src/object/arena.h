/* An arena (region) allocator: many small allocations that are all freed at once. An enqueue builds its
 * lists and records in arenas that it resets and reuses, which is why a task in the steady state does not
 * call malloc(). */
#pragma once

#include <stddef.h>

/* A zeroed struct is an empty arena. */
struct arena {
    struct arena_chunk *chunks; /* newest first */
    size_t used;                /* bytes of the newest chunk */
    size_t expected;            /* the size of the next first chunk: what was needed before the last reset */
};

/* Memory aligned to 8 bytes: uninitialised, zeroed, or a copy of `items`. All fail with NULL. */
void *arena_reserve(struct arena *arena, size_t size);
void *arena_take(struct arena *arena, size_t count, size_t size);
void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size);

/* Invalidates all allocations, but keeps up to 1 MiB of memory for the next ones. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);
