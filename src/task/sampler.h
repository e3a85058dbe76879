/* Sampler objects: the filter and address modes with which a kernel samples an image. A kernel copies a
 * sampler's state, in the HAL's form, when the argument is set, so the sampler may be destroyed
 * afterwards. A Sampler8x8 (sampler8x8.c) is too large for that, so the kernel keeps its handle. */
#pragma once

#include "hal/params.h"
#include "isa_loader/program.h"
#include "object/index_table.h"

struct sampler {
    struct object object;
    struct index_entry index;
    struct hal_sampler state;

    /* Of a Sampler8x8; 0 for any other. Its state lies `index_bytes` times its sampler index into the
     * kernel's table, and on a multiple of its size. */
    uint32_t index_bytes, packed_bytes;
    uint8_t packed[];
};

/* What a kernel stores of a sampler. */
struct sampler_value {
    struct hal_sampler state;
    cm_sampler *sampler8x8; /* if not NULL, it counts in place of `state` */
};

static inline struct sampler_value sampler_value_of(const struct sampler *sampler)
{
    return (struct sampler_value){sampler->state, sampler->packed_bytes ? sampler->object.handle : NULL};
}

extern const struct object_class sampler_class;

/* A sampler of zeros with one reference and no handle, for which the device's table has room. Fails with
 * NULL. */
struct sampler *sampler_new(struct device *device, uint32_t packed_bytes);

struct cm_sampler_params sampler_describe_constant(const struct isa_sampler *constant);
struct hal_sampler sampler_state(const struct cm_sampler_params *params);
bool sampler_equal(const struct hal_sampler *a, const struct hal_sampler *b);

/* What an OpenCL kernel is told of a sampler argument. */
enum isa_address_mode sampler_address_mode(const struct hal_sampler *state);
