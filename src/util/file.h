/* Reading and writing whole files by path, with error messages that name the file. */
#pragma once

#include "util/error.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#define STANDARD_INPUT_PATH "/dev/stdin"
#define STANDARD_OUTPUT_PATH "/dev/stdout"

struct file {
    const uint8_t *bytes;
    size_t size;
    bool mapped;
};

/* Maps a regular file and reads any other, such as a pipe. More than `limit` bytes is an error. */
bool file_load(const char *path, size_t limit, struct file *file, struct error *error);
void file_release(struct file *file);

/* Replaces the file's contents, or leaves them as they were. Its mode, owner and links stay. A descriptor's
 * name, such as /dev/fd/3, and what is not a regular file are simply written to. */
bool file_store(const char *path, const void *bytes, size_t size, struct error *error);

/* Whether file_store() is likely to succeed, to be asked before long work. */
bool file_can_store(const char *path, struct error *error);

/* The descriptor of this process that the path names, as /dev/stdout names 1; or -1. */
int file_descriptor(const char *path);

static inline bool file_is_same(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
