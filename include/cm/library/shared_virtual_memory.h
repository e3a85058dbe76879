/* Access by 64-bit addresses, which Intel calls stateless: to shared virtual memory (SVM), and to any other
 * surface whose address the host has asked for. There are no bounds, so a message moves exactly the bytes
 * that the call names. */
#pragma once

#include "atomics.h"
#include "channel_access.h"
#include "shared_local_memory.h"

typedef uint64_t svmptr_t;

namespace __cm::svm
{

template <class _X> constexpr int block_bytes_of()
{
    constexpr int bytes = _X::_count * sizeof(element_of<_X>);
    static_assert(bytes % oword_bytes == 0,
                  "a block in shared virtual memory must be a multiple of 16 bytes");
    return bytes;
}

/* As read_owords() and write_owords(). */
template <class _T, int _N> raw<_T, _N> read_block(svmptr_t address, bool is_aligned)
{
    constexpr int bytes = first_message_bytes(_N * sizeof(_T)), first = bytes / sizeof(_T);
    auto head =
        builtin<raw<_T, first>>(is_aligned ? "svm.block.ld.$r.$0" : "svm.block.ld.unaligned.$r.$0", address);
    if constexpr (first >= _N)
        return read_region<_N>(head, 0);
    else
        return write_region(write_region(undefined<raw<_T, _N>>(), head, 0),
                            read_block<_T, _N - first>(address + bytes, is_aligned), first);
}

template <class _T, int _N> void write_block(svmptr_t address, raw<_T, _N> values)
{
    constexpr int bytes = first_message_bytes(_N * sizeof(_T)), first = bytes / sizeof(_T);
    if constexpr (first <= _N)
        builtin<void>("svm.block.st.$0.$1", address, read_region<first>(values, 0));
    if constexpr (first < _N)
        write_block(address + bytes, read_region<_N - first>(values, first));
}

template <class _X> auto read_into(const _X &block, svmptr_t address, bool is_aligned)
{
    check_outside_simd_block("a block read is not allowed in SIMD control flow");
    block._write(
        bit_cast<element_of<_X>>(read_block<uint, block_bytes_of<_X>() / dword_bytes>(address, is_aligned)));
}

template <class _Addresses> auto pointers(const _Addresses &addresses)
{
    constexpr int lanes = count_of<_Addresses>;
    static_assert(sizeof(element_of<_Addresses>) == sizeof(svmptr_t) && !is_float<element_of<_Addresses>>,
                  "addresses in shared virtual memory must be of svmptr_t");
    static_assert(lanes <= 32 && round_up_to_power_of_two(lanes) == lanes,
                  "an access to shared virtual memory takes 1, 2, 4, 8, 16 or 32 addresses");
    return elements<svmptr_t, lanes>(addresses);
}

/* Bytes and words travel as blocks of bytes, at the low end of a dword for each lane. */
template <class _T, int _N>
using message_data = conditional<sizeof(_T) < dword_bytes, raw<uchar, dword_bytes * _N>,
                                 raw<conditional<sizeof(_T) == dword_bytes, uint, uint64_t>, _N>>;
template <class _T> constexpr int log2_of_blocks = sizeof(_T) == 2;

template <class _T, int _N> raw<_T, _N> gather(raw<svmptr_t, _N> addresses)
{
    using data = message_data<_T, _N>;
    data values = builtin<data>("svm.gather.$r.$0.$2", predicate<_N>(active_lanes<_N>()), log2_of_blocks<_T>,
                                addresses, undefined<data>());
    if constexpr (sizeof(_T) < dword_bytes)
        return bit_cast<_T>(convert<lane_data<_T>>(bit_cast<uint>(values)));
    else
        return bit_cast<_T>(values);
}

template <class _T, int _N> void scatter(raw<svmptr_t, _N> addresses, raw<_T, _N> values)
{
    message_data<_T, _N> data;
    if constexpr (sizeof(_T) < dword_bytes)
        data = bit_cast<uchar>(convert<uint>(bit_cast<lane_data<_T>>(values)));
    else
        data = (message_data<_T, _N>)values;
    builtin<void>("svm.scatter.$0.$2.$3", predicate<_N>(active_lanes<_N>()), log2_of_blocks<_T>, addresses,
                  data);
}

/* As untyped_message. */
template <int _N> struct channel_message {
    static constexpr int lanes = _N;
    raw<svmptr_t, _N> addresses;

    template <class _Data> _Data read(int mask, _Data old) const
    {
        return builtin<_Data>("svm.gather4.scaled.$r.$0.$3.$4", predicate<_N>(active_lanes<_N>()), mask,
                              short(0), svmptr_t(0), addresses, old);
    }
    template <class _Data> void write(int mask, _Data data) const
    {
        builtin<void>("svm.scatter4.scaled.$0.$3.$4.$5", predicate<_N>(active_lanes<_N>()), mask, short(0),
                      svmptr_t(0), addresses, data);
    }
};

/* As buffer_cells. */
template <int _N> struct cells {
    static constexpr int count = _N;
    static constexpr bool has_float_atomics = false; /* the back end aborts on their intrinsics */
    using dwords = raw<uint, _N>;
    raw<svmptr_t, _N> addresses;

    dwords send(CmAtomicOpType operation, lane_mask<_N> lanes, dwords first, dwords second) const
    {
        switch (operation) {
        case ATOMIC_INC: return message("svm.atomic.inc.$r.$0.$1", lanes);
        case ATOMIC_DEC: return message("svm.atomic.dec.$r.$0.$1", lanes);
        case ATOMIC_CMPXCHG: return message("svm.atomic.cmpxchg.$r.$0.$1", lanes, first, second);
        default: return message(intrinsic(operation), lanes, first);
        }
    }

private:
    static const char *intrinsic(CmAtomicOpType operation)
    {
        __CM_RETURN_INTRINSIC(operation, "svm.atomic.", ".$r.$0.$1")
    }
    /* A message has 8 lanes, and the back end neither splits nor widens one. */
    template <class _T> static raw<_T, 8> eight_of(raw<_T, _N> values, int first)
    {
        return write_region((raw<_T, 8>)_T(0), read_region<(_N < 8 ? _N : 8)>(values, first), 0);
    }
    template <class... _Sources>
    dwords message(const char *name, lane_mask<_N> lanes, _Sources... sources) const
    {
        auto old = undefined<raw<uint, (_N < 8 ? 8 : _N)>>();
#pragma unroll
        for (int first = 0; first < _N; first += 8)
            old = write_region(old,
                               builtin<raw<uint, 8>>(name, predicate<8>(eight_of(lanes, first)),
                                                     eight_of(addresses, first), eight_of(sources, first)...,
                                                     undefined<raw<uint, 8>>()),
                               first);
        return read_region<_N>(old, 0);
    }
};

} // namespace __cm::svm

