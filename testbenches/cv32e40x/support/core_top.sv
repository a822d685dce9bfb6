// The core with Zc, its buses on plain ports and no coprocessor. With COPIES = 3 there is a core for
// each value of B_EXT; `bitmanip` chooses the one that runs, and the others stay in reset.
module core_top import cv32e40x_pkg::*; #(
  parameter int COPIES = 1
) (
  input  logic clk, rst_n, halt_request,
  input  logic [1:0] bitmanip,
  input  logic [31:0] boot_address, trap_address, halt_address, debug_exception_address,
  input  logic fetch_grant, fetch_valid, data_grant, data_valid,
  input  logic [31:0] fetch_word, data_word,
  output logic fetch_request, data_request, data_write,
  output logic [31:0] fetch_address, data_address, data_written,
  output logic [3:0] data_enables
);
  typedef struct packed {
    logic fetch, data, write;
    logic [31:0] fetch_address, data_address, written;
    logic [3:0] enables;
  } requests_t;
  requests_t requests[4];

  assign {fetch_request, data_request, data_write, fetch_address, data_address, data_written, data_enables} =
    requests[bitmanip];

  for (genvar n = 0; n < COPIES; n++) begin : copies
    if_xif xif ();
    assign {xif.compressed_ready, xif.compressed_resp, xif.issue_ready, xif.issue_resp} = '0;
    assign {xif.mem_valid, xif.mem_req, xif.result_valid, xif.result} = '0;

    cv32e40x_core #(.ZC_EXT(1), .B_EXT(n == 0 ? B_NONE : n == 1 ? ZBA_ZBB_ZBS : ZBA_ZBB_ZBC_ZBS)) core (
      .clk_i(clk), .rst_ni(rst_n && bitmanip == n), .fetch_enable_i('1), .debug_req_i(halt_request),
      .boot_addr_i(boot_address), .mtvec_addr_i(trap_address),
      .dm_halt_addr_i(halt_address), .dm_exception_addr_i(debug_exception_address),
      .instr_req_o(requests[n].fetch), .instr_addr_o(requests[n].fetch_address),
      .instr_gnt_i(fetch_grant), .instr_rvalid_i(fetch_valid), .instr_rdata_i(fetch_word),
      .data_req_o(requests[n].data), .data_addr_o(requests[n].data_address), .data_we_o(requests[n].write),
      .data_wdata_o(requests[n].written), .data_be_o(requests[n].enables),
      .data_gnt_i(data_grant), .data_rvalid_i(data_valid), .data_rdata_i(data_word),
      .xif_compressed_if(xif), .xif_issue_if(xif), .xif_commit_if(xif),
      .xif_mem_if(xif), .xif_mem_result_if(xif), .xif_result_if(xif),
      .scan_cg_en_i('0), .mhartid_i('0), .mimpid_patch_i('0), .instr_err_i('0), .data_err_i('0),
      .data_exokay_i('0), .irq_i('0), .clic_irq_i('0), .clic_irq_id_i('0), .clic_irq_level_i('0),
      .clic_irq_priv_i('0), .clic_irq_shv_i('0), .fencei_flush_ack_i('1)
    );
  end
endmodule
