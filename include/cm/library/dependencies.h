/* Waiting for the neighbours that a thread space's dependency pattern names.
 *
 * Up to Gen9 the hardware's scoreboard does it, and releases a thread's dependents when that thread ends.
 * From Gen11 the kernel does, on a surface that the runtime fills (src/hal/software_scoreboard.c). The
 * messages are those that Intel's compiler put into Media SDK's EncMB kernels, so that kernels of both
 * compilers can share a thread space. */
#pragma once

#include "../core/simd_state.h"

#if CM_GENX < 1100

inline void cm_wait(uchar ignored_neighbours = 0)
{
    __cm::builtin<void>("wait", ignored_neighbours);
}

inline void cm_signal()
{
}

#else

namespace __cm::scoreboard
{

constexpr int max_neighbours = 8;
constexpr raw<int, max_neighbours> neighbour_bits = {1, 2, 4, 8, 16, 32, 64, 128};

/* A thread that waits sleeps in the message gateway, until an event with its number comes or time runs out.
 * These are whole descriptors: a header, and for the wait a reply. */
constexpr uint gateway = 3, signal_event = 0x02080001, monitor_event = 0x02080002,
               monitor_no_event = 0x02080003, wait_for_event = 0x02180006;

inline bool has_signalled;

inline int own_x()
{
    return builtin<ushort>("thread.x");
}

inline int own_y()
{
    return builtin<ushort>("thread.y");
}

inline uint surface()
{
    return builtin<uint>("get.scoreboard.bti");
}

inline raw<int, 8> event_at(int x, int y)
{
    return raw<int, 8>{y << 10 | x};
}

inline void tell_gateway(uint message, raw<int, 8> event)
{
    builtin<void>("raw.send.noresult.$1.$4", 0, true, gateway, message, event);
}

inline void sleep_until(raw<int, 8> event)
{
    using reply = raw<short, 16>;
    reply woken =
        builtin<reply>("raw.send.$r.$1.$4", 0, true, gateway, wait_for_event, event, undefined<reply>());
    /* A thread stalls only when it reads the reply. */
    builtin<void>("dummy.mov", woken[0]);
}

/* Bit i says that neighbour i has not signalled yet. */
inline uchar pending_neighbours()
{
    return builtin<raw<int, 1>>("media.ld.$r", 0, surface(), 0, 4, own_x() * 4, own_y())[0];
}

inline void signal()
{
    if (has_signalled)
        return;
    has_signalled = true;

    using lanes = raw<int, max_neighbours>;
    auto vectors = convert<int>(builtin<raw<signed char, 2 * max_neighbours>>("get.scoreboard.deltas"));
    lanes x = own_x() - read_region<max_neighbours>(vectors, 0);
    lanes y = own_y() - read_region<max_neighbours>(vectors, max_neighbours);

    /* A dependent must find what this thread has written. The 1 makes the fence wait until that is so. */
    builtin<void>("fence", uchar(1));
    /* The hardware drops the lanes that lie outside the space. An unused vector is 0, and names this thread.
     */
    builtin<lanes>("typed.atomic.and.$r.$0.$3", predicate<max_neighbours>(-1), surface(), ~neighbour_bits, x,
                   y, undefined<lanes>(), undefined<lanes>());
#pragma unroll
    for (int i = 0; i < max_neighbours; i++)
        tell_gateway(signal_event, event_at(read_region<1>(x, i)[0], read_region<1>(y, i)[0]));
}

/* A thread that ends without cm_signal() releases its dependents then, as the hardware's scoreboard would. */
inline void signal_at_end()
{
    builtin<void>("@at_end", signal);
}

inline void wait(uchar ignored_neighbours)
{
    /* An event that came between a poll and the sleep would be lost, so the monitor starts first. */
    raw<int, 8> event = event_at(own_x(), own_y());
    tell_gateway(monitor_event, event);
    while (pending_neighbours() & ~ignored_neighbours)
        sleep_until(event);
    tell_gateway(monitor_no_event, 0);
}

} // namespace __cm::scoreboard

inline void cm_wait(uchar ignored_neighbours = 0)
{
    __cm::scoreboard::signal_at_end();
    __cm::scoreboard::wait(ignored_neighbours);
}

inline void cm_signal()
{
    __cm::scoreboard::signal_at_end();
    __cm::scoreboard::signal();
}

#endif
