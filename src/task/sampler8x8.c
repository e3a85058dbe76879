/* Sampler8x8: the samplers of the video scaler and of the analytics functions. Each is packed into the
 * hardware's state once, when it is created. At an enqueue it gets a place in the kernel's table of samplers,
 * which it shares with the ordinary ones. A message finds its state by multiplying its sampler index by a
 * size that depends on its function, so one index can stand for several samplers. */
#include "task/bindings.h"

#include "device/device.h"

#include <inttypes.h>
#include <string.h>

enum { TAP_SUM = 64, LUMA_TAPS = 8, CHROMA_TAPS = 4, ALL_SHARP = 255, MAX_SHIFT = 10 };

/* The Catmull-Rom spline, rounded so that the taps still sum to 1. */
static struct cm_scaler_phase bicubic_phase(int p)
{
    const int n = CM_SCALER_PHASES, divisor = 2 * n * n * n / TAP_SUM;
    int before = (p * (n - p) * (n - p) + divisor / 2) / divisor;
    int after = (p * p * (n - p) + divisor / 2) / divisor;
    int right = (p * (n * n + 4 * n * p - 3 * p * p) + divisor / 2) / divisor;
    const int8_t taps[CHROMA_TAPS] = {(int8_t)-before, (int8_t)(TAP_SUM + before + after - right),
                                      (int8_t)right, (int8_t)-after};
    struct cm_scaler_phase phase = {0};
    for (size_t i = 0; i < CHROMA_TAPS; i++)
        phase.luma_x[2 + i] = phase.luma_y[2 + i] = phase.chroma_x[i] = phase.chroma_y[i] = taps[i];
    return phase;
}

/* gen/state.h describes the order. */
static void pack_phase(const struct cm_scaler_phase *phase, int8_t *to)
{
    for (size_t i = 0; i < LUMA_TAPS; i++) {
        *to++ = phase->luma_x[i];
        *to++ = phase->luma_y[i];
    }
    memcpy(to + 2, phase->chroma_x, CHROMA_TAPS);
    memcpy(to + LUMA_TAPS + 2, phase->chroma_y, CHROMA_TAPS);
}

static bool pack_scaler(unsigned ver, const struct cm_scaler_params *params, uint8_t *to)
{
    const struct gen_scaler_state state = {
        .gain = params->gain,
        .weak_edge_threshold = params->weak_edge_threshold,
        .strong_edge_threshold = params->strong_edge_threshold,
        .ring_3_corner = params->ring_3_corner,
        .ring_3_cross = params->ring_3_cross,
        .noise_estimate = params->noise_estimate,
        .no_edge_weight = params->no_edge_weight,
        .weak_edge_weight = params->weak_edge_weight,
        .strong_edge_weight = params->strong_edge_weight,
        .ring_5_corner = params->ring_5_corner,
        .ring_5_between = params->ring_5_between,
        .ring_5_cross = params->ring_5_cross,
        .tap_mode = params->tap_mode,
        .shuffle = params->shuffle,
    };
    const struct gen_adaptive_state adaptive = {
        .log2_transition_8 = params->log2_transition_8,
        .log2_transition_4 = params->log2_transition_4,
        .max_derivative_8 = params->max_derivative_8,
        .max_derivative_4 = params->max_derivative_4,
        .sharpness = ALL_SHARP - params->linear_share,
        .luma_from_rgb = params->luma_from_rgb,
        .all_channels = params->blends_chroma,
        .fixed_y = !params->adapts_y,
        .fixed_x = !params->adapts_x,
    };
    struct gen_misfit misfit = {0};
    gen_try_pack_scaler_state(ver, to, &state, &misfit);
    gen_try_pack_adaptive_state(ver, to + GEN_ADAPTIVE_STATE_OFFSET, &adaptive, &misfit);
    for (unsigned i = 0; i < gen_scaler_stored_phases(ver); i++) {
        const struct cm_scaler_phase phase = params->phases ? params->phases[i] : bicubic_phase((int)i);
        pack_phase(&phase, (int8_t *)to + gen_scaler_phase_offset(i));
    }
    return !misfit.field ||
           fail_with(CM_INVALID_ARG_VALUE, "the scaler's %s cannot be %" PRIu64, misfit.field, misfit.value);
}

