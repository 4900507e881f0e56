// OpenASIP's behaviour macros, on top of ttaplugin.h, so that a module's .cc file builds as it is.
#ifndef TTA_OSAL_HH
#define TTA_OSAL_HH
#include "ttaplugin.h"

#include <cassert>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <new>
#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

typedef uint8_t Byte;
typedef uint16_t HalfWord;
typedef uint32_t Word, UIntWord;
typedef int32_t SIntWord, SignedWord;
typedef uint64_t ULongWord, LongWord;
typedef int64_t SLongWord, SignedLongWord;
typedef float FloatWord;
typedef double DoubleWord;
typedef std::string TCEString;
const int BYTE_BITWIDTH = 8, WORD_BITWIDTH = 32, INT_WORD_SIZE = 32;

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

class HalfFloatWord {
public:
    HalfFloatWord() : bits(0) {}
    explicit HalfFloatWord(uint16_t binary) : bits(binary) {}
    explicit HalfFloatWord(float value) : bits(tta_osal::reinterpret<uint16_t>((_Float16)value)) {}
    operator float() const { return (float)tta_osal::reinterpret<_Float16>(bits); }
    uint16_t getBinaryRep() const { return bits; }

private:
    uint16_t bits;
};

// The contents of a port. Assignment keeps the port's width.
class SimValue {
public:
    explicit SimValue(int width = 64) : bits(0), width_bits(width) {}
    SimValue(ULongWord value, int width) : bits(tta_osal::zero_extend(value, width)), width_bits(width) {}
    SimValue(const SimValue &) = default;

    template <class Integer, class = std::enable_if_t<std::is_integral_v<Integer> || std::is_enum_v<Integer>>>
    SimValue &operator=(Integer value) { return set((ULongWord)value); }
    SimValue &operator=(const SimValue &other) { return set(other.bits); }
    SimValue &operator=(HalfFloatWord value) { return set(value.getBinaryRep()); }
    SimValue &operator=(float value) { return set(tta_osal::reinterpret<uint32_t>(value)); }
    SimValue &operator=(double value) { return set(tta_osal::reinterpret<uint64_t>(value)); }
    operator ULongWord() const { return bits; }

    int width() const { return width_bits; }
    SIntWord intValue() const { return (SIntWord)sLongWordValue(); }
    SIntWord sIntWordValue() const { return intValue(); }
    UIntWord unsignedValue() const { return (UIntWord)bits; }
    UIntWord uIntWordValue() const { return (UIntWord)bits; }
    SLongWord sLongWordValue() const { return tta_osal::sign_extend(bits, width_bits); }
    ULongWord uLongWordValue() const { return bits; }
    HalfFloatWord halfFloatWordValue() const { return HalfFloatWord((uint16_t)bits); }
    FloatWord floatWordValue() const { return tta_osal::reinterpret<float>((uint32_t)bits); }
    DoubleWord doubleWordValue() const { return tta_osal::reinterpret<double>(bits); }

    // Element 0 is the least significant.
    ULongWord element(int index, int width) const { return tta_osal::zero_extend(bits >> index * width, width); }
    void setElement(int index, int width, ULongWord value)
    {
        ULongWord mask = tta_osal::zero_extend(~0ULL, width) << index * width;
        set((bits & ~mask) | (value << index * width & mask));
    }

private:
    SimValue &set(ULongWord value)
    {
        bits = tta_osal::zero_extend(value, width_bits);
        return *this;
    }

    ULongWord bits;
    int width_bits;
};

class Memory {
public:
    typedef UIntWord MAU;
    explicit Memory(TtaUnit *owner) : unit(owner) {}
    int MAUSize() const { return (int)unit->mau_bits; }
    bool isLittleEndian() const { return unit->little_endian; }

    MAU read(ULongWord address) { return (MAU)unit->load(unit, address, 1, true); }
    void write(ULongWord address, MAU value) { unit->store(unit, address, 1, true, value); }
    template <class Data> void read(ULongWord address, int size, Data &data) { load(address, size, isLittleEndian(), data); }
    template <class Data> void readLE(ULongWord address, int size, Data &data) { load(address, size, true, data); }
    template <class Data> void readBE(ULongWord address, int size, Data &data) { load(address, size, false, data); }
    void write(ULongWord address, int size, ULongWord data) { unit->store(unit, address, size, isLittleEndian(), data); }
    void writeLE(ULongWord address, int size, ULongWord data) { unit->store(unit, address, size, true, data); }
    void writeBE(ULongWord address, int size, ULongWord data) { unit->store(unit, address, size, false, data); }

private:
    template <class Data> void load(ULongWord address, int size, bool little_endian, Data &data)
    {
        data = unit->load(unit, address, size, little_endian);
    }

