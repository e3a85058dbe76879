/* Reads a journal, merges its records by key, and puts them out as text and as JSON. */
#include "cli/journal.h"

#include "util/file.h"
#include "vgpu/report/record.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Fields that only the command uses. */
#define PRINTED "printed"
#define ACCEPTED "accepted"

static int compare_keys(const void *a, const void *b)
{
    return strcmp(record_text(a, "key"), record_text(b, "key"));
}

static void keep(void *record)
{
}

/* Takes the record. */
static bool merge(cJSON *records, void **by_key, cJSON *record)
{
    cJSON **known = record ? tsearch(record, by_key, compare_keys) : NULL;
    if (known && *known == record)
        return cJSON_AddItemToArray(records, record);
    if (known)
        record_set_number(*known, "count", record_number(*known, "count") + record_number(record, "count"));
    cJSON_Delete(record);
    return known;
}

cJSON *journal_read(const char *path, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        error_set(error, "cannot read what the virtual GPU found, from %s: %s", path, strerror(errno));
        return NULL;
    }
    cJSON *records = cJSON_CreateArray();
    void *by_key = NULL;
    char *line = NULL;
    bool is_whole = records;
    for (size_t capacity = 0; is_whole && getline(&line, &capacity, file) > 0;)
        is_whole = merge(records, &by_key, cJSON_Parse(line));
    tdestroy(by_key, keep);
    free(line);
    fclose(file);
    if (is_whole)
        return records;
    cJSON_Delete(records);
    error_set(error, "what the virtual GPU found is cut short: is the disk of %s full?", path);
    return NULL;
}

void journal_accept_resets(cJSON *records, bool failed_tasks)
{
    for (cJSON *record = records->child; record; record = record->next)
        if (record_is(record, RECORD_FAULT) ||
            (failed_tasks && cJSON_IsTrue(cJSON_GetObjectItem(record, RECORD_FAILED_TASK))))
            record_set_number(record, ACCEPTED, 1);
}

const cJSON *journal_count(const cJSON *records, const char *type, unsigned *places, double *times)
{
    const cJSON *first = NULL;
    *places = 0;
    *times = 0;
    for (const cJSON *record = records->child; record; record = record->next) {
        if (!record_is(record, type) || record_number(record, ACCEPTED))
            continue;
        first = first ? first : record;
        ++*places;
        *times += record_number(record, "count");
    }
    return first;
}

void journal_print(cJSON *records)
{
    for (cJSON *record = records->child; record; record = record->next) {
        bool is_for_people = record_is(record, RECORD_FINDING) || record_is(record, RECORD_WARNING);
        if (is_for_people && !record_number(record, PRINTED) && !record_number(record, ACCEPTED))
            record_print(stderr, "cmrt", record);
        record_set_number(record, PRINTED, 1);
    }
}

void journal_forward(const cJSON *records, const char *path)
{
    for (const cJSON *record = records->child; record; record = record->next)
        if (!record_number(record, ACCEPTED))
            record_append(path, record);
}

static cJSON *make_report(const cJSON *records, int exit_code)
{
    static const char *const lists[] = {RECORD_FAULT, RECORD_FINDING, RECORD_WARNING, RECORD_SUPPRESSED};
    static const char *const internal[] = {"type", "key", PRINTED, ACCEPTED};
    cJSON *report = cJSON_CreateObject();
    bool is_whole = cJSON_AddNumberToObject(report, "status", exit_code);
    for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
        is_whole = is_whole && cJSON_AddArrayToObject(report, lists[i]);
    for (const cJSON *record = records->child; is_whole && record; record = record->next) {
        cJSON *copy = cJSON_Duplicate(record, true);
        for (size_t i = 0; i < ARRAY_SIZE(internal); i++)
            cJSON_DeleteItemFromObjectCaseSensitive(copy, internal[i]);
        is_whole = cJSON_AddItemToArray(cJSON_GetObjectItem(report, record_text(record, "type")), copy);
    }
    if (is_whole)
        return report;
    cJSON_Delete(report);
    return NULL;
}

bool journal_write_report(const cJSON *records, int exit_code, const char *path, struct error *error)
{
    cJSON *report = make_report(records, exit_code);
    char *text = report ? cJSON_Print(report) : NULL;
    bool is_written = text || error_set(error, "out of memory for the report");
    if (text) {
        size_t length = strlen(text);
        text[length] = '\n';
        is_written = file_store(path, text, length + 1, error);
    }
    cJSON_free(text);
    cJSON_Delete(report);
    return is_written;
}
