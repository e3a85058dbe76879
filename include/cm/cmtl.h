/* The C for Metal template library, in the namespace cmtl. docs/cm-template-library.md is its manual. */
#pragma once
#pragma clang system_header

#include "cm.h"

/* As in cm.h, this gives messages the user's lines. */
#pragma clang attribute push(__attribute__((nodebug)), apply_to = hasType(functionType))

#include "cmtl/blocks.h"
#include "cmtl/cached_stack.h"
#include "cmtl/math.h"
#include "cmtl/packing.h"
#include "cmtl/sequences.h"
#include "cmtl/transforms.h"
#include "cmtl/unimplemented.h"

#pragma clang attribute pop
