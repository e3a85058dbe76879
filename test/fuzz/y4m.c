#include "cli/y4m.h"
#include "fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* What was read, once written, must read the same again. */
static void check_round_trip(const struct y4m_header *header)
{
    struct error error;
    struct y4m_header again;
    struct cm_video_format format = header->format;
    format.width = 1;
    format.height = 2;
    int fd = memfd_create("y4m", 0);
    if (!y4m_write_header(fd, header, &format, &error) || lseek(fd, 0, SEEK_SET) ||
        !y4m_read_header(fd, &again, &error) || again.format.width != 1 || again.format.height != 2 ||
        strcmp(again.tag, header->tag) != 0)
        abort();
    close(fd);
}

/* With strides of 0, all rows go to the same memory. */
static void read_frames(int fd, const struct cm_video_format *format)
{
    static char row[2 * CM_VIDEO_MAX_SIDE];
    const struct cm_video_frame frame = {.planes = {row, row, row, row}};
    struct error error;
    char line[Y4M_MAX_LINE];
    while (y4m_read_frame_line(fd, line, &error) == Y4M_FRAME &&
           y4m_read_planes(fd, format, &frame, &error)) {
        y4m_frame_interlacing(line);
        y4m_drop_frame_interlacing(line);
        if (strncmp(line, "FRAME", 5) != 0)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    struct y4m_header header;
    int fd = memfd_create("y4m", 0);
    if (pwrite(fd, data, size, 0) != (ssize_t)size)
        abort();
    if (y4m_read_header(fd, &header, &error)) {
        check_round_trip(&header);
        read_frames(fd, &header.format);
    }
    close(fd);
    return 0;
}

void fuzz_seeds(void (*add)(const void *data, size_t size))
{
    static const char *const streams[] = {
        "YUV4MPEG2 W2 H2 F25:1 Ip A1:1 C420jpeg XYSCSS=420JPEG\nFRAME\nYYYYUVFRAME Ibpp\nYYYYUV",
        "YUV4MPEG2 W1 H1 C444p10 XCOLORRANGE=FULL\r\nFRAME\r\nYYUUVV",
    };
    for (size_t i = 0; i < ARRAY_SIZE(streams); i++)
        add(streams[i], strlen(streams[i]));
}
