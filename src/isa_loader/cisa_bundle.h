/* The CISA files that libcmrt's CM compiler writes: for each platform a whole container, followed by notes.
 *
 * One container could list a binary for each platform. But Intel's runtime refuses a container that has any
 * binary for another GPU (media-driver, CmProgramRT::Initialize()), and a kernel's inputs and local memory
 * can differ between platforms. That runtime reads the first container, and ignores what follows.
 *
 * The notes hold what a container has no room for. Numbers are little-endian, and texts end with a NUL.
 *
 *     "CMRT"
 *     u32   the size of the rest
 *     u8    1 if no container follows
 *     for each kernel:
 *         u32   the size of the rest, so that fields can be added
 *         u32   the bytes of scratch memory that a thread needs
 *         for each argument: its name, its type
 *         u32   the number of rows in the line table
 *         for each row: u32 offset in the code, u32 line, the file's name (empty if it is the last row's) */
#pragma once

#include "isa_loader/cisa.h"

#define CISA_NOTES_MAGIC "CMRT"

/* Describes the kernels in `program->bytes`, which may also be a plain container. */
bool cisa_load(struct isa_program *program, struct error *error);

/* Finds the next program in arbitrary bytes, at `*offset` or after it. Only its headers are checked. */
bool cisa_find(const uint8_t *bytes, size_t size, size_t *offset, size_t *length);
