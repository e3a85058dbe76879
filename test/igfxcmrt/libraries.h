/* Running a program on Intel's libigfxcmrt or on the stand-in, and making sure which of them it has loaded.
 */
#pragma once

#include "support/node.h"

#define INTELS_LIBRARY SYSTEM_LIBRARIES "/libigfxcmrt.so.7"
#define OUR_LIBRARY STAND_IN_DIR "/libigfxcmrt.so.7"
#define MEDIA_DRIVER SYSTEM_LIBRARIES "/dri/iHD_drv_video.so"

/* Shell functions, to be put in front of a command line.
 *   loaded NAME          the files whose names start so, among the libraries that the last command loaded
 *   on LIBRARY COMMAND   runs it with that library's folder in LD_LIBRARY_PATH, and fails unless it has
 * loaded that libigfxcmrt and no other */
#define LIBRARIES                                                                                          \
    "loaded() { sed -n \"s|.*calling init: \\(.*/$1[^/]*\\)$|\\1|p\" loader.* | sort -u; };"               \
    "on() { rm -f loader.*; LD_LIBRARY_PATH=${1%%/*} LD_DEBUG=libs LD_DEBUG_OUTPUT=loader \"${@:2}\";"     \
    "  test \"$(loaded libigfxcmrt)\" -ef \"$1\" || { echo \"loaded: $(loaded libigfxcmrt)\" >&2; false; " \
    "}; };"                                                                                                \
    "intels='" INTELS_LIBRARY "' ours='" OUR_LIBRARY "';"
