/* vector<T, N> and the others are aliases of templates over an array type (include/cm/core/vector.h), and
 * clang prints what is behind the alias. */
#include "compiler/cm/type_names.h"

#include "compiler/cm/memory.h"
#include "util/text.h"

#include <ctype.h>
#include <string.h>

#define NAMESPACE "__cm::"
#define AKA " (aka '"

static const struct {
    const char *real, *shown;
} templates[] = {
    {"vector_of", "vector"}, {"vector_ref_of", "vector_ref"}, {"vector_region_of", "vector_ref"},
    {"matrix_of", "matrix"}, {"matrix_ref_of", "matrix_ref"}, {"matrix_region_of", "matrix_ref"},
};

static const char *skip_needless_aka(const char *text)
{
    const char *end = starts_with(text, AKA) ? strstr(text, "')") : NULL;
    if (!end)
        return text;
    size_t length = (size_t)(end - text);
    bool is_ours =
        memmem(text, length, NAMESPACE, strlen(NAMESPACE)) || memmem(text, length, "_of<", strlen("_of<"));
    return is_ours ? end + strlen("')") : text;
}

/* Writes "int[4][8]>" as "int, 4, 8>", and returns what follows. The element's type is left as it is. */
static const char *write_arguments(FILE *out, const char *text)
{
    for (; *text && *text != '>' && *text != '\''; text++)
        if (*text == '[')
            fputs(", ", out);
        else if (*text != ']' && !(text[0] == ' ' && text[1] == '['))
            fputc(*text, out);
    return text;
}

static const char *write_template(FILE *out, const char *text)
{
    for (size_t i = 0; i < ARRAY_SIZE(templates); i++) {
        if (!starts_with(text, templates[i].real))
            continue;
        const char *rest = text + strlen(templates[i].real);
        if (*rest == '<' || *rest == '\'') {
            fputs(templates[i].shown, out);
            return write_arguments(out, rest);
        }
    }
    return text;
}

char *respell_types(const char *text)
{
    struct bytes result;
    FILE *out = begin_stream(&result);
    for (const char *at = text; *at;) {
        const char *next = skip_needless_aka(at);
        bool starts_word = at == text || !(isalnum((unsigned char)at[-1]) || at[-1] == '_');
        if (next == at && starts_word)
            next = starts_with(at, NAMESPACE) ? at + strlen(NAMESPACE) : write_template(out, at);
        if (next == at)
            fputc(*next++, out);
        at = next;
    }
    end_stream(out);
    return (char *)result.data;
}
