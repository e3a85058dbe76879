/* main() of cmrt: finds the command, runs it, and turns its failure into one line and an exit status. */
#include "cli/cli.h"
#include "cli/streams.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

static const struct command *const commands[] = {
    &devices_command,
    &extract_command,
    &inspect_command,
    &build_command,
    &run_command,
    &filter_command,
    &node_command,
    &selftest_command,
    &install_compiler_command,
    &install_libmfx_command,
    NULL,
};

static const struct command *find_command(const char *name, struct error *error)
{
    for (const struct command *const *command = commands; *command; command++)
        if (!strcasecmp((*command)->name, name))
            return *command;
    error_set(error, *name == '-' ? "%s must follow a command's name" : "there is no command \"%s\"", name);
    return NULL;
}

static enum exit_status invoke(const struct command *command, int argc, char **argv, struct error *error)
{
    struct invocation invocation;
    enum exit_status status = STATUS_DONE;
    if (!invocation_parse(command, argc, argv, &invocation, error))
        status = STATUS_USAGE;
    else if (invocation.options[OPTION_HELP])
        help_print_command(command);
    else
        status = command->run(&invocation, error);
    invocation_free(&invocation);
    return status;
}

static enum exit_status dispatch(int argc, char **argv, const struct command **command, struct error *error)
{
    bool help = !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help");
    if (!strcmp(argv[1], "--version"))
        printf("cmrt %s\n", cm_version());
    else if (!strcmp(argv[1], "--manual"))
        help_print_manual(commands);
    else if (help && argc == 2)
        help_print_overview(stdout, commands);
    else if (!(*command = find_command(argv[1 + help], error)))
        return STATUS_USAGE;
    else if (help)
        help_print_command(*command);
    else
        return invoke(*command, argc - 1, argv + 1, error);
    return STATUS_DONE;
}

static void report(struct error *error, enum exit_status status, const struct command *command)
{
    for (char *c = error->text; *c; c++) /* one line, whatever a name held */
        if (iscntrl((unsigned char)*c))
            *c = ' ';
    if (status == STATUS_USAGE)
        fprintf(stderr, "cmrt: %s (see cmrt %s%s--help)\n", error->text, command ? command->name : "",
                command ? " " : "");
    else
        fprintf(stderr, "cmrt: %s\n", error->text);
}

int main(int argc, char **argv)
{
    streams_make_patient();
    if (argc < 2) {
        help_print_overview(stderr, commands);
        return STATUS_USAGE;
    }
    struct error error = {""};
    const struct command *command = NULL;
    enum exit_status status = dispatch(argc, argv, &command, &error);
    if (status == STATUS_DONE && (fflush(stdout) || ferror(stdout)))
        status = exit_status_of(error_set(&error, "cannot write to standard output: %s", strerror(errno)));
    if (status != STATUS_DONE)
        report(&error, status, command);
    return status;
}
