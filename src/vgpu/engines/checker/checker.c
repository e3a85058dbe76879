/* Checks each message of a thread. For a message it lists the bytes that are touched
 * (footprint.h), saves their old values, lets the message run, and then checks each byte's bounds and passes
 * it to the race detector (races.h). The old values tell whether a write changed anything. */
#include "vgpu/engines/checker/checker.h"

#include "vgpu/engines/checker/footprint.h"
#include "vgpu/report/finding.h"

#include <inttypes.h>
#include <stdlib.h>

enum { NO_BINDING = -1 };

struct checker {
    struct races races;
    const struct eu_thread *first_thread;
    /* The bindings of the buffers that are arguments, once an A64 message has needed them. */
    bool knows_buffers;
    uint8_t buffers[UNIT_BINDING_COUNT];
    unsigned buffer_count;
};

/* One message under inspection. */
struct inspection {
    struct checker *checker;
    struct eu_thread *thread;
    const struct vgpu_dispatch *dispatch;
    const struct unit_request *request;
    enum access_kind kind;
    struct footprint footprint;
};

static const char *const kind_names[] = {"read", "write", "atomic operation"};

struct checker *checker_create(void)
{
    return calloc(1, sizeof(struct checker));
}

void checker_destroy(struct checker *checker)
{
    if (checker)
        races_reset(&checker->races);
    free(checker);
}

void checker_start_dispatch(struct checker *checker)
{
    races_reset(&checker->races);
    checker->knows_buffers = false;
}

/* Fails the thread, and returns where the cause goes. */
static struct error *fault_thread(struct eu_thread *thread)
{
    thread->state = EU_THREAD_FAULTED;
    return thread->group->cause;
}

static bool has_memory(struct checker *checker, struct eu_thread *thread)
{
    return !races_out_of_memory(&checker->races) ||
           error_set(fault_thread(thread), "out of memory for the checker");
}

void checker_start_group(struct checker *checker, struct eu_thread *first, uint32_t dependencies)
{
    uint32_t r0[8];
    memcpy(r0, first->registers.bytes, sizeof(r0));
    checker->first_thread = first;
    races_start_group(&checker->races, first->group->dispatch, r0, dependencies);
    has_memory(checker, first);
}

void checker_suspend_group(const struct checker *checker, struct checker_group *group)
{
    const struct races *races = &checker->races;
    *group = (struct checker_group){checker->first_thread, races->happens_before.current, races->order};
}

