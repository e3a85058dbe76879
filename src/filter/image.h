/* The surfaces that hold frames. They are counted, so that frames can share a plane that a filter leaves as
 * it is, and pooled, so that a stream soon stops allocating. */
#pragma once

#include "cm_rt.h"

#include <pthread.h>

enum image_use {
    IMAGE_FOR_KERNELS,
    IMAGE_FOR_UPLOADS, /* kept apart, so that the host need not wait for kernels that still use one */
    IMAGE_OF_CALLER    /* not ours: it is forgotten with its last reference */
};

struct image {
    struct image_pool *pool;
    struct image *next;
    unsigned references;
    enum image_use use;
    cm_surface *surface;
    struct cm_surface_info layout;
    uint32_t width, height;                    /* of the part that counts, which is all of an own one */
    cm_surface *views[3][CM_FIELD_BOTTOM + 1]; /* by `part` and field, made when they are first needed */
};

/* Any thread may release an image. Only one may take or view them. */
struct image_pool {
    cm_device *device;
    pthread_mutex_t lock; /* of the list, and the counts of references */
    struct image *images;
};

/* Destroys all images, whatever refers to them. */
void image_pool_clear(struct image_pool *pool);

/* Its pixels are those of some earlier frame. */
cm_status image_take(struct image_pool *pool, enum image_use use, uint32_t width, uint32_t height,
                     enum cm_format format, struct image **image);

/* The top left part of a caller's surface. */
cm_status image_wrap(struct image_pool *pool, cm_surface *surface, uint32_t width, uint32_t height,
                     struct image **image);

/* Both take NULL. An image may be released as soon as the kernels that use it are enqueued: the runtime
 * orders its later users after them. */
void image_retain(struct image *image);
void image_release(struct image *image);

/* `part` is 0 for the whole image, or the number of one of NV12's or P010's planes, from 1. */
cm_status image_view(struct image *image, unsigned part, enum cm_field field, cm_surface **view);
