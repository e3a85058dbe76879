/* Records which pages of a buffer object are stale on the host, and which on the GPU, and plans the transfers
 * that bring one side up to date. It makes no call to CUDA and takes no lock; device_copy.c does both. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    RESIDENCY_PAGE_BYTES = 4096,
    /* An upload includes a gap of up to this many current pages, which costs about as much as starting
     * another transfer. */
    RESIDENCY_MAX_GAP_PAGES = 16,
};

enum residency_side { RESIDENCY_HOST, RESIDENCY_GPU };

/* The pages `first` to `end` - 1. */
struct residency_pages {
    uint64_t first, end;
};

struct residency {
    uint64_t *stale[2]; /* for each side, a bit for each page; never both for one page */
};

/* At first no page is stale. Returns false when out of memory. */
bool residency_init(struct residency *residency, uint64_t size_bytes);
void residency_finish(struct residency *residency);

/* The pages that a range of bytes overlaps, and those that it covers completely. */
struct residency_pages residency_touched(uint64_t offset, uint64_t size);
struct residency_pages residency_filled(uint64_t offset, uint64_t size);

/* Makes the pages stale on the other side. They must have been current on this side, or have been overwritten
 * completely. */
void residency_note_write(struct residency *residency, enum residency_side side,
                          struct residency_pages pages);
/* Makes the pages current on both sides. */
void residency_note_transfer(struct residency *residency, struct residency_pages pages);

/* Gives the first run of wanted pages that are stale on side `to`, and advances `*wanted` past it. False if
 * there is none. An upload spans short gaps of pages that are current on both sides. A download never does,
 * because the host may be using those pages. */
bool residency_next_transfer(const struct residency *residency, enum residency_side to,
                             struct residency_pages *wanted, struct residency_pages *transfer);
