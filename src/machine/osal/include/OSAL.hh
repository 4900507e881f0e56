// OpenASIP's behaviour macros, on top of ttaplugin.h, so that a module's .cc file builds as it is.
#ifndef TTA_OSAL_HH
#define TTA_OSAL_HH
#include "Conversion.hh"
#include "SimValue.hh"
#include "ttaplugin.h"

#include <cassert>
#include <cstdlib>
#include <iostream>
#include <new>
#include <utility>
#include <vector>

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

    template <class Real> using IfReal = std::enable_if_t<std::is_floating_point_v<Real>>;
    template <class Real> IfReal<Real> read(ULongWord address, Real &data) { load_real(address, isLittleEndian(), data); }
    template <class Real> IfReal<Real> readLE(ULongWord address, Real &data) { load_real(address, true, data); }
    template <class Real> IfReal<Real> readBE(ULongWord address, Real &data) { load_real(address, false, data); }
    template <class Real> IfReal<Real> write(ULongWord address, Real data) { store_real(address, isLittleEndian(), data); }
    template <class Real> IfReal<Real> writeLE(ULongWord address, Real data) { store_real(address, true, data); }
    template <class Real> IfReal<Real> writeBE(ULongWord address, Real data) { store_real(address, false, data); }

private:
    template <class Data> void load(ULongWord address, int size, bool little_endian, Data &data)
    {
        data = unit->load(unit, address, size, little_endian);
    }
    template <class Real> void load_real(ULongWord address, bool little_endian, Real &data)
    {
        data = tta_osal::reinterpret<Real>(unit->load(unit, address, maus_of(sizeof data), little_endian));
    }
    template <class Real> void store_real(ULongWord address, bool little_endian, Real data)
    {
        unit->store(unit, address, maus_of(sizeof data), little_endian, tta_osal::reinterpret<ULongWord>(data));
    }
    // A unit with no memory is told so by the access.
    uint32_t maus_of(size_t bytes) const { return unit->mau_bits ? (8 * bytes - 1) / unit->mau_bits + 1 : 1; }

    TtaUnit *unit;
};

namespace tta_osal {
// The unit whose behaviour this thread is running.
inline thread_local TtaUnit *running_unit;

struct OutputBuffer : std::streambuf {
    std::streamsize xsputn(const char *bytes, std::streamsize length) override
    {
        if (running_unit)
            running_unit->print(running_unit, bytes, length);
        return length;
    }
    int overflow(int character) override
    {
        char byte = (char)character;
        xsputn(&byte, character != traits_type::eof());
        return traits_type::not_eof(character);
    }
};
} // namespace tta_osal

// What OpenASIP's behaviours hand to runtimeError.
inline const struct Operation {} parent_;

struct OperationGlobals {
    [[noreturn]] static void runtimeError(const char *message, const char *, int, const Operation &)
    {
        throw std::runtime_error(message);
    }
    // One stream, so that std::hex lasts from call to call. With a destructor it would keep the plug-in loaded.
    static std::ostream &outputStream()
    {
        struct Stream : tta_osal::OutputBuffer, std::ostream {
            Stream() : std::ostream(this) {}
        };
        alignas(Stream) static thread_local char room[sizeof(Stream)];
        static thread_local Stream *stream = new (room) Stream;
        return *stream;
    }
};

// Standard output is the program's alone.
struct Application {
    static std::ostream &logStream() { return std::cerr; }
    static std::ostream &warningStream() { return std::cerr; }
    static std::ostream &errorStream() { return std::cerr; }
    static int verboseLevel() { return 0; }
    [[noreturn]] static void abortProgram() { throw std::runtime_error("its behaviour aborted"); }
};

// Lives for one call of a behaviour.
class OperationContext {
public:
    OperationContext(TtaUnit *owner, void *own_state)
        : unit(owner), state(own_state), own_memory(owner), caller(std::exchange(tta_osal::running_unit, owner)) {}
    OperationContext(const OperationContext &) = delete;
    ~OperationContext() { tta_osal::running_unit = caller; }
    Memory &memory() { return own_memory; }
    ULongWord cycleCount() const { return unit->cycle; }
    TCEString functionUnitName() const { return unit->name; }
    int contextId() const { return (int)unit->id; }