static cm_status publish(struct sampler *sampler, uint32_t index_bytes, cm_sampler **created)
{
    sampler->index_bytes = index_bytes;
    return status_of(index_publish(&sampler->object.device->samplers, &sampler->index, sampler, created));
}

cm_status cm_sampler_create_scaler(cm_device *handle, const struct cm_scaler_params *given_params,
                                   cm_sampler **created)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    struct cm_scaler_params params;
    if (!device || !given(created, "the place for the sampler") || !params_read(&params, given_params))
        return status_of(false);
    unsigned ver = device->info->gen->ver;
    if (params.shuffle && ver < 9)
        return status_of(fail_with(CM_FEATURE_NOT_SUPPORTED_BY_HARDWARE, "Gen8's scaler cannot shuffle"));
    uint32_t index_bytes = gen_scaler_index_bytes(ver);
    struct sampler *sampler = sampler_new(device, ALIGN_UP(gen_scaler_bytes(ver), index_bytes));
    if (!sampler || !pack_scaler(ver, &params, sampler->packed)) {
        object_release(sampler);
        return status_of(false);
    }
    return publish(sampler, index_bytes, created);
}

static bool check_filter_size(unsigned ver, uint32_t width, uint32_t height, uint32_t largest)
{
    if (ver > 9)
        return fail_with(CM_FEATURE_NOT_SUPPORTED_BY_HARDWARE, "only Gen8 and Gen9 have the analytics unit");
    return (width && height && width <= largest && height <= largest) ||
           fail_with(CM_INVALID_ARG_VALUE, "the filter's sides must be from 1 to %u, not %ux%u", largest,
                     width, height);
}

static bool check_convolver(unsigned ver, const struct cm_convolver_params *params)
{
    bool may_be_large = ver > 8 && !params->one_dimensional;
    if (!check_filter_size(ver, params->width, params->height,
                           may_be_large ? GEN_MAX_LARGE_FILTER : GEN_MAX_SMALL_FILTER))
        return false;
    if (params->one_dimensional && ver < 9)
        return fail_with(CM_FEATURE_NOT_SUPPORTED_BY_HARDWARE, "Gen8 has no one-dimensional convolution");
    if (gen_coefficient_offset(params->width - 1, params->height - 1) >= GEN_LARGE_CONVOLVER_BYTES)
        return fail_with(CM_INVALID_ARG_VALUE, "a filter of 31 rows can have only 16 columns");
    if (params->shift > MAX_SHIFT)
        return fail_with(CM_INVALID_ARG_VALUE, "the shift can be at most %d, not %u", MAX_SHIFT,
                         params->shift);
    return given(params->coefficients, "the list of coefficients");
}

static void pack_convolver(unsigned ver, const struct cm_convolver_params *params, uint8_t *to)
{
    gen_pack_convolver_state(ver, to,
                             &(struct gen_convolver_state){.height = params->height % 16,
                                                           .width = params->width % 16,
                                                           .shift = params->shift,
                                                           .fine = !params->coarse,
                                                           .height_high = params->height / 16,
                                                           .width_high = params->width / 16});
    uint32_t columns = params->one_dimensional ? MAX(params->width, params->height) : params->width;
    uint32_t rows = params->one_dimensional ? 1 : params->height;
    for (uint32_t i = 0; i < columns * rows; i++)
        memcpy(to + gen_coefficient_offset(i % columns, i / columns), &params->coefficients[i],
               sizeof(int16_t));
}

cm_status cm_sampler_create_convolver(cm_device *handle, const struct cm_convolver_params *given_params,
                                      cm_sampler **created)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    struct cm_convolver_params params;
    if (!device || !given(created, "the place for the sampler") || !params_read(&params, given_params) ||
        !check_convolver(device->info->gen->ver, &params))
        return status_of(false);
    bool is_large = MAX(params.width, params.height) > GEN_MAX_SMALL_FILTER;
    uint32_t bytes = params.one_dimensional ? GEN_CONVOLVER_1D_BYTES
                     : is_large             ? GEN_LARGE_CONVOLVER_BYTES
                                            : GEN_SMALL_CONVOLVER_BYTES;
    struct sampler *sampler = sampler_new(device, bytes);
    if (!sampler)
        return status_of(false);
    pack_convolver(device->info->gen->ver, &params, sampler->packed);
    return publish(sampler, bytes == GEN_SMALL_CONVOLVER_BYTES ? GEN_SMALL_CONVOLVER_INDEX_BYTES : bytes,
                   created);
}

