/* A batch's findings are counted by place, and told when the batch ends. With a journal they go there, and
 * `cmrt` prints each place once, with its count over all batches and processes. Without one, each place is
 * printed after the first batch that has it. */
#include "vgpu/report/report.h"

#include "util/array.h"
#include "util/variable.h"
#include "vgpu/report/record.h"
#include "vgpu/report/suppressions.h"
#include "vgpu/report/wording.h"

#include <errno.h>
#include <search.h>
#include <stdarg.h>
#include <unistd.h>

/* The findings of a batch that are one report. */
struct place {
    const char *key; /* the record's; first, so that a pointer to a key can stand for a place */
    struct place *next;
    cJSON *record;
    uint64_t count, journaled;
};

/* What tells a finding's place without putting it into words. */
struct shortcut {
    struct {
        uint32_t kind, binding, dispatch, instruction, other_dispatch, other_instruction;
    } key;
    char memory[VGPU_BINDING_NAME_BYTES]; /* the place's `name` */
    struct place *place;
};

struct report {
    bool is_prepared, keeps_going;
    struct suppressions *suppressions;
    void *told; /* a tsearch() tree of the keys of all earlier places */
    cJSON *fault_site;

    /* Of the present batch. */
    struct launch *launches;
    size_t launch_count, launch_capacity;
    struct place *first_place, *last_place;
    void *places, *shortcuts; /* tsearch() trees */
    bool may_fail;            /* for its findings */
    unsigned mistakes;        /* places that are neither warnings nor suppressed */
    bool has_lost_finding;    /* for want of memory */

    bool has_failed_last_batch;
};

struct report *report_create(void)
{
    return calloc(1, sizeof(struct report));
}

void report_destroy(struct report *report)
{
    if (!report)
        return;
    suppressions_free(report->suppressions);
    tdestroy(report->told, free);
    cJSON_Delete(report->fault_site);
    free(report->launches);
    free(report);
}

bool report_prepare_checking(struct report *report, struct error *error)
{
    if (report->is_prepared)
        return true;
    const char *path = variable_text(SUPPRESSIONS_VARIABLE, NULL);
    if (path && !(report->suppressions = suppressions_load(path, error)))
        return error_wrap(error, SUPPRESSIONS_VARIABLE);
    report->keeps_going = variable_is_on(KEEP_GOING_VARIABLE);
    report->is_prepared = true;
    return true;
}

struct launch *report_add_launch(struct report *report, bool may_fail, uint32_t *number)
{
    report->may_fail = may_fail && !report->keeps_going;
    if (!ARRAY_RESERVE(report->launches, report->launch_capacity, report->launch_count + 1))
        return NULL;
    *number = (uint32_t)report->launch_count;
    return &report->launches[report->launch_count++];
}

bool report_lanes_are_work_items(const struct vgpu_dispatch *dispatch)
{
    return dispatch->report->launches[dispatch->number].simd_size;
}

/* False if there is no journal, or it has gone with the command that made it. */
static bool add_to_journal(cJSON *record, uint64_t count)
{
    const char *journal = variable_text(JOURNAL_VARIABLE, NULL);
    if (!journal)
        return false;
    record_set_number(record, "count", (double)count);
    record_set_text(record, "program", program_invocation_short_name);
    record_set_number(record, "pid", getpid());
    return record_append(journal, record);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(a, b);
}

static int compare_places(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int compare_shortcuts(const void *left, const void *right)
{
    const struct shortcut *a = left, *b = right;
    int order = memcmp(&a->key, &b->key, sizeof a->key);
    return order ? order : strcmp(a->memory, b->memory);
}

static bool has_told(const struct report *report, const struct place *place)
{
    return tfind(place->key, &report->told, compare_texts);
}

/* Takes the record. NULL when memory is out. */
static struct place *find_place(struct report *report, cJSON *record)
{
    /* One line can have findings that a rule accepts, and others. */
    if (suppressions_match(report->suppressions, record)) {
        struct error key;
        error_set(&key, RECORD_SUPPRESSED " %s", record_text(record, "key"));
        record_set_text(record, "key", key.text);
        record_set_text(record, "type", RECORD_SUPPRESSED);
    }
    struct place *place = malloc(sizeof *place), **found = NULL;
    if (place) {
        *place = (struct place){record_text(record, "key"), .record = record};
        found = tsearch(place, &report->places, compare_places);
    }
    if (!found || *found != place) {
        cJSON_Delete(record);
        free(place);
        return found ? *found : NULL;
    }
    *(report->last_place ? &report->last_place->next : &report->first_place) = place;
    report->last_place = place;
    report->mistakes += record_is(record, RECORD_FINDING);
    if (record_is(record, RECORD_FINDING))
        cJSON_AddBoolToObject(record, RECORD_FAILED_TASK, report->may_fail);
    /* The process may end before the batch does. */
    if (!has_told(report, place))
        place->journaled = add_to_journal(record, 1);
    return place;
}

/* Without memory for it, the next finding just takes the long way again. */
static void keep_shortcut(struct report *report, const struct shortcut *shortcut)
{
    struct shortcut *kept = malloc(sizeof *kept);
    if (kept)
        *kept = *shortcut;
    if (kept && !tsearch(kept, &report->shortcuts, compare_shortcuts))
        free(kept);
}

void report_finding(const struct vgpu_dispatch *dispatch, const struct finding *finding, const char *format,
                    ...)
{
    struct report *report = dispatch->report;
    const struct finding_party *by = &finding->by, *other = &finding->other;
    struct shortcut shortcut = {{finding->kind, finding->place.binding, by->dispatch, by->instruction,
                                 other->dispatch, other->instruction}};
    if (finding->place.name)
        snprintf(shortcut.memory, sizeof shortcut.memory, "%s", finding->place.name);
    struct shortcut **known = tfind(&shortcut, &report->shortcuts, compare_shortcuts);
    if (known) {
        (*known)->place->count++;
        return;
    }

    struct error text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.text, sizeof text.text, format, arguments);
    va_end(arguments);
    cJSON *record = wording_of_finding(dispatch, report->launches, finding, text.text);
    if (!record || !(shortcut.place = find_place(report, record))) {
        report->has_lost_finding = true;
        return;
    }
    shortcut.place->count++;
    keep_shortcut(report, &shortcut);
}

