/* Which pages of a buffer object the host lacks, and which the GPU. It only keeps the books. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    RESIDENCY_PAGE_BYTES = 4096,
    /* So many pages cross the bus in the time that it takes to start another transfer. */
    RESIDENCY_MAX_GAP_PAGES = 16,
};

enum residency_side { RESIDENCY_HOST, RESIDENCY_GPU };

/* From `first` up to, but without, `end`. */
struct residency_pages {
    uint64_t first, end;
};

struct residency {
    uint64_t *stale[2]; /* for each side, a bit for each page; never both for one page */
};

/* At first both sides have all pages. False when memory is out. */
bool residency_init(struct residency *residency, uint64_t size_bytes);
void residency_finish(struct residency *residency);

/* The pages that some bytes touch, and those that they fill. */
struct residency_pages residency_touched(uint64_t offset, uint64_t size);
struct residency_pages residency_filled(uint64_t offset, uint64_t size);

/* The side has written the pages, which it had before or has filled. */
void residency_note_write(struct residency *residency, enum residency_side side,
                          struct residency_pages pages);
void residency_note_transfer(struct residency *residency, struct residency_pages pages);

/* Takes from `*wanted` the next transfer that the side needs; false if there is none. An upload spans short
 * gaps that both sides have. A download never does, because the host may be using those pages. */
bool residency_next_transfer(const struct residency *residency, enum residency_side to,
                             struct residency_pages *wanted, struct residency_pages *transfer);
