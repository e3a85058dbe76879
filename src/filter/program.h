/* A user's program as a filter: its passes, and the tables that they share. */
#pragma once

#include "filter/pass.h"
#include "filter/recipe.h"

#define PROGRAM_MAX_PASSES 64

struct program {
    cm_device *device;
    cm_program *code;
    struct pass *passes;
    size_t pass_count;
    size_t last_writer; /* the pass that makes the result */

    /* Copies of the stage's lists. Each setting of the form of an argument of `cmrt run` has that too. */
    char **settings, **inputs;
    struct argument *arguments;
};

/* Reads the passes' descriptions. Release it after a failure too. */
bool program_read(const struct cm_video_stage *stage, const struct recipe *recipe, struct program *program,
                  struct error *error);
void program_release(struct program *program);

/* Creates the passes' kernels from `code`, gives them their settings, and decides what their other arguments
 * get. It may be called again, for another depth. */
bool program_bind(struct program *program, bool deep_samples, struct error *error);

bool program_sees(const struct program *program, enum source source);
bool program_takes_whole_frames(const struct program *program);

/* The form in which the kernels want such frames. Fails if they cannot take them. */
bool program_choose_form(const struct program *program, struct form *form, struct error *error);

/* Runs the passes. `scene` has all but the present frame and the target. `result` has its form, and no planes
 * yet. */
void program_run(struct work *work, const struct program *program, struct scene *scene, struct frame *result,
                 const struct frame *destination);

/* Writes the tables that have an out= file. */
bool program_save_tables(const struct program *program, struct error *error);
