"""Pausing the whole core with fetch_enable_i."""

import random

import cocotb

from common import riscv as rv
from common.riscv import Csr
from common.rv32_model import (
    BASE,
    DATA,
    EPILOGUE,
    expect_stores,
    has_exited,
    random_body,
    report,
)
from common.signals import drive, expect, read
from ibex.core_checks import (
    CPUCTRL,
    check_exceptions,
    check_interruptions,
    check_steps,
    expect_reports,
    next_address,
    write_csr,
)
from ibex.core_driver import BOOT, FETCH_OFF, FETCH_ON, Core


async def check_pause_among_stores(core, off, delay):
    wanted = core.data.requests + 3
    await core.run_until(lambda: core.data.requests >= wanted, 100, "stores with fetch enabled")
    await core.run(delay)
    drive(core.dut, fetch_enable_i=off)
    await core.cycle()  # a store that is already in the decoder may start here
    before = core.data.requests
    await core.run(10)
    assert core.data.requests == before, f"{core.data.requests - before} stores start with fetch disabled"
    drive(core.dut, fetch_enable_i=random.choice(core.fetch_codes(enabled=True)))


@cocotb.test()
async def nothing_starts_while_fetch_is_disabled(dut):
    core, body = Core(dut), [rv.sw(BASE, BASE, 4 * slot) for slot in range(120)]
    for data_stalls in (0.0, 0.5):
        await core.boot(body, data_stalls=data_stalls)
        for index, off in enumerate(core.fetch_codes(enabled=False)):
            await check_pause_among_stores(core, off, index % 3)
        await core.finish()
        expect_stores(core.memory, body)


@cocotb.test()
async def no_mode_runs_while_fetch_is_disabled(dut):
    core, stores = Core(dut), [rv.sw(BASE, BASE, 4 * slot) for slot in range(12)]
    handler, user_code, spin = BOOT + 0x100, 0x400, rv.jal(0, 0)
    to_user_mode = [*write_csr(Csr.MEPC, user_code), rv.csrw(Csr.MSTATUS, 0), rv.MRET]
    for address, body, requests in (
        (core.halt, [spin], {"debug_req_i": 1}),
        (handler, [spin], {"irq_nm_i": 1}),
        (handler, [rv.ECALL], {}),
        (user_code, to_user_mode, {}),
    ):
        await core.boot(body)
        core.memory.load(address, [*stores, *EPILOGUE])
        await core.run(12)
        drive(dut, **requests)
        await core.run_until(lambda: core.data.requests, 40, f"store from the code at {address:#x}")
        drive(dut, **dict.fromkeys(requests, 0))
        await check_pause_among_stores(core, FETCH_OFF, 0)
        await core.finish(100)
        expect_stores(core.memory, stores)


@cocotb.test()
async def waking_starts_nothing_while_fetch_is_disabled(dut):
    core = Core(dut)
    await core.boot([rv.addi(1, 0, 8), rv.csrw(Csr.MIE, 1), rv.WFI, report(1)])
    await core.run(30)
    drive(dut, fetch_enable_i=FETCH_OFF)
    await core.run(2)
    drive(dut, irq_software_i=1)  # mstatus.MIE is clear, so this only ends the WFI
    await core.run(12)
    assert not core.data.requests, "the store after a WFI starts with fetch disabled"
    drive(dut, fetch_enable_i=FETCH_ON)
    await core.finish(100)
    expect_reports(core, [8])


@cocotb.test()
async def store_in_progress_finishes_while_fetch_is_disabled(dut):
    core = Core(dut)
    for offset, words in ((0, [DATA]), (2, [DATA, DATA + 4])):
        await core.boot([rv.sw(BASE, BASE, offset), rv.jal(0, 0)])
        await core.run_until(lambda: read(dut.data_req_o), 40, "store with fetch enabled")
        drive(dut, fetch_enable_i=FETCH_OFF)
        await core.run(12)
        seen = [store.address & ~3 for store in core.memory.stores]
        assert seen == words, f"the store writes {[*map(hex, seen)]}, expected {[*map(hex, words)]}"


@cocotb.test()
async def pauses_lose_and_repeat_nothing(dut):
    core, body = Core(dut), random_body(range(1, 6))
    await core.boot(body, fetch_stalls=0.1, data_stalls=0.3, fetch_enable=FETCH_OFF)
    await core.run(12)
    assert not core.fetched, "the core boots with fetch disabled"
    for _ in range(600):
        if has_exited(core.memory):
            break
        drive(dut, fetch_enable_i=random.choice(core.fetch_codes(enabled=True)))
        await core.run(random.randint(1, 6))
        drive(dut, fetch_enable_i=random.choice(core.fetch_codes(enabled=False)))
        before = core.instructions.requests
        await core.run(random.randint(1, 4))
        assert core.instructions.requests == before, "a new fetch starts with fetch disabled"
    expect_stores(core.memory, body)


