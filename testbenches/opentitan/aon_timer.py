"""aon_timer_core, cycle by cycle against a model of its two timers."""

import random

import cocotb
from cocotb.triggers import Timer

from common.signals import PERIOD_NS, drive, expect, reset, start_clock, tick
from opentitan.bench import LC_OFF, LC_ON, apply, chance

REGISTERS = {
    "wkup_ctrl": 13,
    "wkup_thold": 32,
    "wkup_count": 32,
    "wdog_ctrl": 2,
    "wdog_bark_thold": 32,
    "wdog_bite_thold": 32,
    "wdog_count": 32,
}
ON, OFF = (LC_ON,) * 3, (LC_OFF,) * 3


class Timers:
    def __init__(self, dut):
        self.dut = dut
        self.registers = dict.fromkeys(REGISTERS, 0)
        self.prescale = 0

    @classmethod
    async def started(cls, dut):
        for name in REGISTERS:
            drive(dut, **{f"{name}_reg_wr_i": 0, f"{name}_wr_data_i": 0})
        drive(dut, lc_cpu_en_i=0, sleep_mode_i=0)
        start_clock(dut.clk_aon_i)
        await reset(dut.clk_aon_i, dut.rst_aon_ni, active=0)
        return cls(dut)

    async def cycle(self, life_cycle, sleep=0, **writes):
        """One cycle, with the three copies of the CPU enable and some register writes."""
        dut, held = self.dut, self.registers
        for name, value in writes.items():
            drive(dut, **{f"{name}_reg_wr_i": 1, f"{name}_wr_data_i": value})
        packed = life_cycle[2] << 8 | life_cycle[1] << 4 | life_cycle[0]
        await apply(dut, lc_cpu_en_i=packed, sleep_mode_i=sleep)

        prescaler, wakeup_on = divmod(held["wkup_ctrl"], 2)
        pause, watchdog_on = divmod(held["wdog_ctrl"], 2)
        wakeup = wakeup_on and life_cycle[1] == LC_ON and self.prescale == prescaler
        watchdog = watchdog_on and life_cycle[2] == LC_ON and not (pause and sleep)
        outputs = {name: value for name, value in held.items() if not name.endswith("ctrl")} | {
            "wkup_enable": wakeup_on,
            "wkup_prescaler": prescaler,
            "wdog_enable": watchdog_on,
            "wdog_pause": pause,
            "wkup_intr": wakeup and held["wkup_count"] == held["wkup_thold"],
            "wdog_intr": watchdog and held["wdog_count"] == held["wdog_bark_thold"],
            "wdog_reset_req": watchdog and held["wdog_count"] == held["wdog_bite_thold"],
        }
        context = f"lc_cpu_en_i={packed:#05x}, sleep_mode_i={sleep}"
        for name, value in outputs.items():
            expect(getattr(dut, f"{name}_o"), int(value), context)

        if wakeup_on and life_cycle[0] == LC_ON:
            self.prescale = 0 if wakeup else (self.prescale + 1) % 2**12
        held["wkup_count"] = (held["wkup_count"] + wakeup) % 2**32
        held["wdog_count"] = (held["wdog_count"] + watchdog) % 2**32
        held |= writes
        await tick(dut.clk_aon_i)
        drive(dut, **{f"{name}_reg_wr_i": 0 for name in writes})

    async def run(self, cycles, life_cycle, sleep=0):
        for _ in range(cycles):
            await self.cycle(life_cycle, sleep)

    async def skip_to(self, prescale):
        """Let the prescaler alone run up to this count. A tick on the way would show in wkup_count_o."""
        await self.cycle(ON)
        await Timer((prescale - self.prescale - 1) * PERIOD_NS, "ns")
        await tick(self.dut.clk_aon_i)
        self.prescale = prescale


@cocotb.test()
async def wakeup_timer_runs_with_cpu_enabled(dut):
    timers = await Timers.started(dut)
    await timers.cycle(ON, wkup_ctrl=1, wkup_thold=3)
    await timers.run(6, ON)
    await timers.run(3, OFF)
    await timers.cycle(ON, wkup_ctrl=2 << 1 | 1, wkup_count=2**32 - 1)
    await timers.run(17, ON)
    await timers.run(4, OFF)
    await timers.run(6, ON)


