/* Turns string literals into values, and checks printf's format against its arguments. */
#include "compiler/cm/lower/operations.h"

#include <string.h>

/* A text takes this much of the print buffer, with the 0 that ends it. */
enum { TEXT_BYTES = 128 };
/* How deeply choices between strings may nest. It also ends the search where a loop carries a string round.
 */
enum { MAX_CHOICE_DEPTH = 8 };

#define DIGITS "0123456789"

enum argument_class { INTEGER, REAL, STRING };

static const char *const class_names[] = {
    [INTEGER] = "an integer", [REAL] = "a floating-point number", [STRING] = "a string"};

/* A call of "@check_format", whose argument 0 is the format. */
struct format_check {
    struct lowering *lowering;
    LLVMValueRef call;
    unsigned next, count;
};

/* As constant_text(), for a pointer that may lie inside the string. */
static const char *literal_text(LLVMValueRef pointer)
{
    const char *text = constant_text(pointer);
    long long skipped = 0;
    if (text && opcode_of(pointer) == LLVMGetElementPtr)
        is_constant_int(LLVMGetOperand(pointer, (unsigned)LLVMGetNumOperands(pointer) - 1), &skipped);
    return text && (size_t)skipped <= strlen(text) ? text + skipped : NULL;
}

static LLVMValueRef padded_text(const char *text)
{
    int32_t dwords[TEXT_BYTES / 4] = {0};
    memcpy(dwords, text, strnlen(text, TEXT_BYTES - 1));
    LLVMValueRef elements[ARRAY_SIZE(dwords)];
    for (size_t i = 0; i < ARRAY_SIZE(dwords); i++)
        elements[i] = int32(dwords[i]);
    return LLVMConstVector(elements, ARRAY_SIZE(elements));
}

/* Makes the same choice between the texts' bytes as `pointer` makes between their addresses. What is no
 * literal, or is too long, has been reported with its format. */
static LLVMValueRef build_text(LLVMBuilderRef builder, LLVMValueRef pointer, unsigned depth)
{
    if (opcode_of(pointer) == LLVMSelect && depth < MAX_CHOICE_DEPTH) {
        LLVMValueRef if_true = build_text(builder, LLVMGetOperand(pointer, 1), depth + 1);
        LLVMValueRef if_false = build_text(builder, LLVMGetOperand(pointer, 2), depth + 1);
        if (LLVMIsAInstruction(pointer))
            LLVMPositionBuilderBefore(builder, pointer);
        return LLVMBuildSelect(builder, LLVMGetOperand(pointer, 0), if_true, if_false, "");
    }
    if (opcode_of(pointer) == LLVMPHI && depth < MAX_CHOICE_DEPTH) {
        LLVMPositionBuilderBefore(builder, pointer);
        LLVMValueRef phi = LLVMBuildPhi(builder, LLVMTypeOf(padded_text("")), "");
        for (unsigned i = 0; i < LLVMCountIncoming(pointer); i++) {
            LLVMValueRef text = build_text(builder, LLVMGetOperand(pointer, i), depth + 1);
            LLVMBasicBlockRef from = LLVMGetIncomingBlock(pointer, i);
            LLVMAddIncoming(phi, &text, &from, 1);
        }
        return phi;
    }
    const char *text = literal_text(pointer);
    return padded_text(text ? text : "");
}

LLVMValueRef lower_text(struct references *references, LLVMValueRef call)
{
    return build_text(references->lowering->builder, builtin_argument(call, 0), 0);
}

