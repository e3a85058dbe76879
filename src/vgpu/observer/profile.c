/* A dispatch is counted by itself, and added to its kernel's totals when it ends. Kernels are told apart by
 * name and code, so the totals outlast the buffer objects that the code was in. */
#include "vgpu/observer/profile.h"

#include "util/array.h"
#include "vgpu/eu/message_text.h"
#include "vgpu/observer/active_lanes.h"
#include "vgpu/units/media_block.h"

#include <inttypes.h>
#include <xxhash.h>

struct counts {
    uint64_t runs; /* of an instruction; for a line, of its most frequent one */
    uint64_t instructions, lanes, active_lanes, read_bytes, written_bytes;
};

struct row {
    struct counts counts;
    const struct source_line *line; /* or NULL */
    uint32_t offset;
    char *text; /* the instruction, if the table lists those */
};

struct kernel {
    struct kernel *next;
    char name[VGPU_KERNEL_NAME_BYTES];
    uint64_t hash;
    struct kernel_names *names;
    uint64_t launches, threads;
    uint32_t row_count;
    struct row rows[]; /* one for each instruction */
};

struct profile {
    bool by_instruction;
    bool has_lost_dispatch; /* for want of memory */
    struct kernel *kernels;

    /* Of the dispatch in progress. `counts` is NULL until a thread starts. */
    const struct vgpu_dispatch *dispatch;
    struct launch *launch;
    const struct eu_program *program;
    struct counts *counts;
    uint64_t threads;
};

struct profile *profile_create(bool by_instruction)
{
    struct profile *profile = calloc(1, sizeof *profile);
    if (profile)
        profile->by_instruction = by_instruction;
    return profile;
}

void profile_destroy(struct profile *profile)
{
    for (struct kernel *kernel; profile && (kernel = profile->kernels); free(kernel)) {
        profile->kernels = kernel->next;
        for (uint32_t i = 0; i < kernel->row_count; i++)
            free(kernel->rows[i].text);
        kernel_names_release(kernel->names);
    }
    free(profile);
}

void profile_begin_dispatch(struct profile *profile, const struct vgpu_dispatch *dispatch,
                            struct launch *launch)
{
    profile->dispatch = dispatch;
    profile->launch = launch;
    profile->threads = 0;
}

void profile_start_group(struct profile *profile, const struct eu_thread *threads)
{
    profile->program = threads->group->program;
    if (!profile->threads && !(profile->counts = calloc(profile->program->count, sizeof *profile->counts)))
        profile->has_lost_dispatch = true;
    profile->threads += profile->dispatch->group_threads;
}

void profile_instruction(struct profile *profile, const struct eu_thread *thread)
{
    if (!profile->counts)
        return;
    struct counts *counts = &profile->counts[thread->inst - profile->program->insts];
    counts->instructions++;
    /* A thread's last message has no use for lanes. */
    if (thread->inst->op == EU_OP_SEND && thread->inst->send.end_of_thread)
        return;
    counts->lanes += thread->inst->lanes;
    counts->active_lanes += __builtin_popcount(active_lanes(thread));
}

/* What the kernel asks for, wherever that lies. The sampler counts as one pixel for each lane. */
static uint64_t bytes_moved(const struct unit_access *a)
{
    const struct unit_request *request = a->request;
    const struct unit_surface *surface = &a->bindings->surfaces[request->binding];
    uint64_t slots = __builtin_popcount(a->message->lane_mask & low_bits(request->slots));
    struct media_block block;
    switch (request->operation) {
    case UNIT_OP_GATHER:
    case UNIT_OP_SCATTER:
        return (uint64_t)__builtin_popcount(unit_enabled_slots(a)) * __builtin_popcount(request->channels) *
               request->element_bytes;
    case UNIT_OP_ATOMIC: return (uint64_t)__builtin_popcount(unit_enabled_slots(a)) * request->element_bytes;
    case UNIT_OP_BLOCK_READ:
    case UNIT_OP_BLOCK_WRITE: return 4ull * __builtin_popcountll(unit_block_dwords(a));
    case UNIT_OP_MEDIA_READ:
    case UNIT_OP_MEDIA_WRITE:
        return media_block_decode(a, surface, &block) ? (uint64_t)block.width_bytes * block.rows : 0;
    case UNIT_OP_TYPED_READ:
    case UNIT_OP_TYPED_WRITE:
    case UNIT_OP_TYPED_ATOMIC:
        return (uint64_t)__builtin_popcount(unit_enabled_slots(a)) * surface->layout.pixel_bytes;
    case UNIT_OP_SAMPLER: return slots * surface->layout.pixel_bytes;
    case UNIT_OP_SCALE:
    case UNIT_OP_ESTIMATE_MOTION: return (uint64_t)request->reply_regs * UNIT_REG_BYTES;
    default: return 0;
    }
}

