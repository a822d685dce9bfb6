// The register-file interface with and without CSRs. Both follow the same inputs.
// MEM_RD_EN is defined for releases that have i_rd_mem_en. They also select mtval by another port.
module rf_if_builds (
    input  wire       with_csr,  // the build to observe
    input  wire       i_cnt_en, i_rdata0, i_rdata1,
    input  wire       i_trap, i_mret, i_mepc, i_mtval_pc, i_bufreg_q, i_bad_pc,
    input  wire       i_csr_en, i_csr, i_csr_rd, i_rd_csr_en,
    input  wire [1:0] i_csr_addr,
    input  wire       i_rd_wen, i_ctrl_rd, i_alu_rd, i_rd_alu_en, i_mem_rd,
`ifdef MEM_RD_EN
    input  wire       i_rd_mem_en,
`endif
    input  wire [4:0] i_rd_waddr, i_rs1_raddr, i_rs2_raddr,
    output wire [5:0] o_wreg0, o_wreg1, o_rreg0, o_rreg1,
    output wire       o_wen0, o_wen1, o_wdata0, o_wdata1, o_rs1, o_rs2, o_csr, o_csr_pc
);
  genvar n;
  generate
    for (n = 0; n < 2; n = n + 1) begin : each
      wire [4+n:0] wreg0, wreg1, rreg0, rreg1;
      wire [7:0] flags;
      serv_rf_if #(.WITH_CSR(n)) unit (
          .i_cnt_en(i_cnt_en), .i_rdata0(i_rdata0), .i_rdata1(i_rdata1), .i_trap(i_trap), .i_mret(i_mret),
          .i_mepc(i_mepc), .i_bufreg_q(i_bufreg_q), .i_bad_pc(i_bad_pc), .i_csr_en(i_csr_en), .i_csr(i_csr),
          .i_csr_rd(i_csr_rd), .i_rd_csr_en(i_rd_csr_en), .i_csr_addr(i_csr_addr), .i_rd_wen(i_rd_wen),
          .i_ctrl_rd(i_ctrl_rd), .i_alu_rd(i_alu_rd), .i_rd_alu_en(i_rd_alu_en), .i_mem_rd(i_mem_rd),
`ifdef MEM_RD_EN
          .i_rd_mem_en(i_rd_mem_en), .i_mtval_pc(i_mtval_pc),
`else
          .i_mem_op(!i_mtval_pc),
`endif
          .i_rd_waddr(i_rd_waddr), .i_rs1_raddr(i_rs1_raddr), .i_rs2_raddr(i_rs2_raddr),
          .o_wreg0(wreg0), .o_wreg1(wreg1), .o_rreg0(rreg0), .o_rreg1(rreg1),
          .o_wen0(flags[7]), .o_wen1(flags[6]), .o_wdata0(flags[5]), .o_wdata1(flags[4]),
          .o_rs1(flags[3]), .o_rs2(flags[2]), .o_csr(flags[1]), .o_csr_pc(flags[0]));
    end
  endgenerate

  assign o_wreg0 = with_csr ? each[1].wreg0 : {1'b0, each[0].wreg0};
  assign o_wreg1 = with_csr ? each[1].wreg1 : {1'b0, each[0].wreg1};
  assign o_rreg0 = with_csr ? each[1].rreg0 : {1'b0, each[0].rreg0};
  assign o_rreg1 = with_csr ? each[1].rreg1 : {1'b0, each[0].rreg1};
  assign {o_wen0, o_wen1, o_wdata0, o_wdata1, o_rs1, o_rs2, o_csr, o_csr_pc} =
      with_csr ? each[1].flags : each[0].flags;
endmodule
