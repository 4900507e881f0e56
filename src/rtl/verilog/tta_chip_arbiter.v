// Serves several channels, one a cycle, and keeps the core locked until the last. The urgent ones go first.
module tta_chip_arbiter #(
    parameter PORTS = 1
) (
    input  wire clk,
    input  wire reset,
    input  wire lock,
    input  wire is_free,    // whoever serves can do so at the coming edge
    input  wire [PORTS-1:0] request,
    input  wire [PORTS-1:0] is_urgent,
    output wire [PORTS-1:0] ready,
    output wire [PORTS-1:0] chosen,
    output wire serves      // the chosen one, at the coming edge
);
    reg [PORTS-1:0] done;
    wire [PORTS-1:0] pending = PORTS == 1 ? request : request & ~done;
    wire [PORTS-1:0] first = (pending & is_urgent) != 0 ? pending & is_urgent : pending;
    wire is_last = PORTS == 1 || pending == chosen;

    assign chosen = PORTS == 1 ? {PORTS{1'b1}} : first & -first;
    assign ready = {PORTS{is_last && is_free}};
    assign serves = !reset && is_free && pending != 0 && !(is_last && lock);

    always @(posedge clk)
        if (reset || !lock) done <= 0;
        else if (serves) done <= done | chosen;
endmodule
