"""The layouts of CVA6's packed structs in a 32-bit configuration, with nested structs flattened."""

from common.signals import Struct

ILLEGAL_INSTRUCTION = 2
EXCEPTION = Struct(cause=32, tval=32, valid=1)
SCOREBOARD_ENTRY = Struct(
    pc=32, trans_id=3, fu=4, op=8, rs1=6, rs2=6, rd=6, result=32, valid=1, use_imm=1, use_zimm=1, use_pc=1,
    cause=32, tval=32, exception=1, prediction=35, is_compressed=1,
)  # fmt: skip
FU_DATA = Struct(fu=4, op=8, a=32, b=32, imm=32, trans_id=3)
CVXIF_REQUEST = Struct(
    compressed=22, issue_valid=1, instr=32, mode=2, id=3, b=32, a=32, operands_valid=2,
    commit_valid=1, commit_id=3, kill=1, memory=77, result_ready=1,
)  # fmt: skip
CVXIF_RESPONSE = Struct(
    compressed=34, issue_ready=1, accept=1, writeback=1, other_flags=4, memory=107,
    result_valid=1, id=3, data=32, rd=5, we=1, exc=1, exccode=6,
)  # fmt: skip
