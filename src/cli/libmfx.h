/* The CM programs that Intel's Media SDK library embeds. */
#pragma once

#include "client/client.h"

/* Loads the program for the device whose first kernel's name begins with `family`. */
bool libmfx_load(cm_device *device, const char *family, cm_program **program, struct error *error);
