/* Reads packed little-endian fields. A read past the end gives zero and is remembered, so that a parser can
 * check once after a run of reads. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct reader {
    const uint8_t *bytes;
    size_t size, at;
    bool overrun;
};

static inline size_t reader_left(const struct reader *reader)
{
    return reader->size - reader->at;
}

/* Returns NULL when fewer than `size` bytes are left. */
static inline const uint8_t *reader_take(struct reader *reader, size_t size)
{
    if (size > reader_left(reader)) {
        reader->at = reader->size;
        reader->overrun = true;
        return NULL;
    }
    reader->at += size;
    return reader->bytes + reader->at - size;
}

static inline uint32_t reader_uint(struct reader *reader, unsigned size)
{
    const uint8_t *bytes = reader_take(reader, size);
    uint32_t value = 0;
    for (unsigned i = 0; bytes && i < size; i++)
        value |= (uint32_t)bytes[i] << 8 * i;
    return value;
}

/* The next `size` bytes as a reader of their own, which is empty if they are not there. */
static inline struct reader reader_part(struct reader *reader, size_t size)
{
    const uint8_t *bytes = reader_take(reader, size);
    return (struct reader){bytes, bytes ? size : 0};
}

/* NULL unless the field holds a NUL. */
static inline const char *reader_name(struct reader *reader, size_t size)
{
    const char *name = (const char *)reader_take(reader, size);
    return name && memchr(name, '\0', size) ? name : NULL;
}
