// A data memory in block RAM. Several requests of one instruction take turns, loads first.
module tta_chip_memory #(
    parameter IMAGE = "",
    parameter PORTS = 1,
    parameter ADDRESS_BITS = 1,
    parameter MAUS = 1,
    parameter MAU_BITS = 8,
    parameter FIRST_ROW = 0,
    parameter LAST_ROW = 1
) (
    input  wire clk,
    input  wire reset,
    input  wire lock,
    input  wire [PORTS-1:0] request,
    output wire [PORTS-1:0] ready,
    input  wire [PORTS*ADDRESS_BITS-1:0] address,
    input  wire [PORTS*MAUS-1:0] write_mask,
    input  wire [PORTS*MAUS*MAU_BITS-1:0] write_data,
    output wire [PORTS*MAUS*MAU_BITS-1:0] read_data
);
    localparam ROW_BITS = MAUS * MAU_BITS;

    reg [ROW_BITS-1:0] rows [FIRST_ROW:LAST_ROW];
    initial if (IMAGE != "") $readmemh(IMAGE, rows);

    wire [PORTS-1:0] loads, chosen;
    wire serves;
    tta_chip_arbiter #(PORTS) arbiter (clk, reset, lock, 1'b1, request, loads, ready, chosen, serves);

    reg [ADDRESS_BITS-1:0] row;
    reg [MAUS-1:0] mask;
    reg [ROW_BITS-1:0] stored, loaded;
    integer port, mau;

    always @* begin
        row = 0;
        mask = 0;
        stored = 0;
        for (port = 0; port < PORTS; port = port + 1)
            if (chosen[port]) begin
                row = address[port*ADDRESS_BITS +: ADDRESS_BITS];
                mask = write_mask[port*MAUS +: MAUS];
                stored = write_data[port*ROW_BITS +: ROW_BITS];
            end
    end

    always @(posedge clk) begin
        for (mau = 0; mau < MAUS; mau = mau + 1)
            if (serves && mask[mau]) rows[row][mau*MAU_BITS +: MAU_BITS] <= stored[mau*MAU_BITS +: MAU_BITS];
        if (serves && mask == 0) loaded <= rows[row];
    end

    // With several ports, a load that is served early must not show until the core advances.
    genvar each;
    generate
        for (each = 0; each < PORTS; each = each + 1) begin : ports
            reg was_served, has_advanced;
            reg [ROW_BITS-1:0] kept, shown;
            wire [ROW_BITS-1:0] latest = was_served ? loaded : kept;
            wire [ROW_BITS-1:0] given = has_advanced ? latest : shown;

            assign loads[each] = write_mask[each*MAUS +: MAUS] == 0;
            assign read_data[each*ROW_BITS +: ROW_BITS] = PORTS == 1 ? loaded : given;
            always @(posedge clk) begin
                was_served <= serves && chosen[each];
                has_advanced <= !lock;
                kept <= latest;
                shown <= given;
            end
        end
    endgenerate
endmodule
