/* The pool is a plain list: a chain uses a few dozen images. */
#include "filter/image.h"

#include "util/macros.h"

#include <stdlib.h>

static void destroy(struct image *image)
{
    for (size_t part = 0; part < ARRAY_SIZE(image->views); part++)
        for (size_t field = 0; field < ARRAY_SIZE(image->views[0]); field++)
            cm_surface_destroy(&image->views[part][field]);
    if (image->use != IMAGE_OF_CALLER)
        cm_surface_destroy(&image->surface);
    free(image);
}

void image_pool_clear(struct image_pool *pool)
{
    for (struct image *image; (image = pool->images);) {
        pool->images = image->next;
        destroy(image);
    }
}

static bool is_idle(const struct image *image)
{
    struct cm_surface_info info = {.struct_size = sizeof info};
    return cm_surface_get_info(image->surface, &info) == CM_SUCCESS && !info.readers && !info.writers;
}

static bool can_serve_as(const struct image *image, const struct image *wanted)
{
    if (image->use != wanted->use || image->width != wanted->width || image->height != wanted->height)
        return false;
    if (image->use == IMAGE_OF_CALLER)
        return image->surface == wanted->surface;
    return !image->references && image->layout.format == wanted->layout.format &&
           (image->use == IMAGE_FOR_KERNELS || is_idle(image));
}

/* Returns a new reference, or NULL. */
static struct image *find(const struct image *wanted)
{
    pthread_mutex_lock(&wanted->pool->lock);
    struct image *image = wanted->pool->images;
    while (image && !can_serve_as(image, wanted))
        image = image->next;
    if (image)
        image->references++;
    pthread_mutex_unlock(&wanted->pool->lock);
    return image;
}

static cm_status find_or_add(const struct image *wanted, struct image **result)
{
    if ((*result = find(wanted)))
        return CM_SUCCESS;
    struct image *image = malloc(sizeof *image);
    if (!image)
        return cm_set_error(CM_OUT_OF_HOST_MEMORY, "out of memory");
    *image = *wanted;
    image->references = 1;
    image->layout.struct_size = sizeof image->layout;

    struct image_pool *pool = image->pool;
    cm_status status = CM_SUCCESS;
    if (image->use != IMAGE_OF_CALLER)
        status = cm_surface_create(
            pool->device,
            cm_surface_params(.width = image->width, .height = image->height, .format = image->layout.format),
            &image->surface);
    if (status != CM_SUCCESS ||
        (status = cm_surface_get_info(image->surface, &image->layout)) != CM_SUCCESS) {
        destroy(image);
        return status;
    }
    pthread_mutex_lock(&pool->lock);
    image->next = pool->images;
    *result = pool->images = image;
    pthread_mutex_unlock(&pool->lock);
    return CM_SUCCESS;
}

cm_status image_take(struct image_pool *pool, enum image_use use, uint32_t width, uint32_t height,
                     enum cm_format format, struct image **image)
{
    return find_or_add(
        &(struct image){.pool = pool, .use = use, .width = width, .height = height, .layout.format = format},
        image);
}

cm_status image_wrap(struct image_pool *pool, cm_surface *surface, uint32_t width, uint32_t height,
                     struct image **image)
{
    return find_or_add(
        &(struct image){
            .pool = pool, .use = IMAGE_OF_CALLER, .surface = surface, .width = width, .height = height},
        image);
}

void image_retain(struct image *image)
{
    if (!image)
        return;
    pthread_mutex_lock(&image->pool->lock);
    image->references++;
    pthread_mutex_unlock(&image->pool->lock);
}

void image_release(struct image *image)
{
    if (!image)
        return;
    struct image_pool *pool = image->pool;
    pthread_mutex_lock(&pool->lock);
    if (--image->references == 0 && image->use == IMAGE_OF_CALLER) {
        struct image **link = &pool->images;
        while (*link != image)
            link = &(*link)->next;
        *link = image->next;
        destroy(image);
    }
    pthread_mutex_unlock(&pool->lock);
}

cm_status image_view(struct image *image, unsigned part, enum cm_field field, cm_surface **view)
{
    if (!part && field == CM_FIELD_BOTH && image->use != IMAGE_OF_CALLER) {
        *view = image->surface;
        return CM_SUCCESS;
    }
    cm_surface **alias = &image->views[part][field];
    uint32_t subsampling = part == 2 ? 2 : 1;
    const struct cm_view_params *params =
        cm_view_params(.plane = part, .field = field, .width = DIV_ROUND_UP(image->width, subsampling),
                       .height = DIV_ROUND_UP(image->height, subsampling));
    cm_status status = *alias ? CM_SUCCESS : cm_surface_create_alias(image->surface, params, alias);
    *view = *alias;
    return status;
}
