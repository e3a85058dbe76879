/* Memory that is taken piece by piece and given back all at once. An arena that is used again for a job of
 * the same size allocates nothing. */
#pragma once

#include <stddef.h>

/* Zeros are an empty arena. */
struct arena {
    struct arena_chunk *chunks;
    size_t used;     /* of the first chunk */
    size_t expected; /* how much the last job needed */
};

/* Zeroed memory, or NULL after refusing. */
void *arena_take(struct arena *arena, size_t count, size_t size);
void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size);

void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);
