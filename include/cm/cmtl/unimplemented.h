/* What the specification names but does not describe. As in library/unimplemented.h, a call is an error. */
#pragma once

#include "../library/elementwise.h"
#include "../library/unimplemented.h"

namespace cmtl
{

template <class..., class... _X> auto Vectorize2DKRNL(const _X &...arguments)
{
    return __cm::missing("cmtl::Vectorize2DKRNL is not implemented: the specification does not describe it",
                         arguments...);
}
__CM_IGNORE_SIZES(Vectorize2DKRNL)

template <class..., class... _X> auto _2Dto1D(const _X &...arguments)
{
    return __cm::missing("cmtl::_2Dto1D is not implemented: the specification does not describe it",
                         arguments...);
}
__CM_IGNORE_SIZES(_2Dto1D)

} // namespace cmtl
