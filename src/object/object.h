/* Objects, their handles and reference counts, and the device lock.
 *
 * Everything that the API hands out (a device, surface, kernel, event...) is an object. The caller never sees
 * its address, only a handle, which every entry point validates. So a stale, foreign or mistyped handle is an
 * error rather than a crash. A handle owns one reference. Other objects may hold more, so an object can
 * outlive its handle: a surface that is destroyed while a task uses it is freed when the task ends.
 *
 * One mutex, the device lock, guards a device and all of its objects, including their reference counts
 * (docs/locks.md). Every function here needs it, except those that say that they take it.
 *
 * This folder is the lowest layer of the runtime. `struct device` is opaque here, but for one convention: its
 * first member is its `struct object_table`. */
#pragma once

#include "object/status.h"

#include <pthread.h>

/* The bit that tells a handle from an address. */
#define HANDLE_MARK ((uintptr_t)1 << 63)

struct device;
struct object;

struct object_class {
    const char *name;                     /* for messages */
    void (*close)(struct object *object); /* optional: called when its handle is destroyed */
    void (*free)(struct object *object);  /* called when its last reference is released */
};

/* The first member of everything that has a handle. */
struct object {
    const struct object_class *class;
    struct device *device;
    void *handle; /* NULL until it is published; stays set after it is closed */
    uint32_t references;
};

/* The device lock. It lives in a static array rather than in the device, so that a call with a handle of a
 * destroyed device still finds a valid mutex, and can be rejected under it. */
struct device_lock {
    pthread_mutex_t mutex;
    struct device *device; /* NULL while the lock is unused, and once the device is shutting down */
    uint32_t generation;   /* of the newest handle; not reset when another device gets the lock */
    bool in_use;           /* guarded by the array's own mutex */
};

/* A device's objects, by the slot number in their handles. */
struct object_table {
    struct object root; /* the device itself, as an object */
    struct device_lock *lock;
    struct object_slot *slots;
    uint32_t capacity;
    uint32_t first_free;        /* head of the free list; `capacity` when that is empty */
    uint32_t callers;           /* threads inside an entry point, whether they hold the lock or sleep */
    pthread_cond_t caller_left; /* signalled only during shutdown */
};

/* Assigns a device lock to a new, zeroed table, and takes that lock. */
bool object_table_init(struct object_table *table);

/* Rejects all further calls with the device's handles, closes them all, and waits until the calling thread is
 * the only one inside an entry point. */
void object_table_shut_down(struct object_table *table);

/* Frees a table that has no handles left, and releases its lock for another device to use. */
void object_table_finish(struct object_table *table);

static inline bool object_table_is_shut_down(const struct object_table *table)
{
    return !table->lock->device;
}

/* Starts an object with one reference, and no handle yet. */
void object_init(void *object, const struct object_class *class, struct device *device);

/* Gives the object a handle, which takes over the caller's reference, and stores it in `*handle`. On failure
 * the reference is released. */
bool object_publish(void *object, void *handle);

/* Invalidates the object's handle, and releases that handle's reference. */
void object_close(void *object);

/* Both accept NULL. */
static inline void *object_retain(void *object)
{
    if (object)
        ((struct object *)object)->references++;
    return object;
}

static inline void object_release(void *released)
{
    struct object *object = released;
    if (object && !--object->references)
        object->class->free(object);
}

/* The object behind a handle of this device, not retained. Fails with NULL. */
void *object_find(struct device *device, const void *handle, const struct object_class *class);

/* How an entry point begins:
 *
 *     LOCKED struct kernel *kernel = object_lock(handle, &kernel_class);
 *
 * It takes the lock of the handle's device, and returns the object, retained. LOCKED undoes both when the
 * variable goes out of scope. On failure the result is NULL, and nothing is held. */
void *object_lock(const void *handle, const struct object_class *class);
void object_unlock(void *variable);
#define LOCKED __attribute__((cleanup(object_unlock)))

/* Implements a cm_*_destroy(): takes the lock, closes the object, and clears the caller's handle, to which
 * `handle` points. */
cm_status object_destroy(void *handle, const struct object_class *class);
