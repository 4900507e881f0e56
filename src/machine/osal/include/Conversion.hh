// The strings of OpenASIP's library, as far as behaviours use them.
#ifndef TTA_CONVERSION_HH
#define TTA_CONVERSION_HH
#include "SimValue.hh"

#include <bitset>
#include <iomanip>
#include <sstream>
#include <string>

struct Conversion {
    template <class T> static std::string toString(const T &value) { return written(value); }
    static std::string toString(double value, unsigned precision) { return written(std::setprecision(precision), value); }
    template <class T> static std::string toHexString(T value, size_t digits = 0, bool has_prefix = true)
    {
        return written(has_prefix ? "0x" : "", std::hex, std::setfill('0'), std::setw(digits), value);
    }
    static std::string toBinary(unsigned value, unsigned digits = 0)
    {
        std::string text = std::string(digits, '0') + std::bitset<32>(value).to_string();
        return text.substr(digits ? text.size() - digits : std::min(text.find('1'), text.size() - 1));
    }

    template <class T> static int toInt(const T &source) { return number<int>(source); }
    template <class T> static unsigned toUnsignedInt(const T &source) { return number<unsigned>(source); }
    template <class T> static SLongWord toLong(const T &source) { return number<SLongWord>(source); }
    template <class T> static ULongWord toUnsignedLong(const T &source) { return number<ULongWord>(source); }
    template <class T> static float toFloat(const T &source) { return number<float>(source); }
    template <class T> static double toDouble(const T &source) { return number<double>(source); }
    static int toInt(double source) { return (int)source; }
    static SLongWord toLong(double source) { return (SLongWord)source; }

private:
    template <class... Parts> static std::string written(const Parts &...parts)
    {
        std::ostringstream stream;
        (stream << ... << parts);
        return stream.str();
    }

    template <class Number> static bool read(const std::string &text, Number &value, int base = 10)
    {
        std::istringstream stream(text);
        std::string rest;
        return stream >> std::setbase(base) >> value && !(stream >> rest);
    }

    // The source is printed and read back. An integer may also be written as 0x1f or as 101b.
    template <class Number, class T> static Number number(const T &source)
    {
        std::string text = written(source);
        Number value;
        ULongWord bits;
        if (read(text, value) && (std::is_signed_v<Number> || text.find('-') == text.npos))
            return value;
        if (std::is_integral_v<Number> && text.rfind("0x", 0) == 0 && read(text, bits, 16))
            return (Number)bits;
        size_t digits = text.find_first_not_of("01");
        if (std::is_integral_v<Number> && digits - 1 < 8 * sizeof value && text.substr(digits) == "b")
            return (Number)std::stoull(text, nullptr, 2);
        throw std::runtime_error("cannot convert '" + text + "' to a number");
    }
};

struct TCEString : std::string {
    using std::string::string;
    TCEString() = default;
    TCEString(const std::string &text) : std::string(text) {}
    template <class T> TCEString &operator<<(const T &value) { return append(Conversion::toString(value)), *this; }
};
#endif
