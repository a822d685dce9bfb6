// The register file, with its arrays of ports spread over plain ones.
module register_file_top #(parameter int READ_PORTS = 2) (
  input  logic clk, rst_n, dummy_instr_id_i, dummy_instr_wb_i, write,
  input  logic [4:0] address_a, address_b, address_c, write_address,
  input  logic [37:0] write_data,
  output logic [37:0] data_a, data_b, data_c
);
  logic [4:0] raddr_i[READ_PORTS], waddr_i[1];
  logic [37:0] rdata_o[READ_PORTS], wdata_i[1];
  logic we_i[1];

  assign {raddr_i[0], raddr_i[1], waddr_i[0]} = {address_a, address_b, write_address};
  assign {we_i[0], wdata_i[0]} = {write, write_data};
  assign {data_a, data_b} = {rdata_o[0], rdata_o[1]};
  if (READ_PORTS > 2) assign {raddr_i[2], data_c} = {address_c, rdata_o[2]};
  else assign data_c = '0;

  cv32e40s_register_file #(.REGFILE_NUM_READ_PORTS(READ_PORTS)) unit (.*);
endmodule
