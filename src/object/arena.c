/* A bump allocator over a list of chunks, each twice as large as the one before. A reset keeps a single
 * chunk. Several are freed, and replaced at the next allocation by one of their total size, so that a
 * repeated job settles on one chunk. */
#include "object/arena.h"

#include "object/status.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 8, MIN_CHUNK_BYTES = 512, MAX_KEPT_BYTES = 1 << 20 };

struct arena_chunk {
    struct arena_chunk *next;
    size_t size;
    char bytes[];
};

/* Not inlined, so that the usual allocation saves no registers. */
__attribute__((noinline)) static bool add_chunk(struct arena *arena, size_t needed)
{
    size_t size = arena->chunks ? MIN(2 * arena->chunks->size, MAX_KEPT_BYTES) : arena->expected;
    size = MAX(MAX(size, MIN_CHUNK_BYTES), needed);
    struct arena_chunk *chunk = allocate(1, sizeof *chunk + size);
    if (!chunk)
        return false;
    *chunk = (struct arena_chunk){arena->chunks, size};
    arena->chunks = chunk;
    arena->used = 0;
    return true;
}

inline void *arena_reserve(struct arena *arena, size_t size)
{
    size = ALIGN_UP(size, ALIGNMENT);
    bool fits = arena->chunks && size <= arena->chunks->size - arena->used;
    if (!fits && !add_chunk(arena, size))
        return NULL;
    arena->used += size;
    return arena->chunks->bytes + arena->used - size;
}

void *arena_take(struct arena *arena, size_t count, size_t size)
{
    void *memory = arena_reserve(arena, count * size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size)
{
    void *memory = arena_reserve(arena, count * size);
    return memory && count ? memcpy(memory, items, count * size) : memory;
}

void arena_reset(struct arena *arena)
{
    arena->used = 0;
    if (!arena->chunks)
        return;
    bool is_one_small_chunk = !arena->chunks->next && arena->chunks->size <= MAX_KEPT_BYTES;
    if (is_one_small_chunk)
        return;
    size_t total = 0;
    for (const struct arena_chunk *chunk = arena->chunks; chunk; chunk = chunk->next)
        total += chunk->size;
    arena_free(arena);
    arena->expected = MIN(total, MAX_KEPT_BYTES);
}

void arena_free(struct arena *arena)
{
    for (struct arena_chunk *chunk = arena->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
    *arena = (struct arena){0};
}
