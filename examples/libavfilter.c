/* Inverts the luma of AV_PIX_FMT_VAAPI frames where they lie, and writes the result as raw NV12.
 *
 *     cc libavfilter.c -o invert $(pkg-config --cflags --libs libcmrt libavfilter libavutil)
 *     ./invert movie=in.mp4 > out.nv12          on an Intel GPU
 *     cmrt node -- ./invert movie=in.mp4 > out.nv12      anywhere
 */
#include <cm_rt.h>
#include <libavfilter/avfilter.h>
#include <libavfilter/buffersink.h>
#include <libavutil/avstring.h>
#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_vaapi.h>
#include <stdlib.h>

static const char source[] =
    "kernel void invert(read_only image2d_t in, write_only image2d_t out, int is_luma)\n"
    "{\n"
    "    int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "    float4 pixel = read_imagef(in, at);\n"
    "    if (all(at < get_image_dim(out)))\n"
    "        write_imagef(out, at, is_luma ? 1 - pixel : pixel);\n"
    "}\n";

static void cm(cm_status status)
{
    if (status != CM_SUCCESS) {
        fprintf(stderr, "libcmrt: %s\n", cm_last_error());
        exit(1);
    }
}

static void av(int result)
{
    if (result < 0) {
        fprintf(stderr, "FFmpeg: %s\n", av_err2str(result));
        exit(1);
    }
}

/* Returns the sink of a graph that uploads what the filters of `input` give. */
static AVFilterContext *build_graph(AVFilterGraph *graph, const char *input, AVBufferRef *gpu)
{
    char *description = av_asprintf("%s,format=nv12", input);
    AVFilterInOut *inputs, *outputs;
    av(description ? 0 : AVERROR(ENOMEM));
    av(avfilter_graph_parse2(graph, description, &inputs, &outputs));
    av_free(description);

    /* hwupload needs its device before it is initialised, so it cannot be part of the description. */
    AVFilterContext *upload = avfilter_graph_alloc_filter(graph, avfilter_get_by_name("hwupload"), "up"),
                    *sink;
    av(upload ? 0 : AVERROR(ENOMEM));
    upload->hw_device_ctx = av_buffer_ref(gpu);
    av(avfilter_init_str(upload, NULL));
    av(avfilter_graph_create_filter(&sink, avfilter_get_by_name("buffersink"), "out", NULL, NULL, graph));

    av(avfilter_link(outputs->filter_ctx, (unsigned)outputs->pad_idx, upload, 0));
    av(avfilter_link(upload, 0, sink, 0));
    avfilter_inout_free(&inputs);
    avfilter_inout_free(&outputs);
    av(avfilter_graph_config(graph, NULL));
    return sink;
}

/* Nothing here waits. The task starts after the driver's work on `in`, and the driver's work on `out` after
 * it. */
static void filter(cm_device *device, cm_queue *queue, cm_kernel *kernel, const AVFrame *in,
                   const AVFrame *out)
{
    cm_surface *from, *to;
    cm(cm_surface_import_va(device, NULL, (VASurfaceID)(uintptr_t)in->data[3], &from));
    cm(cm_surface_import_va(device, NULL, (VASurfaceID)(uintptr_t)out->data[3], &to));
    for (uint32_t plane = 1; plane <= 2; plane++) {
        int32_t is_luma = plane == 1;
        uint32_t width = ((uint32_t)in->width + plane - 1) / plane,
                 height = ((uint32_t)in->height + plane - 1) / plane;
        cm(cm_surface_set_view(from, cm_view_params(.plane = plane)));
        cm(cm_surface_set_view(to, cm_view_params(.plane = plane)));
        cm(cm_kernel_set_surface(kernel, 0, from));
        cm(cm_kernel_set_surface(kernel, 1, to));
        cm(cm_kernel_set_arg(kernel, 2, sizeof is_luma, &is_luma));
        cm(cm_queue_launch(
            queue, kernel,
            cm_space_params(.groups = {(width + 31) / 32, (height + 7) / 8}, .group_size = {32, 8}), NULL));
    }
    cm(cm_surface_destroy(&from));
    cm(cm_surface_destroy(&to));
}

static void download_and_write(const AVFrame *frame, AVFrame *host)
{
    av(av_hwframe_transfer_data(host, frame, 0));
    for (int plane = 0; plane < 2; plane++)
        for (int row = 0; row < (host->height + plane) >> plane; row++)
            fwrite(host->data[plane] + row * host->linesize[plane], 1, (host->width + plane) & ~plane,
                   stdout);
    av_frame_unref(host);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s SOURCE_FILTERS > out.nv12\n", argv[0]);
        return 2;
    }
    AVFilterGraph *graph = avfilter_graph_alloc();
    AVFrame *in = av_frame_alloc(), *out = av_frame_alloc(), *host = av_frame_alloc();
    AVBufferRef *gpu;
    av(graph && in && out && host ? 0 : AVERROR(ENOMEM));
    av(av_hwdevice_ctx_create(&gpu, AV_HWDEVICE_TYPE_VAAPI, NULL, NULL, 0));
    AVFilterContext *sink = build_graph(graph, argv[1], gpu);

    const AVVAAPIDeviceContext *va = ((AVHWDeviceContext *)gpu->data)->hwctx;
    cm_device *device;
    cm_queue *queue;
    cm_program *program;
    cm_kernel *kernel;
    cm(cm_device_create(cm_device_params(.va_display = va->display), &device));
    cm(cm_queue_create(device, &queue));
    cm(cm_program_create(device, cm_program_params(.source = source), &program));
    cm(cm_kernel_create(program, "invert", &kernel));

    int result;
    while ((result = av_buffersink_get_frame(sink, in)) >= 0) {
        av(av_hwframe_get_buffer(in->hw_frames_ctx, out, 0));
        filter(device, queue, kernel, in, out);
        download_and_write(out, host);
        av_frame_unref(in);
        av_frame_unref(out);
    }
    av(result == AVERROR_EOF ? 0 : result);

    struct cm_device_stats stats = {.struct_size = sizeof stats};
    cm(cm_queue_finish(queue, CM_FOREVER));
    cm(cm_device_get_stats(device, &stats));
    fprintf(stderr, "%d tasks, %d copies\n", (int)stats.tasks_submitted, (int)stats.copies);

    cm(cm_device_destroy(&device)); /* before its display */
    av_frame_free(&in);
    av_frame_free(&out);
    av_frame_free(&host);
    avfilter_graph_free(&graph);
    av_buffer_unref(&gpu);
    return fflush(stdout) || ferror(stdout);
}
