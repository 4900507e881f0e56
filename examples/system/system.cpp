// Two cores on one bus, with a shared memory and a serial port.
// Usage: system MACHINE.adf PRODUCER.c CONSUMER.c [QUANTUM_NS]
#include "board.h"

#include <cstring>
#include <iostream>
#include <tlm_utils/multi_passthrough_target_socket.h>
#include <ttacc_systemc.hpp>

using namespace sc_core;

// It serves one transaction at a time, so a core also waits for the other's.
struct Bus : sc_module {
    tlm_utils::multi_passthrough_target_socket<Bus> target{"target"};
    unsigned char memory[MEMORY_BYTES] = {};
    sc_time memory_time{20, SC_NS}, byte_time{1, SC_US};
    sc_time bus_free, serial_free;

    explicit Bus(const sc_module_name &name) : sc_module(name)
    {
        target.register_b_transport(this, &Bus::transport);
    }

    void transport(int, tlm::tlm_generic_payload &payload, sc_time &delay)
    {
        uint64_t offset = payload.get_address() - MEMORY_ADDRESS;
        unsigned char *bytes = payload.get_data_ptr();
        unsigned length = payload.get_data_length();
        sc_time start = std::max(sc_time_stamp() + delay, bus_free);
        if (offset < MEMORY_BYTES && length <= MEMORY_BYTES - offset) {
            std::memcpy(payload.is_write() ? memory + offset : bytes,
                        payload.is_write() ? bytes : memory + offset, length);
            bus_free = start + memory_time;
        } else if (payload.get_address() == SERIAL_ADDRESS && payload.is_write()) {
            std::cout << bytes[0];
            bus_free = std::max(start, serial_free);
            serial_free = bus_free + byte_time;
        } else {
            return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
        }
        delay = bus_free - sc_time_stamp();
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }
};

static void run(const ttacc_program *first, const ttacc_program *second)
{
    sc_time period(10, SC_NS);
    ttacc::Core producer("producer", first, period),
        consumer("consumer", second, period, "@code:cache=64,line=8,miss=4");
    Bus bus("bus");
    for (ttacc::Core *core : {&producer, &consumer}) {
        core->map({"bus", 0, 2 * SERIAL_ADDRESS, 0, false});
        core->initiator.bind(bus.target);
    }
    sc_start();
    for (const ttacc::Core *core : {&producer, &consumer})
        std::cout << core->name() << ": " << core->state().cycles << " cycles, " << core->state().stall_cycles
                  << " stalled\n";
    std::cout << "ended at " << sc_time_stamp().value() / sc_time(1, SC_NS).value() << " ns\n";
}

int sc_main(int count, char **arguments)
{
    if (count < 4) {
        std::cerr << "usage: system MACHINE.adf PRODUCER.c CONSUMER.c [QUANTUM_NS]\n";
        return 2;
    }
    tlm::tlm_global_quantum::instance().set(
        sc_time(count > 4 ? std::strtod(arguments[4], nullptr) : 1000, SC_NS));
    char *error = nullptr;
    const char *producer_files[] = {arguments[2], nullptr}, *consumer_files[] = {arguments[3], nullptr};
    ttacc_machine *machine = ttacc_machine_load(arguments[1], &error);
    ttacc_program *producer = machine ? ttacc_compile(machine, producer_files, nullptr, &error) : nullptr;
    ttacc_program *consumer = producer ? ttacc_compile(machine, consumer_files, nullptr, &error) : nullptr;
    if (!consumer) {
        std::cerr << error << "\n";
        return 1;
    }
    run(producer, consumer);
    ttacc_program_free(consumer);
    ttacc_program_free(producer);
    ttacc_machine_free(machine);
    return 0;
}
