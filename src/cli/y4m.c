/* The header's fields mean what they do to FFmpeg (libavformat/yuv4mpegdec.c). Mixed interlacing, which
 * FFmpeg refuses, and the siting of 4:2:2 and 4:1:1, which it leaves open, follow the manual page
 * yuv4mpeg(5). */
#include "cli/y4m.h"

#include "util/io.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define INTERLACING_LETTERS "ptbm" /* in the order of enum cm_video_interlacing */
#define ROWS_AT_A_TIME 1024        /* IOV_MAX */

static const struct layout {
    const char *tag, *pixel_format;
    const char *depth_prefix; /* between the tag and a number of bits, where one may follow */
    enum cm_video_layout layout;
    enum cm_video_chroma chroma;
    enum cm_video_siting siting;
} layouts[] = {
    {"420jpeg", "yuv420p"},
    {"420mpeg2", "yuv420p", .siting = CM_VIDEO_SITED_LEFT},
    {"420paldv", "yuv420p", .siting = CM_VIDEO_SITED_TOP_LEFT},
    {"420", "yuv420p", "p"},
    {"411", "yuv411p", NULL, CM_VIDEO_YUV, CM_VIDEO_411, CM_VIDEO_SITED_LEFT},
    {"422", "yuv422p", "p", CM_VIDEO_YUV, CM_VIDEO_422, CM_VIDEO_SITED_LEFT},
    {"444", "yuv444p", "p", CM_VIDEO_YUV, CM_VIDEO_444},
    {"444alpha", "yuva444p", NULL, CM_VIDEO_YUVA, CM_VIDEO_444},
    {"mono", "gray", "", CM_VIDEO_GRAY},
};

/* ---- Lines ---- */

static enum y4m_result read_failed(ssize_t count, const char *part, struct error *error)
{
    return count < 0 ? error_code(error, Y4M_FAILED, "cannot read the input: %s", strerror(errno))
                     : error_code(error, Y4M_FAILED, "the input is truncated: it ends inside %s", part);
}

/* `complaint` is the error for a line that does not begin with the keyword. No byte past the line is read. */
static enum y4m_result read_line(int fd, const char *keyword, const char *complaint,
                                 char line[static Y4M_MAX_LINE], struct error *error)
{
    size_t keyword_length = strlen(keyword);
    ssize_t count = io_read_vectors(fd, &(struct iovec){line, keyword_length + 1}, 1);
    if (!count)
        return Y4M_END;
    size_t length = (size_t)MAX(count, 0);
    if (memcmp(line, keyword, MIN(length, keyword_length)) != 0 ||
        (length > keyword_length && !strchr(" \r\n", line[keyword_length])))
        return error_code(error, Y4M_FAILED, "%s", complaint);
    if (length <= keyword_length)
        return read_failed(count, "a header", error);

    for (; line[length - 1] != '\n'; length++) {
        if (!line[length - 1])
            return error_code(error, Y4M_FAILED, "%s", complaint);
        if (length == Y4M_MAX_LINE)
            return error_code(error, Y4M_FAILED, "a y4m header may have %d bytes", Y4M_MAX_LINE - 1);
        if ((count = io_read_some(fd, &line[length], 1)) <= 0)
            return read_failed(count, "a header", error);
    }
    line[length - 1 - (line[length - 2] == '\r')] = '\0';
    return Y4M_FRAME;
}

static bool write_failed(struct error *error)
{
    return error_set(error, "cannot write the output: %s", strerror(errno));
}

/* ---- The stream's header ---- */

/* The longest tag with which the text begins counts. */
static bool parse_layout(const char *text, struct y4m_header *header)
{
    size_t longest = 0;
    for (const struct layout *layout = layouts; layout < layouts + ARRAY_SIZE(layouts); layout++)
        for (uint32_t bits = 8; bits <= (layout->depth_prefix ? 16 : 8); bits++) {
            char depth[12] = "", tag[sizeof header->tag];
            if (bits > 8)
                snprintf(depth, sizeof depth, "%u", bits);
            snprintf(tag, sizeof tag, "%s%s%s", layout->tag, bits > 8 ? layout->depth_prefix : "", depth);
            if (strlen(tag) <= longest || strncasecmp(text, tag, strlen(tag)) != 0)
                continue;
            longest = strlen(tag);
            memcpy(header->tag, tag, sizeof tag);
            snprintf(header->pixel_format, sizeof header->pixel_format, "%s%s", layout->pixel_format, depth);
            header->format.layout = layout->layout;
            header->format.chroma = layout->chroma;
            header->format.siting = layout->siting;
            header->format.bits = bits;
        }
    return longest > 0;
}

