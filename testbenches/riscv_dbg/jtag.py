"""The JTAG debug transport, between a debugger and a debug module that can hold its responses back."""

import random
from collections import deque

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge, RisingEdge, Timer

IDCODE, DTMCS, DMI, BYPASS = 0x01, 0x10, 0x11, 0x1F
NOP, READ, WRITE = range(3)
OK, BUSY = 0, 3
ID = 0x00000001  # the default of IdcodeValue
DMIRESET, DMIHARDRESET = 1 << 16, 1 << 17


class Link:
    def __init__(self, dut):
        self.dut = dut
        self.registers = [random.getrandbits(32) for _ in range(128)]
        self.requests = []
        self.holding = False
        self.instruction = IDCODE

    @classmethod
    async def start(cls, dut):
        link = cls(dut)
        for pin in ("testmode_i", "tck_i", "td_i", "dmi_req_ready_i", "dmi_resp_valid_i", "dmi_resp_i"):
            dut[pin].value = 0
        dut.tms_i.value = 1
        Clock(dut.clk_i, random.choice((14, 22, 34)), unit="ns").start()
        for level in (1, 0, 1):
            dut.rst_ni.value = dut.trst_ni.value = level
            await Timer(101, "ns")
        cocotb.start_soon(link.debug_module())
        await link.walk(1, 1, 1, 1, 1, 0)
        return link

    async def debug_module(self):
        dut, responses = self.dut, deque()
        while True:
            await FallingEdge(dut.clk_i)
            ready, valid = random.random() < 0.8, bool(responses) and not self.holding
            dut.dmi_req_ready_i.value, dut.dmi_resp_valid_i.value = ready, valid
            dut.dmi_resp_i.value = (responses[0] if valid else random.getrandbits(32)) << 2
            await RisingEdge(dut.clk_i)
            if valid and dut.dmi_resp_ready_o.value:
                responses.popleft()
            if ready and dut.dmi_req_valid_o.value:
                request = int(dut.dmi_req_o.value)
                address, op, data = request >> 34, request >> 32 & 3, request % 2**32
                self.requests.append((op, address))
                if op == WRITE:
                    self.registers[address] = data
                responses.append(self.registers[address] if op == READ else random.getrandbits(32))

    async def tick(self, tms, tdi=0):
        self.dut.tck_i.value, self.dut.tms_i.value, self.dut.td_i.value = 0, tms, tdi
        await Timer(10, "ns")
        tdo = int(self.dut.td_o.value)
        self.dut.tck_i.value = 1
        await Timer(10, "ns")
        return tdo

    async def walk(self, *path):
        for tms in path:
            await self.tick(tms)

    async def idle(self, cycles=40):
        await self.walk(*[0] * cycles)

    async def shift(self, value, width, pauses=()):
        """From a Select state to Run-Test/Idle."""
        await self.walk(0, 0)
        seen = 0
        for bit in range(width):
            last = bit == width - 1
            seen |= await self.tick(last or bit in pauses, value >> bit & 1) << bit
            if bit in pauses and not last:
                await self.walk(0, 0, 1, 0)
        await self.walk(1, 0)
        return seen

    async def scan(self, instruction, value, width, pauses=()):
        if instruction != self.instruction:
            await self.walk(1, 1)
            await self.shift(instruction, 5)
            self.instruction = instruction
        await self.walk(1)
        return await self.shift(value, width, pauses)

    async def dmi(self, op=NOP, address=0, data=0):
        """The status and the data of the operation before."""
        seen = await self.scan(DMI, address << 34 | data << 2 | op, 41)
        return seen & 3, seen >> 2 & 0xFFFFFFFF

    async def dtmcs(self, value=0, pauses=()):
        """The `dmistat` that was captured."""
        seen = await self.scan(DTMCS, value, 32, pauses)
        assert seen & ~0xC00 == 0x1071, f"dtmcs reads {seen:#x}"
        return seen >> 10 & 3

    async def expect(self, status, when):
        seen, _ = await self.dmi()
        assert seen == status, f"the status is {seen} {when}, expected {status}"

    async def overrun(self, first, second):
        """Scans in an operation while the one before is unanswered."""
        self.requests.clear()
        self.holding = True
        await self.dmi(first, address := random.randrange(128), random.getrandbits(32))
        await self.idle(random.choice((0, 3, 40, 300)))
        await self.dmi(second, address ^ 1, random.getrandbits(32))
        await self.idle()
        self.holding = False
        await self.idle()
        assert self.requests == [(first, address)], f"the debug module got (op, address) {self.requests}"

    async def round_trip(self):
        address, data = random.randrange(128), random.getrandbits(32)
        other = self.registers[address ^ 1]
        self.requests.clear()
        steps = [(WRITE, address, None), (READ, address ^ 1, None), (READ, address, other), (NOP, 0, data)]
        for op, target, expected in steps:
            status, seen = await self.dmi(op, target, data)
            assert status == OK, f"the status is {status} although every response was in time"
            assert expected in (None, seen), f"read {seen:#x}, expected {expected:#x}"
            await self.idle()
        assert self.requests == [step[:2] for step in steps[:3]], f"the debug module got {self.requests}"


@cocotb.test()
async def reads_and_writes_arrive(dut):
    link = await Link.start(dut)
    assert await link.scan(IDCODE, 0, 32) == ID, "the ID code is wrong"
    assert await link.dtmcs() == OK, "an error is set after reset"
    for _ in range(4):
        await link.round_trip()


@cocotb.test()
async def overrun_read_is_busy_until_dmireset(dut):
    link = await Link.start(dut)
    for second in (READ, WRITE, NOP):
        await link.overrun(READ, second)
        await link.expect(BUSY, "after an overrun")
        await link.dmi(WRITE, 5, 5)
        await link.scan(BYPASS, 2**32 - 1, 32)
        await link.scan(IDCODE, 2**32 - 1, 32)
        await link.expect(BUSY, "after scans of other registers")
        assert len(link.requests) == 1, "an operation was sent while the error was set"
        await link.dtmcs(random.getrandbits(32) & ~DMIHARDRESET | DMIRESET, random.sample(range(32), 3))
        await link.round_trip()


@cocotb.test()
async def slow_write_is_no_error(dut):
    link = await Link.start(dut)
    link.holding = True
    await link.dmi(WRITE, 9, random.getrandbits(32))
    await link.idle(300)
    link.holding = False
    await link.idle()
    await link.round_trip()


@cocotb.test()
async def overrun_write_is_busy_until_dmireset(dut):
    link = await Link.start(dut)
    for second in (READ, WRITE, NOP) * 2:
        await link.overrun(WRITE, second)
        await link.expect(BUSY, "after an overrun write")
        await link.dtmcs(DMIRESET)
        await link.round_trip()


@cocotb.test()
async def other_dtmcs_bits_leave_the_error(dut):
    link = await Link.start(dut)
    await link.overrun(READ, READ)
    for value in (1, 0x1C71, 0xFFFCFFFF, random.getrandbits(16)):
        for pauses in ((), range(32)):
            assert await link.dtmcs(value, pauses) == BUSY, "dmistat lost the error"
            await link.expect(BUSY, f"after writing {value:#x} to dtmcs")


@cocotb.test()
async def dmireset_acts_once(dut):
    link = await Link.start(dut)
    for _ in range(2):
        await link.overrun(READ, NOP)
        assert await link.dtmcs(DMIRESET) == BUSY, "dmistat does not show the error"
        await link.round_trip()
