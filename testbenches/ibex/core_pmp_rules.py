"""Random PMP rules, and one write that flips whether the next instruction may run."""

import random
from dataclasses import dataclass, field, replace
from itertools import product

import cocotb

from common import riscv as rv
from common.pmp import EXECUTE, NAPOT, OFF, READ, TOR, WRITE, Entry, Pmp, napot
from common.riscv import Csr
from common.rv32_model import (
    BASE,
    DATA,
    PROLOGUE,
    RESULTS,
    report,
    reported,
)
from common.signals import drive, read
from ibex.core_checks import (
    CPUCTRL,
    FETCH_FAULT,
    write_csr,
)
from ibex.core_driver import BOOT, Core

# The write is the last word that the program's own rule covers, so any rule or none may decide the next.
TARGET = DATA
BACKGROUND = (
    Entry(NAPOT, READ | EXECUTE, True, napot(0, TARGET)),
    Entry(NAPOT, READ | WRITE, True, napot(RESULTS, 0x100)),
)
BOUNDS = (TARGET >> 2, TARGET + 0x40 >> 2, TARGET + 0x80 >> 2)
MML, MMWP, RLB = 1, 2, 4
MACHINE_CALL = 11
ACCESSES = {rv.csrrw: rv.csrrwi, rv.csrrs: rv.csrrsi}
# Each adds one to x4, or jumps over an instruction that would spoil it.
FOLLOWERS = (
    [rv.addi(4, 4, 1)],
    [0x0001_0205],
    [rv.csrrsi(4, Csr.MSCRATCH, 2)],
    [rv.lw(4, BASE, RESULTS - DATA + 4)],
    [rv.jal(0, 8), rv.addi(4, 4, 8), rv.addi(4, 4, 1)],
    [rv.bne(0, 0, 8), rv.addi(4, 4, 1)],
)
LEADERS = (
    rv.NOP,
    rv.lw(5, BASE, RESULTS - DATA),
    rv.mul(5, 2, 2),
    rv.csrw(Csr.MIE, 0),
    rv.jal(0, 4),
    rv.addi(2, 2, 0),
)


def random_entry():
    mode, address = random.choice((OFF, TOR, NAPOT)), random.choice(BOUNDS)
    return Entry(
        mode, random.choice((0, 1, 3, 4, 5, 7)), random.random() < 0.5, address | 7 * (mode == NAPOT)
    )


def register(pmp, bypass, number):
    """A CSR's value as it reads."""
    if number == Csr.MSECCFG:
        return pmp.mml * MML | pmp.mmwp * MMWP | bypass * RLB
    if number < Csr.PMPADDR0:
        return sum(
            entry.config << 8 * n for n, entry in enumerate(pmp.entries[4 * (number - Csr.PMPCFG0) :][:4])
        )
    entry, below_grain = pmp.entries[number - Csr.PMPADDR0], (1 << pmp.granularity) - 1
    return entry.address | below_grain >> 1 if entry.mode == NAPOT else entry.address & ~below_grain


def random_change(count, granularity, kind):
    """The rules before and after, whether locks are bypassed, and the CSR. None if they do not suit."""
    entries, index = [Entry() for _ in range(count)], random.randrange(1, count)
    entries[index - 1 : index + 1] = random_entry(), random_entry()
    for place, entry in zip(
        random.sample([n for n in range(count) if n not in (index - 1, index)], 2), BACKGROUND, strict=True
    ):
        entries[place] = entry
    before = Pmp(entries, random.random() < 0.4, random.random() < 0.4, granularity)
    after, changed = replace(before, entries=list(entries)), random.choice((index - 1, index))
    if kind == "mseccfg":
        number = Csr.MSECCFG
        after.mml, after.mmwp = (old or random.random() < 0.5 for old in (before.mml, before.mmwp))
    elif kind == "pmpcfg":
        number = Csr.PMPCFG0 + changed // 4
        after.entries[changed] = replace(random_entry(), address=entries[changed].address)
    else:
        number = Csr.PMPADDR0 + changed
        after.entries[changed] = replace(entries[changed], address=random_entry().address)
    for pmp in (before, after):
        regions = [pmp.region(n) for n in (index - 1, index)]
        if any(each and (each.start < TARGET or each.stop > RESULTS) for each in regions):
            return None
        if len({pmp.match(TARGET + offset) for offset in range(0, 16, 4)}) > 1:
            return None
        # Some releases let an unmatched fetch through in spite of MML.
        if kind != "mseccfg" and pmp.mml and not pmp.mmwp and pmp.match(TARGET) is None:
            return None
    needs_bypass = kind != "mseccfg" and (before.mml or entries[index - 1].locked or entries[index].locked)
    return before, after, needs_bypass or random.random() < 0.5, number


