// A stand-in for the generated single-port memory: a write mask by the bit, and a read latency of one.
module prim_ram_1p #(parameter int Width = 32, Depth = 16, DataBitsPerMask = 1, parameter MemInitFile = "") (
  input wire clk_i, req_i, write_i,
  input wire [$clog2(Depth)-1:0] addr_i,
  input wire [Width-1:0] wdata_i, wmask_i,
  input wire [$bits(prim_ram_1p_pkg::ram_1p_cfg_t)-1:0] cfg_i,
  output reg [Width-1:0] rdata_o
);
  reg [Width-1:0] words [Depth];
  always @(posedge clk_i) begin
    if (req_i && write_i) words[addr_i] <= words[addr_i] & ~wmask_i | wdata_i & wmask_i;
    if (req_i && !write_i) rdata_o <= words[addr_i];
  end
endmodule