bool report_fails_batch(const struct report *report)
{
    return (report->mistakes && report->may_fail) || report->has_lost_finding;
}

static void tell(struct report *report, const struct place *place)
{
    uint64_t rest = place->count - place->journaled;
    bool is_in_journal = !rest || add_to_journal(place->record, rest);
    if (has_told(report, place))
        return;
    char *key = strdup(place->key);
    if (key && !tsearch(key, &report->told, compare_texts))
        free(key);
    record_set_number(place->record, "count", (double)place->count);
    if (!is_in_journal && !record_is(place->record, RECORD_SUPPRESSED))
        record_print(stderr, "libcmrt", place->record);
}

static void PRINTF_LIKE(2) append_if_it_fits(struct error *message, const char *format, ...)
{
    size_t used = strlen(message->text), room = sizeof message->text - used;
    va_list arguments;
    va_start(arguments, format);
    if ((size_t)vsnprintf(message->text + used, room, format, arguments) >= room)
        message->text[used] = '\0';
    va_end(arguments);
}

void report_quote_in(struct error *message, const char *quote)
{
    if (*quote)
        append_if_it_fits(message, "; the line is \"%s\"", quote);
}

static void describe_first_mistake(const struct report *report, struct vgpu_last_fault *fault)
{
    const struct place *place = report->first_place;
    while (!record_is(place->record, RECORD_FINDING))
        place = place->next;
    fault->kind = VGPU_RESET_KERNEL;
    fault->instruction_offset = (uint32_t)record_number(place->record, "instruction");
    snprintf(fault->kernel, sizeof fault->kernel, "%s", record_text(place->record, "kernel"));
    error_set(&fault->message, "%s", record_text(place->record, "message"));
    if (report->mistakes > 1)
        append_if_it_fits(&fault->message, " (the first of %u mistakes)", report->mistakes);
    report_quote_in(&fault->message, record_text(place->record, "source"));
}

static void free_place(void *place)
{
    cJSON_Delete(((struct place *)place)->record);
    free(place);
}

void report_end_batch(struct report *report, struct vgpu_last_fault *fault)
{
    report->has_failed_last_batch = fault && report_fails_batch(report) && report->mistakes;
    if (report->has_failed_last_batch)
        describe_first_mistake(report, fault);
    else if (fault && report->has_lost_finding)
        error_set(&fault->message, "out of memory for the checker's report");
    for (const struct place *place = report->first_place; place; place = place->next)
        tell(report, place);

    tdestroy(report->shortcuts, free);
    tdestroy(report->places, free_place);
    while (report->launch_count)
        launch_finish(&report->launches[--report->launch_count]);
    report->places = report->shortcuts = NULL;
    report->first_place = report->last_place = NULL;
    report->mistakes = 0;
    report->has_lost_finding = false;
}

void report_fault_site(struct report *report, struct launch *launch, const struct finding_party *party)
{
    cJSON_Delete(report->fault_site);
    report->fault_site = cJSON_CreateObject();
    launch_record_site(launch, party, report->fault_site);
}

void report_reset(struct report *report, const struct vgpu_last_fault *fault, bool prints)
{
    static const char *const kind_names[] = {[VGPU_RESET_NONE] = "batch",
                                             [VGPU_RESET_TIMEOUT] = "timeout",
                                             [VGPU_RESET_KERNEL] = "fault",
                                             [VGPU_RESET_BATCH] = "batch"};
    cJSON *record = report->fault_site ? report->fault_site : cJSON_CreateObject();
    /* A batch that fails for its findings has been told of. */
    bool is_news = fault && !report->has_failed_last_batch;
    report->fault_site = NULL;
    report->has_failed_last_batch = false;
    if (is_news) {
        record_set_text(record, "type", RECORD_FAULT);
        record_set_text(record, "kind", kind_names[fault->kind]);
        record_set_text(record, "message", fault->message.text);
        record_set_text(record, "key", fault->message.text);
        if (fault->kernel[0])
            record_set_text(record, "kernel", fault->kernel);
        add_to_journal(record, 1);
    }
    if (is_news && prints)
        fprintf(stderr, "cmrt: the virtual GPU was reset: %s\n", fault->message.text);
    cJSON_Delete(record);
}
