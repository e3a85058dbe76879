/* One kernel that turns a frame into another, by the convention that docs/filters.md describes. */
#pragma once

#include "filter/frame.h"

#define PASS_MAX_ARGS 255

struct pass {
    cm_kernel *kernel;
    struct cm_kernel_info info;
    uint8_t roles[PASS_MAX_ARGS]; /* what each argument gets for a frame */
    uint32_t block[2];            /* the pixels that a CM kernel's thread makes */
};

/* `name` may be NULL for a program's only kernel. */
bool pass_create(cm_program *program, const char *name, struct pass *pass, struct error *error);

/* Sets a value argument, named as in the source or as "arg2". */
bool pass_set(struct pass *pass, const char *name, const char *text, struct error *error);

/* Decides what the arguments that are still unset get. */
bool pass_assign_roles(struct pass *pass, struct error *error);

struct pass_work {
    cm_queue *queue;
    uint32_t frame_number;
    cm_event
        *events[3 * FRAME_MAX_PLANES]; /* of the frame's tasks: up to three passes, a task for each plane */
    unsigned event_count;
};

bool pass_enqueue(const struct pass *pass, const struct frame *source, const struct frame *target,
                  struct pass_work *work, struct error *error);

/* Waits for the tasks, and reports the first that failed. */
bool pass_finish(struct pass_work *work, struct error *error);
