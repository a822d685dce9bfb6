// One field of each access type. All get the same inputs; access_i chooses whose outputs show.
module register_fields (
  input  logic clk_i, rst_ni,
  input  logic [2:0] access_i,
  input  logic we, de,
  input  logic [15:0] wd, d,
  output logic qe,
  output logic [15:0] q, ds, qs
);
  wire [48:0] outputs [7];

  for (genvar n = 0; n < 7; n++) begin : g_field
    prim_subreg #(.DW(16), .SwAccess(prim_subreg_pkg::sw_access_e'(n)), .RESVAL(16'h0ff0)) u_field (
      .clk_i, .rst_ni, .we, .wd, .de, .d,
      .qe(outputs[n][48]), .q(outputs[n][47:32]), .ds(outputs[n][31:16]), .qs(outputs[n][15:0]));
  end

  assign {qe, q, ds, qs} = outputs[access_i];
endmodule
