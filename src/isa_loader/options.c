/* A word ends at white space that is not quoted. */
#include "isa_loader/options.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"

/* Within double quotes a shell's backslash escapes only a few characters. */
static bool is_escape(const char *text, char quote)
{
    return text[0] == '\\' && text[1] && (!quote || (quote == '"' && strchr("\"\\", text[1])));
}

/* Advances both pointers. Fails at a quote that is not closed. */
static bool copy_word(const char **from, char **to, enum isa_quoting quoting)
{
    bool as_shell = quoting == ISA_QUOTING_SHELL;
    char quote = 0;
    for (; **from && (quote || !strchr(SPACES, **from)); ++*from) {
        char c = **from;
        if (as_shell && is_escape(*from, quote))
            *(*to)++ = *++*from;
        else if (c == quote)
            quote = 0;
        else if (!quote && (c == '"' || (as_shell && c == '\'')))
            quote = c;
        else
            *(*to)++ = c;
    }
    *(*to)++ = '\0';
    /* Intel's compiler judges its options itself. */
    return !quote || !as_shell;
}

bool isa_options_split(const char *text, enum isa_quoting quoting, struct isa_options *options,
                       struct error *error)
{
    size_t length = strlen(text), most_words = length / 2 + 1;
    *options = (struct isa_options){.items = calloc(most_words, sizeof *options->items),
                                    .words = malloc(length + 1)};
    if (!options->items || !options->words)
        return error_set(error, "out of memory");
    for (char *to = options->words; *(text += strspn(text, SPACES));) {
        struct isa_option *option = &options->items[options->count++];
        *option = (struct isa_option){.word = to, .spelling = text};
        if (!copy_word(&text, &to, quoting)) {
            error_set(error, "a quote in the build options is not closed: %s", option->spelling);
            errno = EINVAL;
            return false;
        }
        option->spelling_length = (int)(text - option->spelling);
    }
    return true;
}

void isa_options_release(struct isa_options *options)
{
    free(options->items);
    free(options->words);
}

const char *isa_options_value(const struct isa_options *options, size_t *index, const char *name)
{
    const char *word = options->items[*index].word;
    if (strncmp(word, name, strlen(name)) != 0)
        return NULL;
    if (word[strlen(name)])
        return word + strlen(name);
    return *index + 1 < options->count ? options->items[++*index].word : NULL;
}
