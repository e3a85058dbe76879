#include "bench.h"

#include "client/value.h"

#include <err.h>
#include <getopt.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name, *summary;
    void (*run)(const struct bench *bench, const char *section);
} sections[] = {
    {"filters", "filters.cl beside the OpenCL peers", bench_filters},
    {"more", "more_filters.cl beside the OpenCL peers", bench_filters},
    {"hard", "hard_filters.cl beside the OpenCL peers", bench_filters},
    {"latency", "an empty task beside the OpenCL peers", bench_latency},
    {"native", "one core, beside memcpy, libyuv and plain C", bench_native},
    {"intel", "the kernels of libmfx1", bench_intel_kernels},
    {"tiling", "Y-tiled surfaces beside linear ones", bench_tiling},
    {"workers", "1, 2, 4... workers", bench_workers},
    {"8k", "8K beside 1080p", bench_8k},
    {"cuda", "with CM_ENGINE=cuda: beside copies, transfers and the CPU", bench_cuda},
    {"checker", "the checker's memory, and its time beside Oclgrind", bench_checker},
    /* These come last, because they change the cache. */
    {"build", "building a CM kernel, with and without the cache", bench_cm_build},
    {"compile", "compiling, and the start with a warm cache", bench_compiling},
};

static const struct {
    const char *name, *library, *variable;
} known_peers[MAX_PEERS] = {
    /* Intel's comes first: it may bring a newer libstdc++, which must be the one that is loaded. */
    {"Intel", "libintelocl.so", "BENCH_INTEL"},
    {"PoCL", "libpocl.so.2", "BENCH_POCL"},
    {"NVIDIA", "libnvidia-opencl.so.1", "BENCH_NVIDIA"},
};

static void print_help(void)
{
    puts("Usage: cmrt-bench [OPTION...] [SECTION | KERNEL]...\n\n"
         "  --size WxH      of the frames (default 1920x1080)\n"
         "  --cores N       keep everything on the first N cores\n"
         "  --peers LIST    of pocl, intel and nvidia, or none (default: those that run where libcmrt does)\n"
         "  --time MS       to spend on each figure (default 500)\n"
         "  --best          report the fastest run, rather than the median\n"
         "  --unchecked     do not compare outputs first\n"
         "  --chart FILE    draw the section \"filters\" as SVG\n\n"
         "CM_DEVICE and CM_ENGINE choose the device. BENCH_POCL, BENCH_INTEL, BENCH_NVIDIA and\n"
         "BENCH_OCLGRIND name the peers' libraries.\n\nSections:");
    for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
        printf("  %-15s %s\n", sections[i].name, sections[i].summary);
}

bool bench_wants(const struct bench *bench, const char *section, const char *kernel)
{
    for (char **name = bench->names; *name; name++)
        if (!strcasecmp(*name, section) || (kernel && !strcasecmp(*name, kernel)))
            return true;
    return !*bench->names;
}

static void check_names(char **names)
{
    for (; *names; names++) {
        bool known = workload_find(*names);
        for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
            known |= !strcasecmp(*names, sections[i].name);
        if (!known)
            errx(2, "there is no section or kernel \"%s\"", *names);
    }
}

static uint32_t parse_count(const char *text)
{
    struct error error;
    uint64_t count;
    if (!value_parse_count(text, 1, 1000000, &count, &error))
        errx(2, "%s", error.text);
    return (uint32_t)count;
}

static void parse_size(const char *text, struct bench *bench)
{
    struct error error;
    uint32_t size[2];
    if (!value_parse_size(text, 2, 2, 16, size, &error))
        errx(2, "%s", error.text);
    bench->width = size[0];
    bench->height = size[1];
}

/* Returns --peers. */
static const char *parse_options(int argc, char **argv, struct bench *bench)
{
    static const struct option options[] = {
        {"size", required_argument, NULL, 's'},
        {"cores", required_argument, NULL, 'c'},
        {"peers", required_argument, NULL, 'p'},
        {"time", required_argument, NULL, 't'},
        {"best", no_argument, NULL, 'b'},
        {"unchecked", no_argument, NULL, 'u'},
        {"chart", required_argument, NULL, 'C'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const char *peers = NULL;
    for (int code; (code = getopt_long(argc, argv, "h", options, NULL)) != -1;)
        switch (code) {
        case 's': parse_size(optarg, bench); break;
        case 'c': bench->cores = parse_count(optarg); break;
        case 'p': peers = optarg; break;
        case 't': bench->seconds = parse_count(optarg) / 1e3; break;
        case 'b': bench->best = true; break;
        case 'u': bench->unchecked = true; break;
        case 'C': bench->chart_path = optarg; break;
        case 'h': print_help(); exit(0);
        default: exit(2);
        }
    check_names(bench->names = argv + optind);
    return peers;
}

/* Threads inherit the set, so the peers get the same cores. */
static void claim_cores(struct bench *bench)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores))
        err(1, "sched_getaffinity");
    for (int core = CPU_SETSIZE - 1; bench->cores && CPU_COUNT(&cores) > (int)bench->cores; core--)
        CPU_CLR(core, &cores);
    sched_setaffinity(0, sizeof cores, &cores);
    bench->cores = (uint32_t)CPU_COUNT(&cores);

    char count[16];
    snprintf(count, sizeof count, "%u", bench->cores);
    setenv("POCL_MAX_PTHREAD_COUNT", count, true);
}

static void open_peers(struct bench *bench, const char *chosen)
{
    for (size_t i = 0; i < MAX_PEERS; i++) {
        const char *name = known_peers[i].name, *library = getenv(known_peers[i].variable);
        if (chosen && !strcasestr(chosen, name))
            continue;
        struct error error;
        struct runner *peer = runner_open_opencl(name, library ? library : known_peers[i].library, &error);
        if (!peer && (chosen || library))
            errx(1, "%s: %s", name, error.text);
        if (peer && !chosen && peer->is_gpu != bench->ours->is_gpu)
            peer->close(peer);
        else if (peer)
            bench->peers[bench->peer_count++] = peer;
    }
}

int main(int argc, char **argv)
{
    struct bench bench = {.width = 1920, .height = 1080, .seconds = 0.5};
    const char *peers = parse_options(argc, argv, &bench);
    setvbuf(stdout, NULL, _IOLBF, 0);
    claim_cores(&bench);
    bench.ours = bench_open(&bench, bench.cores);
    open_peers(&bench, peers);

    printf("%ux%u, %u core%s, %s time from enqueue to the end of the wait\n", bench.width, bench.height,
           bench.cores, bench.cores == 1 ? "" : "s", bench.best ? "shortest" : "median");
    printf("libcmrt: %s\n", bench.ours->description);
    for (unsigned i = 0; i < bench.peer_count; i++)
        printf("%s: %s\n", bench.peers[i]->name, bench.peers[i]->description);
    for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
        sections[i].run(&bench, sections[i].name);

    for (unsigned i = 0; i < bench.peer_count; i++)
        bench.peers[i]->close(bench.peers[i]);
    bench.ours->close(bench.ours);
    return 0;
}
