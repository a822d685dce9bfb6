// The hazard unit, with the pipeline fields that it looks at on plain ports.
module bypass_top import cv32e40x_pkg::*; #(
  parameter int READ_PORTS = 2,
  parameter bit SEQUENCES = 0  // whether an instruction may be several operations
) (
  input  logic id_valid, id_csr, id_mret, id_table_jump, id_jalr, id_pointer,
  input  logic [READ_PORTS-1:0] id_reads,
  input  logic [1:0] id_first_last, ex_first_last, wb_first_last,
  input  logic [4:0] id_rs1, id_rs2, id_rs3, ex_rd, wb_rd,
  input  logic ex_valid, ex_csr, ex_system, ex_mret, ex_pointer, ex_table_jump, ex_load, ex_writes,
  input  logic wb_valid, wb_csr, wb_system, wb_mret, wb_pointer, wb_table_jump, wb_load, wb_writes, wb_ready,
  input  logic ex_wfi, ex_wfe, ex_reads_counter, ex_reads_mnxti, wb_enables_interrupts,
  input  logic id_bus_error, id_trigger, ex_offloaded, wb_offloaded, wb_offload_exception, wb_mnxti,
  input  logic ex_bus_error, ex_mpu_fault, wb_bus_error, wb_mpu_fault,
  input  logic [1:0] id_mpu_status, id_csr_op, ex_csr_op, wb_csr_op,
  input  logic [11:0] id_csr_address, ex_csr_address, wb_csr_address,
  input  if_id_pipe_t id_rest,  // for the fields that have no port of their own
  input  id_ex_pipe_t ex_rest,
  input  ex_wb_pipe_t wb_rest,
  output logic sleep_stall, counter_stall, mnxti_id_stall, mnxti_ex_stall, interrupt_stall,
  output logic csr_stall, load_stall, jalr_stall, offload_stall, suppress_writes, abort_decode, forward_jalr,
  output logic [1:0] forward_a, forward_b
);
  if_id_pipe_t id;
  id_ex_pipe_t ex;
  ex_wb_pipe_t wb;
  ctrl_byp_t result;
  rf_addr_t sources[READ_PORTS];

  always_comb begin
    {id, ex, wb} = {id_rest, ex_rest, wb_rest};
    // A CSR instruction, an mret and a pointer are nothing else, and an aborted word has no enables.
    if (id_csr || id_mret || id_pointer) {id.illegal_c_insn, id.instr_meta.compressed, id.abort_op} = '0;
    if (ex_csr || ex_system || ex_load || ex_writes || ex_offloaded || ex_pointer) {ex.illegal_insn, ex.trigger_match} = '0;
    if (wb_csr || wb_system || wb_load || wb_writes || wb_offloaded || wb_pointer) {wb.illegal_insn, wb.trigger_match} = '0;
    if (ex_csr || ex_system || ex_pointer) {ex.alu_en, ex.mul_en, ex.div_en} = '0;
    if (ex_mret) {ex.sys_dret_insn, ex.sys_ebrk_insn, ex.sys_ecall_insn, ex.sys_fencei_insn} = '0;
    if (wb_mret) {wb.sys_dret_insn, wb.sys_ebrk_insn, wb.sys_ecall_insn, wb.sys_fencei_insn} = '0;
    sources[READ_PORTS-1] = id_rs3;
    {sources[0], sources[1]} = {id_rs1, id_rs2};
    {id.instr_valid, id.instr_meta.tbljmp, id.instr_meta.clic_ptr} = {id_valid, id_table_jump, id_pointer};
    {ex.instr_valid, ex.instr_meta.tbljmp, ex.instr_meta.clic_ptr} = {ex_valid, ex_table_jump, ex_pointer};
    {wb.instr_valid, wb.instr_meta.tbljmp, wb.instr_meta.clic_ptr} = {wb_valid, wb_table_jump, wb_pointer};
    {ex.csr_en, ex.sys_en, ex.sys_mret_insn, ex.lsu_en} = {ex_csr, ex_system, ex_mret, ex_load};
    {wb.csr_en, wb.sys_en, wb.sys_mret_insn, wb.lsu_en} = {wb_csr, wb_system, wb_mret, wb_load};
    {ex.rf_we, ex.rf_waddr, wb.rf_we, wb.rf_waddr} = {ex_writes, ex_rd, wb_writes, wb_rd};
    {ex.sys_wfi_insn, ex.sys_wfe_insn} = {ex_wfi, ex_wfe};
    {id.instr.bus_resp.err, id.trigger_match} = {id_bus_error, id_trigger};
    id.instr.mpu_status = mpu_status_e'(id_mpu_status);
    {ex.instr.bus_resp.err, wb.instr.bus_resp.err} = {ex_bus_error, wb_bus_error};
    ex.instr.mpu_status = ex_mpu_fault ? MPU_RE_FAULT : MPU_OK;
    wb.instr.mpu_status = wb_mpu_fault ? MPU_RE_FAULT : MPU_OK;
    ex.abort_op = ex_bus_error || ex_mpu_fault || ex.trigger_match;
    wb.abort_op = wb_bus_error || wb_mpu_fault || wb.trigger_match;
    {ex.xif_en, wb.xif_en, wb.xif_meta.exception} = {ex_offloaded, wb_offloaded, wb_offload_exception};
    ex.csr_op = csr_opcode_e'(ex_csr_op);
    wb.csr_op = csr_opcode_e'(wb_csr_op);
    {id.instr.bus_resp.rdata[31:20], ex.alu_operand_b[11:0]} = {id_csr_address, ex_csr_address};
    {wb.csr_addr, wb.csr_mnxti_access} = {wb_csr_address, wb_mnxti};
    {id.first_op, id.last_op, ex.first_op, ex.last_op, wb.first_op, wb.last_op} =
        SEQUENCES ? {id_first_last, ex_first_last, wb_first_last} : '1;
  end

  cv32e40x_controller_bypass #(.REGFILE_NUM_READ_PORTS(READ_PORTS)) unit (
    .if_id_pipe_i(id), .id_ex_pipe_i(ex), .ex_wb_pipe_i(wb), .ctrl_byp_o(result),
    .rf_re_id_i(id_reads), .rf_raddr_id_i(sources), .wb_ready_i(wb_ready),
    .alu_jmpr_id_i(id_jalr), .sys_mret_id_i(id_mret), .csr_en_raw_id_i(id_csr),
    .csr_op_id_i(csr_opcode_e'(id_csr_op)),
    .csr_counter_read_i(ex_reads_counter), .csr_mnxti_read_i(ex_reads_mnxti),
    .csr_irq_enable_write_i(wb_enables_interrupts)
  );

  assign {csr_stall, load_stall, jalr_stall} = {result.csr_stall, result.load_stall, result.jalr_stall};
  assign {forward_a, forward_b} = {result.operand_a_fw_mux_sel, result.operand_b_fw_mux_sel};
  assign {sleep_stall, counter_stall} = {result.wfi_wfe_stall, result.minstret_stall};
  assign {mnxti_id_stall, mnxti_ex_stall} = {result.mnxti_id_stall, result.mnxti_ex_stall};
  assign {interrupt_stall, offload_stall} = {result.irq_enable_stall, result.xif_exception_stall};
  assign {suppress_writes, abort_decode} = {result.deassert_we, result.id_stage_abort};
  assign forward_jalr = result.jalr_fw_mux_sel;
endmodule
