/* The macros by which source asks what it may use (Intel's CMC User Guide, "Implicit Macros"). Intel's
 * compiler defines each where the hardware has the instruction; here it is wherever the library makes the
 * call work. */
#pragma once

#define CM_HAS_3D_SAMPLE_HALF 1
#define CM_HAS_BFN 1
#define CM_HAS_BIT_ROTATE 1
#define CM_HAS_DP4A 1
#define CM_HAS_IEEE_DIV_SQRT 1
#define CM_HAS_LONG_LONG 1
#define CM_HAS_SAMPLE_UNORM 1

#if CM_GENX < 1100
#define CM_HAS_DOUBLE 1
#endif
