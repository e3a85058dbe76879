/* Views for the media units: the video scaler, the analytics functions and motion estimation (VME). These
 * read a picture through a MEDIA_SURFACE_STATE, which has formats and limits of its own. */
#pragma once

#include "surface/layout.h"

/* What one such state says of a picture, beyond its layout. */
struct media_plane {
    uint16_t format; /* enum gen_media_format */
    uint32_t width, height, chroma_row;
    uint8_t chroma_halves_x, chroma_quarters_y;
};

/* Checks the members of `params` that are for the media units, and that its unit can read the picture on
 * this generation of GPU. The other two need that to hold. */
bool media_check_view(const struct layout *picture, const struct cm_view_params *params, unsigned ver);

/* One state serves a whole picture, except that the scaler takes most planar formats plane by plane. */
uint32_t media_entry_count(const struct layout *picture, enum cm_media_unit unit);
struct media_plane media_describe_plane(const struct layout *picture, uint32_t plane,
                                        const struct cm_view_params *params);
