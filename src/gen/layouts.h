/* Every layout of the headers below under one number, and its fields as a table that a program can walk. The
 * batch decoder prints fields from these tables, and refusal.h names them. */
#pragma once

#include "gen/analytics_message.h"
#include "gen/commands.h"
#include "gen/message.h"
#include "gen/state.h"
#include "gen/vme_message.h"

/* The structures are the layouts of fixed length whose fields do not overlap. */
#define GEN_STRUCTURES(S) \
    GEN_COMMAND_PARTS(S) GEN_STATES(S) GEN_MESSAGE_PARTS(S) GEN_ANALYTICS_PARTS(S) GEN_VME_PARTS(S)
#define GEN_LAYOUTS(L) GEN_COMMANDS(L) GEN_STRUCTURES(L) L(message_descriptor, MESSAGE_DESCRIPTOR, 1)

/* Commands come first, so an enum gen_command is also the number of its layout. */
#define GEN_LAYOUT_ID(name, NAME, ...) GEN_LAYOUT_##NAME,
enum gen_layout { GEN_LAYOUTS(GEN_LAYOUT_ID) GEN_LAYOUT_COUNT };

struct gen_named_field {
    const char *name;
    struct gen_field field;
};

/* These run only on the host. The table ends with an entry whose name is NULL. */
const char *gen_layout_name(enum gen_layout layout);
const struct gen_named_field *gen_layout_fields(enum gen_layout layout);
