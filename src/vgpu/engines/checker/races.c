/* The rules for a race. Each message is stored once, and a byte's history refers to it by its index and a
 * lane. A history keeps only the last write and two reads, so a race with an older read can be missed. */
#include "vgpu/engines/checker/races.h"

#include "util/array.h"

#include <string.h>

enum { LANE_BITS = 5, MAX_ACCESSES = 1 << (32 - LANE_BITS) };

static const struct access *access_of(const struct races *races, uint32_t entry)
{
    return &races->accesses[entry >> LANE_BITS];
}

static unsigned lane_of(uint32_t entry)
{
    return entry % EU_MAX_LANES;
}

static void forget_accesses(struct races *races)
{
    shadow_memory_clear(&races->shadow);
    races->access_count = 1;
}

void races_reset(struct races *races)
{
    happens_before_reset(&races->happens_before);
    forget_accesses(races);
    free(races->accesses);
    races->accesses = NULL;
    races->access_capacity = 0;
}

static struct history *find_histories(struct races *races, uintptr_t address, unsigned bytes, unsigned *count)
{
    struct history *histories = shadow_memory_find(&races->shadow, address, bytes, count);
    races->happens_before.out_of_memory |= !histories;
    return histories;
}

void races_start_group(struct races *races, const struct vgpu_dispatch *dispatch, const uint32_t r0[8],
                       uint32_t dependencies, const uint8_t *local_memory)
{
    happens_before_start_group(&races->happens_before, dispatch, r0, dependencies);
    races->order = (struct group_order){0};
    uintptr_t end = (uintptr_t)local_memory + dispatch->bindings->local_bytes;
    for (uintptr_t address = (uintptr_t)local_memory; address < end;) {
        unsigned bytes = shadow_bytes_in_page(address, end - address), count;
        struct history *histories = find_histories(races, address, bytes, &count);
        if (histories)
            memset(histories, 0, count * sizeof *histories);
        address += bytes;
    }
}

void races_pass_barrier(struct races *races)
{
    struct group_order *order = &races->order;
    order->barriers_passed[ORDERED_READS]++;
    order->barriers_passed[ORDERED_GLOBAL_WRITES] += !(order->unordered_memory & PROBE_GLOBAL_MEMORY);
    order->barriers_passed[ORDERED_LOCAL_WRITES] += !(order->unordered_memory & PROBE_LOCAL_MEMORY);
    /* The compiler need not fence local memory before a barrier. */
    for (unsigned thread = 0; thread < VGPU_MAX_GROUP_THREADS; thread++)
        order->fences_sent[thread]++;
    if (!order->unordered_memory)
        memset(order->signalled_by, 0, sizeof(order->signalled_by));
    order->unordered_memory = 0;
}

void races_fence(struct races *races, unsigned thread)
{
    races->order.fenced |= (unsigned __int128)1 << thread;
    races->order.fences_sent[thread]++;
}

static uint32_t barriers_that_order(const struct races *races, const struct access *access)
{
    enum ordered_kind writes = access->is_local ? ORDERED_LOCAL_WRITES : ORDERED_GLOBAL_WRITES;
    return races->order.barriers_passed[access->kind == ACCESS_READ ? ORDERED_READS : writes];
}

void races_begin_access(struct races *races, struct access access)
{
    const struct group_order *order = &races->order;
    /* Lanes take a lock in turn, as in the compiler's own 64-bit atomics on local memory. */
    if (access.kind == ACCESS_ATOMIC && access.is_in_swap_loop)
        races->order.fences_sent[access.thread]++;
    access.signals = access.kind == ACCESS_ATOMIC && order->fenced >> access.thread & 1;
    access.fences_sent = order->fences_sent[access.thread];
    access.group = races->happens_before.current;
    access.barriers_passed = barriers_that_order(races, &access);

    /* A loop would otherwise take memory for each turn. */
    uint32_t *recent =
        &races->recent[(access.instruction / 8 + access.thread * 509u) % RACES_RECENT_ACCESSES];
    if (*recent && *recent < races->access_count &&
        !memcmp(&races->accesses[*recent], &access, sizeof access)) {
        races->current = *recent;
        return;
    }
    if (races->access_count == MAX_ACCESSES)
        forget_accesses(races);
    if (!ARRAY_RESERVE(races->accesses, races->access_capacity, races->access_count + 1)) {
        races->happens_before.out_of_memory = true;
        return;
    }
    races->accesses[races->access_count] = access;
    races->current = *recent = races->access_count++;
}

