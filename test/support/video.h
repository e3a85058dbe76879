/* Shell functions for tests of video filters, to be put in front of a command line. */
#pragma once

/*   clip SIZE FORMAT [FILTER]   three frames of y4m on standard output
 *   through FILTER              y4m through one of FFmpeg's filters
 *   psnr A B                    of two y4m files, in whole dB; 999 if they are equal */
#define VIDEO                                                                                            \
    "ff() { ffmpeg -nostdin -v error \"$@\"; };"                                                         \
    "y4m() { ff \"$@\" -strict -1 -f yuv4mpegpipe -; };"                                                 \
    "clip() { y4m -f lavfi -i testsrc2=s=160x90,scale=$1:flags=bicubic,format=$2${3:+,$3} -frames 3; };" \
    "through() { y4m -i - -vf \"$1\"; };"                                                                \
    "psnr() { ffmpeg -nostdin -i \"$1\" -i \"$2\" -lavfi psnr -f null - 2>&1 |"                          \
    "  sed -n 's/average:inf/average:999/; s/.*average:\\([0-9]*\\).*/\\1/p'; };"

#define assert_psnr_at_least(least, ...) \
    assert_in_range(strtol(shell(VIDEO __VA_ARGS__), NULL, 10), least, 999)
