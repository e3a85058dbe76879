/* Creates samplers, and converts their settings between the API's, the loader's and the hardware's
 * enumerations. */
#include "task/sampler.h"

#include "device/device.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    enum gen_address_mode hardware;
    enum isa_address_mode isa;
} address_modes[] = {
    [CM_ADDRESS_EDGE] = {GEN_ADDRESS_CLAMP, ISA_ADDRESS_EDGE},
    [CM_ADDRESS_BORDER] = {GEN_ADDRESS_BORDER, ISA_ADDRESS_BORDER},
    [CM_ADDRESS_REPEAT] = {GEN_ADDRESS_WRAP, ISA_ADDRESS_REPEAT},
    [CM_ADDRESS_MIRROR] = {GEN_ADDRESS_MIRROR, ISA_ADDRESS_MIRROR},
    [CM_ADDRESS_MIRROR_ONCE] = {GEN_ADDRESS_MIRROR_ONCE, ISA_ADDRESS_NONE},
};

static void free_sampler(struct object *object)
{
    index_remove(&((struct sampler *)object)->index);
    free(object);
}

const struct object_class sampler_class = {"sampler", .free = free_sampler};

struct cm_sampler_params sampler_describe_constant(const struct isa_sampler *constant)
{
    /* Any mode will do for "none". */
    enum cm_address address = CM_ADDRESS_EDGE;
    for (size_t i = 0; i < ARRAY_SIZE(address_modes); i++)
        if (constant->address_mode != ISA_ADDRESS_NONE && address_modes[i].isa == constant->address_mode)
            address = i;
    return (struct cm_sampler_params){.filter = constant->linear ? CM_FILTER_LINEAR : CM_FILTER_NEAREST,
                                      .address = {address, address, address},
                                      .normalized = constant->normalized};
}

struct hal_sampler sampler_state(const struct cm_sampler_params *params)
{
    uint8_t filter = params->filter == CM_FILTER_LINEAR ? GEN_FILTER_LINEAR : GEN_FILTER_NEAREST;
    struct hal_sampler state = {
        .min_filter = filter, .mag_filter = filter, .unnormalized = !params->normalized};
    for (size_t i = 0; i < ARRAY_SIZE(state.address); i++)
        state.address[i] = address_modes[params->address[i]].hardware;
    memcpy(state.border_color, params->border.u, sizeof state.border_color);
    return state;
}

bool sampler_equal(const struct hal_sampler *a, const struct hal_sampler *b)
{
    return a->mag_filter == b->mag_filter && a->unnormalized == b->unnormalized &&
           !memcmp(a->address, b->address, sizeof a->address) &&
           !memcmp(a->border_color, b->border_color, sizeof a->border_color);
}

enum isa_address_mode sampler_address_mode(const struct hal_sampler *state)
{
    for (size_t i = 0; i < ARRAY_SIZE(address_modes); i++)
        if (address_modes[i].hardware == state->address[0])
            return address_modes[i].isa;
    return ISA_ADDRESS_NONE;
}

static bool check(const struct cm_sampler_params *params)
{
    if (params->filter > CM_FILTER_LINEAR)
        return fail_with(CM_INVALID_ARG_VALUE, "%d is not a filter", params->filter);
    for (size_t i = 0; i < ARRAY_SIZE(params->address); i++)
        if (params->address[i] >= ARRAY_SIZE(address_modes))
            return fail_with(CM_INVALID_ARG_VALUE, "%d is not an address mode", params->address[i]);
    return true;
}

struct sampler *sampler_new(struct device *device, uint32_t packed_bytes)
{
    if (index_table_is_full(&device->samplers)) {
        (void)fail_with(CM_EXCEED_SAMPLER_AMOUNT, "a device can have at most %d samplers", MAX_SAMPLERS);
        return NULL;
    }
    struct sampler *sampler = allocate(1, sizeof *sampler + packed_bytes);
    if (sampler) {
        object_init(sampler, &sampler_class, device);
        sampler->packed_bytes = packed_bytes;
    }
    return sampler;
}

cm_status cm_sampler_create(cm_device *handle, const struct cm_sampler_params *given_params,
                            cm_sampler **created)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    struct cm_sampler_params params;
    if (!device || !given(created, "the place for the sampler") || !params_read(&params, given_params) ||
        !check(&params))
        return status_of(false);
    struct sampler *sampler = sampler_new(device, 0);
    if (!sampler)
        return status_of(false);
    sampler->state = sampler_state(&params);
    return status_of(index_publish(&device->samplers, &sampler->index, sampler, created));
}

cm_status cm_sampler_destroy(cm_sampler **sampler)
{
    return object_destroy(sampler, &sampler_class);
}

cm_status cm_sampler_get_index(cm_sampler *handle, struct cm_index **index)
{
    LOCKED struct sampler *sampler = object_lock(handle, &sampler_class);
    return status_of(sampler && index_give(&sampler->index, index));
}

cm_status cm_device_find_sampler(cm_device *handle, const struct cm_index *index, cm_sampler **sampler)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    return status_of(device && index_find(device, &device->samplers, 1, index, &sampler_class, sampler));
}
