/* The handle table. A handle is not a pointer, but three numbers:
 *
 *     bits 0-7     which device lock, and so which device
 *     bits 8-31    the slot in that device's table
 *     bits 32-62   a generation, which counts the handles that were made under that lock
 *     bit 63       always set, as it is in no address of a process
 *
 * A lookup indexes the table and compares the whole handle with the object's own. Slots are reused at once;
 * the generation is what tells a stale handle from the slot's new one. */
#include "object/object.h"

#include <stdlib.h>
#include <string.h>

enum { LOCK_BITS = 8, SLOT_BITS = 24, MAX_DEVICES = 1 << LOCK_BITS, MAX_SLOTS = 1 << SLOT_BITS };
enum { MIN_SLOTS = 64 };

_Static_assert(sizeof(void *) == 8, "a handle has 64 bits");

struct object_slot {
    struct object *object; /* NULL while the slot is in the free list */
    uint32_t next_free;
};

static struct device_lock device_locks[MAX_DEVICES];
static pthread_mutex_t device_locks_mutex; /* guards their `in_use` */

/* A lookup with this class accepts an object of any. */
static const struct object_class any_class = {"object"};

/* The child of a fork() has none of the threads that serve its parent's devices or hold their locks. So it
 * starts with no devices, and the handles that it inherited are invalid. */
static void reset_device_locks(void)
{
    pthread_mutex_init(&device_locks_mutex, NULL);
    for (size_t i = 0; i < MAX_DEVICES; i++) {
        pthread_mutex_init(&device_locks[i].mutex, NULL);
        device_locks[i].device = NULL;
        device_locks[i].in_use = false;
    }
}

__attribute__((constructor)) static void init_device_locks(void)
{
    reset_device_locks();
    pthread_atfork(NULL, NULL, reset_device_locks);
}

/* The table is the device's first member. */
static struct object_table *table_of(struct device *device)
{
    return (struct object_table *)device;
}

static struct device_lock *lock_of(const void *handle)
{
    return &device_locks[(uintptr_t)handle % MAX_DEVICES];
}

static uint32_t slot_of(const void *handle)
{
    return (uint32_t)(uintptr_t)handle >> LOCK_BITS;
}

/* NULL when all are in use. */
static struct device_lock *claim_device_lock(void)
{
    struct device_lock *lock = NULL;
    pthread_mutex_lock(&device_locks_mutex);
    for (size_t i = 0; i < MAX_DEVICES && !lock; i++)
        if (!device_locks[i].in_use)
            lock = &device_locks[i];
    if (lock)
        lock->in_use = true;
    pthread_mutex_unlock(&device_locks_mutex);
    return lock;
}

bool object_table_init(struct object_table *table)
{
    struct device_lock *lock = claim_device_lock();
    if (!lock)
        return fail_with(CM_FAILURE, "a process can have at most %d devices", MAX_DEVICES);
    pthread_cond_init(&table->caller_left, NULL);
    pthread_mutex_lock(&lock->mutex);
    lock->device = (struct device *)table;
    table->lock = lock;
    return true;
}

static void close_all(struct object_table *table)
{
    for (uint32_t i = 0; i < table->capacity; i++)
        if (table->slots[i].object)
            object_close(table->slots[i].object);
}

/* Other threads may be asleep in calls. Closing the handles cancels the user events that they may wait for.
 * It is repeated whenever one of them leaves, since its call may have published another object. */
void object_table_shut_down(struct object_table *table)
{
    table->lock->device = NULL;
    close_all(table);
    while (table->callers > 1) {
        pthread_cond_wait(&table->caller_left, &table->lock->mutex);
        close_all(table);
    }
}

void object_table_finish(struct object_table *table)
{
    struct device_lock *lock = table->lock;
    free(table->slots);
    pthread_cond_destroy(&table->caller_left);
    lock->device = NULL;
    pthread_mutex_unlock(&lock->mutex);

    pthread_mutex_lock(&device_locks_mutex);
    lock->in_use = false;
    pthread_mutex_unlock(&device_locks_mutex);
}

void object_init(void *object, const struct object_class *class, struct device *device)
{
    *(struct object *)object = (struct object){.class = class, .device = device, .references = 1};
}

