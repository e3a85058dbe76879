/* YUV4MPEG2 streams. */
#pragma once

#include "filter/frame.h"

#define Y4M_MAX_LINE 1024
#define Y4M_MAX_SIDE 16384

struct y4m_header {
    char line[Y4M_MAX_LINE];
    char tag[16];           /* what follows C: "420jpeg" */
    char pixel_format[24];  /* FFmpeg's name for it */
    struct picture picture; /* without memory */
};

enum y4m_result { Y4M_FAILED, Y4M_FRAME, Y4M_END };

bool y4m_read_header(FILE *stream, struct y4m_header *header, struct error *error);

/* Writes the header as it was read, but for the size. */
bool y4m_write_header(FILE *stream, const struct y4m_header *header, uint32_t width, uint32_t height,
                      struct error *error);

/* `line` is the frame's own header. */
enum y4m_result y4m_read_frame(FILE *stream, char line[static Y4M_MAX_LINE], void *data, size_t size,
                               struct error *error);
bool y4m_write_frame(FILE *stream, const char *line, const void *data, size_t size, struct error *error);
