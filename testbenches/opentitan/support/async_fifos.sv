// FIFOs of depth 1, 2 and 4. All get the same inputs; log_depth_i chooses whose outputs show.
module async_fifos (
  input  logic clk_wr_i, clk_rd_i, rst_ni,
  input  logic [1:0] log_depth_i,
  input  logic skew_i,
  input  logic wvalid_i, rready_i,
  input  logic [15:0] wdata_i,
  output logic wready_o, rvalid_o,
  output logic [15:0] rdata_o,
  output logic [2:0] wdepth_o, rdepth_o
);
  wire [23:0] outputs [3];

  for (genvar n = 0; n < 3; n++) begin : g_fifo
    wire wready, rvalid;
    wire [15:0] rdata;
    wire [n:0] wdepth, rdepth;
    prim_fifo_async #(.Width(16), .Depth(1 << n)) u_fifo (
      .clk_wr_i, .rst_wr_ni(rst_ni), .wvalid_i, .wready_o(wready), .wdata_i, .wdepth_o(wdepth),
      .clk_rd_i, .rst_rd_ni(rst_ni), .rvalid_o(rvalid), .rready_i, .rdata_o(rdata), .rdepth_o(rdepth));
    assign outputs[n] = {wready, rvalid, rdata, 3'(wdepth), 3'(rdepth)};
  end

  assign {wready_o, rvalid_o, rdata_o, wdepth_o, rdepth_o} = outputs[log_depth_i];
endmodule

// A stand-in for the generated synchroniser. With skew_i, when several bits change between two samples, the
// lowest arrives a cycle before the others. A pointer in Gray code that moves one step a cycle is unaffected.
module prim_flop_2sync #(parameter int Width = 1, parameter [Width-1:0] ResetValue = 0) (
  input wire clk_i, rst_ni,
  input wire [Width-1:0] d_i,
  output reg [Width-1:0] q_o
);
  reg [Width-1:0] first, previous;
  wire [Width-1:0] changed = d_i ^ previous;
  wire [Width-1:0] late = async_fifos.skew_i ? changed & (changed - 1'b1) : '0;
  always @(posedge clk_i, negedge rst_ni)
    {q_o, first, previous} <= rst_ni ? {first, d_i ^ late, d_i} : {3{ResetValue}};
endmodule
