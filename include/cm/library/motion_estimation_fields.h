/* The names by which kernels set the fields of VME's inputs and get those of its outputs (Intel's
 * specification, "VME Interface Access Macros for Gen8"). Intel's are macros. There are some 800, so here
 * each is a constant that can be called, which lets the preprocessor make a whole family of names at once. */
#pragma once

#include "../core/matrix.h"

namespace __cm::vme
{

/* An aligned word, or some bits of one byte. */
struct field {
    int first_bit, bits;

    template <class _Message> ushort get(const _Message &message) const
    {
        if (bits == 16)
            return message.template format<ushort>()(first_bit / 16);
        return message.template format<uchar>()(first_bit / 8) >> first_bit % 8 & mask();
    }

    template <class _Message> void set(const _Message &message, uint value) const
    {
        if (bits == 16) {
            message.template format<ushort>()(first_bit / 16) = value;
        } else {
            uchar &byte = message.template format<uchar>()(first_bit / 8);
            byte = (byte & ~(mask() << first_bit % 8)) | (value & mask()) << first_bit % 8;
        }
    }

    constexpr uint mask() const
    {
        return (1 << bits) - 1;
    }
};

struct setter {
    field place;
    template <Object _Message, Fits<1> _Value>
    void operator()(const _Message &message, const _Value &value) const
    {
        place.set(message, elements<uint, 1>(value)[0]);
    }
};

/* Two fields of one size, such as an x and a y. */
struct pair_setter {
    field first;
    template <Object _Message, Fits<1> _First, Fits<1> _Second>
    void operator()(const _Message &message, const _First &x, const _Second &y) const
    {
        setter{first}(message, x);
        setter{{first.first_bit + first.bits, first.bits}}(message, y);
    }
};

struct flag_setter {
    int bit, value;
    template <Object _Message> void operator()(const _Message &message) const
    {
        field{bit, 1}.set(message, value);
    }
};

/* The specification leaves a few fields at their place in their byte, which `shift` restores. */
struct getter {
    field place;
    int shift;
    template <Object _Message> ushort operator()(const _Message &message) const
    {
        return place.get(message) << shift;
    }
    template <Object _Message, class _Value> ushort operator()(const _Message &message, _Value &&value) const
    {
        value = (*this)(message);
        return (*this)(message);
    }
};

constexpr int at(int row, int byte, int bit = 0)
{
    return (row * 32 + byte) * 8 + bit;
}

} // namespace __cm::vme

/* An element of a message, by its row and its column in elements of `type`. */
#define VME_Input_G1(message, type, row_, column) ((message).row(row_).template format<type>()(column))
#define VME_Input_S1(message, type, row_, column) \
    ((message).row(row_).template format<type>().template select<1, 1>(column))
#define VME_Output_S1 VME_Input_S1

#define INIT_VME_UNIINPUT(message) ((message) = 0)
#define INIT_VME_IMEINPUT INIT_VME_UNIINPUT
#define INIT_VME_SICINPUT INIT_VME_UNIINPUT
#define INIT_VME_FBRINPUT INIT_VME_UNIINPUT

/* The 16 pairs of vectors, and the 16 distortions. */
#define VME_GET_UNIOutput_Mvs(message, values) \
    ((values) = (message).template format<short>().template select<64, 1>(16))
#define VME_GET_UNIOutput_InterDistortion(message, values) \
    ((values) = (message).template format<ushort>().template select<16, 1>(80))
#define VME_GET_IMEOutput_Mvs VME_GET_UNIOutput_Mvs
#define VME_GET_IMEOutput_InterDistortion VME_GET_UNIOutput_InterDistortion

/* Media SDK's kernels use these two without declaring them. */
typedef uchar U8;
typedef uint U32;

