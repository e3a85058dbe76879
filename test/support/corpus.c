#include "support/corpus.h"

#include "isa_loader/cisa.h"
#include "support/test.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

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

static void load(void)
{
    int file = open(LIBMFX_PATH, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        print_message("# %s is missing: install libmfx1\n", LIBMFX_PATH);
        skip();
    }
    struct stat status;
    assert_int_equal(fstat(file, &status), 0);
    size_t size = (size_t)status.st_size;
    uint8_t *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    assert_ptr_not_equal(bytes, MAP_FAILED);
    for (size_t offset = 0, length; cisa_find(bytes, size, &offset, &length); offset += length)
        add_if_new(bytes + offset, length);
    munmap(bytes, size);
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

bool corpus_needs_vme(const struct isa_kernel *kernel)
{
    return !strncmp(kernel->name, "MeP16", 5) || !strncmp(kernel->name, "EncMB_", 6);
}
