"""Changing PMP under the next instruction of the whole core."""

import random
from itertools import product

import cocotb

from common import riscv as rv
from common.pmp import EXECUTE, NA4, NAPOT, READ, TOR, WRITE, Entry, napot
from common.riscv import Csr
from common.rv32_model import (
    BASE,
    DATA,
    report,
)
from common.signals import read
from ibex.core_checks import (
    FETCH_FAULT,
    expect_reports,
    next_address,
    run_interrupted,
    write_csr,
)
from ibex.core_driver import BOOT, Core

MML, MMWP, RLB = 1, 2, 4
NO_ACCESS = Entry(NA4, 0, locked=True).config


def pmp_change(body, region, register, operation, allow=False, gap=0):
    """Append a write that flips whether the store `gap` instructions later may run. Returns its reports."""
    config_csr, address_csr = Csr.PMPCFG0 + region // 4, Csr.PMPADDR0 + region
    target = next_address(body) + 4 * (9 + gap)
    denying = {config_csr: NO_ACCESS << 8 * (region % 4), address_csr: target >> 2}
    changed = config_csr if register == "pmpcfg" else address_csr
    before, after = (denying[changed], 0) if allow else (0, denying[changed])
    for number, value in (denying | {changed: before}).items():
        body += write_csr(number, value)
    body += [*rv.li(2, after), operation(3, changed, 2), *[rv.NOP] * gap, report(BASE), report(3)]
    return [DATA, before] if allow else [FETCH_FAULT, target, target, before]


async def check_pmp_changes(dut, changes, append=pmp_change):
    core, body, wanted = Core(dut), [rv.csrrwi(0, Csr.MSECCFG, RLB)], []
    for change in changes:
        wanted += append(body, *change)
    for stalls in (0.0, 0.3):
        await core.boot(body, fetch_stalls=stalls, data_stalls=stalls)
        await core.finish()
        expect_reports(core, wanted)


@cocotb.test()
async def pmpcfg_write_denies_the_next_instruction(dut):
    operations = product(range(0, 16, 4), (rv.csrrw, rv.csrrs))
    await check_pmp_changes(dut, [(first + random.randrange(4), "pmpcfg", op) for first, op in operations])


@cocotb.test()
async def pmpaddr_write_denies_the_next_instruction(dut):
    await check_pmp_changes(dut, product(range(16), ["pmpaddr"], (rv.csrrw, rv.csrrs)))


@cocotb.test()
async def pmp_write_allows_the_next_instruction(dut):
    await check_pmp_changes(
        dut, [(random.randrange(16), name, rv.csrrw, True) for name in ("pmpcfg", "pmpaddr")]
    )


def immediate_pmp_change(body, region, register, operation):
    """Append a CSRRWI that allows the next store, or a CSRRSI that denies it. Returns its reports."""
    config_csr, address_csr = Csr.PMPCFG0 + region // 4, Csr.PMPADDR0 + region
    # Without this bit of pmpaddr, the region lies on code that has already run.
    address_bit = 8
    while not (target := next_address(body) + 4 * 7) >> 2 & address_bit:
        body.append(rv.NOP)
    values = {address_csr: target >> 2, config_csr: NO_ACCESS}
    changed, bit = (config_csr, Entry(NA4).config) if register == "pmpcfg" else (address_csr, address_bit)
    immediate = bit if operation is rv.csrrsi else 0
    values[changed] &= ~immediate
    for number, value in values.items():
        body += write_csr(number, value)
    body += [operation(0, changed, immediate), report(BASE)]
    return [FETCH_FAULT, target, target] if immediate else [DATA]


@cocotb.test()
async def immediate_pmp_write_governs_the_next_instruction(dut):
    # An immediate reaches only the first region of each pmpcfg.
    changes = product(range(0, 16, 4), ("pmpcfg", "pmpaddr"), (rv.csrrwi, rv.csrrsi))
    await check_pmp_changes(dut, changes, immediate_pmp_change)


@cocotb.test()
async def pmp_write_governs_later_instructions(dut):
    cases = product(("pmpcfg", "pmpaddr"), (False, True))
    await check_pmp_changes(dut, [(random.randrange(16), name, rv.csrrw, allow, 2) for name, allow in cases])


async def check_mseccfg_write(core, write, value, gap=0, stalls=0.0, bypass=False):
    """Locked rules cover everything but one store, which MML or MMWP therefore denies."""
    body = [rv.csrrwi(0, Csr.MSECCFG, RLB)] if bypass else []
    target = next_address(body) + 4 * (17 + gap)
    code = Entry(TOR, READ | EXECUTE, True, target >> 2)
    entries = [code, Entry(address=target + 4 >> 2), Entry(TOR, code.rights, True, BOOT + 0x1000 >> 2)]
    entries.append(Entry(NAPOT, READ | WRITE, True, napot(DATA, 0x1000)))
    body += [word for n, entry in enumerate(entries) for word in write_csr(Csr.PMPADDR0 + n, entry.address)]
    body += write_csr(Csr.PMPCFG0, sum(entry.config << 8 * n for n, entry in enumerate(entries)))
    operand = value if write in (rv.csrrwi, rv.csrrsi) else 2
    body += [rv.addi(2, 0, value), write(3, Csr.MSECCFG, operand), *[rv.NOP] * gap, report(BASE)]
    await core.boot([*body, report(3), rv.csrr(3, Csr.MSECCFG), report(3)], stalls, stalls)
    await core.finish(400)
    old, new = (RLB, value) if bypass else (0, value & ~RLB)  # once a rule is locked, RLB cannot be set
    expect_reports(core, [*([FETCH_FAULT, target, target] if value else [DATA]), old, new])


@cocotb.test()
async def mseccfg_write_denies_the_next_instruction(dut):
    core = Core(dut)
    for write, value in product((rv.csrrw, rv.csrrs, rv.csrrwi, rv.csrrsi), (MML, MMWP)):
        await check_mseccfg_write(core, write, value)
        await check_mseccfg_write(core, write, value | random.choice((MML, MMWP)), stalls=0.3)
    for write, value, bypass in product((rv.csrrw, rv.csrrsi), (MML, MMWP), (False, True)):
        await check_mseccfg_write(core, write, value | RLB, bypass=bypass)


@cocotb.test()
async def mseccfg_write_governs_later_instructions(dut):
    core = Core(dut)
    for value, gap in ((MML, 2), (MMWP, 2), (0, 0)):
        await check_mseccfg_write(core, rv.csrrw, value, gap)


@cocotb.test()
async def pmp_writes_happen_once(dut):
    """Each returns the value of the one before, even under interrupts and halts, and retires once."""
    core, body, wanted = Core(dut), [], []
    held = dict.fromkeys((Csr.PMPCFG0, Csr.PMPADDR0 + read(dut.PMPNumRegions) - 1, Csr.MSECCFG), 0)
    for number in [*held] * 6:
        value = (
            held[number] ^ RLB
            if number < Csr.PMPADDR0 or number == Csr.MSECCFG
            else random.getrandbits(20) << 8
        )
        body += [*rv.li(1, value), rv.csrrw(1, number, 1), report(1)]
        wanted.append(held[number])
        held[number] = value
    await run_interrupted(core, body)
    expect_reports(core, wanted)
    await core.boot([rv.csrr(2, Csr.MINSTRET), *body, rv.csrr(3, Csr.MINSTRET), rv.sub(3, 3, 2), report(3)])
    await core.finish()
    expect_reports(core, [*wanted, len(body) + 1])
