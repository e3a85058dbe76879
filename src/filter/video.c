/* The entry points of cm_video.h. A frame that is sent becomes a job, which goes through the stages at once,
 * as far as it can: they only enqueue kernels. It then waits among the ready ones until it is received. */
#include "cm_video.h"

#include "filter/chain.h"
#include "filter/transfer.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* A frame that the caller has mapped. */
struct loan {
    struct loan *next;
    struct frame frame;
    bool is_result;
};

struct cm_video {
    cm_device *own_device;
    struct chain chain;

    /* The sending thread's. */
    enum { VIDEO_CREATED, VIDEO_STARTED, VIDEO_ENDED } state;
    struct work work;
    struct cm_video_format format;
    struct form input_forms[MAX_INPUTS];
    struct input_frame inputs[MAX_INPUTS]; /* the latest of each */
    uint32_t frame_count;

    pthread_mutex_t lock; /* of the rest */
    struct job *first_ready, *last_ready;
    uint32_t ready_count;
    struct loan *loans;
    uint64_t uploads, downloads;
};

PRINTF_LIKE(2) static cm_status fail(cm_status status, const char *format, ...)
{
    struct error error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.text, sizeof error.text, format, arguments);
    va_end(arguments);
    cm_set_error(status, error.text);
    return status;
}

static cm_status outcome(const struct work *work)
{
    return work->status == CM_SUCCESS ? CM_SUCCESS : fail(work->status, "%s", work->error.text);
}

static cm_status check_call(const cm_video *video, const struct cm_video_frame *frame)
{
    if (!video || !frame)
        return fail(CM_NULL_POINTER, "the filter or the frame is NULL");
    return frame->struct_size >= sizeof *frame
               ? CM_SUCCESS
               : fail(CM_INVALID_ARG_VALUE, "the frame's struct_size is not set");
}

static cm_status check_sending(const cm_video *video, const struct cm_video_frame *frame)
{
    cm_status status = check_call(video, frame);
    if (status == CM_SUCCESS && video->state != VIDEO_STARTED)
        return fail(CM_FAILURE, "frames are sent between cm_video_start() and cm_video_end()");
    return status == CM_SUCCESS ? outcome(&video->work) : status;
}

/* Writes as much of a struct as the caller's has room for. */
static void write_struct(void *to, const void *from, size_t size)
{
    size_t room = *(size_t *)to;
    if (room > sizeof room)
        memcpy((char *)to + sizeof room, (const char *)from + sizeof room, MIN(room, size) - sizeof room);
}

static void job_destroy(struct job *job)
{
    if (!job)
        return;
    events_release(&job->events);
    frame_release(&job->frame);
    frame_release(&job->target);
    for (unsigned i = 0; i < MAX_INPUTS; i++)
        input_frame_release(&job->inputs[i]);
    free(job);
}

cm_status cm_video_get_plane(const struct cm_video_format *given, uint32_t plane, size_t *row_bytes,
                             uint32_t *rows)
{
    struct error error;
    struct cm_video_format format;
    if (!row_bytes || !rows)
        return fail(CM_NULL_POINTER, "a result is NULL");
    if (!format_read(given, &format, &error))
        return fail(CM_INVALID_ARG_VALUE, "%s", error.text);
    struct form form = form_of_format(&format);
    if (plane >= PLANE_COUNT || !form_has_plane(&form, plane))
        return fail(CM_INVALID_ARG_INDEX, "the format has no plane %u", plane);
    struct plane_shape shape = form_plane_shape(&form, plane);
    *row_bytes = (size_t)shape.width * shape.pixel_bytes;
    *rows = shape.height;
    return CM_SUCCESS;
}

/* ---- Creating a filter ---- */

bool cm_video_is_builtin(const char *program)
{
    return program && builtin_find(program);
}

