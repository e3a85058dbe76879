/* A suppression file: rules for the findings that a user accepts (see docs/checker.md). */
#pragma once

#include "util/error.h"

#include <cjson/cJSON.h>

#define SUPPRESSIONS_VARIABLE "CM_SUPPRESSIONS"

enum { SUPPRESSIONS_MAX_BYTES = 16 << 20 };

struct suppressions;

/* NULL on failure. `path` is for messages. */
struct suppressions *suppressions_parse(const char *path, const char *text, size_t size, struct error *error);
struct suppressions *suppressions_load(const char *path, struct error *error);

/* These accept NULL, which has no rules. */
void suppressions_free(struct suppressions *suppressions);
/* Whether a rule accepts the finding of this record (record.h). */
bool suppressions_match(const struct suppressions *suppressions, const cJSON *record);
