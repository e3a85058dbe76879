/* Decides when the count of frames is shown, and computes its rate. */
#include "cli/progress.h"

#include "cm_rt.h"

#include <inttypes.h>
#include <unistd.h>

#define TERMINAL_INTERVAL_NS 200000000u
#define LOG_INTERVAL_NS 10000000000u
#define ERASE_LINE "\r\033[K"

struct progress progress_start(bool silent)
{
    uint64_t now = cm_clock_ns();
    return (struct progress){0, now, now, silent, isatty(STDERR_FILENO)};
}

double progress_rate(const struct progress *progress)
{
    return (double)progress->frames * 1e9 / (double)(cm_clock_ns() - progress->started_ns + 1);
}

void progress_count_frame(struct progress *progress)
{
    uint64_t now = cm_clock_ns();
    progress->frames++;
    if (progress->silent ||
        now - progress->shown_ns < (progress->on_terminal ? TERMINAL_INTERVAL_NS : LOG_INTERVAL_NS))
        return;
    progress->shown_ns = now;
    fprintf(stderr, "%sframe %" PRIu64 ", %.1f fps%s", progress->on_terminal ? ERASE_LINE : "",
            progress->frames, progress_rate(progress), progress->on_terminal ? "" : "\n");
}

void progress_end(const struct progress *progress)
{
    if (progress->on_terminal && progress->shown_ns != progress->started_ns)
        fputs(ERASE_LINE, stderr);
}
