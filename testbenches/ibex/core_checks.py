"""Programs that several tests of the whole core run, each under its own conditions."""

import random

from common import riscv as rv
from common.riscv import Csr
from common.rv32_model import (
    BASE,
    DATA,
    PROLOGUE,
    expect_stores,
    has_exited,
    random_body,
    report,
    reported,
)
from common.signals import drive, read
from ibex.core_driver import BOOT, Core

CPUCTRL = 0x7C0
CACHE_ON = rv.csrrsi(0, CPUCTRL, 1)
FETCH_FAULT, ILLEGAL, BREAKPOINT, LOAD_FAULT, STORE_FAULT, MACHINE_CALL = 1, 2, 3, 5, 7, 11
BY_EBREAK, BY_REQUEST, BY_STEP = 1, 3, 4
EBREAK_M, EBREAK_U = 1 << 15, 1 << 12


def next_address(body):
    return 4 * (len(PROLOGUE) + len(body))


def write_csr(number, value):
    return [*rv.li(1, value), rv.csrw(number, 1)]


def report_csrs(*numbers):
    return [word for number in numbers for word in (rv.csrr(1, number), report(1))]


def to_user_mode(core, address, status=0):
    open_memory = [*write_csr(Csr.PMPADDR0, rv.MASK), rv.csrrwi(0, Csr.PMPCFG0, 0x1F)]
    return [
        *open_memory * read(core.dut.PMPEnable),
        *write_csr(Csr.MEPC, address),
        *write_csr(Csr.MSTATUS, status),
        rv.MRET,
    ]


async def halt(core):
    """Hold a halt request until the core fetches the debug code."""
    core.fetched.clear()
    drive(core.dut, debug_req_i=1)
    await core.run_until(lambda: core.halt in core.fetched, 60, "halt")
    drive(core.dut, debug_req_i=0)


def expect_reports(core, wanted):
    __tracebackhide__ = True
    seen = reported(core.memory)
    assert seen == wanted, f"the program reports {[*map(hex, seen)]}, expected {[*map(hex, wanted)]}"


async def run_interrupted(core, body, setup=(), pauses=0.0):
    """Run a program, cut into by interrupts and halts whose handlers acknowledge with a store."""
    dut = core.dut
    await core.boot(body, fetch_stalls=0.2, data_stalls=0.2, pauses=pauses)
    enable = [rv.csrrsi(0, Csr.MIE, 8), rv.csrrsi(0, Csr.MSTATUS, 8)]
    core.memory.load(BOOT + 0x80, [*setup, *enable, rv.jalr(0, 0, 0)])
    core.memory.load(BOOT + 4 * 3, [rv.sw(0, 0, -4), rv.MRET])
    core.memory.load(core.halt, [rv.sw(0, 0, -8), rv.DRET])
    lines, raised = {0xFFFF_FFFC: dut.irq_software_i, 0xFFFF_FFF8: dut.debug_req_i}, {}
    for now in range(4000):
        await core.cycle()
        if core.memory.stores and core.memory.stores[-1].address in lines:
            address = core.memory.stores.pop().address
            assert raised.pop(address, None) is not None, f"a handler runs without {lines[address]._name}"
            lines[address].value = 0
        if has_exited(core.memory):
            break
        for address, line in lines.items():
            if address not in raised and random.random() < 0.02:
                line.value, raised[address] = 1, now
            assert now - raised.get(address, now) < 400, f"{line._name} is never served"


async def check_interruptions(dut, setup=(), pauses=0.0):
    core, body = Core(dut), random_body(range(1, 6))
    await run_interrupted(core, body, setup, pauses)
    expect_stores(core.memory, body)


async def check_exceptions(dut, pauses=0.0):
    """Each kind of exception, followed by a store that must happen once and after the handler."""
    core, body, wanted, nowhere = Core(dut), [], [], DATA + 0x80
    cases = [
        (0xFFFF_FFFF, ILLEGAL, 0xFFFF_FFFF),
        (0x0001_4002, ILLEGAL, 0x4002),
        *((word, ILLEGAL, word) for word in (rv.DRET, rv.csrw(Csr.MHARTID, 1), rv.csrw(0x3FF, 1))),
        (rv.ECALL, MACHINE_CALL, 0),
        (rv.EBREAK, BREAKPOINT, 0),
        (rv.lw(1, BASE, 0x80), LOAD_FAULT, nowhere),
        (rv.sh(1, BASE, 0x82), STORE_FAULT, nowhere + 2),
    ]
    for word, cause, value in random.sample(cases, len(cases)):
        wanted += [cause, next_address(body), value, DATA]
        body += [word, report(BASE)]
    # A c.nop, then an instruction whose second half cannot be fetched. The handler resumes in the same word.
    hole = next_address(body) + 4
    body += [0x0013_0001, 0x0001_0000, 0x0001_0001]
    wanted += [FETCH_FAULT, hole - 2, hole, FETCH_FAULT, hole + 2, hole + 2]
    await core.boot(body, fetch_stalls=0.2, data_stalls=0.3, pauses=pauses, faulty={nowhere, hole})
    await core.finish()
    expect_reports(core, wanted)


async def check_steps(dut, more=(), pauses=0.0):
    """Halt at boot, then step up to an exception. The debug code stores dpc and dcsr.cause each time."""
    core = Core(dut)
    steps = [rv.NOP, rv.lw(1, BASE, 0), rv.sw(1, BASE, 2), rv.csrw(Csr.MSTATUS, 0), rv.WFI, *more]
    steps += [rv.mul(1, 1, 1), rv.beq(0, 0, 4), rv.bne(0, 0, 8), rv.jal(0, 4)]
    body = [*random.sample(steps, len(steps)), rv.ECALL]
    await core.boot(body, fetch_stalls=0.1, data_stalls=0.2, pauses=pauses)
    cause = [rv.csrrsi(9, Csr.DCSR, 4), rv.srli(9, 9, 6), rv.andi(9, 9, 7)]
    core.memory.load(core.halt, [rv.csrr(8, Csr.DPC), rv.sw(8, 0, -4), *cause, rv.sw(9, 0, -4), rv.DRET])
    stops = [(BOOT + 0x80, BY_REQUEST), *((pc, BY_STEP) for pc in (*range(0, next_address(body), 4), BOOT))]

    def seen():
        return [store.data for store in core.memory.stores if store.address == 0xFFFF_FFFC]

    drive(dut, debug_req_i=1)
    for count, stop in enumerate(stops, 1):
        await core.run_until(lambda count=count: len(seen()) == 2 * count, 200, f"halt at {stop[0]:#x}")
        drive(dut, debug_req_i=0)
        assert tuple(seen()[-2:]) == stop, f"dpc and dcsr.cause are {seen()[-2:]}, expected {stop}"
