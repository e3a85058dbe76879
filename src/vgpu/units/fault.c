/* Turns a message's fault into the text that the user sees. The units record only numbers, because they also
 * run on an NVIDIA GPU; this file runs on the host. */
#include "vgpu/units/request.h"

#include "util/error.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const unit_names[GEN_SFID_COUNT] = {
    [GEN_SFID_SAMPLER] = "the sampler",
    [GEN_SFID_GATEWAY] = "the gateway",
    [GEN_SFID_SAMPLER_CACHE] = "data port 2",
    [GEN_SFID_RENDER_CACHE] = "the render cache",
    [GEN_SFID_URB] = "the URB",
    [GEN_SFID_SPAWNER] = "the thread spawner",
    [GEN_SFID_VME] = "the VME unit (video motion estimation)",
    [GEN_SFID_CONSTANT_CACHE] = "the constant cache",
    [GEN_SFID_DATA0] = "data port 0",
    [GEN_SFID_PIXEL_INTERPOLATOR] = "the pixel interpolator",
    [GEN_SFID_DATA1] = "data port 1",
    [GEN_SFID_VME_REFINE] = "the VME unit (check and refinement)",
};

static const char *const operation_names[] = {
    [UNIT_OP_GATHER] = "scattered read",
    [UNIT_OP_SCATTER] = "scattered write",
    [UNIT_OP_ATOMIC] = "atomic",
    [UNIT_OP_BLOCK_READ] = "block read",
    [UNIT_OP_BLOCK_WRITE] = "block write",
    [UNIT_OP_MEDIA_READ] = "media block read",
    [UNIT_OP_MEDIA_WRITE] = "media block write",
    [UNIT_OP_TYPED_READ] = "typed read",
    [UNIT_OP_TYPED_WRITE] = "typed write",
    [UNIT_OP_TYPED_ATOMIC] = "typed atomic",
    [UNIT_OP_SAMPLER] = "sample",
    [UNIT_OP_SCALE] = "block sample",
    [UNIT_OP_ESTIMATE_MOTION] = "request",
};

static const char *const surface_problems[] = {
    [UNIT_FAULT_UNBOUND] = "has no surface",
    [UNIT_FAULT_SURFACE_STATE] = "has a surface whose size, pitch and tiling do not agree",
    [UNIT_FAULT_SURFACE_AUXILIARY] = "has a compressed surface (an auxiliary mode), which is not implemented",
    [UNIT_FAULT_SURFACE_MEMORY] =
        "does not lie within a buffer object of this submission; does the kernel expect more planes?",
    [UNIT_FAULT_SURFACE_KIND] =
        "has the wrong kind of surface for this message (a buffer for an image, or the reverse)",
    [UNIT_FAULT_SURFACE_FORMAT] = "has a surface whose format this message cannot use",
    [UNIT_FAULT_SURFACE_READ_ONLY] = "has a surface that this submission may only read",
    [UNIT_FAULT_SURFACE_UNALIGNED] =
        "has a linear surface whose pitch is not a multiple of 64 bytes, or whose base is not one of 32",
    [UNIT_FAULT_SURFACE_PLANAR] =
        "has a planar surface whose height or chroma row (or on Gen8 its width) is not a multiple of 4",
    [UNIT_FAULT_SURFACE_SNOOPED] = "has a tiled surface in snooped memory",
};

const char *unit_operation_name(enum unit_operation operation)
{
    return operation < ARRAY_SIZE(operation_names) ? operation_names[operation] : "message";
}

static bool describe_cause(const struct unit_fault *fault, struct error *cause)
{
    uint64_t detail = fault->detail;
    char refused[128];
    switch (fault->kind) {
    case UNIT_FAULT_LATER_GENERATION: return error_set(cause, "it does not exist before Gen%" PRIu64, detail);
    case UNIT_FAULT_REFUSED:
        gen_refusal_describe(fault->refusal, refused, sizeof refused);
        return error_set(cause, "its %s", refused);
    case UNIT_FAULT_SAMPLER_REFUSED:
        gen_refusal_describe(fault->refusal, refused, sizeof refused);
        return error_set(cause, "sampler %" PRIu64 ": %s", detail, refused);
    case UNIT_FAULT_SURFACE_REFUSED:
        gen_refusal_describe(fault->refusal, refused, sizeof refused);
        return error_set(cause, "binding table entry %" PRIu64 ": %s", detail, refused);
    case UNIT_FAULT_NO_HEADER: return error_set(cause, "it needs a header");
    case UNIT_FAULT_SHORT_PAYLOAD:
        return error_set(cause, "it needs a payload of %" PRIu64 " registers", detail);
    case UNIT_FAULT_SHORT_REPLY: return error_set(cause, "it needs a reply of %" PRIu64 " registers", detail);
    case UNIT_FAULT_BLOCK_SIZE:
        return error_set(cause, "a block of %u bytes by %u rows does not fit in %d bytes", (uint32_t)detail,
                         (uint32_t)(detail >> 32), UNIT_MAX_BLOCK_BYTES);
    case UNIT_FAULT_WINDOW_SIZE:
        return error_set(cause, "its search windows have %" PRIu64 " pixels, and there is room for 2048",
                         detail);
    case UNIT_FAULT_UNALIGNED:
        return error_set(cause, "byte offset %" PRId64 " is not aligned", (int64_t)detail);
    case UNIT_FAULT_UNMAPPED:
        return error_set(cause, "address 0x%" PRIx64 " is in no buffer of this task", detail);
    case UNIT_FAULT_READ_ONLY:
        return error_set(cause, "address 0x%" PRIx64 " is in a read-only buffer", detail);
    case UNIT_FAULT_NO_SAMPLER:
        return error_set(cause, "sampler %" PRIu64 " or its border colour is in no buffer of this task",
                         detail);
    default:
        if (fault->kind < ARRAY_SIZE(surface_problems) && surface_problems[fault->kind])
            return error_set(cause, "binding table entry %" PRIu64 " %s", detail,
                             surface_problems[fault->kind]);
        return error_set(cause, "it is not implemented");
    }
}

void unit_fault_describe(const struct unit_fault *fault, char *text, unsigned size)
{
    const char *unit = unit_names[fault->sfid % GEN_SFID_COUNT];
    struct error cause;
    describe_cause(fault, &cause);

    /* Only the operation is wanted, so any generation and any lengths will do. */
    struct unit_request request;
    bool known = unit_decode(UINT32_MAX, fault->sfid, fault->descriptor, UINT32_MAX, &request,
                             &(struct unit_fault){0});
    snprintf(text, size, "%s to %s (SFID 0x%x, descriptor 0x%08x): %s",
             known ? unit_operation_name(request.operation) : "message", unit ? unit : "an unknown unit",
             fault->sfid, fault->descriptor, cause.text);
}
