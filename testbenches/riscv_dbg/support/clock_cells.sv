// Stand-ins for the technology cells that clock TDO.
module cluster_clock_inverter (input wire clk_i, output wire clk_o);
  assign clk_o = !clk_i;
endmodule

// Scan mode is left out, as a proof needs a single clock.
module pulp_clock_mux2 (input wire clk0_i, clk1_i, clk_sel_i, output wire clk_o);
  assign clk_o = clk0_i;
endmodule

module prim_clock_inv #(parameter bit HasScanMode = 1) (input wire clk_i, scanmode_i, output wire clk_no);
  assign clk_no = clk_i == (HasScanMode && scanmode_i);
endmodule
