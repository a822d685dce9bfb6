// Two checkers on one request: one built with four entries, and one with none.
module pmp_pair import cv32e40s_pkg::*; (
  input  logic clk, rst_n,
  input  logic [$bits(pmp_csr_t)-1:0] csr_pmp_i,
  input  logic [1:0] priv_lvl_i, pmp_req_type_i,
  input  logic [33:0] pmp_req_addr_i,
  output logic pmp_req_err_o, fault_without_entries
);
  logic [1:0] faults;
  assign {pmp_req_err_o, fault_without_entries} = faults;

  for (genvar n = 0; n < 2; n++) begin : copies
    // A core without entries holds all of its PMP registers at zero.
    cv32e40s_pmp #(.PMP_NUM_REGIONS(4 * n)) unit (
      .clk, .rst_n, .pmp_req_addr_i, .pmp_req_err_o(faults[n]),
      .csr_pmp_i(n == 0 ? '0 : csr_pmp_i),
      .priv_lvl_i(privlvl_t'(priv_lvl_i)), .pmp_req_type_i(pmp_req_e'(pmp_req_type_i))
    );
  end
endmodule
