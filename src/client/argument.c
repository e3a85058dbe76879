/* Parses the operands of `cmrt run`, such as u32:7 or buffer:96,in=FILE, creates and fills their surfaces,
 * and writes those to their files after the run. */
#include "client/argument.h"

#include "util/file.h"
#include "util/probe.h"

#include <stdlib.h>
#include <string.h>

/* These parse what follows the colon, and may write to it. */

static bool parse_hex(char *text, struct argument *argument, struct error *error)
{
    size_t length = strlen(text);
    if (!length || length % 2 || length != strspn(text, "0123456789abcdefABCDEF") ||
        length > 2 * VALUE_MAX_BYTES)
        return error_set(error, "hex takes 1 to %d pairs of hexadecimal digits", VALUE_MAX_BYTES);
    for (; *text; text += 2)
        argument->value.bytes[argument->value.size++] =
            (uint8_t)strtoul((char[]){text[0], text[1], 0}, NULL, 16);
    return true;
}

enum file_role { FILE_IN, FILE_OUT, FILE_FORWARD, FILE_BACKWARD, FILE_ROLE_COUNT };

/* Only these words end a path, so that it may hold commas. */
static char *find_file_part(char *text, enum file_role *role)
{
    static const char *const words[] = {",in=", ",out=", ",forward=", ",backward="};
    for (; (text = strchr(text, ',')); text++)
        for (*role = 0; *role < FILE_ROLE_COUNT; ++*role)
            if (!strncasecmp(text, words[*role], strlen(words[*role])))
                return text;
    return NULL;
}

/* For references, the first free place, or else the last. */
static char **place_for_path(struct argument *argument, enum file_role role)
{
    if (role == FILE_IN || role == FILE_OUT)
        return role == FILE_IN ? &argument->in : &argument->out;
    char **paths = argument->references[role - FILE_FORWARD];
    size_t count = 0;
    while (count < CM_MAX_VME_REFERENCES - 1 && paths[count])
        count++;
    return &paths[count];
}

static bool cut_off_files(char *text, struct argument *argument, struct error *error)
{
    enum file_role role, next_role = FILE_IN;
    for (char *part = find_file_part(text, &role), *next; part; part = next, role = next_role) {
        char **path = place_for_path(argument, role);
        const char *start = strchr(part, '=') + 1;
        next = find_file_part(part + 1, &next_role);
        size_t length = next ? (size_t)(next - start) : strlen(start);
        if (role >= FILE_FORWARD && (*path || !length || argument->view.unit != CM_UNIT_VME))
            return error_set(error,
                             "forward= and backward= go with vme:, up to %d times each, and take a file",
                             CM_MAX_VME_REFERENCES);
        if (*path || !length)
            return error_set(error, "in= and out= take one file each");
        const char *stream = role == FILE_OUT ? STANDARD_OUTPUT_PATH : STANDARD_INPUT_PATH;
        if (!(*path = length == 1 && *start == '-' ? strdup(stream) : strndup(start, length)))
            return error_set(error, "out of memory");
        *part = '\0';
    }
    return true;
}

static bool parse_bytes(char *text, struct argument *argument, struct error *error)
{
    uint64_t size;
    char *comma = strchr(text, ',');
    if ((argument->is_unwritten = comma && !strcasecmp(comma, ",unwritten")))
        *comma = '\0';
    if (argument->is_unwritten && (argument->in || argument->kind == ARGUMENT_LOCAL))
        return error_set(error, "unwritten goes with a buffer that has no in=");
    if (!value_parse_count(text, 1, SIZE_MAX, &size, error))
        return error_set(error, "\"%s\" is not a number of bytes above 0", text);
    argument->layout = *cm_surface_params(.type = CM_SURFACE_BUFFER, .size = size);
    return true;
}

static bool parse_image(char *text, unsigned dimensions, struct argument *argument, struct error *error)
{
    const char *extent = strsep(&text, ":");
    uint32_t size[3] = {0};
    char *comma = text ? strchr(text, ',') : NULL;
    argument->view.sampled = comma && !strcasecmp(comma, ",sampled");
    if (comma && !strcasecmp(comma, ",scaled") && !argument->view.unit)
        argument->view.unit = CM_UNIT_SCALER;
    if (argument->view.sampled || argument->view.unit == CM_UNIT_SCALER)
        *comma = '\0';
    if (!value_parse_size(extent, dimensions, dimensions, 1, size, error))
        return false;
    argument->layout =
        *cm_surface_params(.type = dimensions == 2 ? CM_SURFACE_2D : CM_SURFACE_3D, .width = size[0],
                           .height = size[1], .depth = size[2], .format = cm_format_find(text ? text : ""));
    return argument->layout.format != CM_FORMAT_NONE ||
           error_set(error,
                     "\"%s\" is not a format, such as nv12, p010, yuy2, a8, r8, r16, r32f, rgba or bgra",
                     text ? text : "");
}

static bool parse_2d(char *text, struct argument *argument, struct error *error)
{
    return parse_image(text, 2, argument, error);
}