@cocotb.test()
async def division_in_progress_finishes_while_fetch_is_disabled(dut):
    core = Core(dut)
    body = [rv.addi(1, 0, 1000), rv.addi(2, 0, 7), rv.div(1, 1, 2), rv.mul(1, 1, 2), report(1)]
    await core.boot(body)
    await core.run(20)
    drive(dut, fetch_enable_i=FETCH_OFF)
    await core.run(45)
    drive(dut, fetch_enable_i=FETCH_ON)
    await core.finish(20)  # too few for what was left of the division
    expect_reports(core, [994])


@cocotb.test()
async def interrupts_and_halts_survive_pauses(dut):
    await check_interruptions(dut, pauses=0.4)


@cocotb.test()
async def exceptions_survive_pauses(dut):
    await check_exceptions(dut, pauses=0.4)


@cocotb.test()
async def steps_survive_pauses(dut):
    await check_steps(dut, pauses=0.4)


@cocotb.test()
async def no_kind_of_instruction_enters_during_a_pause(dut):
    """The instructions between two stores get one enabled edge each, which leaves none for the second."""
    core, store = Core(dut), report(BASE)
    kinds = [
        [],
        [rv.addi(1, 1, 3)],
        [rv.lui(2, 5)],
        [rv.lw(1, BASE, 0)],
        [rv.lw(1, BASE, 2)],
        [rv.mul(1, 1, 1)],
    ]
    kinds += [[rv.div(1, BASE, BASE)], [rv.csrr(1, Csr.MSCRATCH)], [rv.csrw(Csr.MSTATUS, 0)], [rv.fence()]]
    kinds += [[rv.bne(0, 0, 8)], [rv.beq(0, 0, 4)], [rv.jal(0, 4)], [rv.lw(1, BASE, 0), rv.add(1, 1, 1)]]
    units = [(words, len(words)) for words in kinds] + [([0x0001_0001], 2)]  # two c.nop
    random.shuffle(units)
    await core.boot([word for words, _ in units for word in (store, *words)] + [store])
    for words, count in units:
        core.data.stalls = 1.0  # the prefetch buffer fills behind the waiting store
        drive(dut, fetch_enable_i=random.choice(core.fetch_codes(enabled=True)))
        await core.run_until(lambda: core.data.waiting, 60, "store with fetch enabled")
        await core.run(6)
        core.data.stalls, allowed = 0.0, len(core.memory.stores) + 1
        for edges in range(count + 1):
            if edges:
                drive(dut, fetch_enable_i=random.choice(core.fetch_codes(enabled=True)))
                await core.cycle()
            drive(dut, fetch_enable_i=random.choice(core.fetch_codes(enabled=False)))
            await core.run(45 if rv.div(1, BASE, BASE) in words else 7)
            expect(dut.core_sleep_o, 0, "paused, with no WFI")
        done = len(core.memory.stores)
        assert done == allowed, (
            f"{done} stores, expected {allowed}, after {count} enabled edges for {[*map(hex, words)]}"
        )


@cocotb.test()
async def requests_do_not_end_a_pause(dut):
    core = Core(dut)
    for port in ("debug_req_i", "irq_nm_i", "irq_software_i"):
        await core.boot([rv.csrrsi(0, Csr.MIE, 8), rv.csrrsi(0, Csr.MSTATUS, 8), rv.jal(0, 0)])
        core.memory.load(core.halt, [report(BASE), rv.jal(0, 0)])
        await core.run(25)
        drive(dut, fetch_enable_i=random.choice(core.fetch_codes(enabled=False)))
        await core.run(12)
        before = core.instructions.requests
        drive(dut, **{port: 1})
        await core.run(20)
        assert core.instructions.requests == before, f"{port} starts a fetch with fetch disabled"
        assert not core.data.requests, f"{port} starts a store with fetch disabled"
        drive(dut, fetch_enable_i=FETCH_ON)
        await core.run_until(lambda: core.data.requests, 40, f"answer to {port} after the pause")


@cocotb.test()
async def load_in_progress_finishes_while_fetch_is_disabled(dut):
    core = Core(dut)
    await core.boot([rv.lw(1, BASE, 2), rv.jal(0, 0)], data_stalls=1.0)
    await core.run_until(lambda: core.data.waiting, 40, "load with fetch enabled")
    drive(dut, fetch_enable_i=FETCH_OFF)
    await core.run(2)
    core.data.stalls = 0.0
    await core.run(10)
    assert core.data.requests == 2, f"a misaligned load makes {core.data.requests} requests"


@cocotb.test()
async def hardened_and_cached_code_survives_pauses(dut):
    await check_interruptions(dut, setup=[rv.csrrsi(0, CPUCTRL, 3)], pauses=0.4)


