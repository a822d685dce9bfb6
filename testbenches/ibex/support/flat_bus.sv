// The bus with its array ports as vectors, element 0 lowest: three hosts and three devices.
// A command is {write, byte enables, address, write data}; a response is {error, read data}.
module flat_bus (
  input  wire            clk_i, rst_ni,
  input  wire [2:0]      host_request, device_valid,
  input  wire [3*69-1:0] host_command,
  input  wire [3*33-1:0] device_response,
  input  wire [3*32-1:0] base, mask,
  output wire [2:0]      host_grant, host_valid, device_request,
  output wire [3*69-1:0] device_command,
  output wire [3*33-1:0] host_response
);
  wire        host_req_i [3], host_gnt_o [3], host_we_i [3], host_rvalid_o [3], host_err_o [3];
  wire        device_req_o [3], device_we_o [3], device_rvalid_i [3], device_err_i [3];
  wire [3:0]  host_be_i [3], device_be_o [3];
  wire [31:0] host_addr_i [3], host_wdata_i [3], host_rdata_o [3];
  wire [31:0] device_addr_o [3], device_wdata_o [3], device_rdata_i [3];
  wire [31:0] cfg_device_addr_base [3], cfg_device_addr_mask [3];

  for (genvar n = 0; n < 3; n++) begin : g_port
    assign host_req_i[n] = host_request[n];
    assign {host_we_i[n], host_be_i[n], host_addr_i[n], host_wdata_i[n]} = host_command[69*n+:69];
    assign host_grant[n] = host_gnt_o[n];
    assign host_valid[n] = host_rvalid_o[n];
    assign host_response[33*n+:33] = {host_err_o[n], host_rdata_o[n]};
    assign device_request[n] = device_req_o[n];
    assign device_command[69*n+:69] = {device_we_o[n], device_be_o[n], device_addr_o[n], device_wdata_o[n]};
    assign device_rvalid_i[n] = device_valid[n];
    assign {device_err_i[n], device_rdata_i[n]} = device_response[33*n+:33];
    assign cfg_device_addr_base[n] = base[32*n+:32];
    assign cfg_device_addr_mask[n] = mask[32*n+:32];
  end

  bus #(.NrHosts(3), .NrDevices(3)) fabric (.*);
endmodule
