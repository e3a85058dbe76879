/* The shadow memory and the rules for a race. Each message is stored once, and a byte's history refers to it
 * by index. A history keeps only the last write and two reads, so a race with an older read can be missed. */
#include "vgpu/engines/checker/races.h"

#include "util/array.h"

/* Indexes into `accesses`, or 0. The last reader may be the thread that writes next, which would hide a race
 * with an earlier reader, so a read by another thread is kept too. */
struct history {
    uint32_t write, read, other_read;
};

void races_reset(struct races *races)
{
    happens_before_reset(&races->happens_before);
    sparse_array_clear(&races->bytes);
    free(races->accesses);
    *races =
        (struct races){races->happens_before, .bytes.item_bytes = sizeof(struct history), .access_count = 1};
}

void races_start_group(struct races *races, const struct vgpu_dispatch *dispatch, const uint32_t r0[8],
                       uint32_t dependencies)
{
    happens_before_start_group(&races->happens_before, dispatch, r0, dependencies);
    races->order.fenced = 0;
    races_pass_barrier(races);
}

void races_pass_barrier(struct races *races)
{
    races->order.barriers_passed++;
    memset(races->order.signalled_by, 0, sizeof(races->order.signalled_by));
}

void races_fence(struct races *races, unsigned thread)
{
    races->order.fenced |= (unsigned __int128)1 << thread;
}

void races_begin_access(struct races *races, unsigned thread, uint32_t instruction, enum access_kind kind)
{
    if (races->access_count == UINT32_MAX ||
        !ARRAY_RESERVE(races->accesses, races->access_capacity, races->access_count + 1)) {
        races->happens_before.out_of_memory = true;
        return;
    }
    races->accesses[races->access_count++] =
        (struct access){races->happens_before.current,
                        races->order.barriers_passed,
                        instruction,
                        thread,
                        kind,
                        .signals = kind == ACCESS_ATOMIC && races->order.fenced >> thread & 1};
}

static const struct access *current_access(const struct races *races)
{
    return &races->accesses[races->access_count - 1];
}

static bool is_ordered(struct races *races, const struct access *earlier)
{
    const struct access *now = current_access(races);
    if (!happens_before_is_running(&races->happens_before, earlier->group))
        return happens_before_current(&races->happens_before, earlier->group);
    return earlier->thread == now->thread || earlier->barriers_passed != now->barriers_passed ||
           races->order.signalled_by[now->thread] >> earlier->thread & 1;
}

static void receive_signal(struct races *races, const struct access *signal)
{
    const struct access *now = current_access(races);
    if (!happens_before_is_running(&races->happens_before, signal->group)) {
        happens_before_add_edge(&races->happens_before, signal->group);
        return;
    }
    /* The order is transitive: the receiver also comes after all that the sender came after. */
    unsigned __int128 sender = (unsigned __int128)1 << signal->thread;
    races->order.signalled_by[now->thread] |= sender | races->order.signalled_by[signal->thread];
}

/* Both return the index if that access races with the current one, and else 0. */
static uint32_t unordered(struct races *races, uint32_t index)
{
    return index && !is_ordered(races, &races->accesses[index]) ? index : 0;
}

static uint32_t race_with_write(struct races *races, uint32_t index, bool changes_value)
{
    const struct access *now = current_access(races), *write = &races->accesses[index];
    if (write->signals && now->kind != ACCESS_WRITE)
        receive_signal(races, write);
    bool harmless = now->kind == write->kind && (now->kind == ACCESS_ATOMIC || !changes_value);
    return harmless ? 0 : unordered(races, index);
}

static struct history *history_of(struct races *races, const uint8_t *byte)
{
    struct history *history = sparse_array_at(&races->bytes, (uintptr_t)byte);
    races->happens_before.out_of_memory |= !history;
    return history;
}

const struct access *races_access_byte(struct races *races, const uint8_t *byte, bool changes_value)
{
    struct history *history = history_of(races, byte);
    if (!history)
        return NULL;
    const struct access *now = current_access(races);
    uint32_t conflict = history->write ? race_with_write(races, history->write, changes_value) : 0;

    if (now->kind == ACCESS_READ) {
        const struct access *last = &races->accesses[history->read];
        bool is_by_this_thread = history->read && last->thread == now->thread &&
                                 happens_before_is_running(&races->happens_before, last->group);
        if (history->read && !is_by_this_thread)
            history->other_read = history->read;
        history->read = races->access_count - 1;
    } else {
        /* A signal does not race with earlier reads, which may have been polling for it. */
        if (!conflict && !now->signals) {
            conflict = unordered(races, history->read);
            if (!conflict)
                conflict = unordered(races, history->other_read);
        }
        *history = (struct history){.write = races->access_count - 1};
    }
    return conflict ? &races->accesses[conflict] : NULL;
}

bool races_group_has_written(struct races *races, const uint8_t *byte)
{
    const struct history *history = history_of(races, byte);
    return !history || (history->write && happens_before_is_running(&races->happens_before,
                                                                    races->accesses[history->write].group));
}

void races_forget(struct races *races, const uint8_t *byte)
{
    struct history *history = history_of(races, byte);
    if (history)
        *history = (struct history){0};
}
