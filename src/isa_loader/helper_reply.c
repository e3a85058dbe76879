/* A reply is a header, and then the parts in order. Both ends link this file. */
#include "isa_loader/helper.h"

#include <stdlib.h>
#include <string.h>

struct header {
    uint32_t status, is_final;
    uint64_t sizes[HELPER_PARTS];
};

bool helper_pack(const struct helper_answer *answer, struct bytes *reply)
{
    struct header header = {.status = answer->status, .is_final = answer->is_final};
    size_t size = sizeof header;
    for (int i = 0; i < HELPER_PARTS; i++)
        size += header.sizes[i] = answer->parts[i].size;
    *reply = (struct bytes){malloc(size), size};
    uint8_t *at = reply->data ? mempcpy(reply->data, &header, sizeof header) : NULL;
    for (int i = 0; at && i < HELPER_PARTS; i++)
        if (answer->parts[i].size)
            at = mempcpy(at, answer->parts[i].data, answer->parts[i].size);
    return at;
}

bool helper_unpack(struct bytes reply, struct helper_answer *answer)
{
    struct header header;
    *answer = (struct helper_answer){0};
    if (reply.size < sizeof header)
        return false;
    memcpy(&header, reply.data, sizeof header);
    size_t at = sizeof header;
    for (int i = 0; i < HELPER_PARTS; i++) {
        if (header.sizes[i] > reply.size - at)
            return false;
        answer->parts[i] = (struct bytes){reply.data + at, header.sizes[i]};
        at += header.sizes[i];
    }
    answer->status = (enum isa_build_status)header.status;
    answer->is_final = header.is_final;
    return at == reply.size;
}