static bool parse_side(const char *text, const char *name, uint32_t *side, struct error *error)
{
    long number = strtol(text, NULL, 10);
    *side = (uint32_t)number;
    return (number >= 1 && number <= CM_VIDEO_MAX_SIDE) ||
           error_set(error, "the y4m %s: \"%.32s\" is not a whole number from 1 to %d", name, text,
                     CM_VIDEO_MAX_SIDE);
}

static void parse_aspect(const char *text, struct cm_video_format *format)
{
    char *end;
    long num = strtol(text, &end, 10), den = *end == ':' ? strtol(end + 1, NULL, 10) : 0;
    bool is_known = MIN(num, den) > 0 && MAX(num, den) <= INT32_MAX;
    format->aspect_num = is_known ? (uint32_t)num : 0;
    format->aspect_den = is_known ? (uint32_t)den : 0;
}

static bool parse_interlacing(char letter, struct cm_video_format *format, struct error *error)
{
    const char *letters = INTERLACING_LETTERS, *found = letter ? strchr(letters, letter) : NULL;
    format->interlacing = found ? (enum cm_video_interlacing)(found - letters) : CM_VIDEO_PROGRESSIVE;
    return found || letter == '?' || error_set(error, "the y4m interlacing must be Ip, It, Ib, Im or I?");
}

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static bool parse_field(const char *field, struct y4m_header *header, bool *has_layout, struct error *error)
{
    struct cm_video_format *format = &header->format;
    switch (*field) {
    case 'W': return parse_side(field + 1, "width", &format->width, error);
    case 'H': return parse_side(field + 1, "height", &format->height, error);
    case 'I': return parse_interlacing(field[1], format, error);
    case 'A': parse_aspect(field + 1, format); return true;
    case 'C':
        *has_layout = true;
        return parse_layout(field + 1, header) ||
               error_set(error,
                         "the y4m pixel format %.32s is not known: convert it with ffmpeg -pix_fmt yuv420p",
                         field);
    default: break;
    }
    if (after(field, "XYSCSS=") && !*has_layout) /* the older name of C */
        parse_layout(after(field, "XYSCSS="), header);
    if (after(field, "XCOLORRANGE=FULL") || after(field, "XCOLORRANGE=LIMITED"))
        format->full_range = after(field, "XCOLORRANGE=FULL");
    return true;
}

bool y4m_read_header(int fd, struct y4m_header *header, struct error *error)
{
    *header = (struct y4m_header){.format.struct_size = sizeof header->format};
    enum y4m_result result =
        read_line(fd, "YUV4MPEG2", "the input is not y4m, which FFmpeg writes with -f yuv4mpegpipe",
                  header->line, error);
    if (result != Y4M_FRAME)
        return result == Y4M_END &&
               error_set(error,
                         "the input is empty: it should be y4m, which FFmpeg writes with -f yuv4mpegpipe");

    parse_layout("420jpeg", header);
    bool has_layout = false;
    char copy[Y4M_MAX_LINE], *rest = strchrnul(memcpy(copy, header->line, sizeof copy), ' ');
    for (const char *field; (field = strsep(&rest, " "));)
        if (!parse_field(field, header, &has_layout, error))
            return false;
    return (header->format.width && header->format.height) ||
           error_set(error, "the y4m header has no %s", header->format.width ? "height" : "width");
}

