/* Brings each frame into the form that a stage's kernels want, and runs them with the frames around it. */
#include "filter/stage.h"

#include "filter/convert.h"
#include "filter/matrix.h"

void stage_release(struct stage *stage)
{
    scaler_release(&stage->scaler);
    program_release(&stage->program);
}

cm_status stage_start(struct stage *stage, struct cm_video_format *format, struct error *error)
{
    const struct builtin *builtin = stage->recipe.builtin;
    stage->format = *format;
    stage->form = form_of_format(format);
    if (!builtin && !program_bind(&stage->program, format->bits > 8, error))
        return CM_FAILURE;
    if (!recipe_describe(&stage->recipe, format, error) ||
        (!builtin && !program_choose_form(&stage->program, &stage->form, error)))
        return CM_SURFACE_FORMAT_NOT_SUPPORTED;
    if (builtin)
        stage->form = form_planar(builtin->needs_yuv ? form_as_yuv(stage->form) : stage->form);
    stage->result_form = stage->form;
    stage->result_form.width = format->width;
    stage->result_form.height = format->height;
    stage->stream_form = form_of_format(format);
    return CM_SUCCESS;
}

/* ---- Further inputs ---- */

/* It keeps its size, subsampling and depth. */
static struct form input_form(const struct stage *stage, struct form form)
{
    if (stage->form.model != MODEL_RGB)
        form = form_as_yuv(form);
    if (form.model != MODEL_GRAY)
        form.packing = stage->form.packing;
    if (form.bits > 8)
        form.samples =
            stage->program.passes[0].info.kind == CM_BINARY_CISA ? SAMPLES_LOW_BITS : SAMPLES_STRETCHED;
    return form;
}

bool stage_check_input(const struct stage *stage, struct form form, struct error *error)
{
    if (form.model != MODEL_GRAY && (form.model == MODEL_RGB) != (stage->stream_form.model == MODEL_RGB))
        return error_set(error, "one of the streams is RGB, and the other is not: convert one of them");
    form = input_form(stage, form);
    if (stage->form.packing == PACKING_NV12 && !form_is_8_bit_420(&form))
        return error_set(error, "a CM kernel without the argument `plane` takes only 8-bit 4:2:0 or RGB");
    return stage->program.passes[0].info.kind != CM_BINARY_CISA || form.bits == stage->form.bits ||
           error_set(error,
                     "it has %u bits and the main stream %u, but a CM kernel needs the same depth in both",
                     form.bits, stage->form.bits);
}

static struct plane find_alpha(struct work *work, const struct frame *frame)
{
    if (!frame->form.has_alpha) {
        struct form form = frame->form;
        form.packing = PACKING_PLANAR;
        struct plane opaque = plane_create(work, form_plane_shape(&form, PLANE_LUMA));
        plane_fill(work, &opaque,
                   form.samples == SAMPLES_LOW_BITS ? form_largest_sample(&form) * 0x10001 : UINT32_MAX);
        return opaque;
    }
    if (form_has_plane(&frame->form, PLANE_ALPHA))
        return plane_share(&frame->planes[PLANE_ALPHA]);
    struct frame planar = frame_share(frame);
    frame_convert(work, &planar, form_planar(frame->form), WHOLE_FRAMES, NULL);
    struct plane alpha = plane_share(&planar.planes[PLANE_ALPHA]);
    frame_release(&planar);
    return alpha;
}

struct input_frame stage_prepare_input(struct work *work, const struct stage *stage, struct frame frame)
{
    frame_convert(work, &frame, input_form(stage, frame.form), WHOLE_FRAMES, NULL);
    return (struct input_frame){frame, find_alpha(work, &frame)};
}

/* ---- Frames ---- */

static struct fields fields_of(const struct job *job)
{
    return job->interlacing == CM_VIDEO_PROGRESSIVE ? WHOLE_FRAMES : FIELDS_APART;
}

static struct fields fields_for_kernels(const struct stage *stage, const struct job *job)
{
    return stage->recipe.field_mode == FIELD_MODE_APART ? fields_of(job) : WHOLE_FRAMES;
}

