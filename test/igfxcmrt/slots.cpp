/* The lists from which the stand-in makes its vtables, against Intel's header, which this file is built with.
 * A row compiles only if Intel's class has a method of that name with exactly those parameters. */
#include <cm_rt.h>

#ifdef CM_RT_H
#error "this is not Intel's cm_rt.h"
#endif

#include "igfxcmrt/slots.h"

extern "C" {
#include "support/shell.h"
#include "support/test.h"
}

using namespace igfxcmrt;

template <class Class, class... Parameters> using method = INT (Class::*)(passed_as<Parameters>...);

/* A pointer to a virtual method begins with the byte offset of its slot, to which x86 adds 1. */
template <class Method> static size_t slot_of(Method pointer)
{
    size_t offset;
    memcpy(&offset, &pointer, sizeof offset);
    return offset / sizeof(void *);
}

static void check(const char *name, size_t ours, size_t intels)
{
    if (ours != intels)
        fail_msg("%s has slot %zu, but slot %zu in Intel's header", name, ours, intels);
}

static void every_row_is_in_intels_slot(void **)
{
#define ROW(name, ...) check(#name, row++, slot_of<method<Self __VA_OPT__(, ) __VA_ARGS__>>(&Self::name));
#define CLASS(Class)                         \
    {                                        \
        using Self [[maybe_unused]] = Class; \
        [[maybe_unused]] size_t row = 0;     \
        SLOTS_##Class(ROW, ROW)              \
    }
    CLASSES(CLASS)
#undef CLASS
#undef ROW
}

static void no_method_is_left_out(void **)
{
    unsigned rows = 0;
#define ROW(...) rows++;
#define CLASS(Class) SLOTS_##Class(ROW, ROW)
    CLASSES(CLASS)
    assert_int_equal(rows, strtol(shell("cat '" INTEL_INCLUDE "'/*.h | grep -c 'API virtual'"), nullptr, 10));
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_is_in_intels_slot),
        cmocka_unit_test(no_method_is_left_out),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
