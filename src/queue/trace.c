/* Writes each operation to the trace as a complete event ("ph":"X"). All devices of a process share one file,
 * under a mutex of its own. */
#include "queue/trace.h"

#include "util/trace_file.h"
#include "util/variable.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct trace {
    struct trace_file file;
    unsigned devices; /* that have it open */
    char *path;       /* of the last file, which later devices add to */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct trace shared;

/* The child of a fork() lacks the thread that may have been writing. */
static void reset_in_child(void)
{
    pthread_mutex_init(&mutex, NULL);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, reset_in_child);
}

static bool open_file(struct trace *trace, const char *path)
{
    bool continues_earlier_trace = trace->path && !strcmp(trace->path, path);
    if (!trace_file_open(&trace->file, path, continues_earlier_trace))
        return fail_with(CM_FILE_ERROR, TRACE_VARIABLE ": cannot write %s: %m", path);
    free(trace->path);
    trace->path = strdup(path);
    return true;
}

bool trace_open(struct trace **trace)
{
    const char *path = variable_text(TRACE_VARIABLE, NULL);
    if (!path)
        return true;
    pthread_mutex_lock(&mutex);
    bool opened = shared.devices || open_file(&shared, path);
    if (opened) {
        shared.devices++;
        *trace = &shared;
    }
    pthread_mutex_unlock(&mutex);
    return opened;
}

void trace_close(struct trace *trace)
{
    if (!trace)
        return;
    pthread_mutex_lock(&mutex);
    trace->devices--;
    if (!trace->devices)
        trace_file_close(&trace->file);
    pthread_mutex_unlock(&mutex);
}

/* A kernel's name may hold any bytes. */
static void write_json_text(FILE *file, const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        bool needs_escape = *c < ' ' || *c > '~' || *c == '"' || *c == '\\';
        fprintf(file, needs_escape ? "\\u%04x" : "%c", *c);
    }
}

static void write_name(FILE *file, const struct operation *operation)
{
    static const char *const transfers[] = {[TRANSFER_READ] = "read",
                                            [TRANSFER_WRITE] = "write",
                                            [TRANSFER_FILL] = "fill",
                                            [TRANSFER_COPY] = "copy",
                                            [TRANSFER_MEMORY] = "copy memory"};
    if (operation->transfer)
        fputs(transfers[operation->transfer->kind], file);
    else if (!operation->record.kernel_count)
        fputs("sync file", file);
    for (uint32_t i = 0; i < operation->record.kernel_count; i++) {
        fputs(i ? " + " : "", file);
        write_json_text(file, operation->record.kernels[i].name);
    }
}

/* Printed as two integers, because the application's locale may have a decimal comma. */
static void write_microseconds(FILE *file, const char *key, uint64_t ns)
{
    unsigned long long whole = ns / 1000;
    unsigned thousandths = (unsigned)(ns % 1000);
    fprintf(file, "\"%s\":%llu.%03u,", key, whole, thousandths);
}

void trace_operation(struct trace *trace, const struct operation *operation)
{
    char *entry = NULL;
    size_t size;
    FILE *file = trace ? open_memstream(&entry, &size) : NULL;
    if (!file)
        return;
    fputs("{\"name\":\"", file);
    write_name(file, operation);
    fprintf(file, "\",\"cat\":\"%s\",\"ph\":\"X\",\"pid\":%d,\"tid\":%u,",
            operation->transfer ? "copy" : "task", getpid(), operation->queue->number);
    write_microseconds(file, "ts", operation->started_ns);
    write_microseconds(file, "dur", operation->ended_ns - operation->started_ns);
    fputs("\"args\":{", file);
    write_microseconds(file, "queued_us", operation->started_ns - operation->enqueued_ns);
    fprintf(file, "\"result\":\"%s\"}}", cm_status_name(operation->result));
    if (!fclose(file) && entry) {
        pthread_mutex_lock(&mutex);
        trace_file_add(&trace->file, entry);
        pthread_mutex_unlock(&mutex);
    }
    free(entry);
}
