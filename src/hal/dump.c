/* Writes each batch as text to the file that CM_DUMP_BATCH names: its kernels, its exec list, and its
 * commands with the state that they point to. The text is decoded from the batch's finished bytes by
 * gen/decode.h, so it shows what the GPU will read. docs/batches.md has an example. */
#include "hal/builder.h"

#include "gen/decode.h"

#include <inttypes.h>

struct dump {
    const struct hal_builder *builder;
    uint64_t last_address; /* of the item that was printed last */
};

/* The callbacks of struct gen_decoder; `context` is a struct dump. All state lies in the batch's own object.
 */
static const void *read_batch(void *context, uint64_t address, uint64_t size)
{
    const struct hal_batch *batch = ((const struct dump *)context)->builder->batch;
    uint64_t offset = address - batch->bo->address;
    bool is_inside = offset < batch->bo->size && size <= batch->bo->size - offset;
    return is_inside ? batch->memory + offset : NULL;
}

static void print_item(void *context, const struct gen_item *item)
{
    struct dump *dump = context;
    dump->last_address = item->address;
    gen_dump_item(dump->builder->hal->dump, dump->builder->gen->ver, item);
}

/* Our interface descriptors leave these counts at 0, so the decoder cannot read them there. */
static void table_sizes(void *context, unsigned descriptor, struct gen_table_sizes *sizes)
{
    const struct dump *dump = context;
    const struct hal_builder *builder = dump->builder;
    uint64_t table = builder->batch->bo->address + builder->descriptors_start;
    if (dump->last_address != table + (uint64_t)descriptor * GEN_INTERFACE_DESCRIPTOR_BYTES) {
        *sizes = (struct gen_table_sizes){.bindings = HAL_STAGING_BINDINGS};
        return;
    }
    const struct hal_kernel *kernel = builder->plans[descriptor].kernel;
    sizes->bindings = builder->plans[descriptor].binding_table_entries;
    sizes->samplers = kernel->sampler_count;
    sizes->sampler8x8_bytes = kernel->sampler8x8_count ? hal_sampler_table_bytes(kernel) : 0;
}

void hal_dump_batch(const struct hal_builder *builder)
{
    const struct hal_batch *batch = builder->batch;
    const struct gen_decoder decoder = {.ver = builder->gen->ver,
                                        .read = read_batch,
                                        .visit = print_item,
                                        .table_sizes = table_sizes,
                                        .context = &(struct dump){builder}};
    FILE *file = builder->hal->dump;
    flockfile(file); /* other threads may be dumping too */
    for (uint32_t part = 0; part < batch->part_count; part++) {
        fprintf(file, "batch on %s, part %u of %u\n", builder->hal->info->name, part + 1, batch->part_count);
        for (uint32_t i = 0; i < batch->kernel_count; i++)
            fprintf(file, "kernel %u: %s\n", i, batch->kernels[i].code->name);
        for (uint32_t i = 0; i < batch->exec_list.count; i++) {
            const struct gem_bo *bo = batch->exec_list.bos[i];
            bool is_written = batch->exec_list.objects[i].flags & EXEC_OBJECT_WRITE;
            fprintf(file, "object at 0x%" PRIx64 ": %" PRIu64 " bytes%s\n", bo->address, bo->size,
                    is_written ? ", written" : "");
        }
        gen_decode_batch(&decoder, batch->bo->address + batch->part_starts[part]);
        fputc('\n', file);
    }
    fflush(file);
    funlockfile(file);
}
