// The behaviour of checksum.opp is the Verilated checksum.v.
#include "Vchecksum.h"

#include <ttaplugin.h>

namespace
{

struct Circuit {
    VerilatedContext context;
    Vchecksum ports{&context};

    void tick()
    {
        ports.clk = 0;
        ports.eval();
        ports.clk = 1;
        ports.eval();
    }
};

// A unit's state is a pointer to its circuit.
Circuit *&circuit_of(void *state)
{
    return *static_cast<Circuit **>(state);
}

void initialise(void *state, TtaUnit *)
{
    Circuit *circuit = circuit_of(state) = new Circuit;
    circuit->ports.lock = 0;
    circuit->ports.reset = 1;
    circuit->tick();
    circuit->ports.reset = 0;
}

void finalise(void *state, TtaUnit *)
{
    circuit_of(state)->ports.final();
    delete circuit_of(state);
}

void crc_byte(const uint64_t *in, uint64_t *out, void *state, TtaUnit *)
{
    Circuit *circuit = circuit_of(state);
    circuit->ports.crc_byte_in1 = in[0];
    circuit->ports.crc_byte_start = 1;
    circuit->tick();
    circuit->ports.crc_byte_start = 0;
    out[0] = circuit->ports.crc_byte_out2;
}

const TtaStateType circuit_type = {sizeof(Circuit *), initialise, nullptr, finalise};

} // namespace

extern "C" const TtaOperation tta_operation_crc_byte = {TTA_PLUGIN_VERSION, crc_byte, &circuit_type};
