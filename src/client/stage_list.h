/* The stages of a filter of cm_video.h, put together an entry at a time, as a command line or a plugin's
 * parameters give them. The texts are not copied. */
#pragma once

#include "cm_video.h"
#include "util/error.h"

enum stage_entry { STAGE_KERNEL, STAGE_SETTING, STAGE_INPUT, STAGE_ENTRY_KINDS };

struct stage_list {
    struct cm_video_params params;
    struct cm_video_stage *stages, *last;
    /* For each kind, all stages' entries follow each other, with a NULL after each stage's. */
    const char **entries, **next[STAGE_ENTRY_KINDS];
};

/* Begins the first stage, and makes room for `count` further stages and entries in all. Release the list
 * after a failure too. */
bool stage_list_open(struct stage_list *list, const char *program, size_t count, struct error *error);
void stage_list_release(struct stage_list *list);

void stage_list_begin_stage(struct stage_list *list, const char *program);
/* To the last stage. */
void stage_list_add(struct stage_list *list, enum stage_entry kind, const char *text);
