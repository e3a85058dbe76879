/* Turns a thread's fault into the text that the user sees. An illegal instruction is decoded again here,
 * because a decoded program does not keep the decoder's errors. */
#include "vgpu/eu/faults.h"

#include "vgpu/eu/inst.h"

#include <inttypes.h>

static void describe_fixed_bits(uint32_t changed, struct error *cause)
{
    /* IVB PRM vol. 4 part 3, "Control Register". */
    static const char *const modes[] = {"the alternate floating-point mode", "accumulator disable",
                                        "single program flow", "vector mask enable"};
    unsigned bit = __builtin_ctz(changed);
    error_set(cause, "changing bit %u of cr0.0 (%s) is not implemented", bit,
              bit < ARRAY_SIZE(modes) ? modes[bit] : "reserved, or for exceptions");
}

void eu_fault_describe(const struct vgpu_dispatch *dispatch, enum eu_fault_kind kind, uint32_t offset,
                       int64_t detail, struct error *cause)
{
    struct eu_inst inst;
    switch (kind) {
    case EU_FAULT_NONE: cause->text[0] = '\0'; break;
    case EU_FAULT_ILLEGAL:
        if (eu_decode(dispatch->gen, dispatch->code, dispatch->code_limit, offset, &inst, cause))
            error_set(cause, "the code changed while it ran");
        break;
    case EU_FAULT_MISSED:
        error_set(cause, "execution goes on at offset %" PRId64 ", where the kernel has no instruction",
                  detail);
        break;
    case EU_FAULT_INDIRECT:
        error_set(cause, "the indirect address %" PRId64 " reaches outside the %d bytes of general registers",
                  detail, EU_GRF_BYTES);
        break;
    case EU_FAULT_MESSAGE_LENGTH:
        error_set(cause, "the message with descriptor 0x%08" PRIx32 " reaches past r%d", (uint32_t)detail,
                  EU_GRF_COUNT - 1);
        break;
    case EU_FAULT_REFINEMENT:
        error_set(cause,
                  "`madm` with a math macro register is not implemented: the kernel ignores the early-out "
                  "flag of `math.invm` or `math.rsqtm`");
        break;
    case EU_FAULT_FIXED_BITS: describe_fixed_bits((uint32_t)detail, cause); break;
    case EU_FAULT_NO_BARRIER:
        error_set(cause, "the kernel uses a barrier, but its interface descriptor enables none");
        break;
    case EU_FAULT_NEVER_NOTIFIED:
        error_set(cause, "the thread waits, but has sent no barrier message that could wake it");
        break;
    case EU_FAULT_BARRIER_MISSED:
        error_set(cause,
                  "the thread waits at a barrier that other threads of its group ended without reaching");
        break;
    }
}
