/* Brings the text that kernels print to the caller. */
#pragma once

struct device;
struct program;

/* A kernel of the program has been enqueued. If it can print, the program is kept until the next flush. */
void print_expect(struct program *program);

/* Drops the text that was never flushed. */
void print_discard(struct device *device);
