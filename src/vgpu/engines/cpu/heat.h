/* How hot a kernel is that lacks its best code. Heat is the time that workers have spent on slower code. It
 * is kept in the disk cache too, so it adds up over the runs of a program. Nothing here has a lock. */
#pragma once

#include "vgpu/engines/cpu/background.h"

/* The heat of one kernel with one struct jit_setup. */
struct heat {
    struct cache_key key;
    uint64_t cost_ns; /* an estimate of the time to compile it */
    uint64_t ns, saved_ns;
    uint64_t inherited_ns; /* the part from earlier processes */
    uint32_t cut_short;    /* how many processes have ended while they were compiling it */
    uint32_t compilations; /* that this process has begun for it */
    bool has_failed;       /* the compiler has, so this process does not try again */
    struct background_job *job;
    struct heat *next;
};

struct heat_table {
    struct heat *first; /* the most recently used */
};

/* Finds or makes an entry; NULL when memory is out. It lasts while it has a job, and otherwise for hundreds
 * of further calls. */
struct heat *heat_find(struct heat_table *table, struct cache_key variants_key, uint32_t instructions);
/* Writes to the disk cache only now and then. */
void heat_add(struct heat *heat, uint64_t ns);
/* Records that a job has begun, in case this process does not live to see it end. */
void heat_begin_job(struct heat *heat, struct background_job *job);
/* The heat is spent: there is better code now, or there will be none. */
void heat_clear(struct heat *heat);
/* Saves and frees all. The background must have finished. */
void heat_table_finish(struct heat_table *table, const struct background *background);
