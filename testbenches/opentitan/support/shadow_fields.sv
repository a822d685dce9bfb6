// One shadowed field of each access type. All get the same inputs; access_i chooses whose outputs show.
module shadow_fields (
  input  logic clk_i, rst_ni,
  input  logic [1:0] access_i,
  input  logic re, we, de,
  input  logic [15:0] wd, d,
  output logic [15:0] q, qs,
  output logic qe, err_update, err_storage
);
  wire [34:0] outputs [4];

`define FIELD(index, access) \
  prim_subreg_shadow #(.DW(16), .SWACCESS(access), .RESVAL(16'h0ff0)) u_field_``index ( \
    .clk_i, .rst_ni, .re, .we, .wd, .de, .d, \
    .qe(outputs[index][34]), .q(outputs[index][33:18]), .qs(outputs[index][17:2]), \
    .err_update(outputs[index][1]), .err_storage(outputs[index][0]));
  `FIELD(0, "RW")
  `FIELD(1, "RO")
  `FIELD(2, "W1S")
  `FIELD(3, "W0C")
`undef FIELD

  assign {qe, q, qs, err_update, err_storage} = outputs[access_i];
endmodule
