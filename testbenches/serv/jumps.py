"""Jumps to halfword addresses on a whole SERV core, with any setting of ALIGN and COMPRESSED."""

import random

import cocotb

from common import riscv as rv
from common.riscv import Csr
from common.rv32_model import BASE, EPILOGUE, expect_stores, loaded, random_body, report, reported
from common.signals import drive, read, settle, tick, wait_for
from serv.core import (
    EBREAK_CAUSE,
    ECALL_CAUSE,
    ENABLE_TIMER,
    HANDLER,
    LONGEST_INSTRUCTION,
    MISALIGNED_FETCH,
    MISALIGNED_LOAD,
    MISALIGNED_STORE,
    TIMER_CAUSE,
    Core,
    with_handler,
)

JUMP, AHEAD, BEHIND = 0x200, 0x2EA, 0x106
LINK = 3  # the register that jumps link to
UNLINKED = 0x77  # what LINK holds before the jump
FELL_THROUGH, ARRIVED = 0x11, 0x22
# For each branch, the registers with which it is taken and those with which it is not. x2 is positive.
BRANCHES = {
    "beq": ((2, 2), (0, 2)),
    "bne": ((0, 2), (2, 2)),
    "blt": ((0, 2), (2, 0)),
    "bge": ((2, 0), (0, 2)),
    "bltu": ((0, 2), (2, 2)),
    "bgeu": ((2, 2), (0, 2)),
}
# From JUMP to AHEAD, and the register that each links to.
COMPRESSED_JUMPS = {
    "c.j": (0xA0ED, 0),
    "c.jal": (0x20ED, 1),
    "c.jr x2": (0x8102, 0),
    "c.jalr x2": (0x9102, 1),
    "c.beqz x14": (0xC76D, 0),
    "c.bnez x15": (0xE7ED, 0),
}


def start(dut):
    drive(dut, i_ext_ready=0, i_ext_rd=0)
    return Core(dut)


def origins(dut):
    """Only a core with the aligner can be at a halfword address."""
    return (JUMP, JUMP + 2) if int(dut.ALIGN.value) else (JUMP,)


def jumps(origin, target):
    """Each taken jump and branch, and the register that it links to. x2 holds the target."""
    offset = target - origin
    return {
        "jal": (rv.jal(LINK, offset), LINK),
        "j": (rv.jal(0, offset), 0),
        "jalr": (rv.jalr(LINK, 0, target), LINK),
        "jalr by a register": (rv.jalr(LINK, 2, 0), LINK),
        "jalr with bit 0 set": (rv.jalr(0, 2, 1), 0),
    } | {name: (getattr(rv, name)(*taken, offset), 0) for name, (taken, _) in BRANCHES.items()}


def program(instruction, origin, target, link=LINK):
    """It reports `link` after a mark for where it went, or after mcause, mepc and mtval on a trap."""
    ending = [report(link), *EPILOGUE]
    setup = [rv.addi(2, 0, target), rv.addi(LINK, 0, UNLINKED)]
    memory = with_handler([*setup, rv.jalr(0, 0, origin)], [rv.csrr(4, Csr.MTVAL), report(4), *ending])
    memory.load(origin, [instruction, rv.addi(4, 0, FELL_THROUGH), report(4), *ending])
    memory.load(target, [rv.addi(4, 0, ARRIVED), report(4), *ending])
    return memory


async def check(core, name, memory, wanted):
    """None stands for any value."""
    await core.reset()
    await core.run(memory)
    seen = reported(memory)
    agrees = len(seen) == len(wanted) and all(b in (a, None) for a, b in zip(seen, wanted, strict=True))
    assert agrees, f"{name}: the program reported {seen}, expected {wanted}"


async def check_jump(core, name, jump, origin, target):
    instruction, link = jump
    after = origin + (4 if instruction & 3 == 3 else 2)
    if target % 4 and not int(core.dut.ALIGN.value):
        link, wanted = LINK, [MISALIGNED_FETCH, origin, target, UNLINKED]
    else:
        wanted = [ARRIVED, after if link else UNLINKED]
    await check(
        core,
        f"{name} from {origin:#x} to {target:#x}",
        program(instruction, origin, target, link or LINK),
        wanted,
    )


