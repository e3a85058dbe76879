/* Each dispatch is a complete event of Chrome's trace format, as the runtime's tasks are (queue/trace.c). */
#include "vgpu/report/timeline.h"

#include "util/trace_file.h"
#include "util/variable.h"
#include "vgpu/report/record.h"

#include <errno.h>
#include <unistd.h>

struct timeline {
    struct trace_file file;
};

bool timeline_open(struct timeline **opened, struct error *error)
{
    const char *path = variable_text(TRACE_VARIABLE, NULL);
    if (!path)
        return true;
    struct timeline *timeline = malloc(sizeof *timeline);
    if (!timeline || !trace_file_open(&timeline->file, path, false)) {
        error_set(error, TRACE_VARIABLE ": cannot write %s: %s", path, strerror(errno));
        free(timeline);
        return false;
    }
    *opened = timeline;
    return true;
}

void timeline_close(struct timeline *timeline)
{
    if (timeline)
        trace_file_close(&timeline->file);
    free(timeline);
}

void timeline_add(struct timeline *timeline, const struct timeline_event *event)
{
    cJSON *entry = cJSON_CreateObject();
    record_set_text(entry, "name", event->kernel);
    record_set_text(entry, "cat", "dispatch");
    record_set_text(entry, "ph", "X");
    record_set_number(entry, "pid", getpid());
    record_set_number(entry, "tid", 0);
    record_set_number(entry, "ts", (double)event->start_ns / 1000);
    record_set_number(entry, "dur", (double)(event->end_ns - event->start_ns) / 1000);
    cJSON *args = cJSON_AddObjectToObject(entry, "args");
    record_set_number(args, "groups", (double)event->groups);
    record_set_number(args, "threads", (double)event->threads);
    record_set_text(args, "result", event->has_failed ? "reset" : "done");
    char *text = cJSON_PrintUnformatted(entry);
    if (text)
        trace_file_add(&timeline->file, text);
    cJSON_free(text);
    cJSON_Delete(entry);
}
