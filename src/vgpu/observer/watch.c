/* Finds the watched thread as its group starts, and follows it. For a work item it shows one lane, and the
 * scalar instructions that the thread runs for all its lanes while that one is enabled. */
#include "vgpu/observer/watch.h"

#include "util/array.h"
#include "util/kernel_name.h"
#include "vgpu/observer/active_lanes.h"
#include "vgpu/observer/stretch.h"
#include "vgpu/observer/values.h"

#include <inttypes.h>
#include <locale.h>

/* A thread that never ends must not fill the disk. */
enum { MAX_INSTRUCTIONS = 1000 * 1000 };

struct launch_count {
    char kernel[VGPU_KERNEL_NAME_BYTES];
    uint64_t count;
};

struct watch {
    struct watch_target target;
    bool by_instruction;
    FILE *stream;
    locale_t locale; /* C's, for floats, whatever the program has chosen */
    struct launch_count *launches;
    size_t launch_count, launch_capacity;
    bool has_seen_launch, has_seen_target;

    /* Of the dispatch in progress. */
    const struct vgpu_dispatch *dispatch;
    struct launch *launch;
    uint64_t launch_number; /* 0 if the dispatch is not watched */
    bool lists_instructions;
    const struct eu_thread *thread; /* NULL unless it is running */
    int32_t lane;                   /* or FINDING_ALL_LANES */
    uint64_t instructions;
    const struct source_line *printed_line;
    struct stretch stretch;

    /* Of its instruction in progress. */
    struct stretch_site site;
    uint32_t shown_lanes; /* from the instruction's first; 0 if it does nothing for the target */
    bool is_one_lane;     /* of many */
    char *text;
};

struct watch *watch_create(const struct watch_target *target, bool by_instruction, FILE *stream)
{
    struct watch *watch = calloc(1, sizeof *watch);
    if (!watch || !(watch->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0))) {
        free(watch);
        return NULL;
    }
    watch->target = *target;
    watch->by_instruction = by_instruction;
    watch->stream = stream;
    return watch;
}

void watch_destroy(struct watch *watch)
{
    if (watch) {
        freelocale(watch->locale);
        free(watch->launches);
    }
    free(watch);
}

void watch_print_summary(const struct watch *watch)
{
    const struct watch_target *target = &watch->target;
    if (!watch->has_seen_launch || watch->has_seen_target)
        return;
    if (!watch->launch_count)
        fprintf(watch->stream, "nothing was watched: no kernel named %s has run\n", target->kernel);
    else
        fprintf(watch->stream,
                "nothing was watched: no launch%s has a work item, thread or group (%" PRIu64 ", %" PRIu64
                ", %" PRIu64 ")%s\n",
                target->launch ? " of that number" : "", target->id[0], target->id[1], target->id[2],
                target->has_thread ? " with that thread" : "");
}

/* Returns which of its kernel's launches this is, or 0 when memory is out. */
static uint64_t count_launch(struct watch *watch, const struct launch *launch)
{
    size_t i = 0;
    while (i < watch->launch_count && strcmp(watch->launches[i].kernel, launch->kernel) != 0)
        i++;
    if (i == watch->launch_count) {
        if (!ARRAY_RESERVE(watch->launches, watch->launch_capacity, i + 1))
            return 0;
        memcpy(watch->launches[i].kernel, launch->kernel, sizeof launch->kernel);
        watch->launches[watch->launch_count++].count = 0;
    }
    return ++watch->launches[i].count;
}

void watch_begin_dispatch(struct watch *watch, const struct vgpu_dispatch *dispatch, struct launch *launch)
{
    const struct watch_target *target = &watch->target;
    bool is_its_kernel = !target->kernel[0] || kernel_names_match(launch->kernel, target->kernel);
    uint64_t number = is_its_kernel ? count_launch(watch, launch) : 0;
    watch->has_seen_launch = true;
    watch->dispatch = dispatch;
    watch->launch = launch;
    watch->launch_number = !target->launch || target->launch == number ? number : 0;
    watch->lists_instructions = watch->by_instruction || !launch->names || !launch->names->debug.line_count;
}

static void stop_following(struct watch *watch, const char *why)
{
    stretch_print(&watch->stretch, &watch->launch->files, watch->stream);
    if (why)
        fprintf(watch->stream, "%s\n", why);
    watch->thread = NULL;
}

void watch_end_dispatch(struct watch *watch)
{
    if (watch->thread)
        stop_following(watch, "the launch was stopped here");
}

