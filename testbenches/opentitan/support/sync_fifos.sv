// FIFOs in four configurations. All get the same inputs; config_i chooses whose outputs show.
module sync_fifos (
  input  logic clk_i, rst_ni,
  input  logic [1:0] config_i,
  input  logic clr_i, wvalid_i, rready_i,
  input  logic [15:0] wdata_i,
  output logic wready_o, rvalid_o,
  output logic [15:0] rdata_o,
  output logic [2:0] depth_o
);
  wire [20:0] outputs [4];

  for (genvar n = 0; n < 4; n++) begin : g_fifo
    localparam int Depth = n == 0 ? 4 : n == 1 ? 3 : n == 2 ? 1 : 0;
    localparam int DepthBits = Depth == 0 ? 1 : $clog2(Depth + 1);
    wire wready, rvalid;
    wire [15:0] rdata;
    wire [DepthBits-1:0] depth;
    prim_fifo_sync #(.Width(16), .Depth(Depth), .Pass(n != 1)) u_fifo (
      .clk_i, .rst_ni, .clr_i, .wvalid_i, .wready_o(wready), .wdata_i,
      .rvalid_o(rvalid), .rready_i, .rdata_o(rdata), .depth_o(depth));
    assign outputs[n] = {wready, rvalid, rdata, 3'(depth)};
  end

  assign {wready_o, rvalid_o, rdata_o, depth_o} = outputs[config_i];
endmodule
