/* CISA containers, versions 3.0 to 4.1: what Intel's CM compiler writes. */
#pragma once

#include "isa_loader/program.h"
#include "isa_loader/reader.h"

#define CISA_MAGIC "CISA"
#define CISA_VERSION(major, minor) ((major) << 8 | (minor))

/* Both take the container at the reader's position, and move past it. The second checks only its header. */
bool cisa_load_container(struct isa_program *program, struct reader *file, struct isa_variant *variant,
                         struct error *error);
bool cisa_skip_container(struct reader *file);

/* "gen9" for 5; NULL for an id that is not known. */
const char *cisa_platform_name(uint8_t id);

/* A kernel's body, as the header describes it. */
struct cisa_body {
    struct reader bytes;
    size_t inputs_at;
    bool is_stripped; /* its vISA was cut out, so that what follows its tables is not its own */
};

/* Fills in the kernel's inputs and attributes. */
bool cisa_load_body(struct isa_program *program, struct isa_kernel *kernel, const struct cisa_body *given,
                    struct error *error);
