/* Runs a fuzz target on its seeds and on a fixed series of damaged copies. Given a folder, it writes the
 * seeds there instead. */
#include "fuzz/fuzz.h"
#include "support/random.h"
#include "support/test.h"
#include "util/file.h"

#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define COPIES_OF_A_SEED 500

static const char *folder;
static unsigned seed_count;

static void write_seed(const void *data, size_t size)
{
    struct error error;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/seed-%u", folder, seed_count++);
    if (!file_store(path, data, size, &error))
        errx(1, "%s", error.text);
}

static void replay_seed(const void *data, size_t size)
{
    static const uint8_t extremes[] = {0, 1, 0x7F, 0x80, 0xFF};
    uint64_t random = seed_count++;
    assert_int_equal(LLVMFuzzerTestOneInput(data, size), 0);
    for (int round = 0; round < COPIES_OF_A_SEED; round++) {
        /* A copy of the exact size lets ASan see a read past the end. */
        uint32_t length = round % 8 ? (uint32_t)size : 1 + random_below(&random, (uint32_t)size);
        uint8_t *copy = memcpy(malloc(length), data, length);
        for (uint32_t changes = 1 + random_below(&random, 4); changes; changes--)
            copy[random_below(&random, length)] =
                round % 2 ? (uint8_t)random_next(&random) : extremes[random_below(&random, sizeof extremes)];
        assert_int_equal(LLVMFuzzerTestOneInput(copy, length), 0);
        free(copy);
    }
}

static void damaged_seeds_do_no_harm(void **state)
{
    fuzz_seeds(replay_seed);
    assert_int_not_equal(seed_count, 0);
}

int main(int argc, char **argv)
{
    if ((folder = argv[1])) {
        fuzz_seeds(write_seed);
        return 0;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(damaged_seeds_do_no_harm)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
