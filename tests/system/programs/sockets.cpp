// One core has its whole data space outside, in a memory that waits. The other has no window. Both get their
// input through the target socket.
#include <cstring>
#include <iostream>
#include <ttacc_systemc.hpp>
#include <vector>

using namespace sc_core;

constexpr uint64_t base = 0x40000000, size = 1 << 24;

struct Bench : sc_module {
    tlm_utils::simple_target_socket<Bench> memory{"memory"};
    tlm_utils::simple_initiator_socket<Bench> first{"first"}, second{"second"};
    std::vector<unsigned char> cells = std::vector<unsigned char>(size);
    uint64_t given = 0, accesses = 0;
    std::string beyond;

    SC_CTOR(Bench)
    {
        memory.register_b_transport(this, &Bench::transport);
        memory.register_transport_dbg(this, &Bench::copy);
        SC_THREAD(give);
    }

    unsigned copy(tlm::tlm_generic_payload &payload)
    {
        unsigned char *own = &cells.at(payload.get_address() - base), *other = payload.get_data_ptr();
        std::memcpy(payload.is_write() ? own : other, payload.is_write() ? other : own, payload.get_data_length());
        return payload.get_data_length();
    }

    void transport(tlm::tlm_generic_payload &payload, sc_time &delay)
    {
        wait(15, SC_NS);
        delay += sc_time(10, SC_NS);
        accesses++;
        copy(payload);
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }

    std::string write(tlm_utils::simple_initiator_socket<Bench> &socket, uint64_t address)
    {
        unsigned char byte = 21;
        tlm::tlm_generic_payload payload;
        payload.set_write();
        payload.set_address(address);
        payload.set_data_ptr(&byte);
        payload.set_data_length(1);
        payload.set_streaming_width(1);
        sc_time delay;
        socket->b_transport(payload, delay);
        return payload.get_response_string();
    }

    void give()
    {
        wait(5, SC_US);
        write(first, given);
        write(second, given);
        beyond = write(second, UINT64_MAX);
    }
};

int sc_main(int, char **arguments)
{
    const char *files[] = {arguments[2], nullptr}, *flags[] = {"-k", "given", nullptr};
    ttacc_machine *machine = ttacc_machine_edit(ttacc_machine_load(arguments[1], nullptr), "set-space data bytes=16777216", nullptr);
    ttacc_program *program = ttacc_compile(machine, files, flags, nullptr);
    ttacc::Core outer("outer", program, sc_time(10, SC_NS)), inner("inner", program, sc_time(10, SC_NS));
    Bench bench("bench");
    ttacc_core_find_symbol(outer.handle(), "given", nullptr, &bench.given, nullptr);
    outer.map({"", 0, size, base, true});
    outer.initiator.bind(bench.memory);
    bench.first.bind(outer.target);
    bench.second.bind(inner.target);
    sc_start(1, SC_MS);
    std::cout << "status " << outer.state().exit_status << " and " << inner.state().exit_status << ", beyond the memory "
              << bench.beyond << ", " << double(outer.state().stall_cycles) / bench.accesses << " cycles an access\n";
    return 0;
}
