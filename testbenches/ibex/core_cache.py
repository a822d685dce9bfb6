"""Debugging the whole core with its instruction cache on."""

import cocotb

from common import riscv as rv
from common.riscv import Csr
from common.rv32_model import BASE, DATA, report, reported
from common.signals import drive, read
from ibex.core_checks import (
    CACHE_ON,
    CPUCTRL,
    EBREAK_M,
    EBREAK_U,
    expect_reports,
    next_address,
    to_user_mode,
    write_csr,
)
from ibex.core_driver import BOOT, Core

CACHE_INVALIDATION_CYCLES = 280  # a cycle for each of 256 lines, and some slack
SPIN = [rv.sw(0, BASE, 0), *[rv.NOP] * 10, rv.jal(0, -44)]


def stamp(value):
    """Code that reports `value`, half from its very first instruction and half from another cache line."""
    return [rv.addi(5, 0, value), *[rv.NOP] * 4, rv.addi(5, 5, value), report(5)]


async def expect_stamp(core, value, what):
    count = len(reported(core.memory))
    await core.run_until(lambda: len(reported(core.memory)) > count, 100, f"store from {what}")
    seen = reported(core.memory)[count]
    assert seen == 2 * value, f"{what} reports {seen}, but the code in memory gives {2 * value}"


async def request_halt(core):
    drive(core.dut, debug_req_i=1)
    await core.run(8)
    drive(core.dut, debug_req_i=0)


async def runs_from_cache(core, spin_address):
    """Whether laps of SPIN leave its middle off the bus. A jump's own target may be fetched regardless."""
    core.fetched.clear()
    stores = len(core.memory.stores)
    await core.run(40)
    assert len(core.memory.stores) > stores, "the loop has stopped"
    return not any(spin_address + 16 <= address < spin_address + 40 for address in core.fetched)


async def expect_caching(core, spin_address, when):
    for _ in range(12):
        if await runs_from_cache(core, spin_address):
            return
    raise AssertionError(f"a small loop is still fetched from memory {when}")


@cocotb.test()
async def rewritten_debug_code_runs_while_halted(dut):
    core = Core(dut)
    await core.boot([CACHE_ON, *SPIN])
    core.memory.load(core.halt, [*stamp(1), rv.jal(0, -28)])
    await core.run(20)
    await request_halt(core)
    await core.run(CACHE_INVALIDATION_CYCLES + 40)
    for value in (2, 3):
        core.memory.load(core.halt, stamp(value))
        await core.run(30)  # instructions that were already fetched may drain
        await expect_stamp(core, value, "the debug loop")


@cocotb.test()
async def debug_entry_bypasses_cached_lines(dut):
    """The program itself calls the code at the halt address, so that the cache holds it."""
    core = Core(dut)
    wait = [rv.lw(6, BASE, 64), rv.bne(6, 0, 12), rv.jalr(1, 7, 0), rv.jal(0, -12)]
    park = [rv.sw(0, BASE, 68), rv.lw(6, BASE, 72), rv.beq(6, 0, -4), rv.EBREAK]
    for entry in ("a halt request", "EBREAK"):
        await core.boot([*rv.li(7, core.halt), CACHE_ON, *wait, *park])
        core.memory.load(core.halt, [*rv.li(5, 1 << 15), rv.csrrs(0, Csr.DCSR, 5), rv.sw(0, 0, -4), rv.DRET])
        await request_halt(core)
        await core.run_until(lambda: core.memory.stores, 50, "store from the code that sets dcsr.ebreakm")
        core.memory.load(core.halt, [*stamp(1), rv.jalr(0, 1, 0)])
        await core.run(CACHE_INVALIDATION_CYCLES + 60)
        await expect_stamp(core, 1, "the called routine")
        core.memory.load(DATA + 64, [1])
        await core.run_until(lambda: core.memory.stores[-1].address == DATA + 68, 100, "end of the calls")
        core.memory.load(core.halt, [*stamp(20), rv.jal(0, 0)])
        core.memory.load(DATA + 72, [entry == "EBREAK"])
        drive(dut, debug_req_i=entry != "EBREAK")
        await expect_stamp(core, 20, f"debug code entered by {entry}")


