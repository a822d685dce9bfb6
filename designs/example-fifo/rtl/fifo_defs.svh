`ifndef FIFO_DEFS_SVH
`define FIFO_DEFS_SVH

`define FIFO_DEPTH 4
`define FIFO_IS_FULL(count) ((count) == `FIFO_DEPTH - 1)

`endif
