// A stand-in for the generated single-port memory: a write mask by the bit, and a read latency of one.
// It holds 16 words, which a deeper memory's addresses share, so that any depth fits a proof.
module prim_ram_1p #(parameter int Width = 32, Depth = 16, DataBitsPerMask = 1, parameter MemInitFile = "") (
  input wire clk_i, req_i, write_i,
  input wire [$clog2(Depth)-1:0] addr_i,
  input wire [Width-1:0] wdata_i, wmask_i,
  input wire [$bits(prim_ram_1p_pkg::ram_1p_cfg_t)-1:0] cfg_i,
  output reg [Width-1:0] rdata_o
);
  reg [Width-1:0] words [16];
  wire [3:0] word = 4'(addr_i);
  always @(posedge clk_i) begin
    if (req_i && write_i) words[word] <= words[word] & ~wmask_i | wdata_i & wmask_i;
    if (req_i && !write_i) rdata_o <= words[word];
  end
endmodule
