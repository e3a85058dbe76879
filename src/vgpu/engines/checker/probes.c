/* Carries out the probes of a kernel that was built for checking, and words the mistakes that they tell of.
 * util/probe.h has the protocol. */
#include "vgpu/engines/checker/private.h"

static const char *array_name(enum probe_mistake mistake)
{
    return mistake == PROBE_PRIVATE_INDEX || mistake == PROBE_PRIVATE_OFFSET ? "a private array"
           : mistake == PROBE_LOCAL_INDEX || mistake == PROBE_LOCAL_OFFSET   ? "a local array"
                                                                             : "an array";
}

static void report_mistake(const struct inspection *in, struct finding_party by, enum probe_mistake mistake)
{
    const struct vgpu_dispatch *dispatch = in->dispatch;
    const int first = (int32_t)in->shadow->probe_numbers[0], second = (int32_t)in->shadow->probe_numbers[1];
    in->shadow->has_left_local_array |= mistake == PROBE_LOCAL_INDEX || mistake == PROBE_LOCAL_OFFSET;
    switch (mistake) {
    case PROBE_ELEMENT:
    case PROBE_ROW:
    case PROBE_COLUMN:
        report_finding(dispatch, &(struct finding){FINDING_REGION, by},
                       "out-of-bounds region: it reaches %s %d of a variable that has %d",
                       mistake == PROBE_ROW      ? "row"
                       : mistake == PROBE_COLUMN ? "column"
                                                 : "element",
                       first, second);
        break;
    case PROBE_BLOCK_OFFSET:
        report_finding(dispatch, &(struct finding){FINDING_BLOCK_SHAPE, by},
                       "a block at offset %d is misaligned: the offset must be a multiple of %d", first,
                       second);
        break;
    case PROBE_PRIVATE_INDEX:
    case PROBE_LOCAL_INDEX:
    case PROBE_OTHER_INDEX:
        report_finding(dispatch, &(struct finding){FINDING_OUT_OF_BOUNDS, by},
                       "out-of-bounds index %d of %s of %d elements", first, array_name(mistake), second);
        break;
    case PROBE_PRIVATE_OFFSET:
    case PROBE_LOCAL_OFFSET:
    case PROBE_OTHER_OFFSET:
        report_finding(dispatch, &(struct finding){FINDING_OUT_OF_BOUNDS, by},
                       "out-of-bounds access at offset %d of %s, which has %d bytes", first,
                       array_name(mistake), second);
        break;
    case PROBE_IMAGE_X:
    case PROBE_IMAGE_Y:
    case PROBE_IMAGE_Z:
        report_finding(dispatch, &(struct finding){FINDING_IMAGE, by},
                       "out-of-bounds read of an image with no sampler: %c is %d, and the image ends at %d",
                       "xyz"[mistake - PROBE_IMAGE_X], first, second);
        break;
    case PROBE_IMAGE_READ_TYPE:
    case PROBE_IMAGE_WRITE_TYPE:
        report_finding(dispatch, &(struct finding){FINDING_IMAGE, by},
                       "%s of the wrong type: the kernel takes the image's pixels for %s, and they are %s",
                       mistake == PROBE_IMAGE_READ_TYPE ? "read" : "write", first ? "floats" : "integers",
                       first ? "integers" : "floats or normalized");
        break;
    }
}

/* All work items write to the same address, so the compiler sends only the first one's numbers. */
static void report_mistakes(const struct inspection *in, unsigned slot, enum probe_mistake mistake)
{
    const struct eu_inst *inst = in->thread->inst;
    struct finding_party by = checker_party(in->thread, slot);
    bool is_for_all = in->checker->has_probes && inst->no_mask && inst->predicate == EU_PREDICATE_NONE;
    for_each_lane (lane, is_for_all ? in->thread->enabled : 1u << by.lane) {
        by.lane = (int32_t)lane;
        report_mistake(in, by, mistake);
    }
}

static void write_probe(const struct inspection *in, unsigned slot, uint32_t address, uint32_t value)
{
    struct group_order *order = &in->checker->races.order;
    switch (address) {
    case PROBE_FIRST: in->shadow->probe_numbers[0] = value; break;
    case PROBE_SECOND: in->shadow->probe_numbers[1] = value; break;
    case PROBE_MISTAKE: report_mistakes(in, slot, value); break;
    case PROBE_BARRIER: order->unordered_memory = value; break;
    case PROBE_LANES:
        in->checker->has_probes = true;
        order->has_independent_lanes = value == PROBE_LANES_INDEPENDENT;
        break;
    default: break;
    }
}

/* Gives one slot a 0 with this shadow. */
static void reply_to_probe(const struct inspection *in, unsigned at, struct shadow_byte shadow)
{
    const struct eu_operand *dst = &in->thread->inst->dst;
    memset(in->access.message->reply + at, 0, in->request->slot_bytes);
    if (dst->file != EU_FILE_NULL)
        shadow_fill(&in->shadow->registers, dst->offset + at, in->request->slot_bytes, shadow);
}

static void read_probe(const struct inspection *in, uint32_t address, unsigned at)
{
    enum origin_kind kind = address >= PROBE_PARDON     ? ORIGIN_PARDON
                            : address >= PROBE_QUOTIENT ? ORIGIN_DIVISION
                                                        : ORIGIN_VARIABLE;
    reply_to_probe(in, at, (struct shadow_byte){UINT8_MAX, kind, .instruction = in->thread->inst->offset});
}

bool checker_is_probe(const struct unit_request *request, const struct unit_message *message)
{
    const struct unit_access access = {.request = request, .message = message};
    if (request->space != UNIT_SPACE_LOCAL || request->operation > UNIT_OP_ATOMIC)
        return false;
    UNIT_FOR_EACH_BIT (slot, unit_enabled_slots(&access)) {
        uint64_t address = unit_slot_address(&access, slot);
        if (address < PROBE_BASE || address >= PROBE_END)
            return false;
    }
    return true;
}

void probe_execute(const struct inspection *in)
{
    const struct unit_request *request = in->request;
    const struct unit_access *access = &in->access;
    UNIT_FOR_EACH_BIT (slot, unit_enabled_slots(access)) {
        uint32_t address = unit_slot_address(access, slot);
        unsigned at = slot * request->slot_bytes;
        if (request->operation == UNIT_OP_ATOMIC) {
            if (request->returns_value)
                reply_to_probe(in, at, (struct shadow_byte){0});
            continue;
        }
        UNIT_FOR_EACH_BIT (channel, request->channels) {
            if (request->writes)
                write_probe(in, slot, address + 4 * channel, unit_load(unit_data(access) + at, 4));
            else
                read_probe(in, address, at);
            at += request->slots * request->slot_bytes;
        }
    }
}
