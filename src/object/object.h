/* Handles, reference counts, and the one lock of each device.
 *
 * A handle encodes its device's place in a static table, a slot of that device, and a generation. The locks
 * live in the static table, so that even a destroyed device's handles can be checked safely. */
#pragma once

#include "object/status.h"

#include <pthread.h>

struct device;
struct object;

struct object_class {
    const char *name;
    void (*close)(struct object *object); /* optional: its handle has been destroyed */
    void (*free)(struct object *object);  /* its last reference has gone */
};

/* The first member of everything that has a handle. */
struct object {
    const struct object_class *class;
    struct device *device;
    void *handle; /* never given to another object, even after it is destroyed */
    uint32_t references;
};

struct object_table {
    struct gate *gate;
    struct object_slot *slots;
    uint32_t capacity, first_free;
};

/* Takes a place for a new device, locked. Releasing it closes all handles, and unlocks. */
bool object_table_claim(struct device *device);
void object_table_release(struct device *device);
/* From now on calls with the device's handles are refused. */
void object_table_seal(struct device *device);
void object_table_close_all(struct device *device);

pthread_mutex_t *device_mutex(const struct device *device);

/* Starts an object with one reference, and no handle yet. */
void object_init(void *object, const struct object_class *class, struct device *device);

/* Hands the caller's reference to a new handle, and stores that in `*handle`. On failure it drops the
 * reference. */
bool object_publish(void *object, void *handle);
void object_close(void *object);

/* Both accept NULL. */
void *object_retain(void *object);
void object_release(void *object);

/* Looks up a handle of a device that is locked. NULL after refusing. */
void *object_find(struct device *device, const void *handle, const struct object_class *class);

/* How an entry point begins: looks up a handle, locks its device and retains the object, until the end of the
 * scope of the LOCKED variable that takes the result. NULL after refusing. */
void *object_lock(const void *handle, const struct object_class *class);
void object_unlock(void *variable);
#define LOCKED __attribute__((cleanup(object_unlock)))

/* The whole of a cm_*_destroy(): `handle` points to the caller's handle. */
cm_status object_destroy(void *handle, const struct object_class *class);