    TtaUnit *unit;
};

// Lives for one call of a behaviour.
class OperationContext {
public:
    OperationContext(TtaUnit *owner, void *own_state) : unit(owner), state(own_state), own_memory(owner) {}
    ~OperationContext()
    {
        if (!stream)
            return;
        std::string text = stream->str();
        unit->print(unit, text.data(), text.size());
        delete stream;
    }
    Memory &memory() { return own_memory; }
    ULongWord cycleCount() const { return unit->cycle; }
    TCEString functionUnitName() const { return unit->name; }
    std::ostream &output() { return stream ? *stream : *(stream = new std::ostringstream); }

    TtaUnit *const unit;
    void *const state;

private:
    Memory own_memory;
    std::ostringstream *stream = nullptr;
};

namespace tta_osal {
// No exception may reach the simulator, which is C.
template <class Body> void guarded(TtaUnit *unit, void *state, Body body)
{
    try {
        OperationContext context(unit, state);
        body(context);
    } catch (const std::exception &error) {
        unit->fail(unit, error.what());
    } catch (...) {
        unit->fail(unit, "its behaviour threw an exception");
    }
}

struct StateBase {
    void tta_initialise(OperationContext &) {}
    void tta_finalise(OperationContext &) {}
    void tta_advance(OperationContext &) {}
};

template <class State> struct StateGlue {
    static void initialise(void *state, TtaUnit *unit)
    {
        guarded(unit, state, [&](OperationContext &context) { (new (state) State())->tta_initialise(context); });
    }
    static void advance(void *state, TtaUnit *unit)
    {
        guarded(unit, state, [&](OperationContext &context) { ((State *)state)->tta_advance(context); });
    }
    static void finalise(void *state, TtaUnit *unit)
    {
        guarded(unit, state, [&](OperationContext &context) { ((State *)state)->tta_finalise(context); });
        ((State *)state)->~State();
    }
    static constexpr bool is_clocked = !std::is_same_v<decltype(&State::tta_advance), decltype(&StateBase::tta_advance)>;
    static constexpr TtaStateType type = {sizeof(State), initialise, is_clocked ? advance : nullptr, finalise};
};

template <class Behavior> void run(const uint64_t *in, uint64_t *out, void *state, TtaUnit *unit)
{
    const uint32_t inputs = unit->input_count, count = inputs + unit->output_count, limit = 64;
    alignas(SimValue) char room[limit][sizeof(SimValue)];
    SimValue *io[limit];
    for (uint32_t i = 0; i < count; i++)
        io[i] = new (room[i]) SimValue(i < inputs ? in[i] : 0, (int)unit->port_bits[i]);
    guarded(unit, state, [&](OperationContext &context) { Behavior().tta_trigger(io, context); });
    for (uint32_t i = inputs; i < count; i++)
        out[i - inputs] = *io[i];
}

inline void take_result(SimValue &argument, ULongWord value) { argument = value; }
template <class Input> void take_result(const Input &, ULongWord) {}

template <class... Arguments> void execute(TtaUnit *unit, const char *name, Arguments &&...arguments)
{
    uint64_t operands[] = {(SimValue() = arguments).uLongWordValue()...};
    uint32_t inputs = unit->execute(unit, name, operands, sizeof...(arguments)), position = 0;
    ((position >= inputs ? take_result(arguments, operands[position]) : void(), position++), ...);
}
} // namespace tta_osal

#define TTA_OSAL_EXPORT(symbol, Behavior, state_type) \
    }; \
    extern "C" const TtaOperation symbol = {TTA_PLUGIN_VERSION, tta_osal::run<Behavior>, state_type};

