"""Resets, timer interrupts and traps on a whole SERV core."""

import random

import cocotb

from common import riscv as rv
from common.memory import Memory
from common.riscv import Csr
from common.rv32_model import (
    BASE,
    EPILOGUE,
    PROLOGUE,
    expect_stores,
    has_exited,
    loaded,
    random_body,
    report,
    reported,
)
from common.signals import drive, tick
from serv.core import (
    EBREAK_CAUSE,
    ECALL_CAUSE,
    ENABLE_TIMER,
    HANDLER,
    MISALIGNED_FETCH,
    MISALIGNED_LOAD,
    MISALIGNED_STORE,
    REPORT_CAUSE,
    REPORT_PC,
    SET_HANDLER,
    TIMER_CAUSE,
    ZERO,
    Core,
    with_handler,
)

ENABLED_AT = 0x20  # the first instruction after ENABLE_TIMER
COUNT_TO_THREE = [rv.addi(3, ZERO, 1), rv.addi(3, 3, 1), rv.addi(3, 3, 1), report(3)]
TRAPS = {
    rv.ECALL: ECALL_CAUSE,
    rv.EBREAK: EBREAK_CAUSE,
    rv.lw(3, BASE, 1): MISALIGNED_LOAD,
    rv.sh(2, BASE, 1): MISALIGNED_STORE,
    rv.jal(3, 6): MISALIGNED_FETCH,
}
# The register file outlasts a reset, so programs that follow these need no set-up of their own.
CONSTANTS = [*PROLOGUE, rv.lui(ZERO, 0), rv.addi(2, ZERO, 0x80), *rv.li(4, HANDLER), rv.addi(5, ZERO, 0x55)]
ARM = [rv.csrw(Csr.MTVEC, 4), rv.csrw(Csr.MIE, 2), rv.csrrwi(0, Csr.MSTATUS, 8)]


async def warmed_up(dut):
    """A core that has run one instruction, unobserved, and so no longer depends on its power-up state."""
    core = Core(dut)
    await core.reset()
    drive(dut, i_ibus_rdt=rv.lui(0, 0), i_ibus_ack=1)
    await tick(dut.clk)
    dut.i_ibus_ack.value = 0
    await tick(dut.clk, 40)
    await core.reset()
    return core


async def raise_timer(core, memory, address=ENABLED_AT):
    """Raise the timer line during the instruction at `address`."""
    await core.run(memory, until=lambda: core.fetches[-1:] == [address])
    core.dut.i_timer_irq.value = 1


def at_reset(core, program):
    memory = Memory(fill=rv.lui(3, 0))
    memory.load(core.reset_pc, program)
    memory.load(HANDLER, REPORT_CAUSE + REPORT_PC + EPILOGUE)
    return memory


def expect_fetches(core, offsets, when):
    wanted = [core.reset_pc + offset for offset in offsets]
    assert core.fetches == wanted, f"{when}: fetches from {[hex(pc) for pc in core.fetches]}"


async def with_constants(dut):
    core = await warmed_up(dut)
    await core.run_to(at_reset(core, CONSTANTS), core.reset_pc + 4 * len(CONSTANTS))
    await core.reset()
    return core


async def expect_first_instruction(core, timer, when):
    """Only the first counts while the line is high, as stale enables may then interrupt the second."""
    first, offsets, reports = random.choice(
        [
            (report(5), [0, 4], [0x55]),
            (rv.jal(3, 12), [0, 12], []),
            (rv.bne(5, ZERO, 8), [0, 8], []),
            (rv.srli(3, 5, 1), [0, 4], []),
            (rv.lui(3, 1), [0, 4], []),
        ]
    )
    offsets += [] if timer else [offsets[-1] + 4]
    memory = at_reset(core, [first])
    core.dut.i_timer_irq.value = timer
    await core.reset()
    await core.run(memory, until=lambda: len(core.fetches) == len(offsets))
    when = f"{first:#010x} after a reset {when}, with the timer line at {timer}"
    expect_fetches(core, offsets, when)
    assert reported(memory) == reports, f"{when}: the program reported {reported(memory)}"
    core.dut.i_timer_irq.value = 0
    await core.reset()


