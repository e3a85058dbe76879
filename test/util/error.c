#include "util/error.h"
#include "support/test.h"

static void context_goes_before_the_cause(void **state)
{
    struct error error;
    assert_false(error_set(&error, "offset %d", 7));
    assert_false(error_wrap(&error, "kernel %s", "100%s"));
    assert_string_equal(error.text, "kernel 100%s: offset 7");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(context_goes_before_the_cause)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
