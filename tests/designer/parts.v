// Small models of a machine's parts, for checking the cost model against synthesis.

// A function unit with two inputs and an output. Each parameter adds a group of operations.
module unit #(parameter W = 32, ADD = 0, LOGIC = 0, COMPARE = 0, SHIFT = 0, MUL = 0, STAGES = 1) (
    input clock, trigger, load, input [3:0] opcode, input [W-1:0] t, operand, output [W-1:0] out);
  reg [W-1:0] held, result;
  reg [W-1:0] stage [0:STAGES-1];
  wire [W-1:0] o = load ? operand : held;
  wire [W:0] sum = {1'b0, t} + {1'b0, opcode[0] ? ~o : o} + opcode[0];
  wire [$clog2(W)-1:0] distance = o;
  wire signed [W:0] widened = {opcode[0] & t[W-1], t};
  wire [W:0] shifted = widened >>> distance;
  integer i;
  always @* begin
    result = 0;
    case (opcode)
      0, 1: if (ADD) result = sum;
      2: if (LOGIC) result = t & o;
      4: if (LOGIC) result = t | o;
      6: if (LOGIC) result = t ^ o;
      3: if (COMPARE) result = t == o;
      5: if (COMPARE) result = $signed(t) > $signed(o);
      7: if (COMPARE) result = t > o;
      8, 9: if (SHIFT) result = shifted;
      10: if (SHIFT) result = t << distance;
      12: if (MUL) result = t * o;
    endcase
  end
  always @(posedge clock) begin
    held <= o;
    if (trigger) stage[0] <= result;
    for (i = 1; i < STAGES; i = i + 1) stage[i] <= stage[i-1];
  end
  assign out = stage[STAGES-1];
endmodule

module file #(parameter W = 32, SIZE = 8, READS = 1, WRITES = 1, A = $clog2(SIZE)) (
    input clock, input [WRITES-1:0] enable, input [WRITES*A-1:0] write_index, input [WRITES*W-1:0] in,
    input [READS*A-1:0] read_index, output [READS*W-1:0] out);
  reg [W-1:0] registers [0:SIZE-1];
  integer w;
  always @(posedge clock)
    for (w = 0; w < WRITES; w = w + 1)
      if (enable[w]) registers[write_index[w*A +: A]] <= in[w*W +: W];
  genvar r;
  for (r = 0; r < READS; r = r + 1) assign out[r*W +: W] = registers[read_index[r*A +: A]];
endmodule

// One of N inputs, by AND and OR.
module select #(parameter W = 32, N = 2) (input [N-1:0] chosen, input [N*W-1:0] in, output reg [W-1:0] out);
  integer i;
  always @* begin
    out = 0;
    for (i = 0; i < N; i = i + 1) out = out | (in[i*W +: W] & {W{chosen[i]}});
  end
endmodule

// Every source reaches every bus, and every bus every destination.
module interconnect #(parameter W = 32, BUSES = 2, SOURCES = 4, DESTINATIONS = 8) (
    input [BUSES*SOURCES-1:0] drives, input [DESTINATIONS*BUSES-1:0] reads,
    input [SOURCES*W-1:0] in, output [DESTINATIONS*W-1:0] out);
  wire [BUSES*W-1:0] buses;
  genvar i;
  for (i = 0; i < BUSES; i = i + 1) select #(W, SOURCES) bus(drives[i*SOURCES +: SOURCES], in, buses[i*W +: W]);
  for (i = 0; i < DESTINATIONS; i = i + 1) select #(W, BUSES) socket(reads[i*BUSES +: BUSES], buses, out[i*W +: W]);
endmodule
