/* Each --then begins a stage, and the options up to the next one belong to it. */
#include "cli/filter_chain.h"

#include "client/settings.h"
#include "client/value.h"

#include <stdlib.h>
#include <string.h>

enum list { KERNELS, SETTINGS, INPUTS, LIST_COUNT };

/* For each kind of list, all stages' entries follow each other, with a NULL after each stage's. */
struct builder {
    struct filter_chain *chain;
    const char **next[LIST_COUNT], **next_path;
    struct cm_video_stage *stage;
    bool has_size;
};

static bool keep(struct builder *builder, enum list list, char *text, struct error *error)
{
    struct filter_chain *chain = builder->chain;
    *builder->next[list]++ = chain->texts[chain->text_count++] = text;
    return text || error_set(error, "out of memory");
}

static void begin_stage(struct builder *builder, const char *program)
{
    struct filter_chain *chain = builder->chain;
    for (int list = 0; list < LIST_COUNT; list++)
        builder->next[list]++;
    builder->stage = &chain->stages[chain->params.stage_count++];
    *builder->stage = *cm_video_stage(.program = program, .kernels = builder->next[KERNELS],
                                      .settings = builder->next[SETTINGS], .inputs = builder->next[INPUTS]);
    builder->has_size = false;
}

static bool is_builtin(const char *name)
{
    for (uint32_t i = 0; cm_video_builtin(i); i++)
        if (!strcasecmp(name, cm_video_builtin(i)))
            return true;
    return false;
}

/* The library would say these too, but not in the words of the command line. */
static bool end_stage(const struct builder *builder, struct error *error)
{
    const char *program = builder->stage->program;
    if (builder->stage->kernels[0] && is_builtin(program))
        return error_set(error, "%s is a built-in filter, and takes no --kernel", program);
    return builder->has_size || strcasecmp(program, "scale") != 0 ||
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
    return keep(builder, SETTINGS, asprintf(&text, "%s=%s", name, option->value) < 0 ? NULL : text, error);
}

static bool add_input(struct builder *builder, const char *text, struct error *error)
{
    size_t length = strcspn(text, "=");
    if (!length || !text[length] || !text[length + 1])
        return error_set(error, "--input: \"%s\" is not of the form NAME=FILE", text);
    *builder->next_path++ = text + length + 1;
    return keep(builder, INPUTS, strndup(text, length), error);
}

static bool add_option(struct builder *builder, const struct given_option *option, struct error *error)
{
    switch (option->id) {
    case OPTION_THEN:
        if (!end_stage(builder, error))
            return false;
        begin_stage(builder, option->value);
        return true;
    case OPTION_KERNEL: *builder->next[KERNELS]++ = option->value; return true;
    case OPTION_SET:
        builder->has_size |= settings_value(option->value, "size") != NULL;
        *builder->next[SETTINGS]++ = option->value;
        return true;
    case OPTION_INPUT: return add_input(builder, option->value, error);
    case OPTION_BUILD_OPTIONS: builder->stage->options = option->value; return true;
    default:
        return !(OPTIONS(STRENGTH, BLOCK) >> option->id & 1) || add_named_setting(builder, option, error);
    }
}

bool filter_chain_read(const struct invocation *invocation, struct filter_chain *chain, struct error *error)
{
    size_t room = invocation->given_count + 2;
    *chain = (struct filter_chain){
        .input_paths = calloc(room, sizeof(const char *)),
        .stages = calloc(room, sizeof *chain->stages),
        .lists = calloc(LIST_COUNT * room, sizeof(const char *)),
        .texts = calloc(room, sizeof(char *)),
    };
    if (!chain->input_paths || !chain->stages || !chain->lists || !chain->texts)
        return error_set(error, "out of memory");
    chain->params =
        *cm_video_params(.stages = chain->stages, .device_params = &invocation->device, .build_log = stderr);

    struct builder builder = {chain, .next_path = chain->input_paths};
    for (size_t list = 0; list < LIST_COUNT; list++)
        builder.next[list] = chain->lists + list * room;
    begin_stage(&builder, invocation->operands[0]);
    for (unsigned i = 0; i < invocation->given_count; i++)
        if (!add_option(&builder, &invocation->given[i], error))
            return false;
    return end_stage(&builder, error) &&
           succeeded(
               cm_video_describe(&chain->params, cm_video_format(.width = 1, .height = 1), cm_video_format()),
               error);
}

void filter_chain_release(struct filter_chain *chain)
{
    for (size_t i = 0; i < chain->text_count; i++)
        free(chain->texts[i]);
    free(chain->texts);
    free(chain->lists);
    free(chain->stages);
    free(chain->input_paths);
}
