/* The fields of records, and their two forms: text for people, and a line of a journal. */
#include "vgpu/report/record.h"

#include "util/io.h"
#include "util/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

void record_set_text(cJSON *record, const char *key, const char *text)
{
    cJSON_DeleteItemFromObjectCaseSensitive(record, key);
    const cJSON *item = cJSON_AddStringToObject(record, key, text);
    if (item)
        text_make_printable(item->valuestring);
}

void record_set_number(cJSON *record, const char *key, double number)
{
    cJSON_DeleteItemFromObjectCaseSensitive(record, key);
    cJSON_AddNumberToObject(record, key, number);
}

const char *record_text(const cJSON *record, const char *key)
{
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(record, key));
    return text ? text : "";
}

double record_number(const cJSON *record, const char *key)
{
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(record, key);
    return cJSON_IsNumber(item) ? item->valuedouble : 0;
}

bool record_is(const cJSON *record, const char *type)
{
    return !strcmp(record_text(record, "type"), type);
}

static void print_source(FILE *stream, const cJSON *site)
{
    if (*record_text(site, "source"))
        fprintf(stream, "    %s:%.0f: %s\n", record_text(site, "file"), record_number(site, "line"),
                record_text(site, "source"));
}

void record_print(FILE *stream, const char *prefix, const cJSON *record)
{
    const cJSON *other = cJSON_GetObjectItemCaseSensitive(record, "other");
    double count = record_number(record, "count");
    flockfile(stream);
    fprintf(stream, "%s: %s%s (%.0f time%s)\n", prefix, record_is(record, RECORD_WARNING) ? "warning: " : "",
            record_text(record, "message"), count, count == 1 ? "" : "s");
    print_source(stream, record);
    if (record_number(other, "line") != record_number(record, "line") ||
        strcmp(record_text(other, "file"), record_text(record, "file")) != 0)
        print_source(stream, other);
    funlockfile(stream);
}

bool record_append(const char *journal, const cJSON *record)
{
    char *text = cJSON_PrintUnformatted(record);
    int fd = text ? open(journal, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    bool is_written = false;
    if (fd >= 0) {
        size_t length = strlen(text);
        text[length] = '\n';
        is_written = io_write_all(fd, text, length + 1);
        close(fd);
    }
    cJSON_free(text);
    return is_written;
}