/* Whether the target is in the group whose header `party` has. If so, it gets the thread and the lane. */
static bool find_target(const struct watch *watch, struct finding_party *party)
{
    const struct watch_target *target = &watch->target;
    const struct launch *launch = watch->launch;
    uint64_t id[3];
    if (target->has_thread || !launch->local_ids) {
        launch_position(launch, party->r0, id);
        party->thread = (uint32_t)target->thread;
        party->lane = FINDING_ALL_LANES;
        return !memcmp(id, target->id, sizeof id) && target->thread < watch->dispatch->group_threads;
    }
    for (uint32_t item = 0; item < launch->item_count; item++) {
        party->thread = item / launch->simd_size;
        party->lane = (int32_t)(item % launch->simd_size);
        launch_global_id(launch, party->r0, party->thread, (uint32_t)party->lane, id);
        if (!memcmp(id, target->id, sizeof id))
            return true;
    }
    return false;
}

/* Threads that MEDIA_OBJECT starts may all have one position. Of those that overlap, the first is followed.
 */
void watch_start_group(struct watch *watch, const struct eu_thread *threads)
{
    uint32_t r0[8];
    char who[LAUNCH_WHO_BYTES];
    struct finding_party party = {.r0 = r0};
    memcpy(r0, threads->registers.bytes, sizeof r0);
    if (!watch->launch_number || watch->thread || !find_target(watch, &party))
        return;
    watch->has_seen_target = true;
    watch->thread = &threads[party.thread];
    watch->lane = party.lane;
    watch->instructions = 0;
    watch->printed_line = NULL;
    fprintf(watch->stream, "watch of kernel %s, launch %" PRIu64 ", %s\n", watch->launch->kernel,
            watch->launch_number, launch_name_party(watch->launch, &party, who));
}

static void choose_lanes(struct watch *watch, const struct eu_thread *thread)
{
    const struct eu_inst *inst = thread->inst;
    uint32_t active = active_lanes(thread), own = (uint32_t)watch->lane - inst->first_lane;
    watch->is_one_lane =
        watch->lane != FINDING_ALL_LANES && (!inst->no_mask || (inst->condition && inst->lanes > 1));
    if (watch->lane != FINDING_ALL_LANES && !(thread->enabled >> watch->lane & 1))
        watch->shown_lanes = 0;
    else if (watch->is_one_lane)
        watch->shown_lanes = own < inst->lanes ? active & 1u << own : 0;
    else
        watch->shown_lanes = active;
}

/* The byte of the registers that holds the flag of the first lane that is shown. */
static unsigned flag_byte(const struct watch *watch, const struct eu_inst *inst)
{
    return eu_flag_offset(inst) + (eu_flag_shift(inst) + __builtin_ctz(watch->shown_lanes)) / 8;
}

/* A branch does not count, since the comparison of an `if` is all that its line has to show. */
static void note_reads(struct watch *watch, const struct eu_thread *thread)
{
    const struct eu_inst *inst = thread->inst;
    if (inst->op == EU_OP_SEND) {
        const struct eu_send *send = &inst->send;
        struct eu_message_lengths lengths =
            eu_message_lengths(inst, operand_read_bits(thread, &send->descriptor, 0),
                               operand_read_bits(thread, &send->extended, 0));
        stretch_read(&watch->stretch, watch->site, inst->src[0].offset, lengths.first * EU_REG_BYTES);
        stretch_read(&watch->stretch, watch->site, inst->src[1].offset, lengths.second * EU_REG_BYTES);
        return;
    }
    if (inst->predicate && eu_branch_of(inst).kind == EU_BRANCH_NONE)
        stretch_read(&watch->stretch, watch->site, flag_byte(watch, inst), 1);
    for (const struct eu_operand *source = inst->src; source < inst->src + inst->source_count; source++)
        if (source->file == EU_FILE_DIRECT)
            for_each_lane (lane, watch->shown_lanes)
                stretch_read(&watch->stretch, watch->site, source->offset + eu_lane_offset(source, lane),
                             eu_type_bytes(source->type));
}

static bool shows_comparison(const struct watch *watch, const struct eu_inst *inst)
{
    return !watch->lists_instructions && inst->op == EU_OP_CMP;
}

/* Sets the instruction's text, to what a message did or else to its values. */
static void describe(struct watch *watch, const struct eu_thread *thread, const struct unit_access *access)
{
    size_t size;
    FILE *stream = open_memstream(&watch->text, &size);
    if (!stream)
        return;
    locale_t programs = uselocale(watch->locale);
    if (access)
        values_put_message(stream, watch->dispatch, access,
                           watch->is_one_lane ? __builtin_ctz(watch->shown_lanes) : -1);
    else if (shows_comparison(watch, thread->inst))
        values_put_comparison(stream, thread, watch->shown_lanes, !watch->is_one_lane);
    else
        values_put_results(stream, thread, watch->shown_lanes, !watch->is_one_lane);
    uselocale(programs);
    fclose(stream);
}

void watch_before(struct watch *watch, const struct eu_thread *thread)
{
    if (thread != watch->thread)
        return;
    watch->site =
        (struct stretch_site){thread->inst, kernel_names_line(watch->launch->names, thread->inst->offset)};
    choose_lanes(watch, thread);
    if (!watch->lists_instructions && watch->shown_lanes)
        note_reads(watch, thread);
    if (watch->shown_lanes && shows_comparison(watch, thread->inst))
        describe(watch, thread, NULL);
}

