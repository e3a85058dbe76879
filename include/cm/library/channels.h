/* Which of the four channels of a pixel, or of four consecutive dwords, a message moves. */
#pragma once

/* Bit 0 is red, and bit 3 is alpha. Shared local memory has names of its own for the same masks. */
// clang-format off
#define __CM_CHANNEL_MASKS(prefix)                                                                          \
    prefix##_R_ENABLE = 1, prefix##_G_ENABLE, prefix##_GR_ENABLE,                                           \
    prefix##_B_ENABLE, prefix##_BR_ENABLE, prefix##_BG_ENABLE, prefix##_BGR_ENABLE,                         \
    prefix##_A_ENABLE, prefix##_AR_ENABLE, prefix##_AG_ENABLE, prefix##_AGR_ENABLE,                         \
    prefix##_AB_ENABLE, prefix##_ABR_ENABLE, prefix##_ABG_ENABLE, prefix##_ABGR_ENABLE
// clang-format on

enum ChannelMaskType { __CM_CHANNEL_MASKS(CM), __CM_CHANNEL_MASKS(SLM) };
typedef ChannelMaskType SLM_ChannelMaskType;

#undef __CM_CHANNEL_MASKS

namespace __cm
{

constexpr int channel_count(ChannelMaskType mask)
{
    return __builtin_popcount(mask);
}

} // namespace __cm
