"""prim_ram_1p_scr: whatever it does inside, it must behave as a memory."""

import random

import cocotb

from common.signals import expect, read, tick
from opentitan.bench import apply, chance, start

WORDS = 16  # the tests use this many, at random addresses
ALL_LANES = -1


class Ram:
    """Each access takes one cycle, and checks the response to the access before it."""

    def __init__(self, dut):
        self.dut = dut
        self.addresses = random.sample(range(int(dut.Depth.value)), k=WORDS)
        self.width = len(dut.wdata_i)
        self.lane_width = int(dut.DataBitsPerMask.value)
        self.words = {}
        self.due = None

    @classmethod
    async def filled(cls, dut):
        secrets = {"key_i": random.getrandbits(128), "nonce_i": random.getrandbits(64)}
        idle = dict.fromkeys(("req_i", "write_i", "addr_i", "wdata_i", "wmask_i", "intg_error_i", "cfg_i"), 0)
        await start(dut, key_valid_i=1, **secrets, **idle)
        ram = cls(dut)
        for address in range(WORDS):
            await ram.write(address)
        await ram.idle()
        return ram

    async def cycle(self, req_i=1, key_valid_i=1, intg_error_i=0, **inputs):
        dut = self.dut
        await apply(dut, req_i=req_i, key_valid_i=key_valid_i, intg_error_i=intg_error_i, **inputs)
        expect(dut.gnt_o, req_i & key_valid_i)
        expect(dut.rvalid_o, int(self.due is not None))
        if self.due is None:
            expect(dut.rdata_o, 0, "no read is being answered")
        else:
            expect(dut.rdata_o, self.words[self.due], f"read of word {self.due}")
            expect(dut.raddr_o, self.addresses[self.due])
            expect(dut.rerror_o, 0, f"read of word {self.due}")
        self.due = None
        await tick(dut.clk_i)

    async def idle(self):
        await self.cycle(req_i=0)

    async def read(self, address):
        await self.cycle(
            write_i=0, addr_i=self.addresses[address], wdata_i=random.getrandbits(self.width), wmask_i=0
        )
        self.due = address

    async def write(self, address, enables=ALL_LANES):
        """`enables` gives the mask's low four lanes, and any others are chosen at random."""
        enables |= random.getrandbits(self.width // self.lane_width) << 4
        mask = sum((enables >> bit // self.lane_width & 1) << bit for bit in range(self.width))
        data = random.getrandbits(self.width)
        await self.cycle(write_i=1, addr_i=self.addresses[address], wdata_i=data, wmask_i=mask)
        self.words[address] = self.words.get(address, 0) & ~mask | data & mask


@cocotb.test()
async def read_right_after_partial_write(dut):
    ram = await Ram.filled(dut)
    for enables in range(15):
        await ram.write(enables, enables)
        await ram.read(enables)
    await ram.idle()


@cocotb.test()
async def partial_write_held_back_by_reads(dut):
    ram = await Ram.filled(dut)
    for enables in range(1, 15):
        await ram.write(enables, enables)
        for _ in range(1 + enables % 2):
            await ram.read(0)
        await ram.read(enables)
        await ram.read(enables)
    await ram.write(2, 0b0110)
    for _ in range(70):
        await ram.read(random.choice([2, 3]))
    # Partial writes that pile up on a few words, with no idle cycle to flush them.
    for _ in range(100):
        if chance(0.5):
            await ram.write(random.randrange(2), random.randrange(16))
        else:
            await ram.read(random.randrange(2))
    await ram.idle()


@cocotb.test()
async def random_traffic(dut):
    ram = await Ram.filled(dut)
    for address in range(WORDS):
        await ram.read(address)
    for _ in range(30):
        address = random.randrange(4)
        enables = random.choice([ALL_LANES, random.randrange(16)])
        await ram.write(address, enables)
        if enables != ALL_LANES:
            await ram.read(address ^ 1)
            await ram.idle()
        for _ in range(random.randrange(3)):
            await ram.read(random.choice([address, random.randrange(WORDS)]))
    await ram.idle()


@cocotb.test()
async def refused_accesses_do_nothing(dut):
    ram = await Ram.filled(dut)
    for refusal in ({"key_valid_i": 0}, {"intg_error_i": 1}):
        await ram.cycle(write_i=0, addr_i=ram.addresses[3], **refusal)
        await ram.cycle(write_i=1, addr_i=ram.addresses[3], wdata_i=ram.words[3] ^ 1, wmask_i=0xFF, **refusal)
        await ram.idle()
        await ram.write(4)
        await ram.read(3)
        await ram.idle()
    await ram.read(3)
    await apply(dut, rst_ni=0)
    expect(dut.rvalid_o, 0, "a reset drops the response at once")


@cocotb.test()
async def another_key_reads_other_data(dut):
    ram = await Ram.filled(dut)
    await apply(dut, key_i=random.getrandbits(128), req_i=1, write_i=0, addr_i=ram.addresses[5])
    await tick(dut.clk_i)
    assert read(dut.rdata_o) != ram.words[5], "a word can be read with the wrong key"