@cocotb.test()
async def no_setting_lets_code_run_during_a_pause(dut):
    core, stores = Core(dut), [rv.sw(BASE, BASE, 4 * slot) for slot in range(12)]
    # The cache, fixed timing and dummy instructions. Those may name registers that RV32E lacks.
    features = 3 if read(dut.RV32E) else 7
    for setup, inputs, cycles in (
        ([rv.csrrsi(0, CPUCTRL, features)], {}, 60),
        ([rv.csrrsi(0, Csr.MIE, 8)], {"irq_software_i": 1, "test_en_i": 1}, 270),
    ):
        await core.boot([*setup, *stores])
        await core.run_until(lambda: core.data.requests >= 3, 200, "stores with fetch enabled")
        drive(dut, fetch_enable_i=FETCH_OFF, **inputs)
        await core.cycle()
        before = core.data.requests
        await core.run(cycles)
        assert core.data.requests == before, f"a store starts with fetch disabled, after {setup[0]:#x}"
        drive(dut, fetch_enable_i=FETCH_ON)
        await core.finish(600)
        expect_stores(core.memory, stores)


FAR = 0x400


@cocotb.test()
async def first_instruction_after_a_redirect_waits(dut):
    """The pause begins while the store at the new address is on its way from memory."""
    core, store, spin = Core(dut), rv.sw(0, 0, -4), rv.jal(0, 0)
    step = [*write_csr(Csr.DPC, FAR), rv.csrrsi(0, Csr.DCSR, 4), rv.DRET]
    for what, address, body, requests in (
        ("reset", BOOT + 0x80, [], {}),
        ("a jump", FAR, [rv.jalr(0, 0, FAR)], {}),
        ("a branch", FAR, [rv.beq(0, 0, FAR - next_address([]))], {}),
        ("MRET", FAR, [*write_csr(Csr.MEPC, FAR), *write_csr(Csr.MSTATUS, 0x1800), rv.MRET], {}),
        ("an exception", BOOT, [rv.ECALL], {}),
        ("an NMI", BOOT + 4 * 31, [spin], {"irq_nm_i": 1}),
        ("a halt request", core.halt, [spin], {"debug_req_i": 1}),
        ("DRET into a step", FAR, [spin], {"debug_req_i": 1}),
    ):
        await core.boot(body)
        core.memory.load(core.halt, step)
        core.memory.load(address, [store])
        drive(dut, **requests)
        if "debug_req_i" in requests:
            await core.run_until(lambda: core.halt in core.fetched, 40, "halt")
            drive(dut, debug_req_i=0)
        await core.run_until(lambda address=address: address in core.fetched, 60, f"fetch after {what}")
        drive(dut, fetch_enable_i=random.choice(core.fetch_codes(enabled=False)))
        await core.run(8)
        assert not core.data.requests, f"the first store after {what} starts with fetch disabled"
        drive(dut, fetch_enable_i=FETCH_ON)
        await core.run_until(lambda: core.data.requests, 40, f"store after {what} and a pause")


@cocotb.test()
async def no_jump_or_trap_is_taken_during_a_pause(dut):
    """One that waits behind a store enters at the first enabled edge, so its target is fetched later."""
    core, setup = Core(dut), [*write_csr(Csr.MEPC, FAR), report(BASE)]
    here = next_address(setup)
    for word, target, faulty in (
        *((word, FAR, ()) for word in (rv.jal(0, FAR - here), rv.jalr(0, 0, FAR), rv.beq(0, 0, FAR - here))),
        *((word, BOOT, ()) for word in (rv.ECALL, rv.EBREAK, 0xFFFF_FFFF)),
        (rv.MRET, FAR, ()),
        (rv.NOP, BOOT, {here}),
        (rv.WFI, None, ()),
    ):
        await core.boot([*setup, word], data_stalls=1.0, faulty=faulty)
        await core.run_until(lambda: core.data.waiting, 60, "store with fetch enabled")
        await core.run(4)
        core.data.stalls = 0.0
        drive(dut, fetch_enable_i=random.choice(core.fetch_codes(enabled=False)))
        await core.run(10)
        expect(dut.core_sleep_o, 0, f"paused before {word:#x}")
        drive(dut, fetch_enable_i=FETCH_ON)
        await core.cycle()
        assert target not in core.fetched, f"{word:#x} runs with fetch disabled"
        if target:
            await core.run_until(lambda target=target: target in core.fetched, 40, f"effect of {word:#x}")


@cocotb.test()
async def predicted_jump_waits_out_a_pause(dut):
    """Its target may be fetched early, but the jump uses up the one enabled edge."""
    core, stores = Core(dut), [rv.sw(BASE, BASE, 4 * slot) for slot in range(3)]
    body = [stores[0], rv.jal(0, 8), *stores[1:], *[rv.NOP] * 4]
    await core.boot(body, data_stalls=1.0)
    await core.run_until(lambda: core.data.waiting, 60, "store with fetch enabled")
    await core.run(6)
    core.data.stalls = 0.0
    for enable, cycles in ((FETCH_OFF, 8), (FETCH_ON, 1), (FETCH_OFF, 8)):
        drive(dut, fetch_enable_i=enable)
        await core.run(cycles)
    assert core.data.requests == 1, "a jump and its target both enter, with one enabled edge"
    drive(dut, fetch_enable_i=FETCH_ON)
    await core.finish(60)
    expect_stores(core.memory, body)
