/* What <string.h> lacks. */
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

/* Where `word` stands between spaces or ends of the text, or NULL. */
static inline const char *find_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = text; (at = strstr(at, word)); at += length)
        if ((at == text || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return at;
    return NULL;
}

/* The length of the well-formed UTF-8 sequence that starts with a byte above 127, or 0. */
static inline int utf8_sequence_length(const unsigned char *text)
{
    int length = text[0] < 0xC2 ? 0 : text[0] < 0xE0 ? 2 : text[0] < 0xF0 ? 3 : text[0] < 0xF5 ? 4 : 0;
    unsigned code = text[0] & 0x7Fu >> length;
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3F);
    }
    bool overlong = length > 2 && code < (length == 3 ? 0x800u : 0x10000u);
    return overlong || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000) ? 0 : length;
}

/* Turns control characters into spaces, and bytes that are not UTF-8 into question marks. Returns `text`. */
static inline char *text_make_printable(char *text)
{
    for (unsigned char *at = (unsigned char *)text; *at;) {
        int length = *at < 0x80 ? 1 : utf8_sequence_length(at);
        if (!length || *at < ' ' || *at == 0x7F)
            *at = length ? ' ' : '?';
        at += length ? length : 1;
    }
    return text;
}
