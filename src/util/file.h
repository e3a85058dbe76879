/* Reading and writing whole files by path, with error messages that name the file. */
#pragma once

#include "util/error.h"

#include <stddef.h>
#include <stdint.h>

struct file {
    const uint8_t *bytes;
    size_t size;
    bool mapped;
};

/* Maps a regular file and reads any other, such as a pipe. More than `limit` bytes is an error. */
bool file_load(const char *path, size_t limit, struct file *file, struct error *error);
void file_release(struct file *file);

/* Replaces the file, or leaves it as it was. What is not a regular file is written to in place. */
bool file_store(const char *path, const void *bytes, size_t size, struct error *error);

/* Whether file_store() is likely to succeed, to be asked before long work. */
bool file_can_store(const char *path, struct error *error);
