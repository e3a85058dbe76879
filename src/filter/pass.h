/* One kernel of a user's program, with its options, which runs over a frame. */
#pragma once

#include "client/argument.h"
#include "filter/roles.h"

#define PASS_MAX_ARGS 255

struct pass {
    /* From its description, which is NAME[,OPTION=VALUE...]. */
    char *text;                 /* holds the next two */
    const char *name;           /* NULL for the program's only kernel */
    const char **settings;      /* of this pass alone; ends with NULL */
    uint32_t range[2];          /* in work items or threads; zeros to cover the plane */
    uint32_t size[2], block[2]; /* zeros for the default */
    bool has_format;
    enum samples samples;

    cm_kernel *kernel;
    struct cm_kernel_info info;
    bool is_for_deep_samples; /* it is the instance of a template for them */
    struct role roles[PASS_MAX_ARGS];
};

/* What the roles stand for, for one frame. */
struct scene {
    const struct frame *frames[SOURCE_COUNT];
    const struct plane *input_alphas[MAX_INPUTS];
    uint32_t numbers[NUMBER_COUNT]; /* those that are the same for each plane and field */
    struct fields fields;
};

/* Release it after a failure too. `description` may be NULL. */
bool pass_read(const char *description, struct pass *pass, struct error *error);
void pass_release(struct pass *pass);

/* Creates the kernel anew. Of a template NAME<Pixel> it takes the instance for that depth, if there is one.
 */
bool pass_load(struct pass *pass, cm_program *program, bool deep_samples, struct error *error);

/* Finds the argument that a setting names, as in the source or as "arg2". */
bool pass_find_argument(const struct pass *pass, const char *setting, bool ignore_case, uint32_t *index);
/* Sets an argument to numbers of its own type. */
bool pass_set_numbers(const struct pass *pass, uint32_t index, const char *text, struct error *error);

bool pass_sees(const struct pass *pass, enum source source);
bool pass_takes(const struct pass *pass, enum number number);

/* A CM kernel without the argument `plane`. */
bool pass_takes_whole_frames(const struct pass *pass);

void pass_run(struct work *work, const struct pass *pass, const struct scene *scene);
