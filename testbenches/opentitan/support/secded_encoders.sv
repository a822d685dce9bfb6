// The three wide inverted Hamming encoders, fed from one word.
module secded_encoders (
  input  logic [67:0] data_i,
  output logic [38:0] code_39_32_o,
  output logic [71:0] code_72_64_o,
  output logic [75:0] code_76_68_o
);
  prim_secded_inv_hamming_39_32_enc u_39_32 (.data_i(data_i[31:0]), .data_o(code_39_32_o));
  prim_secded_inv_hamming_72_64_enc u_72_64 (.data_i(data_i[63:0]), .data_o(code_72_64_o));
  prim_secded_inv_hamming_76_68_enc u_76_68 (.data_i(data_i), .data_o(code_76_68_o));
endmodule
