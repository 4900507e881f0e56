// A core of libttacc as a loosely timed SystemC module with TLM-2.0 sockets.
//
// Its thread runs ahead by up to the global quantum, but waits for its own time before each transaction, so
// transactions come in the order of time whatever the quantum. Errors are reports of the type "ttacc".
#ifndef TTACC_SYSTEMC_HPP
#define TTACC_SYSTEMC_HPP
#include <algorithm>
#include <cstdlib>
#include <exception>
#include <list>
#include <memory>
#include <string>
#include <systemc>
#include <tlm>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <ttacc.h>
#include <utility>

namespace ttacc
{

// A range of an address space, whose MAUs must be bytes, that lies outside the core.
struct Window {
    std::string space; // empty for that of ordinary variables
    uint64_t address, size;
    uint64_t bus_address; // of its start, in transactions
    bool is_memory;       // it gets the program's initial data, by debug transport
};

class Core : public sc_core::sc_module
{
  public:
    tlm_utils::simple_initiator_socket_optional<Core> initiator{"initiator"}; // for the windows
    tlm_utils::simple_target_socket_optional<Core> target{"target"}; // into the space of ordinary variables
    sc_core::sc_event ended;

    SC_HAS_PROCESS(Core);

    // The program must outlive the module. `memory_model` is the text of `ttasim --memory`.
    Core(const sc_core::sc_module_name &name, const ttacc_program *program, const sc_core::sc_time &period,
         const char *memory_model = nullptr)
        : sc_module(name), period(period)
    {
        char *error = nullptr;
        core.reset(ttacc_core_create(program, memory_model, &error));
        if (!core)
            report_and_free(error);
        if (period == sc_core::SC_ZERO_TIME)
            report("the clock period is zero, or below the time resolution");
        target.register_b_transport(this, &Core::serve);
        target.register_transport_dbg(this, &Core::serve_debug);
        SC_THREAD(run);
        set_stack_size(stack_bytes);
    }

    // Before the simulation starts.
    void map(const Window &window)
    {
        if (sc_core::sc_start_of_simulation_invoked())
            report("windows must be mapped before the simulation starts");
        else
            mappings.push_back({this, window});
    }

    ttacc_core *handle()
    {
        return core.get();
    }
    const ttacc_run &state() const
    {
        return *ttacc_core_state(core.get());
    }

  private:
    // The simulator, and any plug-in, runs on the thread's stack.
    static constexpr size_t stack_bytes = 8 << 20;

    struct Mapping {
        Core *owner;
        Window window;
    };

    std::unique_ptr<ttacc_core, void (*)(ttacc_core *)> core{nullptr, ttacc_core_free};
    sc_core::sc_time period;
    std::list<Mapping> mappings;
    std::exception_ptr thrown; // by a target or the kernel; it must not pass through the C library

    void report(const std::string &message) const
    {
        SC_REPORT_ERROR("ttacc", (std::string(name()) + ": " + message).c_str());
    }

    void report_and_free(char *error) const
    {
        std::string message = error;
        std::free(error);
        report(message);
    }

    void throw_held()
    {
        if (thrown)
            std::rethrow_exception(std::exchange(thrown, nullptr));
    }

    sc_core::sc_time time_of(uint64_t cycle) const
    {
        return sc_core::sc_time::from_value(period.value() * cycle);
    }

    void wait_for(uint64_t cycle)
    {
        if (time_of(cycle) > sc_core::sc_time_stamp())
            wait(time_of(cycle) - sc_core::sc_time_stamp());
    }

    bool transport(const Window &window, ttacc_access &access)
    {
        tlm::tlm_generic_payload payload;
        payload.set_command(access.is_write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
        payload.set_address(window.bus_address + access.offset);
        payload.set_data_ptr(access.bytes);
        payload.set_data_length(access.length);
        payload.set_streaming_width(access.length);
        if (access.is_debug)
            return initiator->transport_dbg(payload) == access.length;
        wait_for(access.cycle);
        sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
        initiator->b_transport(payload, delay);
        sc_core::sc_time taken = sc_core::sc_time_stamp() + delay - time_of(access.cycle);
        access.wait_cycles = (taken.value() + period.value() - 1) / period.value();
        return payload.is_response_ok();
    }

    static bool access_window(void *context, ttacc_access *access)
    {
        auto &mapping = *static_cast<Mapping *>(context);
        try {
            return mapping.owner->transport(mapping.window, *access);
        } catch (...) {
            mapping.owner->thrown = std::current_exception();
            return false;
        }
    }

    void start_of_simulation() override
    {
        if (!mappings.empty() && initiator.size() == 0)
            return report("it has a window, but its initiator socket is not bound");
        for (Mapping &mapping : mappings) {
            const Window &window = mapping.window;
            ttacc_device device = {initiator.name(), window.space.empty() ? nullptr : window.space.c_str(),
                                   window.address,   window.size,
                                   access_window,    &mapping,
                                   window.is_memory};
            char *error = nullptr;
            if (core && !ttacc_core_map_device(core.get(), &device, &error))
                report_and_free(error);
        }
    }

    void run()
    {
        if (!core || period == sc_core::SC_ZERO_TIME)
            return;
        while (state().outcome == TTACC_CYCLE_LIMIT) {
            uint64_t ahead =
                tlm::tlm_global_quantum::instance().compute_local_quantum().value() / period.value();
            ttacc_core_resume(core.get(), state().cycles + std::max<uint64_t>(ahead, 1));
            throw_held();
            wait_for(state().cycles);
        }
        ended.notify(sc_core::SC_ZERO_TIME);
        if (state().outcome != TTACC_EXITED)
            report(state().message);
    }

    // Returns the bytes that it has moved.
    unsigned serve_debug(tlm::tlm_generic_payload &payload)
    {
        uint64_t address = payload.get_address();
        unsigned length = payload.get_data_length();
        unsigned char *bytes = payload.get_data_ptr();
        bool is_done =
            payload.is_write()  ? ttacc_core_write(core.get(), nullptr, address, length, bytes, nullptr)
            : payload.is_read() ? ttacc_core_read(core.get(), nullptr, address, length, bytes, nullptr)
                                : true;
        throw_held();
        return is_done ? length : 0;
    }

    void serve(tlm::tlm_generic_payload &payload, sc_core::sc_time &)
    {
        if (payload.get_byte_enable_ptr())
            payload.set_response_status(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
        else if (payload.get_streaming_width() < payload.get_data_length())
            payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
        else
            payload.set_response_status(serve_debug(payload) ? tlm::TLM_OK_RESPONSE
                                                             : tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
};

} // namespace ttacc
#endif
