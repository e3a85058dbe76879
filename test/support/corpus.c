#include "support/corpus.h"

#include "isa_loader/cisa_bundle.h"
#include "support/test.h"
#include "util/file.h"
#include "util/intel_files.h"

#include <stdlib.h>

static struct isa_program *programs[64];
static unsigned program_count;

static void add_if_new(const uint8_t *bytes, size_t size)
{
    for (unsigned i = 0; i < program_count; i++)
        if (programs[i]->size == size && !memcmp(programs[i]->bytes, bytes, size))
            return;
    struct error error;
    assert_true(program_count < ARRAY_SIZE(programs));
    if (!(programs[program_count++] = isa_program_load(bytes, size, &error)))
        fail_msg("%s", error.text);
}

const char *corpus_library(void)
{
    static char path[PATH_MAX];
    struct error error;
    if (!intel_find_libmfx(path, &error)) {
        print_message("# %s\n", error.text);
        skip();
    }
    return path;
}

void corpus_require(void)
{
    corpus_library();
}

static void load(void)
{
    struct file library;
    assert_true(file_load(corpus_library(), SIZE_MAX, &library, &(struct error){0}));
    for (size_t offset = 0, length; cisa_find(library.bytes, library.size, &offset, &length);
         offset += length)
        add_if_new(library.bytes + offset, length);
    file_release(&library);
    assert_int_not_equal(program_count, 0);
}

const struct isa_program *corpus_at(unsigned index)
{
    if (!program_count)
        load();
    return index < program_count ? programs[index] : NULL;
}

const struct isa_program *corpus_find(const char *name, const struct gen_info *gen)
{
    const struct isa_program *program;
    for (unsigned i = 0; (program = corpus_at(i)); i++) {
        const struct isa_kernel *kernel = isa_program_find_kernel(program, name);
        if (kernel && isa_kernel_code(kernel, gen))
            break;
    }
    return program;
}
