/* Only known options reach clang, because the build's key in the cache must cover every file that it reads.
 * cmc's options are from Intel's CMC User Guide, "Compiler Options". */
#include "compiler/cm/options.h"

#include "isa_loader/options.h"
#include "util/probe.h"

#include <fnmatch.h>
#include <string.h>

enum action {
    PASS,
    IGNORE,
    REFUSE,
    LINES,
    NO_LINES,
    ERRORS,
    NO_ERRORS,
    NO_WARNINGS,
    NO_SPILLS,
    KERNEL,
    PROBES
};

#define CHOOSES_PLATFORM "the platform is the device's, or that of cmrt build --platform"
#define CHOOSES_FORMAT "the output is always a CISA file with Gen code"
#define SHOWS_CODE "cmrt inspect --disassemble shows the code"

/* The first pattern that matches counts. */
static const struct rule {
    const char *pattern;
    enum action action;
    const char *reason; /* to refuse it */
} rules[] = {
    {"-g0", NO_LINES},
    {"-g", LINES},
    {"-g[1-3]", LINES},
    {"-gline-tables-only", LINES},
    {PROBE_OPTION, PROBES},
    {"-w", NO_WARNINGS},
    {"-Werror", ERRORS},
    {"-Wno-error", NO_ERRORS},
    {"-Wno-spill", NO_SPILLS},
    {"-fkernel=?*", KERNEL},
    {"-fkernel*", REFUSE, "write -fkernel=NAME"},
    {"-W[alp],*", REFUSE, "it is for a step that a CM build does not have"},
    {"-W*", PASS},
    {"-ferror-limit=*", PASS},
    {"-ftemplate-depth=*", PASS},
    {"-fconstexpr-depth=*", PASS},
    {"-fconstexpr-steps=*", PASS},

    /* These ask for what happens anyway, or change only how cmc optimises and names its files. */
    {"-c", IGNORE},
    {"-O", IGNORE},
    {"-O[0-3s]", IGNORE},
    {"-std=c++[12]?", IGNORE},
    {"nojitter", IGNORE},
    {"-nojitter", IGNORE},
    {"-binary-format=cm", IGNORE},
    {"-femulate_i64", IGNORE},
    {"-fvolatile-global", IGNORE},
    {"[-/]Qxcm", IGNORE},
    {"[-/]Qxcm_release", IGNORE},
    {"[-/]Qxcm_register_file_size=128", IGNORE},
    {"[-/]Qxcm_preschedule_*", IGNORE},
    {"[-/]mCM_disable_jmpi", IGNORE},
    {"[-/]mCM_emit_common_isa", IGNORE},
    {"[-/]mCM_no_debug", IGNORE},
    {"[-/]mCM_no_vector_decomposition", IGNORE},
    {"[-/]mCM_old_asm_name", IGNORE},
    {"[-/]mCM_reverse_kernels", IGNORE},
    {"[-/]mCM_warn_callable", IGNORE},
    {"-menableiga", IGNORE},

    {"-march=*", REFUSE, CHOOSES_PLATFORM},
    {"-mcpu=*", REFUSE, CHOOSES_PLATFORM},
    {"[-/]Qxcm_jit_target*", REFUSE, CHOOSES_PLATFORM},
    {"[-/]Qxcm_revid*", REFUSE, CHOOSES_PLATFORM},
    {"-binary-format*", REFUSE, CHOOSES_FORMAT},
    {"-fcmocl", REFUSE, CHOOSES_FORMAT},
    {"-emit-*", REFUSE, CHOOSES_FORMAT},
    {"-mdump_asm", REFUSE, SHOWS_CODE},
    {"[-/]mCM_print*", REFUSE, SHOWS_CODE},
    {"[-/]Qxcm_print_asm_count", REFUSE, SHOWS_CODE},
    {"[-/]Qxcm_opt_report", REFUSE, SHOWS_CODE},
    {"[-/]Qxcm_register_file_size=*", REFUSE, "these GPUs have 128 registers"},
    {"[-/]Qxcm_doubleGRF", REFUSE, "these GPUs have 128 registers"},
    {"-o*", REFUSE, "cmrt build takes -o itself"},
    {"-M*", REFUSE, "cmrt build has --depfile"},
    {"*", REFUSE, "CM takes -D, -U, -I, -isystem, -include, -g, -w and -W..., among others"},
};

static const char *const options_with_values[] = {"-D", "-U", "-I", "-isystem", "-include"};

static bool apply_rule(const char *word, struct options *options, struct error *error)
{
    const struct rule *rule = rules;
    while (fnmatch(rule->pattern, word, 0))
        rule++;
    switch (rule->action) {
    case REFUSE: return error_set(error, "the option %s is not supported: %s", word, rule->reason);
    case IGNORE: return true;
    case LINES:
    case NO_LINES: options->line_tables = rule->action == LINES; return true;
    case NO_SPILLS: options->hide_spills = true; return true;
    case PROBES: options->has_probes = options->hide_spills = true; return true; /* probes take registers */
    case KERNEL: words_add(&options->kernels, strchr(word, '=') + 1); return true;
    case ERRORS:
    case NO_ERRORS: options->warnings_are_errors = rule->action == ERRORS; break;
    case NO_WARNINGS: options->hide_warnings = true; break;
    case PASS: break;
    }
    words_add(&options->for_clang, word);
    return true;
}

static bool parse_option(const struct isa_options *given, size_t *index, struct options *options,
                         struct error *error)
{
    const char *word = given->items[*index].word;
    for (size_t i = 0; i < ARRAY_SIZE(options_with_values); i++) {
        const char *name = options_with_values[i];
        if (strncmp(word, name, strlen(name)) != 0)
            continue;
        const char *value = isa_options_value(given, index, name);
        if (!value || !*value || *value == '-')
            return error_set(error, "the option %s needs a value", name);
        bool is_macro = !strcmp(name, "-D") || !strcmp(name, "-U");
        if (is_macro && strpbrk(value, "\r\n"))
            return error_set(error, "the value of the option %s must be one line", name);
        /* As one word, or clang would take a value that begins with @ for a file of options. */
        words_add(is_macro ? &options->macros : &options->for_clang, new_text("%s%s", name, value));
        return true;
    }
    return apply_rule(word, options, error);
}

bool options_parse(const char *text, struct options *options, struct error *error)
{
    struct isa_options given;
    *options = (struct options){0};
    if (!isa_options_split(text, ISA_QUOTING_SHELL, &given, error))
        return false;
    for (size_t i = 0; i < given.count; i++)
        if (!parse_option(&given, &i, options, error))
            return false;
    return true;
}
