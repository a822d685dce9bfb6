// Gates both clocks from one, so that a contract covers every order of their edges.
module asyncfifo_top #(
    parameter DEPTH = 4,
    parameter ALMOSTFULL = 0,
    parameter CHAOS = 0
) (
    input clk, nreset, wr_tick, rd_tick, wr_en, rd_en, wr_chaosmode,
    input [1:0] wr_din,
    output [1:0] rd_dout,
    output wr_full, wr_almost_full, rd_empty
);
  reg wr_open, rd_open;
  always @* if (!clk) {wr_open, rd_open} = {wr_tick, rd_tick};

  la_asyncfifo #(.DW(2), .DEPTH(DEPTH), .ALMOSTFULL(ALMOSTFULL), .CHAOS(CHAOS)) fifo (
      .wr_clk(clk & wr_open), .wr_nreset(nreset), .wr_din(wr_din), .wr_en(wr_en),
      .wr_chaosmode(wr_chaosmode), .wr_full(wr_full), .wr_almost_full(wr_almost_full),
      .rd_clk(clk & rd_open), .rd_nreset(nreset), .rd_dout(rd_dout), .rd_en(rd_en), .rd_empty(rd_empty),
      .vss(1'b0), .vdd(1'b1), .ctrl(1'b0), .test(1'b0)
  );
endmodule