async def expect_clean_start(core, when):
    # The first instruction masks interrupts, since this release resets neither enable.
    memory = at_reset(core, [rv.csrrwi(0, Csr.MSTATUS, 0), *PROLOGUE, *EPILOGUE])
    await core.reset()
    await core.run(memory, until=lambda: len(core.fetches) == 3)
    expect_fetches(core, [0, 4, 8], when)


@cocotb.test()
async def reset_starts_the_program_with_no_trap(dut):
    core = Core(dut)
    await expect_clean_start(core, "after power-up")
    for timer, cycles_into_trap in ((0, None), (1, None), (0, 20), (1, 32), (1, 2), (0, 34)):
        dut.i_timer_irq.value = 0
        await core.reset()
        memory = with_handler(ENABLE_TIMER + COUNT_TO_THREE)
        await raise_timer(core, memory)
        await core.request()
        if cycles_into_trap:
            await core.serve(memory)
            await tick(dut.clk, cycles_into_trap)
        dut.i_timer_irq.value = timer
        await expect_clean_start(
            core, f"after a reset with an interrupt pending and the timer line at {timer}"
        )
    dut.i_timer_irq.value = 0
    await core.reset()
    await expect_interrupt(core)


async def expect_interrupt(core):
    memory = with_handler(ENABLE_TIMER + COUNT_TO_THREE, ending=[rv.MRET])
    await raise_timer(core, memory)
    await core.run(memory, until=lambda: HANDLER in core.fetches)
    core.dut.i_timer_irq.value = 0
    await core.run(memory)
    seen, wanted = reported(memory), [TIMER_CAUSE, ENABLED_AT + 4, 3]
    assert seen == wanted, f"mcause, mepc and the count are {seen}, expected {wanted}"


@cocotb.test()
async def timer_interrupt_is_taken_and_returns(dut):
    await expect_interrupt(await warmed_up(dut))


@cocotb.test()
async def timer_interrupt_follows_csr_writes_and_long_instructions(dut):
    core = await warmed_up(dut)
    load_mask, set_mie, set_mstatus = ENABLE_TIMER
    clear_mie, clear_mstatus = rv.csrw(Csr.MIE, ZERO), rv.csrrwi(0, Csr.MSTATUS, 0)
    for when, body, raised_at in (
        ("during a write to mie", [*ENABLE_TIMER, set_mie], ENABLED_AT),
        ("during a shift", [*ENABLE_TIMER, rv.slli(3, 2, 1)], ENABLED_AT),
        ("before mie enables it", [load_mask, clear_mie, set_mstatus, set_mie], ENABLED_AT - 4),
        ("before mstatus enables it", [load_mask, clear_mstatus, set_mie, set_mstatus], ENABLED_AT - 4),
    ):
        memory = with_handler(body + COUNT_TO_THREE)
        await raise_timer(core, memory, raised_at)
        await core.run(memory)
        seen, wanted = reported(memory), [TIMER_CAUSE, ENABLED_AT + 4]
        assert seen == wanted, f"timer raised {when}: the program reported {seen}, expected {wanted}"
        dut.i_timer_irq.value = 0
        await core.reset()


@cocotb.test()
async def timer_interrupt_follows_an_instruction_that_traps(dut):
    core = await warmed_up(dut)
    for instruction in (rv.ECALL, rv.EBREAK):
        memory = with_handler([*ENABLE_TIMER, instruction])
        await raise_timer(core, memory)
        await core.run(memory)
        # The next instruction is the handler's first.
        seen, wanted = reported(memory), [TIMER_CAUSE, HANDLER]
        assert seen == wanted, f"{instruction:#010x}: mcause and mepc are {seen}, expected {wanted}"
        dut.i_timer_irq.value = 0
        await core.reset()