async def cache_routine(core, address):
    """Call a routine until the cache holds it, and then spin, with its address in x7."""
    calls = [rv.lw(6, BASE, 64), rv.bne(6, 0, 12), rv.jalr(1, 7, 0), rv.jal(0, -12)]
    await core.boot([*rv.li(7, address), CACHE_ON, *calls, rv.sw(0, BASE, 68), rv.jal(0, 0)])
    core.memory.load(address, [*stamp(1), rv.jalr(0, 1, 0)])
    await core.run(CACHE_INVALIDATION_CYCLES + 60)
    await expect_stamp(core, 1, "the called routine")
    core.memory.load(DATA + 64, [1])
    await core.run_until(lambda: core.memory.stores[-1].address == DATA + 68, 100, "end of the calls")


@cocotb.test()
async def debug_mode_bypasses_cached_program_code(dut):
    core, routine = Core(dut), 0x2400
    await cache_routine(core, routine)
    core.memory.load(routine, [*stamp(20), rv.jal(0, 0)])
    core.memory.load(core.halt, [rv.jalr(0, 7, 0)])
    drive(dut, debug_req_i=1)
    await expect_stamp(core, 20, "program code that runs in debug mode")


@cocotb.test()
async def entry_after_a_step_bypasses_cached_lines(dut):
    core = Core(dut)
    await cache_routine(core, core.halt)
    core.memory.load(core.halt, [rv.jal(0, 64)])
    core.memory.load(core.halt + 64, [rv.csrrsi(0, Csr.DCSR, 4), *[rv.NOP] * 8, rv.sw(0, BASE, 72), rv.DRET])
    await request_halt(core)
    await core.run_until(
        lambda: core.memory.stores[-1].address == DATA + 72, 100, "store from the code that sets dcsr.step"
    )
    core.memory.load(core.halt, [*stamp(20), rv.jal(0, 0)])
    await expect_stamp(core, 20, "debug code entered by a step")


@cocotb.test()
async def cache_follows_its_enable_outside_debug_mode(dut):
    core = Core(dut)
    await core.boot([CACHE_ON, *SPIN])
    spin_address = next_address([CACHE_ON])
    await core.run(CACHE_INVALIDATION_CYCLES)
    await expect_caching(core, spin_address, "with the cache on")
    core.memory.load(core.halt, [rv.csrr(5, CPUCTRL), rv.andi(5, 5, 1), report(5), rv.DRET])
    await request_halt(core)
    await core.run(30)
    expect_reports(core, [1])
    await expect_caching(core, spin_address, "after leaving debug mode")
    await core.boot([rv.NOP, *SPIN])
    await core.run(CACHE_INVALIDATION_CYCLES + 40)
    assert not await runs_from_cache(core, spin_address), "the cache is used without being enabled"


@cocotb.test()
async def enable_written_in_debug_mode_counts_after_dret(dut):
    core = Core(dut)
    await core.boot([rv.NOP, *SPIN])
    spin_address = next_address([rv.NOP])
    await core.run(CACHE_INVALIDATION_CYCLES)
    for enabled in (1, 0):
        write = rv.csrrwi(0, CPUCTRL, enabled)
        # A fresh address each time, so that this passes whether or not debug code is cached.
        routine = core.halt + 0x100 + 0x40 * enabled
        core.memory.load(routine, [write, rv.csrr(5, CPUCTRL), rv.andi(5, 5, 1), report(5), rv.DRET])
        core.memory.load(
            core.halt, [*rv.li(7, core.halt + 0x100), rv.lw(6, BASE, 64), rv.add(7, 7, 6), rv.jalr(0, 7, 0)]
        )
        core.memory.load(DATA + 64, [0x40 * enabled])
        await request_halt(core)
        await core.run(50)
        expect_reports(core, [1] if enabled else [1, 0])
        if enabled:
            await expect_caching(core, spin_address, "after a debugger set the enable bit")
    assert not await runs_from_cache(core, spin_address), "the cache is used after a debugger cleared its bit"


TAIL = 0x400  # where the program goes once the cache holds the debug code


