/* The calling thread reads and sends, and another receives and writes, while the device filters the frames
 * between them. Neither copies one: the system calls read and write the device's memory. */
#include "cli/filter_pump.h"

#include "client/client.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* One is being read, one filtered and one written. */
#define FRAMES_IN_FLIGHT 3

struct flow {
    struct pump *pump;
    uint32_t capacity;           /* frames that may be on their way */
    char (*lines)[Y4M_MAX_LINE]; /* theirs, as a ring */
    struct error write_error;

    pthread_mutex_t lock; /* of the rest */
    pthread_cond_t changed;
    uint64_t written;
    bool reader_is_done, writer_failed;
};

/* ---- Further inputs ---- */

static bool allocate_frame(const struct cm_video_format *format, struct cm_video_frame *frame,
                           struct error *error)
{
    size_t offsets[CM_VIDEO_MAX_PLANES + 1] = {0};
    uint32_t count = 0, rows;
    for (size_t row_bytes; cm_video_get_plane(format, count, &row_bytes, &rows) == CM_SUCCESS; count++) {
        frame->strides[count] = row_bytes;
        offsets[count + 1] = offsets[count] + row_bytes * rows;
    }
    char *memory = frame->planes[0] = malloc(MAX(offsets[count], 1));
    for (uint32_t i = 1; memory && i < count; i++)
        frame->planes[i] = memory + offsets[i];
    return memory || error_set(error, "out of memory");
}

bool pump_open_input(const char *path, struct pump_input *input, struct error *error)
{
    *input = (struct pump_input){path, open(path, O_RDONLY | O_CLOEXEC), .frame = *cm_video_frame()};
    if (input->fd < 0)
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    return (y4m_read_header(input->fd, &input->header, error) || error_wrap(error, "%s", path)) &&
           allocate_frame(&input->header.format, &input->frame, error);
}

void pump_close_input(struct pump_input *input)
{
    if (input->fd >= 0)
        close(input->fd);
    free(input->frame.planes[0]);
}

/* Once it has ended, the filter repeats its last frame. */
static bool advance_input(struct pump *pump, uint32_t index, bool is_first, struct error *error)
{
    struct pump_input *input = &pump->inputs[index];
    char line[Y4M_MAX_LINE];
    enum y4m_result result = input->has_ended ? Y4M_END : y4m_read_frame_line(input->fd, line, error);
    if (result == Y4M_END) {
        input->has_ended = true;
        return !is_first || error_set(error, "%s has no frames", input->path);
    }
    if (result == Y4M_FAILED || !y4m_read_planes(input->fd, &input->header.format, &input->frame, error))
        return error_wrap(error, "%s", input->path);
    return succeeded(cm_video_send_input(pump->video, index, &input->frame), error);
}

/* ---- The writer ---- */

static bool wait_for_result(struct flow *flow)
{
    pthread_mutex_lock(&flow->lock);
    while (!cm_video_ready(flow->pump->video) && !flow->reader_is_done)
        pthread_cond_wait(&flow->changed, &flow->lock);
    pthread_mutex_unlock(&flow->lock);
    return cm_video_ready(flow->pump->video);
}

static bool write_frame(struct flow *flow, struct error *error)
{
    struct pump *pump = flow->pump;
    struct cm_video_frame frame = *cm_video_frame();
    if (!succeeded(cm_video_receive(pump->video, &frame), error))
        return error_wrap(error, "frame %" PRIu64, pump->progress.frames + 1);
    bool ok = y4m_write_frame(STDOUT_FILENO, flow->lines[pump->progress.frames % flow->capacity], &pump->to,
                              &frame, error);
    cm_video_give_back(pump->video, &frame);
    if (ok)
        progress_count_frame(&pump->progress);
    return ok;
}

static void *write_frames(void *context)
{
    struct flow *flow = context;
    for (bool ok = true; ok && wait_for_result(flow);) {
        ok = write_frame(flow, &flow->write_error);
        pthread_mutex_lock(&flow->lock);
        flow->written++;
        flow->writer_failed = !ok;
        pthread_cond_signal(&flow->changed);
        pthread_mutex_unlock(&flow->lock);
    }
    return NULL;
}

/* ---- The reader ---- */

/* Also tells the writer of the frames that were sent. */
static bool wait_for_room(struct flow *flow, uint64_t sent)
{
    pthread_mutex_lock(&flow->lock);
    pthread_cond_signal(&flow->changed);
    while (sent - flow->written >= flow->capacity && !flow->writer_failed)
        pthread_cond_wait(&flow->changed, &flow->lock);
    bool goes_on = !flow->writer_failed;
    pthread_mutex_unlock(&flow->lock);
    return goes_on;
}

static bool send_frame(struct pump *pump, char *line, bool is_first, struct error *error)
{
    struct cm_video_frame frame = *cm_video_frame(.interlacing = y4m_frame_interlacing(line));
    if (pump->from.interlacing == CM_VIDEO_MIXED && pump->to.interlacing != CM_VIDEO_MIXED)
        y4m_drop_frame_interlacing(line);
    if (!succeeded(cm_video_borrow(pump->video, &frame), error) ||
        !y4m_read_planes(STDIN_FILENO, &pump->from, &frame, error))
        return false;
    for (uint32_t i = 0; i < pump->input_count; i++)
        if (!advance_input(pump, i, is_first, error))
            return false;
    return succeeded(cm_video_send(pump->video, &frame, NULL), error);
}

static bool read_frames(struct flow *flow, struct error *error)
{
    for (uint64_t sent = 0; wait_for_room(flow, sent); sent++) {
        char *line = flow->lines[sent % flow->capacity];
        enum y4m_result result = y4m_read_frame_line(STDIN_FILENO, line, error);
        if (result == Y4M_END)
            break;
        if (result == Y4M_FAILED || !send_frame(flow->pump, line, sent == 0, error))
            return error_wrap(error, "frame %" PRIu64, sent + 1);
    }
    return true;
}

bool pump_run(struct pump *pump, struct error *error)
{
    struct cm_video_info info = {.struct_size = sizeof info};
    if (!succeeded(cm_video_get_info(pump->video, &info), error))
        return false;
    struct flow flow = {pump, FRAMES_IN_FLIGHT + info.delay, .lock = PTHREAD_MUTEX_INITIALIZER,
                        .changed = PTHREAD_COND_INITIALIZER};
    pthread_t writer;
    if (!(flow.lines = calloc(flow.capacity, sizeof *flow.lines)) ||
        pthread_create(&writer, NULL, write_frames, &flow)) {
        free(flow.lines);
        return error_set(error, "cannot start a thread: out of memory");
    }

    struct error later;
    bool ok = read_frames(&flow, error);
    ok &= succeeded(cm_video_end(pump->video), ok ? error : &later);
    pthread_mutex_lock(&flow.lock);
    flow.reader_is_done = true;
    pthread_cond_signal(&flow.changed);
    pthread_mutex_unlock(&flow.lock);
    pthread_join(writer, NULL);
    free(flow.lines);
    if (flow.writer_failed) /* at an earlier frame than any at which the reader has */
        *error = flow.write_error;
    return ok && !flow.writer_failed;
}
