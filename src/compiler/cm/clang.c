/* Runs once for each platform, because source may test the platform's macros.
 *
 * Intel's compiler has the language built in. So kernels need not include its headers, and their macros may
 * have any name, such as `width` or `min`. To match that, clang reads our headers before any macro of the
 * user's. */
#include "compiler/cm/clang.h"

#include "compiler/cm/child.h"
#include "compiler/cm/lower/front_end.h"
#include "isa_loader/build.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* clang obeys -D before -include, whatever their order. So both are in a file, CLANG_PROLOGUE. */
enum { PROLOGUE_FD = 3 };

struct invocation {
    struct words command_line;
    struct bytes prologue;
};

/* Intel's CMC User Guide, "Supported Gen Targets". A variant that is not listed takes its platform's row. */
static const struct target {
    const char *name, *generation_macro;
    unsigned genx;
} targets[] = {
    {"bdw", "CM_GEN8", 800},   {"chv", "CM_GEN8_5", 850},   {"skl", "CM_GEN9", 900},
    {"bxt", "CM_GEN9", 920},   {"bxt-2x6", "CM_GEN9", 920}, {"glk", "CM_GEN9_5", 970},
    {"icl", "CM_GEN11", 1150}, {"tgl", "CM_GEN12", 1200},   {"rkl", "CM_GEN12", 1201},
    {"dg1", "CM_GEN12", 1210}, {"adl-p", "CM_GEN12", 1220}, {"adl-s", "CM_GEN12", 1230},
};

static const struct target *find_target(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
        if (!strcmp(targets[i].name, name))
            return &targets[i];
    return NULL;
}

static void add_own_flags(struct words *words, const char *const *fixed, const struct job *job,
                          const struct gen_info *gen)
{
    const struct target *target =
        find_target(gen->name) ? find_target(gen->name) : find_target(gen->platform);
    for (; *fixed; fixed++)
        words_add(words, *fixed);
    words_add(words, new_text("-isystem%s", job->header_folder));
    words_add(words, new_text("-isystem%s/cm", job->header_folder));
    words_add(words, new_text("-isystem%s/cm/std", job->header_folder));
    words_add(words, new_text("-DCM_GENX=%u", target->genx));
    words_add(words, new_text("-D%s", target->generation_macro));
    words_add(words, "-DCM_GENX_REVID=0");
    words_add(words, "-D__CMC");
    if (job->options.has_probes)
        words_add(words, "-D__CM_PROBES");
}

static void add_all(struct words *words, const struct words *more)
{
    for (size_t i = 0; i < more->count; i++)
        words_add(words, more->items[i]);
}

struct words clang_flags(const struct job *job, const struct gen_info *gen)
{
    struct words flags = {0};
    add_own_flags(&flags, (const char *[]){CM_LANGUAGE_OPTIONS, NULL}, job, gen);
    words_add(&flags, "-include" ISA_CM_HEADER);
    add_all(&flags, &job->options.macros);
    add_all(&flags, &job->options.for_clang);
    return flags;
}

/* Our headers, and then each -D and -U as a directive. */
static struct bytes prologue_of(const struct job *job)
{
    struct bytes text;
    FILE *out = begin_stream(&text);
    fputs("#include <" ISA_CM_HEADER ">\n", out);
    for (size_t i = 0; i < job->options.macros.count; i++) {
        const char *option = job->options.macros.items[i], *name = option + strlen("-D");
        const char *equals = strchrnul(name, '=');
        fputs("#line 1 \"" CLANG_COMMAND_LINE "\"\n", out);
        /* The empty line ends a value whose last character is a backslash. */
        if (option[1] == 'D')
            fprintf(out, "#define %.*s %s\n\n", (int)(equals - name), name, *equals ? equals + 1 : "1");
        else
            fprintf(out, "#undef %s\n\n", name);
    }
    end_stream(out);
    return text;
}

static struct words command_line(const struct job *job, const struct gen_info *gen)
{
    /* diagnostics.c needs every step of an instantiation, to find the user's. */
    static const char *const fixed[] = {"-ftemplate-backtrace-limit=0",
                                        "-fmacro-backtrace-limit=0",
                                        "-fconstexpr-backtrace-limit=0",
                                        "-fno-crash-diagnostics",
                                        "-o",
                                        "-"};
    struct words words = {0};
    words_add(&words, job->clang);
    add_own_flags(&words, cm_clang_options, job, gen);
    words_add(&words, "-include" CLANG_PROLOGUE);
    add_all(&words, &job->options.for_clang);
    for (size_t i = 0; i < ARRAY_SIZE(fixed); i++)
        words_add(&words, fixed[i]);
    bool looks_like_option = *job->name == '-' || *job->name == '@';
    words_add(&words, !job->is_file ? "-" : looks_like_option ? new_text("./%s", job->name) : job->name);
    return words;
}

/* Variables such as CPATH would change the result behind the cache's back, so clang gets only its libraries.
 */
static int become_clang(const void *context)
{
    const struct invocation *invocation = context;
    const struct words *words = &invocation->command_line;
    int prologue = memfd_create("prologue", 0);
    if (prologue < 0 || !io_write_all(prologue, invocation->prologue.data, invocation->prologue.size) ||
        dup2(prologue, PROLOGUE_FD) < 0) {
        perror("cannot pass the macros to clang");
        return EXIT_FAILURE;
    }
    const char *libraries = getenv("LD_LIBRARY_PATH");
    char *environment[] = {libraries ? new_text("LD_LIBRARY_PATH=%s", libraries) : NULL, NULL};
    alarm(CHILD_TIME_LIMIT_S);
    execve(words->items[0], (char *const *)words->items, environment);
    perror(words->items[0]);
    return EXIT_FAILURE;
}

bool clang_compile(const struct job *job, const struct gen_info *gen, struct bytes *bitcode, FILE *log)
{
    struct bytes input = {0};
    if (!job->is_file && !isa_source_with_name(job->name, job->text, &input))
        fail_now("out of memory");
    const struct invocation invocation = {command_line(job, gen), prologue_of(job)};
    struct child clang;
    struct error error;
    if (!child_start(&clang, input, become_clang, &invocation, &error)) {
        fprintf(log, "error: %s\n", error.text);
        return false;
    }
    child_wait(&clang);
    *bitcode = child_output(&clang);
    const char *messages = (const char *)child_log(&clang).data;
    fputs(messages, log);
    if (!clang.status && bitcode->size)
        return true;
    /* The count is the last thing that clang prints when it ends in order. */
    if (!strstr(messages, "error generated.") && !strstr(messages, "errors generated."))
        fprintf(log, "error: %s %s on %s\n", job->clang,
                clang.status ? child_describe_end(&clang) : "gave no output", job->name);
    return false;
}

const char *clang_expand_headers(const struct job *job)
{
    struct invocation invocation = {0};
    words_add(&invocation.command_line, job->clang);
    /* The functions are the same on every platform. */
    add_own_flags(&invocation.command_line, (const char *[]){CM_LANGUAGE_OPTIONS, "-E", "-P", NULL}, job,
                  gen_find("skl"));
    words_add(&invocation.command_line, new_text("%s/" ISA_CM_HEADER, job->header_folder));
    struct child clang;
    if (!child_start(&clang, (struct bytes){0}, become_clang, &invocation, &(struct error){0}))
        return "";
    child_wait(&clang);
    return clang.status ? "" : (const char *)child_output(&clang).data;
}
