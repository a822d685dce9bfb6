"""SERV's CSR unit. An instruction takes 32 cycles, and passes one bit a cycle, lowest first."""

import random

import cocotb

from common.signals import drive, expect, read, settle, start_clock, tick

WRITE, SET, CLEAR = 1, 2, 3
MIE, MTIE = 1 << 3, 1 << 7
TIMER_CAUSE = 0x8000_0007
IDLE = dict.fromkeys(
    (
        *("i_rst", "i_init", "i_en", "i_cnt3", "i_cnt7", "i_cnt_done", "i_mem_op", "i_trap", "i_e_op"),
        *("i_ebreak", "i_mem_cmd", "i_mstatus_en", "i_mie_en", "i_mcause_en", "i_csr_source", "i_mret"),
        *("i_csr_d_sel", "i_rf_csr_out", "i_csr_imm", "i_rs1"),
    ),
    0,
) | {"i_cnt0to3": 1}
COUNTER_CHANGES = {
    0: {"i_en": 1},
    3: {"i_cnt3": 1},
    4: {"i_cnt3": 0, "i_cnt0to3": 0},
    7: {"i_cnt7": 1},
    8: {"i_cnt7": 0},
    31: {"i_cnt_done": 1},
}


async def pulse_reset(dut):
    dut.i_rst.value = 1
    await tick(dut.i_clk)
    drive(dut, **IDLE)
    await tick(dut.i_clk)


async def execute(dut, operand=0, *, capture=False, reset_at=None, **controls):
    """Run one instruction, or cut it short with a reset. With `capture`, returns the value that it reads."""
    drive(dut, **controls)
    result = 0
    for bit in range(32):
        drive(dut, i_rs1=operand >> bit & 1, **COUNTER_CHANGES.get(bit, {}))
        if bit == reset_at:
            return await pulse_reset(dut)
        if capture:
            await settle()
            result |= read(dut.o_q) << bit
        await tick(dut.i_clk)
    drive(dut, **IDLE)
    await tick(dut.i_clk)
    return result


async def access(dut, csr, operation, operand, **options):
    return await execute(dut, operand, i_csr_source=operation, **{f"i_{csr}_en": 1}, **options)


async def read_csr(dut, csr):
    return await access(dut, csr, SET, 0, capture=True)


async def start(dut):
    drive(dut, i_mtip=0, **IDLE)
    start_clock(dut.i_clk)
    await pulse_reset(dut)


async def timer_interrupts(dut):
    """Whether an instruction that ends with the timer line newly high is followed by an interrupt."""
    dut.i_mtip.value = 1
    await execute(dut)
    dut.i_mtip.value = 0
    return read(dut.o_new_irq)


@cocotb.test()
async def reset_disables_the_timer_interrupt(dut):
    await start(dut)
    for when in ("power-up", "a warm reset"):
        await access(dut, "mstatus", WRITE, MIE)
        assert not await timer_interrupts(dut), f"the timer interrupt is enabled after {when}"
        await access(dut, "mie", WRITE, MTIE)
        await pulse_reset(dut)


@cocotb.test()
async def reset_wins_over_a_write_to_mie(dut):
    await start(dut)
    await access(dut, "mie", WRITE, MTIE, reset_at=7)
    await access(dut, "mstatus", WRITE, MIE)
    assert not await timer_interrupts(dut), "a write to mie outlasted a reset in the same cycle"


@cocotb.test()
async def timer_needs_both_enables(dut):
    await start(dut)
    for mstatus, mie in ((MIE, MTIE), (MIE, ~MTIE), (~MIE, MTIE)):
        await access(dut, "mstatus", WRITE, mstatus)
        await access(dut, "mie", WRITE, mie)
        expect(dut.o_new_irq, 0, "the timer line is low")
        wanted = (mstatus, mie) == (MIE, MTIE)
        assert await timer_interrupts(dut) == wanted, f"MIE={mstatus >> 3 & 1}, MTIE={mie >> 7 & 1}"


@cocotb.test()
async def reset_drops_a_pending_interrupt(dut):
    await start(dut)
    await access(dut, "mie", WRITE, MTIE)
    await access(dut, "mstatus", WRITE, MIE)
    assert await timer_interrupts(dut), "no interrupt with both enables set"
    await pulse_reset(dut)
    expect(dut.o_new_irq, 0, "after reset")


@cocotb.test()
async def timer_can_be_enabled_straight_after_reset(dut):
    await start(dut)
    await access(dut, "mie", WRITE, 0)
    await access(dut, "mstatus", WRITE, MIE)
    dut.i_mtip.value = 1
    await pulse_reset(dut)
    await access(dut, "mie", SET, MTIE)
    if not read(dut.o_new_irq):  # a fix may clear mstatus.MIE on reset too
        await access(dut, "mstatus", SET, MIE)
        expect(dut.o_new_irq, 1, "both enables were set after a reset with the timer line high")


@cocotb.test()
async def reset_does_not_set_the_global_enable(dut):
    await start(dut)
    await access(dut, "mstatus", WRITE, 0)
    await pulse_reset(dut)
    await access(dut, "mie", WRITE, MTIE)
    assert not await timer_interrupts(dut), "an interrupt although mstatus.MIE was never set"


@cocotb.test()
async def timer_stays_enabled_across_a_trap(dut):
    await start(dut)
    await access(dut, "mie", SET, MTIE)
    await access(dut, "mstatus", WRITE, MIE)
    assert await timer_interrupts(dut), "no interrupt with both enables set"
    await execute(dut, i_trap=1, i_rf_csr_out=1)  # what the displaced instruction reads must not matter
    assert (cause := await read_csr(dut, "mcause")) == TIMER_CAUSE, f"mcause is {cause:#x}"
    assert not await timer_interrupts(dut), "an interrupt inside the handler"
    await execute(dut, i_mret=1)
    assert await timer_interrupts(dut), "no interrupt after mret"


@cocotb.test()
async def mstatus_and_mcause_follow_accesses(dut):
    await start(dut)
    for csr, kept in (("mstatus", MIE), ("mcause", 0x8000_000F)):
        value = random.getrandbits(32)
        await access(dut, csr, WRITE, value)
        for operation in (SET, CLEAR, WRITE, SET):
            operand = random.getrandbits(32)
            seen = await access(dut, csr, operation, operand, capture=True)
            assert seen & kept == value & kept, f"{csr} reads {seen:#x}, expected {value & kept:#x}"
            value = {WRITE: operand, SET: value | operand, CLEAR: value & ~operand}[operation]


@cocotb.test()
async def core_with_no_reset_keeps_its_enable(dut):
    await start(dut)
    await access(dut, "mie", WRITE, MTIE)
    await access(dut, "mstatus", WRITE, MIE)
    await pulse_reset(dut)
    assert await timer_interrupts(dut), 'reset disabled the timer although RESET_STRATEGY is "NONE"'
