/* Walks a batch as the command streamer would, but only to report what it holds. It tracks
 * STATE_BASE_ADDRESS, because commands give their state as offsets into heaps, and follows
 * MI_BATCH_BUFFER_START into chained and second-level batches. The batch may be anyone's, so all memory is
 * read through the caller's checked `read`. */
#include "gen/decode.h"

enum {
    MAX_COMMANDS = 1 << 24, /* ends the walk of a batch that jumps back into itself */
    SAMPLERS_PER_COUNT = 4, /* the unit of an interface descriptor's Sampler Count */
};

struct walk {
    const struct gen_decoder *decoder;
    struct gen_bases bases;
};

/* Reports one structure, or plain data if `fields` is NULL. Returns its dwords, or NULL if they cannot be
 * read. */
static const uint32_t *visit_state(const struct walk *walk, const char *name,
                                   const struct gen_named_field *fields, int index, uint64_t address,
                                   unsigned bytes)
{
    const struct gen_decoder *decoder = walk->decoder;
    if (!bytes || address % 4)
        return NULL;
    const uint32_t *dw = decoder->read(decoder->context, address, bytes);
    if (!dw)
        return NULL;
    const struct gen_item item = {
        .name = name,
        .fields = fields,
        .index = index,
        .address = address,
        .dw = dw,
        .dwords = bytes / 4,
        .fixed_dwords = fields ? bytes / 4 : 0,
    };
    decoder->visit(decoder->context, &item);
    return dw;
}

/* Only a message says which of the two kinds a surface state is. They keep their addresses in different
 * dwords, though. Returns whether it is a media surface. */
static bool visit_surface(const struct walk *walk, unsigned index, uint64_t address)
{
    const struct gen_decoder *decoder = walk->decoder;
    const uint32_t *dw =
        address % 4 ? NULL : decoder->read(decoder->context, address, GEN_SURFACE_STATE_BYTES);
    bool is_media = dw && !gen_unpack_surface_state(decoder->ver, dw).address &&
                    gen_unpack_media_surface_state(decoder->ver, dw).address;
    enum gen_layout layout = is_media ? GEN_LAYOUT_MEDIA_SURFACE_STATE : GEN_LAYOUT_SURFACE_STATE;
    visit_state(walk, gen_layout_name(layout), gen_layout_fields(layout), (int)index, address,
                is_media ? GEN_MEDIA_SURFACE_STATE_BYTES : GEN_SURFACE_STATE_BYTES);
    return is_media;
}

/* Reports an interface descriptor, the surface states of its binding table, and its samplers. */
static void visit_descriptor(const struct walk *walk, unsigned index, uint64_t address)
{
    const struct gen_decoder *decoder = walk->decoder;
    const uint32_t *dw =
        visit_state(walk, "INTERFACE_DESCRIPTOR", gen_layout_fields(GEN_LAYOUT_INTERFACE_DESCRIPTOR),
                    (int)index, address, GEN_INTERFACE_DESCRIPTOR_BYTES);
    if (!dw)
        return;
    struct gen_descriptor descriptor = gen_unpack_descriptor(decoder->ver, dw);
    struct gen_table_sizes sizes = {descriptor.binding_count, descriptor.sampler_count * SAMPLERS_PER_COUNT};
    if (decoder->table_sizes)
        decoder->table_sizes(decoder->context, index, &sizes);

    const uint32_t *table =
        decoder->read(decoder->context, walk->bases.surface + descriptor.binding_table_offset,
                      sizes.bindings * sizeof *table);
    bool has_media = false;
    for (unsigned i = 0; table && i < sizes.bindings; i++)
        has_media |= visit_surface(walk, i, walk->bases.surface + table[i]);
    uint64_t samplers = walk->bases.dynamic + descriptor.sampler_offset;
    for (size_t i = 0; i < sizes.samplers; i++)
        visit_state(walk, "SAMPLER_STATE", gen_layout_fields(GEN_LAYOUT_SAMPLER_STATE), (int)i,
                    samplers + i * GEN_SAMPLER_STATE_BYTES, GEN_SAMPLER_STATE_BYTES);
    if (has_media)
        visit_state(walk, "SAMPLER8X8_STATE", NULL, -1, samplers, sizes.sampler8x8_bytes);
}

static void follow_state(struct walk *walk, enum gen_command command, const uint32_t *dw)
{
    unsigned ver = walk->decoder->ver;
    if (command == GEN_STATE_BASE_ADDRESS) {
        struct gen_state_base_address bases = gen_unpack_state_base_address(ver, dw);
        walk->bases.surface = bases.surface_modify ? bases.surface_base : walk->bases.surface;
        walk->bases.dynamic = bases.dynamic_modify ? bases.dynamic_base : walk->bases.dynamic;
        walk->bases.indirect = bases.indirect_modify ? bases.indirect_base : walk->bases.indirect;
    } else if (command == GEN_MEDIA_CURBE_LOAD) {
        struct gen_curbe_load load = gen_unpack_curbe_load(ver, dw);
        visit_state(walk, "CURBE", NULL, -1, walk->bases.dynamic + load.offset, load.bytes);
    } else if (command == GEN_GPGPU_WALKER) {
        struct gen_gpgpu_walker walker = gen_unpack_gpgpu_walker(ver, dw);
        visit_state(walk, "INDIRECT_DATA", NULL, -1, walk->bases.indirect + walker.indirect_offset,
                    walker.indirect_bytes);
    } else if (command == GEN_MEDIA_INTERFACE_DESCRIPTOR_LOAD) {
        struct gen_descriptor_load load = gen_unpack_descriptor_load(ver, dw);
        for (unsigned at = 0; at < load.bytes; at += GEN_INTERFACE_DESCRIPTOR_BYTES)
            visit_descriptor(walk, at / GEN_INTERFACE_DESCRIPTOR_BYTES,
                             walk->bases.dynamic + load.offset + at);
    }
}

bool gen_decode_batch(const struct gen_decoder *decoder, uint64_t address)
{
    struct walk walk = {decoder, decoder->bases};
    uint64_t return_address = 0; /* not 0 inside a second-level batch */
    for (unsigned count = 0; count < MAX_COMMANDS; count++) {
        const uint32_t *dw = decoder->read(decoder->context, address, sizeof *dw);
        enum gen_command command = dw ? gen_command_identify(decoder->ver, *dw) : GEN_UNKNOWN_COMMAND;
        if (command == GEN_UNKNOWN_COMMAND)
            return false;
        unsigned dwords = gen_command_dwords(command, *dw);
        dw = decoder->read(decoder->context, address, dwords * sizeof *dw);
        if (!dw)
            return false;
        const struct gen_item item = {
            .name = gen_command_name(command),
            .fields = gen_layout_fields((enum gen_layout)command),
            .index = -1,
            .address = address,
            .dw = dw,
            .dwords = dwords,
            .fixed_dwords = gen_command_fixed_dwords(decoder->ver, command),
        };
        decoder->visit(decoder->context, &item);
        follow_state(&walk, command, dw);
        address += dwords * sizeof *dw;

        if (command == GEN_MI_BATCH_BUFFER_START) {
            struct gen_batch_start start = gen_unpack_batch_start(decoder->ver, dw);
            if (start.second_level)
                return_address = address;
            address = start.address;
        } else if (command == GEN_MI_BATCH_BUFFER_END) {
            if (!return_address)
                return true;
            address = return_address;
            return_address = 0;
        }
    }
    return false;
}
