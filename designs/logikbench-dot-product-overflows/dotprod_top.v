// Fixed ports around a module whose result has to widen.
module dotprod_top #(
    parameter N  = 8,
    parameter DW = 16
) (
    input  [N*DW-1:0] a, b,
    output [DW*2+$clog2(N)-1:0] out
);
  dotprod #(.N(N), .DW(DW)) inner (.a(a), .b(b), .out(out));
endmodule
