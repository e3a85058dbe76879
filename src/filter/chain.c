/* Reads the caller's array of stages, and opens the device and the programs. */
#include "filter/chain.h"

#include <stdlib.h>
#include <string.h>

/* A later release's struct may be longer. */
static const struct cm_video_stage *stage_at(const struct cm_video_params *params, unsigned index)
{
    return (const void *)((const char *)params->stages + index * params->stages->struct_size);
}

bool chain_read(const struct cm_video_params *params, struct chain *chain, struct error *error)
{
    *chain = (struct chain){0};
    if (!params || params->struct_size < sizeof *params || !params->stages ||
        params->stages->struct_size < sizeof *params->stages)
        return error_set(error, "the parameters or their stages are missing, or a struct_size is not set");
    unsigned count = MAX(params->stage_count, 1);
    if (count > CHAIN_MAX_STAGES)
        return error_set(error, "a chain may have %d filters", CHAIN_MAX_STAGES);
    if (!(chain->stages = calloc(count, sizeof *chain->stages)))
        return error_set(error, "out of memory");

    for (unsigned i = 0; i < count; i++) {
        const struct cm_video_stage *given = stage_at(params, i);
        struct stage *stage = &chain->stages[chain->stage_count++];
        if (count_strings(given->inputs) > MAX_INPUTS - chain->input_count)
            return error_set(error, "a chain may have %d further inputs", MAX_INPUTS);
        stage->is_last = i == count - 1;
        stage->first_input = chain->input_count;
        stage->input_count = (unsigned)count_strings(given->inputs);
        chain->input_count += stage->input_count;
        if (!recipe_read(given, &stage->recipe, error) ||
            (!stage->recipe.builtin && !program_read(given, &stage->recipe, &stage->program, error)))
            return false;
    }
    return true;
}

void chain_release(struct chain *chain)
{
    for (unsigned i = 0; i < chain->stage_count; i++)
        stage_release(&chain->stages[i]);
    free(chain->stages);
}

static bool load_programs(struct chain *chain, const struct cm_video_params *params, bool sources,
                          struct program_request request, cm_device **device, struct error *error)
{
    for (unsigned i = 0; i < chain->stage_count; i++) {
        struct program *program = &chain->stages[i].program;
        request.path = stage_at(params, i)->program;
        request.build_options = stage_at(params, i)->options;
        if (chain->stages[i].recipe.builtin || client_is_source(request.path) != sources)
            continue;
        if (!client_open_program(&request, device, &program->code, error))
            return false;
        program->device = *device;
        if (!program_bind(program, false, error))
            return false;
    }
    return true;
}

bool chain_load(struct chain *chain, const struct cm_video_params *params, cm_device **device,
                struct error *error)
{
    struct program_request request = {.log = params->build_log};
    if (params->device_params)
        memcpy(&request.device, params->device_params,
               MIN(params->device_params->struct_size, sizeof request.device));
    /* A long chain has more planes on their way than the usual table holds. */
    request.device.max_surfaces = MAX(request.device.max_surfaces, 256 + 64 * chain->stage_count);

    /* Binaries come first, since the default device is then of the platform that they were built for. */
    return load_programs(chain, params, false, request, device, error) &&
           load_programs(chain, params, true, request, device, error) &&
           client_open_device(request.device, device, error);
}

const struct stage *chain_stage_of_input(const struct chain *chain, unsigned input)
{
    const struct stage *stage = chain->stages;
    while (input >= stage->first_input + stage->input_count)
        stage++;
    return stage;
}