@cocotb.test()
async def prescaler_waits_while_disabled(dut):
    timers = await Timers.started(dut)
    await timers.run(3, ON)
    for cycles in (7, 9, 13):
        await timers.cycle(ON, wkup_ctrl=4 << 1 | 1)
        await timers.run(cycles, ON)
        await timers.cycle(ON, wkup_ctrl=4 << 1)
        await timers.run(2, ON)


@cocotb.test()
async def prescaler_spans_twelve_bits(dut):
    """The top bits lie too many cycles from reset for the contract's search."""
    timers = await Timers.started(dut)
    await timers.cycle(ON, wkup_ctrl=4095 << 1 | 1)
    await timers.skip_to(4090)
    await timers.run(2, OFF)
    await timers.cycle(ON, wkup_ctrl=4095 << 1)
    await timers.run(2, ON)
    await timers.cycle(ON, wkup_ctrl=4095 << 1 | 1)
    await timers.run(6, ON)
    # A lone top bit shows a comparison that drops it, and a count that did not restart from zero.
    await timers.cycle(ON, wkup_ctrl=2048 << 1 | 1)
    await timers.skip_to(2046)
    await timers.run(5, ON)


@cocotb.test()
async def watchdog_runs_with_cpu_enabled(dut):
    timers = await Timers.started(dut)
    for control in (0b01, 0b11, 0b10):
        await timers.cycle(ON, wdog_ctrl=control, wdog_count=0, wdog_bark_thold=3, wdog_bite_thold=6)
        await timers.run(3, ON)
        await timers.run(2, OFF)
        await timers.run(2, ON, sleep=1)
        await timers.run(5, ON)


@cocotb.test()
async def each_counter_obeys_its_own_copy(dut):
    timers = await Timers.started(dut)
    await timers.cycle(OFF, wkup_ctrl=1, wdog_ctrl=1)
    for copies in range(8):
        if copies & 0b11 != 0b01:  # this would let the prescaler run past its limit
            await timers.run(2, [LC_ON if copies >> n & 1 else LC_OFF for n in range(3)])
    await timers.cycle(OFF, wkup_ctrl=3 << 1 | 1)
    await timers.run(2, (LC_ON, LC_OFF, LC_OFF))
    await timers.run(2, (LC_OFF, LC_ON, LC_ON))
    await timers.run(6, ON)
    await timers.run(2, (0b1111, LC_ON, LC_ON))
    await timers.run(6, ON)


@cocotb.test()
async def illegal_enable_stops_both_timers(dut):
    timers = await Timers.started(dut)
    await timers.cycle((0, 0, 0), wkup_ctrl=1, wdog_ctrl=1)
    for value in sorted(set(range(16)) - {LC_ON, LC_OFF}):
        await timers.run(2, (value,) * 3)


@cocotb.test()
async def disabled_timers_keep_their_registers(dut):
    timers = await Timers.started(dut)
    for _ in range(40):
        writes = {name: random.getrandbits(width) for name, width in REGISTERS.items() if chance(0.3)}
        for control in writes.keys() & {"wkup_ctrl", "wdog_ctrl"}:
            writes[control] &= ~1
        await timers.cycle(random.choice([ON, OFF]), chance(0.5), **writes)


@cocotb.test()
async def random_inputs(dut):
    timers = await Timers.started(dut)
    for _ in range(300):
        writes = {name: random.randrange(8) % 2**width for name, width in REGISTERS.items() if chance(0.1)}
        if "wkup_ctrl" in writes:  # a limit below the prescaler's count would stop the timer for 4096 cycles
            writes["wkup_ctrl"] = min(timers.prescale + random.randint(1, 2), 4095) << 1 | chance(0.8)
        wakeup, watchdog = (random.choice([LC_ON] * 4 + [LC_OFF, random.getrandbits(4)]) for _ in range(2))
        await timers.cycle((wakeup, wakeup, watchdog), chance(0.5), **writes)
