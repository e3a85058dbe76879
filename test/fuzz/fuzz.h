/* What a fuzz target defines. scripts/fuzz runs it under libFuzzer; the tests replay it without. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A broken invariant calls abort(). Returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Hands over sound inputs to start from. */
void fuzz_seeds(void (*add)(const void *data, size_t size));