@cocotb.test()
async def reset_in_any_cycle_of_an_interrupt(dut):
    core = await with_constants(dut)
    memory = at_reset(core, ARM)
    # The first cycles are counted from the instruction that is interrupted, the others from the one replaced.
    for fetched, delays in ((len(ARM), range(30, 40)), (len(ARM) + 1, range(39))):
        for delay in delays:
            for timer in (0, 1) if not 4 < delay < 30 else (delay % 2,):
                await core.run_to(memory, core.reset_pc + 4 * (len(ARM) - 1))
                dut.i_timer_irq.value = 1
                if fetched > len(ARM):
                    await core.serve(memory)
                await tick(dut.clk, delay)
                await expect_first_instruction(core, timer, f"{delay} cycles after fetch {fetched}")


@cocotb.test()
async def first_instruction_finds_no_trace_of_the_interrupt(dut):
    core = await with_constants(dut)
    start = core.reset_pc
    for program, wait, wanted in (
        ([rv.ECALL], 0, [ECALL_CAUSE, start]),
        ([rv.lw(3, BASE, 1)], 0, [MISALIGNED_LOAD, start]),
        ([rv.csrrwi(0, Csr.MCAUSE, 8), *REPORT_CAUSE], 0, [8]),
        ([report(5)], 300, [0x55]),  # a slow memory outlasts a mask that only counts cycles
    ):
        await raise_timer(core, at_reset(core, ARM), start + 4 * (len(ARM) - 1))
        await core.request()
        dut.i_timer_irq.value = 0
        await core.reset()
        await tick(dut.clk, wait)
        memory = at_reset(core, program + EPILOGUE)
        await core.run(memory)
        seen = reported(memory)
        assert seen == wanted, f"{program[0]:#010x} after a reset reported {seen}, expected {wanted}"
        await core.reset()


@cocotb.test()
async def reset_during_an_exception(dut):
    core = await with_constants(dut)
    for instruction in TRAPS:
        for delay in (3, 35, 50):
            await core.run_to(at_reset(core, [*ARM, instruction]), core.reset_pc + 4 * len(ARM))
            await tick(dut.clk, delay)
            await expect_first_instruction(core, 0, f"{delay} cycles into {instruction:#010x}")


@cocotb.test()
async def interrupt_can_come_straight_after_reset(dut):
    core = await with_constants(dut)
    start = core.reset_pc
    for held, program, raised_at, replaced in (
        (0, ARM[1:], 4, 8),
        (1, [rv.csrrwi(0, Csr.MSTATUS, 0), *ARM[1:]], 0, 12),
        (0, [*ARM[1:], rv.lui(3, 0), rv.jal(3, -12)], 12, 0),
    ):
        await core.run_to(at_reset(core, ARM), start + 4 * len(ARM))
        dut.i_timer_irq.value = held
        await core.reset()
        memory = at_reset(core, program)
        await raise_timer(core, memory, start + raised_at)
        await core.run(memory)
        seen, wanted = reported(memory), [TIMER_CAUSE, (start + replaced) % 2**30]
        assert seen == wanted, f"mcause and mepc are {seen}, expected {wanted}"
        dut.i_timer_irq.value = 0
        await core.reset()


@cocotb.test()
async def interrupts_leave_a_random_program_alone(dut):
    core = await warmed_up(dut)
    body = SET_HANDLER + ENABLE_TIMER + [rv.NOP] + random_body([2, 3, 13, 31])
    memory = loaded(body)
    memory.load(HANDLER, [*REPORT_CAUSE, *REPORT_PC, rv.MRET])
    await core.run_to(memory, ENABLED_AT + 4)
    while not has_exited(memory):
        assert len(core.fetches) < 10 * len(body), "the program does not end"
        fetched = len(core.fetches)
        await core.serve(memory)
        if len(core.fetches) > fetched and core.fetches[-1] < 4 * len(body) and random.random() < 0.25:
            await interrupt(core, memory)
    plain = [rv.NOP if word & 0x7F == rv.Opcode.SYSTEM else word for word in body]
    expect_stores(memory, plain)