    TtaUnit *const unit;
    void *const state;

private:
    Memory own_memory;
    TtaUnit *caller;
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
    for (uint32_t i = 0; i < count; i++) {
        io[i] = new (room[i]) SimValue(i < inputs ? *in++ : 0, (int)unit->port_bits[i]);
        if (unit->operand_bits[i] > 64 && !unit->little_endian)
            io[i]->count_elements_from(unit->operand_bits[i]);
        for (uint32_t word = 1; i < inputs && 64 * word < unit->operand_bits[i]; word++)
            io[i]->upper_word(word) = *in++;
    }
    guarded(unit, state, [&](OperationContext &context) { Behavior().tta_trigger(io, context); });
    for (uint32_t i = inputs; i < count; i++) {
        *out++ = io[i]->uLongWordValue();
        for (uint32_t word = 1; 64 * word < unit->operand_bits[i]; word++)
            *out++ = io[i]->upper_word(word);
    }
}

template <class Argument> ULongWord operand_value(const Argument &argument)
{
    if constexpr (is_integer<Argument>)
        return argument;
    else
        return (SimValue() = argument).uLongWordValue();
}

inline uint32_t operand_bits(const SimValue &argument) { return argument.width(); }
template <class Number> uint32_t operand_bits(const Number &) { return 64; }

inline void take_result(SimValue &argument, ULongWord value, uint32_t width) { argument.setElement(0, width, value); }
template <class Input> void take_result(const Input &, ULongWord, uint32_t) {}

template <class... Arguments> void execute(TtaUnit *unit, const char *name, Arguments &&...arguments)
{
    uint64_t operands[] = {operand_value(arguments)...};
    uint32_t widths[] = {operand_bits(arguments)...}, position = 0;
    uint32_t inputs = unit->execute_with_widths(unit, name, operands, widths, sizeof...(arguments));
    ((position >= inputs ? take_result(arguments, operands[position], widths[position]) : void(), position++), ...);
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
#define SUBWORD1(N, INDEX) IO(N).bitElement(INDEX)
#define SUBWORD8(N, INDEX) IO(N).byteElement(INDEX)
#define SUBWORD16(N, INDEX) IO(N).halfWordElement(INDEX)
#define SUBWORD32(N, INDEX) IO(N).wordElement(INDEX)
#define SUBFLOAT16(N, INDEX) IO(N).halfFloatElement(INDEX)
#define SUBFLOAT32(N, INDEX) IO(N).floatElement(INDEX)
#define SUBFLOAT64(N, INDEX) IO(N).doubleFloatElement(INDEX)
#define SET_SUBWORD1(N, INDEX, VALUE) IO(N).setBitElement(INDEX, VALUE)
#define SET_SUBWORD8(N, INDEX, VALUE) IO(N).setByteElement(INDEX, VALUE)
#define SET_SUBWORD16(N, INDEX, VALUE) IO(N).setHalfWordElement(INDEX, VALUE)
#define SET_SUBWORD32(N, INDEX, VALUE) IO(N).setWordElement(INDEX, VALUE)
#define SET_SUBFLOAT16(N, INDEX, VALUE) IO(N).setHalfFloatElement(INDEX, HalfFloatWord(VALUE))
#define SET_SUBFLOAT32(N, INDEX, VALUE) IO(N).setFloatElement(INDEX, VALUE)
#define SET_SUBFLOAT64(N, INDEX, VALUE) IO(N).setDoubleFloatElement(INDEX, VALUE)

#define SIGN_EXTEND(VALUE, WIDTH) tta_osal::sign_extend(VALUE, WIDTH)
#define ZERO_EXTEND(VALUE, WIDTH) tta_osal::zero_extend(VALUE, WIDTH)
#define OSAL_WORD_WIDTH 64
#define MEMORY context.memory()
#define MAU_SIZE MEMORY.MAUSize()
#define CYCLE_COUNT context.cycleCount()
#define FU_NAME context.functionUnitName()
#define CONTEXT_ID context.contextId()
#define OUTPUT_STREAM OperationGlobals::outputStream()
#define RUNTIME_ERROR(MESSAGE) throw std::runtime_error(MESSAGE);
#define abortWithError(MESSAGE) throw std::runtime_error(MESSAGE);
#define EXEC_OPERATION(NAME, ...) tta_osal::execute(context.unit, #NAME, __VA_ARGS__);
#define OP(NAME, ...) tta_osal::execute(context.unit, #NAME, __VA_ARGS__);
#endif