static bool is_in_running_thread(const struct races *races, const struct access *access)
{
    return access->thread == races->accesses[races->current].thread &&
           happens_before_is_running(&races->happens_before, access->group);
}

/* Here and below, `now` is the entry of the current access, and `entry` that of an earlier one. */
static bool is_ordered(struct races *races, uint32_t entry, uint32_t now)
{
    const struct access *earlier = access_of(races, entry), *later = access_of(races, now);
    if (!happens_before_is_running(&races->happens_before, earlier->group))
        return happens_before_current(&races->happens_before, earlier->group);
    if (earlier->thread != later->thread)
        return earlier->barriers_passed != barriers_that_order(races, earlier) ||
               races->order.signalled_by[later->thread] >> earlier->thread & 1;
    bool is_one_lane = lane_of(entry) == lane_of(now) && !earlier->is_uniform && !later->is_uniform;
    return is_one_lane || !races->order.has_independent_lanes || earlier->fences_sent != later->fences_sent;
}

static void receive_signal(struct races *races, const struct access *signal, unsigned thread)
{
    if (!happens_before_is_running(&races->happens_before, signal->group)) {
        happens_before_add_edge(&races->happens_before, signal->group);
        return;
    }
    /* The order is transitive: the receiver also comes after all that the sender came after. */
    unsigned __int128 sender = (unsigned __int128)1 << signal->thread;
    races->order.signalled_by[thread] |= sender | races->order.signalled_by[signal->thread];
}

static bool races_with(struct races *races, uint32_t entry, uint32_t now, bool changes_value)
{
    if (!entry)
        return false;
    const struct access *earlier = access_of(races, entry), *later = access_of(races, now);
    if (earlier->signals && later->kind != ACCESS_WRITE)
        receive_signal(races, earlier, later->thread);
    if (earlier->kind == later->kind && (later->kind == ACCESS_ATOMIC || !changes_value))
        return false;
    /* A stale guess only makes the swap fail, and an earlier read may have been polling for a signal. */
    if ((earlier->is_in_swap_loop && later->is_in_swap_loop) ||
        (earlier->kind == ACCESS_READ && later->signals))
        return false;
    return !is_ordered(races, entry, now);
}

static void record_read(const struct races *races, struct history *history, uint32_t now)
{
    uint32_t last = history->read;
    bool is_other_lane = races->order.has_independent_lanes && lane_of(last) != lane_of(now);
    if (last && (is_other_lane || !is_in_running_thread(races, access_of(races, last))))
        history->other_read = last;
    history->read = now;
}

/* Returns the entry that races with `now`, or 0. */
static uint32_t update(struct races *races, struct history *history, uint32_t now, bool changes_value)
{
    uint32_t conflict = races_with(races, history->write, now, changes_value) ? history->write : 0;
    if (access_of(races, now)->kind == ACCESS_READ) {
        record_read(races, history, now);
        return conflict;
    }
    if (!conflict && races_with(races, history->read, now, true))
        conflict = history->read;
    if (!conflict && races_with(races, history->other_read, now, true))
        conflict = history->other_read;
    *history = (struct history){.write = now};
    return conflict;
}

struct conflict races_access(struct races *races, const uint8_t *memory, unsigned bytes, unsigned lane,
                             bool changes_value)
{
    uint32_t now = races->current << LANE_BITS | lane, first_conflict = 0;
    for (uintptr_t address = (uintptr_t)memory, end = address + bytes; address < end; address += bytes) {
        unsigned count;
        bytes = shadow_bytes_in_page(address, end - address);
        struct history *histories = find_histories(races, address, bytes, &count);
        for (unsigned i = 0; histories && i < count; i++) {
            uint32_t conflict = update(races, &histories[i], now, changes_value);
            first_conflict = first_conflict ? first_conflict : conflict;
        }
    }
    return (struct conflict){first_conflict ? access_of(races, first_conflict) : NULL,
                             lane_of(first_conflict)};
}

bool races_thread_has_read(struct races *races, const uint8_t *byte)
{
    const struct history *history = find_histories(races, (uintptr_t)byte, 1, &(unsigned){0});
    const struct access *read = history && history->read ? access_of(races, history->read) : NULL;
    return read && is_in_running_thread(races, read) &&
           read->fences_sent == races->accesses[races->current].fences_sent;
}
