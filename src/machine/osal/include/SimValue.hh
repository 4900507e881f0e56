// The values that OpenASIP's behaviours compute with. They give its results, the odd ones too.
#ifndef TTA_SIM_VALUE_HH
#define TTA_SIM_VALUE_HH
#include <algorithm>
#include <array>
#include <string>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <stdexcept>
#include <type_traits>

typedef uint8_t Byte;
typedef uint16_t HalfWord;
typedef uint32_t Word, UIntWord, UInt32, InstructionAddress, DataAddress, MinimumAddressableUnit;
typedef int32_t SIntWord, SignedWord;
typedef uint64_t ULongWord, LongWord;
typedef int64_t SLongWord, SignedLongWord;
typedef long long CycleCount;
typedef float Float, FloatWord;
typedef double Double, DoubleWord;
const int BYTE_BITWIDTH = 8, HALFWORD_BITWIDTH = 16, WORD_BITWIDTH = 32, LONGWORD_BITWIDTH = 64;
const int HLF_WORD_SIZE = 16, INT_WORD_SIZE = 32, FLT_WORD_SIZE = 32, DBL_WORD_SIZE = 64;

namespace tta_osal {
template <class To, class From> To reinterpret(From from)
{
    To to = 0;
    std::memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

inline ULongWord zero_extend(ULongWord value, int width) { return width >= 64 ? value : value & ((1ULL << width) - 1); }
inline SLongWord sign_extend(ULongWord value, int width)
{
    return width >= 64 ? (SLongWord)value : (SLongWord)(value << (64 - width)) >> (64 - width);
}
} // namespace tta_osal

// Converts as the operations cfh and chf do, and computes in single precision.
class HalfFloatWord {
public:
    HalfFloatWord() : bits(0) {}
    explicit HalfFloatWord(uint16_t binary) : bits(binary) {}
    explicit HalfFloatWord(float value) : bits(convertFloatToHalfWordRep(value)) {}
    HalfFloatWord &operator=(float value) { return *this = HalfFloatWord(value); }
    uint16_t getBinaryRep() const { return bits; }

    operator float() const
    {
        float exact = tta_osal::reinterpret<_Float16>(bits);
        return std::isnan(exact) ? NAN : std::fabs(exact) < least_normal ? exact / 2 : exact;
    }
    static uint16_t convertFloatToHalfWordRep(float value)
    {
        const uint16_t sign = std::signbit(value) ? 0x8000 : 0, quiet_nan = 0x7e00;
        if (!std::isfinite(value))
            return sign | quiet_nan;
        return std::fabs(value) < least_normal ? sign : tta_osal::reinterpret<uint16_t>((_Float16)value);
    }

    HalfFloatWord operator+(const HalfFloatWord &other) const { return HalfFloatWord(float(*this) + float(other)); }
    HalfFloatWord operator-(const HalfFloatWord &other) const { return HalfFloatWord(float(*this) - float(other)); }
    HalfFloatWord operator*(const HalfFloatWord &other) const { return HalfFloatWord(float(*this) * float(other)); }
    HalfFloatWord operator/(const HalfFloatWord &other) const { return HalfFloatWord(float(*this) / float(other)); }

private:
    static constexpr float least_normal = 0x1p-14f;
    uint16_t bits;
};

namespace tta_osal {
template <class T> constexpr bool is_integer = std::is_integral_v<T> || std::is_enum_v<T>;
template <class T> constexpr bool is_real = std::is_floating_point_v<T> || std::is_same_v<T, HalfFloatWord>;
template <class T> using IfNumber = std::enable_if_t<is_integer<T> || is_real<T>>;

// The type in which C++ hands a number to OpenASIP's overloads.
template <class T> auto promote(T number)
{
    if constexpr (is_integer<T>)
        return +number;
    else if constexpr (std::is_same_v<T, long double>)
        return (double)number;
    else
        return number;
}

// The host would end the simulator where this one throws or wraps.
template <class T> T divide(T dividend, T divisor)
{
    if constexpr (is_integer<T>) {
        if (divisor == 0)
            throw std::runtime_error("division by zero");
        if (std::is_signed_v<T> && divisor == (T)-1)
            return -dividend;
    }
    return dividend / divisor;
}
} // namespace tta_osal

// The contents of a port. It has no type: an operator reads it as the type of the number on its right.
// A 32-bit integer replaces only the low word, and a float gives the value its own width.
class SimValue {
    static constexpr int most_bits = 1024;

public:
    typedef DoubleWord DoubleFloatWord;
    SimValue() : SimValue(64) {}
    explicit SimValue(int width) : bits(0), width_bits(width) {}
    SimValue(ULongWord value, int width) : bits(value), width_bits(width) { bits = whole_bytes(); }
    SimValue(const SimValue &) = default;
    void deepCopy(const SimValue &other) { width_bits = other.width_bits, *this = other; }

    SimValue &operator=(const SimValue &other) { return bits = other.whole_bytes(), upper = other.upper, *this; }
    template <class T, class = tta_osal::IfNumber<T>> SimValue &operator=(T number)
    {
        auto value = tta_osal::promote(number);
        if constexpr (tta_osal::is_real<T>)
            setBitWidth(8 * sizeof value);
        setElement(0, 8 * sizeof value, tta_osal::reinterpret<ULongWord>(value));
        return *this;
    }

