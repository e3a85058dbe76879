/* Checks each message of a thread. It lists the bytes that are touched (footprint.h), saves their old values,
 * lets the message run, and then checks each extent's bounds and passes it to the race detector (races.h).
 * The old values tell whether a write changed anything. */
#include "vgpu/engines/checker/private.h"
#include "vgpu/units/media_block.h"

#include <inttypes.h>

/* An address that is further from every argument is taken for a wild pointer. */
enum { MAX_STRAY_BYTES = 16 << 20 };

const char *access_name(enum access_kind kind)
{
    static const char *const names[] = {"read", "write", "atomic operation"};
    return names[kind];
}

static void find_buffers(struct checker *checker, const struct vgpu_dispatch *dispatch)
{
    checker->knows_buffers = true;
    checker->buffer_count = 0;
    for (unsigned binding = 0; binding < UNIT_BINDING_INCOHERENT; binding++) {
        char name[VGPU_BINDING_NAME_BYTES] = "";
        if (dispatch->bindings->surfaces[binding].kind == UNIT_SURFACE_BUFFER)
            dispatch->name_binding(dispatch, binding, name);
        if (name[0])
            checker->buffers[checker->buffer_count++] = binding;
    }
}

/* Not so in the kernels with which a driver copies memory. */
bool binding_is_argument(const struct inspection *in, int binding)
{
    if (!in->checker->knows_buffers)
        find_buffers(in->checker, in->dispatch);
    return memchr(in->checker->buffers, binding, in->checker->buffer_count);
}

/* For an A64 message, finds the argument that an address belongs to, and turns the extent's address into an
 * offset in it. An address that is in an argument's buffer object but outside the argument is marked as out
 * of bounds. Any other memory is private or program-scope, and gives NO_BINDING. */
static int attribute_address(struct inspection *in, struct extent *extent)
{
    const struct unit_bindings *bindings = in->dispatch->bindings;
    const struct unit_range *range = unit_find_range(bindings, extent->offset);
    if (!in->checker->knows_buffers)
        find_buffers(in->checker, in->dispatch);

    int nearest = NO_BINDING;
    for (unsigned i = 0; i < in->checker->buffer_count; i++) {
        const struct unit_surface *buffer = &bindings->surfaces[in->checker->buffers[i]];
        uint64_t offset = (uintptr_t)extent->memory - (uintptr_t)buffer->base;
        bool inside = offset < buffer->size_bytes && extent->bytes <= buffer->size_bytes - offset;
        if (inside) {
            extent->offset = offset;
            return in->checker->buffers[i];
        }
        if (range && (uintptr_t)buffer->base - (uintptr_t)range->memory < range->size_bytes)
            nearest = in->checker->buffers[i];
    }
    if (nearest != NO_BINDING) {
        extent->offset = (uintptr_t)extent->memory - (uintptr_t)bindings->surfaces[nearest].base;
        extent->memory = NULL;
    }
    return nearest;
}

struct finding_place place_of_extent(const struct inspection *in, const struct extent *extent)
{
    /* Kernels compute 32-bit offsets, which wrap when an index is negative. */
    int64_t offset = in->request->space == UNIT_SPACE_A64 ? (int64_t)extent->offset : (int32_t)extent->offset;
    return (struct finding_place){in->footprint.in_rows ? FINDING_IN_IMAGE : FINDING_IN_BUFFER,
                                  extent->binding, .offset = offset, .row = extent->row};
}

/* The size in bytes that the user asked for, without the padding to whole dwords. */
uint64_t binding_size(const struct inspection *in, int binding)
{
    const struct unit_bindings *bindings = in->dispatch->bindings;
    if (binding == UNIT_BINDING_LOCAL)
        return bindings->local_bytes;
    const struct unit_surface *surface = &bindings->surfaces[binding];
    return surface->format == GEN_FORMAT_RAW && surface->pitch_bytes == 1 ? surface->width
                                                                          : surface->size_bytes;
}

/* A read may end in the padding, since compilers widen loads. */
static bool is_inside(const struct inspection *in, const struct extent *extent)
{
    uint64_t last = extent->offset + (in->kind == ACCESS_READ ? 0 : extent->bytes - 1);
    return extent->memory && (in->footprint.in_rows || last < binding_size(in, extent->binding));
}

bool may_be_widened(const struct inspection *in, const struct extent *extent)
{
    return in->request->operation == UNIT_OP_BLOCK_READ && in->footprint.items[0].memory &&
           extent->binding != NO_BINDING && report_lanes_are_work_items(in->dispatch);
}

