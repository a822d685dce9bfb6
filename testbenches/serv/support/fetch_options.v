// A SERV core for each setting of COMPRESSED and ALIGN. Only the one that `build` picks is clocked.
module fetch_options (
    input  wire [1:0]  build,  // {COMPRESSED, ALIGN}
    input  wire        clk, i_rst, i_timer_irq, i_ibus_ack, i_dbus_ack,
    input  wire [31:0] i_ibus_rdt, i_dbus_rdt,
    output wire        o_ibus_cyc, o_dbus_cyc, o_dbus_we,
    output wire [3:0]  o_dbus_sel,
    output wire [31:0] o_ibus_adr, o_dbus_adr, o_dbus_dat
);
  wire [3:0] fetching, accessing, writing;
  wire [3:0] lanes[0:3];
  wire [31:0] pc[0:3], address[0:3], data[0:3];

  assign o_ibus_cyc = fetching[build], o_dbus_cyc = accessing[build], o_dbus_we = writing[build];
  assign o_ibus_adr = pc[build], o_dbus_adr = address[build];
  assign o_dbus_dat = data[build], o_dbus_sel = lanes[build];

  genvar n;
  generate
    for (n = 0; n < 4; n = n + 1) begin : each
      serv_rf_top #(.COMPRESSED(n >= 2), .ALIGN(n % 2 == 1)) core (
          .clk(clk && build == n), .i_rst(i_rst), .i_timer_irq(i_timer_irq),
          .o_ibus_cyc(fetching[n]), .o_ibus_adr(pc[n]), .i_ibus_ack(i_ibus_ack), .i_ibus_rdt(i_ibus_rdt),
          .o_dbus_cyc(accessing[n]), .o_dbus_adr(address[n]), .o_dbus_we(writing[n]), .o_dbus_sel(lanes[n]),
          .o_dbus_dat(data[n]), .i_dbus_ack(i_dbus_ack), .i_dbus_rdt(i_dbus_rdt),
          .i_ext_ready(1'b0), .i_ext_rd(32'b0));
    end
  endgenerate
endmodule
