/* Keeps a VA-API driver from offering video filters that would do nothing.
 *
 * Intel's iHD lists its filters whatever hardware it finds (media-driver, DdiMedia_QueryVideoProcFilters).
 * Most run on VEBOX, which the virtual GPU lacks, and then the driver leaves them out and reports success. No
 * ioctl shows that, so the node stands between the program and libva: it takes these filters off the lists,
 * and refuses a request for one by name. Their capabilities can still be queried, because Media SDK does not
 * start otherwise. */
#include "gen/platform.h"
#include "util/macros.h"
#include "vgpu/node/node.h"

#include <stdio.h>
#include <va/va.h>
#include <va/va_vpp.h>

#define LIBVA(name) LIBRARY_FUNCTION("libva.so.2", name)

/* The name of a filter that cannot run, or NULL for one that can. */
static const char *missing_filter(VAProcFilterType type)
{
    const struct gen_info *gen = gen_find(node_platform());
    switch (type) {
    case VAProcFilterDeinterlacing:
    case VAProcFilterColorBalance: return NULL;
    /* The sampler sharpens until Gen11. From Gen12 only the scaler behind VEBOX does. */
    case VAProcFilterSharpening: return gen && gen->ver < 12 ? NULL : "sharpening";
    case VAProcFilterNoiseReduction:
    case VAProcFilterHVSNoiseReduction: return "denoising";
    case VAProcFilterSkinToneEnhancement: return "skin tone enhancement";
    case VAProcFilterTotalColorCorrection: return "total colour correction";
    case VAProcFilterHighDynamicRangeToneMapping: return "HDR tone mapping";
    default: return "this filter";
    }
}

/* These work from the statistics that VEBOX collects. */
static bool is_automatic(VAProcColorBalanceType attribute)
{
    return attribute >= VAProcColorBalanceAutoSaturation;
}

EXPORT VAStatus vaQueryVideoProcFilters(VADisplay dpy, VAContextID context, VAProcFilterType *filters,
                                        unsigned int *num_filters)
{
    __typeof__(&vaQueryVideoProcFilters) query = LIBVA(vaQueryVideoProcFilters);
    VAStatus status = query ? query(dpy, context, filters, num_filters) : VA_STATUS_ERROR_UNIMPLEMENTED;
    if (status != VA_STATUS_SUCCESS)
        return status;
    unsigned kept = 0;
    for (unsigned i = 0; i < *num_filters; i++)
        if (!missing_filter(filters[i]))
            filters[kept++] = filters[i];
    *num_filters = kept;
    return status;
}

EXPORT VAStatus vaQueryVideoProcFilterCaps(VADisplay dpy, VAContextID context, VAProcFilterType type,
                                           void *filter_caps, unsigned int *num_filter_caps)
{
    __typeof__(&vaQueryVideoProcFilterCaps) query = LIBVA(vaQueryVideoProcFilterCaps);
    bool only_counts = !filter_caps || !num_filter_caps || !*num_filter_caps;
    VAStatus status =
        query ? query(dpy, context, type, filter_caps, num_filter_caps) : VA_STATUS_ERROR_UNIMPLEMENTED;
    if (status != VA_STATUS_SUCCESS || type != VAProcFilterColorBalance || only_counts)
        return status;
    VAProcFilterCapColorBalance *caps = filter_caps;
    unsigned kept = 0;
    for (unsigned i = 0; i < *num_filter_caps; i++)
        if (!is_automatic(caps[i].type))
            caps[kept++] = caps[i];
    *num_filter_caps = kept;
    return status;
}

/* The same for the parameters of a filter. */
static const char *missing_request(const void *data, size_t size, size_t count)
{
    const VAProcFilterParameterBufferBase *base = data;
    const VAProcFilterParameterBufferColorBalance *balances = data;
    if (!data || size * count < sizeof *base)
        return NULL;
    /* Media SDK gives the size of its whole array as that of an element. iHD reads `count` structures. */
    size_t balance_count = MIN(count, size * count / sizeof *balances);
    for (size_t i = 0; base->type == VAProcFilterColorBalance && i < balance_count; i++)
        if (is_automatic(balances[i].attrib) && balances[i].value != 0)
            return "automatic colour balance";
    return missing_filter(base->type);
}

EXPORT VAStatus vaCreateBuffer(VADisplay dpy, VAContextID context, VABufferType type, unsigned int size,
                               unsigned int num_elements, void *data, VABufferID *buf_id)
{
    const char *missing =
        type == VAProcFilterParameterBufferType ? missing_request(data, size, num_elements) : NULL;
    if (missing) {
        fprintf(stderr, "cmrt: %s needs the video enhancement engine (VEBOX), which the virtual GPU lacks\n",
                missing);
        return VA_STATUS_ERROR_UNSUPPORTED_FILTER;
    }
    __typeof__(&vaCreateBuffer) create = LIBVA(vaCreateBuffer);
    return create ? create(dpy, context, type, size, num_elements, data, buf_id)
                  : VA_STATUS_ERROR_UNIMPLEMENTED;
}