/* A CM kernel prints to such a surface while nobody listens. */
static bool is_unnamed_null_surface(const struct inspection *in, int binding)
{
    char name[VGPU_BINDING_NAME_BYTES] = "";
    if (in->dispatch->bindings->surfaces[binding].kind != UNIT_SURFACE_NULL)
        return false;
    in->dispatch->name_binding(in->dispatch, binding, name);
    return !name[0] && !report_lanes_are_work_items(in->dispatch);
}

static void report_out_of_bounds(const struct inspection *in, const struct extent *extent)
{
    if (extent->binding == UNIT_BINDING_LOCAL ? in->shadow->has_left_local_array
                                              : is_unnamed_null_surface(in, extent->binding))
        return;
    if (may_be_widened(in, extent))
        return;
    bool is_block =
        in->request->operation == UNIT_OP_BLOCK_READ || in->request->operation == UNIT_OP_BLOCK_WRITE;
    struct finding finding = {FINDING_OUT_OF_BOUNDS,
                              checker_party(in->thread, is_block ? ALL_SLOTS : extent->slot),
                              .place = place_of_extent(in, extent)};
    uint64_t size = binding_size(in, extent->binding);
    bool started_inside = extent != in->footprint.items;
    if (in->request->operation == UNIT_OP_BLOCK_READ && started_inside) {
        finding.kind = FINDING_BLOCK_OVERRUN;
        report_finding(in->dispatch, &finding, "a block read goes on to {place}, which has %" PRIu64 " bytes",
                       size);
    } else {
        report_finding(in->dispatch, &finding, "out-of-bounds %s at {place}, which has %" PRIu64 " bytes",
                       access_name(in->kind), size);
    }
}

static void report_race(const struct inspection *in, const struct extent *extent, struct conflict conflict)
{
    const struct access *other = conflict.access;
    const struct happens_before_node *group = &in->checker->races.happens_before.groups[other->group];
    struct finding finding = {
        FINDING_RACE,
        checker_party(in->thread, extent->slot),
        {group->dispatch, group->r0, other->thread, (int32_t)conflict.lane, other->instruction},
        place_of_extent(in, extent)};
    /* A uniform access is recorded for its first lane, and here stands for another. */
    uint32_t other_lanes = in->thread->enabled & ~(1u << finding.by.lane);
    bool is_same_lane = happens_before_is_running(&in->checker->races.happens_before, other->group) &&
                        other->thread == finding.by.thread && finding.other.lane == finding.by.lane;
    if (is_same_lane && other->is_uniform)
        finding.other.lane = other_lanes ? __builtin_ctz(other_lanes) : FINDING_ALL_LANES;
    else if (is_same_lane && other_lanes)
        finding.by.lane = __builtin_ctz(other_lanes);
    report_finding(in->dispatch, &finding, "race: no %s orders this %s at {place} and the %s by {other}",
                   group->dispatch == finding.by.dispatch ? "barrier or dependency" : "sync of the task",
                   access_name(in->kind), access_name(other->kind));
}

/* The last earlier extent with which another lane of this message writes the same place, or NULL. */
static const struct extent *find_overwritten(const struct inspection *in, const struct extent *extent)
{
    for (const struct extent *earlier = extent; earlier > in->footprint.items;)
        if ((--earlier)->memory == extent->memory && earlier->slot != extent->slot)
            return earlier;
    return NULL;
}

static bool write_same_data(const struct inspection *in, const struct extent *a, const struct extent *b)
{
    const uint8_t *data = unit_data(&in->access);
    if (in->request->operation != UNIT_OP_TYPED_WRITE)
        return !memcmp(data + a->at, data + b->at, a->bytes);
    const struct gen_format_layout *layout = &in->dispatch->bindings->surfaces[a->binding].layout;
    UNIT_FOR_EACH_BIT (channel, in->request->channels) {
        if (layout->channels[channel].bits && memcmp(data + a->at, data + b->at, 4) != 0)
            return false;
        data += UNIT_REG_BYTES;
    }
    return true;
}

/* Even lanes that run in step have no order within one message. They race if they write different values to
 * one place, or if each has read it and so means to update it. Returns a bit for each slot that is
 * reported. */
