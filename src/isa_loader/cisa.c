/* The container's header: the list of kernels, and where their bodies and binaries lie. */
#include "isa_loader/cisa.h"

#include <string.h>

#define MAGIC_BYTES (sizeof CISA_MAGIC - 1)
#define BINARY_ENTRY_BYTES 9

struct header {
    struct reader reader;
    unsigned major, minor, kernel_count;
    size_t end; /* of the last part seen: no field gives the container's length */
};

struct part {
    uint32_t offset, size;
};

struct kernel_entry {
    const uint8_t *container; /* what the offsets count from */
    const char *name;
    unsigned name_length, binary_count;
    struct part body;
    bool is_stripped; /* the body is shorter than the header says; `body` is all the room that it can have */
    uint32_t inputs_offset;
    struct reader binaries;
};

const char *cisa_platform_name(uint8_t id)
{
    static const char *const names[] = {
        [3] = "gen8",  [4] = "gen8lp",   [5] = "gen9",     [6] = "gen9lp",
        [8] = "gen11", [10] = "gen11lp", [12] = "gen12lp",
    };
    return id < ARRAY_SIZE(names) ? names[id] : NULL;
}

static bool cut_short(const struct header *header, struct error *error)
{
    return error_set(error, "the CISA program is truncated: its header passes the end, at %zu bytes",
                     header->reader.size);
}

static bool read_start(struct header *header, const uint8_t *bytes, size_t size, struct error *error)
{
    *header = (struct header){.reader = {bytes, size}};
    const uint8_t *magic = reader_take(&header->reader, MAGIC_BYTES);
    header->major = reader_uint(&header->reader, 1);
    header->minor = reader_uint(&header->reader, 1);
    header->kernel_count = reader_uint(&header->reader, 2);
    if (header->reader.overrun)
        return cut_short(header, error);
    if (memcmp(magic, CISA_MAGIC, MAGIC_BYTES) != 0)
        return error_set(error, "a platform's part of the CISA program does not begin with \"CISA\"");
    unsigned version = CISA_VERSION(header->major, header->minor);
    if (version < CISA_VERSION(3, 0) || version > CISA_VERSION(4, 1))
        return error_set(error, "CISA version %u.%u is not supported: only 3.0 to 4.1 are", header->major,
                         header->minor);
    if (!header->kernel_count || header->kernel_count > ISA_MAX_KERNELS)
        return error_set(error, "the CISA program has %u kernels: it must have 1 to %u", header->kernel_count,
                         ISA_MAX_KERNELS);
    return true;
}

static struct part read_part(struct reader *reader)
{
    uint32_t offset = reader_uint(reader, 4);
    return (struct part){offset, reader_uint(reader, 4)};
}

static bool claim_part(struct header *header, struct part part, const char *what, struct error *error)
{
    uint64_t end = (uint64_t)part.offset + part.size;
    if (end > header->reader.size)
        return error_set(error, "the CISA program is truncated: %s ends at byte %llu of %zu", what,
                         (unsigned long long)end, header->reader.size);
    header->end = MAX(header->end, end);
    return true;
}

static const char *read_name(struct header *header, unsigned *length)
{
    bool wide = CISA_VERSION(header->major, header->minor) >= CISA_VERSION(3, 7);
    *length = reader_uint(&header->reader, wide ? 2 : 1);
    return (const char *)reader_take(&header->reader, *length);
}

static void skip_relocations(struct reader *reader)
{
    for (int table = 0; table < 2; table++) /* variables, then functions */
        reader_take(reader, (size_t)reader_uint(reader, 2) * 4);
}

/* A template's arguments bring spaces, and an identifier may be UTF-8. */
static bool is_name(const char *text, unsigned length)
{
    for (unsigned i = 0; i < length; i++)
        if ((unsigned char)text[i] < ' ' || text[i] == '\x7F')
            return false;
    return length > 0;
}

/* Some programs, such as those of Intel's hybrid VP9 decoder, ship with their vISA cut out and the size of
 * each body left as it was. Such a body would run into a binary or past the end of the file. */
static void fit_body(const struct header *header, struct kernel_entry *entry)
{
    size_t limit = header->reader.size;
    for (struct reader table = entry->binaries; reader_left(&table);) {
        reader_take(&table, 1);
        struct part binary = read_part(&table);
        if (binary.size && binary.offset > entry->body.offset)
            limit = MIN(limit, binary.offset);
    }
    entry->is_stripped =
        entry->binary_count && entry->body.offset < limit && entry->body.size > limit - entry->body.offset;
    if (entry->is_stripped)
        entry->body.size = (uint32_t)(limit - entry->body.offset);
}

