/* Delivers the output of kernels' printf() to the application. Kernels append records to a print buffer
 * (task/print_buffer.h): CM kernels to one that the device has, and OpenCL kernels to one for each
 * program. The text stays there until cm_device_flush_print(). */
#pragma once

struct device;
struct program;

/* Call when a kernel of the program is enqueued. A program that can print joins the device's list, and is
 * retained until the next flush, because its records point to format strings in its own memory. */
void print_list_program(struct program *program);

/* Releases the print buffers of a device that is being destroyed, with any text that was never flushed. */
void print_discard(struct device *device);
