/* The rules that make a decoded instruction one that the engines can run. */
#pragma once

#include "vgpu/eu/inst.h"

bool eu_validate(const struct eu_inst *inst, struct error *error);
