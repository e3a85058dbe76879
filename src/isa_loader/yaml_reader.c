/* Reads YAML with libyaml. A first pass over the tokens refuses what would make a small, hostile text costly
 * to load; the rest looks up typed values in the tree, and reports mistakes with their line. */
#include "isa_loader/yaml_reader.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 16, MAX_TEXT_BYTES = 4096 };

static bool parser_failed(const yaml_parser_t *parser, struct error *error)
{
    if (parser->problem && parser->error != YAML_MEMORY_ERROR)
        return error_set(error, "line %zu: %s", parser->problem_mark.line + 1, parser->problem);
    error_set(error, "out of memory");
    errno = ENOMEM;
    return false;
}

/* Aliases and deep nesting would let a small text cost any amount of time. */
static bool check_shape(yaml_parser_t *parser, struct error *error)
{
    for (int depth = 0;;) {
        yaml_token_t token;
        if (!yaml_parser_scan(parser, &token))
            return parser_failed(parser, error);
        yaml_token_type_t type = token.type;
        size_t line = token.start_mark.line + 1;
        yaml_token_delete(&token);
        switch (type) {
        case YAML_NO_TOKEN:
        case YAML_STREAM_END_TOKEN: return true;
        case YAML_ALIAS_TOKEN:
        case YAML_ANCHOR_TOKEN:
        case YAML_TAG_DIRECTIVE_TOKEN:
            return error_set(error, "line %zu: aliases and tags are not allowed", line);
        case YAML_BLOCK_SEQUENCE_START_TOKEN:
        case YAML_BLOCK_MAPPING_START_TOKEN:
        case YAML_FLOW_SEQUENCE_START_TOKEN:
        case YAML_FLOW_MAPPING_START_TOKEN: depth++; break;
        case YAML_BLOCK_END_TOKEN:
        case YAML_FLOW_SEQUENCE_END_TOKEN:
        case YAML_FLOW_MAPPING_END_TOKEN: depth = MAX(depth - 1, 0); break;
        default: break;
        }
        if (depth > MAX_DEPTH)
            return error_set(error, "line %zu: nested more than %d deep", line, MAX_DEPTH);
    }
}

/* Without a tree, only checks the shape. */
static bool parse(const uint8_t *text, size_t size, yaml_document_t *tree, struct error *error)
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return parser_failed(&parser, error);
    yaml_parser_set_input_string(&parser, text, size);
    bool parsed =
        tree ? yaml_parser_load(&parser, tree) || parser_failed(&parser, error) : check_shape(&parser, error);
    yaml_parser_delete(&parser);
    return parsed;
}

bool document_open(struct document *document, const uint8_t *text, size_t size, struct error *error)
{
    *document = (struct document){.error = error};
    return parse(text, size, NULL, error) && parse(text, size, &document->tree, error);
}

void document_close(struct document *document)
{
    yaml_document_delete(&document->tree);
}

bool document_fail(struct document *document, const yaml_node_t *node, const char *format, ...)
{
    if (document->failed)
        return false;
    document->failed = true;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(document->error->text, sizeof document->error->text, format, arguments);
    va_end(arguments);
    return node && error_wrap(document->error, "line %zu", node->start_mark.line + 1);
}

static const char *to_text(struct document *document, const yaml_node_t *node, const char *name)
{
    if (node && node->type == YAML_SCALAR_NODE && node->data.scalar.length <= MAX_TEXT_BYTES)
        return (const char *)node->data.scalar.value;
    if (node)
        document_fail(document, node, "%s must be a plain value of at most %d bytes", name, MAX_TEXT_BYTES);
    return "";
}

const yaml_node_t *document_find(struct document *document, const yaml_node_t *map, const char *key)
{
    if (map && map->type != YAML_MAPPING_NODE)
        document_fail(document, map, "expected a mapping that holds %s", key);
    if (!map || document->failed)
        return NULL;
    for (const yaml_node_pair_t *pair = map->data.mapping.pairs.start; pair < map->data.mapping.pairs.top;
         pair++)
        if (!strcmp(to_text(document, yaml_document_get_node(&document->tree, pair->key), "a key"), key))
            return yaml_document_get_node(&document->tree, pair->value);
    return NULL;
}

const yaml_node_t *document_list(struct document *document, const yaml_node_t *map, const char *key,
                                 size_t limit)
{
    const yaml_node_t *list = document_find(document, map, key);
    if (!list || (list->type == YAML_SEQUENCE_NODE && document_length(list) <= limit))
        return list;
    document_fail(document, list, "%s must be a list of at most %zu items", key, limit);
    return NULL;
}

uint32_t document_length(const yaml_node_t *list)
{
    return list ? (uint32_t)(list->data.sequence.items.top - list->data.sequence.items.start) : 0;
}

const yaml_node_t *document_item(struct document *document, const yaml_node_t *list, uint32_t index)
{
    return yaml_document_get_node(&document->tree, list->data.sequence.items.start[index]);
}

const char *document_text(struct document *document, const yaml_node_t *map, const char *key)
{
    return to_text(document, document_find(document, map, key), key);
}

uint32_t document_to_number(struct document *document, const yaml_node_t *node, const char *name,
                            uint32_t most)
{
    const char *text = to_text(document, node, name);
    char *end;
    unsigned long long value = strtoull(text, &end, 10);
    if (!node || (*text && !*end && value <= most))
        return (uint32_t)value;
    document_fail(document, node, "%s is \"%.40s\", not a number from 0 to %u", name, text, most);
    return 0;
}

uint32_t document_number(struct document *document, const yaml_node_t *map, const char *key, uint32_t most)
{
    return document_to_number(document, document_find(document, map, key), key, most);
}

bool document_is(struct document *document, const yaml_node_t *map, const char *key, const char *text)
{
    return !strcmp(document_text(document, map, key), text);
}

bool document_flag(struct document *document, const yaml_node_t *map, const char *key)
{
    return document_is(document, map, key, "true");
}