/* Returns false for a field that stays as it is. */
static bool write_new_field(FILE *stream, char letter, const struct cm_video_format *old,
                            const struct cm_video_format *format)
{
    if (letter == 'W' || letter == 'H')
        fprintf(stream, " %c%u", letter, letter == 'W' ? format->width : format->height);
    else if (letter == 'I' && format->interlacing != old->interlacing)
        fprintf(stream, " I%c", INTERLACING_LETTERS[format->interlacing]);
    else if (letter == 'A' &&
             (format->aspect_num != old->aspect_num || format->aspect_den != old->aspect_den))
        fprintf(stream, " A%u:%u", format->aspect_num, format->aspect_den);
    else
        return false;
    return true;
}

bool y4m_write_header(int fd, const struct y4m_header *header, const struct cm_video_format *format,
                      struct error *error)
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return write_failed(error);
    for (const char *field = header->line, *end; *field; field = end) {
        end = strchrnul(field + 1, ' ');
        if (*field != ' ' || !write_new_field(stream, field[1], &header->format, format))
            fwrite(field, 1, (size_t)(end - field), stream);
    }
    fputc('\n', stream);
    bool ok = (!fclose(stream) && io_write_all(fd, text, size)) || write_failed(error);
    free(text);
    return ok;
}

/* ---- Frames ---- */

enum y4m_result y4m_read_frame_line(int fd, char line[static Y4M_MAX_LINE], struct error *error)
{
    return read_line(fd, "FRAME",
                     "it does not begin with FRAME: the data does not have the size that the y4m header says",
                     line, error);
}

/* Rows that are to be moved by one system call. Those that follow each other in memory take one vector. */
struct batch {
    int fd;
    ssize_t (*move)(int fd, struct iovec *vectors, int count);
    struct iovec vectors[ROWS_AT_A_TIME];
    int count;
    size_t bytes;
    ssize_t moved; /* by the last call */
};

static bool flush(struct batch *batch)
{
    batch->moved = batch->move(batch->fd, batch->vectors, batch->count);
    bool ok = batch->moved == (ssize_t)batch->bytes;
    batch->count = 0;
    batch->bytes = 0;
    return ok;
}

static bool add(struct batch *batch, const void *data, size_t size)
{
    struct iovec *last = batch->count ? &batch->vectors[batch->count - 1] : NULL;
    if (last && (char *)last->iov_base + last->iov_len == data)
        last->iov_len += size;
    else
        batch->vectors[batch->count++] = (struct iovec){(void *)data, size};
    batch->bytes += size;
    return batch->count < ROWS_AT_A_TIME || flush(batch);
}

static bool move_planes(struct batch *batch, const struct cm_video_format *format,
                        const struct cm_video_frame *frame)
{
    size_t row_bytes;
    uint32_t rows;
    for (uint32_t i = 0; cm_video_get_plane(format, i, &row_bytes, &rows) == CM_SUCCESS; i++)
        for (size_t y = 0; y < rows; y++)
            if (!add(batch, (char *)frame->planes[i] + y * frame->strides[i], row_bytes))
                return false;
    return flush(batch);
}

bool y4m_read_planes(int fd, const struct cm_video_format *format, const struct cm_video_frame *frame,
                     struct error *error)
{
    struct batch batch = {fd, io_read_vectors};
    return move_planes(&batch, format, frame) || read_failed(batch.moved, "a frame", error);
}

bool y4m_write_frame(int fd, const char *line, const struct cm_video_format *format,
                     const struct cm_video_frame *frame, struct error *error)
{
    struct batch batch = {fd, io_write_vectors};
    return (add(&batch, line, strlen(line)) && add(&batch, "\n", 1) && move_planes(&batch, format, frame)) ||
           write_failed(error);
}

/* The field is I and three letters: how the frame is shown, whether its fields were sampled at different
 * times, and the same for its chroma. */
enum cm_video_interlacing y4m_frame_interlacing(const char *line)
{
    const char *field = strstr(line, " I");
    if (!field || !field[2] || field[3] != 'i')
        return CM_VIDEO_PROGRESSIVE;
    return field[2] == 'b' || field[2] == 'B' ? CM_VIDEO_BOTTOM_FIRST : CM_VIDEO_TOP_FIRST;
}

void y4m_drop_frame_interlacing(char *line)
{
    char *field = strstr(line, " I");
    if (field) {
        const char *rest = strchrnul(field + 1, ' ');
        memmove(field, rest, strlen(rest) + 1);
    }
}