static uint32_t check_lanes_of_write(const struct inspection *in, const uint8_t *old, bool *is_repeat)
{
    struct races *races = &in->checker->races;
    const uint8_t *highest = NULL;
    uint32_t reported = 0;
    for (unsigned i = 0; i < in->footprint.count; old += in->footprint.items[i++].bytes) {
        const struct extent *extent = &in->footprint.items[i], *earlier = NULL;
        if (extent->memory && extent->binding != NO_BINDING &&
            (uintptr_t)extent->memory <= (uintptr_t)highest)
            earlier = find_overwritten(in, extent);
        highest = (uintptr_t)extent->memory > (uintptr_t)highest ? extent->memory : highest;
        is_repeat[i] = earlier;
        if (!earlier || reported >> extent->slot & 1)
            continue;
        bool loses_update = !races->order.has_independent_lanes &&
                            memcmp(old, extent->memory, extent->bytes) != 0 &&
                            races_thread_has_read(races, extent->memory);
        if (loses_update || !write_same_data(in, earlier, extent)) {
            reported |= 1u << extent->slot;
            report_race(in, extent,
                        (struct conflict){&races->accesses[races->current],
                                          checker_party(in->thread, earlier->slot).lane});
        }
    }
    return reported;
}

static struct access describe_access(const struct inspection *in)
{
    const struct eu_thread *thread = in->thread;
    const struct eu_inst *inst = thread->inst;
    bool has_several_lanes = thread->enabled & (thread->enabled - 1);
    return (struct access){
        .instruction = inst->offset,
        .thread = thread - in->checker->group->first_thread,
        .kind = in->kind,
        .is_local = in->request->space == UNIT_SPACE_LOCAL,
        .is_in_swap_loop = in->kind == ACCESS_READ ? inst->offset < in->checker->end_of_swap_loops
                                                   : request_compares_and_swaps(in->request),
        .is_uniform = inst->no_mask && inst->predicate == EU_PREDICATE_NONE && has_several_lanes};
}

/* `old` holds what the extents held before the message, one after another. Each slot is reported once. */
static void inspect(struct inspection *in, const uint8_t *old)
{
    struct races *races = &in->checker->races;
    races_begin_access(races, describe_access(in));
    bool is_repeat[MAX_EXTENTS],
        compares_lanes = in->kind == ACCESS_WRITE && !races_out_of_memory(races) &&
                         (in->checker->has_probes || report_lanes_are_work_items(in->dispatch));
    uint32_t racing = compares_lanes ? check_lanes_of_write(in, old, is_repeat) : 0, outside = 0;
    const unsigned first_lane = checker_party(in->thread, 0).lane;

    for (unsigned i = 0; i < in->footprint.count && !races_out_of_memory(races); i++) {
        const struct extent *extent = &in->footprint.items[i];
        const uint32_t slot_bit = 1u << extent->slot;
        const uint8_t *before = old;
        old += in->kind == ACCESS_READ ? 0 : extent->bytes;
        if (extent->binding == NO_BINDING)
            continue;
        if (!is_inside(in, extent)) {
            if (!(outside & slot_bit))
                report_out_of_bounds(in, extent);
            outside |= slot_bit;
            continue;
        }
        bool changes = in->kind != ACCESS_READ && !(compares_lanes && is_repeat[i]) &&
                       memcmp(before, extent->memory, extent->bytes) != 0;
        unsigned lane = in->thread->inst->no_mask ? first_lane : (first_lane + extent->slot) % EU_MAX_LANES;
        struct conflict conflict = races_access(races, extent->memory, extent->bytes, lane, changes);
        if (conflict.access && !(racing & slot_bit))
            report_race(in, extent, conflict);
        racing |= conflict.access ? slot_bit : 0;
    }
    if (races_out_of_memory(races))
        checker_fault_for_memory(in->thread);
}

/* It writes no memory, so it can be sent a second time, to learn what it reads. */
static void inspect_motion_estimation(struct inspection *in)
{
    struct vme_reads reads = {0};
    vme_execute(&in->access, &reads);
    for (unsigned i = 0; i < reads.count && in->thread->state != EU_THREAD_FAULTED; i++) {
        footprint_of_read(&reads.items[i], &in->footprint);
        inspect(in, (const uint8_t *)"");
    }
}

/* A block counts bytes where its author may be thinking in pixels. Formats of one or two bytes are left out,
 * because kernels do take the two halves of a pair of chroma samples, or of a word, apart. */
static void check_block_shape(const struct inspection *in)
{
    const struct unit_surface *surface = &in->dispatch->bindings->surfaces[in->request->binding];
    const unsigned pixel_bytes = surface->layout.pixel_bytes;
    struct media_block block;
    if (pixel_bytes < 4 || surface->layout.type >= GEN_CHANNEL_YUYV || pixel_bytes & (pixel_bytes - 1) ||
        !media_block_decode(&in->access, surface, &block) || block.x % pixel_bytes == 0)
        return;
    const struct finding finding = {FINDING_BLOCK_SHAPE, checker_party(in->thread, ALL_SLOTS),
                                    .place = {FINDING_IN_WHOLE, in->request->binding}};
    report_finding(in->dispatch, &finding,
                   "a block %s at x = %" PRId64
                   " starts inside a pixel of {place}: x counts bytes, and a pixel has %u",
                   access_name(in->kind), block.x, pixel_bytes);
}

