/* Whole-pixel motion search on the VME unit, beside the exhaustive search of FFmpeg's mestimate filter. Both
 * search each 16x16 block of a frame in the frame before and in the frame after. FFmpeg's window must be
 * centred, so it gets 27x27 positions where ours has 28x28.
 *
 * This is a program of its own, so that the main benchmark does not load FFmpeg's libraries. */
#include "bench.h"

#include "support/random.h"

#include <err.h>
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
#include <libavutil/motion_vector.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { WIDTH = 640, HEIGHT = 352, ACROSS = WIDTH / 16, DOWN = HEIGHT / 16, FRAMES = 3 };

static uint8_t frames[FRAMES][HEIGHT][WIDTH];

/* A texture that moves, with noise: FFmpeg stops searching at a perfect match. */
static void paint_frames(void)
{
    enum { STEP_X = 5, STEP_Y = 3 };
    uint64_t noise = 1;
    for (int i = 0; i < FRAMES; i++) {
        for (int y = 0; y < HEIGHT; y++) {
            for (int x = 0; x < WIDTH; x++) {
                uint64_t place = (uint64_t)(y + STEP_Y * i) << 16 | (x + STEP_X * i);
                frames[i][y][x] = random_below(&place, 200) + random_below(&noise, 8);
            }
        }
    }
}

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

struct ours {
    cm_device *device;
    cm_queue *queue;
    cm_kernel *kernel;
    cm_surface *vectors;
};

static void check(cm_status status)
{
    if (status != CM_SUCCESS)
        errx(1, "%s", cm_last_error());
}

/* Both of these return the CPU time. */
static double run_ours(void *context)
{
    const struct ours *ours = context;
    const double start = cpu_ms();
    cm_event *done;
    check(
        cm_queue_launch(ours->queue, ours->kernel, cm_space_params(.width = ACROSS, .height = DOWN), &done));
    check(cm_event_wait(done, CM_FOREVER));
    cm_event_destroy(&done);
    return cpu_ms() - start;
}

static struct ours open_ours(uint32_t jobs)
{
    struct ours ours;
    cm_program *program;
    cm_surface *pictures[FRAMES], *vme;
    check(cm_device_create(cm_device_params(.jobs = jobs, .optimize_first = true), &ours.device));
    check(cm_queue_create(ours.device, &ours.queue));
    check(cm_program_create(ours.device, cm_program_params(.path = KERNEL_PATH), &program));
    check(cm_kernel_create(program, "search", &ours.kernel));
    for (int i = 0; i < FRAMES; i++) {
        check(cm_surface_create(ours.device,
                                cm_surface_params(.width = WIDTH, .height = HEIGHT, .format = CM_FORMAT_A8),
                                &pictures[i]));
        check(cm_surface_write(pictures[i], frames[i], sizeof frames[i], NULL));
    }
    for (int i = 0; i < FRAMES; i += 2) {
        check(cm_surface_create_vme(pictures[1], cm_vme_params(.forward_count = 1, .forward = &pictures[i]),
                                    &vme));
        check(cm_kernel_put_surface(ours.kernel, vme));
    }
    check(cm_surface_create(ours.device,
                            cm_surface_params(.width = 8 * ACROSS, .height = DOWN, .format = CM_FORMAT_A8),
                            &ours.vectors));
    check(cm_kernel_put_surface(ours.kernel, ours.vectors));
    run_ours(&ours);
    return ours;
}

struct theirs {
    AVFilterGraph *graph;
    AVFilterContext *source, *sink;
    AVFrame *frame;
    int64_t count;
};

/* It gives the filter the next of the frames, which then returns the one before. */
static double run_theirs(void *context)
{
    struct theirs *theirs = context;
    AVFrame *frame = theirs->frame;
    av_frame_unref(frame);
    frame->width = WIDTH;
    frame->height = HEIGHT;
    frame->format = AV_PIX_FMT_GRAY8;
    frame->data[0] = frames[theirs->count % FRAMES][0];
    frame->linesize[0] = WIDTH;
    frame->pts = theirs->count++;
    if (av_buffersrc_add_frame_flags(theirs->source, frame, AV_BUFFERSRC_FLAG_KEEP_REF) < 0)
        errx(1, "FFmpeg takes no frame");
    av_frame_unref(frame);
    const double start = cpu_ms();
    if (av_buffersink_get_frame(theirs->sink, frame) < 0 && theirs->count > 1)
        errx(1, "FFmpeg gives no frame");
    return cpu_ms() - start;
}

