/* Reads and writes that move up to four channels for each lane. Untyped ones move consecutive dwords of a
 * buffer. Typed ones move a pixel of an image, and convert it by the surface's format. The data holds all
 * lanes of the first enabled channel, then those of the next, with no gaps. */
#pragma once

#include "channels.h"
#include "scattered_access.h"

namespace __cm
{

template <int _N> struct untyped_message {
    static constexpr int lanes = _N;
    uint surface, base;
    raw<uint, _N> offsets;

    template <class _Data> _Data read(int mask, _Data old) const
    {
        return builtin<_Data>("gather4.scaled.$r.$0.$5", predicate<_N>(active_lanes<_N>()), mask, short(0),
                              surface, base, offsets, old);
    }
    template <class _Data> void write(int mask, _Data data) const
    {
        builtin<void>("scatter4.scaled.$0.$5.$6", predicate<_N>(active_lanes<_N>()), mask, short(0), surface,
                      base, offsets, data);
    }
};

template <class _Offsets> auto untyped_at(uint surface, uint base, const _Offsets &offsets, uint unit_bytes)
{
    constexpr int lanes = count_of<_Offsets>;
    return untyped_message<lanes>{surface, base, addresses<lanes>(offsets) * unit_bytes};
}

template <int _N> struct typed_message {
    static constexpr int lanes = _N;
    uint surface;
    raw<uint, _N> u, v, r;

    template <class _Data> _Data read(int mask, _Data old) const
    {
        return builtin<_Data>("gather4.typed.$r.$1.$3", mask, predicate<_N>(active_lanes<_N>()), surface, u,
                              v, r, old);
    }
    template <class _Data> void write(int mask, _Data data) const
    {
        builtin<void>("scatter4.typed.$1.$3.$6", mask, predicate<_N>(active_lanes<_N>()), surface, u, v, r,
                      data);
    }
};

template <class _U, class _V, class _R> auto typed_at(uint surface, const _U &u, const _V &v, const _R &r)
{
    constexpr int lanes = count_of<_U>;
    return typed_message<lanes>{surface, addresses<lanes>(u), addresses<lanes>(v), addresses<lanes>(r)};
}

enum direction { reading, writing };

/* The size of the message's data follows from the mask, which is a constant but no template argument. So each
 * size that fits has its branch, and all but one fold away. */
template <direction _Direction, int _Channels = 1, class _Message, class _X>
void send_channels(const _Message &message, ChannelMaskType mask, const _X &data)
{
    constexpr int count = _Channels * _Message::lanes;
    if constexpr (_Channels <= 4 && count <= _X::_count) {
        if (channel_count(mask) != _Channels)
            send_channels<_Direction, _Channels + 1>(message, mask, data);
        else if constexpr (_Direction == writing)
            message.write(mask, read_region<count>(data._read(), 0));
        else
            data._write(
                write_region(data._read(), message.read(mask, read_region<count>(data._read(), 0)), 0));
    }
}

inline void check_channels(ChannelMaskType mask, int lanes, int elements)
{
    constant(mask, "the channel mask");
    check(mask >= CM_R_ENABLE && mask <= CM_ABGR_ENABLE, "%d is not a channel mask", mask);
    check(channel_count(mask) * lanes <= elements,
          "%d channels of %d lanes need %d elements, and the data has %d", channel_count(mask), lanes,
          channel_count(mask) * lanes, elements);
}

template <direction _Direction, class _Message, class _X>
void move_channels(const _Message &message, ChannelMaskType mask, const _X &data)
{
    constexpr int lanes = _Message::lanes;
    static_assert(lanes == 8 || lanes == 16 || lanes == 32,
                  "an access with a channel mask takes 8, 16 or 32 offsets or coordinates");
    static_assert(sizeof(element_of<_X>) == dword_bytes,
                  "the data of an access with a channel mask must be int, uint or float");
    check_channels(mask, lanes, _X::_count);
    send_channels<_Direction>(message, mask, data);
}

} // namespace __cm

/* The offsets count dwords. */

template <class = void, int = 0, int = 0, __cm::Object _X, __cm::Object _Offsets>
void read_untyped(SurfaceIndex buffer, ChannelMaskType mask, const _X &data, const _Offsets &offsets)
{
    using namespace __cm;
    move_channels<reading>(untyped_at(buffer._index, 0, offsets, dword_bytes), mask, data);
}

template <class = void, int = 0, int = 0, __cm::Object _X, __cm::Object _Offsets>
void write_untyped(SurfaceIndex buffer, ChannelMaskType mask, const _X &data, const _Offsets &offsets)
{
    using namespace __cm;
    move_channels<writing>(untyped_at(buffer._index, 0, offsets, dword_bytes), mask, data);
}

/* The coordinates count pixels. */

template <class = void, int = 0, int = 0, __cm::Object _X, __cm::Object _U, __cm::Operand _V = int,
          __cm::Operand _R = int>
void read_typed(SurfaceIndex image, ChannelMaskType mask, const _X &data, const _U &u, const _V &v = 0,
                const _R &r = 0)
{
    __cm::move_channels<__cm::reading>(__cm::typed_at(image._index, u, v, r), mask, data);
}

template <class = void, int = 0, int = 0, __cm::Object _X, __cm::Object _U, __cm::Operand _V = int,
          __cm::Operand _R = int>
void write_typed(SurfaceIndex image, ChannelMaskType mask, const _X &data, const _U &u, const _V &v = 0,
                 const _R &r = 0)
{
    __cm::move_channels<__cm::writing>(__cm::typed_at(image._index, u, v, r), mask, data);
}
