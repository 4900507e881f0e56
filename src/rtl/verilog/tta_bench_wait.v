// The wait states of one channel.
module tta_bench_wait #(
    parameter OPTION = "wait=%d",
    parameter NUMBER = 0
) (
    input  wire clk,
    input  wire reset,
    input  wire lock,
    input  wire request,
    output wire ready
);
    reg [31:0] fixed, waited;
    reg [31:0] noise;    // 0 without +random_waits

    initial begin
        if (!$value$plusargs(OPTION, fixed)) fixed = 0;
        if ($value$plusargs("random_waits=%d", noise)) noise = ((noise + 32'd977 * NUMBER) * 32'h9e3779b1) | 32'd1;
        else noise = 0;
    end

    // One request in four waits longer. Without a request, ready means nothing.
    wire [31:0] more = noise[31:30] == 2'd3 ? {30'd0, noise[29:28]} : 32'd0;
    assign ready = request ? waited >= fixed + more : noise[27];

    always @(posedge clk)
        if (reset || !lock) begin
            waited <= 0;
            noise <= noise * 32'h93d765dd;
        end else
            waited <= waited + 1;
endmodule
