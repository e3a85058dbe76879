/* Intel's spatial denoiser, taken at run time from the Media SDK library that embeds it. */
#pragma once

#include "filter/pass.h"

#define DENOISER_FAMILY "SpatialDenoiser"

/* Loads the program for the device whose first kernel's name begins with `family`. */
bool denoiser_load(cm_device *device, const char *family, cm_program **program, struct error *error);

enum { DENOISER_CONTROL, DENOISER_SOURCE, DENOISER_TARGET, DENOISER_FIRST_BLOCK };

/* The pass then lacks its strength, its first block and its frames. */
bool denoiser_create(cm_program *program, struct pass *pass, struct error *error);
bool denoiser_set_strength(cm_device *device, struct pass *pass, const char *text, cm_surface **control,
                           struct error *error);
