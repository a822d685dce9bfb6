// cva5_fifo with its interface as plain ports.
module fifo_ports #(
    parameter int Depth = 3
) (
    input  logic clk, rst, push, potential_push, pop,
    input  logic [2:0] data_in,
    output logic valid, full,
    output logic [2:0] data_out
);
  fifo_interface #(.DATA_WIDTH(3)) fifo ();
  cva5_fifo #(.DATA_WIDTH(3), .FIFO_DEPTH(Depth)) queue (.*);

  assign fifo.push = push, fifo.potential_push = potential_push, fifo.pop = pop, fifo.data_in = data_in;
  assign valid = fifo.valid, full = fifo.full, data_out = fifo.data_out;
endmodule