cm_status cm_video_create(const struct cm_video_params *params, cm_video **result)
{
    if (!result)
        return fail(CM_NULL_POINTER, "the result is NULL");
    cm_video *video = calloc(1, sizeof *video);
    if (!video)
        return fail(CM_OUT_OF_HOST_MEMORY, "out of memory");
    pthread_mutex_init(&video->lock, NULL);

    struct error error;
    cm_status status = CM_INVALID_ARG_VALUE;
    if (chain_read(params, &video->chain, &error)) {
        cm_device *device = params->device;
        status = chain_load(&video->chain, params, &device, &error) ? CM_SUCCESS : CM_FAILURE;
        video->own_device = params->device ? NULL : device;
        if (status == CM_SUCCESS) {
            work_open(&video->work, device);
            status = video->work.status;
            error = video->work.error;
        }
    }
    if (status != CM_SUCCESS) {
        cm_video_destroy(&video);
        return fail(status, "%s", error.text);
    }
    *result = video;
    return CM_SUCCESS;
}

cm_status cm_video_destroy(cm_video **handle)
{
    if (!handle || !*handle)
        return CM_FAILURE;
    cm_video *video = *handle;
    for (struct loan *loan; (loan = video->loans); free(loan)) {
        video->loans = loan->next;
        frame_unmap(&loan->frame);
    }
    for (struct job *job; (job = video->first_ready); job_destroy(job))
        video->first_ready = job->next;
    for (unsigned i = 0; i < video->chain.stage_count; i++)
        job_destroy(video->chain.stages[i].waiting);
    work_close(&video->work);
    chain_release(&video->chain);
    cm_device_destroy(&video->own_device);
    pthread_mutex_destroy(&video->lock);
    free(video);
    *handle = NULL;
    return CM_SUCCESS;
}

cm_status cm_video_describe(const struct cm_video_params *params, const struct cm_video_format *input,
                            struct cm_video_format *output)
{
    if (!output)
        return fail(CM_NULL_POINTER, "the output is NULL");
    struct error error;
    struct chain chain;
    struct cm_video_format format;
    cm_status status = CM_SUCCESS;
    if (!chain_read(params, &chain, &error) || !format_read(input, &format, &error))
        status = CM_INVALID_ARG_VALUE;
    for (unsigned i = 0; status == CM_SUCCESS && i < chain.stage_count; i++)
        if (!recipe_describe(&chain.stages[i].recipe, &format, &error))
            status = CM_SURFACE_FORMAT_NOT_SUPPORTED;
    chain_release(&chain);
    if (status != CM_SUCCESS)
        return fail(status, "%s", error.text);
    write_struct(output, &format, sizeof format);
    return CM_SUCCESS;
}

cm_status cm_video_get_info(cm_video *video, struct cm_video_info *result)
{
    if (!video || !result)
        return fail(CM_NULL_POINTER, "the filter or the result is NULL");
    struct cm_video_info info = {.device = video->work.device};
    for (unsigned i = 0; i < video->chain.stage_count; i++) {
        info.delay += stage_looks_ahead(&video->chain.stages[i]);
        info.needs_8_bit_420 |= program_takes_whole_frames(&video->chain.stages[i].program);
    }
    pthread_mutex_lock(&video->lock);
    info.uploads = video->uploads;
    info.downloads = video->downloads;
    pthread_mutex_unlock(&video->lock);
    write_struct(result, &info, sizeof info);
    return CM_SUCCESS;
}

static cm_status check_start(const cm_video *video, const struct cm_video_format *given,
                             struct cm_video_format *format)
{
    struct error error;
    if (!video)
        return fail(CM_NULL_POINTER, "the filter is NULL");
    if (video->state != VIDEO_CREATED)
        return fail(CM_FAILURE, "the filter has been started already");
    return format_read(given, format, &error) ? CM_SUCCESS : fail(CM_INVALID_ARG_VALUE, "%s", error.text);
}

static cm_status check_input(const cm_video *video, uint32_t input)
{
    return input < video->chain.input_count
               ? CM_SUCCESS
               : fail(CM_INVALID_ARG_INDEX, "the filter has no further input %u", input);
}

