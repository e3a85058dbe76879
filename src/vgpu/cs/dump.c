/* Prints the batches of other drivers that run on the virtual GPU, if CM_DUMP_BATCH asks for that. The
 * decoder is gen/decode.h; this file gives it access to the submission's memory. libcmrt's runtime prints its
 * own batches, because it knows the lengths of its kernels' binding tables and sampler tables. */
#include "gen/decode.h"
#include "vgpu/cs/private.h"

/* How many entries to print when a descriptor's count is 0. The counts only control prefetching, so 0 does
 * not mean that a table is empty (Broxton PRM, volume 2c, INTERFACE_DESCRIPTOR_DATA). */
enum { SHOWN_BINDINGS = 32, SHOWN_SAMPLERS = 1, SHOWN_SAMPLER8X8_BYTES = 2048 };

struct dump {
    struct cs *cs;
    FILE *file;
};

static const void *read_memory(void *context, uint64_t address, uint64_t size)
{
    return cs_read(((struct dump *)context)->cs, address, size, "what is dumped");
}

static void print_item(void *context, const struct gen_item *item)
{
    const struct dump *dump = context;
    gen_dump_item(dump->file, dump->cs->gen->ver, item);
}

static void table_sizes(void *context, unsigned descriptor, struct gen_table_sizes *sizes)
{
    sizes->bindings = sizes->bindings ? sizes->bindings : SHOWN_BINDINGS;
    sizes->samplers = sizes->samplers ? sizes->samplers : SHOWN_SAMPLERS;
    sizes->sampler8x8_bytes = SHOWN_SAMPLER8X8_BYTES;
}

void cs_dump_batch(struct cs *cs)
{
    const char *path;
    struct dump dump = {.cs = cs, .file = gen_dump_open(&path)};
    if (!dump.file)
        return;
    const struct cs_state *state = cs->state;
    const struct gen_decoder decoder = {
        .ver = cs->gen->ver,
        .read = read_memory,
        .visit = print_item,
        .table_sizes = table_sizes,
        .context = &dump,
        .bases = {.surface = state->surface.base,
                  .dynamic = state->dynamic.base,
                  .indirect = state->indirect.base},
    };
    fprintf(dump.file, "batch of another driver on virtual:%s\n", cs->gen->name);
    gen_decode_batch(&decoder, cs->batch->start);
    fputc('\n', dump.file);
    gen_dump_close(dump.file);
}