/* The argument that lies nearest to an address outside all buffer objects, if any is near. */
static struct extent extent_near_argument(const struct inspection *in, uint64_t address)
{
    const struct unit_bindings *bindings = in->dispatch->bindings;
    struct extent extent = {.binding = NO_BINDING};
    uint64_t least = MAX_STRAY_BYTES;
    for (int binding = 0; binding < UNIT_BINDING_INCOHERENT; binding++) {
        const struct unit_surface *buffer = &bindings->surfaces[binding];
        if (buffer->kind != UNIT_SURFACE_BUFFER || !binding_is_argument(in, binding))
            continue;
        const struct unit_range *range = &bindings->ranges[buffer->range];
        const uint64_t start = range->address + (uint64_t)(buffer->base - range->memory);
        const uint64_t distance = address < start ? start - address : address - start - buffer->size_bytes;
        if (distance < least) {
            least = distance;
            extent = (struct extent){.offset = address - start, .binding = (int16_t)binding};
        }
    }
    return extent;
}

/* An access by address that strays from its buffer into no memory would fault, and end the run. Reports
 * those lanes, and returns the others. */
static uint32_t drop_stray_lanes(const struct inspection *in)
{
    const struct unit_request *request = in->request;
    uint32_t lanes = in->access.message->lane_mask;
    if (request->space != UNIT_SPACE_A64 || request->operation > UNIT_OP_ATOMIC)
        return lanes;
    const unsigned elements =
        request->operation == UNIT_OP_ATOMIC ? 1 : 32 - __builtin_clz(request->channels | 1);
    UNIT_FOR_EACH_BIT (slot, unit_enabled_slots(&in->access)) {
        uint64_t address = unit_slot_address(&in->access, slot);
        for (unsigned i = 1; i < elements && unit_find_range(in->dispatch->bindings, address); i++)
            address += request->element_bytes;
        if (unit_find_range(in->dispatch->bindings, address))
            continue;
        struct extent extent = extent_near_argument(in, address);
        extent.slot = slot;
        if (extent.binding != NO_BINDING) {
            report_out_of_bounds(in, &extent);
            lanes &= ~(1u << slot);
        }
    }
    return lanes;
}

static void list_footprint(struct inspection *in, uint8_t *old)
{
    footprint_list(&in->access, &in->footprint);
    for (struct extent *extent = in->footprint.items; extent < in->footprint.items + in->footprint.count;
         extent++) {
        if (in->request->space == UNIT_SPACE_A64)
            extent->binding = (int16_t)attribute_address(in, extent);
        if (in->kind == ACCESS_READ)
            continue;
        if (extent->memory)
            memcpy(old, extent->memory, extent->bytes);
        old += extent->bytes;
    }
}

bool checker_execute(struct eu_thread *thread, const struct unit_request *request,
                     const struct unit_message *message, struct unit_fault *fault)
{
    const enum unit_operation operation = request->operation;
    bool is_atomic = operation == UNIT_OP_ATOMIC || operation == UNIT_OP_TYPED_ATOMIC;
    /* Clearing the footprint would cost more than most messages. */
    struct inspection in;
    in.checker = thread->group->checker;
    in.thread = thread;
    in.shadow = checker_shadow_of(thread);
    in.dispatch = thread->group->dispatch;
    in.request = request;
    in.access = (struct unit_access){in.dispatch->bindings, request, message, fault};
    in.kind = is_atomic ? ACCESS_ATOMIC : request->writes ? ACCESS_WRITE : ACCESS_READ;
    if (checker_is_probe(request, message)) {
        probe_execute(&in);
        return true;
    }

    struct unit_message kept = *message;
    in.footprint.in_rows = false;
    in.footprint.count = 0;
    kept.lane_mask = drop_stray_lanes(&in);
    in.access.message = message = &kept;
    uint8_t old[MAX_FOOTPRINT_BYTES];
    list_footprint(&in, old);
    unwritten_before_message(&in);
    if (!unit_execute(in.dispatch->bindings, request, message, fault))
        return false;
    unwritten_after_message(&in);
    if (in.footprint.count)
        inspect(&in, old);

    if (operation == UNIT_OP_FENCE)
        races_fence(&in.checker->races, thread - in.checker->group->first_thread);
    else if (operation == UNIT_OP_MEDIA_READ || operation == UNIT_OP_MEDIA_WRITE)
        check_block_shape(&in);
    else if (operation == UNIT_OP_ESTIMATE_MOTION)
        inspect_motion_estimation(&in);
    return true;
}