static bool read_kernel_entry(struct header *header, struct kernel_entry *entry, struct error *error)
{
    struct reader *reader = &header->reader;
    entry->container = reader->bytes;
    entry->name = read_name(header, &entry->name_length);
    entry->body = read_part(reader);
    entry->inputs_offset = reader_uint(reader, 4);
    skip_relocations(reader);
    entry->binary_count = reader_uint(reader, 1);
    size_t table_bytes = (size_t)entry->binary_count * BINARY_ENTRY_BYTES;
    entry->binaries = (struct reader){reader_take(reader, table_bytes), table_bytes};
    if (reader->overrun)
        return cut_short(header, error);

    if (!is_name(entry->name, entry->name_length))
        return error_set(error, "a kernel's name in the CISA header is not text");
    for (struct reader table = entry->binaries; reader_left(&table);) {
        reader_take(&table, 1);
        if (!claim_part(header, read_part(&table), "a kernel's binary", error))
            return false;
    }
    fit_body(header, entry);
    if (!claim_part(header, entry->body, "a kernel's body", error))
        return false;
    if (entry->inputs_offset < entry->body.offset ||
        entry->inputs_offset - entry->body.offset >= entry->body.size)
        return error_set(error, "a kernel's inputs, at byte %u, are outside its body", entry->inputs_offset);
    return true;
}

/* File-scope variables and functions matter only to the finalizer, but they count toward the length. */
static bool read_file_scope(struct header *header, struct error *error)
{
    struct reader *reader = &header->reader;
    for (unsigned count = reader_uint(reader, 2); count && !reader->overrun; count--) {
        reader_take(reader, 1); /* linkage */
        reader_take(reader, reader_uint(reader, 2));
        reader_take(reader, 3); /* type, elements */
        for (unsigned attributes = reader_uint(reader, 1); attributes; attributes--) {
            reader_take(reader, CISA_VERSION(header->major, header->minor) >= CISA_VERSION(3, 4) ? 4 : 2);
            reader_take(reader, reader_uint(reader, 1));
        }
    }
    for (unsigned count = reader_uint(reader, 2), length; count && !reader->overrun; count--) {
        reader_take(reader, 1); /* linkage */
        read_name(header, &length);
        if (!claim_part(header, read_part(reader), "a function's body", error))
            return false;
        skip_relocations(reader);
    }
    header->end = MAX(header->end, reader->at);
    return !reader->overrun || cut_short(header, error);
}

static bool load_binaries(struct isa_program *program, struct isa_kernel *kernel, struct kernel_entry *entry,
                          struct error *error)
{
    kernel->binaries = isa_program_allocate(program, entry->binary_count, sizeof *kernel->binaries, error);
    if (!kernel->binaries)
        return false;
    while (reader_left(&entry->binaries)) {
        uint8_t platform = (uint8_t)reader_uint(&entry->binaries, 1);
        struct part code = read_part(&entry->binaries);
        if (code.size)
            kernel->binaries[kernel->binary_count++] =
                (struct isa_binary){platform, {entry->container + code.offset, code.size}};
    }
    return true;
}

static bool load_kernel(struct isa_program *program, struct isa_kernel *kernel, struct kernel_entry *entry,
                        struct error *error)
{
    kernel->name = isa_program_copy_string(program, entry->name, entry->name_length, error);
    if (!kernel->name)
        return false;
    const struct cisa_body body = {.bytes = {entry->container + entry->body.offset, entry->body.size},
                                   .inputs_at = entry->inputs_offset - entry->body.offset,
                                   .is_stripped = entry->is_stripped};
    if (!load_binaries(program, kernel, entry, error) || !cisa_load_body(program, kernel, &body, error))
        return error_wrap(error, "kernel %s", kernel->name);
    return true;
}

bool cisa_load_container(struct isa_program *program, struct reader *file, struct isa_variant *variant,
                         struct error *error)
{
    struct header header;
    if (!read_start(&header, file->bytes + file->at, reader_left(file), error))
        return false;
    program->version_major = header.major;
    program->version_minor = header.minor;
    variant->kernels = isa_program_allocate(program, header.kernel_count, sizeof *variant->kernels, error);
    if (!variant->kernels)
        return false;
    size_t table_bytes = 0;
    struct part last_body = {0};
    for (; variant->kernel_count < header.kernel_count; variant->kernel_count++) {
        struct isa_kernel *kernel = &variant->kernels[variant->kernel_count];
        struct kernel_entry entry;
        if (!read_kernel_entry(&header, &entry, error) || !load_kernel(program, kernel, &entry, error))
            return false;
        /* Else a small file could make us parse one large body thousands of times. */
        if ((table_bytes += kernel->cisa_tables.size) > program->size)
            return error_set(error, "the bodies of the CISA program's kernels overlap");
        /* A stripped body can also run into the next one. */
        if (entry.body.offset > last_body.offset && entry.body.offset - last_body.offset < last_body.size)
            kernel[-1].has_visa = false;
        last_body = entry.body;
    }
    return read_file_scope(&header, error) && reader_take(file, header.end);
}

bool cisa_skip_container(struct reader *file)
{
    struct error ignored;
    struct header header;
    struct kernel_entry entry;
    if (!read_start(&header, file->bytes + file->at, reader_left(file), &ignored))
        return false;
    for (unsigned i = 0; i < header.kernel_count; i++)
        if (!read_kernel_entry(&header, &entry, &ignored))
            return false;
    return read_file_scope(&header, &ignored) && reader_take(file, header.end);
}
