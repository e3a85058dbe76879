/* Shared local memory (SLM), which the threads of a group have in common. It is a buffer at a reserved
 * binding table index, and what cm_slm_alloc() returns is an offset into it, in bytes. */
#pragma once

#include "atomics.h"
#include "barriers.h"
#include "block_access.h"
#include "channel_access.h"
#include "thread_ids.h"

namespace __cm
{

constexpr uint max_slm_bytes = 64 * 1024;

/* Both fold to constants, and leave no code. */
inline bool slm_is_reserved;
inline uint slm_allocated_bytes;

inline void reserve_slm(uint bytes)
{
    check(bytes <= max_slm_bytes,
          "%d bytes of shared local memory are more than the %d that a group can have", bytes, max_slm_bytes);
    builtin<void>("@slm", bytes);
    slm_is_reserved = true;
}

inline uint slm_surface()
{
    check(slm_is_reserved, "shared local memory is used before cm_slm_init or cm_slm_alloc has reserved any");
    return 254;
}

} // namespace __cm

inline void cm_slm_init(uint bytes)
{
    __cm::reserve_slm(bytes);
}

/* Each buffer starts on an oword, as block access needs. The kernel gets the memory for that, even if it is
 * more than cm_slm_init() asked for. */
inline uint cm_slm_alloc(uint bytes)
{
    using namespace __cm;
    uint start = (slm_allocated_bytes + oword_bytes - 1) / oword_bytes * oword_bytes;
    slm_allocated_bytes = start + bytes;
    reserve_slm(slm_allocated_bytes);
    return start;
}

/* Scattered access. The offsets count elements, or bytes in the scaled forms. */

template <class _T = void, int = 0, __cm::Operand _Offsets, __cm::Object _X>
void cm_slm_read(uint buffer, const _Offsets &offsets, const _X &values)
{
    __cm::read_scattered<_T>(__cm::slm_surface(), buffer, offsets, sizeof(__cm::stored_type<_T, _X>), values);
}

template <class _T = void, int = 0, __cm::Operand _Offsets, __cm::Object _X>
void cm_slm_read_scaled(uint buffer, const _Offsets &offsets, const _X &values)
{
    __cm::read_scattered<_T>(__cm::slm_surface(), buffer, offsets, 1, values);
}

template <class _T = void, int = 0, __cm::Operand _Offsets, __cm::Operand _X>
void cm_slm_write(uint buffer, const _Offsets &offsets, const _X &values)
{
    __cm::write_scattered<_T>(__cm::slm_surface(), buffer, offsets, sizeof(__cm::stored_type<_T, _X>),
                              values);
}

template <class _T = void, int = 0, __cm::Operand _Offsets, __cm::Operand _X>
void cm_slm_write_scaled(uint buffer, const _Offsets &offsets, const _X &values)
{
    __cm::write_scattered<_T>(__cm::slm_surface(), buffer, offsets, 1, values);
}

/* Up to four consecutive dwords at each offset. */
#define __CM_SLM_CHANNELS(name, way, unit_bytes)                                              \
    template <class = void, int = 0, int = 0, __cm::Object _Offsets, __cm::Object _X>         \
    void name(uint buffer, const _Offsets &offsets, const _X &data, SLM_ChannelMaskType mask) \
    {                                                                                         \
        auto message = __cm::untyped_at(__cm::slm_surface(), buffer, offsets, unit_bytes);    \
        __cm::move_channels<__cm::way>(message, mask, data);                                  \
    }

__CM_SLM_CHANNELS(cm_slm_read4, reading, __cm::dword_bytes)
__CM_SLM_CHANNELS(cm_slm_read4_scaled, reading, 1)
__CM_SLM_CHANNELS(cm_slm_write4, writing, __cm::dword_bytes)
__CM_SLM_CHANNELS(cm_slm_write4_scaled, writing, 1)

#undef __CM_SLM_CHANNELS

/* Block access. Before Gen11 the back end makes scattered messages of it. */

template <class _T = void, int = 0, __cm::Object _X>
void cm_slm_block_read(uint buffer, CmBufferAttrib modifier, int offset, const _X &block)
{
    __cm::read_block<_T>(__cm::slm_surface(), modifier, buffer + offset, block);
}

template <class _T = void, int = 0, __cm::Object _X>
void cm_slm_block_read(uint buffer, int offset, const _X &block)
{
    cm_slm_block_read<_T>(buffer, GENX_NONE, offset, block);
}

template <class _T = void, int = 0, __cm::Object _X>
void cm_slm_block_write(uint buffer, int offset, const _X &block)
{
    __cm::write_block<_T>(__cm::slm_surface(), buffer + offset, block);
}

namespace __cm
{

constexpr int group_load_dwords = 64;

/* `read_at` gives that many dwords from an offset in the source. */
template <class _Reader> void load_group_memory(uint buffer, uint offset, uint bytes, _Reader read_at)
{
    constexpr uint block_bytes = group_load_dwords * dword_bytes;
    check(bytes % block_bytes == 0, "cm_slm_load: the size must be a multiple of 256, and is %d", bytes);
    check(offset % dword_bytes == 0, "cm_slm_load: the offset must be a multiple of 4, and is %d", offset);
    check(buffer % oword_bytes == 0, "cm_slm_load: the destination must be a multiple of 16, and is %d",
          buffer);
    uint slm = slm_surface(), step = cm_linear_local_size() * block_bytes;
    for (uint at = cm_linear_local_id() * block_bytes; at < bytes; at += step)
        write_owords(slm, buffer + at, read_at(offset + at));
    cm_barrier();
}

} // namespace __cm

/* Every thread of the group must call it. They take turns with the blocks, and then meet at a barrier. */
inline void cm_slm_load(uint buffer, SurfaceIndex source, uint offset, uint bytes)
{
    __cm::load_group_memory(buffer, offset, bytes, [=](uint at) {
        return __cm::read_owords<uint, __cm::group_load_dwords>(source._index, at, false);
    });
}

/* The offsets count dwords. */
template <class _T = void, int = 0, __cm::Operand _Offsets, class _Result, __cm::Operand... _Sources>
void cm_slm_atomic(uint buffer, CmAtomicOpType operation, const _Offsets &offsets, _Result &&result,
                   const _Sources &...sources)
{
    using namespace __cm;
    static_assert(sizeof...(sources) <= 2, "cm_slm_atomic takes at most two sources");
    check(sizeof...(sources) >= atomic_source_count(operation),
          "cm_slm_atomic: the operation takes %d sources after the result, and the call has %d",
          atomic_source_count(operation), sizeof...(sources));
    atomic<_T>(dwords_at(slm_surface(), buffer, offsets), operation, 1, argument_at<0>(sources...),
               argument_at<1>(sources...), result_operand(static_cast<_Result &&>(result)));
}
