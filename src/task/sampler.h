/* Sampler objects: the filter and address modes with which a kernel samples an image. A kernel copies a
 * sampler's state, in the HAL's form, when the argument is set, so the sampler may be destroyed
 * afterwards. */
#pragma once

#include "hal/params.h"
#include "isa_loader/program.h"
#include "object/index_table.h"

struct sampler {
    struct object object;
    struct index_entry index;
    struct hal_sampler state;
};

extern const struct object_class sampler_class;

struct cm_sampler_params sampler_describe_constant(const struct isa_sampler *constant);
struct hal_sampler sampler_state(const struct cm_sampler_params *params);
bool sampler_equal(const struct hal_sampler *a, const struct hal_sampler *b);

/* What an OpenCL kernel is told of a sampler argument. */
enum isa_address_mode sampler_address_mode(const struct hal_sampler *state);
