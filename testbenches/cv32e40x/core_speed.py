"""Code with no CSR access, mret or table jump must be no slower on the whole CV32E40X than in the release."""

import cocotb

from common import riscv as rv
from cv32e40x.system import BOOT, DATA, HALT, Program, System, report

LOAD = rv.lw(7, 0, DATA)
LATENCY = 5
DRAIN = [rv.NOP] * 3  # so that no piece gains or loses by the one before it

# name: (instructions, the cycles that the release takes from the report before them to the one after)
PIECES = {
    "dependent additions": ([rv.addi(5, 0, 1), rv.add(5, 5, 5), rv.add(6, 5, 5), rv.add(6, 5, 6)], 8),
    "a load and its use": ([LOAD, rv.addi(7, 7, 1)], 11),
    "a use of a load, two later": ([LOAD, rv.NOP, rv.addi(7, 7, 1)], 11),
    "a branch not taken": ([rv.bne(0, 0, 8), rv.NOP], 6),
    "a branch": ([rv.beq(0, 0, 8), report(0)], 7),
    "a branch held by a load": ([LOAD, rv.beq(0, 0, 8), report(0)], 11),
    "jal": ([rv.jal(1, 8), report(0)], 6),
    "jal held by a load": ([LOAD, rv.NOP, rv.jal(1, 8), report(0)], 11),
    "jalr to the last result": ([rv.auipc(5, 0), rv.jalr(0, 5, 12), report(0)], 8),
    "jalr to the last result but one": ([rv.auipc(5, 0), rv.NOP, rv.jalr(0, 5, 16), report(0)], 8),
    "jalr that links its own source": ([rv.auipc(1, 0), rv.jalr(1, 1, 12), report(0)], 8),
}


async def check_speed(dut, pieces, **options):
    program = Program()
    program.memory.load(HALT, [*rv.li(5, BOOT), rv.jalr(0, 5)])
    for name, (words, _) in pieces.items():
        program.add(*DRAIN)
        program.check(0, 0, f"the start of {name}")
        program.add(*words, *DRAIN)
        program.check(0, 0, f"the end of {name}")
    cycles = await System(dut).run(program, latency=LATENCY, **options)
    for (name, (_, limit)), start, end in zip(pieces.items(), cycles[::2], cycles[1::2], strict=True):
        assert end - start <= limit, f"{name}: {end - start} cycles, where the release takes {limit}"


@cocotb.test()
async def plain_code_is_no_slower(dut):
    await check_speed(dut, PIECES)


@cocotb.test()
async def wfi_in_debug_mode_does_not_wait(dut):
    await check_speed(dut, {"wfi in debug mode": ([rv.WFI], 5)}, halted=True)
