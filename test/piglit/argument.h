/* An arg_in or arg_out line of a piglit test, and how a result is compared with it. */
#pragma once

#include "util/error.h"

#include <cm_rt.h>

enum argument_kind { ARGUMENT_VALUE, ARGUMENT_BUFFER, ARGUMENT_IMAGE, ARGUMENT_SAMPLER };

struct argument {
    uint32_t index;
    enum argument_kind kind;
    const struct scalar_type *type;
    unsigned lanes, stored_lanes; /* a vector of 3 takes the room of 4 */
    size_t size;
    uint8_t *data; /* from malloc; NULL for a NULL buffer */
    double tolerance;
    bool tolerance_in_ulps;
    struct cm_surface_params image;
    struct cm_sampler_params sampler;
};

bool argument_parse(const char *line, struct argument *argument, struct error *error);

/* piglit takes a tolerance in ULPs for a plain difference, and any number for an expected NaN. A loose match
 * meets those rules and not the true ones. */
enum match { MATCH_EXACT, MATCH_LOOSE, MATCH_NONE };

/* Describes the first element that matches worst. */
enum match argument_compare(const struct argument *expected, const uint8_t *result, struct error *difference);
