#include "cli/y4m.h"
#include "fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

/* What was read, once written, must read the same again. */
static void check_round_trip(const struct y4m_header *header)
{
    struct error error;
    struct y4m_header again;
    char text[2 * Y4M_MAX_LINE];
    FILE *stream = fmemopen(text, sizeof text, "w+");
    if (!y4m_write_header(stream, header, 1, 2, &error) || fseek(stream, 0, SEEK_SET) ||
        !y4m_read_header(stream, &again, &error) || again.picture.width != 1 || again.picture.height != 2 ||
        strcmp(again.tag, header->tag) != 0)
        abort();
    fclose(stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    struct y4m_header header;
    FILE *stream = fmemopen((void *)data, size, "r");
    if (y4m_read_header(stream, &header, &error)) {
        check_round_trip(&header);
        size_t frame_bytes = MIN(picture_pack(&header.picture, NULL), size);
        char line[Y4M_MAX_LINE], *frame = malloc(frame_bytes);
        while (y4m_read_frame(stream, line, frame, frame_bytes, &error) == Y4M_FRAME)
            if (strncmp(line, "FRAME", 5) != 0)
                abort();
        free(frame);
    }
    fclose(stream);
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
