"""Jumps to halfword addresses on a whole SERV core, in each fetch configuration (support/fetch_options.v)."""

import cocotb

from common import riscv as rv
from common.rv32_model import BASE, DATA, EPILOGUE, expect_stores, loaded, random_body, report, reported
from serv.core import Core, with_handler

PLAIN, ALIGN, COMPRESSED, BOTH = range(4)
NAMES = ("neither option", "ALIGN alone", "COMPRESSED alone", "ALIGN and COMPRESSED")
JUMP, TARGET, MARK = 0x18, 0x102, 0x123
MISALIGNED_FETCH, MISALIGNED_LOAD, MISALIGNED_STORE = 0, 4, 6
JUMPS = {
    "jal": rv.jal(3, TARGET - JUMP),
    "jalr": rv.jalr(3, 0, TARGET),
    "beq": rv.beq(0, 0, TARGET - JUMP),
}


async def outcome(core, build, instruction):
    """What gets reported: MARK + 1 at TARGET, MARK after `instruction`, or mcause and mepc on a trap."""
    memory = with_handler([rv.addi(2, 0, MARK), instruction, report(2)])
    memory.load(TARGET, [rv.addi(2, 2, 1), report(2), *EPILOGUE])
    core.dut.build.value = build
    await core.reset()
    await core.run(memory)
    return reported(memory)


async def check(core, build, name, instruction, wanted):
    seen = await outcome(core, build, instruction)
    assert seen == wanted, f"{name} with {NAMES[build]}: the program reported {seen}, expected {wanted}"


async def check_jumps(dut, build, wanted):
    core = Core(dut)
    for name, instruction in JUMPS.items():
        await check(core, build, name, instruction, wanted)


@cocotb.test()
async def aligner_alone_allows_halfword_targets(dut):
    await check_jumps(dut, ALIGN, [MARK + 1])


@cocotb.test()
async def compressed_alone_traps_on_halfword_targets(dut):
    await check_jumps(dut, COMPRESSED, [MISALIGNED_FETCH, JUMP])


@cocotb.test()
async def plain_core_traps_on_halfword_targets(dut):
    await check_jumps(dut, PLAIN, [MISALIGNED_FETCH, JUMP])


@cocotb.test()
async def both_options_allow_halfword_targets(dut):
    await check(Core(dut), BOTH, "jal", JUMPS["jal"], [MARK + 1])


@cocotb.test()
async def untaken_branches_never_trap(dut):
    core = Core(dut)
    for build in (PLAIN, ALIGN):
        await check(core, build, "an untaken bne", rv.bne(0, 0, TARGET - JUMP), [MARK])


@cocotb.test()
async def word_targets_never_trap(dut):
    core = Core(dut)
    for build in (PLAIN, COMPRESSED):
        await check(core, build, "a jal to the next word", rv.jal(3, 4), [MARK])
    await check(core, PLAIN, "a beq to the next word", rv.beq(0, 0, 4), [MARK])


@cocotb.test()
async def misaligned_data_still_traps(dut):
    core = Core(dut)
    for build in (PLAIN, ALIGN, COMPRESSED, BOTH):
        await check(core, build, f"lw from {DATA + 2:#x}", rv.lw(2, BASE, 2), [MISALIGNED_LOAD, JUMP])
    await check(core, ALIGN, f"sh to {DATA + 1:#x}", rv.sh(2, BASE, 1), [MISALIGNED_STORE, JUMP])


@cocotb.test()
async def random_program_matches_the_model(dut):
    dut.build.value = ALIGN
    core, body = Core(dut), random_body([1, 2, 13, 31])
    memory = loaded(body)
    await core.reset()
    await core.run(memory)
    expect_stores(memory, body)