async def boot_configured(core, body, dcsr, trigger):
    """Begin in debug mode, to set dcsr and, where there is one, a trigger."""
    setup = [*rv.li(1, dcsr), rv.csrrs(0, Csr.DCSR, 1)]
    if read(core.dut.DbgTriggerEn):
        setup += [*write_csr(Csr.TDATA2, trigger), rv.csrrwi(0, Csr.TDATA1, 4)]
    await core.boot(body)
    core.memory.load(core.halt, [rv.jal(0, 0x100)])
    core.memory.load(core.halt + 0x100, [*setup, rv.sw(0, 0, -4), rv.DRET])
    await request_halt(core)
    await core.run_until(lambda: core.memory.stores, 50, "store from the code that sets dcsr")


async def check_entry(core, what, tail, request=0, ending=(rv.EBREAK,), offset=0, saved=None):
    """Enter debug code that the cache holds an old copy of, and then again by way of its `ending`."""
    address = core.halt + offset
    calls = [rv.jalr(1, 7, 0), rv.lw(6, BASE, 64), rv.beq(6, 0, -8), rv.sw(0, BASE, 68)]
    park = [rv.lw(6, BASE, 72), rv.beq(6, 0, -4), rv.jalr(0, 0, TAIL)]
    await boot_configured(
        core, [*rv.li(7, address), CACHE_ON, *calls, *park], EBREAK_M | EBREAK_U, TAIL + 0x80
    )
    memory = core.memory
    memory.load(TAIL, [*tail, rv.jal(0, 0)])
    memory.load(address, [*stamp(1), rv.jalr(0, 1, 0)])
    await core.run(CACHE_INVALIDATION_CYCLES + 20)
    memory.load(DATA + 64, [1])
    await core.run_until(lambda: memory.stores[-1].address == DATA + 68, 100, "end of the calls")
    state = [rv.csrr(6, Csr.DCSR), rv.sw(6, BASE, 0), rv.csrr(6, Csr.DPC), rv.sw(6, BASE, 4)]
    memory.load(core.halt, [rv.ECALL])
    memory.load(address, [*stamp(20), *state, *ending])
    memory.load(DATA + 72, [1])
    if request:
        await core.run(25)
        drive(core.dut, debug_req_i=1)
        await core.run(request)
        drive(core.dut, debug_req_i=rv.DRET in ending and len(ending) == 1)
    for entry in (what, f"{what}, and then {[*map(hex, ending)]}"):
        await expect_stamp(core, 20, f"debug code entered by {entry}")
        if saved:
            await core.run_until(lambda: memory.stores[-1].address == DATA + 4, 60, "store of dpc")
            seen = (rv.bits(memory.read(DATA), 8, 6), memory.read(DATA + 4))
            assert seen == saved, f"dcsr.cause and dpc are {seen} after {entry}, expected {saved}"


@cocotb.test()
async def every_way_into_debug_code_bypasses_the_cache(dut):
    core, flush = Core(dut), rv.csrw(Csr.MSTATUS, 0)
    await check_entry(
        core, "a short request in sleep", [rv.WFI], request=2, ending=[rv.csrrsi(0, Csr.DCSR, 4), rv.DRET]
    )
    await check_entry(core, "a held request", [*[flush] * 7, rv.jal(0, -28)], request=1, ending=[rv.DRET])
    step_over_trap = [*write_csr(Csr.DPC, TAIL + 4), rv.csrrsi(0, Csr.DCSR, 4), rv.DRET]
    await check_entry(core, "EBREAK", [rv.EBREAK, rv.ECALL], ending=step_over_trap)
    await check_entry(
        core, "an exception in debug mode", [rv.EBREAK], ending=[rv.ECALL], offset=8, saved=(1, TAIL)
    )
    leave = to_user_mode(core, TAIL + 0x40)
    tail = [*leave, *[rv.NOP] * (16 - len(leave)), 0x0001_9002]
    await check_entry(core, "C.EBREAK in user mode", tail, saved=(1, TAIL + 0x40))
    if read(dut.DbgTriggerEn):
        await check_entry(core, "a trigger", [rv.NOP] * 40, saved=(2, TAIL + 0x80))


