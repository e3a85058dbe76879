/* The command's standard streams. */
#pragma once

#include <stdbool.h>

/* Makes stdout and stderr wait where their descriptors are set not to block. Call it before they are
 * used. fileno() no longer works on them. */
void streams_make_patient(void);

/* Whether what is written to the path would end up among what stdout gets. */
bool streams_share_output(const char *path);
