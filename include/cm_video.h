/* libcmrt-video runs video filters on a device of libcmrt: the built-in ones, or your own CM or OpenCL
 * kernels. It is what `cmrt filter` and the plugins are made of. The manual's page on filters describes the
 * filters, their settings, and what a kernel's arguments get.
 *
 *     cm_video_create(cm_video_params(.stages = cm_video_stage(.program = "denoise")), &video);
 *     cm_video_start(video, cm_video_format(.width = 1920, .height = 1080), NULL);
 *     for each frame:
 *         cm_video_send(video, &frame, NULL);
 *         while (cm_video_ready(video))
 *             cm_video_receive(video, &result);
 *     cm_video_end(video);     and receive what is left
 *
 * Errors and structs follow cm_rt.h. Unlike its handles, a cm_video is a true pointer, and must not be used
 * once it is destroyed. One thread may send while another receives. After a failure to send or receive, the
 * filter is only good for cm_video_destroy().
 */
#ifndef CM_VIDEO_H
#define CM_VIDEO_H

#include "cm_rt.h"

#ifdef __cplusplus
extern "C" {
#else
#define cm_video_format(...) CM_PARAMS(cm_video_format, __VA_ARGS__)
#define cm_video_frame(...) CM_PARAMS(cm_video_frame, __VA_ARGS__)
#define cm_video_stage(...) CM_PARAMS(cm_video_stage, __VA_ARGS__)
#define cm_video_params(...) CM_PARAMS(cm_video_params, __VA_ARGS__)
#endif

typedef struct cm_video cm_video; /* a chain of filters, and the frames that are on their way through it */

/* ---- Formats and frames ---- */

#define CM_VIDEO_MAX_PLANES 4
#define CM_VIDEO_MAX_SIDE 16384

enum cm_video_layout {
    CM_VIDEO_YUV,        /* three planes */
    CM_VIDEO_YUVA,       /* and a fourth of alpha */
    CM_VIDEO_SEMIPLANAR, /* Y, and a plane in which U and V alternate, as in NV12 and P010 */
    CM_VIDEO_GRAY,
    CM_VIDEO_RGBA, /* one plane, with the bytes in this order */
    CM_VIDEO_BGRA
};

enum cm_video_chroma { CM_VIDEO_420, CM_VIDEO_422, CM_VIDEO_444, CM_VIDEO_411 };

/* Where a chroma sample lies among the luma samples that it serves. H.264 and MPEG-2 have it left. */
enum cm_video_siting { CM_VIDEO_SITED_CENTER, CM_VIDEO_SITED_LEFT, CM_VIDEO_SITED_TOP_LEFT };

enum cm_video_interlacing {
    CM_VIDEO_PROGRESSIVE,
    CM_VIDEO_TOP_FIRST,
    CM_VIDEO_BOTTOM_FIRST,
    CM_VIDEO_MIXED /* of a stream: each frame says which of the others it is */
};

/* All zeros but the size is progressive 8-bit planar 4:2:0 of limited range. */
struct cm_video_format {
    size_t struct_size;
    uint32_t width, height;
    enum cm_video_layout layout;
    enum cm_video_chroma chroma;
    uint32_t bits;  /* 8 to 16. Above 8 a sample takes two bytes, and RGB cannot */
    bool high_bits; /* such a sample lies in the upper bits, as in P010 */
    bool full_range;
    enum cm_video_siting siting;
    enum cm_video_interlacing interlacing;
    uint32_t matrix;                 /* 601, 709 or 2020; 0 if it is not known */
    uint32_t aspect_num, aspect_den; /* a pixel's width and height; 0 if they are not known */
};

/* The size of a plane, counted from 0, without padding. Returns CM_INVALID_ARG_INDEX past the last one. */
CM_API cm_status cm_video_get_plane(const struct cm_video_format *format, uint32_t plane, size_t *row_bytes,
                                    uint32_t *rows);

/* Set either `planes` and `strides`, or `surface`. */
struct cm_video_frame {
    size_t struct_size;
    void *planes[CM_VIDEO_MAX_PLANES];
    size_t strides[CM_VIDEO_MAX_PLANES]; /* in bytes */
    /* A linear or tiled NV12, P010, RGBA or BGRA surface of the filter's device, such as
     * cm_surface_import_va() and cm_surface_import_dmabuf() give. The frame is its top left part. It stays
     * the caller's, who must leave it alone until the frame's result has been received. */
    cm_surface *surface;
    enum cm_video_interlacing interlacing; /* counts only in a CM_VIDEO_MIXED stream */
    void *loan;                            /* set while the planes are the library's own memory */
};

/* ---- Creating a filter ---- */

/* One filter of a chain. Each list may be NULL, and else ends with NULL. */
struct cm_video_stage {
    size_t struct_size;
    const char *program;        /* a built-in filter's name, or the path of source or of a binary */
    const char *options;        /* the compiler's */
    const char *const *kernels; /* the passes, each as "NAME[,OPTION=VALUE...]"; by default the only kernel */
    const char *const *settings; /* each as "NAME=VALUE" */
    const char *const *inputs;   /* the names of the image arguments that get a stream of their own */
};

struct cm_video_params {
    size_t struct_size;
    const struct cm_video_stage *stages; /* an array; the first one's struct_size is that of all */
    uint32_t stage_count;                /* 1 by default, and at most 64 */
    cm_device *device;                   /* to use, and not to destroy. Without it, the filter creates one: */
    const struct cm_device_params *device_params;
    FILE *build_log; /* gets the compilers' messages */
};

/* Returns CM_INVALID_ARG_VALUE for a mistake that shows without any program being read, such as the name of a
 * built-in filter that does not exist, or a setting that it cannot take. */
CM_API cm_status cm_video_create(const struct cm_video_params *params, cm_video **video);
CM_API cm_status cm_video_destroy(cm_video **video);

/* The format that such a filter would make of `input`. It needs no device, and reads no program. */
CM_API cm_status cm_video_describe(const struct cm_video_params *params, const struct cm_video_format *input,
                                   struct cm_video_format *output);

/* Whether a stage's `program` names a built-in filter, rather than a file. */
CM_API bool cm_video_is_builtin(const char *program);

struct cm_video_info {
    size_t struct_size;
    cm_device *device;
    /* The frames that must follow one before its result is ready, for kernels that take `next`. */
    uint32_t delay;
    bool needs_8_bit_420; /* a CM kernel takes whole NV12 frames; RGB will do too */
    /* The frames that have so far come from the host's memory, and gone back to it. */
    uint64_t uploads, downloads;
};

CM_API cm_status cm_video_get_info(cm_video *video, struct cm_video_info *info);

/* ---- Filtering ---- */

/* Gives the format of a further input, before cm_video_start(). They are numbered from 0, through all stages.
 */
CM_API cm_status cm_video_start_input(cm_video *video, uint32_t input, const struct cm_video_format *format);

/* Gives the format of the frames, once. `output` may be NULL. Returns CM_SURFACE_FORMAT_NOT_SUPPORTED if a
 * stage cannot take it; another may then be tried. */
CM_API cm_status cm_video_start(cm_video *video, const struct cm_video_format *input,
                                struct cm_video_format *output);

/* Copies a frame of a further input. It accompanies each frame that is sent from now on, until another
 * replaces it. */
CM_API cm_status cm_video_send_input(cm_video *video, uint32_t input, const struct cm_video_frame *frame);

/* Points `frame` at the device's memory. Fill that and send it, and nothing is copied. */
CM_API cm_status cm_video_borrow(cm_video *video, struct cm_video_frame *frame);

/* Starts to filter a frame. It waits only for the kernels of a program's first frame, so that one that hangs
 * is not enqueued again. The caller's planes are copied, and borrowed ones taken back. The result goes to the
 * surface `target` if there is one, which is as a frame's `surface`. A frame takes memory until its result is
 * received; two or three on their way keep the device busy. */
CM_API cm_status cm_video_send(cm_video *video, struct cm_video_frame *frame, cm_surface *target);

/* Says that no frame follows, which makes the remaining results ready. If a table has an out= file, this
 * waits for the kernels and writes it. */
CM_API cm_status cm_video_end(cm_video *video);

/* How many results can be received without another frame being sent. */
CM_API uint32_t cm_video_ready(cm_video *video);

/* Waits for the oldest result. Unless that went to a target, it is copied to the planes of `frame`; or if
 * they are NULL, it is lent until cm_video_give_back(). */
CM_API cm_status cm_video_receive(cm_video *video, struct cm_video_frame *frame);

/* Returns a lent result, or a borrowed frame that will not be sent, and clears its planes. */
CM_API cm_status cm_video_give_back(cm_video *video, struct cm_video_frame *frame);

#ifdef __cplusplus
}
#endif

#endif
