/* Cuts the strings up, and sorts their pieces into stages. */
#include "plugins/chain.h"

#include "client/settings.h"

#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"

/* A space within a template's arguments belongs to the name. */
static void add_kernels(struct stage_list *list, char *text)
{
    while (*(text += strspn(text, SPACES))) {
        stage_list_add(list, STAGE_KERNEL, text);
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

/* A kernel's argument may be called `input` too, but its value is then a number or a table. */
static bool is_name(const char *value)
{
    return !strpbrk(value, ":,") && !strchr("+-.0123456789", *value);
}

static void add_argument(struct stage_list *list, const char *setting)
{
    const char *value;
    if ((value = settings_value(setting, "then")))
        stage_list_begin_stage(list, value);
    else if ((value = settings_value(setting, "kernel")))
        stage_list_add(list, STAGE_KERNEL, value);
    else if ((value = settings_value(setting, "options")))
        list->last->options = value;
    else if ((value = settings_value(setting, "input")) && is_name(value))
        stage_list_add(list, STAGE_INPUT, value);
    else
        stage_list_add(list, STAGE_SETTING, setting);
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

bool plugin_chain_read(const struct chain_texts *texts, struct plugin_chain *chain, struct error *error)
{
    /* Each stage and entry takes at least a character. */
    size_t room = strlen(or_empty(texts->kernels)) + strlen(or_empty(texts->arguments));
    for (const char *const *input = texts->inputs; input && *input; input++)
        room++;
    *chain = (struct plugin_chain){
        .inputs = calloc(room + 1, sizeof(const char *)),
        .kernels = strdup(or_empty(texts->kernels)),
        .arguments = strdup(or_empty(texts->arguments)),
        .pieces = calloc(room + 1, sizeof(const char *)),
    };
    if (!chain->inputs || !chain->kernels || !chain->arguments || !chain->pieces)
        return error_set(error, "out of memory");
    struct stage_list *list = &chain->list;
    if (!stage_list_open(list, *or_empty(texts->program) ? texts->program : DEFAULT_PROGRAM, room, error))
        return false;

    char *rest = chain->arguments;
    for (size_t i = 0; (chain->pieces[i] = settings_next(&rest, SPACES)); i++)
        ;
    list->last->options = texts->options;
    add_kernels(list, chain->kernels);
    for (const char *const *input = texts->inputs; input && *input; input++)
        if (!names_input(chain->pieces, *input))
            stage_list_add(list, STAGE_INPUT, *input);
    for (const char **piece = chain->pieces; *piece; piece++)
        add_argument(list, *piece);

    const char **next_input = chain->inputs;
    for (uint32_t i = 0; i < list->params.stage_count; i++)
        for (const char *const *input = list->stages[i].inputs; *input; input++)
            *next_input++ = *input;
    return true;
}

void plugin_chain_release(struct plugin_chain *chain)
{
    stage_list_release(&chain->list);
    free(chain->inputs);
    free(chain->pieces);
    free(chain->kernels);
    free(chain->arguments);
}
