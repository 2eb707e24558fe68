// The smallest sound design, for `vivado-agent-mcp --selftest --real-tools`.
module blinker (
    input  wire clk,
    output wire led
);
  reg [25:0] count = 0;

  always @(posedge clk) count <= count + 1;

  assign led = count[25];
endmodule