static bool parse_3d(char *text, struct argument *argument, struct error *error)
{
    return parse_image(text, 3, argument, error);
}

static int find_word(const char *word, const char *const words[], int count)
{
    while (count-- && (!word || strcasecmp(word, words[count]) != 0))
        ;
    return count;
}

static bool parse_sampler(char *text, struct argument *argument, struct error *error)
{
    static const char *const filters[] = {[CM_FILTER_NEAREST] = "nearest", [CM_FILTER_LINEAR] = "linear"};
    static const char *const modes[] = {[CM_ADDRESS_EDGE] = "clamp",
                                        [CM_ADDRESS_BORDER] = "border",
                                        [CM_ADDRESS_REPEAT] = "repeat",
                                        [CM_ADDRESS_MIRROR] = "mirror"};
    if ((argument->is_scaler = !strcasecmp(text, "scaler")))
        return true;
    int filter = find_word(strsep(&text, ","), filters, ARRAY_SIZE(filters));
    int mode = find_word(strsep(&text, ","), modes, ARRAY_SIZE(modes));
    if (filter < 0 || mode < 0 || (text && strcasecmp(text, "normalized") != 0))
        return error_set(error,
                         "a sampler is nearest|linear,clamp|border|repeat|mirror[,normalized], or scaler");
    argument->sampler =
        *cm_sampler_params(.filter = filter, .address = {mode, mode, mode}, .normalized = text);
    return true;
}

static bool parse_form(char *text, struct argument *argument, struct error *error)
{
    static const struct {
        const char *tag;
        int kind;
        bool (*parse)(char *text, struct argument *argument, struct error *error);
    } forms[] = {
        {"hex", ARGUMENT_VALUE, parse_hex},     {"buffer", ARGUMENT_SURFACE, parse_bytes},
        {"2d", ARGUMENT_SURFACE, parse_2d},     {"3d", ARGUMENT_SURFACE, parse_3d},
        {"local", ARGUMENT_LOCAL, parse_bytes}, {"sampler", ARGUMENT_SAMPLER, parse_sampler},
        {"vme", ARGUMENT_SURFACE, parse_2d},
    };
    const char *tag = strsep(&text, ":");
    if (text && (argument->type = value_find_type(tag, strlen(tag))))
        return value_parse(argument->type, text, &argument->value, error);
    for (size_t i = 0; text && i < ARRAY_SIZE(forms); i++)
        if (!strcasecmp(tag, forms[i].tag)) {
            argument->kind = forms[i].kind;
            argument->view = *cm_view_params(.unit = strcasecmp(tag, "vme") ? CM_UNIT_NONE : CM_UNIT_VME);
            return (argument->kind != ARGUMENT_SURFACE || cut_off_files(text, argument, error)) &&
                   forms[i].parse(text, argument, error);
        }
    return error_set(error,
                     "it must begin with a type such as u32: or f32:, or with hex:, buffer:, 2d:, 3d:, "
                     "vme:, local: or sampler:");
}

bool argument_parse(const char *text, struct argument *argument, struct error *error)
{
    *argument = (struct argument){.text = text};
    char *copy = strdup(text);
    bool ok = copy ? parse_form(copy, argument, error) : error_set(error, "out of memory");
    free(copy);
    return ok;
}

void argument_release(struct argument *argument)
{
    cm_surface_destroy(&argument->surface);
    cm_sampler_destroy(&argument->created_sampler);
    free(argument->in);
    free(argument->out);
    for (size_t i = 0; i < CM_MAX_VME_REFERENCES; i++) {
        for (size_t side = 0; side < 2; side++) {
            cm_surface_destroy(&argument->pictures[side][i]);
            free(argument->references[side][i]);
        }
    }
}

/* Even zeros are written, so that the checker knows that they are meant. */
static bool fill_buffer(const struct argument *argument, cm_device *device, struct error *error)
{
    struct cm_device_info info = {.struct_size = sizeof info};
    uint32_t *dwords;
    if (!succeeded(cm_device_get_info(device, &info), error))
        return false;
    if (!info.check && !argument->is_unwritten)
        return true;
    if (!succeeded(cm_surface_map(argument->surface, CM_ACCESS_READ_WRITE, (void **)&dwords), error))
        return false;
    for (size_t i = 0; argument->is_unwritten && i < argument->layout.size / sizeof *dwords; i++)
        dwords[i] = PROBE_UNWRITTEN_DWORD;
    return succeeded(cm_surface_unmap(argument->surface), error);
}

static bool fill_surface(cm_surface *surface, const char *path, struct error *error)
{
    struct cm_surface_info info = {.struct_size = sizeof info};
    struct file file;
    if (!succeeded(cm_surface_get_info(surface, &info), error) ||
        !file_load(path, info.packed_size, &file, error))
        return false;
    bool ok = file.size == info.packed_size
                  ? succeeded(cm_surface_write(surface, file.bytes, file.size, NULL), error)
                  : error_set(error, "%s has %zu bytes, but the surface takes %zu", path, file.size,
                              info.packed_size);
    file_release(&file);
    return ok;
}

