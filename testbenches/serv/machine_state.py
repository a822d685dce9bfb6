"""What traps and CSR accesses leave in the CSRs of a whole SERV core."""

import random

import cocotb

from common import riscv as rv
from common.riscv import MASK, Csr
from common.rv32_model import BASE, DATA, EPILOGUE, expect_stores, loaded, random_body, report, reported
from serv.core import HANDLER, Core

WATCHED = (Csr.MSCRATCH, Csr.MTVEC, Csr.MEPC, Csr.MTVAL, Csr.MCAUSE, Csr.MSTATUS)
DUMP = [word for csr in WATCHED for word in (rv.csrr(1, csr), report(1))] + EPILOGUE
TIMER_CAUSE, ENABLE, TIMER_ENABLE = 0x8000_0007, 8, 0x80


def setting(values):
    return [word for csr, value in values.items() for word in (*rv.li(1, value), rv.csrw(csr, 1))]


def contrasting(address):
    """A state whose top bits all differ from those of `address`."""
    top = ~address & 0xFF00_0000
    state = {csr: top | random.getrandbits(22) << 2 for csr in (Csr.MSCRATCH, Csr.MEPC, Csr.MTVAL)}
    return state | {Csr.MTVEC: top | HANDLER, Csr.MCAUSE: 3, Csr.MSTATUS: 0}


async def run(core, state, address, body, timer_at=None):
    """Set the CSRs, run `body` at `address`, and return them as its end or the handler finds them."""
    memory = loaded([*setting(state), *rv.li(2, address), rv.jalr(0, 2, 0)])
    memory.load(address, body + DUMP)
    memory.load(state[Csr.MTVEC], DUMP)
    core.dut.i_timer_irq.value = 0
    await core.reset()
    if timer_at:
        await core.run(memory, until=lambda: core.fetches[-1:] == [timer_at])
        core.dut.i_timer_irq.value = 1
    await core.run(memory)
    assert len(reported(memory)) == len(WATCHED), f"the program reported {reported(memory)}"
    return dict(zip(WATCHED, reported(memory), strict=True))


def expect_state(seen, wanted, when, ignoring=()):
    for csr in WATCHED:
        is_right = csr in ignoring or seen[csr] == wanted[csr] & MASK
        assert is_right, f"{when}: {csr.name.lower()} is {seen[csr]:#x}, expected {wanted[csr] & MASK:#x}"


def somewhere(index):
    return (0xC100_0000, 0x3E00_0000, 0x8000_0000, 0x7F00_0000)[index % 4] | 0x2000


@cocotb.test()
async def misalignment_saves_the_whole_address(dut):
    core = Core(dut)
    # The offsets and targets differ in the bits that would select a CSR in another instruction.
    for index, offset in enumerate((1, 2, 0x41, 0x43, 3, 0x42)):
        address = somewhere(index)
        instruction, cause, value = (
            (rv.lw(3, 2, offset), 4, address + offset),
            (rv.sw(3, BASE, offset), 6, DATA + offset),
            (rv.jalr(3, 2, offset & ~1 | 2), 0, address + (offset & ~1 | 2)),
        )[index % 3]
        state = contrasting(address)
        seen = await run(core, state, address, [instruction])
        wanted = state | {Csr.MEPC: address, Csr.MCAUSE: cause, Csr.MTVAL: value}
        expect_state(seen, wanted, f"after {instruction:#010x} trapped")


def interrupted(core, state):
    assert state[Csr.MTVEC] in core.fetches, "the interrupt is not taken"
    return core.fetches[core.fetches.index(state[Csr.MTVEC]) - 1]


@cocotb.test()
async def interrupt_saves_the_whole_address(dut):
    core = Core(dut)
    for index, filler in enumerate((rv.NOP, rv.addi(3, 0, 0x40), rv.slli(3, 2, 3))):
        address = somewhere(index)
        state = contrasting(address) | {Csr.MIE: TIMER_ENABLE, Csr.MSTATUS: ENABLE}
        seen = await run(core, state, address, [filler] * 4, timer_at=address)
        wanted = state | {Csr.MEPC: interrupted(core, state), Csr.MCAUSE: TIMER_CAUSE, Csr.MSTATUS: 0}
        expect_state(seen, wanted, "after an interrupt", ignoring=[Csr.MTVAL])