cm_status cm_sampler_create_stencil(cm_device *handle, const struct cm_stencil_params *given_params,
                                    cm_sampler **created)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    struct cm_stencil_params params;
    if (!device || !given(created, "the place for the sampler") || !params_read(&params, given_params) ||
        !check_filter_size(device->info->gen->ver, params.width, params.height, GEN_MAX_SMALL_FILTER))
        return status_of(false);
    struct sampler *sampler = sampler_new(device, GEN_STENCIL_BYTES);
    if (!sampler)
        return status_of(false);
    gen_pack_stencil_state(device->info->gen->ver, sampler->packed,
                           &(struct gen_stencil_state){.height = params.height, .width = params.width});
    memcpy(sampler->packed + GEN_STENCIL_ROWS_OFFSET, params.rows, sizeof params.rows);
    return publish(sampler, GEN_STENCIL_BYTES, created);
}

bool bindings_has_sampler_room(const struct bindings *bindings, uint32_t offset, uint32_t bytes)
{
    uint32_t first_index = MIN(offset / GEN_SAMPLER_STATE_BYTES, HAL_MAX_SAMPLERS);
    uint32_t indexes = MIN(bytes / GEN_SAMPLER_STATE_BYTES, HAL_MAX_SAMPLERS);
    if (bindings->sampler_mask >> first_index & low_bits(indexes))
        return false;
    for (uint32_t i = 0; i < bindings->sampler8x8_count; i++) {
        const struct hal_sampler8x8 *other = &bindings->samplers8x8[i];
        if (offset < other->offset + other->bytes && other->offset < offset + bytes)
            return false;
    }
    return true;
}

static bool try_place(struct bindings *bindings, const struct sampler *sampler, uint32_t index)
{
    uint32_t offset = index * sampler->index_bytes;
    if (bindings->sampler8x8_count == HAL_MAX_SAMPLERS || offset % sampler->packed_bytes ||
        !bindings_has_sampler_room(bindings, offset, sampler->packed_bytes))
        return false;
    bindings->samplers8x8[bindings->sampler8x8_count++] =
        (struct hal_sampler8x8){sampler->packed, offset, sampler->packed_bytes};
    return true;
}

bool bindings_bind_sampler8x8(struct bindings *bindings, uint32_t index, const cm_sampler *handle)
{
    const struct sampler *sampler = object_find(bindings->snapshot->device, handle, &sampler_class);
    return sampler &&
           (try_place(bindings, sampler, index) ||
            fail_with(CM_KERNELPAYLOAD_SAMPLER_INVALID_BTINDEX,
                      "its %u bytes would lie at %u, which is taken or not a multiple of that size",
                      sampler->packed_bytes, index * sampler->index_bytes));
}

/* How much of the table to leave to the kernel's other sampler arguments, which may be ordinary ones. */
static uint32_t bytes_for_others(const struct kernel *kernel)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < kernel->isa->arg_count; i++)
        if (kernel->isa->args[i].kind == ISA_ARG_SAMPLER)
            count += kernel->args[i].thread_values ? HAL_MAX_SAMPLERS : kernel->args[i].count;
    return (count - 1) * GEN_SAMPLER_STATE_BYTES;
}

bool bindings_assign_sampler8x8(struct bindings *bindings, const cm_sampler *handle, uint32_t *index)
{
    const struct sampler *sampler = object_find(bindings->snapshot->device, handle, &sampler_class);
    if (!sampler)
        return false;
    for (uint32_t i = 0; i < bindings->sampler8x8_count; i++)
        if (bindings->samplers8x8[i].state == sampler->packed) {
            *index = bindings->samplers8x8[i].offset / sampler->index_bytes;
            return true;
        }
    uint32_t reserved = MIN(bytes_for_others(bindings->kernel), HAL_MAX_SAMPLERS * GEN_SAMPLER_STATE_BYTES);
    for (*index = DIV_ROUND_UP(reserved, sampler->index_bytes); *index < HAL_MAX_SAMPLERS; ++*index)
        if (try_place(bindings, sampler, *index))
            return true;
    return fail_with(CM_EXCEED_SAMPLER_AMOUNT,
                     "the kernel's table of samplers has no room for this Sampler8x8");
}
