/* The commands that the manual shows do work. A page may assume a video named in.mp4. */
#include "support/corpus.h"
#include "support/engines.h"
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"

static const struct page {
    const char *name;
    const char *check; /* of what its commands leave behind */
    bool needs_jit, needs_cm;
} pages[] = {
    {"checker.md", "grep -q 'histogram.cl:3.*race' log; grep -qx 'status 1' log"},
    {"cli.md", "test $(stat -c %s out.nv12) = 86400 && ! cmp -s in.nv12 out.nv12 && test \"$(xargs < "
               "ramp.txt)\" = '0 -3 -6 -9'"},
    {"cm-building.md", "test \"$(xargs < squares.txt)\" = '1 4 9 16'; grep -q spir64 compile_*",
     .needs_cm = true},
    {"cm-tutorial.md", "test \"$(xargs < counts.txt)\" = '1024 40'; frames sharp.mp4; test -s sharpen.isa",
     .needs_cm = true},
    {"debugging.md",
     "grep -q 'smooth.cl:8.*race' findings.txt; grep -q '^smooth.cl:12' watch.txt; grep -q smooth.cl:10 "
     "profile.txt;"
     "rows='0 1 0 0 2 0 0 1 0'; psnr() { ffmpeg -i in.y4m -i $1 -f null - -filter_complex "
     "\"[0]convolution=$rows:$rows:$rows:$rows:0.25:0.25:0.25[c];[c][1]psnr\" 2>&1 | grep -oP "
     "'average:\\K\\d+'; };"
     "test $(psnr first.y4m) -lt 25; test $(psnr second.y4m) -lt 25; test $(psnr third.y4m) -gt 45"},
    {"filters.md", "for f in gamma wave small; do frames $f.mp4; done"},
    {"filter-kernels.md",
     "for f in top-field temporal gaussian equalized graded overlaid progressive; do frames $f.y4m; done",
     .needs_cm = true},
    {"ffmpeg.md", "for f in denoised sharp inverted narrow; do frames $f.mp4; done"},
    {"gstreamer.md", "test $(cat blurred.yuv denoised.nv12 | wc -c) = $((8 * 320 * 240 * 3 / 2))"},
    {"looking-inside.md", "grep -q 'write.*argument out' powers.asm; grep -q '(2.25) to offset 8' watch.txt;"
                          "grep -q ' 128  powers.cl:7' profile.txt"},
    {"reports.md",
     "grep -qx 'status 1' log; test \"$(cat summary.txt)\" = 'gradient.cl:4: out-of-bounds, 2 times'"},
    {"walkthrough.md",
     "test $(od -An -v -tu1 -w1 out | grep -cw 40) = 256; grep -q EOT brighten.asm;"
     "grep -q 'define.*@speculative' cpu.built.ll; grep -q '<run_threads>:' brighten.s;"
     "grep -q 'CUDA threads for each Gen thread: 8' brighten.ptx",
     .needs_jit = true},
};

static void the_commands_work(void **state)
{
    const struct page *page = *state;
    if (page->needs_jit) {
        require_jit();
        shell_require("objdump");
    }
    if (page->needs_cm)
        shell_require_cm_compiler();
    corpus_require();
    shell_require("ffmpeg");
    shell_require_compiler();
    shell("frames() { test $(ffprobe -v error -count_frames -show_entries stream=nb_read_frames -of csv=p=0 "
          "$1) = 4; };"
          "mkdir %s; cd %s; ffmpeg -v error -f lavfi -i testsrc2=s=320x180 -frames 4 in.mp4;"
          "cp '" SOURCE_DIR "'/examples/filters/* .;"
          "'" SOURCE_DIR "/test/docs/run-page' '" SOURCE_DIR
          "/docs/%s' > log 2>&1 || { tail -5 log >&2; exit 1; };"
          "if grep 'cmrt (frei0r)' log >&2; then exit 1; fi; %s",
          page->name, page->name, page->name, page->check);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    struct CMUnitTest tests[ARRAY_SIZE(pages)];
    for (size_t i = 0; i < ARRAY_SIZE(pages); i++)
        tests[i] = (struct CMUnitTest){pages[i].name, the_commands_work, .initial_state = (void *)&pages[i]};
    shell_allow_foreign_hosts();
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
