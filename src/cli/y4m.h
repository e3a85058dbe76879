/* YUV4MPEG2 streams. They are read and written without a buffer, so that the rows go straight to and from the
 * device's memory. */
#pragma once

#include "cm_video.h"
#include "util/error.h"

#define Y4M_MAX_LINE 1024

struct y4m_header {
    char line[Y4M_MAX_LINE];
    char tag[16];          /* what follows C: "420jpeg" */
    char pixel_format[24]; /* FFmpeg's name for it */
    struct cm_video_format format;
};

enum y4m_result { Y4M_FAILED, Y4M_FRAME, Y4M_END };

bool y4m_read_header(int fd, struct y4m_header *header, struct error *error);

/* Writes the header as it was read, but for what differs in `format`. */
bool y4m_write_header(int fd, const struct y4m_header *header, const struct cm_video_format *format,
                      struct error *error);

/* A frame is a line of its own, and its planes. */
enum y4m_result y4m_read_frame_line(int fd, char line[static Y4M_MAX_LINE], struct error *error);
bool y4m_read_planes(int fd, const struct cm_video_format *format, const struct cm_video_frame *frame,
                     struct error *error);
bool y4m_write_frame(int fd, const char *line, const struct cm_video_format *format,
                     const struct cm_video_frame *frame, struct error *error);

/* What such a line says, in a mixed stream. The second function removes that from it. */
enum cm_video_interlacing y4m_frame_interlacing(const char *line);
void y4m_drop_frame_interlacing(char *line);
