/* The constructors and assignments, which C++ does not let vectors and matrices inherit from one base. */
#pragma once

#include "object.h"

#define __CM_ASSIGNMENTS(_Self)                                                                        \
    _Self &operator=(const _Self &other)                                                               \
    {                                                                                                  \
        this->_assign(other._read());                                                                  \
        return *this;                                                                                  \
    }                                                                                                  \
    template <Operand _X> _Self &operator=(const _X &other)                                            \
    {                                                                                                  \
        this->_assign(elements<_T, _Self::_count>(other));                                             \
        return *this;                                                                                  \
    }                                                                                                  \
    template <Operand _X> auto operator=(const _X &) const                                             \
    {                                                                                                  \
        static_assert(never<_X>,                                                                       \
                      "cannot assign to a constant, nor to the copy that iselect or replicate gives"); \
    }

/* A reference takes any object that has as many elements of the same type. */
#define __CM_REFERENCE_MEMBERS(_Self, _Count)                           \
    _Self(const _Self &target)                                          \
    {                                                                   \
        this->_bind(target);                                            \
    }                                                                   \
    template <Object _X>                                                \
        requires(_X::_count == _Count && __is_same(element_of<_X>, _T)) \
    _Self(const _X &target)                                             \
    {                                                                   \
        this->_bind(target);                                            \
    }                                                                   \
    __CM_ASSIGNMENTS(_Self)                                             \
                                                                        \
protected:                                                              \
    _Self() = default;

/* The constraints keep overloads that differ only in their operands' sizes apart. */
#define __CM_VALUE_MEMBERS(_Self, _Count)                                                        \
    _Self() = default;                                                                           \
    _Self(const _Self &other)                                                                    \
    {                                                                                            \
        this->_write(other._read());                                                             \
    }                                                                                            \
    explicit _Self(raw<_T, _Count> values)                                                       \
    {                                                                                            \
        this->_write(values);                                                                    \
    }                                                                                            \
    template <Fits<_Count> _X> _Self(const _X &other)                                            \
    {                                                                                            \
        this->_write(elements<_T, _Count>(other));                                               \
    }                                                                                            \
    template <Fits<_Count> _X, Scalar _Flags>                                                    \
        requires(Object<_X> || __is_same(_Flags, CmSaturation))                                  \
    _Self(const _X &other, _Flags flags)                                                         \
    {                                                                                            \
        this->_write(convert<_T>(elements<element_of<_X>, _Count>(other), flags));               \
    }                                                                                            \
    template <class _U, size_t _Length> _Self(const _U(&array)[_Length])                         \
    {                                                                                            \
        this->_write(array_elements<_T, _Count>(array));                                         \
    }                                                                                            \
    template <Scalar... _X>                                                                      \
        requires(_Count > 1 && sizeof...(_X) == _Count && !(__is_same(_X, CmSaturation) || ...)) \
    _Self(_X... list)                                                                            \
    {                                                                                            \
        this->_write(raw<_T, _Count>{_T(list)...});                                              \
    }                                                                                            \
    __CM_ASSIGNMENTS(_Self)                                                                      \
                                                                                                 \
    _T _storage[_Count];

/* A region never uses the storage that it inherits. */
#define __CM_REGION_MEMBERS(_Self) \
    explicit _Self(unbound)        \
    {                              \
    }                              \
    _Self(const _Self &target)     \
    {                              \
        this->_bind(target);       \
    }                              \
    __CM_ASSIGNMENTS(_Self)