def may_run(pmp):
    return pmp.allows(TARGET, EXECUTE, machine=True)


def flipping_change(dut, kind, access, allow, overlap):
    count, granularity = read(dut.PMPNumRegions), read(dut.PMPGranularity)
    while True:
        if change := random_change(count, granularity, kind):
            before, after, bypass, number = change
            old, new = (register(pmp, bypass, number) for pmp in (before, after))
            if overlap and not old & new:
                continue
            if may_run(before) != allow == may_run(after) and (access is rv.csrrw or not old & ~new):
                return before, bypass, number, old, new


def code_that_sets_rules(before, bypass):
    """It also sets mscratch, for FOLLOWERS."""
    used = [n for n, entry in enumerate(before.entries) if entry != Entry()]
    setup = [rv.csrrwi(0, Csr.MSECCFG, bypass * RLB), rv.csrrwi(0, Csr.MSCRATCH, 1)]
    setup += write_csr(Csr.MSTATUS, 0x1800 | random.choice((0, 8, 1 << 17)))
    for n in used:
        setup += write_csr(Csr.PMPADDR0 + n, before.entries[n].address)
    for each in (*sorted({Csr.PMPCFG0 + n // 4 for n in used}), Csr.MSECCFG):
        setup += write_csr(each, register(before, bypass, each))
    return setup


async def check_change(core, kind, access, allow, overlap, halted, forwarded=False):
    """With `overlap`, the operand also holds bits that are set already."""
    before, bypass, number, old, new = flipping_change(core.dut, kind, access, allow, overlap)
    setup = code_that_sets_rules(before, bypass)
    operand, destination = new if overlap or access is rv.csrrw else new & ~old, random.choice((0, 3))
    setup += [
        *rv.li(2, 0 if forwarded else operand),
        rv.addi(3, 0, -1),
        rv.addi(4, 0, 0),
        rv.jalr(0, BASE, -12),
    ]
    if not forwarded and operand < 32 and random.random() < 0.5:
        write = ACCESSES[access](destination, number, operand)
    else:
        write = access(destination, number, 2 if operand else 0)
    follower, stalls = random.choice(FOLLOWERS), random.choice((0.0, 0.0, 0.3))
    await core.boot([rv.jal(0, 0)] if halted else setup, stalls, stalls)
    memory = core.memory
    # The division lets the fetches run ahead, so that the write follows its operand with no gap.
    leaders = [rv.div(5, 3, 3), rv.addi(2, 0, operand)] if forwarded else [rv.NOP, random.choice(LEADERS)]
    memory.load(TARGET - 12, [*leaders, write, *follower, rv.ECALL])
    memory.load(RESULTS + 4, [1])
    outcome = [report(4), report(3), rv.csrr(3, number), report(3)]
    wanted = [allow, old if destination else rv.MASK, new]
    if halted:  # an exception in debug mode leaves no cause
        memory.load(core.halt, [rv.jal(0, 0x100), rv.NOP, *outcome, rv.jal(0, 0)])
        memory.load(core.halt + 0x100, [*PROLOGUE, *setup])
        drive(core.dut, debug_req_i=1)
    else:
        causes = [
            word for each in (Csr.MCAUSE, Csr.MEPC, Csr.MTVAL) for word in (rv.csrr(1, each), report(1))
        ]
        memory.load(BOOT + 0x100, [*outcome, *causes, rv.jal(0, 0)])
        wanted += [MACHINE_CALL, TARGET + 4 * len(follower), 0] if allow else [FETCH_FAULT, TARGET, TARGET]
    await core.run_until(lambda: len(memory.stores) == len(wanted), 400, f"exception after {write:#x}")
    seen = reported(memory)
    assert seen == wanted, (
        f"after {write:#x} turns {kind} from {old:#x} to {new:#x}, "
        f"the program reports {[*map(hex, seen)]}, expected {[*map(hex, wanted)]}"
    )


async def check_changes(dut, cases):
    core = Core(dut)
    for case in cases:
        await check_change(core, *case, halted=core.halt < TARGET and random.random() < 0.3)


@cocotb.test()
async def any_rule_change_governs_the_next_instruction(dut):
    await check_changes(dut, [*product(("pmpcfg", "pmpaddr"), ACCESSES, (False, True), (False, True))] * 2)


@cocotb.test()
async def any_policy_change_governs_the_next_instruction(dut):
    await check_changes(dut, [*product(["mseccfg"], ACCESSES, [False], (False, True))] * 5)


@cocotb.test()
async def forwarded_policy_governs_the_next_instruction(dut):
    core = Core(dut)
    for access, overlap in [*product(ACCESSES, (False, True))] * 2:
        await check_change(
            core, "mseccfg", access, allow=False, overlap=overlap, halted=False, forwarded=True
        )


@dataclass
class Setting:
    """What surrounds a write. x6 holds zero, and RESULTS + 8 the operand."""

    name: str
    setup: tuple = ()
    inputs: dict = field(default_factory=dict)
    leader: int = rv.NOP
    follower: tuple = (rv.addi(4, 4, 1),)
    source: int = 2
    destination: int = 3
    start: int = TARGET  # of the follower


def surroundings_of_a_write(core):
    load, masked = (
        rv.lw(2, BASE, RESULTS - DATA + 8),
        (rv.csrrci(0, Csr.MSTATUS, 8), rv.csrrsi(0, Csr.MIE, 8)),
    )
    yield Setting("in an NMI handler", inputs={"irq_nm_i": 1})
    yield Setting("with a masked interrupt pending", masked, {"irq_software_i": 1})
    yield Setting("with the cache and fixed timing on", (rv.csrrsi(0, CPUCTRL, 3),))
    yield Setting("with an operand just loaded", (rv.addi(2, 0, 0),), leader=load)
    yield Setting("after another PMP write", leader=rv.csrrs(0, Csr.PMPCFG0, 6))
    yield Setting("that swaps a register", source=3)
    yield Setting("before an instruction that straddles two words", start=TARGET - 2)
    yield Setting("before a jump", follower=(rv.jal(0, 8), rv.addi(4, 4, 8), rv.addi(4, 4, 1)))
    if not read(core.dut.RV32E):
        yield Setting("with high registers", source=16, destination=31)
    if core.halt < TARGET:
        yield Setting("in debug mode", inputs={"debug_req_i": 1})


async def check_setting(core, kind, setting, allow):
    access, start, code = random.choice([*ACCESSES]), setting.start, 0x400
    before, bypass, number, old, new = flipping_change(core.dut, kind, access, allow, overlap=False)
    await core.boot([rv.jalr(0, 0, code)])
    memory, halted = core.memory, "debug_req_i" in setting.inputs
    setup = [*PROLOGUE, *code_that_sets_rules(before, bypass), *rv.li(setting.source, new), *setting.setup]
    memory.load(code, [*setup, rv.addi(4, 0, 0), rv.addi(6, 0, 0), rv.jalr(0, BASE, start - TARGET - 12)])
    write = access(setting.destination, number, setting.source)
    # The division lets the fetches run ahead, so that the follower is waiting.
    memory.load(start - 12, [rv.div(5, BASE, BASE), setting.leader, write, *setting.follower, rv.ECALL])
    memory.load(RESULTS + 8, [new])
    handler, wanted = [report(4), report(setting.destination)], [allow, old]
    if not halted:
        handler += [rv.csrr(1, Csr.MCAUSE), report(1), rv.csrr(1, Csr.MEPC), report(1)]
        wanted += [MACHINE_CALL, start + 4 * len(setting.follower)] if allow else [FETCH_FAULT, start]
    memory.load(core.halt + 8 if halted else BOOT + 0x100, [*handler, rv.jal(0, 0)])
    for entry in (core.halt, BOOT + 4 * 31):
        memory.load(entry, [rv.jalr(0, 0, code)])
    drive(core.dut, **setting.inputs)
    what = f"a write to {kind} {setting.name}"
    await core.run_until(lambda: len(memory.stores) == len(wanted), 400, f"exception after {what}")
    seen = reported(memory)
    assert seen == wanted, (
        f"after {what}, the program reports {[*map(hex, seen)]}, expected {[*map(hex, wanted)]}"
    )


@cocotb.test()
async def rule_change_governs_in_any_setting(dut):
    core = Core(dut)
    for setting in surroundings_of_a_write(core):
        await check_setting(core, random.choice(("pmpcfg", "pmpaddr")), setting, random.random() < 0.3)


@cocotb.test()
async def policy_change_governs_in_any_setting(dut):
    core = Core(dut)
    for setting in surroundings_of_a_write(core):
        await check_setting(core, "mseccfg", setting, allow=False)
