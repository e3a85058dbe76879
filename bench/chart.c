/* Draws speeds as bars, each relative to the fastest of its row. */
#include "bench.h"

#include <err.h>

enum { WIDTH = 720, LABELS = 130, LONGEST = 500, TOP = 64, BAR = 13, GAP = 12 };

static const char *const colors[1 + MAX_PEERS] = {"#0b6bcb", "#e69f00", "#8c959f", "#009e73"};

static void draw_bar(FILE *svg, unsigned contender, int x, int y, double length)
{
    fprintf(svg, "<rect x='%d' y='%d' width='%.1f' height='%d' fill='%s'/>\n", x, y, length, BAR - 2,
            colors[contender]);
}

static void draw_row(FILE *svg, const struct chart_row *row, unsigned bars, int y)
{
    double fastest = row->ms[0];
    for (unsigned i = 1; i < bars; i++)
        fastest = MIN(fastest, row->ms[i]);
    fprintf(svg, "<text x='%d' y='%d' text-anchor='end'>%s</text>\n", LABELS - 8, y + (int)bars * BAR / 2 + 3,
            row->kernel);
    for (unsigned i = 0; i < bars; i++, y += BAR) {
        double length = LONGEST * fastest / row->ms[i];
        draw_bar(svg, i, LABELS, y, length);
        fprintf(svg, "<text x='%.1f' y='%d' font-size='11'>%.3g ms</text>\n", LABELS + length + 5,
                y + BAR - 3, row->ms[i]);
    }
}

void chart_write(const struct bench *bench, const struct chart_row rows[], unsigned count)
{
    FILE *svg = fopen(bench->chart_path, "w");
    if (!svg)
        err(1, "%s", bench->chart_path);
    unsigned bars = 1 + bench->peer_count;
    int row_height = (int)bars * BAR + GAP;
    fprintf(svg,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' "
            "font-size='13'>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n"
            "<text x='%d' y='22' font-size='15'>Speed on the same OpenCL source at %ux%u (longer is "
            "faster)</text>\n",
            WIDTH, TOP + (int)count * row_height, LABELS, bench->width, bench->height);
    for (unsigned i = 0; i < bars; i++) {
        draw_bar(svg, i, LABELS + 110 * (int)i, 35, BAR);
        fprintf(svg, "<text x='%u' y='45'>%s</text>\n", LABELS + 110 * i + BAR + 5,
                (i ? bench->peers[i - 1] : bench->ours)->name);
    }
    for (unsigned i = 0; i < count; i++)
        draw_row(svg, &rows[i], bars, TOP + (int)i * row_height);
    fputs("</svg>\n", svg);
    if (fclose(svg))
        err(1, "%s", bench->chart_path);
}
