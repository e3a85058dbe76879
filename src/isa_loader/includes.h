/* The files that a source may include, found without running a compiler. They are part of a build's key in
 * the cache, for OpenCL C and for CM. */
#pragma once

#include "isa_loader/options.h"
#include "util/cache.h"

/* A place where a compiler may look for a header. */
struct isa_probe {
    char *path;
    struct cache_key stamp; /* changes whenever the file does, or comes or goes */
    /* Its inode, and that of its folder, which its own includes start from. Zero if there is no such file. */
    struct cache_key identity;
};

static inline bool isa_probe_found(const struct isa_probe *probe)
{
    return probe->identity.low || probe->identity.high;
}

struct isa_includes {
    struct cache_key key; /* of the paths and contents of those that exist */
    /* False if the source may include more: a macro names a header, or one cannot be read. */
    bool complete;
    struct isa_probe *probes;
    size_t count, capacity;
};

struct isa_include_search {
    const char *path; /* of the source; NULL for text, whose headers lie in the working directory */
    struct bytes text;
    const struct isa_options *options; /* its -I and -include count */
    const char *other_folder;          /* one that the compiler searches besides; may be NULL */
    const char *implied_header;        /* one that it includes unasked; may be NULL */
};

/* It never fails: at worst the result is not complete. */
void isa_includes_find(const struct isa_include_search *search, struct isa_includes *includes);
void isa_includes_release(struct isa_includes *includes);

/* Whether every file is as it was, so that a compiler which has run since saw what the key stands for. */
bool isa_includes_unchanged(const struct isa_includes *includes);
