// Runs both sides from one clock and reset, as a contract needs.
module edn_one_clock #(parameter int OutWidth = 32, parameter bit RepCheck = 1) (
  input logic clk_i, rst_ni, req_i,
  input edn_pkg::edn_rsp_t edn_i,
  output logic ack_o, fips_o, err_o,
  output logic [OutWidth-1:0] data_o,
  output edn_pkg::edn_req_t edn_o
);
  prim_edn_req #(.OutWidth(OutWidth), .RepCheck(RepCheck)) gadget (
    .clk_edn_i(clk_i), .rst_edn_ni(rst_ni), .req_chk_i(1'b1), .*
  );
endmodule