/* `*vme` is an alias of the argument's surface. */
static bool create_vme(struct argument *argument, cm_device *device, cm_surface **vme, struct error *error)
{
    uint32_t counts[2] = {0};
    for (size_t side = 0; side < 2; side++) {
        char *const *paths = argument->references[side];
        cm_surface **pictures = argument->pictures[side];
        for (uint32_t *i = &counts[side]; *i < CM_MAX_VME_REFERENCES && paths[*i]; ++*i)
            if (!pictures[*i] &&
                (!succeeded(cm_surface_create(device, &argument->layout, &pictures[*i]), error) ||
                 !fill_surface(pictures[*i], paths[*i], error)))
                return false;
    }
    const struct cm_vme_params params = {sizeof params, counts[0], counts[1], argument->pictures[0],
                                         argument->pictures[1]};
    return succeeded(cm_surface_create_vme(argument->surface, &params, vme), error);
}

/* A CM kernel takes a pointer as a value of 64 bits. */
static bool bind_surface(struct argument *argument, cm_device *device, cm_kernel *kernel, uint32_t index,
                         struct error *error)
{
    struct cm_arg_info info = {.struct_size = sizeof info};
    struct cm_kernel_info kernel_info = {.struct_size = sizeof kernel_info};
    cm_surface *surface = argument->surface;
    uint64_t address;
    if (!succeeded(cm_kernel_get_arg_info(kernel, index, &info), error) ||
        !succeeded(cm_kernel_get_info(kernel, &kernel_info), error))
        return false;
    if (kernel_info.kind == CM_BINARY_CISA && info.kind == CM_ARG_VALUE && info.size == sizeof address)
        return succeeded(cm_surface_get_address(surface, &address), error) &&
               succeeded(cm_kernel_set_arg(kernel, index, sizeof address, &address), error);
    bool ok = argument->view.unit == CM_UNIT_VME
                  ? create_vme(argument, device, &surface, error)
                  : succeeded(cm_surface_set_view(surface, &argument->view), error);
    return ok && succeeded(cm_kernel_set_surface(kernel, index, surface), error);
}

static bool create_surface(struct argument *argument, cm_device *device, struct error *error)
{
    return (!argument->out || file_can_store(argument->out, error)) &&
           succeeded(cm_surface_create(device, &argument->layout, &argument->surface), error) &&
           (argument->in
                ? fill_surface(argument->surface, argument->in, error)
                : argument->layout.type != CM_SURFACE_BUFFER || fill_buffer(argument, device, error));
}

static bool bind_sampler(struct argument *argument, cm_device *device, cm_kernel *kernel, uint32_t index,
                         struct error *error)
{
    cm_sampler **sampler = &argument->created_sampler;
    return (*sampler ||
            succeeded(argument->is_scaler ? cm_sampler_create_scaler(device, NULL, sampler)
                                          : cm_sampler_create(device, &argument->sampler, sampler),
                      error)) &&
           succeeded(cm_kernel_set_sampler(kernel, index, *sampler), error);
}

static bool bind_value(struct argument *argument, cm_kernel *kernel, uint32_t index, struct error *error)
{
    struct cm_arg_info info = {.struct_size = sizeof info};
    if (!succeeded(cm_kernel_get_arg_info(kernel, index, &info), error))
        return false;
    if (info.kind != CM_ARG_VALUE) /* the API would take the bytes for an index */
        return error_set(error, "the kernel takes %s here, not a value",
                         info.kind == CM_ARG_SAMPLER ? "a sampler"
                         : info.kind == CM_ARG_LOCAL ? "local memory"
                         : info.kind == CM_ARG_VME   ? "Gen6's VME state"
                                                     : "a buffer or 2D surface");
    if (argument->type)
        value_pad_vector(argument->type, info.size, &argument->value);
    return succeeded(cm_kernel_set_arg(kernel, index, argument->value.size, argument->value.bytes), error);
}

bool argument_bind(struct argument *argument, cm_device *device, cm_kernel *kernel, uint32_t index,
                   struct error *error)
{
    switch (argument->kind) {
    case ARGUMENT_SURFACE:
        return (argument->surface || create_surface(argument, device, error)) &&
               bind_surface(argument, device, kernel, index, error);
    case ARGUMENT_LOCAL: return succeeded(cm_kernel_set_local(kernel, index, argument->layout.size), error);
    case ARGUMENT_SAMPLER: return bind_sampler(argument, device, kernel, index, error);
    default: return bind_value(argument, kernel, index, error);
    }
}

bool argument_save(const struct argument *argument, struct error *error)
{
    if (!argument->out)
        return true;
    struct cm_surface_info info = {.struct_size = sizeof info};
    if (!succeeded(cm_surface_get_info(argument->surface, &info), error))
        return false;
    void *bytes = malloc(info.packed_size);
    bool ok = (bytes || error_set(error, "out of memory")) &&
              succeeded(cm_surface_read(argument->surface, bytes, info.packed_size, NULL), error) &&
              file_store(argument->out, bytes, info.packed_size, error);
    free(bytes);
    return ok;
}
