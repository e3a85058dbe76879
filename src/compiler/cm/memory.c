/* Wrappers of the C library that do not return when it fails. */
#include "compiler/cm/memory.h"

#include "util/array.h"

#include <stdarg.h>
#include <unistd.h>

void fail_now(const char *reason)
{
    fprintf(stderr, "%s\n", reason);
    _exit(EXIT_FAILURE);
}

static void require_memory(bool got_it)
{
    if (!got_it)
        fail_now("out of memory");
}

void *must_have(void *allocated)
{
    require_memory(allocated);
    return allocated;
}

char *new_text(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    require_memory(vasprintf(&text, format, arguments) >= 0);
    va_end(arguments);
    return text;
}

FILE *begin_stream(struct bytes *bytes)
{
    return must_have(open_memstream((char **)&bytes->data, &bytes->size));
}

void end_stream(FILE *stream)
{
    require_memory(!ferror(stream) && !fclose(stream));
}

void words_add(struct words *words, const char *word)
{
    require_memory(ARRAY_RESERVE(words->items, words->capacity, words->count + 2));
    words->items[words->count++] = word;
    words->items[words->count] = NULL;
}

bool words_have(const struct words *words, const char *word)
{
    for (size_t i = 0; i < words->count; i++)
        if (!strcmp(words->items[i], word))
            return true;
    return false;
}
