/* Finds the surfaces that a kernel may reach with media block messages, by reading the `send` instructions of
 * its code. Neither container says so: a CISA argument is only "a surface", and a zebin marks the images of
 * cl_intel_media_block_io but not those of cl_intel_subgroups. */
#include "hal/private.h"

#include "gen/eu_encoding.h"
#include "gen/message.h"
#include "util/macros.h"

#include <string.h>

enum { COMPACTED_BYTES = 8, NATIVE_BYTES = 16 };

/* A compacted `send` has its SFID in the same bits, but too few for a media block's descriptor, so that
 * counts as computed. Up to Gen11, the descriptor of a plain `send` is its second source. */
static bool has_immediate_descriptor(const struct eu_send_fields *fields, eu_bits bits)
{
    if (bits >> EU_COMPACTED_BIT & 1)
        return false;
    if (fields->descriptor_in_a0)
        return !eu_field_get(bits, fields->descriptor_in_a0);
    const struct eu_operand_fields *second_source = &eu_encoding_gen8.forms[EU_FORM_ALIGN1].operands[2];
    return eu_field_get(bits, second_source->is_immediate);
}

static void note_send(struct hal_code *code, const struct eu_send_fields *fields, eu_bits bits)
{
    uint64_t sfid = eu_field_get(bits, fields->sfid);
    if (sfid != GEN_SFID_DATA1 && sfid != GEN_SFID_SAMPLER_CACHE)
        return;
    /* A descriptor that the kernel computes may be any message, to any surface. */
    if (!has_immediate_descriptor(fields, bits)) {
        memset(code->block_bindings, 0xff, sizeof code->block_bindings);
        return;
    }
    uint32_t descriptor = (uint32_t)eu_field_get(bits, fields->descriptor);
    uint32_t type = gen_descriptor_port_type(descriptor), index = gen_descriptor_binding(descriptor);
    if (type == GEN_DATA1_MEDIA_READ || type == GEN_DATA1_MEDIA_WRITE)
        code->block_bindings[index / 64] |= UINT64_C(1) << index % 64;
}

void hal_find_block_bindings(struct hal_code *code, const struct gen_info *gen, const uint8_t *bytes,
                             size_t size)
{
    for (size_t at = 0, length; at < size; at += length) {
        eu_bits bits = 0;
        memcpy(&bits, bytes + at, MIN(size - at, NATIVE_BYTES));
        length = bits >> EU_COMPACTED_BIT & 1 ? COMPACTED_BYTES : NATIVE_BYTES;
        const struct eu_send_fields *fields = eu_send_fields_of(gen->ver, bits & EU_OPCODE_MASK);
        if (fields)
            note_send(code, fields, bits);
    }
}
