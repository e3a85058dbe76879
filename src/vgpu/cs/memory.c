/* The streamer's own accesses to memory: fetching commands, reading state, and writing results such as
 * timestamps. A GPU address is looked up among the buffer objects of the submission, and an access outside
 * them is an error. As with the hardware's page tables, a read may run from one object into an adjacent one.
 *
 * The streamer runs on the host, so with an offloading engine each access is announced to the object's device
 * copy (see offload.h), like any other access by the host. */
#include "vgpu/cs/private.h"
#include "vgpu/units/access.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct cs_gathered {
    struct cs_gathered *next;
    uint8_t bytes[];
};

static const struct unit_range *find(struct cs *cs, uint64_t address, uint64_t size, const char *what)
{
    const struct unit_range *range = unit_find_range(&cs->bindings, address);
    if (range && size <= unit_mapped_bytes(range, address))
        return range;
    error_set(cs->error, "%s at 0x%" PRIx64 " %s", what, address,
              range ? "runs past the end of its buffer object" : "is in no buffer object of the submission");
    return NULL;
}

/* Whether an access must wait until the run-ahead queue is empty. A read must wait if a dispatch in flight or
 * a queued write may still change the object. A write can be queued, unless kernels can reach the object or
 * commands are being fetched from it, since those would miss the new value. */
static bool conflicts_with_run_ahead(const struct cs *cs, const struct unit_range *range, unsigned flags)
{
    const struct cs_device_copy *device_copy = cs->batch->device_copies[range - cs->bindings.ranges];
    if (flags & VGPU_ACCESS_WRITE)
        return device_copy || range == cs->fetch_range;
    return device_copy ? device_copy->writers : cs_run_ahead_writes_to(&cs->run_ahead, range);
}

/* Fails without a message if the access conflicts with run-ahead; the command is then retried later. */
static inline bool announce_access(struct cs *cs, const struct unit_range *range, uint64_t address,
                                   uint64_t size, unsigned flags)
{
    uint64_t offset = address - range->address;
    if (cs_is_ahead(cs) && conflicts_with_run_ahead(cs, range, flags))
        return false;
    if (!cs->batch->device_copies)
        return true;
    struct cs_device_copy *device_copy = cs->batch->device_copies[range - cs->bindings.ranges];
    return cs_device_copy_access(device_copy, offset, MIN(size, range->size_bytes - offset), flags,
                                 cs->error);
}

bool cs_sync_to_host(struct cs *cs, uint64_t address, uint64_t size)
{
    const struct unit_range *range =
        cs->batch->device_copies ? unit_find_range(&cs->bindings, address) : NULL;
    return !range || announce_access(cs, range, address, size, VGPU_ACCESS_READ);
}

/* Copies bytes that start in `range` and go on in the objects behind it. */
static const void *gather(struct cs *cs, const struct unit_range *range, uint64_t address, uint64_t size)
{
    struct cs_gathered *copy = malloc(sizeof *copy + size);
    if (!copy) {
        error_set(cs->error, "out of memory for data that spans buffer objects");
        return NULL;
    }
    copy->next = cs->gathered;
    cs->gathered = copy;
    for (uint64_t done = 0; done < size; range++) {
        uint64_t offset = address + done - range->address;
        uint64_t part = MIN(size - done, range->size_bytes - offset);
        memcpy(copy->bytes + done, range->memory + offset, part);
        done += part;
    }
    return copy->bytes;
}

void cs_free_gathered(struct cs *cs)
{
    for (struct cs_gathered *copy; (copy = cs->gathered); free(copy))
        cs->gathered = copy->next;
}

const void *cs_read(struct cs *cs, uint64_t address, uint64_t size, const char *what)
{
    const struct unit_range *range = find(cs, address, size, what);
    if (!range || !announce_access(cs, range, address, size, VGPU_ACCESS_READ))
        return NULL;
    if (!cs_range_holds(range, address, size))
        return gather(cs, range, address, size);
    return range->memory + (address - range->address);
}

const void *cs_read_heap(struct cs *cs, const struct cs_heap *heap, uint64_t offset, uint64_t size,
                         const char *what)
{
    if (offset + size <= heap->size_bytes)
        return cs_read(cs, heap->base + offset, size, what);
    error_set(cs->error,
              "%s at offset %" PRIu64 " passes the %" PRIu64 " bytes that STATE_BASE_ADDRESS gave its heap",
              what, offset, heap->size_bytes);
    return NULL;
}

