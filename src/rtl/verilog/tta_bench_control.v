// The clock, the reset, and the end of the run. The core has no halt: as in the simulator, a run ends after
// one of the instructions that images/ends.txt lists, or before the one beyond the last.
//
// An instruction's cycles are those in which its requests are on the core's ports.
module tta_bench_control #(
    parameter ADDRESS_BITS = 1,
    parameter [ADDRESS_BITS-1:0] FIRST_ADDRESS = 0,
    parameter FETCH_CYCLES = 1,
    parameter ACCESS_STAGE = 0
) (
    output reg  clk,
    output reg  reset,
    input  wire lock,
    input  wire [ADDRESS_BITS-1:0] fetch_address,
    output wire is_running,       // the moves of an instruction are on the buses,
    output wire [31:0] address,   // and this is its place in the program
    output wire is_at_host,       // it is that of +host_address
    output reg  is_after_host     // the last requests were those of that instruction
);
    localparam LAG = FETCH_CYCLES + ACCESS_STAGE;
    localparam END_LIMIT = 1024;

    reg [31:0] length, ends [0:END_LIMIT-1], number, host_address;
    reg [63:0] cycles, max_cycles;
    reg [ADDRESS_BITS*LAG-1:0] earlier;
    reg [LAG-1:0] has_started;
    reg has_ended;
    integer end_count, file, cycles_file;

    // The addresses that were fetched 0 to LAG cycles ago.
    wire [ADDRESS_BITS*(LAG+1)-1:0] fetched = {earlier, fetch_address - FIRST_ADDRESS};

    function [31:0] fetched_ago(input integer ago);
        begin
            fetched_ago = 0;
            fetched_ago[ADDRESS_BITS-1:0] = fetched[ADDRESS_BITS*ago +: ADDRESS_BITS];
        end
    endfunction

    function ends_run(input [31:0] current, input [31:0] next);
        integer i;
        begin
            // The address beyond the last is 0 if the program fills its space.
            ends_run = next == length || (next == 0 && current + 1 == length && (length >> ADDRESS_BITS) != 0);
            for (i = 0; i < end_count; i = i + 1)
                if (ends[i] == current) ends_run = 1;
        end
    endfunction

    wire [ADDRESS_BITS+31:0] running = {32'd0, fetched[ADDRESS_BITS*FETCH_CYCLES +: ADDRESS_BITS]};
    wire unused = &{1'b0, running[ADDRESS_BITS+31:32]};
    assign address = running[31:0];
    assign is_at_host = address == host_address;
    assign is_running = has_started[FETCH_CYCLES-1];

    initial begin
        clk = 0;
        reset = 1;
        has_started = 0;
        has_ended = 0;
        is_after_host = 0;
        if (!$value$plusargs("host_address=%d", host_address)) host_address = ~32'd0;
        cycles = 0;
        end_count = 0;
        if (!$value$plusargs("max_cycles=%d", max_cycles)) max_cycles = ~64'd0;
        cycles_file = $fopen("cycles.txt", "w");
        file = $fopen("images/ends.txt", "r");
        if (file == 0) begin
            $display("error: cannot read images/ends.txt; run the bench in the folder of its design");
            $finish;
        end else if ($fscanf(file, "%d", length) == 1)
            while (end_count < END_LIMIT && $fscanf(file, "%d", number) == 1) begin
                ends[end_count] = number;
                end_count = end_count + 1;
            end
        forever #1 clk = !clk;
    end

    always @(posedge clk) begin
        reset <= 0;
        if (has_started[LAG-1]) cycles <= cycles + 1;
        if (!reset && !lock) begin
            earlier <= fetched[ADDRESS_BITS*LAG-1:0];
            has_started <= ~(~has_started << 1);
            if (has_started[LAG-1]) has_ended <= ends_run(fetched_ago(LAG), fetched_ago(LAG - 1));
            is_after_host <= has_started[LAG-1] && fetched_ago(LAG) == host_address;
        end
    end

    always @(negedge clk)
        if (has_ended || cycles == max_cycles || (length == 0 && !reset)) begin
            if (has_ended || length == 0) $fdisplay(cycles_file, "%0d", cycles);
            else $display("error: stopped by +max_cycles");
            $fflush;
            $finish;
        end
endmodule
