// The CSR file, with the pipeline fields that it reads on plain ports. They are set by name, so this fits every
// release's structs. IRQ_ENABLE_WRITE is defined for the releases that have csr_irq_enable_write_o.
module cs_registers_top import cv32e40s_pkg::*; #(
  parameter int M_EXT = 1,  // an m_ext_e: none, M, Zmmul
  parameter bit X_EXT = 0, SMCLIC = 0, ZC_EXT = 0,
  parameter logic [31:0] X_MISA = 0,
  parameter int PMP_NUM_REGIONS = 0, PMP_GRANULARITY = 0, SMCLIC_ID_WIDTH = 5, NUM_MHPMCOUNTERS = 1,
  parameter logic [7:0] PMPNCFG_RV = 0,  // of every entry, as is PMPADDR_RV
  parameter logic [31:0] PMPADDR_RV = 0, MSECCFG_RV = 0,
  localparam int MTVT_WIDTH = SMCLIC_ID_WIDTH < 4 ? 26 : 30 - SMCLIC_ID_WIDTH,  // as the core sets it
  localparam int SHOWN = PMP_NUM_REGIONS > 8 ? PMP_NUM_REGIONS : 8
) (
  input  logic clk, rst_n, csr_mtvec_init_i,
  input  logic [31:0] mhartid_i, mtvec_addr_i, mip_i, pc_if_i,
  input  logic [3:0] mimpid_patch_i,
  input  logic sys_en_id_i, sys_mret_id_i, ptr_in_if_i, lfsr_shift_if_i, lfsr_shift_id_i, mnxti_irq_pending_i,
  input  logic [SMCLIC_ID_WIDTH-1:0] mnxti_irq_id_i,
  input  logic [7:0] mnxti_irq_level_i,
  // execute stage
  input  logic execute_valid, execute_csr, execute_mret,
  input  logic [1:0] execute_operation, execute_privilege,
  input  logic [11:0] read_address,
  input  logic [31:0] execute_operand,
  // writeback stage
  input  logic writeback_valid, writeback_csr, writeback_mret,
  input  logic [1:0] operation,
  input  logic [11:0] write_address,
  input  logic [31:0] operand, old_value,
  // A stage keeps the flags of the last system instruction while others pass through it.
  input  logic stale_mret, stale_dret,
  // controller
  input  logic trap, debug_entry, mret, dret, pointer_done, mret_jump, pending_nmi, retired,
  input  logic kill_id, kill_ex, kill_wb, halt_wb,
  input  logic [31:0] pc, cause,
  input  logic [7:0] irq_level,

  output logic [31:0] csr_rdata_o, dpc_o, mepc_o, mie_o, mstateen0_o, clic_pa_o,
  output logic csr_illegal_o, csr_err_o, csr_counter_read_o, csr_mnxti_read_o, csr_wr_in_wb_flush_o,
  output logic clic_pa_valid_o, lfsr_lockup_o, trigger_match_o,
`ifdef IRQ_ENABLE_WRITE
  output logic csr_irq_enable_write_o,
`endif
  output dcsr_t dcsr_o,
  output mcause_t mcause_o,
  output mstatus_t mstatus_o,
  output mintstatus_t mintstatus_o,
  output xsecure_ctrl_t xsecure_ctrl_o,
  output privlvl_t priv_lvl_o, priv_lvl_lsu_o, priv_lvl_clic_ptr_o,
  output logic [JVT_ADDR_WIDTH-1:0] jvt_addr_o,
  output logic [63:0] mcycle_o,
  output logic [24:0] mtvec_addr_o,
  output logic [MTVT_WIDTH-1:0] mtvt_addr_o,
  output logic [7:0] mintthresh_o,
  output logic [1:0] mtvec_mode_o,
  // priv_lvl_if_ctrl_o
  output privlvl_t fetch_privilege,
  output logic fetch_privilege_set,
  // csr_pmp_o: the first SHOWN entries, and whether any bit of the others is set
  output logic [SHOWN*8-1:0] pmp_configs,
  output logic [SHOWN*34-1:0] pmp_addresses,
  output mseccfg_t pmp_mseccfg,
  output logic pmp_other_entries
);
  id_ex_pipe_t execute;
  ex_wb_pipe_t writeback;
  ctrl_fsm_t control;
  privlvlctrl_t fetch;
  pmp_csr_t pmp;
  logic debug_mode;

  always_ff @(posedge clk or negedge rst_n)
    if (!rst_n) debug_mode <= 1'b0;
    else debug_mode <= control.debug_mode_if;

  always_comb begin
    execute = '0;
    {execute.instr_valid, execute.csr_en, execute.last_op} = {execute_valid, execute_csr, 1'b1};
    {execute.sys_en, execute.sys_mret_insn} = {2{execute_mret}};
    if (!execute.sys_en) {execute.sys_mret_insn, execute.sys_dret_insn} = {stale_mret, stale_dret};
    {execute.alu_operand_a, execute.alu_operand_b} = {execute_operand, 20'b0, read_address};
    execute.csr_op = csr_opcode_e'(execute_operation);
    execute.priv_lvl = privlvl_t'(execute_privilege);

    writeback = '0;
    {writeback.instr_valid, writeback.csr_en} = {writeback_valid || mret || dret, writeback_csr};
    {writeback.csr_addr, writeback.csr_wdata, writeback.rf_wdata} = {write_address, operand, old_value};
    {writeback.sys_mret_insn, writeback.sys_dret_insn} = {mret || writeback_mret, dret};
    {writeback.sys_en, writeback.last_op} = {mret || writeback_mret || dret, 1'b1};
    if (!writeback.sys_en) {writeback.sys_mret_insn, writeback.sys_dret_insn} = {stale_mret, stale_dret};
    writeback.csr_op = csr_opcode_e'(operation);

    // An ebreak in debug mode enters it again, and saves nothing.
    control = '0;
    {control.csr_save_cause, control.debug_csr_save} = {trap || debug_entry && !debug_mode, debug_entry};
    {control.csr_restore_mret, control.csr_restore_dret, control.csr_clear_minhv} = {mret, dret, pointer_done};
    {control.debug_mode, control.debug_mode_if} = {debug_mode, debug_entry || debug_mode && !dret};
    {control.pipe_pc, control.csr_cause, control.debug_cause} = {pc, cause, cause[2:0]};
    {control.kill_id, control.kill_ex, control.kill_wb, control.halt_wb} = {kill_id, kill_ex, kill_wb, halt_wb};
    {control.mret_jump_id, control.pending_nmi, control.irq_level} = {mret_jump, pending_nmi, irq_level};
    control.mhpmevent.minstret = retired;
    {control.dbg_ack, control.debug_halted, control.debug_running} = {debug_entry, debug_mode, !debug_mode};
    control.pc_set = debug_entry || dret || trap || mret_jump;
    if (debug_entry) control.pc_mux = PC_TRAP_DBD;
    else if (dret) control.pc_mux = PC_DRET;
    else if (trap) control.pc_mux = cause[31] ? PC_TRAP_IRQ : PC_TRAP_EXC;
    else if (mret_jump) control.pc_mux = PC_MRET;
  end

  localparam pmpncfg_t CONFIGS_RV[PMP_NUM_REGIONS-1:0] = '{default: pmpncfg_t'(PMPNCFG_RV)};
  localparam logic [31:0] ADDRESSES_RV[PMP_NUM_REGIONS-1:0] = '{default: PMPADDR_RV};

  cv32e40s_cs_registers #(
    .M_EXT(m_ext_e'(M_EXT)), .X_EXT(X_EXT), .X_MISA(X_MISA), .SMCLIC(SMCLIC),
    .PMP_NUM_REGIONS(PMP_NUM_REGIONS), .PMP_GRANULARITY(PMP_GRANULARITY),
    .PMP_PMPNCFG_RV(CONFIGS_RV), .PMP_PMPADDR_RV(ADDRESSES_RV), .PMP_MSECCFG_RV(mseccfg_t'(MSECCFG_RV)),
    .ZC_EXT(ZC_EXT), .NUM_MHPMCOUNTERS(NUM_MHPMCOUNTERS),
    .SMCLIC_ID_WIDTH(SMCLIC_ID_WIDTH), .MTVT_ADDR_WIDTH(MTVT_WIDTH)
  ) unit (
    .id_ex_pipe_i(execute), .ex_wb_pipe_i(writeback), .ctrl_fsm_i(control),
    .priv_lvl_if_ctrl_o(fetch), .csr_pmp_o(pmp), .scan_cg_en_i(1'b0), .*
  );

  assign fetch_privilege = fetch.priv_lvl, fetch_privilege_set = fetch.priv_lvl_set;
  assign {pmp_configs, pmp_addresses, pmp_mseccfg} = {pmp.cfg[SHOWN-1:0], pmp.addr[SHOWN-1:0], pmp.mseccfg};
  assign pmp_other_entries = |{pmp.cfg >> 8 * SHOWN, pmp.addr >> 34 * SHOWN};

  // The rest is for the instances' contracts.
  logic writes, writes_mstatus, writes_mpp_alias, writes_dcsr, pipeline_is_legal;
  logic [31:0] written;
  logic [6:0] events;

  assign writes = writeback_valid && writeback_csr && operation != 0 && !kill_wb && !halt_wb;
  assign written = operation == 2 ? old_value | operand : operation == 3 ? old_value & ~operand : operand;
  assign writes_mstatus = writes && (write_address == CSR_MSTATUS || SMCLIC && write_address == CSR_MNXTI);
  assign writes_mpp_alias = writes && SMCLIC && write_address == CSR_MCAUSE;
  assign writes_dcsr = writes && write_address == CSR_DCSR;
  assign events = {writes, trap, debug_entry, mret, dret, pointer_done, mret_jump};

  assign pipeline_is_legal = &{
    (events & (events - 7'd1)) == 0,
    debug_mode ? !(trap || mret || mret_jump) : !(dret || writes_dcsr),
    !((mret || dret) && (kill_wb || halt_wb || writeback_csr)),
    execute_privilege[0] == execute_privilege[1],
    !writes_mstatus || old_value[12:11] == mstatus_o.mpp,
    !writes_mpp_alias || old_value[29:28] == mstatus_o.mpp,
    !writes_dcsr || old_value[1:0] == dcsr_o.prv
  };

  // What sets off each known bug. A contract leaves out those that its release still has, but its own.
  logic reserved_mpp, misplaced_mpp, user_mode_debug, dret_with_mprv, writes_cpuctrl;

  assign reserved_mpp = (writes_mstatus || writes_mpp_alias) && ^written[12:11];
  assign misplaced_mpp = writes_mpp_alias && written[29:28] != written[12:11];
  assign user_mode_debug = debug_entry && priv_lvl_o != PRIV_LVL_M || writes_dcsr && written[1:0] != PRIV_LVL_M;
  assign dret_with_mprv = dret && dcsr_o.prv != PRIV_LVL_M && mstatus_o.mprv;
  assign writes_cpuctrl = writes && write_address == CSR_CPUCTRL;  // reads as zero; enables LFSRs that lock up

  logic writes_jvt, reserved_pmp_config;

  assign writes_jvt = ZC_EXT && writes && write_address == 12'h017;  // not every such write flushes
  always_comb begin  // W without R outside lockdown, or NA4 where there is none, written to an open entry
    reserved_pmp_config = 0;
    for (int n = 0; n < PMP_NUM_REGIONS; n++)
      if (writes && write_address == CSR_PMPCFG0 + n / 4 && (!pmp.cfg[n].lock || pmp_mseccfg.rlb))
        reserved_pmp_config |= written[n % 4 * 8 +: 2] == 2 && !pmp_mseccfg.mml ||
            PMP_GRANULARITY > 0 && written[n % 4 * 8 + 3 +: 2] == 2;
  end

  // Around debug mode, only a change of privilege need be announced. Killing an mret that has already given the
  // fetch stage another privilege is one.
  logic in_debug, undoes_mret, announcement_counts;

  assign in_debug = debug_mode || debug_entry;
  assign undoes_mret = debug_entry && !debug_mode && mstatus_o.mpp != priv_lvl_o &&
      (sys_en_id_i && sys_mret_id_i && kill_id || execute_mret && kill_ex || writeback_mret && kill_wb);
  assign announcement_counts = !(debug_entry || dret) || fetch_privilege != priv_lvl_o || undoes_mret;

  // Whether MPRV applies in debug mode is left open, but without it debug code has machine rights.
  logic data_privilege_counts;

  assign data_privilege_counts = !in_debug ||
      !debug_entry && !dret && {priv_lvl_o, execute_privilege, priv_lvl_lsu_o} == {3{PRIV_LVL_M}};
endmodule
