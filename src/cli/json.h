/* Writes JSON as it comes. Inside an array, and for the outermost value, `key` is NULL. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct json {
    FILE *stream; /* NULL writes nothing */
    unsigned depth;
    bool after_value;
};

/* `bracket` is '{' or '[', and then '}' or ']'. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

void json_text(struct json *json, const char *key, const char *text);
void json_number(struct json *json, const char *key, double number);
void json_bool(struct json *json, const char *key, bool value);
