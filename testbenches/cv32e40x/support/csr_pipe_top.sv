// The base decoder and the CSR file, joined as the pipeline joins them.
// An instruction is decoded and read in one cycle, and writes in the next, during which nothing issues.
module csr_pipe_top import cv32e40x_pkg::*; #(
  parameter bit SMCLIC = 1,
  parameter bit ZC_EXT = 1
) (
  input  logic clk, rst_n, valid, debug_mode, interrupt_pending,
  input  logic [31:0] word, rs1,
  output logic issues, traps, is_csr, flushes, enables_interrupts,
  output logic [31:0] result, status, cause, epc, enables,
  output logic [63:0] cycles,
  output logic [79:0] controls
);
  ctrl_fsm_t fsm;
  decoder_ctrl_t d;
  id_ex_pipe_t ex;
  ex_wb_pipe_t wb;
  logic refused;

  assign issues = valid && !wb.instr_valid;
  assign is_csr = d.csr_en;
  assign traps = d.illegal_insn || refused;
  assign controls = 80'({
    d.alu_en, d.alu_bch, d.alu_jmp, d.alu_jmpr, d.alu_operator, d.alu_op_a_mux_sel, d.alu_op_b_mux_sel,
    d.op_c_mux_sel, d.imm_a_mux_sel, d.imm_b_mux_sel, d.bch_jmp_mux_sel, d.mul_en, d.div_en, d.rf_re, d.rf_we,
    d.lsu_en, d.lsu_we, d.lsu_size, d.lsu_sext, d.lsu_atop, d.sys_en, d.sys_dret_insn, d.sys_ebrk_insn,
    d.sys_ecall_insn, d.sys_fencei_insn, d.sys_mret_insn, d.sys_wfi_insn, d.sys_wfe_insn
  });

  always_comb begin
    fsm = '0;
    {fsm.debug_mode, fsm.debug_wfi_wfe_no_sleep} = {2{debug_mode}};
  end

  always_comb begin
    ex = '0;
    {ex.instr_valid, ex.illegal_insn, ex.first_op, ex.last_op} = {issues, d.illegal_insn, 2'b11};
    {ex.csr_en, ex.rf_we} = d.illegal_insn ? 2'b00 : {d.csr_en, d.rf_we};
    ex.csr_op = d.csr_op;
    {ex.instr.bus_resp.rdata, ex.rf_waddr} = {word, word[11:7]};
    ex.alu_operand_a = word[14] || word[19:15] == 0 ? 32'(word[19:15]) : rs1;
    ex.alu_operand_b = 32'(signed'(word[31:20]));
  end

  always_ff @(posedge clk or negedge rst_n)
    if (!rst_n) wb <= '0;
    else begin
      {wb.instr_valid, wb.csr_en, wb.rf_we} <= {3{issues && ex.csr_en && !traps}};
      {wb.first_op, wb.last_op} <= 2'b11;
      wb.csr_op <= ex.csr_op;
      {wb.instr.bus_resp.rdata, wb.rf_waddr, wb.csr_addr} <= {word, word[11:7], word[31:20]};
      {wb.csr_wdata, wb.rf_wdata} <= {ex.alu_operand_a, result};
    end

  cv32e40x_i_decoder decoder (.instr_rdata_i(word), .ctrl_fsm_i(fsm), .decoder_ctrl_o(d));

  cv32e40x_cs_registers #(.SMCLIC(SMCLIC), .ZC_EXT(ZC_EXT), .NUM_MHPMCOUNTERS(0), .MTVT_ADDR_WIDTH(25)) csrs (
    .clk, .rst_n, .ctrl_fsm_i(fsm), .id_ex_pipe_i(ex), .ex_wb_pipe_i(wb),
    .csr_illegal_o(refused), .csr_rdata_o(result),
    .csr_wr_in_wb_flush_o(flushes), .csr_irq_enable_write_o(enables_interrupts),
    .mstatus_o(status), .mcause_o(cause), .mepc_o(epc), .mie_o(enables), .mcycle_o(cycles),
    .mnxti_irq_pending_i(interrupt_pending), .mnxti_irq_id_i(5'd9), .mnxti_irq_level_i(8'd3),
    .mhartid_i('0), .mimpid_patch_i('0), .mtvec_addr_i('0), .csr_mtvec_init_i('0),
    .mip_i('0), .pc_if_i('0), .ptr_in_if_i('0)
  );
endmodule
