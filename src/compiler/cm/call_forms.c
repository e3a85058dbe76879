/* This reads only our own headers, and relies on their conventions: a template parameter has a reserved name,
 * and a comma lies between parameters unless it is in brackets. */
#include "compiler/cm/call_forms.h"

#include "util/text.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \n"
#define TEMPLATE "template <"

struct parameter {
    const char *type, *name; /* the type ends with what parts it from the name */
    const char *fallback;    /* " = VALUE", or empty */
};

struct parameters {
    struct parameter items[16];
    size_t count;
    const char *end; /* after the closing bracket */
};

static bool is_in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static struct parameter parse_parameter(const char *text)
{
    const char *end = strstr(text, " = ") ? strstr(text, " = ") : text + strlen(text), *name = end;
    while (name > text && is_in_name(name[-1]))
        name--;
    return (struct parameter){new_text("%.*s", (int)(name - text), text),
                              new_text("%.*s", (int)(end - name), name), end};
}

/* `at` follows the opening bracket. */
static struct parameters parse_list(const char *at)
{
    struct parameters list = {0};
    do {
        const char *start = at += strspn(at, BLANKS);
        for (int depth = 0; *at && (depth || !strchr(",)>", *at)); at++)
            depth += (*at == '(' || *at == '<') - (*at == ')' || *at == '>');
        if (at > start)
            list.items[list.count++] = parse_parameter(new_text("%.*s", (int)(at - start), start));
    } while (*at++ == ',' && list.count < ARRAY_SIZE(list.items));
    list.end = at;
    return list;
}

static struct parameters template_parameters(const char *headers, const char *name)
{
    for (const char *at = name; at > headers && !strchr(";{}", *at); at--)
        if (starts_with(at, TEMPLATE))
            return parse_list(at + strlen(TEMPLATE));
    return (struct parameters){0};
}

static bool is_deduced(const struct parameter *parameter, const struct parameters *arguments)
{
    for (size_t i = 0; i < arguments->count; i++)
        if (strstr(arguments->items[i].type, parameter->name))
            return true;
    return false;
}

/* Writes those that a call must give, and the defaults that follow them. */
static void write_template_arguments(FILE *out, const struct parameters *list,
                                     const struct parameters *arguments)
{
    size_t count = 0;
    for (; count < list->count; count++) {
        const struct parameter *next = &list->items[count];
        if (*next->name != '_' || (!count && *next->fallback) || is_deduced(next, arguments))
            break;
        fprintf(out, "%s%s%s", count ? ", " : "<", next->name + 1, next->fallback);
    }
    if (count)
        fputc('>', out);
}

static void write_argument(FILE *out, const struct parameter *argument)
{
    const char *type = argument->type;
    bool takes_any_type = starts_with(type, "_") || starts_with(type, "const _");
    for (const char *at = type; !takes_any_type && *at; at++)
        if (*at != '_' || (at > type && is_in_name(at[-1])))
            fputc(*at, out);
    fprintf(out, "%s%s%s", argument->name, strstr(type, "...") ? "..." : "", argument->fallback);
}

static const char *format_call(const char *name, const struct parameters *template,
                               const struct parameters *arguments)
{
    struct bytes form;
    FILE *out = begin_stream(&form);
    fputs(name, out);
    write_template_arguments(out, template, arguments);
    fputc('(', out);
    for (size_t i = 0; i < arguments->count; i++) {
        fputs(i ? ", " : "", out);
        write_argument(out, &arguments->items[i]);
    }
    fputc(')', out);
    end_stream(out);
    return (const char *)form.data;
}

/* Members of vectors and matrices lie in the namespace __cm, and no other function that a kernel calls by
 * name. */
static bool is_in_own_namespace(const char *headers, const char *place)
{
    bool is_own = false;
    int depth = 0;
    for (const char *at = headers; at < place; at++) {
        is_own |= starts_with(at, "\nnamespace __cm");
        depth += (*at == '{') - (*at == '}');
        is_own &= *at != '}' || depth > 0;
    }
    return is_own;
}

struct words call_forms(const char *name, bool is_member, const char *headers)
{
    struct words forms = {0};
    const char *opening = new_text("%s(", name);
    for (const char *at = headers; *at && (at = strstr(at + 1, opening));) {
        const struct parameters arguments = parse_list(at + strlen(opening));
        const char *next = arguments.end + strspn(arguments.end, BLANKS);
        bool is_definition = !is_in_name(at[-1]) && (*next == '{' || starts_with(next, "const"));
        bool only_forwards = arguments.count == 1 && strstr(arguments.items[0].type, "...");
        if (!is_definition || only_forwards || is_in_own_namespace(headers, at) != is_member)
            continue;
        const struct parameters template = template_parameters(headers, at);
        const char *form = format_call(name, &template, &arguments);
        if (!words_have(&forms, form))
            words_add(&forms, form);
    }
    return forms;
}
