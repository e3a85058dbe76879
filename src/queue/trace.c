/* Writes the trace: a JSON array of complete events ("ph":"X"). A process may be killed at any time, so
 * the closing bracket is written after every entry, and the next entry overwrites it. All devices of a
 * process share one file, under a mutex of its own. */
#include "queue/trace.h"

#include "util/variable.h"

#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char ending[] = "\n]\n";

struct trace {
    FILE *file;
    unsigned devices; /* that have it open */
    bool has_entries;
    char *path; /* of the last file, which later devices add to */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct trace shared;

/* The child of a fork() lacks the thread that may have been writing. That thread finishes its entry in the
 * parent, so the child's copy of the beginning is dropped. */
static void reset_in_child(void)
{
    pthread_mutex_init(&mutex, NULL);
    if (shared.devices)
        __fpurge(shared.file);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, reset_in_child);
}

/* A pipe cannot seek, so it gets no closing bracket. The format allows that. */
static void flush_with_ending(FILE *file)
{
    if (ftell(file) >= 0) {
        fputs(ending, file);
        fseek(file, -(long)strlen(ending), SEEK_CUR);
    }
    fflush(file);
}

static bool open_file(struct trace *trace, const char *path)
{
    bool continues_earlier_trace = trace->path && !strcmp(trace->path, path);
    trace->file = continues_earlier_trace ? fopen(path, "r+e") : NULL;
    if (trace->file) {
        fseek(trace->file, -(long)strlen(ending), SEEK_END);
        return true;
    }
    trace->file = fopen(path, "we");
    if (!trace->file)
        return fail_with(CM_FILE_ERROR, "CM_TRACE: cannot write %s: %m", path);
    free(trace->path);
    trace->path = strdup(path);
    trace->has_entries = false;
    fputc('[', trace->file);
    flush_with_ending(trace->file);
    return true;
}

bool trace_open(struct trace **trace)
{
    const char *path = variable_text("CM_TRACE", NULL);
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
        fclose(trace->file);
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
    if (!trace)
        return;
    pthread_mutex_lock(&mutex);
    FILE *file = trace->file;
    fprintf(file, "%s\n{\"name\":\"", trace->has_entries ? "," : "");
    write_name(file, operation);
    fprintf(file, "\",\"cat\":\"%s\",\"ph\":\"X\",\"pid\":%d,\"tid\":%u,",
            operation->transfer ? "copy" : "task", getpid(), operation->queue->number);
    write_microseconds(file, "ts", operation->started_ns);
    write_microseconds(file, "dur", operation->ended_ns - operation->started_ns);
    fputs("\"args\":{", file);
    write_microseconds(file, "queued_us", operation->started_ns - operation->enqueued_ns);
    fprintf(file, "\"result\":\"%s\"}}", cm_status_name(operation->result));
    trace->has_entries = true;
    flush_with_ending(file);
    pthread_mutex_unlock(&mutex);
}
