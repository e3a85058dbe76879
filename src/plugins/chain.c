/* Cuts the strings up, and sorts their pieces into stages. */
#include "plugins/chain.h"

#include "client/settings.h"

#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"

enum list { KERNELS, SETTINGS, INPUTS, LIST_COUNT };

/* For each kind of list, all stages' entries follow each other, with a NULL after each stage's. */
struct builder {
    struct plugin_chain *chain;
    const char **next[LIST_COUNT];
    struct cm_video_stage *stage;
};

static void begin_stage(struct builder *builder, const char *program)
{
    struct plugin_chain *chain = builder->chain;
    for (int list = 0; list < LIST_COUNT; list++)
        builder->next[list]++;
    builder->stage = &chain->stages[chain->params.stage_count++];
    *builder->stage = *cm_video_stage(.program = program, .kernels = builder->next[KERNELS],
                                      .settings = builder->next[SETTINGS], .inputs = builder->next[INPUTS]);
}

/* A space within a template's arguments belongs to the name. */
static void add_kernels(struct builder *builder, char *text)
{
    while (*(text += strspn(text, SPACES))) {
        *builder->next[KERNELS]++ = text;
        for (int depth = 0; *text && (depth > 0 || !strchr(SPACES, *text)); text++)
            depth += (*text == '<') - (*text == '>');
        if (*text)
            *text++ = '\0';
    }
}

static bool names_input(const char *const *settings, const char *name)
{
    for (; *settings; settings++) {
        const char *value = settings_value(*settings, "input");
        if (value && !strcmp(value, name))
            return true;
    }
    return false;
}

static void add_argument(struct builder *builder, const char *setting)
{
    const char *value;
    if ((value = settings_value(setting, "then")))
        begin_stage(builder, value);
    else if ((value = settings_value(setting, "kernel")))
        *builder->next[KERNELS]++ = value;
    else if ((value = settings_value(setting, "options")))
        builder->stage->options = value;
    else if ((value = settings_value(setting, "input")) && !strpbrk(value, ":,") &&
             !strchr("+-.0123456789", *value))
        *builder->next[INPUTS]++ = value;
    else
        *builder->next[SETTINGS]++ = setting;
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

bool plugin_chain_read(const struct chain_texts *texts, struct plugin_chain *chain, struct error *error)
{
    size_t room = strlen(or_empty(texts->kernels)) + strlen(or_empty(texts->arguments)) + 3;
    for (const char *const *input = texts->inputs; input && *input; input++)
        room++;
    *chain = (struct plugin_chain){
        .inputs = calloc(room, sizeof(const char *)),
        .stages = calloc(room, sizeof *chain->stages),
        .lists = calloc((LIST_COUNT + 1) * room, sizeof(const char *)),
        .kernels = strdup(or_empty(texts->kernels)),
        .arguments = strdup(or_empty(texts->arguments)),
    };
    if (!chain->inputs || !chain->stages || !chain->lists || !chain->kernels || !chain->arguments)
        return error_set(error, "out of memory");
    chain->params = *cm_video_params(.stages = chain->stages);

    const char **arguments = chain->lists + LIST_COUNT * room;
    char *rest = chain->arguments;
    for (size_t i = 0; (arguments[i] = settings_next(&rest, SPACES)); i++)
        ;
    struct builder builder = {chain};
    for (size_t list = 0; list < LIST_COUNT; list++)
        builder.next[list] = chain->lists + list * room;
    begin_stage(&builder, *or_empty(texts->program) ? texts->program : DEFAULT_PROGRAM);
    builder.stage->options = texts->options;
    add_kernels(&builder, chain->kernels);
    for (const char *const *input = texts->inputs; input && *input; input++)
        if (!names_input(arguments, *input))
            *builder.next[INPUTS]++ = *input;
    for (; *arguments; arguments++)
        add_argument(&builder, *arguments);

    const char **next_input = chain->inputs;
    for (uint32_t i = 0; i < chain->params.stage_count; i++)
        for (const char *const *input = chain->stages[i].inputs; *input; input++)
            *next_input++ = *input;
    return true;
}

void plugin_chain_release(struct plugin_chain *chain)
{
    free(chain->inputs);
    free(chain->stages);
    free(chain->lists);
    free(chain->kernels);
    free(chain->arguments);
}
