/* Reads and writes the header lines of a YUV4MPEG2 stream, and maps its colour space tags to layouts of
 * planes. */
#include "cli/y4m.h"

#include "client/value.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *tag, *pixel_format;
    const char *depth_prefix; /* between the tag and a number of bits, where one may follow */
    uint8_t plane_count, shift_x, shift_y;
} layouts[] = {
    {"420jpeg", "yuv420p", NULL, 3, 1, 1},  {"420mpeg2", "yuv420p", NULL, 3, 1, 1},
    {"420paldv", "yuv420p", NULL, 3, 1, 1}, {"420", "yuv420p", "p", 3, 1, 1},
    {"411", "yuv411p", NULL, 3, 2, 0},      {"422", "yuv422p", "p", 3, 1, 0},
    {"444", "yuv444p", "p", 3, 0, 0},       {"444alpha", "yuva444p", NULL, 4, 0, 0},
    {"mono", "gray", "", 1, 0, 0},
};

static bool read_failed(FILE *stream, const char *part, struct error *error)
{
    return ferror(stream) ? error_set(error, "cannot read the input: %s", strerror(errno))
                          : error_set(error, "the input is truncated: it ends inside %s", part);
}

/* `complaint` is the error for a line that does not begin with the keyword. */
static bool read_line(FILE *stream, const char *keyword, const char *complaint,
                      char line[static Y4M_MAX_LINE], struct error *error)
{
    size_t length = 0, keyword_length = strlen(keyword);
    for (int c; (c = getc(stream)) != '\n' || length < keyword_length; line[length++] = (char)c) {
        if (c == EOF)
            return read_failed(stream, "a header", error);
        if (length < keyword_length ? c != keyword[length]
                                    : !c || (length == keyword_length && c != ' ' && c != '\r'))
            return error_set(error, "%s", complaint);
        if (length == Y4M_MAX_LINE - 1)
            return error_set(error, "a y4m header may have %d bytes", Y4M_MAX_LINE - 1);
    }
    line[length - (line[length - 1] == '\r')] = '\0';
    return true;
}

static bool at_end(FILE *stream)
{
    return ungetc(getc(stream), stream) == EOF && !ferror(stream);
}

static bool parse_layout(const char *tag, struct y4m_header *header, struct error *error)
{
    for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
        for (int bits = 8; bits <= (layouts[i].depth_prefix ? 16 : 8); bits++) {
            char depth[12] = "";
            if (bits > 8)
                snprintf(depth, sizeof depth, "%d", bits);
            snprintf(header->tag, sizeof header->tag, "%s%s%s", layouts[i].tag,
                     bits > 8 ? layouts[i].depth_prefix : "", depth);
            if (strcasecmp(tag, header->tag) != 0)
                continue;
            snprintf(header->pixel_format, sizeof header->pixel_format, "%s%s", layouts[i].pixel_format,
                     depth);
            header->picture.format = bits > 8 ? CM_FORMAT_R16 : CM_FORMAT_R8;
            header->picture.spare_bits = bits > 8 ? 16 - bits : 0;
            header->picture.plane_count = layouts[i].plane_count;
            header->picture.shift_x = layouts[i].shift_x;
            header->picture.shift_y = layouts[i].shift_y;
            return true;
        }
    return error_set(
        error, "the y4m pixel format C%.32s is not known: convert it with ffmpeg -pix_fmt yuv420p", tag);
}

static bool parse_field(const char *field, struct y4m_header *header, struct error *error)
{
    if (*field == 'C')
        return parse_layout(field + 1, header, error);
    if (*field == 'W' || *field == 'H') {
        uint64_t side;
        if (!value_parse_count(field + 1, 1, Y4M_MAX_SIDE, &side, error))
            return error_wrap(error, "the y4m %s", *field == 'W' ? "width" : "height");
        *(*field == 'W' ? &header->picture.width : &header->picture.height) = (uint32_t)side;
    }
    header->picture.full_range |= !strcmp(field, "XCOLORRANGE=FULL");
    return true;
}

bool y4m_read_header(FILE *stream, struct y4m_header *header, struct error *error)
{
    *header = (struct y4m_header){0};
    if (at_end(stream))
        return error_set(error,
                         "the input is empty: it should be y4m, which FFmpeg writes with -f yuv4mpegpipe");
    if (!read_line(stream, "YUV4MPEG2", "the input is not y4m, which FFmpeg writes with -f yuv4mpegpipe",
                   header->line, error) ||
        !parse_layout("420jpeg", header, error))
        return false;
    char copy[Y4M_MAX_LINE], *rest = strchrnul(memcpy(copy, header->line, sizeof copy), ' ');
    for (const char *field; (field = strsep(&rest, " "));)
        if (!parse_field(field, header, error))
            return false;
    return (header->picture.width && header->picture.height) ||
           error_set(error, "the y4m header has no %s", header->picture.width ? "height" : "width");
}

static bool flush(FILE *stream, struct error *error)
{
    return (!ferror(stream) && !fflush(stream)) ||
           error_set(error, "cannot write the output: %s", strerror(errno));
}

bool y4m_write_header(FILE *stream, const struct y4m_header *header, uint32_t width, uint32_t height,
                      struct error *error)
{
    for (const char *field = header->line, *end; *field; field = end) {
        end = strchrnul(field + 1, ' ');
        if (*field == ' ' && (field[1] == 'W' || field[1] == 'H'))
            fprintf(stream, " %c%u", field[1], field[1] == 'W' ? width : height);
        else
            fwrite(field, 1, (size_t)(end - field), stream);
    }
    fputc('\n', stream);
    return flush(stream, error);
}

enum y4m_result y4m_read_frame(FILE *stream, char line[static Y4M_MAX_LINE], void *data, size_t size,
                               struct error *error)
{
    if (at_end(stream))
        return Y4M_END;
    bool ok =
        read_line(stream, "FRAME",
                  "it does not begin with FRAME: the data does not have the size that the y4m header says",
                  line, error) &&
        (fread(data, 1, size, stream) == size || read_failed(stream, "a frame", error));
    return ok ? Y4M_FRAME : Y4M_FAILED;
}

bool y4m_write_frame(FILE *stream, const char *line, const void *data, size_t size, struct error *error)
{
    fprintf(stream, "%s\n", line);
    fwrite(data, 1, size, stream);
    return flush(stream, error);
}
