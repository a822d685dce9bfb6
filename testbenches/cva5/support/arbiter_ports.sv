// l2_arbiter with its interfaces as plain ports. Vectors have an element for each of the two requesters.
module arbiter_ports (
    input  logic clk, rst,
    input  logic [1:0] push, is_read, is_atomic, store_push, load_taken, invalidation_taken,
    input  logic [1:0][29:0] word_address,
    input  logic [1:0][4:0] kind_or_length,
    input  logic [1:0][3:0] lanes,
    input  logic [1:0][1:0] id,
    input  logic [1:0][31:0] store_data,
    output logic [1:0] full, store_full, load_valid, invalidation_valid, conditional_valid, conditional_result,
    output logic [1:0][29:0] invalidation_address,
    output logic [1:0][33:0] load,

    input  logic memory_taken, memory_store_taken, memory_load_valid,
    input  logic [34:0] memory_load,
    output logic memory_valid, memory_abort, memory_store_valid,
    output logic [43:0] memory_request,
    output logic [31:0] memory_store_data
);
  l2_requester_interface request[1:0] ();
  l2_memory_interface mem ();
  l2_arbiter arbiter (.*);

  for (genvar n = 0; n < 2; n++) begin : requester
    assign request[n].request_push = push[n], request[n].rnw = is_read[n], request[n].is_amo = is_atomic[n];
    assign request[n].addr = word_address[n], request[n].be = lanes[n], request[n].sub_id = id[n];
    assign request[n].amo_type_or_burst_size = kind_or_length[n];
    assign request[n].wr_data_push = store_push[n], request[n].wr_data = store_data[n];
    assign request[n].rd_data_ack = load_taken[n], request[n].inv_ack = invalidation_taken[n];
    assign full[n] = request[n].request_full, store_full[n] = request[n].data_full;
    assign load_valid[n] = request[n].rd_data_valid, load[n] = {request[n].rd_sub_id, request[n].rd_data};
    assign invalidation_valid[n] = request[n].inv_valid, invalidation_address[n] = request[n].inv_addr;
    assign conditional_valid[n] = request[n].con_valid, conditional_result[n] = request[n].con_result;
  end

  assign mem.request_pop = memory_taken, mem.wr_data_read = memory_store_taken;
  assign mem.rd_data_valid = memory_load_valid, mem.rd_id = memory_load[34:32], mem.rd_data = memory_load[31:0];
  assign memory_valid = mem.request_valid, memory_abort = mem.abort_request;
  assign memory_request = {mem.addr, mem.be, mem.rnw, mem.is_amo, mem.amo_type_or_burst_size, mem.id};
  assign memory_store_valid = mem.wr_data_valid, memory_store_data = mem.wr_data;
endmodule
