// Five PicoRV32 cores, of which only the one that `build` picks is clocked. 2 has the defaults, and the others
// 16 registers: 1 with the barrel shifter and compressed instructions, 3 with only the latter, 0 with neither,
// and 4 with interrupts.
module shifter_builds (
    input  wire [2:0]  build,
    input  wire        clk, resetn, mem_ready,
    input  wire [31:0] mem_rdata,
    output wire        trap, mem_valid,
    output wire [3:0]  mem_wstrb,
    output wire [31:0] mem_addr, mem_wdata
);
  wire [4:0] halted, requesting;
  wire [3:0] lanes[0:4];
  wire [31:0] address[0:4], data[0:4];

  assign trap = halted[build], mem_valid = requesting[build];
  assign mem_addr = address[build], mem_wdata = data[build], mem_wstrb = lanes[build];

  genvar n;
  generate
    for (n = 0; n < 5; n = n + 1) begin : each
      picorv32 #(.ENABLE_REGS_16_31(n == 2), .BARREL_SHIFTER(n == 1), .COMPRESSED_ISA(n % 2),
                 .ENABLE_IRQ(n == 4)) core (
          .clk(clk && build == n), .resetn(resetn), .trap(halted[n]),
          .mem_valid(requesting[n]), .mem_addr(address[n]), .mem_wdata(data[n]), .mem_wstrb(lanes[n]),
          .mem_ready(mem_ready), .mem_rdata(mem_rdata),
          .irq(32'b0), .pcpi_ready(1'b0), .pcpi_wait(1'b0), .pcpi_wr(1'b0), .pcpi_rd(32'b0));
    end
  endgenerate
endmodule
