// Pulse-width modulator: pulse is high for `duty` of every 2**WIDTH clock cycles.
`timescale 1ns / 1ps

module pwm #(
    parameter int WIDTH = 6
) (
    input  logic             clk,
    input  logic             rst,
    input  logic [WIDTH-1:0] duty,
    output logic             pulse
);
  logic [WIDTH-1:0] counter;
  logic [WIDTH-1:0] active_duty;

  always_ff @(posedge clk) begin
    if (rst) begin
      counter     <= '0;
      active_duty <= '0;
      pulse       <= 1'b0;
    end else begin
      counter <= counter + 1'b1;
      // A new duty cycle takes effect between periods, so no pulse is cut short.
      if (&counter) active_duty <= duty;
      pulse <= counter < active_duty;
    end
  end
endmodule
