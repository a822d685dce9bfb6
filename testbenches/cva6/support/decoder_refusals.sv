// The decoder, with one more output: it refuses the word, by an exception or by leaving it to the coprocessor.
module decoder_refusals import ariane_pkg::*; (
    input  logic debug_req_i, debug_mode_i, is_compressed_i, is_illegal_i, tvm_i, tw_i, tsr_i,
    input  logic [riscv::VLEN-1:0] pc_i,
    input  logic [15:0] compressed_instr_i,
    input  logic [31:0] instruction_i,
    input  logic [1:0] irq_i,
    input  logic [2:0] frm_i,
    input  branchpredict_sbe_t branch_predict_i,
    input  exception_t ex_i,
    input  irq_ctrl_t irq_ctrl_i,
    input  riscv::priv_lvl_t priv_lvl_i,
    input  riscv::xs_t fs_i,
    output scoreboard_entry_t instruction_o,
    output logic is_control_flow_instr_o, refused_o
);
  decoder inner (.*);
  assign refused_o = instruction_o.ex.valid || instruction_o.fu == CVXIF && instruction_o.op == OFFLOAD;
endmodule
