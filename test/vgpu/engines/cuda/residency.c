/* The books of a buffer object, against a model with one state for each page. */
#include "vgpu/engines/cuda/residency.h"

#include "support/random.h"
#include "support/test.h"
#include "util/macros.h"

enum { PAGES = 300, PAGE = RESIDENCY_PAGE_BYTES, BOTH = 2 };

/* The one side that has each page, or BOTH. */
static unsigned holders[PAGES];

static bool model_lacks(enum residency_side side, uint64_t page)
{
    return holders[page] == !side;
}

/* Goes on over a gap only if that is short, on both sides, and followed by a missing page. */
static uint64_t model_transfer_end(enum residency_side to, uint64_t page, uint64_t end)
{
    uint64_t last = page, max_gap = to == RESIDENCY_GPU ? RESIDENCY_MAX_GAP_PAGES : 0;
    for (; page < end && holders[page] != to && page <= last + max_gap + 1; page++)
        if (model_lacks(to, page))
            last = page;
    return last + 1;
}

static unsigned supply(struct residency *residency, enum residency_side to, struct residency_pages pages)
{
    struct residency_pages wanted = pages, transfer;
    unsigned count = 0;
    for (uint64_t page = pages.first; page < pages.end; page++) {
        if (!model_lacks(to, page))
            continue;
        assert_true(residency_next_transfer(residency, to, &wanted, &transfer));
        assert_int_equal(transfer.first, page);
        assert_int_equal(transfer.end, model_transfer_end(to, page, pages.end));
        residency_note_transfer(residency, transfer);
        for (uint64_t moved = page; moved < transfer.end; moved++)
            holders[moved] = BOTH;
        count++;
    }
    assert_false(residency_next_transfer(residency, to, &wanted, &transfer));
    return count;
}

static void note_write(struct residency *residency, enum residency_side side, struct residency_pages pages)
{
    residency_note_write(residency, side, pages);
    for (uint64_t page = pages.first; page < pages.end; page++)
        holders[page] = side;
}

static struct residency start(void)
{
    struct residency residency;
    assert_true(residency_init(&residency, (uint64_t)PAGES * PAGE));
    for (unsigned page = 0; page < PAGES; page++)
        holders[page] = BOTH;
    return residency;
}

static void random_use_matches_the_model(void **state)
{
    struct residency residency = start();
    uint64_t seed = 8, transfers = 0;
    for (int step = 0; step < 50000; step++) {
        bool writes = random_below(&seed, 4);
        uint32_t first = random_below(&seed, PAGES + 1), most = writes && step % 50 ? 5 : PAGES;
        struct residency_pages pages = {first, first + random_below(&seed, MIN(most, PAGES - first) + 1)};
        enum residency_side side = random_below(&seed, 3) ? RESIDENCY_HOST : RESIDENCY_GPU;
        if (writes)
            note_write(&residency, side, pages);
        else
            transfers += supply(&residency, !side, pages);
    }
    assert_in_range(transfers, 10000, 100000);
    residency_finish(&residency);
}

static void scattered_rows_go_up_together_and_come_down_apart(void **state)
{
    struct residency residency = start();
    for (enum residency_side side = RESIDENCY_HOST; side <= RESIDENCY_GPU; side++) {
        for (uint64_t page = 0; page < PAGES; page += 3)
            note_write(&residency, side, (struct residency_pages){page, page + 1});
        assert_int_equal(supply(&residency, !side, (struct residency_pages){0, PAGES}),
                         side == RESIDENCY_HOST ? 1 : PAGES / 3);
    }
    residency_finish(&residency);
}

static void bytes_touch_and_fill_pages(void **state)
{
    static const struct {
        uint64_t offset, size, touched, filled;
    } cases[] = {{0, PAGE, 1, 1}, {1, PAGE, 2, 0}, {5, 0, 0, 0}, {5, 9, 1, 0}, {PAGE - 1, PAGE + 2, 3, 1}};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct residency_pages touched = residency_touched(cases[i].offset, cases[i].size),
                               filled = residency_filled(cases[i].offset, cases[i].size);
        assert_int_equal(touched.end - touched.first, cases[i].touched);
        assert_int_equal(filled.end - filled.first, cases[i].filled);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_use_matches_the_model),
        cmocka_unit_test(scattered_rows_go_up_together_and_come_down_apart),
        cmocka_unit_test(bytes_touch_and_fill_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
