/* Compares the interpreter on two hosts, for scripts/check-aarch64. The interpreter computes with the host's
 * floating point, so this is where a difference between processors would show.
 *   eu-replay record COUNT > FILE   runs COUNT random programs, and writes them with their results
 *   eu-replay check < FILE          runs them again, and fails unless every bit is the same
 * The file holds the programs and not their seeds, because compilers evaluate the generator's calls in
 * different orders. */
#include "generator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PROGRAM_LENGTH = 30 };

static struct {
    char platform[8];
    struct code code;
    struct rig_job job;
    struct rig_result result;
} entry;

static int record(unsigned long count)
{
    static const char *const platforms[] = {"bdw", "skl", "icl", "tgl"};
    for (unsigned long seed = 0; seed < count; seed++) {
        snprintf(entry.platform, sizeof entry.platform, "%s", platforms[seed % ARRAY_SIZE(platforms)]);
        generate_program(gen_find(entry.platform), seed, PROGRAM_LENGTH, &entry.code, &entry.job);
        rig_run(rig_engines()[0].engine, &entry.code, &entry.job, &entry.result);
        if (fwrite(&entry, sizeof entry, 1, stdout) != 1)
            return EXIT_FAILURE;
    }
    return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}

static bool gives_the_recorded_result(void)
{
    static struct rig_result result;
    entry.code.gen = gen_find(entry.platform);
    rig_run(rig_engines()[0].engine, &entry.code, &entry.job, &result);
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): bits must be equal */
    bool same_memory = !memcmp(&result.memory, &entry.result.memory, sizeof result.memory);
    return result.outcome == entry.result.outcome && same_memory;
}

static int check(void)
{
    unsigned count = 0, differing = 0;
    for (; fread(&entry, sizeof entry, 1, stdin) == 1; count++)
        if (!gives_the_recorded_result()) {
            printf("program %u, for %s, gives other bits\n", count, entry.platform);
            differing++;
        }
    printf("%u of %u random programs give the recorded bits\n", count - differing, count);
    return count && !differing ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    if (argc == 3 && !strcmp(argv[1], "record"))
        return record(strtoul(argv[2], NULL, 10));
    if (argc == 2 && !strcmp(argv[1], "check"))
        return check();
    fputs("usage: eu-replay record COUNT > FILE, or eu-replay check < FILE\n", stderr);
    return 2;
}
