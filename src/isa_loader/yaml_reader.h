/* Typed access to a YAML document. The first error sticks and later reads give defaults, so a caller checks
 * once after a run of reads. A NULL node counts as empty. */
#pragma once

#include "util/error.h"

#include <stdint.h>
#include <yaml.h>

struct document {
    yaml_document_t tree;
    struct error *error;
    bool failed;
};

/* Sets errno to ENOMEM when that is the cause. There is nothing to close after a failure. */
bool document_open(struct document *document, const uint8_t *text, size_t size, struct error *error);
void document_close(struct document *document);

/* Records an error at the node's line, unless there is one already. Returns false. */
bool document_fail(struct document *document, const yaml_node_t *node, const char *format, ...)
    PRINTF_LIKE(3);

/* A list under `key`, of at most `limit` items. */
const yaml_node_t *document_list(struct document *document, const yaml_node_t *map, const char *key,
                                 size_t limit);
uint32_t document_length(const yaml_node_t *list);
const yaml_node_t *document_item(struct document *document, const yaml_node_t *list, uint32_t index);

/* An absent key gives NULL, "", 0 or false. */
const yaml_node_t *document_find(struct document *document, const yaml_node_t *map, const char *key);
const char *document_text(struct document *document, const yaml_node_t *map, const char *key);
uint32_t document_number(struct document *document, const yaml_node_t *map, const char *key, uint32_t most);
bool document_flag(struct document *document, const yaml_node_t *map, const char *key);
bool document_is(struct document *document, const yaml_node_t *map, const char *key, const char *text);

/* For a number that stands alone, as in a list. `name` is for the message. */
uint32_t document_to_number(struct document *document, const yaml_node_t *node, const char *name,
                            uint32_t most);
