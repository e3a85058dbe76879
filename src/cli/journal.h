/* The command's end of a journal (vgpu/report/record.h): what the virtual GPUs of its child processes found.
 */
#pragma once

#include "util/error.h"

#include <cjson/cJSON.h>

/* Returns the journal's records as an array, with those of one place merged; NULL on failure. */
cJSON *journal_read(const char *path, struct error *error);

/* Marks the faults as accepted, and with `failed_tasks` also the findings that a program got as errors. The
 * next three pass over those. */
void journal_accept_resets(cJSON *records, bool failed_tasks);
/* The first record of a type, or NULL. `places` and `times` get how many there are, and their counts' sum. */
const cJSON *journal_count(const cJSON *records, const char *type, unsigned *places, double *times);
/* Prints the findings and warnings that no other command has printed. */
void journal_print(cJSON *records);
/* Passes the records to the journal of a command that runs this one. */
void journal_forward(const cJSON *records, const char *path);

/* Writes the file of --report. */
bool journal_write_report(const cJSON *records, int exit_code, const char *path, struct error *error);
