/* A CISA file marks code with its platform's id, which the variants of a platform share. */
#include "isa_loader/platforms.h"

#include <stdio.h>
#include <string.h>

struct isa_platforms isa_platforms_all(void)
{
    struct isa_platforms all = {{gen_find("skl")}, 1};
    const struct gen_info *gen;
    for (unsigned i = 0; (gen = gen_platform_at(i)); i++)
        if (!gen->lacks_compiler && gen != all.items[0])
            all.items[all.count++] = gen;
    return all;
}

static uint8_t id_of_code(const struct gen_info *gen)
{
    return gen->lacks_compiler ? gen->sibling_cisa_platform : gen->cisa_platform;
}

static bool add(struct isa_platforms *platforms, const struct gen_info *gen, struct error *error)
{
    for (size_t i = 0; i < platforms->count; i++)
        if (id_of_code(platforms->items[i]) == id_of_code(gen))
            return platforms->items[i] == gen ||
                   error_set(error, "one file cannot hold code for both %s and %s", platforms->items[i]->name,
                             gen->name);
    platforms->items[platforms->count++] = gen;
    return true;
}

bool isa_platforms_parse(const char *list, struct isa_platforms *platforms, struct error *error)
{
    platforms->count = 0;
    for (;; list++) {
        char name[GEN_NAMES_BYTES];
        int length = (int)strcspn(list, ",");
        snprintf(name, sizeof name, "%.*s", length, list);
        if (!gen_find(name))
            return error_set(error, "\"%s\" is not one of %s", name,
                             gen_list_names((char[GEN_NAMES_BYTES]){0}));
        if (!add(platforms, gen_find(name), error))
            return false;
        if (!*(list += length))
            return true;
    }
}

void isa_platforms_format(const struct isa_platforms *platforms, char list[static ISA_PLATFORM_LIST_BYTES])
{
    size_t length = 0;
    for (size_t i = 0; i < platforms->count; i++)
        length += (size_t)snprintf(list + length, ISA_PLATFORM_LIST_BYTES - length, "%s%s", i ? "," : "",
                                   platforms->items[i]->name);
}
