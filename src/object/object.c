#include "object/object.h"

#include "device/device.h"

#include <stdlib.h>
#include <string.h>

enum { GATE_BITS = 8, SLOT_BITS = 24, MAX_DEVICES = 1 << GATE_BITS, MAX_SLOTS = 1 << SLOT_BITS };

_Static_assert(sizeof(void *) == 8, "a handle has 64 bits");

struct gate {
    pthread_mutex_t mutex;
    struct device *device; /* NULL while its handles are refused */
    uint32_t generation;   /* of the last handle; goes on counting from one device to the next */
    bool claimed;          /* guarded by `claim_mutex` */
};

struct object_slot {
    struct object *object;
    uint32_t next_free;
};

static struct gate gates[MAX_DEVICES];
static pthread_mutex_t claim_mutex;

static const struct object_class any_class = {"object"};

/* The child of a fork() has none of the threads that serve its parent's devices, or that hold their locks. */
static void forget_devices(void)
{
    pthread_mutex_init(&claim_mutex, NULL);
    for (size_t i = 0; i < MAX_DEVICES; i++) {
        pthread_mutex_init(&gates[i].mutex, NULL);
        gates[i].device = NULL;
        gates[i].claimed = false;
    }
}

__attribute__((constructor)) static void set_up_gates(void)
{
    forget_devices();
    pthread_atfork(NULL, NULL, forget_devices);
}

static struct gate *gate_of(const void *handle)
{
    return &gates[(uintptr_t)handle % MAX_DEVICES];
}

static uint32_t slot_of(const void *handle)
{
    return (uint32_t)(uintptr_t)handle >> GATE_BITS;
}

pthread_mutex_t *device_mutex(const struct device *device)
{
    return &device->objects.gate->mutex;
}

bool object_table_claim(struct device *device)
{
    pthread_mutex_lock(&claim_mutex);
    struct gate *gate = gates;
    while (gate < gates + MAX_DEVICES && gate->claimed)
        gate++;
    bool found = gate < gates + MAX_DEVICES;
    if (found)
        gate->claimed = true;
    pthread_mutex_unlock(&claim_mutex);
    if (!found)
        return refuse(CM_FAILURE, "a process can have at most %d devices", MAX_DEVICES);

    pthread_mutex_lock(&gate->mutex);
    gate->device = device;
    device->objects.gate = gate;
    return true;
}

void object_table_seal(struct device *device)
{
    device->objects.gate->device = NULL;
}

void object_table_close_all(struct device *device)
{
    for (uint32_t i = 0; i < device->objects.capacity; i++)
        if (device->objects.slots[i].object)
            object_close(device->objects.slots[i].object);
}

void object_table_release(struct device *device)
{
    struct gate *gate = device->objects.gate;
    free(device->objects.slots);
    gate->device = NULL;
    pthread_mutex_unlock(&gate->mutex);

    pthread_mutex_lock(&claim_mutex);
    gate->claimed = false;
    pthread_mutex_unlock(&claim_mutex);
}

void object_init(void *object, const struct object_class *class, struct device *device)
{
    *(struct object *)object = (struct object){.class = class, .device = device, .references = 1};
}

static bool grow(struct object_table *table)
{
    if (table->capacity == MAX_SLOTS)
        return refuse(CM_OUT_OF_HOST_MEMORY, "a device can have at most %d objects; destroy finished events",
                      MAX_SLOTS);
    uint32_t capacity = MAX(2 * table->capacity, 64);
    struct object_slot *slots = reallocarray(table->slots, capacity, sizeof *slots);
    if (!slots)
        return refuse(CM_OUT_OF_HOST_MEMORY, "out of memory for %u handles", capacity);
    for (uint32_t i = table->capacity; i < capacity; i++)
        slots[i] = (struct object_slot){.next_free = i + 1};
    table->slots = slots;
    table->capacity = capacity;
    return true;
}

bool object_publish(void *published, void *handle)
{
    struct object *object = published;
    struct object_table *table = &object->device->objects;
    if (table->first_free == table->capacity && !grow(table)) {
        object_release(object);
        return false;
    }
    uint32_t slot = table->first_free;
    table->first_free = table->slots[slot].next_free;
    table->slots[slot].object = object;

    /* Neither 0 nor all ones, which C++ callers use for "no event". */
    struct gate *gate = table->gate;
    gate->generation = gate->generation % (UINT32_MAX - 1) + 1;
    uintptr_t bits = (uintptr_t)gate->generation << 32 | slot << GATE_BITS | (uintptr_t)(gate - gates);
    memcpy(&object->handle, &bits, sizeof bits);
    memcpy(handle, &bits, sizeof bits);
    return true;
}

void object_close(void *closed)
{
    struct object *object = closed;
    struct object_table *table = &object->device->objects;
    uint32_t slot = slot_of(object->handle);
    table->slots[slot] = (struct object_slot){.next_free = table->first_free};
    table->first_free = slot;
    if (object->class->close)
        object->class->close(object);
    object_release(object);
}

void *object_retain(void *object)
{
    if (object)
        ((struct object *)object)->references++;
    return object;
}

void object_release(void *released)
{
    struct object *object = released;
    if (object && !--object->references)
        object->class->free(object);
}

static bool refuse_handle(const struct device *device, const void *handle, const struct object *found,
                          const struct object_class *class)
{
    if (!handle)
        return refuse(CM_INVALID_ARG_VALUE, "the %s is NULL", class->name);
    if (found && found->handle == handle)
        return refuse(CM_INVALID_HANDLE, "a handle of kind %s was given as the %s", found->class->name,
                      class->name);
    if (device && device->objects.gate != gate_of(handle))
        return refuse(CM_INVALID_HANDLE, "the %s does not belong to this device", class->name);
    return refuse(CM_INVALID_HANDLE, "the %s has been destroyed, or never was one", class->name);
}

void *object_find(struct device *device, const void *handle, const struct object_class *class)
{
    uint32_t slot = slot_of(handle);
    struct object *object =
        device && slot < device->objects.capacity ? device->objects.slots[slot].object : NULL;
    if (object && object->handle == handle && (object->class == class || class == &any_class))
        return object;
    refuse_handle(device, handle, object, class);
    return NULL;
}

void *object_lock(const void *handle, const struct object_class *class)
{
    struct gate *gate = gate_of(handle);
    pthread_mutex_lock(&gate->mutex);
    struct object *object = object_find(gate->device, handle, class);
    if (!object) {
        pthread_mutex_unlock(&gate->mutex);
        return NULL;
    }
    object->references++;
    gate->device->callers++;
    return object;
}

void object_unlock(void *variable)
{
    struct object *object;
    memcpy(&object, variable, sizeof(void *));
    if (!object)
        return;
    struct device *device = object->device;
    struct gate *gate = device->objects.gate;
    object_release(object);
    device->callers--;
    if (!gate->device)
        pthread_cond_broadcast(&device->changed);
    pthread_mutex_unlock(&gate->mutex);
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
    *device = object->device->object.handle;
    return CM_SUCCESS;
}