static struct theirs open_theirs(void)
{
    struct theirs theirs = {avfilter_graph_alloc(), .frame = av_frame_alloc()};
    AVFilterInOut *inputs = NULL, *outputs = NULL;
    char text[160];
    snprintf(text, sizeof text,
             "buffer@in=video_size=%dx%d:pix_fmt=gray:time_base=1/25,mestimate=method=esa:search_param=13,"
             "buffersink@out",
             WIDTH, HEIGHT);
    if (!theirs.graph || !theirs.frame || avfilter_graph_parse2(theirs.graph, text, &inputs, &outputs) < 0 ||
        avfilter_graph_config(theirs.graph, NULL) < 0)
        errx(1, "FFmpeg cannot set up mestimate");
    theirs.source = avfilter_graph_get_filter(theirs.graph, "buffer@in");
    theirs.sink = avfilter_graph_get_filter(theirs.graph, "buffersink@out");
    for (int i = 0; i < FRAMES; i++)
        run_theirs(&theirs);
    return theirs;
}

/* FFmpeg does not look beyond the picture, so the blocks at its edge are left out. */
static void compare(const struct ours *ours, const struct theirs *theirs)
{
    static int16_t vectors[DOWN][ACROSS][2][2];
    check(cm_surface_read(ours->vectors, vectors, sizeof vectors, NULL));
    const AVFrameSideData *data = av_frame_get_side_data(theirs->frame, AV_FRAME_DATA_MOTION_VECTORS);
    if (!data || data->size != 2 * ACROSS * DOWN * sizeof(AVMotionVector))
        errx(1, "FFmpeg gives no vectors");
    for (const AVMotionVector *v = (void *)data->data; (uint8_t *)v < data->data + data->size; v++) {
        int x = v->dst_x / 16, y = v->dst_y / 16;
        const int16_t *found = vectors[y][x][v->source > 0];
        bool is_inside = x && y && x < ACROSS - 1 && y < DOWN - 1;
        if (is_inside && (found[0] != 4 * (v->src_x - v->dst_x) || found[1] != 4 * (v->src_y - v->dst_y)))
            errx(1, "block (%d, %d) has another vector than FFmpeg's", x, y);
    }
}

int main(void)
{
    const uint32_t cores = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN);
    paint_frames();
    struct ours one = open_ours(1), all = open_ours(cores);
    struct theirs theirs = open_theirs();
    compare(&one, &theirs);
    compare(&all, &theirs);

    struct contender contenders[] = {{run_theirs, &theirs}, {run_ours, &one}, {run_ours, &all}};
    bench_race(&(struct bench){.seconds = 1}, contenders, ARRAY_SIZE(contenders));
    printf("%dx%d, median time for a frame, in ms\n%-22s %9s %9s %9s %9s\n", WIDTH, HEIGHT, "", "CPU time",
           "speed-up", "elapsed", "speed-up");
    for (size_t i = 0; i < ARRAY_SIZE(contenders); i++) {
        char name[32] = "mestimate";
        if (i)
            snprintf(name, sizeof name, "libcmrt, %u worker%s", i == 1 ? 1 : cores,
                     i == 1 || cores == 1 ? "" : "s");
        printf("%-22s %9.1f %9.1f %9.1f %9.1f\n", name, contenders[i].device_ms,
               contenders[0].device_ms / contenders[i].device_ms, contenders[i].ms,
               contenders[0].ms / contenders[i].ms);
    }
    av_frame_free(&theirs.frame);
    avfilter_graph_free(&theirs.graph);
    cm_device_destroy(&one.device);
    cm_device_destroy(&all.device);
    return 0;
}