async def interrupt(core, memory, entries=1):
    """Interrupt the instruction that has just been fetched, and hide the handler's stores."""
    line, fetched = core.dut.i_timer_irq, len(core.fetches)
    await tick(core.dut.clk, random.randrange(30))
    line.value = 1
    await core.run(memory, until=lambda: len(core.fetches) > fetched)
    replaced, stored = core.fetches[-1], len(memory.stores)
    for left in reversed(range(entries)):
        line.value = min(left, 1)
        await core.serve(memory)
        assert core.fetches[-1] == HANDLER, f"no interrupt in place of the instruction at {replaced:#x}"
        if left:
            await core.run_to(memory, replaced)
        else:
            await core.run_to(memory, HANDLER + 4 * len(REPORT_CAUSE + REPORT_PC))
    seen = [store.data for store in memory.stores[stored:]]
    assert seen == [TIMER_CAUSE, replaced] * entries, f"the handler saw {seen} in place of {replaced:#x}"
    del memory.stores[stored:]


@cocotb.test()
async def line_that_stays_high_interrupts_again(dut):
    core = await warmed_up(dut)
    memory = with_handler(ENABLE_TIMER + COUNT_TO_THREE, ending=[rv.MRET])
    await core.run_to(memory, ENABLED_AT)
    await interrupt(core, memory, entries=2)


@cocotb.test()
async def masked_timer_is_ignored(dut):
    core = await warmed_up(dut)
    for mask in (rv.csrrwi(0, Csr.MSTATUS, 0), rv.csrrc(0, Csr.MIE, 2)):
        memory = with_handler([*ENABLE_TIMER, mask, *COUNT_TO_THREE])
        await raise_timer(core, memory)
        await core.run(memory)
        assert reported(memory) == [3], f"the program reported {reported(memory)}, expected only its count"
        dut.i_timer_irq.value = 0
        await core.reset()


@cocotb.test()
async def ecall_traps(dut):
    core = await warmed_up(dut)
    for instruction, cause in TRAPS.items():
        memory = with_handler([*rv.li(2, 0x8000_000F ^ cause), rv.csrw(Csr.MCAUSE, 2), instruction])
        await core.run(memory)
        assert reported(memory) == [cause, 0x20], (
            f"{instruction:#010x}: mcause and mepc are {reported(memory)}"
        )
        await core.reset()


@cocotb.test()
async def software_sees_mcause_and_mstatus(dut):
    core = await warmed_up(dut)
    causes = (0x8000_0005, 0xA, 0x8000_000F, 0)
    read_status = [rv.csrrs(1, Csr.MSTATUS, ZERO), report(1)]
    body = [
        word for cause in causes for word in (*rv.li(2, cause), rv.csrw(Csr.MCAUSE, 2), *REPORT_CAUSE * 2)
    ]
    body += [
        word for enable in (8, 0) for word in (rv.csrrwi(0, Csr.MSTATUS, enable), rv.ECALL, *read_status)
    ]
    memory = with_handler(body)
    skip = [rv.csrrs(1, Csr.MEPC, ZERO), rv.addi(1, 1, 4), rv.csrw(Csr.MEPC, 1), rv.MRET]
    memory.load(HANDLER, read_status + skip)
    await core.run(memory)
    seen, wanted = reported(memory), [cause for cause in causes for _ in range(2)] + [0, 8, 0, 0]
    assert seen == wanted, f"the program reported {seen}, expected {wanted}"


@cocotb.test()
async def core_without_csrs_never_traps(dut):
    core = Core(dut)
    for timer in (0, 1):
        dut.i_timer_irq.value = timer
        await core.reset()
        memory = at_reset(core, [rv.lui(3, 1)])  # in this build, Icarus hangs on a jump
        await core.run(memory, until=lambda: len(core.fetches) == 4)
        expect_fetches(core, [0, 4, 8, 12], f"with the timer line at {timer}")


@cocotb.test()
async def random_program_matches_the_model(dut):
    core, body = await warmed_up(dut), random_body([1, 2, 13, 31])
    memory = loaded(body)
    await core.run(memory)
    expect_stores(memory, body)
