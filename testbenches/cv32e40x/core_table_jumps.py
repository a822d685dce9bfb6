"""Table jumps on the whole CV32E40X, and the writes to jvt before them."""

import itertools
import random

import cocotb

from common import riscv as rv
from common.riscv import Csr
from cv32e40x.system import (
    BOOT,
    DATA,
    HALT,
    JVT,
    Program,
    System,
    padded,
    report,
)

FIRST_LINKING_INDEX = 64  # in this draft of Zc, lower indices are cm.jt and the rest cm.jalt


def table_jumps(fillers, before=(), set_and_clear=False, replayed=False):
    """Each jump follows a change of jvt. Its entry in the old table leads to a report of zero."""
    program, tables = Program(), itertools.cycle((0x8000, 0xC400))
    table = next(tables)
    program.add(*rv.li(5, table), rv.csrw(JVT, 5))
    count = len(fillers)
    indices = random.sample(range(FIRST_LINKING_INDEX), count)
    indices += random.sample(range(FIRST_LINKING_INDEX, 256), count)
    for index, filler in zip(indices, fillers * 2, strict=True):
        stale, table = table, next(tables)
        program.add(rv.addi(1, 0, 0), *rv.li(5, table))
        if replayed:
            program.add_trapping(rv.ECALL, 11, "ecall")
        if set_and_clear:
            change = rv.csrrs if table > stale else rv.csrrc
            program.add(*rv.li(7, table ^ stale), *before, change(0, JVT, 7), *filler)
        else:
            program.add(*before, rv.csrrw(7 * (index % 2), JVT, 5), *filler)
        link = program.here + 2 if index >= FIRST_LINKING_INDEX else 0
        program.add(padded(0xA002 | index << 2), report(0))
        program.memory.load(stale + 4 * index, [program.here])
        program.add(report(0))
        program.memory.load(table + 4 * index, [program.here])
        program.check(5, table, f"the table of a jump {len(filler) + 1} instructions after the write to jvt")
        program.check(1, link, f"ra after a table jump with index {index}")
    return program


@cocotb.test()
async def table_jump_uses_the_jvt_just_written(dut):
    load = rv.lw(6, 0, DATA)
    fillers = [[], [rv.NOP], [rv.NOP] * 2, [load], [rv.csrw(Csr.MSCRATCH, 5)], [rv.jal(0, 4)]]
    system = System(dut)
    await system.run(table_jumps(fillers))
    await system.run(table_jumps(fillers), fetch_readiness=0.8, data_readiness=0.4)
    await system.run(table_jumps(fillers[:3], set_and_clear=True))
    await system.run(table_jumps(fillers[:3]), fetch_readiness=0.5)
    await system.run(table_jumps(fillers[:2], before=[rv.csrr(6, JVT)]))
    # A slow load ahead of the write keeps it in the pipeline for longer.
    await system.run(table_jumps(fillers[:2] * 2, before=[load]), data_readiness=0.3)
    await system.run(table_jumps(fillers[:1], before=[load]), latency=270)
    # An exception flushes the write and the jump, which then run again.
    await system.run(table_jumps(fillers[:2], replayed=True))


@cocotb.test()
async def table_jump_uses_a_settled_jvt(dut):
    settled = [rv.NOP] * 4
    fillers = [settled, [*settled, rv.csrr(6, Csr.MSCRATCH)], [*settled, rv.lw(6, 0, DATA)]]
    await System(dut).run(table_jumps(fillers), fetch_readiness=0.9, data_readiness=0.6)


TABLES = (0, 0x8000, 0xC400, 0x8000_8000, 0x7FFF_FC00)
# Table 0 shares its room with the handlers and the data.
INDICES = (*range(FIRST_LINKING_INDEX), *range(0x50, 0x80), *range(0xE0, 0x100))
FILLERS = (
    *([[]] * 4),
    [rv.NOP],
    [rv.lw(1, 0, DATA), rv.addi(1, 0, 0)],
    [rv.sw(0, 0, DATA)],
    [rv.lw(6, 0, DATA)],
    [rv.mulh(6, 5, 5)],
    [rv.divu(6, 5, 5)],
    [rv.bne(0, 0, 8)],
    [rv.csrr(6, JVT)],
    [rv.csrrsi(0, JVT, 1)],
    [rv.csrw(Csr.MSCRATCH, 0)],
    [rv.beq(0, 0, 8), rv.csrw(JVT, 8)],
    [rv.jal(0, 8), rv.csrw(JVT, 8)],
)


