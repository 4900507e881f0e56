// Sends bytes with a start bit and a stop bit. The core waits while one is on its way.
module tta_chip_uart #(
    parameter PORTS = 1,
    parameter CYCLES_A_BIT = 104
) (
    input  wire clk,
    input  wire reset,
    input  wire lock,
    input  wire [PORTS-1:0] request,
    output wire [PORTS-1:0] ready,
    input  wire [PORTS*8-1:0] write_data,
    output wire tx
);
    reg [8:0] complement = 0;    // of the bits that are left, so that the line is high from power-on
    reg [3:0] bits_left;
    reg [15:0] cycles_left;
    reg is_free;
    reg [7:0] sent;
    integer port;

    wire [PORTS-1:0] chosen;
    wire serves;
    tta_chip_arbiter #(PORTS) arbiter (clk, reset, lock, is_free, request, request, ready, chosen, serves);

    always @* begin
        sent = 0;
        for (port = 0; port < PORTS; port = port + 1)
            if (chosen[port]) sent = write_data[port*8 +: 8];
    end

    assign tx = !complement[0];
    always @(posedge clk)
        if (reset) begin
            complement <= 0;
            is_free <= 1;
        end else if (is_free) begin
            if (serves) complement <= ~{sent, 1'b0};
            is_free <= !serves;
            bits_left <= 9;
            cycles_left <= CYCLES_A_BIT - 1;
        end else if (cycles_left != 0)
            cycles_left <= cycles_left - 1;
        else begin
            complement <= complement >> 1;
            is_free <= bits_left == 0;
            bits_left <= bits_left - 1;
            cycles_left <= CYCLES_A_BIT - 1;
        end
endmodule
