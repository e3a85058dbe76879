/* The entry point of the VME unit. It decodes what all messages have in common, reads the source macroblock,
 * passes the message on by its type, and writes the reply. */
#include "vgpu/units/vme/vme.h"

_Static_assert(sizeof(struct vme_reply) == GEN_VME_REPLY_REGS * UNIT_REG_BYTES, "it mirrors the registers");

static unsigned reference_binding(const struct vme *vme, unsigned quadrant, unsigned direction)
{
    return vme->access->request->binding + 1 + 2 * vme_reference_id(vme, quadrant, direction) + direction;
}

bool vme_open_reference(const struct vme *vme, unsigned quadrant, unsigned direction,
                        struct vme_picture *picture)
{
    return vme_open_picture(vme->access, reference_binding(vme, quadrant, direction),
                            vme->controls.reference_is_field,
                            vme->controls.reference_polarities >> (4 * direction + quadrant) & 1, picture);
}

bool vme_has_reference(const struct vme *vme, unsigned quadrant, unsigned direction)
{
    unsigned binding = reference_binding(vme, quadrant, direction);
    if (binding >= UNIT_BINDING_BINDLESS)
        return false;
    const struct unit_surface *surface = &vme->access->bindings->surfaces[binding];
    return surface->kind == UNIT_SURFACE_VIDEO || surface->problem == UNIT_FAULT_SURFACE_REFUSED;
}

/* cl_intel_device_side_avc_motion_estimation says that a block's distortion is divided by its "mapped weight"
 * of two bits, and leaves the mapping open. It is taken as a shift. */
bool vme_choose_metric(const struct vme *vme, bool is_intra, struct vme_metric *metric)
{
    const struct gen_vme_controls *controls = &vme->controls;
    uint32_t measure = is_intra ? controls->intra_measure : controls->inter_measure;
    if (measure != GEN_VME_SAD && measure != GEN_VME_HAAR)
        return is_intra ? VME_REFUSE(vme, intra_measure) : VME_REFUSE(vme, inter_measure);
    metric->transform = measure == GEN_VME_SAD    ? VME_PLAIN
                        : controls->haar_omits_dc ? VME_HAAR_WITHOUT_DC
                                                  : VME_HAAR;
    metric->shifts = controls->weighs_blocks && !is_intra ? controls->block_weights : 0;
    return true;
}

static bool begin(struct vme *vme)
{
    const struct unit_access *a = vme->access;
    const struct gen_vme_controls *controls = &vme->controls;
    const struct vme_part raw_controls = vme_payload_part(vme, GEN_VME_CONTROLS_REG);
    const struct vme_part raw_costs = vme_payload_part(vme, GEN_VME_COSTS_REG);
    vme->controls = gen_unpack_vme_controls(UNIT_ANY_VER, raw_controls.dw);
    vme->costs = gen_unpack_vme_costs(UNIT_ANY_VER, raw_costs.dw);
    if (!unit_accept(a, gen_check_vme_controls(UNIT_ANY_VER, raw_controls.dw)) ||
        !unit_accept(a, gen_check_vme_costs(UNIT_ANY_VER, raw_costs.dw)) ||
        !vme_choose_metric(vme, /*is_intra=*/false, &vme->inter_metric) ||
        !vme_open_picture(a, a->request->binding, controls->source_is_field, controls->source_polarity,
                          &vme->source_picture))
        return false;
    const struct vme_rectangle macroblock = {(int32_t)controls->source_x, (int32_t)controls->source_y,
                                             VME_SIZE, VME_SIZE};
    vme_fetch(&vme->source_picture, macroblock, vme->source.at, VME_SIZE, vme->reads);
    vme->summary.source_is_field = controls->source_is_field;
    vme->summary.source_polarity = controls->source_is_field && controls->source_polarity;
    return true;
}

static bool carry_out(struct vme *vme)
{
    switch (vme->access->request->function) {
    case GEN_VME_IME: return vme_search(vme);
    case GEN_VME_FBR: return vme_refine(vme);
    default: return vme_check_skip(vme) && vme_check_intra(vme);
    }
}

bool vme_execute(const struct unit_access *a, struct vme_reads *reads)
{
    struct vme vme = {a, reads};
    if (!begin(&vme) || !carry_out(&vme))
        return false;
    gen_pack_vme_summary(UNIT_ANY_VER, vme.reply.summary, &vme.summary);
    __builtin_memcpy(a->message->reply, &vme.reply, sizeof vme.reply);
    return true;
}

bool unit_estimate_motion(const struct unit_access *a)
{
    return vme_execute(a, NULL);
}