/* clang-format off */
#define __CM_AT __cm::vme::at
#define __CM_SET(name, bit, bits) constexpr __cm::vme::setter VME_SET_##name{{bit, bits}};
#define __CM_GET(name, bit, bits, ...) constexpr __cm::vme::getter VME_GET_##name{{bit, bits}, __VA_ARGS__};
#define __CM_PAIR(name, bit, bits) constexpr __cm::vme::pair_setter VME_SET_##name{{bit, bits}};

/* F(number, ...) for that many numbers, from 0 on or, given a digit d, from d0 on. */
#define __CM_4(F, ...) F(0, __VA_ARGS__) F(1, __VA_ARGS__) F(2, __VA_ARGS__) F(3, __VA_ARGS__)
#define __CM_6(F, d, ...) F(d##0, __VA_ARGS__) F(d##1, __VA_ARGS__) F(d##2, __VA_ARGS__) F(d##3, __VA_ARGS__) \
    F(d##4, __VA_ARGS__) F(d##5, __VA_ARGS__)
#define __CM_8(F, d, ...) __CM_6(F, d, __VA_ARGS__) F(d##6, __VA_ARGS__) F(d##7, __VA_ARGS__)
#define __CM_10(F, d, ...) __CM_8(F, d, __VA_ARGS__) F(d##8, __VA_ARGS__) F(d##9, __VA_ARGS__)
#define __CM_30(F, ...) __CM_10(F, , __VA_ARGS__) __CM_10(F, 1, __VA_ARGS__) __CM_10(F, 2, __VA_ARGS__)

/* ---- The universal input. Its fields can be read back too. ---- */

#define __CM_UNI(name, bit, bits) __CM_SET(UNIInput_##name, bit, bits) __CM_GET(UNIInput_##name, bit, bits)
#define __CM_FLAG(name, bit) __CM_GET(UNIInput_##name, bit, 1) \
    constexpr __cm::vme::flag_setter VME_SET_UNIInput_##name{bit, 1}, VME_CLEAR_UNIInput_##name{bit, 0};
#define __CM_COST(i, kind, byte) __CM_UNI(kind##i##Cost, __CM_AT(2, byte + i), 8)
#define __CM_REFERENCE_IDS(i, ...) __CM_PAIR(UNIInput_Blk##i##RefID, __CM_AT(1, 24 + i), 4)
#define __CM_CENTRE(i, side, byte) __CM_PAIR(UNIInput_##side##CostCenter##i, __CM_AT(3, 8 * i + byte), 16) \
    __CM_UNI(side##CostCenter##i##_X, __CM_AT(3, 8 * i + byte), 16) \
    __CM_UNI(side##CostCenter##i##_Y, __CM_AT(3, 8 * i + byte + 2), 16)

__CM_UNI(Ref0X, __CM_AT(0, 0), 16)
__CM_UNI(Ref0Y, __CM_AT(0, 2), 16)
__CM_UNI(Ref1X, __CM_AT(0, 4), 16)
__CM_UNI(Ref1Y, __CM_AT(0, 6), 16)
__CM_UNI(SrcX, __CM_AT(0, 8), 16)
__CM_UNI(SrcY, __CM_AT(0, 10), 16)
__CM_FLAG(SrcAccess, __CM_AT(0, 12, 6))
__CM_FLAG(RefAccess, __CM_AT(0, 12, 7))
__CM_FLAG(DualSearchPath, __CM_AT(0, 13, 3))
__CM_UNI(SubPelMode, __CM_AT(0, 13, 4), 2)
__CM_FLAG(SkipModeType, __CM_AT(0, 13, 6))
__CM_FLAG(DisableFieldCacheAllocation, __CM_AT(0, 13, 7))
__CM_FLAG(InterChromaMode, __CM_AT(0, 14, 0))
__CM_FLAG(FTEnable, __CM_AT(0, 14, 1))
__CM_FLAG(BMEDisableFBR, __CM_AT(0, 14, 2))
__CM_UNI(SubMbPartMask, __CM_AT(0, 15), 7)
__CM_UNI(RefW, __CM_AT(0, 22), 8)
__CM_UNI(RefH, __CM_AT(0, 23), 8)

__CM_FLAG(SkipModeEn, __CM_AT(1, 0, 0))
__CM_FLAG(AdaptiveEn, __CM_AT(1, 0, 1))
__CM_FLAG(EarlyImeSuccessEn, __CM_AT(1, 0, 5))
__CM_FLAG(T8x8FlagForInterEn, __CM_AT(1, 0, 7))
__CM_UNI(EarlyImeStop, __CM_AT(1, 3), 8)
__CM_UNI(MaxNumMVs, __CM_AT(1, 4), 6)
__CM_UNI(Ref0Polarity, __CM_AT(1, 5), 4)
__CM_UNI(Ref1Polarity, __CM_AT(1, 5, 4), 4)
__CM_UNI(BiWeight, __CM_AT(1, 6), 6)
__CM_FLAG(RefPixelBiasEnable, __CM_AT(1, 7, 5))
__CM_UNI(LenSP, __CM_AT(1, 8), 8)
__CM_UNI(MaxNumSU, __CM_AT(1, 9), 8)
__CM_PAIR(UNIInput_StartCenter0, __CM_AT(1, 10), 4)
__CM_PAIR(UNIInput_StartCenter1, __CM_AT(1, 11), 4)
__CM_UNI(WeightedSADCtrl0_3, __CM_AT(1, 12), 8)
__CM_UNI(WeightedSADCtrl4_7, __CM_AT(1, 13), 8)
__CM_UNI(WeightedSADCtrl8_11, __CM_AT(1, 14), 8)
__CM_UNI(WeightedSADCtrl12_15, __CM_AT(1, 15), 8)
__CM_4(__CM_REFERENCE_IDS)
__CM_UNI(IntraFlags, __CM_AT(1, 28), 8)
__CM_UNI(MbIntraStruct, __CM_AT(1, 29), 8)
__CM_UNI(MVCostScaleFactor, __CM_AT(1, 30), 2)
__CM_FLAG(BilinearEnable, __CM_AT(1, 30, 2))
__CM_FLAG(SrcFieldPolarity, __CM_AT(1, 30, 3))
__CM_FLAG(WeightedSADHAAR, __CM_AT(1, 30, 4))
__CM_FLAG(AConlyHAAR, __CM_AT(1, 30, 5))
__CM_FLAG(RefIDCostMode, __CM_AT(1, 30, 6))
__CM_FLAG(IDMShapeMode, __CM_AT(1, 30, 7))
__CM_UNI(SkipCenterMask, __CM_AT(1, 31), 8)

__CM_10(__CM_COST, , Mode, 0)
__CM_UNI(RefIDCost, __CM_AT(2, 10), 8)
__CM_UNI(ChromaIntraModeCost, __CM_AT(2, 11), 8)
__CM_8(__CM_COST, , MV, 12)
__CM_UNI(FBRMbModeInput, __CM_AT(2, 20), 8)
__CM_UNI(FBRSubMBShapeInput, __CM_AT(2, 21), 8)
__CM_UNI(FBRSubPredModeInput, __CM_AT(2, 22), 8)
__CM_UNI(SICFwdTCoeffThreshold0, __CM_AT(2, 24), 16)
__CM_UNI(SICFwdTCoeffThreshold1, __CM_AT(2, 26), 8)
__CM_UNI(SICFwdTCoeffThreshold2, __CM_AT(2, 27), 8)
__CM_UNI(SICFwdTCoeffThreshold3, __CM_AT(2, 28), 8)
__CM_UNI(SICFwdTCoeffThreshold4, __CM_AT(2, 29), 8)
__CM_UNI(SICFwdTCoeffThreshold5, __CM_AT(2, 30), 8)
__CM_UNI(SICFwdTCoeffThreshold6, __CM_AT(2, 31), 8)
__CM_4(__CM_CENTRE, FWD, 0)
__CM_4(__CM_CENTRE, BWD, 4)

/* ---- IME's path, and the records that it streams in and out ---- */

#define __CM_BYTE(i, name, bit) __CM_SET(name##i, bit + 8 * i, 8)
#define __CM_PART(F, name, row, i) F(name##Distortion, __CM_AT(row, 2 * i), 16) \
    F(name##RefID, __CM_AT(row, 24, 4 * i), 4) \
    F(name##X, __CM_AT(row + 1, 4 * i), 16) F(name##Y, __CM_AT(row + 1, 4 * i + 2), 16)
#define __CM_RECORD(F, name, row) \
    __CM_PART(F, name##_16x8_0, row, 0) __CM_PART(F, name##_16x8_1, row, 1) \
    __CM_PART(F, name##_8x16_0, row, 2) __CM_PART(F, name##_8x16_1, row, 3) \
    __CM_PART(F, name##_8x8_0, row, 4) __CM_PART(F, name##_8x8_1, row, 5) \
    __CM_PART(F, name##_8x8_2, row, 6) __CM_PART(F, name##_8x8_3, row, 7) \
    F(name##_16x16_Distortion, __CM_AT(row, 16), 16) F(name##_16x16_RefID, __CM_AT(row, 18), 4) \
    F(name##_16x16_X, __CM_AT(row, 20), 16) F(name##_16x16_Y, __CM_AT(row, 22), 16)

__CM_30(__CM_BYTE, IMEInput_IMESearchPathDelta, 0)
__CM_10(__CM_BYTE, 3, IMEInput_IMESearchPathDelta, 0)
__CM_10(__CM_BYTE, 4, IMEInput_IMESearchPathDelta, 0)
__CM_6(__CM_BYTE, 5, IMEInput_IMESearchPathDelta, 0)
__CM_RECORD(__CM_SET, IMEInput_Rec0, 2)
__CM_RECORD(__CM_SET, IMEInput_Rec1, 4)
__CM_RECORD(__CM_GET, IMEOutput_Rec0, 7)
__CM_RECORD(__CM_GET, IMEOutput_Rec1, 9)

/* ---- SIC's input ---- */

#define __CM_SKIP_CENTRE(i, side) \
    __CM_PAIR(SICInput_Ref##side##SkipCenter##i##DeltaXY, __CM_AT(0, 8 * i + 4 * side), 16)

__CM_4(__CM_SKIP_CENTRE, 0)
__CM_4(__CM_SKIP_CENTRE, 1)
__CM_SET(SICInput_IntraComputeType, __CM_AT(1, 5), 2)
__CM_SET(SICInput_CornerNeighborPixel0, __CM_AT(1, 7), 8)
__CM_30(__CM_BYTE, SICInput_NeighborPixelLum, __CM_AT(1, 8))
__CM_8(__CM_BYTE, 3, SICInput_NeighborPixelLum, __CM_AT(1, 8))
__CM_BYTE(38, SICInput_NeighborPixelLum, __CM_AT(1, 8))
__CM_SET(SICInput_CornerNeighborPixel1, __CM_AT(2, 15), 8)
__CM_SET(SICInput_IntraMxMPredModeA5, __CM_AT(2, 16), 4)
__CM_SET(SICInput_IntraMxMPredModeA7, __CM_AT(2, 16, 4), 4)
__CM_SET(SICInput_IntraMxMPredModeA13, __CM_AT(2, 17), 4)
__CM_SET(SICInput_IntraMxMPredModeA15, __CM_AT(2, 17, 4), 4)
__CM_SET(SICInput_IntraMxMPredModeB10, __CM_AT(2, 18), 4)
__CM_SET(SICInput_IntraMxMPredModeB11, __CM_AT(2, 18, 4), 4)
__CM_SET(SICInput_IntraMxMPredModeB14, __CM_AT(2, 19), 4)
__CM_SET(SICInput_IntraMxMPredModeB15, __CM_AT(2, 19, 4), 4)
__CM_SET(SICInput_CornerNeighborPixelChroma, __CM_AT(2, 20), 16)
__CM_SET(SICInput_PenaltyIntra16x16NonDC, __CM_AT(2, 28), 8)
__CM_SET(SICInput_PenaltyIntra8x8NonDC, __CM_AT(2, 29), 8)
__CM_SET(SICInput_PenaltyIntra4x4NonDC, __CM_AT(2, 30), 8)
__CM_30(__CM_BYTE, SICInput_NeighborPixelChroma, __CM_AT(3, 0))
__CM_BYTE(30, SICInput_NeighborPixelChroma, __CM_AT(3, 0))
__CM_BYTE(31, SICInput_NeighborPixelChroma, __CM_AT(3, 0))

/* ---- FBR's input ---- */

#define __CM_VECTORS(i, ...) \
    __CM_SET(FBRInput_Ref0SubBlockX##i, 64 * i, 16) __CM_SET(FBRInput_Ref0SubBlockY##i, 64 * i + 16, 16) \
    __CM_SET(FBRInput_Ref1SubBlockX##i, 64 * i + 32, 16) __CM_SET(FBRInput_Ref1SubBlockY##i, 64 * i + 48, 16)

__CM_10(__CM_VECTORS, )
__CM_6(__CM_VECTORS, 1)

/* ---- The output that all messages have, under two names ---- */

#define __CM_OUT(name, ...) __CM_GET(UNIOutput_##name, __VA_ARGS__) __CM_GET(IMEOutput_##name, __VA_ARGS__)
#define __CM_QUADRANT(i, ...) __CM_OUT(LumaIntraPredMode##i, __CM_AT(0, 16 + 2 * i), 16) \
    __CM_OUT(FwdBlk##i##RefID, __CM_AT(6, i), 4) __CM_OUT(BwdBlk##i##RefID, __CM_AT(6, i, 4), 4) \
    __CM_OUT(Blk##i##LumaNZC, __CM_AT(6, 4 + i), 8)

__CM_OUT(InterMbMode, __CM_AT(0, 0), 2)
__CM_OUT(IntraMbMode, __CM_AT(0, 0, 4), 2, 4)
__CM_OUT(FieldMbPolarityFlag, __CM_AT(0, 0, 7), 1, 7)
__CM_OUT(InterMbType, __CM_AT(0, 1), 5)
__CM_OUT(FieldMbFlag, __CM_AT(0, 1, 6), 1, 6)
__CM_OUT(IntraMbType, __CM_AT(0, 2), 5)
__CM_OUT(MvQuantity, __CM_AT(0, 3), 5)
__CM_OUT(BestInterDistortion, __CM_AT(0, 8), 16)
__CM_OUT(SkipRawDistortion, __CM_AT(0, 10), 16)
__CM_OUT(BestIntraDistortion, __CM_AT(0, 12), 16)
__CM_OUT(BestChromaIntraDistortion, __CM_AT(0, 14), 16)
__CM_OUT(MbIntraStruct, __CM_AT(0, 24), 8)
__CM_OUT(SubMbShape, __CM_AT(0, 25), 8)
__CM_OUT(SubMbPredMode, __CM_AT(0, 26), 8)
__CM_4(__CM_QUADRANT)
/* clang-format on */

#undef __CM_10
#undef __CM_30
#undef __CM_4
#undef __CM_6
#undef __CM_8
#undef __CM_AT
#undef __CM_BYTE
#undef __CM_CENTRE
#undef __CM_COST
#undef __CM_FLAG
#undef __CM_GET
#undef __CM_OUT
#undef __CM_PAIR
#undef __CM_PART
#undef __CM_QUADRANT
#undef __CM_RECORD
#undef __CM_REFERENCE_IDS
#undef __CM_SET
#undef __CM_SKIP_CENTRE
#undef __CM_UNI
#undef __CM_VECTORS