void profile_message(struct profile *profile, const struct eu_thread *thread,
                     const struct unit_access *access)
{
    if (!profile->counts)
        return;
    struct counts *counts = &profile->counts[thread->inst - profile->program->insts];
    enum unit_operation operation = access->request->operation;
    bool is_atomic = operation == UNIT_OP_ATOMIC || operation == UNIT_OP_TYPED_ATOMIC;
    uint64_t bytes = bytes_moved(access);
    counts->read_bytes += is_atomic || !access->request->writes ? bytes : 0;
    counts->written_bytes += is_atomic || access->request->writes ? bytes : 0;
}

static bool has_lines(const struct kernel *kernel)
{
    return kernel->names && kernel->names->debug.line_count;
}

static struct kernel *create_kernel(const struct profile *profile, uint64_t hash)
{
    const struct eu_program *program = profile->program;
    struct kernel *kernel = calloc(1, sizeof *kernel + program->count * sizeof *kernel->rows);
    if (!kernel)
        return NULL;
    *kernel = (struct kernel){
        .hash = hash, .names = kernel_names_retain(profile->launch->names), .row_count = program->count};
    memcpy(kernel->name, profile->launch->kernel, sizeof kernel->name);

    struct message_reader reader;
    message_reader_init(&reader, program->gen, kernel->names ? &kernel->names->debug : NULL);
    for (uint32_t i = 0; i < program->count; i++) {
        const struct eu_inst *inst = &program->insts[i];
        struct row *row = &kernel->rows[i];
        char text[256], message[MESSAGE_TEXT_BYTES];
        *row = (struct row){.line = kernel_names_line(kernel->names, inst->offset), .offset = inst->offset};
        if (has_lines(kernel) && !profile->by_instruction)
            continue;
        eu_format(program->gen, inst, text, sizeof text);
        message_reader_step(&reader, inst, message);
        if (asprintf(&row->text, "%s%s%s", text, *message ? " // " : "", message) < 0)
            row->text = NULL;
    }
    return kernel;
}

static struct kernel *find_kernel(struct profile *profile)
{
    uint64_t hash = XXH3_64bits(profile->dispatch->code, profile->program->size_bytes);
    struct kernel **link = &profile->kernels;
    while (*link && ((*link)->hash != hash || (*link)->row_count != profile->program->count ||
                     strcmp((*link)->name, profile->launch->kernel) != 0))
        link = &(*link)->next;
    return *link ? *link : (*link = create_kernel(profile, hash));
}

static void add_counts(struct counts *sum, const struct counts *part)
{
    sum->runs = MAX(sum->runs, part->runs);
    sum->instructions += part->instructions;
    sum->lanes += part->lanes;
    sum->active_lanes += part->active_lanes;
    sum->read_bytes += part->read_bytes;
    sum->written_bytes += part->written_bytes;
}

void profile_end_dispatch(struct profile *profile)
{
    struct kernel *kernel = profile->counts ? find_kernel(profile) : NULL;
    profile->has_lost_dispatch |= profile->counts && !kernel;
    if (kernel) {
        kernel->launches++;
        kernel->threads += profile->threads;
        for (uint32_t i = 0; i < kernel->row_count; i++) {
            struct counts *counts = &kernel->rows[i].counts;
            add_counts(counts, &profile->counts[i]);
            counts->runs = counts->instructions;
        }
    }
    free(profile->counts);
    profile->counts = NULL;
}

/* Percentages are whole tenths, because the program's locale may have a decimal comma. */
static void print_percent(FILE *stream, uint64_t part, uint64_t whole)
{
    unsigned tenths = whole ? (unsigned)((double)part / (double)whole * 1000 + 0.5) : 0;
    if (whole)
        fprintf(stream, " %3u.%u%%", tenths / 10, tenths % 10);
    else
        fprintf(stream, " %6s", "-");
}