/* Calls `check`, if there is one, with each literal that the pointer may stand for. */
static void check_texts(const struct format_check *format, LLVMValueRef pointer, unsigned depth,
                        void (*check)(struct format_check format, const char *text))
{
    const char *text = literal_text(pointer);
    bool is_select = opcode_of(pointer) == LLVMSelect;
    if ((is_select || opcode_of(pointer) == LLVMPHI) && depth < MAX_CHOICE_DEPTH) {
        /* A select's first operand is its condition. */
        for (int i = is_select; i < LLVMGetNumOperands(pointer); i++)
            check_texts(format, LLVMGetOperand(pointer, (unsigned)i), depth + 1, check);
    } else if (!text) {
        report_error(format->lowering, format->call,
                     "printf: a string must be a literal, or be chosen among literals with ?:, if or switch");
    } else if (strlen(text) >= TEXT_BYTES) {
        report_error(format->lowering, format->call, "printf: a string has %zu bytes, and the limit is %d",
                     strlen(text), TEXT_BYTES - 1);
    } else if (check) {
        check(*format, text);
    }
}

/* Takes the next argument, for the conversion of `length` characters at `start`. */
static bool take_argument(struct format_check *format, const char *start, int length,
                          enum argument_class wanted, bool wants_64_bits)
{
    struct lowering *lowering = format->lowering;
    if (format->next == format->count) {
        report_error(lowering, format->call, "printf: there is no argument for %.*s", length, start);
        return false;
    }
    LLVMValueRef argument = builtin_argument(format->call, format->next++);
    LLVMTypeRef type = LLVMTypeOf(argument);
    enum argument_class given = is_pointer(type) ? STRING : is_integer(type) ? INTEGER : REAL;
    if (given != wanted)
        report_error(lowering, format->call, "printf: %.*s takes %s, but argument %u is %s", length, start,
                     class_names[wanted], format->next, class_names[given]);
    else if (given == STRING)
        check_texts(format, argument, 0, NULL);
    else if (given == INTEGER && wants_64_bits != (bytes_of(lowering, type) == 8))
        report_warning(lowering, format->call, "printf: %.*s takes %d bits, but argument %u has %u", length,
                       start, wants_64_bits ? 64 : 32, format->next, 8 * bytes_of(lowering, type));
    return true;
}

/* Passes a width or a precision, and counts it if it comes from an argument. */
static const char *skip_number(const char *at, unsigned *stars)
{
    *stars += *at == '*';
    return *at == '*' ? at + 1 : at + strspn(at, DIGITS);
}

/* `start` is at a percent sign. Returns what follows the conversion, or NULL if checking cannot go on. */
static const char *check_conversion(struct format_check *format, const char *start)
{
    unsigned stars = 0;
    const char *at = skip_number(start + 1 + strspn(start + 1, "-+ #0"), &stars);
    if (*at == '.')
        at = skip_number(at + 1, &stars);
    bool is_long = strspn(at, "ljzt") > 0;
    at += is_long ? strspn(at, "ljzt") : MIN(strspn(at, "h"), 2);

    char letter = *at;
    int length = (int)(at - start) + (letter > ' ');
    if (!letter || !strchr("diouxXcsfFeEgGaA", letter)) {
        report_error(format->lowering, format->call, "printf has no conversion %.*s", length, start);
        return NULL;
    }
    for (; stars; stars--)
        if (!take_argument(format, start, length, INTEGER, false))
            return NULL;
    enum argument_class wanted = letter == 's' ? STRING : strchr("diouxXc", letter) ? INTEGER : REAL;
    return take_argument(format, start, length, wanted, is_long) ? at + 1 : NULL;
}

static void check_format(struct format_check format, const char *text)
{
    while ((text = strchr(text, '%')))
        if (!(text = text[1] == '%' ? text + 2 : check_conversion(&format, text)))
            return;
    /* The host would take such an argument for the start of the next record. */
    if (format.next < format.count)
        report_error(format.lowering, format.call, "printf: the format has no conversion for argument %u",
                     format.next + 1);
}

LLVMValueRef lower_check_format(struct references *references, LLVMValueRef call)
{
    const struct format_check format = {references->lowering, call, .next = 1,
                                        .count = LLVMGetNumArgOperands(call) - 1};
    check_texts(&format, builtin_argument(call, 0), 0, check_format);
    return NULL;
}
