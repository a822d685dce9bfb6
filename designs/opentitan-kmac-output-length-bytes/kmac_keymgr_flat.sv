// Packs the ports that have one element for each share.
module kmac_keymgr_flat import kmac_pkg::*; #(
  parameter int EnMasking = 0,
  localparam int Shares = EnMasking != 0 ? 2 : 1
) (
  input logic clk_i, rst_ni, sw_valid_i, kmac_ready_i, keccak_state_valid_i, keymgr_key_en_i, absorbed_i, error_i,
  input logic [Shares-1:0][MaxKeyLen-1:0] reg_key_data_i,
  input logic [Shares-1:0][sha3_pkg::StateW-1:0] keccak_state_i,
  input logic [MsgWidth-1:0] sw_data_i, sw_mask_i,
  input key_len_e reg_key_len_i,
  input kmac_cmd_e sw_cmd_i,
  input keymgr_pkg::hw_key_req_t keymgr_key_i,
  input keymgr_pkg::kmac_data_req_t keymgr_data_i,
  output logic sw_ready_o, kmac_valid_o, reg_state_valid_o, absorbed_o,
  output logic [Shares-1:0][MaxKeyLen-1:0] key_data_o,
  output logic [Shares-1:0][sha3_pkg::StateW-1:0] reg_state_o,
  output logic [MsgWidth-1:0] kmac_data_o, kmac_mask_o,
  output key_len_e key_len_o,
  output kmac_cmd_e cmd_o,
  output err_t error_o,
  output keymgr_pkg::kmac_data_rsp_t keymgr_data_o
);
  wire [MaxKeyLen-1:0] key_in [Shares], key_out [Shares];
  wire [sha3_pkg::StateW-1:0] state_in [Shares], state_out [Shares];
  for (genvar k = 0; k < Shares; k++) begin : g_share
    assign key_in[k] = reg_key_data_i[k];
    assign state_in[k] = keccak_state_i[k];
    assign key_data_o[k] = key_out[k];
    assign reg_state_o[k] = state_out[k];
  end

  kmac_keymgr #(.EnMasking(EnMasking)) port (
    .reg_key_data_i(key_in), .keccak_state_i(state_in), .key_data_o(key_out), .reg_state_o(state_out), .*
  );
endmodule
