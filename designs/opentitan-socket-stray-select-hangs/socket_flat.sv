// Packs the device ports, and shows a device's request only while it is valid.
module socket_flat import tlul_pkg::*; #(parameter int N = 2, HostDepth = 0) (
  input logic clk_i, rst_ni,
  input tl_h2d_t tl_h_i,
  output tl_d2h_t tl_h_o,
  output tl_h2d_t [N-1:0] tl_d_o,
  input tl_d2h_t [N-1:0] tl_d_i,
  input logic [$clog2(N+1)-1:0] dev_select_i
);
  tl_h2d_t requests [N];
  tl_d2h_t responses [N];
  for (genvar k = 0; k < N; k++) begin : g_device
    assign tl_d_o[k] = requests[k].a_valid ? requests[k] : tl_h2d_t'(requests[k].d_ready);
    assign responses[k] = tl_d_i[k];
  end

  tlul_socket_1n #(
    .N(N), .HReqPass(HostDepth == 0), .HReqDepth(4'(HostDepth)), .HRspDepth(4'(HostDepth)),
    .DReqDepth('0), .DRspDepth('0)
  ) socket (.tl_d_o(requests), .tl_d_i(responses), .*);
endmodule
