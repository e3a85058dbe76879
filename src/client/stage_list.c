/* All memory is taken at the start, so adding to the list cannot fail. */
#include "client/stage_list.h"

#include <stdlib.h>

static void append_stage(struct stage_list *list, const char *program)
{
    list->last = &list->stages[list->params.stage_count++];
    *list->last = *cm_video_stage(.program = program, .kernels = list->next[STAGE_KERNEL],
                                  .settings = list->next[STAGE_SETTING], .inputs = list->next[STAGE_INPUT]);
}

bool stage_list_open(struct stage_list *list, const char *program, size_t count, struct error *error)
{
    size_t room = count + 1;
    *list = (struct stage_list){.stages = calloc(room, sizeof *list->stages),
                                .entries = calloc(STAGE_ENTRY_KINDS * room, sizeof(const char *))};
    if (!list->stages || !list->entries)
        return error_set(error, "out of memory");
    list->params = *cm_video_params(.stages = list->stages);
    for (size_t kind = 0; kind < STAGE_ENTRY_KINDS; kind++)
        list->next[kind] = list->entries + kind * room;
    append_stage(list, program);
    return true;
}

void stage_list_release(struct stage_list *list)
{
    free(list->stages);
    free(list->entries);
}

void stage_list_begin_stage(struct stage_list *list, const char *program)
{
    for (size_t kind = 0; kind < STAGE_ENTRY_KINDS; kind++)
        list->next[kind]++; /* past the NULL that ends the stage before */
    append_stage(list, program);
}

void stage_list_add(struct stage_list *list, enum stage_entry kind, const char *text)
{
    *list->next[kind]++ = text;
}
