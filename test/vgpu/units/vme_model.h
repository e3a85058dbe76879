/* What the VME unit should reply, in plain C that shares nothing with it, and random messages to ask it
 * about. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MODEL_REFERENCES = 4, MODEL_PAYLOAD_REGS = 10, MODEL_REPLY_REGS = 11 };
enum model_type { MODEL_SIC = 1, MODEL_IME, MODEL_FBR };

/* Linear pictures of one size. The references are in the order of their bindings. */
struct model_scene {
    int width, height, pitch;
    const uint8_t *source, *chroma, *references[MODEL_REFERENCES];
};

struct model_message {
    uint32_t sfid, descriptor; /* with binding 0 */
    uint32_t m[MODEL_PAYLOAD_REGS][8];
};

/* Returns the length of the reply in bytes. */
unsigned model_reply(const struct model_scene *scene, const struct model_message *message,
                     uint32_t w[MODEL_REPLY_REGS][8]);

/* A valid message. The lowest two bits of `streams` ask IME for stream-out and stream-in. */
struct model_message model_random_message(const struct model_scene *scene, enum model_type type,
                                          unsigned streams, uint64_t seed);

/* A picture of one of several kinds, which `kind` chooses. With the same kind, other offsets move it. */
void model_paint(uint8_t *pixels, int pitch, int rows, unsigned kind, int x_offset, int y_offset);

/* Fails the test at the first dword that differs. */
void model_assert_reply(const struct model_scene *scene, const struct model_message *message,
                        const void *reply, uint64_t seed);
