// Plain ports for the two interfaces.
module dreg_top #(
    parameter DIN = 4,
    parameter INIT = 0,
    parameter INIT_VALID = 0
) (
    input  logic clk, rst, in_valid, out_ready,
    input  logic [DIN-1:0] in_data,
    output logic in_ready, out_valid,
    output logic [DIN-1:0] out_data
);
  dti #(.W_DATA(DIN)) source ();
  dti #(.W_DATA(DIN)) sink ();
  assign {source.valid, source.data, sink.ready} = {in_valid, in_data, out_ready};
  assign {out_valid, out_data, in_ready} = {sink.valid, sink.data, source.ready};

  dreg #(.DIN(DIN), .INIT(INIT), .INIT_VALID(INIT_VALID)) stage (.clk, .rst, .din(source), .dout(sink));
endmodule
