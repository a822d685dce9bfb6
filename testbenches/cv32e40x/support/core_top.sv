// The core, with its buses on plain ports and a coprocessor that accepts nothing.
module core_top import cv32e40x_pkg::*; #(
  parameter bit ZC_EXT = 0, A_EXT = 0, X_EXT = 0, SMCLIC = 0,
  parameter int PMA_NUM_REGIONS = 0,  // with one, nothing from 0xF000_0000 up may be executed
  parameter int NUM_MHPMCOUNTERS = 1,
  parameter int M_EXT = 1,  // an m_ext_e: none, M, Zmmul
  parameter int B_EXT = 0  // a b_ext_e: none, Zba + Zbb + Zbs, those and Zbc
) (
  input  logic clk, rst_n, halt_request, interrupt_request, interrupt_is_vectored,
  input  logic [31:0] boot_address, trap_address, halt_address, debug_exception_address,
  input  logic fetch_grant, fetch_valid, fetch_error, data_grant, data_valid,
  input  logic [31:0] fetch_word, data_word,
  output logic fetch_request, data_request, data_write, sleeping, offer_valid,
  output logic [31:0] fetch_address, data_address, data_written,
  output logic [31:0] offer_word, offer_first, offer_second,
  output logic [3:0] data_enables
);
  localparam pma_cfg_t MEMORY = '{word_addr_low: 0, word_addr_high: 'h3C00_0000, main: 1, atomic: 1, default: 0};
  localparam pma_cfg_t REGIONS[PMA_NUM_REGIONS-1:0] = '{default: MEMORY};

  if_xif xif ();
  assign {xif.compressed_ready, xif.issue_ready} = {2{X_EXT}};
  assign {xif.compressed_resp, xif.issue_resp} = '0;
  assign {xif.mem_valid, xif.mem_req, xif.result_valid, xif.result} = '0;
  assign offer_valid = xif.issue_valid && &xif.issue_req.rs_valid;
  assign offer_word = xif.issue_req.instr;
  assign {offer_second, offer_first} = xif.issue_req.rs;

  cv32e40x_core #(
    .ZC_EXT(ZC_EXT), .A_EXT(A_EXT), .B_EXT(b_ext_e'(B_EXT)), .M_EXT(m_ext_e'(M_EXT)), .X_EXT(X_EXT),
    .SMCLIC(SMCLIC), .NUM_MHPMCOUNTERS(NUM_MHPMCOUNTERS), .PMA_NUM_REGIONS(PMA_NUM_REGIONS), .PMA_CFG(REGIONS)
  ) core (
    .clk_i(clk), .rst_ni(rst_n), .fetch_enable_i('1), .debug_req_i(halt_request),
    .boot_addr_i(boot_address), .mtvec_addr_i(trap_address),
    .dm_halt_addr_i(halt_address), .dm_exception_addr_i(debug_exception_address),
    .instr_req_o(fetch_request), .instr_addr_o(fetch_address),
    .instr_gnt_i(fetch_grant), .instr_rvalid_i(fetch_valid), .instr_rdata_i(fetch_word),
    .instr_err_i(fetch_error), .core_sleep_o(sleeping),
    .data_req_o(data_request), .data_addr_o(data_address), .data_we_o(data_write),
    .data_wdata_o(data_written), .data_be_o(data_enables),
    .data_gnt_i(data_grant), .data_rvalid_i(data_valid), .data_rdata_i(data_word),
    .xif_compressed_if(xif), .xif_issue_if(xif), .xif_commit_if(xif),
    .xif_mem_if(xif), .xif_mem_result_if(xif), .xif_result_if(xif),
    .irq_i(32'(interrupt_request && !SMCLIC) << 11), .clic_irq_i(interrupt_request && SMCLIC),
    .clic_irq_id_i(5'd11), .clic_irq_level_i('1), .clic_irq_priv_i('1), .clic_irq_shv_i(interrupt_is_vectored),
    .scan_cg_en_i('0), .mhartid_i('0), .mimpid_patch_i('0), .data_err_i('0), .data_exokay_i('0),
    .fencei_flush_ack_i('1)
  );
endmodule
