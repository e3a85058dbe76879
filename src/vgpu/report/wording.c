/* Makes the record of a finding: its message, the same facts as fields, and the key by which repeats are
 * known, even those in other processes. */
#include "vgpu/report/wording.h"

#include "util/text.h"
#include "vgpu/report/record.h"

#include <inttypes.h>
#include <stdlib.h>

#define ROW_OF_KIND(NAME, name, only_warns) {name, only_warns},

static const struct {
    const char *name;
    bool only_warns;
} kinds[] = {FINDING_KINDS(ROW_OF_KIND)};

struct wording {
    const struct finding *finding;
    const struct launch *launch, *other_launch;
    const char *memory; /* "argument in"; "" for no place */
};

static void put_place(FILE *stream, const struct wording *wording)
{
    const struct finding_place *place = &wording->finding->place;
    if (place->kind == FINDING_IN_IMAGE)
        fprintf(stream, "byte %" PRId64 " of row %u of ", place->offset, place->row);
    if (place->kind == FINDING_IN_BUFFER)
        fprintf(stream, "offset %" PRId64 " of ", place->offset);
    fputs(wording->memory, stream);
}

static void put_site(FILE *stream, const struct launch *launch, const struct finding_party *party,
                     bool with_kernel)
{
    char site[LAUNCH_SITE_BYTES];
    if (with_kernel)
        fprintf(stream, "kernel %s, ", launch->kernel);
    fputs(launch_name_site(launch, party, site), stream);
}

static void put_instruction(FILE *stream, const struct launch *launch, uint32_t instruction)
{
    const struct source_line *line = kernel_names_line(launch->names, instruction);
    if (line)
        fprintf(stream, "%.190s:%u", line->file, line->line);
    else
        fprintf(stream, "instruction 0x%x", instruction);
}

static void put_message(FILE *stream, const struct wording *wording, const char *text)
{
    static const char place[] = "{place}", other[] = "{other}", site[] = "{site}";
    put_site(stream, wording->launch, &wording->finding->by, true);
    fputs(": ", stream);
    while (*text) {
        if (starts_with(text, place)) {
            put_place(stream, wording);
            text += strlen(place);
        } else if (starts_with(text, other) && wording->other_launch) {
            put_site(stream, wording->other_launch, &wording->finding->other,
                     wording->other_launch != wording->launch);
            text += strlen(other);
        } else if (starts_with(text, site) && wording->other_launch) {
            put_instruction(stream, wording->other_launch, wording->finding->other.instruction);
            text += strlen(site);
        } else {
            fputc(*text++, stream);
        }
    }
}

/* A compiler makes several instructions of one line, so the line counts where it is known. */
static void write_site_key(const struct launch *launch, uint32_t instruction, struct error *key)
{
    const struct source_line *line = kernel_names_line(launch->names, instruction);
    if (line)
        error_set(key, "%u %s %s", line->line, launch->kernel, line->file);
    else
        error_set(key, "0x%x %s", instruction, launch->kernel);
}

/* A race is the same whichever party comes second. */
static void put_key(FILE *stream, const struct wording *wording, const char *text)
{
    struct error by, other = {""};
    write_site_key(wording->launch, wording->finding->by.instruction, &by);
    if (wording->other_launch)
        write_site_key(wording->other_launch, wording->finding->other.instruction, &other);
    bool is_in_order = strcmp(by.text, other.text) < 0;
    fprintf(stream, "%s|%s|%s|%s", kinds[wording->finding->kind].name, wording->memory,
            is_in_order ? by.text : other.text, is_in_order ? other.text : by.text);
}

static bool set_written(cJSON *record, const char *key,
                        void (*put)(FILE *, const struct wording *, const char *),
                        const struct wording *wording, const char *text)
{
    char *written = NULL;
    size_t size;
    FILE *stream = open_memstream(&written, &size);
    if (!stream)
        return false;
    put(stream, wording, text);
    if (!fclose(stream) && written)
        record_set_text(record, key, written);
    free(written);
    return *record_text(record, key);
}

static void record_place(cJSON *record, const struct finding_place *place, const char *memory)
{
    static const char argument[] = "argument ";
    if (*memory)
        record_set_text(record, "memory", memory);
    if (starts_with(memory, argument))
        record_set_text(record, "argument", memory + strlen(argument));
    if (place->kind == FINDING_IN_BUFFER || place->kind == FINDING_IN_IMAGE)
        record_set_number(record, "offset", (double)place->offset);
    if (place->kind == FINDING_IN_IMAGE)
        record_set_number(record, "row", place->row);
}

cJSON *wording_of_finding(const struct vgpu_dispatch *dispatch, struct launch *launches,
                          const struct finding *finding, const char *text)
{
    const struct finding_place *place = &finding->place;
    char name[LAUNCH_MEMORY_BYTES];
    struct launch *launch = &launches[finding->by.dispatch];
    struct launch *other = finding->other.r0 ? &launches[finding->other.dispatch] : NULL;
    const struct wording wording = {finding, launch, other,
                                    place->name   ? place->name
                                    : place->kind ? launch_name_memory(dispatch, place->binding, name)
                                                  : ""};
    cJSON *record = cJSON_CreateObject();
    record_set_text(record, "type", kinds[finding->kind].only_warns ? RECORD_WARNING : RECORD_FINDING);
    record_set_text(record, "kind", kinds[finding->kind].name);
    if (!set_written(record, "message", put_message, &wording, text) ||
        !set_written(record, "key", put_key, &wording, text)) {
        cJSON_Delete(record);
        return NULL;
    }
    launch_record_site(launch, &finding->by, record);
    record_place(record, place, wording.memory);
    if (other)
        launch_record_site(other, &finding->other, cJSON_AddObjectToObject(record, "other"));
    return record;
}
