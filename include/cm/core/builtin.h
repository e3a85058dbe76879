/* The one function through which these headers reach the compiler, and the checks that are built on it. */
#pragma once

namespace __cm
{

/* Elements as LLVM holds them: a value, with no address and no shape. The library computes on these. */
template <class _T, int _N> using raw = _T __attribute__((ext_vector_type(_N)));

/* It is never defined: the compiler replaces each call, going by the name (src/compiler/cm/lower/builtins.c).
 *
 * A name that begins with @ is an operation of that compiler's own, and one with "llvm." an intrinsic of
 * LLVM's. Any other is an intrinsic of Intel's back end, without its prefix "llvm.genx.". LLVM appends the
 * overloaded types to an intrinsic's name: there, $r stands for the type of the result, and $0 to $f for
 * those of the arguments. */
template <class _Result, class... _Arguments> _Result builtin(const char *name, _Arguments... arguments);

template <class _Value> _Value undefined()
{
    return builtin<_Value>("@undefined");
}

/* An error at the user's line, if the condition proves false once all functions are inlined, in code that can
 * be reached. It suits what static_assert cannot see: the value of an argument. Each %d takes one number. */
template <class... _Numbers> void check(bool condition, const char *message, _Numbers... numbers)
{
    builtin<void>("@check", condition, message, int(numbers)...);
}

/* As in enum probe_mistake of src/util/probe.h. */
constexpr int mistake_of_element = 1, mistake_of_block_offset = 2;

#ifdef __CM_PROBES
constexpr bool has_probes = true;
#else
constexpr bool has_probes = false;
#endif

/* In a build for checking, tells the checker of a mistake if the condition is false at run time. */
inline void probe(bool condition, int mistake, int first, int second)
{
    if constexpr (has_probes)
        builtin<void>("@probe", !condition, mistake, first, second);
}

/* Returns its argument. It is an error that names `what` if that is only known at run time. */
template <class _T> _T constant(_T value, const char *what)
{
    return builtin<_T>("@constant", value, what);
}

} // namespace __cm