@cocotb.test()
async def halfword_targets_trap_only_without_the_aligner(dut):
    core = start(dut)
    for origin in origins(dut):
        for target in (AHEAD, BEHIND) if origin == JUMP else (random.choice([AHEAD, BEHIND]),):
            for name, jump in jumps(origin, target).items():
                await check_jump(core, name, jump, origin, target)
    for name, jump in COMPRESSED_JUMPS.items() if int(dut.COMPRESSED.value) else ():
        await check_jump(core, name, jump, JUMP, AHEAD)


@cocotb.test()
async def untaken_branches_never_trap(dut):
    core = start(dut)
    for name, (_, untaken) in BRANCHES.items():
        branch = getattr(rv, name)(*untaken, AHEAD - JUMP)
        await check(core, f"an untaken {name}", program(branch, JUMP, AHEAD), [FELL_THROUGH, UNLINKED])


@cocotb.test()
async def word_targets_never_trap(dut):
    core = start(dut)
    for name, jump in jumps(JUMP, AHEAD + 2).items():
        await check_jump(core, name, jump, JUMP, AHEAD + 2)
    # Bit 1 is set in the base and in the offset, but not in their sum.
    memory = program(rv.jalr(0, LINK, BEHIND + 2 - UNLINKED), JUMP, BEHIND + 2)
    await check(core, "a jalr with a carry", memory, [ARRIVED, UNLINKED])


async def check_traps(core, origin):
    traps = [(rv.ECALL, ECALL_CAUSE), (rv.EBREAK, EBREAK_CAUSE)]
    for cause, half, word in ((MISALIGNED_LOAD, rv.lh, rv.lw), (MISALIGNED_STORE, rv.sh, rv.sw)):
        traps += [(access(LINK, BASE, offset), cause) for access, offset in ((half, 1), (half, 3))]
        traps += [(word(LINK, BASE, offset), cause) for offset in (1, 2, 3)]
    for instruction, cause in traps:
        memory = program(instruction, origin, AHEAD)
        await check(core, f"{instruction:#010x} at {origin:#x}", memory, [cause, origin, None, UNLINKED])
        assert len(memory.stores) == 5, f"{instruction:#010x} trapped, but also stored"


@cocotb.test()
async def misaligned_data_still_traps(dut):
    await check_traps(start(dut), JUMP)


@cocotb.test()
async def only_jumps_mind_bit_1(dut):
    core = start(dut)
    body = [rv.addi(2, 0, 0x56), rv.sh(2, BASE, 2), rv.sb(2, BASE, 7), rv.lh(1, BASE, 2), rv.lbu(2, BASE, 7)]
    body += [rv.srli(1, 1, 1), rv.slt(2, 1, 2), report(1), report(2)]
    memory = loaded(body)
    await core.reset()
    await core.run(memory)
    expect_stores(memory, body)


@cocotb.test()
async def code_runs_at_halfword_addresses(dut):
    core, origin = start(dut), JUMP + 2
    await check_traps(core, origin)
    for name, jump in jumps(origin, AHEAD + 2).items():
        await check_jump(core, name, jump, origin, AHEAD + 2)
    memory = program(rv.csrw(Csr.MEPC, 2), origin, AHEAD)
    memory.load(origin + 4, [rv.MRET])
    await check(core, "an mret", memory, [ARRIVED, UNLINKED])


@cocotb.test()
async def timer_interrupts_a_jump(dut):
    core = start(dut)
    memory = with_handler([*ENABLE_TIMER, rv.NOP, rv.jal(0, AHEAD - 0x24)])
    await core.reset()
    await core.run_to(memory, 0x20)
    dut.i_timer_irq.value = 1
    await core.run(memory)
    assert reported(memory) == [TIMER_CAUSE, 0x24], f"mcause and mepc are {reported(memory)}"


