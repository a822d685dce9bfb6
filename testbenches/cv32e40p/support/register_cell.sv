// Stands in for the register file, whose size would slow every proof: one word, mixed with the address read.
module register_file_test_wrap #(
  parameter ADDR_WIDTH = 6, FPU = 0, Zfinx = 0
) (
  input  logic clk, rst_n, test_en_i, we_a_i, we_b_i, BIST, CSN_T, WEN_T,
  input  logic [ADDR_WIDTH-1:0] raddr_a_i, raddr_b_i, raddr_c_i, waddr_a_i, waddr_b_i, A_T,
  input  logic [31:0] wdata_a_i, wdata_b_i, D_T,
  output logic [31:0] rdata_a_o, rdata_b_o, rdata_c_o, Q_T
);
  logic [31:0] word;

  always_ff @(posedge clk or negedge rst_n)
    if (!rst_n) word <= '0;
    else if (we_b_i) word <= wdata_b_i ^ 32'(waddr_b_i);
    else if (we_a_i) word <= wdata_a_i ^ 32'(waddr_a_i);

  function automatic logic [31:0] read(logic [ADDR_WIDTH-1:0] address, logic [31:0] stored);
    return address == 0 ? '0 : stored ^ 32'(address);
  endfunction

  assign {rdata_a_o, rdata_b_o, rdata_c_o, Q_T} = {read(raddr_a_i, word), read(raddr_b_i, word), read(raddr_c_i, word), 32'b0};
endmodule
