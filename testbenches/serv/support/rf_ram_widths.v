// One register-file RAM of each width, with and without CSR slots, side by side.
// Addresses count bits: 32 * register + bit.
module rf_ram_widths (
    input  wire        clk,
    input  wire        write,
    input  wire [10:0] write_bit,
    input  wire [31:0] write_data,
    input  wire [10:0] read_bit,
    output wire [61:0] read_data,  // the RAM of width w drives w bits, from bit w - 2
    output wire [61:0] read_data_without_csrs
);
  genvar n;
  generate
    for (n = 1; n <= 5; n = n + 1) begin : each
      localparam W = 1 << n;
      serv_rf_ram #(.width(W)) ram (
          .i_clk(clk), .i_wen(write), .i_waddr(write_bit[10:n]), .i_wdata(write_data[W-1:0]),
          .i_raddr(read_bit[10:n]), .o_rdata(read_data[W-2+:W]));
      serv_rf_ram #(.width(W), .csr_regs(0)) ram_without_csrs (
          .i_clk(clk), .i_wen(write && !write_bit[10]), .i_waddr(write_bit[9:n]), .i_wdata(write_data[W-1:0]),
          .i_raddr(read_bit[9:n]), .o_rdata(read_data_without_csrs[W-2+:W]));
    end
  endgenerate
endmodule