@cocotb.test()
async def reset_ends_a_misalignment_trap(dut):
    core = start(dut)
    for instruction in (rv.lw(LINK, BASE, 2), rv.jal(0, AHEAD - JUMP)):
        for delay in (34, 35, 36, 50):
            await core.reset()
            await core.run_to(program(instruction, JUMP, AHEAD), JUMP)
            await tick(dut.clk, delay)
            await check(
                core,
                f"a reset {delay} cycles into {instruction:#010x}",
                program(rv.NOP, JUMP, AHEAD),
                [FELL_THROUGH, UNLINKED],
            )
            assert HANDLER not in core.fetches, "the trap outlasts a reset"


@cocotb.test()
async def short_reset_restarts_the_program(dut):
    """A reset of one cycle, around the last bit of an instruction that is no jump."""
    core = start(dut)
    for delay in range(29, 36):
        memory = loaded([rv.NOP, report(BASE)])
        await core.reset()
        await core.run_to(memory, 4)
        await tick(dut.clk, delay)
        await core.reset(cycles=1)
        await tick(dut.clk, 2)
        await core.run(memory)
        assert core.fetches == [0, 4, 8, 12], f"a reset after {delay} cycles: fetches from {core.fetches}"


@cocotb.test()
async def extension_gets_any_operand(dut):
    core, result = start(dut), random.getrandbits(32)
    memory = program(rv.mul(LINK, LINK, 2), JUMP, AHEAD)
    await core.reset()
    await core.run_to(memory, JUMP)
    await wait_for(dut.clk, lambda: read(dut.o_mdu_valid), LONGEST_INSTRUCTION, "o_mdu_valid")
    operands = read(dut.o_ext_rs1), read(dut.o_ext_rs2)
    assert operands == (UNLINKED, AHEAD), f"the operands are {operands}"
    await tick(dut.clk, 3)
    drive(dut, i_ext_ready=1, i_ext_rd=result)
    await tick(dut.clk)
    drive(dut, i_ext_ready=0)
    await core.run(memory)
    assert reported(memory) == [FELL_THROUGH, result], f"the program reported {reported(memory)}"


@cocotb.test()
async def compressed_instructions_execute(dut):
    add_one = 0x0005 | LINK << 7  # c.addi
    memory = program(add_one << 16 | add_one, JUMP, AHEAD)
    core = start(dut)
    await check(core, "two c.addi", memory, [FELL_THROUGH, UNLINKED + 2])
    untaken = COMPRESSED_JUMPS["c.bnez x15"][0] ^ 1 << 13  # c.beqz
    memory = program(untaken << 16 | untaken, JUMP, AHEAD)
    await check(core, "two untaken c.beqz", memory, [FELL_THROUGH, UNLINKED])
    await check_jump(core, "c.jalr x2", COMPRESSED_JUMPS["c.jalr x2"], JUMP, AHEAD + 2)
    memory = program(0x4002 | LINK << 7, JUMP, AHEAD)
    await check(core, "a misaligned c.lwsp", memory, [MISALIGNED_LOAD, JUMP, None, UNLINKED])


@cocotb.test()
async def length_is_taken_at_the_rising_edge(dut):
    """A slow memory's answer is valid only around that edge."""
    core = start(dut)
    await core.reset()
    for instruction in (rv.NOP, 0x0001_0001):  # the second is two c.nop, so both lead to the word at 4
        await settle()
        drive(dut, i_ibus_ack=1, i_ibus_rdt=instruction)
        await dut.clk.rising_edge
        await settle()
        drive(dut, i_ibus_ack=0, i_ibus_rdt=0)
        await dut.clk.falling_edge
        await core.request()
        fetched = read(dut.o_ibus_adr) & ~3
        assert fetched == 4, f"after {instruction:#010x} the core fetches from {fetched:#x}"


@cocotb.test()
async def random_program_matches_the_model(dut):
    core, body = start(dut), random_body([1, 2, 13, 31])
    memory = loaded(body)
    await core.reset()
    await core.run(memory)
    expect_stores(memory, body)