void cs_commit(struct cs *cs, const struct cs_write *write)
{
    uint64_t value = write->is_timestamp ? cs_batch_timestamp(cs) >> write->value : write->value;
    void *memory = write->range->memory + (write->address - write->range->address);
    /* A release store, because the host may be polling this value, and reads the kernels' results once it
     * changes. */
    if (write->size == sizeof value)
        __atomic_store_n((uint64_t *)memory, value, __ATOMIC_RELEASE);
    else
        __atomic_store_n((uint32_t *)memory, (uint32_t)value, __ATOMIC_RELEASE);
}

static const struct unit_range *find_destination(struct cs *cs, uint64_t address, unsigned size)
{
    if (address % size) {
        error_set(cs->error, "the destination 0x%" PRIx64 " is not a multiple of %u", address, size);
        return NULL;
    }
    const struct unit_range *range = find(cs, address, size, "the destination");
    if (range && !range->writable) {
        error_set(cs->error, "the destination 0x%" PRIx64 " is read-only or lacks EXEC_OBJECT_WRITE",
                  address);
        return NULL;
    }
    return range;
}

/* Checks a write, and performs it now or queues it behind the dispatches in flight. */
static bool write_in_order(struct cs *cs, uint64_t address, unsigned size, uint64_t value, bool is_timestamp)
{
    const struct unit_range *range = find_destination(cs, address, size);
    if (!range)
        return false;
    if (cs_only_compiles(cs))
        return true;
    if (!announce_access(cs, range, address, size, VGPU_ACCESS_WRITE))
        return false;

    struct cs_write write = {range, address, size, value, is_timestamp};
    if (cs_is_ahead(cs)) {
        cs_run_ahead_add(&cs->run_ahead, (struct cs_effect){CS_EFFECT_WRITE, write});
        return true;
    }
    cs_commit(cs, &write);
    return announce_access(cs, range, address, size, VGPU_ACCESS_WRITE | VGPU_ACCESS_END);
}

bool cs_write(struct cs *cs, uint64_t address, uint64_t value, unsigned size)
{
    return write_in_order(cs, address, size, value, false);
}

bool cs_write_timestamp(struct cs *cs, uint64_t address, unsigned shift, unsigned size)
{
    return write_in_order(cs, address, size, shift, true);
}

bool cs_modify(struct cs *cs, uint64_t address, unsigned size,
               uint64_t (*change)(uint64_t old, const void *how), const void *how, uint64_t *old)
{
    *old = 0;
    const struct unit_range *range = find_destination(cs, address, size);
    if (!range || cs_is_ahead(cs))
        return false;
    if (cs_only_compiles(cs))
        return true;
    if (!announce_access(cs, range, address, size, VGPU_ACCESS_READ | VGPU_ACCESS_WRITE))
        return false;

    void *memory = range->memory + (address - range->address);
    if (size == sizeof *old) {
        while (!atomic_compare_exchange_strong((_Atomic uint64_t *)memory, old, change(*old, how)))
            continue;
    } else {
        uint32_t dword = 0;
        while (
            !atomic_compare_exchange_strong((_Atomic uint32_t *)memory, &dword, (uint32_t)change(dword, how)))
            continue;
        *old = dword;
    }
    return announce_access(cs, range, address, size, VGPU_ACCESS_WRITE | VGPU_ACCESS_END);
}

bool cs_peek(struct cs *cs, struct cs_command *command)
{
    if (!cs_range_holds(cs->fetch_range, cs->next, 4)) {
        const struct unit_range *entered = find(cs, cs->next, 4, "the next command");
        if (!entered)
            return error_wrap(cs->error, "the batch does not end");
        if (!cs_sync_to_host(cs, entered->address, UINT64_MAX))
            return false;
        cs->fetch_range = entered;
    }

    const struct unit_range *range = cs->fetch_range;
    command->address = cs->next;
    command->memory = (const uint32_t *)(range->memory + (cs->next - range->address));
    /* The header is read once, so the length that is checked is the length that is used. */
    uint32_t header = __atomic_load_n(command->memory, __ATOMIC_ACQUIRE);
    command->id = gen_command_identify(cs->gen->ver, header);
    if (command->id == GEN_UNKNOWN_COMMAND)
        return error_set(cs->error,
                         "the command 0x%08x at 0x%" PRIx64 " is not one of %s's media or GPGPU commands "
                         "that the virtual GPU implements",
                         header, cs->next, cs->gen->name);

    command->dwords = gen_command_dwords(command->id, header);
    if (!cs_range_holds(range, cs->next, command->dwords * 4ull)) {
        command->memory = cs_read(cs, cs->next, command->dwords * 4ull, gen_command_name(command->id));
        if (!command->memory)
            return false;
    }
    memcpy(command->dw, command->memory, MIN(command->dwords, GEN_MAX_LAYOUT_DWORDS) * sizeof header);
    command->dw[0] = header;
    return true;
}
