/* Each --then begins a stage, and the options up to the next one belong to it. */
#include "cli/filter_chain.h"

#include "client/settings.h"
#include "client/value.h"

#include <stdlib.h>
#include <string.h>

struct builder {
    struct filter_chain *chain;
    const char **next_path;
    bool has_size; /* the last stage has */
};

static bool keep(struct builder *builder, enum stage_entry kind, char *text, struct error *error)
{
    struct filter_chain *chain = builder->chain;
    chain->texts[chain->text_count++] = text;
    stage_list_add(&chain->list, kind, text);
    return text || error_set(error, "out of memory");
}

/* The library would say these too, but not in the words of the command line. */
static bool end_stage(const struct builder *builder, struct error *error)
{
    const struct cm_video_stage *stage = builder->chain->list.last;
    if (stage->kernels[0] && cm_video_is_builtin(stage->program))
        return error_set(error, "%s is a built-in filter, and takes no --kernel", stage->program);
    return builder->has_size || strcasecmp(stage->program, "scale") != 0 ||
           error_set(error, "scale needs --size WxH");
}

static bool add_named_setting(struct builder *builder, const struct given_option *option, struct error *error)
{
    const char *name = option_infos[option->id].name;
    bool is_size = option->id == OPTION_SIZE || option->id == OPTION_BLOCK;
    if (is_size && !value_parse_size(option->value, 2, 2, 1, (uint32_t[2]){0}, error))
        return error_wrap(error, "--%s", name);
    builder->has_size |= option->id == OPTION_SIZE;
    char *text;
    return keep(builder, STAGE_SETTING, asprintf(&text, "%s=%s", name, option->value) < 0 ? NULL : text,
                error);
}

static bool add_input(struct builder *builder, const char *text, struct error *error)
{
    size_t length = strcspn(text, "=");
    if (!length || !text[length] || !text[length + 1])
        return error_set(error, "--input: \"%s\" is not of the form NAME=FILE", text);
    *builder->next_path++ = text + length + 1;
    return keep(builder, STAGE_INPUT, strndup(text, length), error);
}

static bool add_option(struct builder *builder, const struct given_option *option, struct error *error)
{
    struct stage_list *list = &builder->chain->list;
    switch (option->id) {
    case OPTION_THEN:
        if (!end_stage(builder, error))
            return false;
        stage_list_begin_stage(list, option->value);
        builder->has_size = false;
        return true;
    case OPTION_KERNEL: stage_list_add(list, STAGE_KERNEL, option->value); return true;
    case OPTION_SET:
        builder->has_size |= settings_value(option->value, "size") != NULL;
        stage_list_add(list, STAGE_SETTING, option->value);
        return true;
    case OPTION_INPUT: return add_input(builder, option->value, error);
    case OPTION_BUILD_OPTIONS: list->last->options = option->value; return true;
    default:
        return !(OPTIONS(STRENGTH, BLOCK) >> option->id & 1) || add_named_setting(builder, option, error);
    }
}

bool filter_chain_read(const struct invocation *invocation, struct filter_chain *chain, struct error *error)
{
    size_t count = invocation->given_count;
    *chain = (struct filter_chain){.input_paths = calloc(count + 1, sizeof(const char *)),
                                   .texts = calloc(count + 1, sizeof(char *))};
    if (!chain->input_paths || !chain->texts)
        return error_set(error, "out of memory");
    if (!stage_list_open(&chain->list, invocation->operands[0], count, error))
        return false;
    struct cm_video_params *params = &chain->list.params;
    params->device_params = &invocation->device;
    params->build_log = stderr;

    struct builder builder = {chain, chain->input_paths};
    for (unsigned i = 0; i < invocation->given_count; i++)
        if (!add_option(&builder, &invocation->given[i], error))
            return false;
    return end_stage(&builder, error) &&
           succeeded(cm_video_describe(params, cm_video_format(.width = 1, .height = 1), cm_video_format()),
                     error);
}

void filter_chain_release(struct filter_chain *chain)
{
    for (size_t i = 0; i < chain->text_count; i++)
        free(chain->texts[i]);
    free(chain->texts);
    free(chain->input_paths);
    stage_list_release(&chain->list);
}
