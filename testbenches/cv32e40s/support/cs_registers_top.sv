// The CSR file behind plain ports. Fields are set by name, so this fits every release's pipeline structs.
// Each bit set in GRANULARITIES adds a copy with that PMP granularity. All follow the same inputs.
// With OTHER_EXTENSIONS, all copies but the first have no M extension, and a coprocessor that adds F.
module cs_registers_top import cv32e40s_pkg::*; #(
  parameter bit CLIC = 0,
  parameter int PMP_ENTRIES = 0, GRANULARITIES = 1
) (
  input  logic clk, rst_n,
  input  logic [2:0] granularity,  // the copy to observe
  output logic [7:0] granularities,
  // execute stage
  input  logic [11:0] read_address,
  input  logic [1:0] execute_privilege,
  output logic [31:0] read_data,
  output logic illegal,
  // writeback stage
  input  logic [1:0] operation,
  input  logic [11:0] write_address,
  input  logic [31:0] operand, old_value,
  // controller
  input  logic trap, debug_entry, mret, dret, debug_mode,
  input  logic [31:0] pc, cause,
  // state
  output logic [1:0] privilege, fetch_privilege, data_privilege,
  output logic fetch_privilege_set, shadow_error,
  output logic [31:0] pmp_configs,
  output logic [4*34-1:0] pmp_addresses
);
  id_ex_pipe_t execute;
  ex_wb_pipe_t writeback;
  ctrl_fsm_t control;

  always_comb begin
    {execute, writeback, control} = '0;
    {execute.instr_valid, execute.csr_en, execute.last_op, writeback.last_op} = '1;
    execute.alu_operand_b[11:0] = read_address;
    execute.priv_lvl = privlvl_t'(execute_privilege);

    writeback.csr_en = operation != 0;
    writeback.csr_op = csr_opcode_e'(operation);
    {writeback.csr_addr, writeback.csr_wdata, writeback.rf_wdata} = {write_address, operand, old_value};
    {writeback.sys_en, writeback.sys_mret_insn, writeback.sys_dret_insn} = {mret || dret, mret, dret};
    writeback.instr_valid = writeback.csr_en || writeback.sys_en;

    {control.csr_save_cause, control.debug_csr_save} = {trap || debug_entry, debug_entry};
    {control.csr_restore_mret, control.csr_restore_dret} = {mret, dret};
    {control.debug_mode, control.debug_mode_if} = {debug_mode, debug_entry || debug_mode && !dret};
    {control.pipe_pc, control.csr_cause, control.debug_cause} = {pc, cause, cause[2:0]};
  end

  typedef struct packed {
    logic [31:0] read_data;
    logic illegal, shadow_error;
    privlvl_t privilege, data_privilege;
    privlvlctrl_t fetch;
    logic [31:0] configs;
    logic [4*34-1:0] addresses;
  } view_t;
  view_t views[8], view;

  for (genvar n = 0; n < 8; n++) if (GRANULARITIES[n]) begin : copies
    pmp_csr_t pmp;
    assign {views[n].configs, views[n].addresses} = {pmp.cfg[3:0], pmp.addr[3:0]};

    cv32e40s_cs_registers #(
`ifdef OTHER_EXTENSIONS
      .M_EXT(n == 0 ? M : M_NONE), .X_EXT(n != 0), .X_MISA(32'h20),
`endif
      .SMCLIC(CLIC), .MTVT_ADDR_WIDTH(25),
      .PMP_NUM_REGIONS(PMP_ENTRIES), .PMP_GRANULARITY(n)
    ) unit (
      .clk, .rst_n, .id_ex_pipe_i(execute), .ex_wb_pipe_i(writeback), .ctrl_fsm_i(control),
      .csr_rdata_o(views[n].read_data), .csr_illegal_o(views[n].illegal), .csr_err_o(views[n].shadow_error),
      .priv_lvl_o(views[n].privilege), .priv_lvl_lsu_o(views[n].data_privilege),
      .priv_lvl_if_ctrl_o(views[n].fetch), .csr_pmp_o(pmp),
      .scan_cg_en_i('0), .mhartid_i('0), .mimpid_patch_i('0), .mtvec_addr_i('0), .csr_mtvec_init_i('0),
      .sys_en_id_i('0), .sys_mret_id_i('0), .mip_i('0), .mnxti_irq_pending_i('0), .mnxti_irq_id_i('0),
      .mnxti_irq_level_i('0), .lfsr_shift_if_i('0), .lfsr_shift_id_i('0), .pc_if_i('0), .ptr_in_if_i('0)
    );
  end

  assign granularities = 8'(GRANULARITIES);
  assign view = views[granularity];
  assign {read_data, illegal, shadow_error} = {view.read_data, view.illegal, view.shadow_error};
  assign {privilege, data_privilege} = {view.privilege, view.data_privilege};
  assign {fetch_privilege, fetch_privilege_set} = {view.fetch.priv_lvl, view.fetch.priv_lvl_set};
  assign {pmp_configs, pmp_addresses} = {view.configs, view.addresses};
endmodule
