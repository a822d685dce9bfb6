// The decode stage with an FPU. Its list of source registers is seen as the dispatcher sees it, in no order:
// `probe_is_listed` says whether register `probe` is among the valid entries.
module decode_top import riscv_defines::*; (
  input  PrivLvl_t current_priv_lvl_i,
  input  logic clk, rst_n, test_en_i, fregfile_disable_i, fetch_enable_i, is_hwlp_i, instr_valid_i,
    branch_decision_i, illegal_c_insn_i, is_compressed_i, is_fetch_failed_i, ex_ready_i, wb_ready_i, ex_valid_i,
    apu_read_dep_i, apu_write_dep_i, apu_busy_i, data_misaligned_i, data_err_i, irq_pending_i, irq_sec_i,
    m_irq_enable_i, u_irq_enable_i, debug_req_i, debug_single_step_i, debug_ebreakm_i, debug_ebreaku_i,
    regfile_we_wb_i, regfile_alu_we_fw_i, mult_multicycle_i,
  input  logic [0:0] csr_hwlp_regid_i,
  input  logic [1:0] hwlp_dec_cnt_i,
  input  logic [2:0] frm_i, csr_hwlp_we_i,
  input  logic [31:0] instr_rdata_i, pc_if_i, pc_id_i, csr_hwlp_data_i, regfile_wdata_wb_i,
    regfile_alu_wdata_fw_i,
  input  logic [5:0] irq_id_i, regfile_waddr_wb_i, regfile_alu_waddr_fw_i,
  output logic ctrl_busy_o, core_ctrl_firstfetch_o, is_decoding_o, instr_req_o, branch_in_ex_o,
    clear_instr_valid_o, pc_set_o, halt_if_o, id_ready_o, id_valid_o, regfile_we_ex_o, regfile_alu_we_ex_o,
    alu_en_ex_o, alu_is_clpx_ex_o, alu_is_subrot_ex_o, mult_en_ex_o, mult_sel_subword_ex_o, mult_is_clpx_ex_o,
    mult_clpx_img_ex_o, apu_en_ex_o, apu_perf_dep_o, csr_access_ex_o, csr_irq_sec_o, csr_save_if_o,
    csr_save_id_o, csr_save_ex_o, csr_restore_mret_id_o, csr_restore_uret_id_o, csr_restore_dret_id_o,
    csr_save_cause_o, data_req_ex_o, data_we_ex_o, data_load_event_ex_o, data_misaligned_ex_o,
    prepost_useincr_ex_o, data_err_ack_o, irq_ack_o, debug_mode_o, debug_csr_save_o, perf_jump_o,
    perf_jr_stall_o, perf_ld_stall_o, perf_pipeline_stall_o,
  output logic [14:0] apu_flags_ex_o,
  output logic [1:0] trap_addr_mux_o, imm_vec_ext_ex_o, alu_vec_mode_ex_o, alu_clpx_shift_ex_o,
    mult_signed_mode_ex_o, mult_dot_signed_ex_o, mult_clpx_shift_ex_o, apu_lat_ex_o, apu_write_regs_valid_o,
    csr_op_ex_o, data_type_ex_o, data_sign_ext_ex_o, data_reg_offset_ex_o,
  output logic [1:0][31:0] hwlp_start_o, hwlp_end_o, hwlp_cnt_o,
  output logic [1:0][5:0] apu_write_regs_o,
  output logic [2:0] pc_mux_o, exc_pc_mux_o, mult_operator_ex_o, apu_type_ex_o, debug_cause_o,
  output logic [2:0][31:0] apu_operands_ex_o,
  output logic [31:0] jump_target_o, pc_ex_o, alu_operand_a_ex_o, alu_operand_b_ex_o, alu_operand_c_ex_o,
    mult_operand_a_ex_o, mult_operand_b_ex_o, mult_operand_c_ex_o, mult_dot_op_a_ex_o, mult_dot_op_b_ex_o,
    mult_dot_op_c_ex_o,
  output logic [4:0] bmask_a_ex_o, bmask_b_ex_o, mult_imm_ex_o, irq_id_o,
  output logic [5:0] regfile_waddr_ex_o, regfile_alu_waddr_ex_o, apu_op_ex_o, apu_waddr_ex_o, atop_ex_o,
    exc_cause_o,
  output logic [6:0] csr_cause_o,
  output logic [ALU_OP_WIDTH-1:0] alu_operator_ex_o,
  input  logic [5:0] probe,
  output logic probe_is_listed
);
  logic [2:0][5:0] entries;
  logic [2:0] counts;

  riscv_id_stage #(.APU(1), .FPU(1), .FP_DIVSQRT(1), .WAPUTYPE(3)) stage (
    .apu_read_regs_o(entries), .apu_read_regs_valid_o(counts), .*
  );

  assign probe_is_listed = |(counts & {entries[2] == probe, entries[1] == probe, entries[0] == probe});
endmodule
