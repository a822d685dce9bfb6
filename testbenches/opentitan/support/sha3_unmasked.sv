// sha3 without masking, with its arrays of shares as plain vectors.
module sha3_unmasked (
  input  logic clk_i, rst_ni,
  input  logic msg_valid_i,
  input  logic [63:0] msg_data_i,
  input  logic [7:0] msg_strb_i,
  output logic msg_ready_o,
  input  logic [1:0] mode_i,
  input  logic [2:0] strength_i,
  input  logic start_i, process_i, run_i, done_i,
  output logic absorbed_o, squeezing_o, block_processed_o, state_valid_o, error_valid_o,
  output logic [1599:0] state_o
);
  logic [63:0] message [1];
  logic [1599:0] state [1];
  sha3_pkg::err_t error;

  assign message[0] = msg_data_i;
  assign state_o = state[0];
  assign error_valid_o = error.valid;

  sha3 #(.EnMasking(0)) u_sha3 (
    .clk_i, .rst_ni, .msg_valid_i, .msg_data_i(message), .msg_strb_i, .msg_ready_o,
    .rand_valid_i(1'b0), .rand_data_i('0), .rand_consumed_o(), .ns_data_i('0),
    .mode_i(sha3_pkg::sha3_mode_e'(mode_i)), .strength_i(sha3_pkg::keccak_strength_e'(strength_i)),
    .start_i, .process_i, .run_i, .done_i, .absorbed_o, .squeezing_o, .block_processed_o, .sha3_fsm_o(),
    .state_valid_o, .state_o(state), .error_o(error));
endmodule
