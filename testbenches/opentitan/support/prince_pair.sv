// PRINCE twice: as published and combinational, and with the alternating key schedule and its registers.
module prince_pair (
  input  logic clk_i, rst_ni, valid_i, dec_i,
  input  logic [63:0] data_i,
  input  logic [127:0] key_i,
  output logic original_valid_o, alternating_valid_o,
  output logic [63:0] original_o, alternating_o
);
  prim_prince #(.UseOldKeySched(1)) u_original (
    .clk_i, .rst_ni, .valid_i, .dec_i, .data_i, .key_i, .valid_o(original_valid_o), .data_o(original_o));
  prim_prince #(.HalfwayDataReg(1), .HalfwayKeyReg(1)) u_alternating (
    .clk_i, .rst_ni, .valid_i, .dec_i, .data_i, .key_i, .valid_o(alternating_valid_o), .data_o(alternating_o));
endmodule