#define OPERATION(NAME) struct NAME##_Behavior {
#define END_OPERATION(NAME) TTA_OSAL_EXPORT(tta_operation_##NAME, NAME##_Behavior, nullptr)
#define OPERATION_WITH_STATE(NAME, STATE_NAME) struct NAME##_Behavior { typedef STATE_NAME##_State StateType;
#define END_OPERATION_WITH_STATE(NAME) \
    TTA_OSAL_EXPORT(tta_operation_##NAME, NAME##_Behavior, &tta_osal::StateGlue<NAME##_Behavior::StateType>::type)
#define TRIGGER bool tta_trigger(TTA_UNUSED SimValue **io, TTA_UNUSED OperationContext &context) const {
#define END_TRIGGER return true; }
#define RETURN_READY
// Only OpenASIP's test generator calls this part.
#define INPUT_VALIDATION bool tta_validate(TTA_UNUSED SimValue **io, TTA_UNUSED OperationContext &context) const {
#define END_INPUT_VALIDATION return false; }
#define DECLARE_VALID return true

#define DEFINE_STATE(NAME) struct NAME##_State : tta_osal::StateBase {
#define END_DEFINE_STATE };
#define INIT_STATE(NAME) public: void tta_initialise(TTA_UNUSED OperationContext &context) {
#define END_INIT_STATE }
#define FINALIZE_STATE(NAME) public: void tta_finalise(TTA_UNUSED OperationContext &context) {
#define END_FINALIZE_STATE }
#define ADVANCE_CLOCK public: void tta_advance(TTA_UNUSED OperationContext &context) {
#define END_ADVANCE_CLOCK }
#define STATE (*(StateType *)context.state)

#define IO(N) (*io[(N) - 1])
#define BWIDTH(N) IO(N).width()
#define INT(N) IO(N).intValue()
#define UINT(N) IO(N).unsignedValue()
#define LONG(N) IO(N).sLongWordValue()
#define ULONG(N) IO(N).uLongWordValue()
#define HFLT(N) IO(N).halfFloatWordValue()
#define FLT(N) IO(N).floatWordValue()
#define DBL(N) IO(N).doubleWordValue()
#define SUBWORD1(N, INDEX) ((UIntWord)IO(N).element(INDEX, 1))
#define SUBWORD8(N, INDEX) ((Byte)IO(N).element(INDEX, 8))
#define SUBWORD16(N, INDEX) ((HalfWord)IO(N).element(INDEX, 16))
#define SUBWORD32(N, INDEX) ((UIntWord)IO(N).element(INDEX, 32))
#define SUBFLOAT16(N, INDEX) HalfFloatWord(SUBWORD16(N, INDEX))
#define SUBFLOAT32(N, INDEX) tta_osal::reinterpret<float>(SUBWORD32(N, INDEX))
#define SET_SUBWORD1(N, INDEX, VALUE) IO(N).setElement(INDEX, 1, VALUE)
#define SET_SUBWORD8(N, INDEX, VALUE) IO(N).setElement(INDEX, 8, VALUE)
#define SET_SUBWORD16(N, INDEX, VALUE) IO(N).setElement(INDEX, 16, VALUE)
#define SET_SUBWORD32(N, INDEX, VALUE) IO(N).setElement(INDEX, 32, VALUE)
#define SET_SUBFLOAT16(N, INDEX, VALUE) SET_SUBWORD16(N, INDEX, HalfFloatWord(VALUE).getBinaryRep())
#define SET_SUBFLOAT32(N, INDEX, VALUE) SET_SUBWORD32(N, INDEX, tta_osal::reinterpret<uint32_t>((float)(VALUE)))

#define SIGN_EXTEND(VALUE, WIDTH) tta_osal::sign_extend(VALUE, WIDTH)
#define ZERO_EXTEND(VALUE, WIDTH) tta_osal::zero_extend(VALUE, WIDTH)
#define OSAL_WORD_WIDTH 64
#define MEMORY context.memory()
#define MAU_SIZE MEMORY.MAUSize()
#define CYCLE_COUNT context.cycleCount()
#define FU_NAME context.functionUnitName()
#define OUTPUT_STREAM context.output()
#define RUNTIME_ERROR(MESSAGE) throw std::runtime_error(MESSAGE);
#define EXEC_OPERATION(NAME, ...) tta_osal::execute(context.unit, #NAME, __VA_ARGS__);
#define OP(NAME, ...) tta_osal::execute(context.unit, #NAME, __VA_ARGS__);
#endif
