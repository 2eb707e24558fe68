// Single-clock FIFO with first-word fall-through: rd_data is valid whenever empty is low.
//
// A write while full and a read while empty are ignored.
`timescale 1ns / 1ps

module sync_fifo #(
    parameter int WIDTH = 8,
    parameter int DEPTH = 16  // a power of two
) (
    input  logic             clk,
    input  logic             rst,
    input  logic             wr_en,
    input  logic [WIDTH-1:0] wr_data,
    output logic             full,
    input  logic             rd_en,
    output logic [WIDTH-1:0] rd_data,
    output logic             empty
);
  localparam int ADDR_BITS = $clog2(DEPTH);

  logic [WIDTH-1:0] memory[DEPTH];

  // One bit wider than an address: the top bit tells full from empty.
  logic [ADDR_BITS:0] wr_ptr;
  logic [ADDR_BITS:0] rd_ptr;

  assign empty   = wr_ptr == rd_ptr;
  assign full    = wr_ptr == {~rd_ptr[ADDR_BITS], rd_ptr[ADDR_BITS-1:0]};
  assign rd_data = memory[rd_ptr[ADDR_BITS-1:0]];

  // The memory has no reset, so that it maps to distributed RAM.
  always_ff @(posedge clk) begin
    if (wr_en && !full) memory[wr_ptr[ADDR_BITS-1:0]] <= wr_data;
  end

  always_ff @(posedge clk) begin
    if (rst) begin
      wr_ptr <= '0;
      rd_ptr <= '0;
    end else begin
      if (wr_en && !full) wr_ptr <= wr_ptr + 1'b1;
      if (rd_en && !empty) rd_ptr <= rd_ptr + 1'b1;
    end
  end
endmodule
