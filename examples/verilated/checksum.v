// A running CRC-32, a byte at a time. Its latency is 2.
module tta_ops_checksum #(
    parameter crc_byte_latency = 2
) (
    input  wire        clk,
    input  wire        reset,
    input  wire        lock,
    input  wire        crc_byte_start,
    input  wire [31:0] crc_byte_in1,
    output wire [31:0] crc_byte_out2
);
    reg [31:0] remainder, next;
    integer i;

    always @* begin
        next = remainder ^ {24'd0, crc_byte_in1[7:0]};
        for (i = 0; i < 8; i = i + 1)
            next = (next >> 1) ^ (next[0] ? 32'hedb88320 : 32'd0);
    end

    always @(posedge clk)
        if (reset) remainder <= ~32'd0;
        else if (crc_byte_start && !lock) remainder <= next;

    assign crc_byte_out2 = ~remainder;
endmodule