void watch_message(struct watch *watch, const struct eu_thread *thread, const struct unit_access *access)
{
    if (thread != watch->thread || !watch->shown_lanes)
        return;
    describe(watch, thread, access);
    stretch_write(&watch->stretch, thread->inst->dst.offset, access->request->reply_regs * EU_REG_BYTES,
                  false);
}

static bool has_results(const struct eu_inst *inst)
{
    bool is_arithmetic = eu_ops[inst->op].traits & EU_ON_ANY && inst->op != EU_OP_SEND;
    return is_arithmetic &&
           (inst->dst.file == EU_FILE_DIRECT || inst->dst.file == EU_FILE_INDIRECT || inst->condition);
}

static void print_instruction(struct watch *watch, const struct eu_inst *inst)
{
    char text[256], quote[SOURCE_QUOTE_BYTES];
    const struct source_line *line = watch->site.line, *last = watch->printed_line;
    if (line && !source_line_is_same(line, last))
        fprintf(watch->stream, "%s:%u: %s\n", line->file, line->line,
                source_files_quote(&watch->launch->files, line, quote));
    watch->printed_line = line;
    eu_format(watch->dispatch->gen, inst, text, sizeof text);
    if (watch->text && has_results(inst)) {
        fprintf(watch->stream, "    0x%04x %-64s = %s\n", inst->offset, text, watch->text);
        return;
    }
    fprintf(watch->stream, "    0x%04x %s\n", inst->offset, text);
    print_indented(watch->stream, 11, watch->text ? watch->text : "");
}

/* Source has no counterpart for what goes into a header or an architecture register. For a work item, neither
 * has a vector that ignores the execution mask. */
static bool is_housekeeping(const struct watch *watch, const struct eu_inst *inst)
{
    bool is_whole_vector = watch->lane != FINDING_ALL_LANES && !watch->is_one_lane && inst->lanes > 1;
    bool is_in_arf = inst->dst.file == EU_FILE_DIRECT && inst->dst.offset >= EU_ACC_CHANNELS;
    bool copies_header =
        inst->op == EU_OP_MOV && inst->no_mask && inst->lanes == 8 && eu_type_bytes(inst->dst.type) == 4;
    bool only_sets_flag = inst->dst.file == EU_FILE_NULL && inst->op != EU_OP_CMP;
    return has_results(inst) && (is_whole_vector || is_in_arf || copies_header || only_sets_flag);
}

static enum stretch_kind kind_of(const struct watch *watch, const struct eu_inst *inst)
{
    if (!has_results(inst))
        return STRETCH_ACTION;
    if (inst->op == EU_OP_CMP)
        return STRETCH_COMPARISON;
    return watch->is_one_lane || inst->lanes == 1 ? STRETCH_SCALAR : STRETCH_VECTOR;
}

static void add_to_stretch(struct watch *watch, const struct eu_thread *thread)
{
    const struct eu_inst *inst = thread->inst;
    if (thread->state == EU_THREAD_AT_BARRIER)
        watch->text = strdup("waits at the barrier");
    bool is_shown = watch->text && *watch->text && !is_housekeeping(watch, inst);
    if (is_shown) {
        stretch_add(&watch->stretch, watch->site, watch->text, kind_of(watch, inst));
        watch->text = NULL;
    }
    if (inst->op == EU_OP_CMP)
        stretch_write(&watch->stretch, flag_byte(watch, inst), 1, is_shown);
    if (has_results(inst) && inst->dst.file == EU_FILE_DIRECT)
        for_each_lane (lane, watch->shown_lanes)
            stretch_write(&watch->stretch, inst->dst.offset + eu_lane_offset(&inst->dst, lane),
                          eu_type_bytes(inst->dst.type), is_shown);
}

void watch_after(struct watch *watch, const struct eu_thread *thread)
{
    if (thread != watch->thread)
        return;
    const struct eu_inst *inst = thread->inst;
    if (watch->shown_lanes && has_results(inst) && !watch->text && thread->state != EU_THREAD_FAULTED)
        describe(watch, thread, NULL);
    if (watch->shown_lanes && watch->lists_instructions)
        print_instruction(watch, inst);
    else if (watch->shown_lanes)
        add_to_stretch(watch, thread);
    free(watch->text);
    watch->text = NULL;

    if (thread->state == EU_THREAD_ENDED || thread->state == EU_THREAD_FAULTED)
        stop_following(watch, thread->state == EU_THREAD_FAULTED ? "the thread faults here" : NULL);
    else if (++watch->instructions == MAX_INSTRUCTIONS)
        stop_following(watch, "the watch ends here, after a million instructions");
    else if (eu_goes_back(inst) || thread->state == EU_THREAD_AT_BARRIER ||
             watch->stretch.count == STRETCH_MAX_EVENTS)
        stretch_print(&watch->stretch, &watch->launch->files, watch->stream);
}
