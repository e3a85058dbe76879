/* The platforms that one build is for. */
#pragma once

#include "gen/platform.h"
#include "util/error.h"

#include <stddef.h>

enum { ISA_MAX_PLATFORMS = 16, ISA_PLATFORM_LIST_BYTES = ISA_MAX_PLATFORMS * 16 };

struct isa_platforms {
    const struct gen_info *items[ISA_MAX_PLATFORMS];
    size_t count;
};

/* Every platform that has a compiler. The first is the virtual GPU's default, skl. */
struct isa_platforms isa_platforms_all(void);

/* From and to a list such as "skl,tgl". Two names whose code a file could not tell apart are an error. */
bool isa_platforms_parse(const char *list, struct isa_platforms *platforms, struct error *error);
void isa_platforms_format(const struct isa_platforms *platforms, char list[static ISA_PLATFORM_LIST_BYTES]);
