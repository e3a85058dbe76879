/* --help and the manual page, which come from the same tables. */
#include "cli/cli.h"

#include <string.h>

#define LINE_WIDTH 100
#define TERM_WIDTH 28

static const char purpose[] =
    "run C-for-Metal and OpenCL kernels built for Intel GPUs, on such a GPU or on a virtual one";

static const struct help_item environment[] = {
    {"CM_DEVICE", "the default for --device; else the first supported Intel GPU, else a virtual one"},
    {"CM_ENGINE", "the default for --engine"},
    {"CM_OPTIMIZE", "first: compile each kernel before it runs, not once it is hot"},
    {"CM_JOBS", "the default for --jobs"},
    {"CM_TIMEOUT_MS", "the default for --timeout"},
    {"CM_CHECK", "1 stands for --check"},
    {"CM_SUPPRESSIONS, CM_WATCH, CM_LISTING", "the defaults for the options of those names"},
    {"CM_PROFILE, CM_INSTRUCTIONS", "1 stands for the option of that name"},
    {"CM_TRACE", "a file for a timeline of tasks, and under node of other drivers' dispatches"},
    {"CM_CACHE_DIR", "where compiled kernels are kept (default $XDG_CACHE_HOME/cmrt)"},
    {"CM_CACHE_MB", "how large that cache may grow (default 512; 0 turns it off)"},
    {"CM_INTEL_DIR", "where install-compiler and install-libmfx unpack (default $XDG_DATA_HOME/cmrt/intel)"},
    {"CM_OCLOC, CM_LIBIGC",
     "the libocloc that builds OpenCL C and the libigc that compiles vISA, in place of those that are found"},
    {"CM_CLANG", "the same for the clang 14 that reads CM"},
    {"CM_MFX_LIBRARY", "the same for the libmfxhw64 that holds the denoiser"},
    {0},
};

static const struct help_item exit_statuses[] = {
    {"0", "done"},
    {"1", "the work failed: a bad program, arguments that do not suit the kernel, a fault, a timeout, a "
          "finding of the checker"},
    {"2", "wrong usage"},
    {0},
};

static void print_wrapped(FILE *stream, const char *text, int column)
{
    for (int at = column; *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        if (at > column && at + 1 + length > LINE_WIDTH)
            at = fprintf(stream, "\n%*s", column, "") - 1;
        at += fprintf(stream, "%s%.*s", at > column ? " " : "", length, text);
        text += length;
    }
    fputc('\n', stream);
}

static void print_item(FILE *stream, const struct help_item *item)
{
    if (!item->term)
        fputc('\n', stream);
    else if (fprintf(stream, "  %-*s", TERM_WIDTH - 2, item->term) > TERM_WIDTH ||
             strlen(item->term) > TERM_WIDTH - 4)
        fprintf(stream, "\n%*s", TERM_WIDTH, "");
    print_wrapped(stream, item->text, item->term ? TERM_WIDTH : 0);
}

static void print_roff_text(FILE *stream, const char *text)
{
    fputs("\\&", stream);
    for (; *text; text++)
        if (*text == '\\' || *text == '-' || *text == '\'')
            fputs(*text == '\\' ? "\\e" : *text == '-' ? "\\-" : "\\(aq", stream);
        else
            fputc(*text, stream);
    fputc('\n', stream);
}

static void print_roff_item(FILE *stream, const struct help_item *item)
{
    fputs(item->term ? ".TP\n.B " : ".PP\n", stream);
    if (item->term)
        print_roff_text(stream, item->term);
    print_roff_text(stream, item->text);
}

typedef void item_printer(FILE *stream, const struct help_item *item);

static void print_items(FILE *stream, item_printer *print, const struct help_item *items)
{
    for (; items->text; items++)
        print(stream, items);
}

static void print_options(item_printer *print, uint64_t options)
{
    for (int id = 0; id < OPTION_COUNT; id++) {
        const struct option_info *option = &option_infos[id];
        char term[64];
        snprintf(term, sizeof term, "--%s%s%s", option->name, option->value ? " " : "",
                 option->value ? option->value : "");
        if (options >> id & 1)
            print(stdout, &(struct help_item){term, option->help});
    }
}

void help_print_overview(FILE *stream, const struct command *const commands[])
{
    fprintf(stream, "Usage: cmrt COMMAND [ARGUMENT...]\n\ncmrt: %s.\n\nCommands:\n", purpose);
    for (; *commands; commands++)
        print_item(stream, &(struct help_item){(*commands)->name, (*commands)->summary});
    fputs("\nEnvironment:\n", stream);
    print_items(stream, print_item, environment);
    fputs("\nExamples:\n"
          "  ffmpeg -i in.mp4 -pix_fmt yuv420p -f yuv4mpegpipe - | cmrt filter denoise > out.y4m\n"
          "  cmrt run --help\n"
          "  cmrt --version\n",
          stream);
}

void help_print_command(const struct command *command)
{
    printf("Usage: cmrt %s %s\n", command->name, command->synopsis);
    print_items(stdout, print_item, command->help);
    puts("\nOptions:");
    print_options(print_item, command->options | OPTION(HELP));
    puts("\nExamples:");
    for (const char *c = command->examples; *c; c++)
        printf("%s%c", c == command->examples || c[-1] == '\n' ? "  " : "", *c);
}

void help_print_manual(const struct command *const commands[])
{
    printf(".TH CMRT 1 \"\" \"libcmrt %s\"\n.nh\n.ad l\n.SH NAME\ncmrt \\- %s\n.SH SYNOPSIS\n.nf\n",
           cm_version(), purpose);
    for (const struct command *const *command = commands; *command; command++) {
        printf("\\fBcmrt %s\\fR ", (*command)->name);
        print_roff_text(stdout, (*command)->synopsis);
    }
    puts("\\fBcmrt\\fR [COMMAND] \\-\\-help\n\\fBcmrt\\fR \\-\\-version\n.fi\n.SH OPTIONS\n"
         "Options may stand anywhere after the command's name. These choose where and how a kernel runs:");
    print_options(print_roff_item, OPTIONS(DEVICE, CHECK));
    puts(".SH COMMANDS");
    for (; *commands; commands++) {
        printf(".SS %s\n", (*commands)->name);
        print_items(stdout, print_roff_item, (*commands)->help);
        print_options(print_roff_item, (*commands)->options & ~OPTIONS(DEVICE, CHECK));
        puts(".PP\n.EX");
        print_roff_text(stdout, (*commands)->examples);
        puts(".EE");
    }
    puts(".SH ENVIRONMENT");
    print_items(stdout, print_roff_item, environment);
    puts(".SH EXIT STATUS");
    print_items(stdout, print_roff_item, exit_statuses);
}
