// Self-checking test of the SystemVerilog half: the FIFO and the modulator.
`timescale 1ns / 1ps

module tb_fifo_pwm;
  localparam int DEPTH = 4;
  localparam int DUTY_BITS = 6;
  localparam int PERIOD = 2 ** DUTY_BITS;

  logic clk = 1'b0;
  logic rst = 1'b1;
  logic wr_en = 1'b0;
  logic rd_en = 1'b0;
  logic [7:0] wr_data = '0;
  logic [7:0] rd_data;
  logic full, empty, pulse;
  logic [DUTY_BITS-1:0] duty = '0;
  int high_cycles = 0;

  always #5 clk = ~clk;

  sync_fifo #(.WIDTH(8), .DEPTH(DEPTH)) u_fifo (.*);
  pwm #(.WIDTH(DUTY_BITS)) u_pwm (.*);

  // Inputs change and outputs are checked on the falling edge, away from the design's own.
  initial begin
    repeat (4) @(negedge clk);
    rst = 1'b0;
    @(negedge clk);
    if (empty !== 1'b1) $fatal(1, "empty is %b after reset", empty);
    if (pulse !== 1'b0) $fatal(1, "pulse is %b after reset", pulse);

    // One write too many, which the FIFO must drop.
    wr_en = 1'b1;
    for (int i = 0; i <= DEPTH; i++) begin
      wr_data = 8'h40 + 8'(i);
      @(negedge clk);
    end
    wr_en = 1'b0;
    if (full !== 1'b1) $fatal(1, "full is %b after %0d writes", full, DEPTH + 1);

    rd_en = 1'b1;
    for (int i = 0; i < DEPTH; i++) begin
      if (rd_data !== 8'h40 + 8'(i)) $fatal(1, "rd_data is %h for word %0d", rd_data, i);
      @(negedge clk);
    end
    rd_en = 1'b0;
    if (empty !== 1'b1) $fatal(1, "empty is %b after the last read", empty);

    duty = 16;
    repeat (PERIOD + 1) @(negedge clk);
    repeat (PERIOD) begin
      @(negedge clk);
      if (pulse === 1'b1) high_cycles++;
    end
    if (high_cycles != 16) $fatal(1, "pulse was high for %0d cycles, not 16", high_cycles);

    $display("TEST PASSED");
    $finish;
  end
endmodule