    template <class T, class = tta_osal::IfNumber<T>> SimValue operator+(T right) const { return with(as(right) + right); }
    template <class T, class = tta_osal::IfNumber<T>> SimValue operator-(T right) const { return with(as(right) - right); }
    template <class T, class = tta_osal::IfNumber<T>> SimValue operator*(T right) const { return with(as(right) * right); }
    template <class T, class = tta_osal::IfNumber<T>> SimValue operator/(T right) const
    {
        return with(tta_osal::divide(as(right), tta_osal::promote(right)));
    }
    template <class T, class = tta_osal::IfNumber<T>> int operator==(T right) const { return as(right) == right; }
    int operator==(HalfFloatWord right) const { return (uint16_t)bits == right.getBinaryRep(); }
    int operator==(const SimValue &right) const { return uIntWordValue() == right.uIntWordValue(); }
    template <class T> int operator!=(const T &right) const { return !(*this == right); }
    // For the operators that OpenASIP's class lacks.
    operator ULongWord() const { return uLongWordValue(); }

    int width() const { return width_bits; }
    void setBitWidth(int width) { width_bits = width, bits = 0, upper = {}; }
    void clearToZero(int width = most_bits)
    {
        for (int word = 0; 64 * word < std::min(width, most_bits); word++)
            word_at(64 * word) &= ~tta_osal::zero_extend(~0ULL, round_to_bytes(width - 64 * word));
    }
    void signExtendTo(int width) { bits = width > 0 ? tta_osal::sign_extend(bits, width) : 0; }
    void zeroExtendTo(int width) { bits = width > 0 ? tta_osal::zero_extend(bits, width) : 0; }

    SIntWord intValue() const { return (SIntWord)sLongWordValue(); }
    SIntWord sIntWordValue() const { return intValue(); }
    UIntWord unsignedValue() const { return (UIntWord)uLongWordValue(); }
    UIntWord uIntWordValue() const { return unsignedValue(); }
    SLongWord sLongWordValue() const { return tta_osal::sign_extend(bits, width_bits); }
    ULongWord uLongWordValue() const { return tta_osal::zero_extend(bits, width_bits); }
    HalfFloatWord halfFloatWordValue() const { return halfFloatElement(0); }
    FloatWord floatWordValue() const { return floatElement(0); }
    DoubleWord doubleWordValue() const { return doubleFloatElement(0); }

    // Element 0 is the least significant, but for a wide vector of a big-endian machine, where it is the one at the
    // lowest address. One of more than a bit takes a power of two of bytes.
    void count_elements_from(int top_bit) { top = top_bit; }
    ULongWord &upper_word(int word) { return upper[word - 1]; }
    ULongWord element(size_t index, int width) const
    {
        int first = offset(index, width);
        return tta_osal::zero_extend((first < 64 ? bits : upper[first / 64 - 1]) >> first % 64, width);
    }
    UIntWord bitElement(size_t index) const { return element(index, 1); }
    Byte byteElement(size_t index) const { return element(index, 8); }
    HalfWord halfWordElement(size_t index) const { return element(index, 16); }
    Word wordElement(size_t index) const { return element(index, 32); }
    SIntWord sIntWordElement(size_t index) const { return wordElement(index); }
    UIntWord uIntWordElement(size_t index) const { return wordElement(index); }
    HalfFloatWord halfFloatElement(size_t index) const { return HalfFloatWord(halfWordElement(index)); }
    FloatWord floatElement(size_t index) const { return tta_osal::reinterpret<float>(wordElement(index)); }
    DoubleWord doubleFloatElement(size_t index) const { return tta_osal::reinterpret<double>(element(index, 64)); }

    void setElement(size_t index, int width, ULongWord value)
    {
        int first = offset(index, width);
        ULongWord place = tta_osal::zero_extend(~0ULL, stride(width)) << first % 64, &word = word_at(first);
        word = (word & ~place) | (width == 1 ? value != 0 : tta_osal::zero_extend(value, width)) << first % 64;
    }
    void setBitElement(size_t index, UIntWord value) { setElement(index, 1, value); }
    void setByteElement(size_t index, Byte value) { setElement(index, 8, value); }
    void setHalfWordElement(size_t index, HalfWord value) { setElement(index, 16, value); }
    void setWordElement(size_t index, Word value) { setElement(index, 32, value); }
    void setHalfFloatElement(size_t index, HalfFloatWord value) { setElement(index, 16, value.getBinaryRep()); }
    void setFloatElement(size_t index, float value) { setElement(index, 32, tta_osal::reinterpret<Word>(value)); }
    void setDoubleFloatElement(size_t index, double value) { setElement(index, 64, tta_osal::reinterpret<ULongWord>(value)); }

private:
    static int round_to_bytes(int width) { return (width + 7) / 8 * 8; }
    static int stride(int width) { return width == 1 ? 1 : width <= 8 ? 8 : width <= 16 ? 16 : width <= 32 ? 32 : 64; }
    int offset(size_t index, int width) const
    {
        int limit = top ? top : std::clamp(width_bits, 64, most_bits);
        if (index >= (size_t)limit / stride(width))
            throw std::runtime_error("its behaviour names an element beyond the " + std::to_string(limit) + " bits of a value");
        return top ? top - (index + 1) * stride(width) : index * stride(width);
    }
    ULongWord &word_at(int bit) { return bit < 64 ? bits : upper[bit / 64 - 1]; }
    ULongWord whole_bytes() const { return tta_osal::zero_extend(bits, round_to_bytes(width_bits)); }

    template <class T> auto as(T model) const
    {
        typedef decltype(tta_osal::promote(model)) Type;
        if constexpr (std::is_same_v<Type, HalfFloatWord>)
            return halfFloatWordValue();
        else if constexpr (tta_osal::is_real<Type>)
            return tta_osal::reinterpret<Type>(bits);
        else
            return std::is_signed_v<Type> ? (Type)sLongWordValue() : (Type)uLongWordValue();
    }
    template <class T> SimValue with(T number) const { return SimValue(*this) = number; }

    ULongWord bits; // those above the width mean nothing
    int width_bits, top = 0;
    std::array<ULongWord, most_bits / 64 - 1> upper = {};
};
#endif