@cocotb.test()
async def cache_is_used_in_every_other_mode(dut):
    """Also with a debugger's settings, and after an EBREAK and a request that did not halt the core."""
    core, handler = Core(dut), 0x600
    body = [CACHE_ON, rv.EBREAK, rv.div(1, BASE, BASE), *to_user_mode(core, TAIL)]
    await boot_configured(core, body, EBREAK_U, TAIL + 0x80)
    core.memory.load(core.halt, [rv.DRET])
    core.memory.load(TAIL, SPIN)
    core.memory.load(handler, SPIN)
    core.memory.load(BOOT + 4 * 31, [rv.jalr(0, 0, handler)])
    await core.run_until(lambda: len(reported(core.memory)) == 3, 100, "trap from EBREAK")
    await core.run(20)
    drive(dut, debug_req_i=1)
    await core.cycle()
    drive(dut, debug_req_i=0)
    await core.run(CACHE_INVALIDATION_CYCLES)
    await expect_caching(core, TAIL, "in user mode")
    drive(dut, irq_nm_i=1)
    await expect_caching(core, handler, "in an interrupt handler")


@cocotb.test()
async def cpu_control_is_the_same_in_debug_mode(dut):
    """A debugger that changes another bit of the register must not lose the enable."""
    core, seen_exception = Core(dut), 1 << 6
    await core.boot([CACHE_ON, *SPIN])
    code = [rv.addi(1, 0, seen_exception)]
    for access in (rv.csrrs, rv.csrrc, rv.csrrc):
        code += [access(5, CPUCTRL, 1), rv.andi(5, 5, 0xFF), report(5)]
    core.memory.load(core.halt, [*code, rv.DRET])
    await core.run(CACHE_INVALIDATION_CYCLES)
    await request_halt(core)
    await core.run_until(lambda: len(reported(core.memory)) == 3, 150, "reports from the debug code")
    expect_reports(core, [1, 1 | seen_exception, 1])
    await expect_caching(core, next_address([CACHE_ON]), "after a debugger changed another bit")


@cocotb.test()
async def nothing_in_debug_mode_brings_the_cache_back(dut):
    """Halt an NMI handler, then call the cached code again after each thing that a debugger may do."""
    core, script = Core(dut), 0x600
    await cache_routine(core, core.halt)
    actions = {
        "a write of the enable bit": [rv.csrrwi(0, CPUCTRL, 1)],
        "clearing and setting the enable bit": [rv.csrrci(0, CPUCTRL, 1), rv.csrrsi(0, CPUCTRL, 3)],
        "a write to dcsr": [rv.csrrwi(0, Csr.DCSR, 4)],
        "enabling a pending interrupt": [rv.csrrsi(0, Csr.MIE, 8), rv.csrrsi(0, Csr.MSTATUS, 8)],
        "WFI": [rv.WFI],
    }
    calls = [word for action in actions.values() for word in (*action, rv.jalr(1, 7, 0))]
    core.memory.load(script, [*calls, rv.jal(0, 0)])
    core.memory.load(BOOT + 0x100, [rv.addi(1, 0, script), rv.sw(0, BASE, 72), rv.jal(0, 0)])
    drive(dut, irq_nm_i=1, irq_software_i=1)
    await core.run_until(lambda: core.memory.stores[-1].address == DATA + 72, 100, "store from the handler")
    core.memory.load(core.halt, stamp(20))
    core.instructions.stalls = 0.3
    drive(dut, debug_req_i=1)
    await expect_stamp(core, 20, "debug code entered from an NMI handler")
    drive(dut, debug_req_i=0)
    for action in actions:
        await expect_stamp(core, 20, f"debug code after {action}")


@cocotb.test()
async def entry_from_straight_code_bypasses_the_cache(dut):
    """No jump waits behind an EBREAK here, which a branch predictor of this time would run first."""
    core, ebreak = Core(dut), [rv.EBREAK, rv.NOP]
    await check_entry(core, "EBREAK", ebreak, ending=ebreak, saved=(1, TAIL))
    await check_entry(core, "a request in sleep", [rv.WFI, rv.NOP], request=2, ending=ebreak)
