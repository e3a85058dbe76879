/* printf and cm_assert. A kernel formats nothing: it appends the format and the raw values to the print
 * buffer, in the layout of Intel's runtime (media-driver, cmrtlib's cm_printf_host.h), and the host formats
 * them (src/task/print_buffer.c). Each of them is a header of 8 dwords, which holds a scalar itself and is
 * followed by a text. The buffer's first dword is the offset of its free part. */
#pragma once

#include "surfaces.h"

namespace __cm::print
{

constexpr uint buffer = CM_STATIC_BUFFER_1._index;
constexpr uint header_bytes = 32, text_bytes = 128;

enum object_code { scalar_object = 3, string_object, format_object };
enum type_code { float_type = 2, int_type, uint_type, long_type = 7, ulong_type, double_type };

template <class _X>
concept Text = !Operand<_X> && requires(const _X &x, const char *text) { text = x; };

/* As in C, a small integer is passed as an int. A float stays one, since not every platform has doubles. */
template <class _X> using passed_as = conditional<__is_same(element_of<_X>, half), float, promoted<_X>>;

template <class _X> constexpr uint bytes_for = header_bytes + (Text<_X> ? text_bytes : 0);

/* Returns the offset of that many bytes, or 0 if nothing may be written. */
inline uint reserve(uint bytes)
{
    using lanes = raw<uint, 8>;
    const lane_mask<8> first_lane = {1};
    int offset = builtin<lanes>("dword.atomic.add.$r.$0.$2", predicate<8>(first_lane), buffer, (lanes)0,
                                (lanes)bytes, undefined<lanes>())[0];
    /* Writes past the buffer's end are dropped, but the offset must not wrap round to its start. Where the
     * host has bound no buffer, the offset reads as 0. */
    if (offset > 0)
        return offset;
    builtin<lanes>("dword.atomic.sub.$r.$0.$2", predicate<8>(first_lane), buffer, (lanes)0, (lanes)bytes,
                   undefined<lanes>());
    return 0;
}

template <int _N> void put(uint &offset, raw<uint, _N> dwords)
{
    builtin<void>("oword.st.$2", buffer, offset / 16, dwords);
    offset += sizeof dwords;
}

inline void put_text(uint &offset, object_code object, const char *text)
{
    put(offset, raw<uint, 8>{object});
    put(offset, builtin<raw<uint, text_bytes / 4>>("@text", text));
}

template <class _X> void put_argument(uint &offset, const _X &argument)
{
    if constexpr (Text<_X>) {
        put_text(offset, string_object, argument);
    } else {
        using type = passed_as<_X>;
        constexpr type_code code = sizeof(type) == 4 ? (is_float<type>    ? float_type
                                                        : is_signed<type> ? int_type
                                                                          : uint_type)
                                                     : (is_float<type>    ? double_type
                                                        : is_signed<type> ? long_type
                                                                          : ulong_type);
        auto value = (raw<uint, sizeof(type) / 4>)elements<type, 1>(argument);
        put(offset, write_region(raw<uint, 8>{scalar_object, code, 1, 1}, value, 6));
    }
}

template <class... _X> int append(const char *format, const _X &...arguments)
{
    constexpr uint bytes = (bytes_for<const char *> + ... + bytes_for<_X>);
    if (uint offset = reserve(bytes)) {
        put_text(offset, format_object, format);
        (put_argument(offset, arguments), ...);
    }
    return bytes;
}

/* What stands for an argument when the compiler checks the format: a text itself, or a zero of its type. */
template <class _X> auto specimen(const _X &argument)
{
    if constexpr (Text<_X>)
        return (const char *)argument;
    else
        return passed_as<_X>();
}

} // namespace __cm::print

namespace __cm
{

template <class _X> void assert_true(const _X &condition, const char *file, int line, const char *text)
{
    bool holds;
    if constexpr (Object<_X>)
        holds = condition.all();
    else
        holds = bool(condition);
    if (!holds)
        print::append("%s:%d: assertion failed: %s\n", file, line, text);
}

} // namespace __cm

/* Returns the bytes that it takes of the print buffer. */
template <class... _X> int printf(const char *format, const _X &...arguments)
{
    constexpr bool are_known = ((__cm::Operand<_X> || __cm::print::Text<_X>)&&...);
    constexpr bool are_single = ((__cm::count_of<__cm::conditional<__cm::Object<_X>, _X, int>> == 1) && ...);
    static_assert(are_known, "printf takes only numbers and strings");
    static_assert(are_single, "printf cannot print a vector or matrix; pass its elements, as in v(0), v(1)");
    if constexpr (are_known && are_single) {
        __cm::builtin<void>("@check_format", format, __cm::print::specimen(arguments)...);
        return __cm::print::append(format, arguments...);
    }
    return 0;
}

/* A thread cannot stop its task, so it prints a message and goes on. */
#define __CM_ASSERT(...) __cm::assert_true((__VA_ARGS__), __FILE_NAME__, __LINE__, #__VA_ARGS__)
#define __CM_NO_ASSERT(...) ((void)0)

/* This header is read before the user's macros, so each use must look at NDEBUG. If that is no macro, it
 * pastes to __CM_PROBE_NDEBUG, whose comma moves __CM_ASSERT into second place. */
#define __CM_PROBE_NDEBUG ~, __CM_ASSERT
#define __CM_SECOND(first, second, ...) second
#define __CM_SECOND_OF(...) __CM_SECOND(__VA_ARGS__)
#define __CM_PROBE(name) __CM_SECOND_OF(__CM_PROBE_##name, __CM_NO_ASSERT, ~)
#define __CM_ASSERT_UNLESS(name) __CM_PROBE(name)
#define cm_assert __CM_ASSERT_UNLESS(NDEBUG)
