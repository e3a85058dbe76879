/* stdio takes EAGAIN for an error, and drops what it could not write. O_NONBLOCK belongs to the open file,
 * which other processes share and may rely on, so it is left as it is, and the streams are replaced by ones
 * that poll. */
#include "cli/streams.h"

#include "util/file.h"
#include "util/io.h"

#include <stdio.h>
#include <unistd.h>

static int descriptors[] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};

static ssize_t write_patiently(void *descriptor, const char *data, size_t size)
{
    return io_write_all(*(int *)descriptor, data, size) ? (ssize_t)size : 0;
}

static void replace_stream(FILE **stream, int fd, int buffering)
{
    FILE *patient = fopencookie(&descriptors[fd], "w", (cookie_io_functions_t){.write = write_patiently});
    if (patient && !setvbuf(patient, NULL, buffering, 0))
        *stream = patient;
}

void streams_make_patient(void)
{
    replace_stream(&stdout, STDOUT_FILENO, isatty(STDOUT_FILENO) ? _IOLBF : _IOFBF);
    replace_stream(&stderr, STDERR_FILENO, _IONBF);
}

bool streams_share_output(const char *path)
{
    struct stat file, output;
    return file_descriptor(path) == STDOUT_FILENO || (!stat(path, &file) && !fstat(STDOUT_FILENO, &output) &&
                                                      !S_ISCHR(file.st_mode) && file_is_same(&file, &output));
}