void checker_resume_group(struct checker *checker, const struct checker_group *group)
{
    checker->first_thread = group->first_thread;
    checker->races.order = group->order;
    happens_before_resume_group(&checker->races.happens_before, group->number);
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

static struct finding_party party_of(const struct checker *checker, const struct eu_thread *thread,
                                     int32_t lane)
{
    const struct happens_before *graph = &checker->races.happens_before;
    return (struct finding_party){thread->group->dispatch->number, graph->groups[graph->current].r0,
                                  thread - checker->first_thread, lane, thread->inst->offset};
}

static struct finding finding_at(const struct inspection *in, enum finding_kind kind, int binding,
                                 const struct extent *extent)
{
    /* Kernels compute 32-bit offsets, which wrap when an index is negative. */
    int64_t offset = in->request->space == UNIT_SPACE_A64 ? (int64_t)extent->offset : (int32_t)extent->offset;
    int32_t lane = extent->slot < 0 ? FINDING_ALL_LANES : in->thread->inst->first_lane + extent->slot;
    return (struct finding){kind, party_of(in->checker, in->thread, lane),
                            .place = {in->footprint.in_rows ? FINDING_IN_IMAGE : FINDING_IN_BUFFER, binding,
                                      .offset = offset, .row = extent->row}};
}

/* The size in bytes that the user asked for, without the padding to whole dwords. */
static uint64_t exact_size(const struct inspection *in, int binding)
{
    const struct unit_bindings *bindings = in->dispatch->bindings;
    if (binding == UNIT_BINDING_LOCAL)
        return bindings->local_bytes;
    const struct unit_surface *surface = &bindings->surfaces[binding];
    return surface->format == GEN_FORMAT_RAW && surface->pitch_bytes == 1 ? surface->width
                                                                          : surface->size_bytes;
}

/* A read may end in the padding, since compilers widen loads. */
static bool is_inside(const struct inspection *in, int binding, const struct extent *extent)
{
    uint64_t last = extent->offset + (in->kind == ACCESS_READ ? 0 : extent->bytes - 1);
    return extent->memory && (in->footprint.in_rows || last < exact_size(in, binding));
}

/* A block read that starts inside its buffer is only a warning. */
static void report_out_of_bounds(const struct inspection *in, int binding, const struct extent *extent)
{
    bool only_ends_outside = in->request->operation == UNIT_OP_BLOCK_READ && extent != in->footprint.items;
    struct finding finding =
        finding_at(in, only_ends_outside ? FINDING_BLOCK_OVERRUN : FINDING_OUT_OF_BOUNDS, binding, extent);
    if (only_ends_outside)
        report_finding(in->dispatch, &finding, "a block read goes on to {place}, which has %" PRIu64 " bytes",
                       exact_size(in, binding));
    else
        report_finding(in->dispatch, &finding, "out-of-bounds %s at {place}, which has %" PRIu64 " bytes",
                       kind_names[in->kind], exact_size(in, binding));
}

static void report_race(const struct inspection *in, int binding, const struct extent *extent,
                        const struct access *conflict)
{
    struct finding finding = finding_at(in, FINDING_RACE, binding, extent);
    finding.other = (struct finding_party){in->dispatch->number,
                                           in->checker->races.happens_before.groups[conflict->group].r0,
                                           conflict->thread, FINDING_ALL_LANES, conflict->instruction};
    report_finding(in->dispatch, &finding,
                   "race: no barrier or dependency orders this %s at {place} and the %s by {other}",
                   kind_names[in->kind], kind_names[conflict->kind]);
}

static void report_unwritten(const struct inspection *in, const struct extent *extent)
{
    struct finding finding = finding_at(in, FINDING_UNWRITTEN, UNIT_BINDING_LOCAL, extent);
    report_finding(in->dispatch, &finding, "%s at {place}, which nothing has written (is a barrier missing?)",
                   kind_names[in->kind]);
}

/* Returns whether the bytes are free of mistakes. Only the first is reported, unless `is_quiet`. */
static bool inspect_bytes(const struct inspection *in, int binding, struct extent extent, const uint8_t *old,
                          bool is_quiet)
{
    bool is_clean = true;
    struct races *races = &in->checker->races;
    bool overwrites = in->kind == ACCESS_WRITE ||
                      (in->kind == ACCESS_ATOMIC && in->request->function == GEN_ATOMIC_EXCHANGE);
    bool changes = in->kind != ACCESS_READ && memcmp(old, extent.memory, extent.bytes) != 0;
    for (const uint8_t *byte = extent.memory; byte < extent.memory + extent.bytes; byte++, extent.offset++) {
        /* Groups reuse the same local memory, so what an earlier group did to a byte does not count. */
        if (binding == UNIT_BINDING_LOCAL && !races_group_has_written(races, byte)) {
            if (!overwrites && is_clean && !is_quiet)
                report_unwritten(in, &extent);
            is_clean &= overwrites;
            races_forget(races, byte);
        }
        const struct access *conflict = races_access_byte(races, byte, changes);
        if (conflict && is_clean && !is_quiet)
            report_race(in, binding, &extent, conflict);
        is_clean &= !conflict;
    }
    return is_clean;
}

/* The binding table index of the memory that an extent lies in, or NO_BINDING if it is not watched. */
static int find_binding(struct inspection *in, struct extent *extent)
{
    if (in->request->space == UNIT_SPACE_A64)
        return attribute_address(in, extent);
    return in->request->space == UNIT_SPACE_LOCAL ? UNIT_BINDING_LOCAL : (int)in->footprint.binding;
}

/* `old` holds what the extents held before the message, one after another. */
static void inspect(struct inspection *in, const uint8_t *old)
{
    struct checker *checker = in->checker;
    const struct extent *reported = NULL; /* a slot or a block counts once */
    races_begin_access(&checker->races, in->thread - checker->first_thread, in->thread->inst->offset,
                       in->kind);
    for (struct extent *extent = in->footprint.items;
         has_memory(checker, in->thread) && extent < in->footprint.items + in->footprint.count;
         old += extent->bytes, extent++) {
        int binding = find_binding(in, extent);
        if (binding == NO_BINDING)
            continue;
        bool is_quiet = reported && reported->slot == extent->slot;
        bool inside = is_inside(in, binding, extent);
        if (!inside && !is_quiet)
            report_out_of_bounds(in, binding, extent);
        if (!inside || !inspect_bytes(in, binding, *extent, old, is_quiet))
            reported = extent;
    }
}

/* It writes no memory, so it can be sent a second time, to learn what it reads. `old` is only a placeholder.
 */
static void inspect_motion_estimation(struct inspection *in, const struct unit_access *access,
                                      const uint8_t *old)
{
    struct vme_reads reads = {0};
    vme_execute(access, &reads);
    for (unsigned i = 0; i < reads.count && in->thread->state != EU_THREAD_FAULTED; i++) {
        footprint_of_read(&reads.items[i], &in->footprint);
        inspect(in, old);
    }
}

bool checker_execute(struct eu_thread *thread, const struct unit_request *request,
                     const struct unit_message *message, struct unit_fault *fault)
{
    struct checker *checker = thread->group->checker;
    bool is_atomic = request->operation == UNIT_OP_ATOMIC || request->operation == UNIT_OP_TYPED_ATOMIC;
    struct inspection in = {checker, thread, thread->group->dispatch, request,
                            is_atomic         ? ACCESS_ATOMIC
                            : request->writes ? ACCESS_WRITE
                                              : ACCESS_READ};
    const struct unit_access access = {in.dispatch->bindings, request, message, fault};
    footprint_list(&access, &in.footprint);

    uint8_t old[MAX_FOOTPRINT_BYTES], *end = old;
    for (unsigned i = 0; i < in.footprint.count; i++) {
        const struct extent *extent = &in.footprint.items[i];
        if (extent->memory)
            memcpy(end, extent->memory, extent->bytes);
        end += extent->bytes;
    }

    if (!unit_execute(in.dispatch->bindings, request, message, fault))
        return false;
    if (request->operation == UNIT_OP_FENCE)
        races_fence(&checker->races, thread - checker->first_thread);
    if (in.footprint.count)
        inspect(&in, old);
    if (request->operation == UNIT_OP_ESTIMATE_MOTION)
        inspect_motion_estimation(&in, &access, old);
    return true;
}

void checker_pass_barrier(struct checker *checker, const struct eu_thread *threads, uint32_t count)
{
    for (const struct eu_thread *thread = threads; thread < threads + count; thread++) {
        struct finding finding = {FINDING_BARRIER, party_of(checker, thread, FINDING_ALL_LANES)};
        if (thread->waiting) {
            finding.by.lane = __builtin_ctz(thread->waiting);
            report_finding(thread->group->dispatch, &finding,
                           "only some lanes of the thread reach the barrier: 0x%x do, and 0x%x do not",
                           thread->enabled, thread->waiting);
        } else if (thread->inst != threads->inst) {
            finding.other = party_of(checker, threads, FINDING_ALL_LANES);
            report_finding(thread->group->dispatch, &finding,
                           "only some threads reach this barrier, and another is reached by {other}");
        }
    }
    races_pass_barrier(&checker->races);
}
