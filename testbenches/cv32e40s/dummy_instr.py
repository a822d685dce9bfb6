"""The CV32E40S dummy instruction generator, against a count of issued instructions."""

import random
from itertools import product

import cocotb
from cocotb.triggers import First, Timer

from common import riscv
from common.signals import PERIOD_NS, Struct, drive, expect, read, reset, settle, start_clock, tick

CONTROLLER = Struct(above=9, allow_dummy_instr=1, below=148)
SECURITY = Struct(lfsr=96, reserved=12, frequency=4, other=14, enable=1, data_independent=1, restart=1)
FETCHED = Struct(instruction=32, error=1, rchk=5, integrity_error=1, integrity=1, mpu_status=2)
LONG_STALL = 4200  # cycles


class Generator:
    def __init__(self, dut):
        self.dut = dut
        self.count = 0
        self.frequency = 0
        self.lfsr = 0

    async def start(self):
        drive(self.dut, instr_issued_i=0, ctrl_fsm_i=0, xsecure_ctrl_i=0)
        start_clock(self.dut.clk)
        await reset(self.dut.clk, self.dut.rst_n, active=0)
        return self

    def reseed(self, frequency):
        self.frequency, self.lfsr = frequency, random.getrandbits(96)

    @property
    def due(self):
        return self.count > riscv.bits(self.lfsr, 29, 24) & (self.frequency << 2 | 3)

    def instruction(self):
        sources = riscv.bits(self.lfsr, 12, 8), riscv.bits(self.lfsr, 20, 16)
        choices = [encode(0, *sources) for encode in (riscv.add, riscv.mul, riscv.and_)]
        return [*choices, riscv.bltu(*sources, 0)][self.lfsr & 3]

    async def cycle(self, issued, allowed=True, enabled=True, restart=False):
        security = SECURITY.pack(lfsr=self.lfsr, frequency=self.frequency, enable=enabled, restart=restart)
        drive(self.dut, instr_issued_i=issued, xsecure_ctrl_i=security)
        drive(self.dut, ctrl_fsm_i=CONTROLLER.pack(allow_dummy_instr=allowed))
        await settle()
        inserting = self.due and allowed and enabled
        context = f"{self.count} instructions counted, LFSR {self.lfsr & riscv.MASK:#x}"
        expect(self.dut.dummy_insert_o, int(inserting), context)
        if inserting:
            seen, wanted = FETCHED.unpack(read(self.dut.dummy_instr_o)), self.instruction()
            assert seen["instruction"] == wanted, f"dummy is {seen['instruction']:#x}, expected {wanted:#x}"
            assert not (seen["error"] or seen["integrity_error"] or seen["mpu_status"]), (
                f"faulty dummy: {seen}"
            )
        self.count = 0 if restart or not allowed or (inserting and issued) else self.count + issued
        if inserting and issued:
            self.reseed(self.frequency)
        await tick(self.dut.clk)

    async def issue_until_due(self):
        while not self.due:
            await self.cycle(issued=random.random() < 0.8)


@cocotb.test()
async def request_holds_until_the_dummy_issues(dut):
    generator = await Generator(dut).start()
    for frequency, stall in ((0, 1), (0, 2), (1, 3), (3, 7), (15, 2), (0, 140), (0, 1)):
        generator.reseed(frequency)
        await generator.issue_until_due()
        for _ in range(stall):
            await generator.cycle(issued=False)
        await generator.cycle(issued=True)
    generator.reseed(15)
    generator.lfsr |= 63 << 24  # the longest interval, which needs the count's top bit
    await generator.issue_until_due()
    await generator.cycle(issued=False)
    await First(dut.dummy_insert_o.value_change, Timer(LONG_STALL * PERIOD_NS + 1, "ns"))
    expect(dut.dummy_insert_o, 1, "in a long stall")
    await tick(dut.clk)
    await generator.cycle(issued=True)
    await generator.issue_until_due()


@cocotb.test()
async def a_waiting_request_can_be_cancelled(dut):
    generator = await Generator(dut).start()
    for cause, issued, stall in product(({"allowed": False}, {"restart": True}), (False, True), (1, 3)):
        generator.reseed(0)
        await generator.issue_until_due()
        for _ in range(stall):
            await generator.cycle(issued=False)
        await generator.cycle(issued, **cause)
        await generator.issue_until_due()
        await generator.cycle(issued=True)
    for cause in ({"allowed": False}, {"restart": True}):
        generator.reseed(15)
        generator.lfsr |= 63 << 24
        await generator.issue_until_due()
        await generator.cycle(issued=False)
        await generator.cycle(issued=False, **cause)
        await generator.cycle(issued=True)
        await generator.cycle(issued=False, restart=True)
    generator.reseed(0)
    await generator.issue_until_due()
    for enabled in (True, True, False, False):
        await generator.cycle(issued=False, enabled=enabled)


@cocotb.test()
async def dummies_follow_the_random_interval(dut):
    generator = await Generator(dut).start()
    for frequency in (0, 1, 3, 7, 15, *[0] * 20):
        generator.reseed(frequency)
        if frequency == 15:
            generator.lfsr |= 63 << 24
        await generator.issue_until_due()
        await generator.cycle(issued=True)


@cocotb.test()
async def controller_and_restart_clear_the_count(dut):
    generator = await Generator(dut).start()
    for cause in ({"allowed": False}, {"restart": True}):
        for issued in (False, True):
            for lead in range(1, 5):
                generator.reseed(0)
                generator.lfsr |= 3 << 24  # due after four instructions
                for _ in range(lead):
                    await generator.cycle(issued=True)
                await generator.cycle(issued, **cause)
                await generator.issue_until_due()
                await generator.cycle(issued=True)


@cocotb.test()
async def disabled_generator_inserts_nothing(dut):
    generator = await Generator(dut).start()
    await generator.issue_until_due()
    for _ in range(70):
        await generator.cycle(issued=True, enabled=False)
