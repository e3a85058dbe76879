/* Finds the surfaces that a kernel may reach with media block messages, by reading the `send` instructions of
 * its code. Neither container says so: a CISA argument is only "a surface", and a zebin marks the images of
 * cl_intel_media_block_io but not those of cl_intel_subgroups. The same pass notes stateless and VME
 * messages. */
#include "hal/private.h"

#include "gen/eu_encoding.h"
#include "gen/message.h"

#include <string.h>

static void note_send(struct hal_code *code, struct eu_sent_message message)
{
    code->estimates_motion |= message.sfid == GEN_SFID_VME || message.sfid == GEN_SFID_VME_REFINE;
    if (message.sfid != GEN_SFID_DATA1 && message.sfid != GEN_SFID_SAMPLER_CACHE)
        return;
    /* A descriptor that the kernel computes may be any message, to any surface. */
    if (!message.has_descriptor) {
        memset(code->block_bindings, 0xff, sizeof code->block_bindings);
        return;
    }
    uint32_t type = gen_descriptor_port_type(message.descriptor);
    uint32_t index = gen_descriptor_binding(message.descriptor);
    if (type == GEN_DATA1_MEDIA_READ || type == GEN_DATA1_MEDIA_WRITE)
        code->block_bindings[index / 64] |= UINT64_C(1) << index % 64;
    code->follows_pointers |= index == GEN_BINDING_STATELESS || index == GEN_BINDING_INCOHERENT;
}

bool hal_code_follows_pointers(const struct hal_code *code)
{
    return code->follows_pointers;
}

void hal_find_block_bindings(struct hal_code *code, const struct gen_info *gen, const uint8_t *bytes,
                             size_t size)
{
    for (size_t at = 0; at < size;) {
        struct eu_sent_message message = eu_sent_message_of(gen->ver, eu_take_instruction(bytes, size, &at));
        if (message.is_send)
            note_send(code, message);
    }
}
