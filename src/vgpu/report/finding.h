/* How the checker reports a mistake. It says what happened in the hardware's terms, and goes on. This folder
 * puts that in the user's terms, counts repeats, applies suppressions, and fails the task at its end. */
#pragma once

#include "vgpu/engine.h"

/* The names are those of suppression files and of JSON reports. A kind that only warns fails nothing. */
#define FINDING_KINDS(K)                                                                      \
    /* constant, name, only warns */                                                          \
    K(OUT_OF_BOUNDS, "out-of-bounds", false)                                                  \
    K(BLOCK_OVERRUN, "block-overrun", true) /* a block read starts inside and ends outside */ \
    K(UNWRITTEN, "unwritten", false)                                                          \
    K(ZEROS, "zeros", true) /* a kernel relies on those of a new buffer */                    \
    K(RACE, "race", false)                                                                    \
    K(BARRIER, "barrier", false)                                                              \
    K(DIVISION, "division", false)                                                            \
    K(IMAGE, "image", false)                                                                  \
    K(REGION, "region", false)                                                                \
    K(BLOCK_SHAPE, "block-shape", false)

#define FINDING_CONSTANT(NAME, ...) FINDING_##NAME,
enum finding_kind { FINDING_KINDS(FINDING_CONSTANT) FINDING_KIND_COUNT };

enum { FINDING_ALL_LANES = -1 };

/* A thread at an instruction. */
struct finding_party {
    uint32_t dispatch;  /* the `number` of the present dispatch, or of an earlier one of its batch */
    const uint32_t *r0; /* the eight dwords with which its group started; NULL for nobody */
    uint32_t thread;    /* within the group */
    int32_t lane;       /* among the thread's 32, and so with the instruction's first lane added */
    uint32_t instruction;
};

/* Where in memory. */
struct finding_place {
    enum {
        FINDING_NOWHERE,
        FINDING_IN_BUFFER, /* "offset 4 of argument in"; `binding` may be UNIT_BINDING_LOCAL */
        FINDING_IN_IMAGE,  /* "byte 4 of row 2 of argument in" */
        FINDING_IN_WHOLE,  /* "argument in" */
    } kind;
    uint32_t binding;
    const char *name; /* if not NULL, it is said in place of the binding's: "private memory" */
    int64_t offset;
    uint32_t row;
};

struct finding {
    enum finding_kind kind;
    struct finding_party by;
    struct finding_party other; /* of a race, or whatever else tells the cause */
    struct finding_place place;
};

/* Whether each lane of the dispatch is known to be an OpenCL work item. */
bool report_lanes_are_work_items(const struct vgpu_dispatch *dispatch);

/* Counts one occurrence: call it once for each lane that makes the mistake, or once for a whole thread.
 * Findings of one kind, with the same source lines and the same argument, are one report.
 *
 * The text is formatted only for the first of those, so a repeat is cheap. In it, {place} and {other} stand
 * for those members of the finding. {site} is only the source line of `other`. `by` is named in front of it.
 */
void report_finding(const struct vgpu_dispatch *dispatch, const struct finding *finding, const char *format,
                    ...) PRINTF_LIKE(3);
