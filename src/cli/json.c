/* The writer behind --json: it places the commas, and escapes text so that any name or path gives valid JSON.
 */
#include "cli/json.h"

#include <math.h>

/* The length of the well-formed UTF-8 sequence that starts with a byte above 127, or 0. */
static int sequence_length(const unsigned char *text)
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

static void put_string(FILE *stream, const char *text)
{
    fputc('"', stream);
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        int length = *at < 0x80 ? 1 : sequence_length(at);
        if (*at == '"' || *at == '\\')
            fprintf(stream, "\\%c", *at);
        else if (*at < ' ' || !length)
            fprintf(stream, "\\u%04x", length ? *at : 0xFFFD);
        else
            fwrite(at, 1, (size_t)length, stream);
        at += length ? length : 1;
    }
    fputc('"', stream);
}

static bool begin_value(struct json *json, const char *key)
{
    if (!json->stream)
        return false;
    if (json->after_value)
        fputs(", ", json->stream);
    if (key) {
        put_string(json->stream, key);
        fputs(": ", json->stream);
    }
    json->after_value = true;
    return true;
}

void json_open(struct json *json, const char *key, char bracket)
{
    if (!begin_value(json, key))
        return;
    fputc(bracket, json->stream);
    json->after_value = false;
    json->depth++;
}

void json_close(struct json *json, char bracket)
{
    if (!json->stream)
        return;
    fputc(bracket, json->stream);
    json->after_value = true;
    if (--json->depth == 0)
        fputc('\n', json->stream);
}

void json_text(struct json *json, const char *key, const char *text)
{
    if (!begin_value(json, key))
        return;
    put_string(json->stream, text);
}

void json_number(struct json *json, const char *key, double number)
{
    if (!begin_value(json, key))
        return;
    if (isfinite(number))
        fprintf(json->stream, "%.15g", number);
    else
        fputs("null", json->stream);
}

void json_bool(struct json *json, const char *key, bool value)
{
    if (!begin_value(json, key))
        return;
    fputs(value ? "true" : "false", json->stream);
}
