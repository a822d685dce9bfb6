// Four builds of ibex_cs_registers on the same inputs; build_i picks whose outputs are shown.
// Bit 0 of a build's number turns PMP on, bit 1 turns triggers on, and the whole number is RV32B.
// Build 2 has no multiplier. CAUSE_TYPE names the release's type for a trap cause.
module csr_builds import ibex_pkg::*; (
  input  logic        clk_i, rst_ni,
  input  logic [1:0]  build_i,
  input  logic        csr_access_i, csr_op_en_i, csr_mtvec_init_i, nmi_mode_i,
  input  logic        irq_software_i, irq_timer_i, irq_external_i, debug_mode_i, debug_csr_save_i,
  input  logic        csr_save_if_i, csr_save_id_i, csr_save_wb_i, csr_save_cause_i,
  input  logic        csr_restore_mret_i, csr_restore_dret_i,
  input  logic [14:0] irq_fast_i,
  input  logic [31:0] hart_id_i, boot_addr_i, csr_wdata_i, csr_mtval_i, pc_if_i, pc_id_i, pc_wb_i,
  input  csr_num_e    csr_addr_i,
  input  csr_op_e     csr_op_i,
  input  dbg_cause_e  debug_cause_i,
  input  `CAUSE_TYPE  csr_mcause_i,
  output logic        illegal_csr_insn_o, irq_pending_o, csr_mstatus_mie_o, csr_mstatus_tw_o,
  output logic        debug_single_step_o, debug_ebreakm_o, debug_ebreaku_o,
  output logic [1:0]  priv_mode_id_o, priv_mode_lsu_o,
  output logic [31:0] csr_rdata_o, csr_mtvec_o, csr_mepc_o, csr_depc_o
);
  `define SHOWN_OUTPUTS {illegal_csr_insn_o, irq_pending_o, csr_mstatus_mie_o, csr_mstatus_tw_o, \
      debug_single_step_o, debug_ebreakm_o, debug_ebreaku_o, priv_mode_id_o, priv_mode_lsu_o, \
      csr_rdata_o, csr_mtvec_o, csr_mepc_o, csr_depc_o}

  logic [138:0] outputs [4];
  assign `SHOWN_OUTPUTS = outputs[build_i];

  // These and the nets below cover every release's ports: .* takes the ones that it needs.
  wire instr_ret_i = 0, instr_ret_compressed_i = 0, instr_ret_spec_i = 0, instr_ret_compressed_spec_i = 0;
  wire iside_wait_i = 0, dside_wait_i = 0, mul_wait_i = 0, div_wait_i = 0, mem_load_i = 0, mem_store_i = 0;
  wire jump_i = 0, branch_i = 0, branch_taken_i = 0, debug_mode_entering_i = 0, ic_scr_key_valid_i = 0;

  for (genvar n = 0; n < 4; n++) begin : g_build
    logic        illegal_csr_insn_o, irq_pending_o, csr_mstatus_mie_o, csr_mstatus_tw_o;
    logic        debug_single_step_o, debug_ebreakm_o, debug_ebreaku_o, double_fault_seen_o;
    logic [31:0] csr_rdata_o, csr_mtvec_o, csr_mepc_o, csr_depc_o, csr_mtval_o;
    priv_lvl_e   priv_mode_id_o, priv_mode_if_o, priv_mode_lsu_o;

    ibex_cs_registers #(
      .PMPEnable(n % 2 == 1), .PMPNumRegions(1), .DbgTriggerEn(n >= 2), .MHPMCounterNum(0),
      .RV32B(rv32b_e'(n)), .RV32M(n == 2 ? RV32MNone : RV32MFast)
    ) registers (
      .irqs_o(), .csr_pmp_cfg_o(), .csr_pmp_addr_o(), .csr_pmp_mseccfg_o(), .trigger_match_o(),
      .data_ind_timing_o(), .dummy_instr_en_o(), .dummy_instr_mask_o(), .dummy_instr_seed_en_o(),
      .dummy_instr_seed_o(), .icache_enable_o(), .csr_shadow_err_o(), .*
    );

    assign outputs[n] = `SHOWN_OUTPUTS;
  end
endmodule
