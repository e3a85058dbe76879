/* The entry point of the units: passes a decoded message to the code for its operation, and adds the
 * message's SFID and descriptor to any fault. */
#include "vgpu/units/access.h"

static void fence(void)
{
#if defined(__NVPTX__)
    __nvvm_membar_gl();
#else
    __sync_synchronize();
#endif
}

static bool execute_operation(const struct unit_access *a)
{
    switch ((enum unit_operation)a->request->operation) {
    case UNIT_OP_GATHER:
    case UNIT_OP_SCATTER: return unit_scattered(a);
    case UNIT_OP_ATOMIC: return unit_atomic(a);
    case UNIT_OP_BLOCK_READ:
    case UNIT_OP_BLOCK_WRITE: return unit_block(a);
    case UNIT_OP_MEDIA_READ:
    case UNIT_OP_MEDIA_WRITE: return unit_media_block(a);
    case UNIT_OP_TYPED_READ:
    case UNIT_OP_TYPED_WRITE:
    case UNIT_OP_TYPED_ATOMIC: return unit_typed(a);
    case UNIT_OP_SAMPLER: return unit_sampler(a);
    case UNIT_OP_SCALE: return unit_scale(a);
    case UNIT_OP_ESTIMATE_MOTION: return unit_estimate_motion(a);
    case UNIT_OP_FENCE: fence(); break;
    case UNIT_OP_NOTHING:
    case UNIT_OP_BARRIER:
    case UNIT_OP_WAIT_FOR_EVENT:
    case UNIT_OP_END_OF_THREAD: break;
    }
    return true;
}

bool unit_execute(const struct unit_bindings *bindings, const struct unit_request *request,
                  const struct unit_message *message, struct unit_fault *fault)
{
    if (!message->lane_mask || execute_operation(&(struct unit_access){bindings, request, message, fault}))
        return true;
    fault->sfid = message->sfid;
    fault->descriptor = message->descriptor;
    return false;
}

bool unit_send(const struct unit_bindings *bindings, const struct unit_message *message,
               struct unit_fault *fault)
{
    struct unit_request request;
    return unit_decode(bindings->ver, message->sfid, message->descriptor, message->extended, &request,
                       fault) &&
           unit_execute(bindings, &request, message, fault);
}
