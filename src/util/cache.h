/* Compiled code kept on disk, in CM_CACHE_DIR or else $XDG_CACHE_HOME/cmrt, within CM_CACHE_MB (default 512;
 * 0 turns it off). Any number of threads and processes may share it. It never fails: whatever goes wrong is a
 * miss. */
#pragma once

#include "util/io.h"

/* Start from zeros, and add everything that the result depends on. */
struct cache_key {
    uint64_t low, high;
};

/* The parts stay apart: adding "ab" and "c" differs from adding "a" and "bc". */
void cache_key_add(struct cache_key *key, const void *data, size_t size);
void cache_key_add_text(struct cache_key *key, const char *text); /* NULL differs from "" */
/* Adds what changes when the file is replaced or removed: its size and its time. */
void cache_key_add_file(struct cache_key *key, const char *path);

/* The value is aligned as malloc aligns, and followed by a NUL. */
bool cache_load(struct cache_key key, struct bytes *value);
void cache_store(struct cache_key key, const void *data, size_t size);