static const char *input_name(const cm_video *video, unsigned input)
{
    const struct stage *stage = chain_stage_of_input(&video->chain, input);
    return stage->program.inputs[input - stage->first_input];
}

cm_status cm_video_start_input(cm_video *video, uint32_t input, const struct cm_video_format *given)
{
    struct cm_video_format format;
    cm_status status = check_start(video, given, &format);
    if (status == CM_SUCCESS && (status = check_input(video, input)) == CM_SUCCESS)
        video->input_forms[input] = form_of_format(&format);
    return status;
}

cm_status cm_video_start(cm_video *video, const struct cm_video_format *input, struct cm_video_format *output)
{
    struct error error;
    struct cm_video_format format;
    cm_status status = check_start(video, input, &format);
    if (status != CM_SUCCESS)
        return status;
    video->format = format;
    for (unsigned i = 0; i < video->chain.stage_count; i++)
        if ((status = stage_start(&video->chain.stages[i], &format, &error)) != CM_SUCCESS)
            return fail(status, "%s", error.text);
    for (unsigned i = 0; i < video->chain.input_count; i++) {
        if (!video->input_forms[i].width)
            return fail(CM_FAILURE, "the input %s has no format yet", input_name(video, i));
        if (!stage_check_input(chain_stage_of_input(&video->chain, i), video->input_forms[i], &error))
            return fail(CM_INVALID_ARG_VALUE, "the input %s: %s", input_name(video, i), error.text);
    }
    if (output)
        write_struct(output, &format, sizeof format);
    video->state = VIDEO_STARTED;
    return CM_SUCCESS;
}

/* ---- Loans ---- */

/* Takes over the frame if it succeeds. */
static cm_status lend(cm_video *video, const struct frame *frame, bool is_result,
                      struct cm_video_frame *mapped)
{
    struct loan *loan = malloc(sizeof *loan);
    if (!loan)
        return fail(CM_OUT_OF_HOST_MEMORY, "out of memory");
    cm_status status = frame_map(frame, is_result ? CM_ACCESS_READ : CM_ACCESS_WRITE, mapped);
    if (status != CM_SUCCESS) {
        free(loan);
        return status;
    }
    pthread_mutex_lock(&video->lock);
    *loan = (struct loan){video->loans, *frame, is_result};
    mapped->loan = video->loans = loan;
    pthread_mutex_unlock(&video->lock);
    return CM_SUCCESS;
}

/* Unmaps the frame, and gives it to the caller. */
static cm_status end_loan(cm_video *video, struct cm_video_frame *mapped, bool may_be_result,
                          struct frame *frame)
{
    pthread_mutex_lock(&video->lock);
    struct loan **link = &video->loans;
    while (*link && (*link != mapped->loan || ((*link)->is_result && !may_be_result)))
        link = &(*link)->next;
    struct loan *loan = *link;
    if (loan)
        *link = loan->next;
    pthread_mutex_unlock(&video->lock);
    if (!loan)
        return fail(CM_INVALID_ARG_VALUE, "the frame is not one that this filter has lent");

    *frame = loan->frame;
    frame_unmap(frame);
    free(loan);
    memset(mapped->planes, 0, sizeof mapped->planes);
    mapped->loan = NULL;
    return CM_SUCCESS;
}

cm_status cm_video_borrow(cm_video *video, struct cm_video_frame *mapped)
{
    cm_status status = check_sending(video, mapped);
    if (status != CM_SUCCESS)
        return status;
    struct frame frame = frame_for_upload(&video->work, form_of_format(&video->format));
    if ((status = outcome(&video->work)) != CM_SUCCESS ||
        (status = lend(video, &frame, false, mapped)) != CM_SUCCESS)
        frame_release(&frame);
    return status;
}

