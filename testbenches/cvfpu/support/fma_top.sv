// The FMA unit for FP8, for FP16ALT, or the multi-format one for both.
// Up to two stages leave no register behind the rounding.
module fma_top
  import fpnew_pkg::*;
#(
    parameter bit Fp8 = 1,
    parameter bit Fp16Alt = 0,
    parameter int Stages = 0,
    localparam logic [0:4] Floats = {3'b0, Fp8, Fp16Alt},
    localparam int Width = Fp16Alt ? 16 : 8
) (
    input  logic clk_i, rst_ni, flush_i, in_valid_i, out_ready_i, op_mod_i, tag_i, aux_i,
    input  logic [2:0][Width-1:0] operands_i,
    input  logic [2:0] is_boxed_i,
    input  operation_e op_i,
    input  roundmode_e rnd_mode_i,
    input  fp_format_e src_fmt_i, dst_fmt_i,

    output logic in_ready_o, out_valid_o, busy_o, extension_bit_o, tag_o, aux_o,
    output logic [Width-1:0] result_o,
    output status_t status_o
);
  if (Fp8 && Fp16Alt) begin : chosen
    fpnew_fma_multi #(Floats, Stages, DISTRIBUTED) unit (.is_boxed_i({5{is_boxed_i}}), .*);
  end else begin : chosen
    fpnew_fma #(Fp8 ? FP8 : FP16ALT, Stages, DISTRIBUTED) unit (.*);
  end
endmodule
