// The counter's three configurations. All get the same inputs; config_i chooses whose outputs show.
module counters (
  input  logic clk_i, rst_ni,
  input  logic [1:0] config_i,
  input  logic clr_i, set_i, en_i,
  input  logic [7:0] set_cnt_i, step_i,
  output logic [7:0] cnt_o,
  output logic err_o
);
  wire [8:0] outputs [3];

  for (genvar n = 0; n < 3; n++) begin : g_counter
    prim_count #(
      .Width(8), .OutSelDnCnt(n == 0), .CntStyle(n == 2 ? prim_count_pkg::DupCnt : prim_count_pkg::CrossCnt)
    ) u_counter (
      .clk_i, .rst_ni, .clr_i, .set_i, .set_cnt_i, .en_i, .step_i,
      .cnt_o(outputs[n][8:1]), .err_o(outputs[n][0]));
  end

  assign {cnt_o, err_o} = outputs[config_i];
endmodule
