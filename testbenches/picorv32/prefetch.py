"""With compressed code, PicoRV32 keeps the upper half of each word that it fetches, until it jumps."""

from common import riscv as rv
from common.rv32_model import report, reported
from picorv32.core import packed, run

RELEASE_ACCESSES = 23  # measured on the unpatched core


async def expect_no_more_fetches(dut):
    """The program has no fence and no shift, so no fix for those has cause to slow it."""
    add_one, skip_two = 0x0405, 0xA019  # c.addi x8, 1 and c.j 6
    steps = [*[add_one] * 4, skip_two, *[add_one] * 6, skip_two, *[add_one] * 6]
    accesses = []
    memory = await run(dut, packed([rv.addi(8, 0, 0), *steps * 2, report(8)]), readiness=1, accesses=accesses)
    assert reported(memory) == [24], f"the program reported {reported(memory)}, expected 24"
    assert len(accesses) <= RELEASE_ACCESSES, f"{len(accesses)} accesses, expected at most {RELEASE_ACCESSES}"