cm_status cm_video_give_back(cm_video *video, struct cm_video_frame *mapped)
{
    struct frame frame;
    cm_status status = check_call(video, mapped);
    if (status == CM_SUCCESS && (status = end_loan(video, mapped, true, &frame)) == CM_SUCCESS)
        frame_release(&frame);
    return status;
}

/* ---- Sending ---- */

static void count(cm_video *video, uint64_t *counter)
{
    pthread_mutex_lock(&video->lock);
    ++*counter;
    pthread_mutex_unlock(&video->lock);
}

static struct frame upload(struct work *work, struct form form, const struct cm_video_frame *host)
{
    struct cm_video_frame mapped = {0};
    if (!work_check(work, host_frame_check(&form, host)))
        return (struct frame){0};
    struct frame frame = frame_for_upload(work, form);
    if (work->status == CM_SUCCESS && work_check(work, frame_map(&frame, CM_ACCESS_WRITE, &mapped))) {
        host_frame_copy(&form, &mapped, host);
        frame_unmap(&frame);
    }
    return frame;
}

/* The caller's surface is read in place, unless it `must_copy`, or block reads would see what lies beside the
 * frame. */
static struct frame import(struct work *work, struct form form, cm_surface *surface, bool must_copy)
{
    struct frame frame = frame_of_surface(work, form, surface);
    if (must_copy || !plane_ends_at_dword(&frame.planes[PLANE_LUMA]))
        frame_own(work, &frame);
    return frame;
}

static struct frame take_frame(cm_video *video, struct form form, const struct cm_video_frame *given,
                               bool must_copy)
{
    if (given->surface)
        return import(&video->work, form, given->surface, must_copy);
    struct frame frame = upload(&video->work, form, given);
    frame_repeat_edges(&video->work, &frame, NULL);
    count(video, &video->uploads);
    return frame;
}

static struct frame take_borrowed_frame(cm_video *video, struct cm_video_frame *given)
{
    struct frame frame = {0};
    work_check(&video->work, end_loan(video, given, false, &frame));
    frame_repeat_edges(&video->work, &frame, NULL);
    count(video, &video->uploads);
    return frame;
}

cm_status cm_video_send_input(cm_video *video, uint32_t input, const struct cm_video_frame *given)
{
    cm_status status = check_sending(video, given);
    if (status != CM_SUCCESS || (status = check_input(video, input)) != CM_SUCCESS)
        return status;
    struct work *work = &video->work;
    struct frame frame = take_frame(video, video->input_forms[input], given, true);
    if (given->surface) /* the caller may change it from now on */
        work_finish(work);
    input_frame_release(&video->inputs[input]);
    if (work->status == CM_SUCCESS)
        video->inputs[input] = stage_prepare_input(work, chain_stage_of_input(&video->chain, input), frame);
    return outcome(work);
}

static void make_ready(cm_video *video, struct job *job)
{
    struct work *work = &video->work;
    if (frame_exists(&job->target))
        frame_copy_to(work, &job->frame, &job->target);
    else
        frame_own(work, &job->frame);
    if (work->status != CM_SUCCESS) {
        job_destroy(job);
        return;
    }
    job->events = work->events;
    work->events = (struct events){0};

    pthread_mutex_lock(&video->lock);
    *(video->first_ready ? &video->last_ready->next : &video->first_ready) = job;
    video->last_ready = job;
    video->ready_count++;
    pthread_mutex_unlock(&video->lock);
}

/* A NULL job tells the first of these stages that the stream has ended. */
static void advance(cm_video *video, struct job *job, unsigned first_stage)
{
    for (unsigned i = first_stage; i < video->chain.stage_count; i++)
        if (!(job = stage_filter(&video->work, &video->chain.stages[i], job)))
            return;
    make_ready(video, job);
}

