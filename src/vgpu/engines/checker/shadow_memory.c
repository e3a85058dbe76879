/* Finds and allocates the pages of shadow memory. */
#include "vgpu/engines/checker/shadow_memory.h"

#include <stdlib.h>

void shadow_memory_clear(struct shadow_memory *shadow)
{
    for (struct shadow_page *page = shadow->used; page; page = page->next)
        free(page->histories);
    sparse_array_clear(&shadow->pages);
    *shadow = (struct shadow_memory){.pages.item_bytes = sizeof(struct shadow_page)};
}

static struct shadow_page *find_page(struct shadow_memory *shadow, uintptr_t number)
{
    struct shadow_page *page = sparse_array_at(&shadow->pages, number);
    if (!page || page->histories)
        return page;
    if (!(page->histories = calloc(SHADOW_PAGE_BYTES / 4, sizeof *page->histories)))
        return NULL;
    page->next = shadow->used;
    return shadow->used = page;
}

static bool split_dwords(struct shadow_page *page)
{
    struct history *histories = malloc(SHADOW_PAGE_BYTES * sizeof *histories);
    if (!histories)
        return false;
    for (unsigned byte = 0; byte < SHADOW_PAGE_BYTES; byte++)
        histories[byte] = page->histories[byte / 4];
    free(page->histories);
    page->histories = histories;
    page->has_bytes = true;
    return true;
}

struct history *shadow_memory_find(struct shadow_memory *shadow, uintptr_t address, unsigned bytes,
                                   unsigned *count)
{
    uintptr_t number = address / SHADOW_PAGE_BYTES;
    if (!shadow->latest || number != shadow->latest_number) {
        shadow->latest = find_page(shadow, number);
        shadow->latest_number = number;
    }
    struct shadow_page *page = shadow->latest;
    bool is_whole_dwords = (address | bytes) % 4 == 0;
    if (!page || (!page->has_bytes && !is_whole_dwords && !split_dwords(page)))
        return NULL;
    unsigned shift = page->has_bytes ? 0 : 2;
    *count = bytes >> shift;
    return &page->histories[address % SHADOW_PAGE_BYTES >> shift];
}
