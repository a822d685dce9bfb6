// Runs both sides from one clock and reset, as a contract needs, and ties off the unused SRAM inputs.
module sram_fifo_one_clock #(parameter int Depth = 4) (
  input logic clk_i, rst_ni, wvalid_i, rready_i, w_sram_gnt_i, r_sram_gnt_i, r_sram_rvalid_i,
  input logic [3:0] wdata_i, r_sram_rdata_i,
  output logic wready_o, rvalid_o, r_full_o, r_notempty_o, w_full_o,
  output logic w_sram_req_o, w_sram_write_o, r_sram_req_o, r_sram_write_o,
  output logic [3:0] rdata_o, w_sram_addr_o, w_sram_wdata_o, w_sram_wmask_o, r_sram_addr_o,
  output logic [$clog2(Depth+1)-1:0] wdepth_o, rdepth_o
);
  prim_fifo_async_sram_adapter #(.Width(4), .Depth(Depth), .SramAw(4), .SramDw(4)) fifo (
    .clk_wr_i(clk_i), .clk_rd_i(clk_i), .rst_wr_ni(rst_ni), .rst_rd_ni(rst_ni),
    .w_sram_rvalid_i('0), .w_sram_rdata_i('0), .w_sram_rerror_i('0), .r_sram_rerror_i('0),
    .r_sram_wdata_o(), .r_sram_wmask_o(), .*
  );
endmodule

// A stand-in for the generated synchroniser. With one clock it needs no model of skew.
module prim_flop_2sync #(parameter int Width = 1) (
  input wire clk_i, rst_ni,
  input wire [Width-1:0] d_i,
  output reg [Width-1:0] q_o
);
  reg [Width-1:0] first;
  always @(posedge clk_i, negedge rst_ni)
    if (!rst_ni) {q_o, first} <= '0;
    else {q_o, first} <= {first, d_i};
endmodule