cm_status cm_video_send(cm_video *video, struct cm_video_frame *given, cm_surface *target)
{
    cm_status status = check_sending(video, given);
    if (status != CM_SUCCESS)
        return status;
    enum cm_video_interlacing interlacing =
        video->format.interlacing == CM_VIDEO_MIXED ? given->interlacing : video->format.interlacing;
    if (interlacing >= CM_VIDEO_MIXED)
        return fail(CM_INVALID_ARG_VALUE,
                    "a frame of a mixed stream must be progressive, or say which field is first");
    for (unsigned i = 0; i < video->chain.input_count; i++)
        if (!frame_exists(&video->inputs[i].frame))
            return fail(CM_FAILURE, "the input %s has no frame yet", input_name(video, i));
    struct job *job = malloc(sizeof *job);
    if (!job)
        return fail(CM_OUT_OF_HOST_MEMORY, "out of memory");

    *job = (struct job){.number = video->frame_count++, .interlacing = interlacing};
    job->frame = given->loan
                     ? take_borrowed_frame(video, given)
                     : take_frame(video, form_of_format(&video->format), given, given->surface == target);
    if (target)
        job->target = frame_of_surface(&video->work,
                                       video->chain.stages[video->chain.stage_count - 1].stream_form, target);
    for (unsigned i = 0; i < video->chain.input_count; i++)
        job->inputs[i] =
            (struct input_frame){frame_share(&video->inputs[i].frame), plane_share(&video->inputs[i].alpha)};
    advance(video, job, 0);
    return outcome(&video->work);
}

cm_status cm_video_end(cm_video *video)
{
    if (!video)
        return fail(CM_NULL_POINTER, "the filter is NULL");
    if (video->state != VIDEO_STARTED)
        return fail(CM_FAILURE, "the filter has not been started, or has been ended");
    video->state = VIDEO_ENDED;
    struct work *work = &video->work;
    for (unsigned i = 0; i < video->chain.stage_count; i++)
        advance(video, NULL, i);
    for (unsigned i = 0; work->status == CM_SUCCESS && i < video->chain.stage_count; i++)
        if (!program_save_tables(&video->chain.stages[i].program, &work->error))
            work->status = CM_FAILURE;
    return outcome(work);
}

/* ---- Receiving ---- */

uint32_t cm_video_ready(cm_video *video)
{
    if (!video)
        return 0;
    pthread_mutex_lock(&video->lock);
    uint32_t ready_count = video->ready_count;
    pthread_mutex_unlock(&video->lock);
    return ready_count;
}

static struct job *take_ready_job(cm_video *video)
{
    pthread_mutex_lock(&video->lock);
    struct job *job = video->first_ready;
    if (job) {
        video->first_ready = job->next;
        video->ready_count--;
    }
    pthread_mutex_unlock(&video->lock);
    return job;
}

static cm_status download(cm_video *video, struct job *job, struct cm_video_frame *host)
{
    count(video, &video->downloads);
    if (!host->planes[0]) {
        cm_status status = lend(video, &job->frame, true, host);
        if (status == CM_SUCCESS)
            job->frame = (struct frame){0};
        return status;
    }
    struct cm_video_frame mapped = {0};
    cm_status status = host_frame_check(&job->frame.form, host);
    if (status == CM_SUCCESS && (status = frame_map(&job->frame, CM_ACCESS_READ, &mapped)) == CM_SUCCESS) {
        host_frame_copy(&job->frame.form, host, &mapped);
        frame_unmap(&job->frame);
    }
    return status;
}

cm_status cm_video_receive(cm_video *video, struct cm_video_frame *frame)
{
    cm_status status = check_call(video, frame);
    if (status != CM_SUCCESS)
        return status;
    if (frame->loan)
        return fail(CM_INVALID_ARG_VALUE, "the frame is still lent: give it back first");
    struct job *job = take_ready_job(video);
    if (!job)
        return fail(CM_FAILURE, "no result is ready: send more frames, or end the stream");
    status = events_finish(&job->events);
    if (status == CM_SUCCESS && !frame_exists(&job->target))
        status = download(video, job, frame);
    frame->interlacing = job->interlacing;
    job_destroy(job);
    return status;
}
