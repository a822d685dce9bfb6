// The instruction bus adapter, with its interface on plain ports and the parity lines free.
module fetch_bus_top import cv32e40s_pkg::*; #(parameter int MAX_OUTSTANDING = 2) (
  input  logic clk, rst_n, trans_valid_i, checking_on, gnt, gntpar, rvalid, rvalidpar,
  input  obi_inst_req_t trans_i,
  input  obi_inst_resp_t response,
  output logic trans_ready_o, resp_valid_o, integrity_err_o, protocol_err_o, req, reqpar,
  output obi_inst_req_t request,
  output obi_inst_resp_t resp_o
);
  if_c_obi bus ();
  xsecure_ctrl_t xsecure_ctrl_i;

  always_comb begin
    xsecure_ctrl_i = '0;
    xsecure_ctrl_i.cpuctrl.integrity = checking_on;
  end

  assign bus.s_gnt = '{gnt: gnt, gntpar: gntpar};
  assign bus.s_rvalid = '{rvalid: rvalid, rvalidpar: rvalidpar};
  assign bus.resp_payload = response;
  assign {req, reqpar, request} = {bus.s_req.req, bus.s_req.reqpar, bus.req_payload};

  cv32e40s_instr_obi_interface #(.MAX_OUTSTANDING(MAX_OUTSTANDING)) unit (.m_c_obi_instr_if(bus), .*);

  // For the contract.
  logic [2:0] in_flight;
  always_ff @(posedge clk or negedge rst_n)
    if (!rst_n) in_flight <= '0;
    else in_flight <= in_flight + 3'(req && gnt) - 3'(rvalid);
endmodule
