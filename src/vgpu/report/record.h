/* A record is one finding or fault, as the JSON object that docs/checker.md describes. The virtual GPU makes
 * records, and prints them or appends them to a journal.
 *
 * A journal is a file with one record on each line. `cmrt` makes one for the program that it runs, all of
 * whose processes append to it, and afterwards merges the records that have the same key. */
#pragma once

#include <cjson/cJSON.h>
#include <stdbool.h>
#include <stdio.h>

#define JOURNAL_VARIABLE "CM_JOURNAL"
#define KEEP_GOING_VARIABLE "CM_KEEP_GOING" /* findings are told, but fail no task */

/* The values of a record's "type". Each is also the name of its list in a report. */
#define RECORD_FINDING "findings"
#define RECORD_WARNING "warnings"
#define RECORD_SUPPRESSED "suppressed"
#define RECORD_FAULT "faults"

/* A field of a finding: whether the program got it as the error of a task. */
#define RECORD_FAILED_TASK "failed_task"

/* All of these accept a record that is NULL for want of memory. A text is made printable. */
void record_set_text(cJSON *record, const char *key, const char *text);
void record_set_number(cJSON *record, const char *key, double number);
/* "" and 0 for what is absent. */
const char *record_text(const cJSON *record, const char *key);
double record_number(const cJSON *record, const char *key);
bool record_is(const cJSON *record, const char *type);

/* A finding's message with its count, and below it the source lines. */
void record_print(FILE *stream, const char *prefix, const cJSON *record);
/* In one write, so that processes do not mix their lines. */
bool record_append(const char *journal, const cJSON *record);
