/* The writer behind --json: it places the commas, and escapes text so that any name or path gives valid JSON.
 */
#include "cli/json.h"

#include "util/text.h"

#include <math.h>

static void put_string(FILE *stream, const char *text)
{
    fputc('"', stream);
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        int length = *at < 0x80 ? 1 : utf8_sequence_length(at);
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
