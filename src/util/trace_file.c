/* A process may be killed at any time, so the closing bracket is written after every entry, and the next
 * entry overwrites it. A pipe cannot seek, so it gets no closing bracket, which the format allows. */
#include "util/trace_file.h"

#include "util/io.h"
#include "util/macros.h"
#include "util/variable.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define ENDING "\n]\n"
#define EMPTY_TRACE "[" ENDING

/* The first process to open the file leaves a mark in the node's folder (vgpu/node/tree.h). */
static bool is_started_under_node(const struct stat *status)
{
    char mark[PATH_MAX];
    const char *root = variable_text("CM_NODE_ROOT", NULL);
    if (!root)
        return false;
    snprintf(mark, sizeof mark, "%s/trace-%llx-%llx", root, (unsigned long long)status->st_dev,
             (unsigned long long)status->st_ino);
    return mkdir(mark, 0700) && errno == EEXIST;
}

bool trace_file_open(struct trace_file *file, const char *path, bool continues)
{
    struct stat status;
    if ((file->fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666)) < 0)
        return false;
    flock(file->fd, LOCK_EX);
    bool is_open = !fstat(file->fd, &status), is_regular = is_open && S_ISREG(status.st_mode);
    file->has_entries =
        is_open && (is_started_under_node(&status) || continues) && (!is_regular || status.st_size);
    if (is_open && !file->has_entries)
        is_open = is_regular
                      ? !ftruncate(file->fd, 0) && io_write_all(file->fd, EMPTY_TRACE, strlen(EMPTY_TRACE))
                      : io_write_all(file->fd, "[", 1);
    flock(file->fd, LOCK_UN);
    if (!is_open)
        close(file->fd);
    return is_open;
}

void trace_file_add(struct trace_file *file, const char *entry)
{
    flock(file->fd, LOCK_EX);
    off_t end = lseek(file->fd, -(off_t)strlen(ENDING), SEEK_END);
    bool needs_comma = end < 0 ? file->has_entries : end > 1;
    struct iovec parts[] = {{",", needs_comma},
                            {"\n", 1},
                            {(char *)entry, strlen(entry)},
                            {ENDING, end < 0 ? 0 : strlen(ENDING)}};
    io_write_vectors(file->fd, parts, ARRAY_SIZE(parts));
    file->has_entries = true;
    flock(file->fd, LOCK_UN);
}

void trace_file_close(struct trace_file *file)
{
    close(file->fd);
}
