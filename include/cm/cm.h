/* The C for Metal kernel language, as C++20 that clang-14 compiles. docs/cm-reference.md is its manual, and
 * docs/cm-compiler.md explains how these headers and the compiler work together.
 *
 * core/ has the types and the control flow, library/ the built-in functions, and std/ a little of the
 * standard library. Names in the namespace __cm, and members that begin with an underscore, are not for
 * kernels to use. */
#pragma once
#pragma clang system_header

#if !defined(__SPIR__) || __cplusplus < 202002L
#error "<cm/cm.h> is for kernels, which `cmrt build` compiles. A host program includes <cm_rt.h>."
#endif

/* Without debug information of their own, these functions get the line of their caller when they are inlined.
 * So every later message, down to a fault at run time, names a line of the user's. */
#pragma clang attribute push(__attribute__((nodebug)), apply_to = hasType(functionType))

#include "core/indices.h"
#include "core/matrix.h"
#include "core/operators.h"
#include "core/qualifiers.h"
#include "core/simd_control_flow.h"
#include "core/vector.h"

#include "library/arithmetic.h"
#include "library/atomics.h"
#include "library/barriers.h"
#include "library/bits.h"
#include "library/block_access.h"
#include "library/channel_access.h"
#include "library/dependencies.h"
#include "library/dot_products.h"
#include "library/features.h"
#include "library/float_control.h"
#include "library/ieee.h"
#include "library/inverse_trigonometry.h"
#include "library/math.h"
#include "library/media_block.h"
#include "library/motion_estimation.h"
#include "library/motion_estimation_fields.h"
#include "library/printf.h"
#include "library/raw_send.h"
#include "library/reductions.h"
#include "library/sampler.h"
#include "library/scattered_access.h"
#include "library/shared_local_memory.h"
#include "library/shared_virtual_memory.h"
#include "library/shifts.h"
#include "library/thread_ids.h"
#include "library/thread_state.h"
#include "library/timestamp.h"
#include "library/unimplemented.h"
#include "library/unimplemented_memory.h"
#include "library/video_analytics.h"
#include "library/video_scaler.h"

/* Kernels for Intel's compiler use these without including them. */
#include "std/float.h"
#include "std/limits"
#include "std/limits.h"
#include "std/type_traits"

#pragma clang attribute pop