static void print_counts(FILE *stream, const struct counts *counts, const struct counts *total)
{
    fprintf(stream, "%10" PRIu64 " %12" PRIu64, counts->runs, counts->instructions);
    print_percent(stream, counts->instructions, total->instructions);
    print_percent(stream, counts->active_lanes, counts->lanes);
    fprintf(stream, " %12" PRIu64 " %12" PRIu64 "  ", counts->read_bytes, counts->written_bytes);
}

static void print_line(FILE *stream, struct source_files *files, const struct source_line *line)
{
    char quote[SOURCE_QUOTE_BYTES];
    if (line)
        fprintf(stream, "%s:%u: %s\n", line->file, line->line, source_files_quote(files, line, quote));
    else
        fputs("(no line)\n", stream);
}

static int compare_lines(const struct source_line *a, const struct source_line *b)
{
    if (!a || !b)
        return !!a - !!b;
    int order = strcmp(a->file, b->file);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

static int compare_rows(const void *a, const void *b)
{
    return compare_lines(((const struct row *)a)->line, ((const struct row *)b)->line);
}

static void print_by_line(FILE *stream, const struct kernel *kernel, struct source_files *files,
                          const struct counts *total)
{
    struct row *rows = calloc(kernel->row_count, sizeof *rows);
    if (!rows)
        return;
    memcpy(rows, kernel->rows, kernel->row_count * sizeof *rows);
    qsort(rows, kernel->row_count, sizeof *rows, compare_rows);
    for (const struct row *row = rows, *end = rows + kernel->row_count; row < end;) {
        const struct source_line *line = row->line;
        struct counts sum = {0};
        for (; row < end && !compare_lines(row->line, line); row++)
            add_counts(&sum, &row->counts);
        print_counts(stream, &sum, total);
        print_line(stream, files, line);
    }
    free(rows);
}

static void print_by_instruction(FILE *stream, const struct kernel *kernel, struct source_files *files,
                                 const struct counts *total)
{
    enum { COUNTS_WIDTH = 65 };
    const struct source_line *last = NULL;
    for (const struct row *row = kernel->rows; row < kernel->rows + kernel->row_count; last = row++->line) {
        if (compare_lines(row->line, last)) {
            fprintf(stream, "%*s// ", COUNTS_WIDTH, "");
            print_line(stream, files, row->line);
        }
        print_counts(stream, &row->counts, total);
        fprintf(stream, "0x%04x %s\n", row->offset, row->text ? row->text : "");
    }
}

static void print_kernel(const struct kernel *kernel, bool by_instruction, FILE *stream)
{
    struct source_files files = {kernel->names ? kernel->names->debug.source : (struct source_text){0}};
    struct counts total = {0};
    for (uint32_t i = 0; i < kernel->row_count; i++)
        add_counts(&total, &kernel->rows[i].counts);
    total.runs = kernel->threads;

    fprintf(stream, "profile of kernel %s: %" PRIu64 " launch%s, %" PRIu64 " hardware thread%s\n",
            kernel->name, kernel->launches, kernel->launches == 1 ? "" : "es", kernel->threads,
            kernel->threads == 1 ? "" : "s");
    fprintf(stream, "%10s %12s %6s %6s %12s %12s\n", "runs", "instructions", "share", "lanes", "bytes read",
            "written");
    if (by_instruction)
        print_by_instruction(stream, kernel, &files, &total);
    else if (has_lines(kernel))
        print_by_line(stream, kernel, &files, &total);
    print_counts(stream, &total, &total);
    fputs("total\n", stream);
    source_files_free(&files);
}

/* Beside kernels with source, those without are a driver's or a library's helpers, and get only their total.
 */
void profile_print(const struct profile *profile, FILE *stream)
{
    bool has_source = false;
    for (const struct kernel *kernel = profile->kernels; kernel; kernel = kernel->next)
        has_source |= has_lines(kernel);
    for (const struct kernel *kernel = profile->kernels; kernel; kernel = kernel->next)
        print_kernel(kernel, profile->by_instruction || !has_source, stream);
    if (profile->has_lost_dispatch)
        fputs("the profile lacks launches for which memory ran out\n", stream);
}
