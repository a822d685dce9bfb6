// A first-word-fall-through FIFO of bytes.
`include "fifo_defs.svh"

module fifo (
    input  logic       clk,
    input  logic       rst,
    input  logic       push,
    input  logic [7:0] push_data,
    input  logic       pop,
    output logic [7:0] pop_data,
    output logic       full,
    output logic       empty
);
  logic [7:0] slots[`FIFO_DEPTH];
  logic [1:0] head, tail;
  logic [2:0] count;

  wire do_push = push && !full;
  wire do_pop = pop && !empty;

  assign full = `FIFO_IS_FULL(count);
  assign empty = count == 0;
  assign pop_data = slots[head];

  always_ff @(posedge clk) begin
    if (rst) begin
      head  <= 0;
      tail  <= 0;
      count <= 0;
    end else begin
      if (do_push) begin
        slots[tail] <= push_data;
        tail <= tail + 1;
      end
      if (do_pop) head <= head + 1;
      count <= count + 3'(do_push) - 3'(do_pop);
    end
  end
endmodule
