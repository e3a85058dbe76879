/* The commands of cmrt, and the command line that reaches them. */
#pragma once

#include "client/client.h"

enum exit_status { STATUS_DONE, STATUS_FAILED, STATUS_USAGE };

enum option_id {
    OPTION_OUTPUT,
    OPTION_PLATFORM,
    OPTION_DEPFILE,
    OPTION_SYMBOL,
    OPTION_PRINT_FLAGS,
    OPTION_THREADS,
    OPTION_DEPENDENCY,
    OPTION_GROUPS,
    OPTION_GROUP_SIZE,
    OPTION_OFFSET,
    OPTION_REPEAT,
    OPTION_DISASSEMBLE,
    OPTION_PTX,
    OPTION_STRENGTH, /* from here to OPTION_BLOCK, each is the filter's setting of that name */
    OPTION_SIZE,
    OPTION_METHOD,
    OPTION_AMOUNT,
    OPTION_RADIUS,
    OPTION_FROM,
    OPTION_TO,
    OPTION_FIELDS,
    OPTION_BLOCK,
    OPTION_SET,
    OPTION_INPUT,
    OPTION_KERNEL,
    OPTION_THEN,
    OPTION_BUILD_OPTIONS,
    OPTION_DEVICE,
    OPTION_ENGINE,
    OPTION_JOBS,
    OPTION_TIMEOUT,
    OPTION_CHECK,
    OPTION_SUPPRESSIONS,
    OPTION_REPORT,
    OPTION_WATCH,
    OPTION_PROFILE,
    OPTION_INSTRUCTIONS,
    OPTION_LISTING,
    OPTION_QUIET,
    OPTION_JSON,
    OPTION_ALLOW_RESETS,
    OPTION_HELP,
    OPTION_COUNT
};

#define OPTION(name) (UINT64_C(1) << OPTION_##name)
#define OPTIONS(first, last) ((OPTION(last) << 1) - OPTION(first))

struct option_info {
    const char *name, *value; /* `value` is NULL for a flag */
    const char *help;
};

extern const struct option_info option_infos[OPTION_COUNT];

struct given_option {
    enum option_id id;
    const char *value;
};

struct invocation {
    const char *options[OPTION_COUNT]; /* the last of each: NULL when absent, and empty for a flag */
    struct given_option *given;        /* all of them, in order */
    char **operands;                   /* ends with NULL */
    unsigned given_count, operand_count;
    struct cm_device_params device;
};

/* A piece of help: a paragraph, or the description of a term. */
struct help_item {
    const char *term, *text;
};

struct command {
    const char *name, *synopsis, *summary;
    const struct help_item *help; /* ends with an empty one */
    const char *examples;         /* whole lines */
    uint64_t options;
    unsigned min_operands, max_operands;
    bool options_come_first; /* the operands are another command line */
    enum exit_status (*run)(const struct invocation *invocation, struct error *error);
};

extern const struct command devices_command, extract_command, inspect_command, build_command, run_command,
    filter_command, node_command, selftest_command, install_compiler_command, install_libmfx_command;

/* `argv[0]` is the command's name. Free the result after a failure too. */
bool invocation_parse(const struct command *command, int argc, char **argv, struct invocation *invocation,
                      struct error *error);
void invocation_free(struct invocation *invocation);
struct program_request invocation_program(const struct invocation *invocation);

/* Lists the Intel GPUs that cannot be used, with the reasons. In text, each line starts with `label`. */
struct json;
void print_unusable_gpus(struct json *json, const char *label);

/* `commands` ends with NULL. */
void help_print_overview(FILE *stream, const struct command *const commands[]);
void help_print_command(const struct command *command);
void help_print_manual(const struct command *const commands[]);

static inline enum exit_status exit_status_of(bool ok)
{
    return ok ? STATUS_DONE : STATUS_FAILED;
}
