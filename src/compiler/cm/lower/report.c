/* Messages, at the line of the user's source that an instruction came from. */
#include "compiler/cm/lower/private.h"

#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ERRORS = 20 };

static char *location_text(LLVMMetadataRef location)
{
    unsigned length;
    const char *file = LLVMDIFileGetFilename(LLVMDIScopeGetFile(LLVMDILocationGetScope(location)), &length);
    return format_text("%.*s:%u:%u", (int)length, file, LLVMDILocationGetLine(location),
                       LLVMDILocationGetColumn(location));
}

static LLVMMetadataRef location_of(LLVMValueRef place)
{
    LLVMMetadataRef location = place && LLVMIsAInstruction(place) ? LLVMInstructionGetDebugLoc(place) : NULL;
    /* An instruction that stands for several has the line 0. */
    while (location && !LLVMDILocationGetLine(location))
        location = LLVMDILocationGetInlinedAt(location);
    return location;
}

char *place_text(const struct lowering *lowering, LLVMValueRef place)
{
    LLVMMetadataRef location = location_of(place);
    if (location)
        return location_text(location);
    if (place && LLVMIsAInstruction(place))
        place = LLVMGetBasicBlockParent(LLVMGetInstructionParent(place));
    unsigned length, line = place ? LLVMGetDebugLocLine(place) : 0;
    if (!line)
        return format_text("%s", lowering->job->source_name);
    const char *file = LLVMGetDebugLocFilename(place, &length);
    return format_text("%.*s:%u", (int)length, file, line);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void report(struct lowering *lowering, LLVMValueRef place, const char *severity, const char *format,
                   va_list arguments)
{
    char text[1024];
    vsnprintf(text, sizeof text, format, arguments);
    char *where = place_text(lowering, place), *line = format_text("%s: %s: %s\n", where, severity, text);
    free(where);

    /* A function that is inlined many times would repeat its message. */
    char **known = (char **)tsearch(line, &lowering->reported, compare_texts);
    if (known && *known != line) {
        free(line);
        return;
    }
    fputs(line, lowering->job->log);
    for (LLVMMetadataRef call = location_of(place); call && (call = LLVMDILocationGetInlinedAt(call));) {
        where = location_text(call);
        fprintf(lowering->job->log, "%s: note: called from here\n", where);
        free(where);
    }
}

void report_error(struct lowering *lowering, LLVMValueRef place, const char *format, ...)
{
    if (lowering->error_count++ >= MAX_ERRORS)
        return;
    va_list arguments;
    va_start(arguments, format);
    report(lowering, place, "error", format, arguments);
    va_end(arguments);
}

void report_warning(struct lowering *lowering, LLVMValueRef place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(lowering, place, "warning", format, arguments);
    va_end(arguments);
}
