// The Sv39 MMU with small TLBs, two PMP entries, and one executable region of 1 GiB at CodeBase.
module mmu_top
  import ariane_pkg::*;
#(
    parameter logic [31:0] CodeBase = 32'h8000_0000
) (
    input  logic clk_i, rst_ni, flush_i, flush_tlb_i, enable_translation_i, en_ld_st_translation_i,
    input  logic sum_i, mxr_i, asid_i, asid_to_be_flushed_i, lsu_req_i, lsu_is_store_i,
    input  logic [63:0] lsu_vaddr_i, vaddr_to_be_flushed_i,
    input  logic [43:0] satp_ppn_i,
    input  riscv::priv_lvl_t priv_lvl_i, ld_st_priv_lvl_i,
    input  riscv::pmpcfg_t [1:0] pmpcfg_i,
    input  logic [1:0][53:0] pmpaddr_i,
    input  exception_t misaligned_ex_i,
    input  icache_areq_o_t icache_areq_i,
    input  dcache_req_o_t req_port_i,

    output logic lsu_valid_o, lsu_dtlb_hit_o, itlb_miss_o, dtlb_miss_o,
    output logic [43:0] lsu_dtlb_ppn_o,
    output logic [55:0] lsu_paddr_o,
    output exception_t lsu_exception_o,
    output icache_areq_i_t icache_areq_o,
    output dcache_req_i_t req_port_o
);
  function automatic ariane_cfg_t platform();
    ariane_cfg_t map = ArianeDefaultConfig;
    map.NrPMPEntries = 2;
    map.NrExecuteRegionRules = 1;
    map.ExecuteRegionAddrBase[0] = 64'(CodeBase);
    map.ExecuteRegionLength[0] = 64'd1 << 30;
    return map;
  endfunction

  mmu #(.INSTR_TLB_ENTRIES(2), .DATA_TLB_ENTRIES(2), .ArianeCfg(platform())) unit (
      .pmpcfg_i(128'(pmpcfg_i)),
      .pmpaddr_i(864'(pmpaddr_i)),
      .*
  );
endmodule
