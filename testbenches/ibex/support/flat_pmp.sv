// ibex_pmp with its array ports as vectors, element 0 lowest: four regions and two channels.
module flat_pmp import ibex_pkg::*; (
  input  logic [4*8-1:0]  pmpcfg,
  input  logic [4*32-1:0] pmpaddr,
  input  logic [2:0]      mseccfg,
  input  logic [2*2-1:0]  privilege, access,
  input  logic [2*34-1:0] address,
  output logic [1:0]      fault
);
  pmp_cfg_t    configs [4];
  logic [33:0] bounds [4], addresses [2];
  priv_lvl_e   privileges [2];
  pmp_req_e    accesses [2];
  logic        faults [2];

  for (genvar n = 0; n < 4; n++) begin : g_region
    assign configs[n] = {pmpcfg[8*n+7], pmpcfg[8*n+:5]};
    assign bounds[n] = {pmpaddr[32*n+:32], 2'b00};
  end
  for (genvar n = 0; n < 2; n++) begin : g_channel
    assign privileges[n] = priv_lvl_e'(privilege[2*n+:2]);
    assign accesses[n] = pmp_req_e'(access[2*n+:2]);
    assign addresses[n] = address[34*n+:34];
    assign fault[n] = faults[n];
  end

  ibex_pmp #(.PMPNumRegions(4), .PMPNumChan(2)) pmp (
    .csr_pmp_cfg_i(configs), .csr_pmp_addr_i(bounds), .csr_pmp_mseccfg_i(mseccfg), .priv_mode_i(privileges),
    .pmp_req_addr_i(addresses), .pmp_req_type_i(accesses), .pmp_req_err_o(faults)
  );
endmodule
