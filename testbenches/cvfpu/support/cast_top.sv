// The conversion unit with plain parameters. Up to two stages leave no register behind the rounding.
module cast_top
  import fpnew_pkg::*;
#(
    parameter logic [0:4] Floats = 5'b00110,
    parameter logic [0:3] Integers = 4'b1100,
    parameter int Stages = 0,
    localparam int Width = maximum(max_fp_width(Floats), max_int_width(Integers))
) (
    input  logic clk_i, rst_ni, flush_i, in_valid_i, out_ready_i, op_mod_i, tag_i, aux_i,
    input  logic [Width-1:0] operands_i,
    input  logic [4:0] is_boxed_i,
    input  operation_e op_i,
    input  roundmode_e rnd_mode_i,
    input  fp_format_e src_fmt_i, dst_fmt_i,
    input  int_format_e int_fmt_i,

    output logic in_ready_o, out_valid_o, busy_o, extension_bit_o, tag_o, aux_o,
    output logic [Width-1:0] result_o,
    output status_t status_o
);
  fpnew_cast_multi #(Floats, Integers, Stages, DISTRIBUTED) unit (.*);
endmodule