@cocotb.test()
async def csr_write_before_an_interrupt_is_whole(dut):
    core = Core(dut)
    for index in range(2):
        address = somewhere(index)
        state = contrasting(address) | {Csr.MIE: TIMER_ENABLE, Csr.MSTATUS: ENABLE}
        body = [rv.csrw(Csr.MSCRATCH, 2), *[rv.NOP] * 3]
        seen = await run(core, state, address, body, timer_at=address)
        wanted = state | {Csr.MEPC: interrupted(core, state), Csr.MCAUSE: TIMER_CAUSE, Csr.MSTATUS: 0}
        if wanted[Csr.MEPC] != address:
            wanted[Csr.MSCRATCH] = address
        expect_state(seen, wanted, "after a write and an interrupt", ignoring=[Csr.MTVAL])


@cocotb.test()
async def ecall_and_ebreak_save_the_whole_address(dut):
    core = Core(dut)
    for index, (instruction, cause) in enumerate(((rv.ECALL, 11), (rv.EBREAK, 3))):
        address = somewhere(index)
        state = contrasting(address)
        seen = await run(core, state, address, [instruction])
        wanted = state | {Csr.MEPC: address, Csr.MCAUSE: cause}
        expect_state(seen, wanted, f"after a trap with cause {cause}", ignoring=[Csr.MTVAL])


@cocotb.test()
async def reading_misa_changes_nothing(dut):
    core = Core(dut)
    for form in (rv.csrrs, rv.csrrc, rv.csrrsi, rv.csrrci):
        for enable in (0, ENABLE):
            state = contrasting(0) | {Csr.MSTATUS: enable}
            state[Csr.MTVEC] |= ENABLE - enable
            seen = await run(core, state, 0x2000, [form(3, Csr.MISA, 0)])
            expect_state(seen, state, "after a read of misa")


@cocotb.test()
async def csr_accesses_reach_only_their_own(dut):
    core = Core(dut)
    for index, csr in enumerate((*WATCHED, Csr.MSTATUS, Csr.MTVEC)):
        state = contrasting(somewhere(index)) | {Csr.MSTATUS: ENABLE * (index % 2)}
        bits = {Csr.MSTATUS: ENABLE, Csr.MCAUSE: 6}.get(csr, random.getrandbits(30) << 2 | ENABLE)
        body = [*rv.li(3, bits), rv.csrrs(0, csr, 3), rv.csrrci(0, Csr.MIE, 31), rv.csrrci(0, csr, 4)]
        seen = await run(core, state, 0x2000, body)
        expect_state(seen, state | {csr: (state[csr] | bits) & ~4}, f"after setting {csr.name.lower()}")


@cocotb.test()
async def timer_needs_both_enables(dut):
    core = Core(dut)
    for timer, enable in ((TIMER_ENABLE, ENABLE), (0, ENABLE), (TIMER_ENABLE, 0)):
        state = contrasting(0x2000) | {Csr.MIE: timer, Csr.MSTATUS: enable}
        # Keep the top bits alike, which another bug of this release moves between CSRs.
        state[Csr.MTVEC] = HANDLER
        await run(core, state, 0x2000, [rv.NOP] * 4, timer_at=0x2000)
        is_taken = HANDLER in core.fetches
        assert is_taken == bool(timer and enable), f"mie {timer:#x}, mstatus {enable}: taken is {is_taken}"


@cocotb.test()
async def reading_misa_leaves_the_timer_enable(dut):
    core = Core(dut)
    for timer in (0, TIMER_ENABLE):
        handler = HANDLER | TIMER_ENABLE - timer | ENABLE
        state = contrasting(0x2000) | {Csr.MTVEC: handler, Csr.MIE: timer, Csr.MSTATUS: ENABLE}
        await run(core, state, 0x2000, [rv.csrr(3, Csr.MISA), *[rv.NOP] * 4], timer_at=0x2004)
        assert (handler in core.fetches) == bool(timer), f"mie was {timer:#x} before a read of misa"


@cocotb.test()
async def random_program_matches_the_model(dut):
    core, body = Core(dut), random_body([1, 2, 13, 31])
    memory = loaded(body)
    await core.reset()
    await core.run(memory)
    expect_stores(memory, body)
