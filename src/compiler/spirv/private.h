/* What the files of the pass share. instrument.c walks the functions, and calls the others for each
 * instruction. Those that return bool have written the instruction, or a replacement, if they return true. */
#pragma once

#include "compiler/spirv/module.h"
#include "util/probe.h"

/* survey.c: fills in what struct id says of functions and variables. False if the module cannot be
 * instrumented. */
bool survey_module(struct module *module);
/* Whether it is a number, and not a vector, in global or local memory. */
bool points_to_shared_number(const struct module *module, uint32_t pointer);
bool is_debug_instruction(const struct module *module, const uint32_t *inst);

/* probes.c. All values are of `int_type`. */
uint32_t read_probe(struct module *module, enum probe_address range);
void write_probe(struct module *module, enum probe_address address, uint32_t value);
/* To the compiler, it may be another number in each work item. */
uint32_t read_zero_of_each_lane(struct module *module);
/* In a kernel that never reads local memory, Intel's compiler drops even volatile writes to it. */
void keep_probes(struct module *module);
void report_if(struct module *module, uint32_t condition, enum probe_mistake mistake, uint32_t first,
               uint32_t second);

/* bounds.c. A function that takes bounds has two more parameters for each pointer that may have some. */
bool takes_bounds(const struct module *module, uint32_t function);
uint32_t type_with_bounds(struct module *module, uint32_t function_type);
void add_bounds_parameters(struct module *module, const uint32_t *function);
void bound_local_arguments(struct module *module, const uint32_t *function);
void clear_held_bounds(struct module *module, uint32_t variable);
bool pass_bounds(struct module *module, const uint32_t *call);
bool check_store(struct module *module, const uint32_t *store);
void check_bounds(struct module *module, const uint32_t *inst);  /* before any other instruction */
void derive_bounds(struct module *module, const uint32_t *inst); /* after each */

/* unwritten.c */
void mark_unwritten(struct module *module, uint32_t variable);
bool mark_quotient(struct module *module, const uint32_t *division);
bool pardon_copy(struct module *module, const uint32_t *copy);
bool define_padding(struct module *module, const uint32_t *shuffle);

/* images.c */
void check_image_access(struct module *module, const uint32_t *inst);