@cocotb.test()
async def table_jump_waits_behind_any_instruction(dut):
    """With no wait states, the jump is decoded while the write retires and each of these executes."""
    computations = (rv.add, rv.sll, rv.mul, rv.mulh, rv.mulhsu, rv.mulhu, rv.div, rv.divu, rv.rem, rv.remu)
    words = [encode(6, 5, 5) for encode in computations]
    words += [rv.lui(6, 1), rv.sw(0, 0, DATA), rv.bne(0, 0, 8), rv.beq(0, 0, 4), rv.fence(), rv.FENCE_I]
    await System(dut).run(table_jumps([[word] for word in words]))


def jvt_change(old, new):
    """Instructions whose last is one of the writes that give jvt this value. x8 holds a table to avoid."""
    written = new | random.getrandbits(6)  # the mode reads as zero
    ways = [
        [*rv.li(5, written), rv.csrrw(random.choice((0, 1, 5)), JVT, 5)],
        [*rv.li(5, written), rv.sw(5, 0, DATA), rv.lw(7, 0, DATA), rv.csrw(JVT, 7)],
        [*rv.li(5, written), rv.csrw(JVT, 8), rv.csrw(JVT, 5)],
        [*rv.li(5, written), rv.csrw(JVT, 0), rv.csrrs(0, JVT, 5)],
        [*rv.li(5, old & ~new), *rv.li(7, new), rv.csrrs(0, JVT, 7), rv.csrrc(6, JVT, 5)],
    ]
    return random.choice(
        ways if new else [[rv.csrw(JVT, 0)], [rv.csrrwi(0, JVT, 0)], [rv.csrrwi(6, JVT, 21)]]
    )


def random_table_jumps(halted):
    """Each entry that a jump must not use leads to a report of zero."""
    program, table, unused = Program(), 0, 0x2_0000
    indices = iter(random.sample(INDICES, 32))
    program.memory.load(HALT, [*rv.li(5, BOOT), rv.jalr(0, 5)] if halted else [])
    program.add(*rv.li(8, unused))
    for count in range(1, 17):
        old, table = table, random.choice([each for each in TABLES if each != table])
        change, filler = jvt_change(old, table), random.choice(FILLERS)
        program.add(rv.addi(1, 0, 0), rv.addi(9, 0, count), *random.choice(FILLERS))
        link = old if rv.bits(change[-1], 11, 7) == 1 and rv.addi(1, 0, 0) not in filler else 0
        if not halted and random.random() < 0.15:
            program.add(*rv.li(6, program.here + 4 * (len(change) + len(filler) + 4)), rv.csrw(Csr.MEPC, 6))
            filler = [*filler, rv.MRET]
        program.add(*change, *filler)
        for _ in range(random.choice((1, 1, 2))):  # the second is the target of the first
            index, offset = next(indices), random.choice((0, 2))
            jump = 0xA002 | index << 2
            link = program.here + offset + 2 if index >= FIRST_LINKING_INDEX else link
            program.add(jump << 16 | 1 if offset else padded(jump))
            for each in (*TABLES, unused):
                program.memory.load(each + 4 * index, [program.here + 4 * (each == table)])
            program.add(report(0))
        program.add(rv.add(9, 9, 1))
        program.check(
            9, count + link, f"{count} + ra, after a table jump behind {[*map(hex, change + filler)]}"
        )
    return program


@cocotb.test()
async def table_jump_follows_any_write_in_any_mode(dut):
    system = System(dut)
    for fetch, data, halted in ((1, 1, False), (1, 0.3, False), (0.6, 0.6, False), (1, 0.6, True)):
        await system.run(
            random_table_jumps(halted), fetch_readiness=fetch, data_readiness=data, halted=halted
        )