/* The address must be a multiple of 16, or for the unaligned read one of 4. */

template <class = void, int = 0, int = 0, __cm::Object _X>
void cm_svm_block_read(svmptr_t address, const _X &block)
{
    __cm::svm::read_into(block, address, true);
}

template <class = void, int = 0, int = 0, __cm::Object _X>
void cm_svm_block_read_unaligned(svmptr_t address, const _X &block)
{
    __cm::svm::read_into(block, address, false);
}

template <class = void, int = 0, int = 0, __cm::Object _X>
void cm_svm_block_write(svmptr_t address, const _X &block)
{
    using namespace __cm;
    check_outside_simd_block("a block write is not allowed in SIMD control flow");
    svm::write_block(address, (raw<uint, svm::block_bytes_of<_X>() / dword_bytes>)block._read());
}

template <class = void, int = 0, int = 0, __cm::Operand _Addresses, __cm::Object _X>
void cm_svm_scatter_read(const _Addresses &addresses, const _X &values)
{
    static_assert(__cm::count_of<_Addresses> == _X::_count,
                  "a scattered read needs one address for each element");
    if constexpr (__cm::count_of<_Addresses> == _X::_count)
        values._assign(__cm::svm::gather<__cm::element_of<_X>>(__cm::svm::pointers(addresses)));
}

template <class = void, int = 0, int = 0, __cm::Operand _Addresses, __cm::Operand _X>
void cm_svm_scatter_write(const _Addresses &addresses, const _X &values)
{
    using namespace __cm;
    svm::scatter(svm::pointers(addresses), elements<element_of<_X>, count_of<_Addresses>>(values));
}

/* Up to four consecutive dwords at each address, as with read_untyped(). */

template <class = void, int = 0, int = 0, __cm::Object _Addresses, __cm::Object _X>
void cm_svm_gather4_scaled(const _Addresses &addresses, const _X &data, ChannelMaskType mask)
{
    using namespace __cm;
    move_channels<reading>(svm::channel_message<_Addresses::_count>{svm::pointers(addresses)}, mask, data);
}

template <class = void, int = 0, int = 0, __cm::Object _Addresses, __cm::Object _X>
void cm_svm_scatter4_scaled(const _Addresses &addresses, const _X &data, ChannelMaskType mask)
{
    using namespace __cm;
    move_channels<writing>(svm::channel_message<_Addresses::_count>{svm::pointers(addresses)}, mask, data);
}

template <class = void, int = 0, int = 0, __cm::Operand _Addresses, __cm::Object _Result,
          __cm::Operand... _Sources>
void cm_svm_atomic(CmAtomicOpType operation, const _Addresses &addresses, const _Result &old_values,
                   const _Sources &...sources)
{
    using namespace __cm;
    check(atomic_source_count(operation) == sizeof...(sources),
          "cm_svm_atomic: this operation takes %d sources, not %d", atomic_source_count(operation),
          sizeof...(sources));
    atomic<void>(svm::cells<count_of<_Addresses>>{svm::pointers(addresses)}, operation, 1,
                 argument_at<0>(sources...), argument_at<1>(sources...), old_values);
}

inline void cm_slm_load(uint buffer, svmptr_t source, uint offset, uint bytes)
{
    __cm::load_group_memory(buffer, offset, bytes, [=](uint at) {
        return __cm::svm::read_block<uint, __cm::group_load_dwords>(source + at, false);
    });
}
