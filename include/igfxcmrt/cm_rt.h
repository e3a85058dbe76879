/* The name by which programs for Intel's libigfxcmrt include its header. */
#include "../cm_rt.h"
