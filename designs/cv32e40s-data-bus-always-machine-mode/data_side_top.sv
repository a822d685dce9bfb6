// The load-store unit with plain ports. Stores to the lower half of memory are buffered, and one PMP entry
// covers everything.
module data_side_top import cv32e40s_pkg::*; (
  input  logic clk, rst_n, valid_0_i, ready_0_i, valid_1_i, ready_1_i, debug_mode, store, signed_load, gnt, rvalid,
  input  logic [1:0] size, user_rights,
  input  logic [31:0] address, store_data,
  input  logic own_privilege,  // the instruction's, which MPRV can override: 1 for machine mode
  input  privlvl_t priv_lvl_lsu_i,
  input  obi_data_resp_t response,
  output logic ready_0_o, valid_0_o, ready_1_o, valid_1_o, busy_o, interruptible_o, req,
  output logic lsu_split_0_o, lsu_first_op_0_o, lsu_last_op_0_o, integrity_err_o, protocol_err_o,
  output logic [31:0] lsu_rdata_1_o,
  output lsu_err_wb_t lsu_err_1_o,
  output mpu_status_e lsu_mpu_status_1_o,
  output obi_data_req_t request
);
  localparam pma_cfg_t Regions[1:0] = '{
    '{word_addr_low: 32'h20000000, word_addr_high: 32'h40000000, main: 1'b1, default: '0},
    '{word_addr_high: 32'h20000000, main: 1'b1, bufferable: 1'b1, default: '0}
  };

  if_c_obi #(.REQ_TYPE(obi_data_req_t), .RESP_TYPE(obi_data_resp_t)) bus ();
  if_xif coprocessor ();
  id_ex_pipe_t execute;
  ctrl_fsm_t control;
  pmp_csr_t rules;

  always_comb begin
    {execute, control, rules} = '0;
    {execute.instr_valid, execute.lsu_en} = {2{valid_0_i}};
    {execute.lsu_we, execute.lsu_size, execute.lsu_sext} = {store, size, signed_load};
    {execute.alu_operand_a, execute.operand_c} = {address, store_data};
    execute.priv_lvl = own_privilege ? PRIV_LVL_M : PRIV_LVL_U;
    control.debug_mode = debug_mode;
    rules.addr[0] = {32'hffffffff, 2'b00};
    rules.cfg[0].mode = PMP_MODE_NAPOT;
    {rules.cfg[0].write, rules.cfg[0].read} = {&user_rights, user_rights[0]};
  end

  assign bus.s_gnt = '{gnt: gnt, gntpar: !gnt};
  assign bus.s_rvalid = '{rvalid: rvalid, rvalidpar: !rvalid};
  assign bus.resp_payload = response;
  assign {req, request} = {bus.s_req.req, bus.req_payload};
  assign coprocessor.mem_valid = 1'b0;
  assign coprocessor.mem_req = '0;

  cv32e40s_load_store_unit #(.PMP_NUM_REGIONS(1), .PMA_NUM_REGIONS(2), .PMA_CFG(Regions)) unit (
    .id_ex_pipe_i(execute), .ctrl_fsm_i(control), .csr_pmp_i(rules), .xsecure_ctrl_i('0), .m_c_obi_data_if(bus),
    .xif_mem_if(coprocessor), .xif_mem_result_if(coprocessor), .*
  );

  // For the contract.
  logic [2:0] in_flight;
  always_ff @(posedge clk or negedge rst_n)
    if (!rst_n) in_flight <= '0;
    else in_flight <= in_flight + 3'(req && gnt) - 3'(rvalid);
endmodule
