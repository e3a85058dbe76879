/* residency.h as two bitmaps, which are searched and changed a word of 64 pages at a time. */
#include "vgpu/engines/cuda/residency.h"

#include "util/macros.h"

#include <stdlib.h>

enum { WORD_PAGES = 64 };

bool residency_init(struct residency *residency, uint64_t size_bytes)
{
    size_t words = size_bytes / RESIDENCY_PAGE_BYTES / WORD_PAGES + 1;
    uint64_t *bits = calloc(2 * words, sizeof *bits);
    *residency = (struct residency){{bits, bits ? bits + words : NULL}};
    return bits;
}

void residency_finish(struct residency *residency)
{
    free(residency->stale[0]);
}

struct residency_pages residency_touched(uint64_t offset, uint64_t size)
{
    uint64_t first = offset / RESIDENCY_PAGE_BYTES;
    return (struct residency_pages){first, size ? DIV_ROUND_UP(offset + size, RESIDENCY_PAGE_BYTES) : first};
}

struct residency_pages residency_filled(uint64_t offset, uint64_t size)
{
    uint64_t first = DIV_ROUND_UP(offset, RESIDENCY_PAGE_BYTES), end = (offset + size) / RESIDENCY_PAGE_BYTES;
    return (struct residency_pages){MIN(first, end), end};
}

static uint64_t next_word(uint64_t page)
{
    return (page / WORD_PAGES + 1) * WORD_PAGES;
}

static void assign(uint64_t *bits, struct residency_pages pages, bool value)
{
    for (uint64_t page = pages.first; page < pages.end; page = next_word(page)) {
        uint64_t mask = low_bits((unsigned)MIN(pages.end - page, WORD_PAGES)) << page % WORD_PAGES;
        bits[page / WORD_PAGES] = value ? bits[page / WORD_PAGES] | mask : bits[page / WORD_PAGES] & ~mask;
    }
}

/* The first page whose bit has the value, or else `end`. */
static uint64_t find(const uint64_t *bits, uint64_t first, uint64_t end, bool value)
{
    for (uint64_t page = first; page < end; page = next_word(page)) {
        uint64_t word = (value ? bits[page / WORD_PAGES] : ~bits[page / WORD_PAGES]) >> page % WORD_PAGES;
        if (word)
            return MIN(page + (unsigned)__builtin_ctzll(word), end);
    }
    return end;
}

void residency_note_write(struct residency *residency, enum residency_side side, struct residency_pages pages)
{
    assign(residency->stale[side], pages, false);
    assign(residency->stale[!side], pages, true);
}

void residency_note_transfer(struct residency *residency, struct residency_pages pages)
{
    assign(residency->stale[RESIDENCY_HOST], pages, false);
    assign(residency->stale[RESIDENCY_GPU], pages, false);
}

bool residency_next_transfer(const struct residency *residency, enum residency_side to,
                             struct residency_pages *wanted, struct residency_pages *transfer)
{
    const uint64_t *stale = residency->stale[to];
    uint64_t max_gap = to == RESIDENCY_GPU ? RESIDENCY_MAX_GAP_PAGES : 0;
    uint64_t next = transfer->first = find(stale, wanted->first, wanted->end, true), horizon;
    /* Each round takes a run of stale pages, and looks for another within a short gap. The gap ends at any
     * page that is newer on side `to`, which the transfer would overwrite. */
    do {
        transfer->end = find(stale, next, wanted->end, false);
        horizon = MIN(transfer->end + max_gap + 1, wanted->end);
        horizon = find(residency->stale[!to], transfer->end, horizon, true);
        next = find(stale, transfer->end, horizon, true);
    } while (next < horizon);
    wanted->first = transfer->end;
    return transfer->first < transfer->end;
}
