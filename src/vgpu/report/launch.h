/* A dispatch in the user's terms: which kernel it is, and which work item or CM thread a hardware thread's
 * lane stands for. It holds copies, so it stays valid when the dispatch has ended. */
#pragma once

#include "util/source_files.h"
#include "vgpu/report/finding.h"
#include "vgpu/report/kernel_names.h"
#include "vgpu/vgpu.h"

#include <cjson/cJSON.h>

enum { LAUNCH_WHO_BYTES = 160, LAUNCH_SITE_BYTES = 400, LAUNCH_MEMORY_BYTES = VGPU_BINDING_NAME_BYTES + 16 };

struct launch {
    struct kernel_names *names; /* or NULL */
    char kernel[VGPU_KERNEL_NAME_BYTES];
    unsigned ver;
    bool has_groups; /* GPGPU threads, and not media threads */
    struct source_files files;

    uint32_t simd_size;       /* 0 unless lanes are known to be work items */
    uint16_t (*local_ids)[3]; /* by thread and lane; NULL if the kernel is not told its group's shape */
    uint32_t item_count;      /* in a group */
    uint32_t group_size[3], offset[3];
};

/* Takes a reference to `names`. `address` is that of the code, which stands in for a name. */
void launch_init(struct launch *launch, struct kernel_names *names, uint64_t address, unsigned ver,
                 bool has_groups);
/* Learns the work items from the dispatch's payload. Without this, only hardware threads are named. */
void launch_find_work_items(struct launch *launch, const struct vgpu_dispatch *dispatch);
void launch_finish(struct launch *launch);

/* A GPGPU thread's group, or a media thread's x, y and colour. */
void launch_position(const struct launch *launch, const uint32_t r0[8], uint64_t position[3]);
/* False if it is not known. */
bool launch_global_id(const struct launch *launch, const uint32_t r0[8], uint32_t thread, uint32_t lane,
                      uint64_t id[3]);

/* These return the text that they write.
 *
 * "work item (7, 0, 0)", "thread (1, 2)" or "thread 3 of group (0, 0, 0)". */
const char *launch_name_party(const struct launch *launch, const struct finding_party *party,
                              char text[static LAUNCH_WHO_BYTES]);
/* The same, and then ", instruction at 0x40 (a.cl:3)". */
const char *launch_name_site(const struct launch *launch, const struct finding_party *party,
                             char text[static LAUNCH_SITE_BYTES]);
/* "argument in", "binding 3" or "local memory". */
const char *launch_name_memory(const struct vgpu_dispatch *dispatch, unsigned binding,
                               char text[static LAUNCH_MEMORY_BYTES]);

/* Adds the kernel, the party and its source line to a record (record.h). */
void launch_record_site(struct launch *launch, const struct finding_party *party, cJSON *record);
