/* The headers say what is wrong wherever C++ lets them, with a static_assert. The rows here are for mistakes
 * at which clang gives up earlier. */
#include "compiler/cm/explanations.h"

#include "compiler/cm/memory.h"
#include "compiler/cm/type_names.h"
#include "util/text.h"

#include <fnmatch.h>
#include <string.h>

#define VALUE "'?(const )@(vector|matrix)<*>'"
#define REFERENCE "'?(const )@(vector|matrix)_ref<*>'"
#define OBJECT "'?(const )@(vector|matrix)?(_ref)<*>'"

/* The first pattern that matches counts. A text that begins with a colon is added to clang's. */
static const struct {
    const char *pattern, *text;
} explanations[] = {
    {"impossible constraint in asm*", "inline assembly is not implemented"},
    {"calling a protected constructor of class " REFERENCE,
     "a reference must be initialized with the elements that it refers to"},
    {"no matching constructor for initialization of " VALUE,
     ": it takes a scalar, an array, an object with as many elements, or one value for each element"},
    {"no viable conversion from " OBJECT " to " VALUE, ": the numbers of elements differ"},
    {"no viable conversion from " OBJECT " to " REFERENCE,
     ": a reference needs as many elements, of the same type"},
    {"@(assigning to '*' from incompatible type " OBJECT "|no viable conversion from " OBJECT
     " to '@(bool|char|short|int|float|half|uchar|ushort|uint)'*)",
     ": take one element, as in v(0), or reduce them, as with cm_sum"},
    {"no matching function for call to object of type '?(const )vector?(_ref)<*",
     ": an element takes one integer index, as in v(i)"},
    {"no matching function for call to object of type '?(const )matrix?(_ref)<*",
     ": an element takes a row and a column, as in m(i, j)"},
    {"@(conditional expression is ambiguous;|incompatible operand types)*" OBJECT "*",
     ": convert both sides of ?: to one type"},
    {"candidate template ignored: could not match '@(vector|matrix)' against '@(vector|matrix)_ref'",
     ": for a named reference r, pass r.select_all(), or give the template's arguments"},
};

static bool matches(const char *text, const char *pattern)
{
    return !fnmatch(pattern, text, FNM_EXTMATCH);
}

/* clang writes: static_assert failed due to requirement '...' "MESSAGE" */
static const char *message_of_assertion(const char *text)
{
    const char *open = starts_with(text, "static_assert failed") ? strstr(text, " \"") : NULL;
    if (!open)
        return NULL;
    char *plain = must_have(strdup(open + 2)), *to = plain;
    for (const char *from = plain; *from && *from != '"'; from++) {
        from += from[0] == '\\' && from[1];
        *to++ = *from;
    }
    *to = '\0';
    return plain;
}

const char *explain_library_error(const char *text)
{
    const char *asserted = message_of_assertion(text);
    if (asserted)
        return asserted;
    if (strstr(text, "is not marked volatile"))
        return "a vector or matrix cannot be volatile";
    return new_text("the types or template arguments here do not suit the library (inside it: %s)", text);
}

static const char *explain_undeclared(const char *text)
{
    const char *quoted = strchr(text, '\'') + 1;
    const char *name = new_text("%.*s", (int)strcspn(quoted, "'"), quoted);
    if (starts_with(name, "VME_"))
        return new_text("%s is not a field of IME, FBR or SIC, as they are from Gen8 on", name);
    if (matches(name, "@(abs|min|max|sqrt|pow|sin|cos)"))
        return new_text("use of undeclared identifier '%s': CM has cm_%s", name, name);
    return text;
}

const char *explain(const char *text)
{
    text = respell_types(text);
    if (starts_with(text, "use of undeclared identifier '"))
        return explain_undeclared(text);
    for (size_t i = 0; i < ARRAY_SIZE(explanations); i++) {
        const char *own = explanations[i].text;
        if (matches(text, explanations[i].pattern))
            return *own == ':' ? new_text("%s%s", text, own) : own;
    }
    return text;
}
