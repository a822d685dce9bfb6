// The hazard unit, with the four stalls that hold decode joined as the controller joins them.
module hazard_top import cv32e40x_pkg::*; #(
  parameter int Ports = 2
) (
  input  if_id_pipe_t id,
  input  id_ex_pipe_t ex,
  input  ex_wb_pipe_t wb,
  input  logic [Ports-1:0] reads,
  input  logic [Ports-1:0][4:0] sources,
  input  logic [1:0] csr_op,
  input  logic is_alu, is_jalr, is_system, is_mret, is_csr, ex_reads_counter, wb_ready,
  output logic holds_decode, jalr_stall, load_stall, csr_stall, counter_stall, offload_stall, suppress_writes,
  output logic [4:0] forwarding
);
  ctrl_byp_t result;
  rf_addr_t addresses[Ports];

  always_comb foreach (addresses[n]) addresses[n] = sources[n];

  cv32e40x_controller_bypass #(Ports) unit (
    .if_id_pipe_i(id), .id_ex_pipe_i(ex), .ex_wb_pipe_i(wb), .ctrl_byp_o(result),
    .rf_re_id_i(reads), .rf_raddr_id_i(addresses), .wb_ready_i(wb_ready),
    .alu_en_raw_id_i(is_alu), .alu_jmpr_id_i(is_jalr), .sys_en_id_i(is_system), .sys_mret_id_i(is_mret),
    .csr_en_id_i(is_csr), .csr_op_id_i(csr_opcode_e'(csr_op)), .csr_counter_read_i(ex_reads_counter)
  );

  assign {jalr_stall, load_stall, csr_stall} = {result.jalr_stall, result.load_stall, result.csr_stall};
  assign holds_decode = jalr_stall || load_stall || csr_stall || result.wfi_stall;
  assign {counter_stall, offload_stall} = {result.minstret_stall, result.xif_exception_stall};
  assign suppress_writes = result.deassert_we;
  assign forwarding = {result.operand_a_fw_mux_sel, result.operand_b_fw_mux_sel, result.jalr_fw_mux_sel};
endmodule