/* Doubles a full table. The new slots become its free list. */
static bool grow(struct object_table *table)
{
    if (table->capacity == MAX_SLOTS)
        return fail_with(CM_OUT_OF_HOST_MEMORY,
                         "a device can have at most %d objects; destroy finished events", MAX_SLOTS);
    uint32_t capacity = MAX(2 * table->capacity, MIN_SLOTS);
    struct object_slot *slots = reallocarray(table->slots, capacity, sizeof *slots);
    if (!slots)
        return fail_with(CM_OUT_OF_HOST_MEMORY, "out of memory for %u handles", capacity);
    for (uint32_t i = table->capacity; i < capacity; i++)
        slots[i] = (struct object_slot){.next_free = i + 1};
    table->slots = slots;
    table->capacity = capacity;
    return true;
}

bool object_publish(void *published, void *handle)
{
    struct object *object = published;
    struct object_table *table = table_of(object->device);
    if (table->first_free == table->capacity && !grow(table)) {
        object_release(object);
        return false;
    }
    uint32_t slot = table->first_free;
    table->first_free = table->slots[slot].next_free;
    table->slots[slot].object = object;

    /* The generation skips all ones, so that no handle is the value that C++ callers pass for "no event". */
    struct device_lock *lock = table->lock;
    lock->generation = (lock->generation + 1) % INT32_MAX;
    uintptr_t lock_number = lock - device_locks;
    uintptr_t bits = HANDLE_MARK | (uintptr_t)lock->generation << 32 | slot << LOCK_BITS | lock_number;
    memcpy(&object->handle, &bits, sizeof bits);
    memcpy(handle, &bits, sizeof bits);
    return true;
}

void object_close(void *closed)
{
    struct object *object = closed;
    struct object_table *table = table_of(object->device);
    uint32_t slot = slot_of(object->handle);
    table->slots[slot] = (struct object_slot){.next_free = table->first_free};
    table->first_free = slot;
    if (object->class->close)
        object->class->close(object);
    object_release(object);
}

/* Says why a lookup failed. `found` is what lies in the handle's slot; it and `table` may be NULL. */
__attribute__((cold, noinline)) static bool fail_lookup(const struct object_table *table, const void *handle,
                                                        const struct object *found,
                                                        const struct object_class *class)
{
    if (!handle)
        return fail_with(CM_INVALID_ARG_VALUE, "the %s is NULL", class->name);
    if (found && found->handle == handle)
        return fail_with(CM_INVALID_HANDLE, "a handle of kind %s was given as the %s", found->class->name,
                         class->name);
    if (table && table->lock != lock_of(handle))
        return fail_with(CM_INVALID_HANDLE, "the %s does not belong to this device", class->name);
    return fail_with(CM_INVALID_HANDLE, "the %s has been destroyed, or never was one", class->name);
}

/* object_lock() passes a NULL device for a handle whose device is gone. */
void *object_find(struct device *device, const void *handle, const struct object_class *class)
{
    uint32_t slot = slot_of(handle);
    const struct object_table *table = table_of(device);
    struct object *object = table && slot < table->capacity ? table->slots[slot].object : NULL;
    if (object && object->handle == handle && (object->class == class || class == &any_class))
        return object;
    fail_lookup(table, handle, object, class);
    return NULL;
}

void *object_lock(const void *handle, const struct object_class *class)
{
    struct device_lock *lock = lock_of(handle);
    pthread_mutex_lock(&lock->mutex);
    struct object *object = object_find(lock->device, handle, class);
    if (!object) {
        pthread_mutex_unlock(&lock->mutex);
        return NULL;
    }
    object->references++;
    table_of(lock->device)->callers++;
    return object;
}

void object_unlock(void *variable)
{
    struct object *object;
    memcpy(&object, variable, sizeof(void *));
    if (!object)
        return;
    struct object_table *table = table_of(object->device);
    struct device_lock *lock = table->lock;
    object_release(object);
    table->callers--;
    bool shutting_down = !lock->device;
    if (shutting_down)
        pthread_cond_broadcast(&table->caller_left);
    pthread_mutex_unlock(&lock->mutex);
}

cm_status object_destroy(void *handle, const struct object_class *class)
{
    void *value = NULL;
    if (handle)
        memcpy(&value, handle, sizeof value);
    if (!value)
        return CM_FAILURE;
    LOCKED struct object *object = object_lock(value, class);
    if (object) {
        memset(handle, 0, sizeof value);
        object_close(object);
    }
    return status_of(object);
}

cm_status cm_handle_get_device(const void *handle, cm_device **device)
{
    LOCKED struct object *object = object_lock(handle, &any_class);
    if (!object || !given(device, "the place for the device"))
        return status_of(false);
    *device = table_of(object->device)->root.handle;
    return CM_SUCCESS;
}