static struct frame run_builtin(struct work *work, struct stage *stage, const struct job *job,
                                const struct frame *destination)
{
    struct frame result = {stage->result_form};
    stage->recipe.builtin->run(&(struct builtin_call){work, stage->recipe.values, &stage->format,
                                                      fields_for_kernels(stage, job), &job->frame, &result,
                                                      destination, &stage->scaler});
    for (unsigned i = 0; i < PLANE_COUNT; i++)
        if (!result.planes[i].image)
            result.planes[i] = plane_share(&job->frame.planes[i]);
    frame_repeat_edges(work, &result, &job->frame);
    return result;
}

static const struct frame *or_present(const struct frame *frame, const struct job *job)
{
    return frame_exists(frame) ? frame : &job->frame;
}

static struct frame run_program(struct work *work, struct stage *stage, const struct job *job,
                                const struct job *next, const struct frame *destination)
{
    bool is_rgb = stage->stream_form.model == MODEL_RGB;
    struct scene scene = {
        .frames = {[SOURCE_ORIGINAL] = &job->frame,
                   [SOURCE_PREVIOUS] = or_present(&stage->previous, job),
                   [SOURCE_NEXT] = or_present(next ? &next->frame : NULL, job),
                   [SOURCE_PREVIOUS_RESULT] = or_present(&stage->previous_result, job)},
        .numbers = {[NUMBER_FRAME] = job->number,
                    [NUMBER_FULL_RANGE] =
                        stage->format.full_range || (is_rgb && stage->form.model == MODEL_YUV),
                    [NUMBER_MATRIX] = stage->format.matrix && !is_rgb ? stage->format.matrix : DEFAULT_MATRIX,
                    [NUMBER_BITS] = stage->form.bits,
                    [NUMBER_FIELD_ORDER] = job->interlacing},
        .fields = fields_for_kernels(stage, job),
    };
    for (unsigned i = 0; i < stage->input_count; i++) {
        scene.frames[SOURCE_INPUT + i] = &job->inputs[stage->first_input + i].frame;
        scene.input_alphas[i] = &job->inputs[stage->first_input + i].alpha;
    }
    struct frame result = {stage->result_form};
    program_run(work, &stage->program, &scene, &result, destination);
    return result;
}

/* What the stream's own form cannot hold is dropped at once, so that a chain gives what a pipeline of its
 * filters would. A mere change of packing can wait, as the next stage may undo it. */
static struct form settled_form(const struct stage *stage, const struct job *job)
{
    const struct form *form = &stage->result_form;
    if (stage->is_last)
        return frame_exists(&job->target) ? job->target.form : stage->stream_form;
    bool holds_more = form->samples == SAMPLES_STRETCHED || form->model != stage->stream_form.model ||
                      (form->packing == PACKING_NV12 && !form_fills_nv12(form));
    return holds_more ? stage->stream_form : *form;
}

/* It outlasts the time for which the caller has lent us the frame. */
static void remember(struct work *work, struct frame *memory, const struct job *job, struct form form)
{
    frame_replace(memory, frame_share(&job->frame));
    frame_convert(work, memory, form, fields_of(job), NULL);
    frame_own(work, memory);
}

static void filter(struct work *work, struct stage *stage, struct job *job, const struct job *next)
{
    const struct frame *destination = stage->is_last ? &job->target : NULL;
    struct frame result = stage->recipe.builtin ? run_builtin(work, stage, job, destination)
                                                : run_program(work, stage, job, next, destination);
    if (program_sees(&stage->program, SOURCE_PREVIOUS))
        remember(work, &stage->previous, job, stage->form);

    frame_replace(&job->frame, result);
    if (stage->recipe.field_mode == FIELD_MODE_DEINTERLACE)
        job->interlacing = CM_VIDEO_PROGRESSIVE;
    frame_convert(work, &job->frame, settled_form(stage, job), fields_of(job), destination);
    if (program_sees(&stage->program, SOURCE_PREVIOUS_RESULT))
        remember(work, &stage->previous_result, job, stage->result_form);
}

struct job *stage_filter(struct work *work, struct stage *stage, struct job *job)
{
    if (job)
        frame_convert(work, &job->frame, stage->form, fields_of(job), NULL);
    struct job *due = job, *next = NULL;
    if (stage_looks_ahead(stage)) {
        due = stage->waiting;
        stage->waiting = next = job;
    }
    if (due && work->status == CM_SUCCESS)
        filter(work, stage, due, next);
    return due;
}
