"""The byte-wide register bus of basil's cores."""

from common.signals import drive, read, start_clock, tick

SOFT_RESET = 0


class Bus:
    """Each access starts and ends at a falling edge of the bus clock."""

    def __init__(self, dut, period_ns):
        self.dut = dut
        drive(dut, BUS_RST=1, BUS_RD=0, BUS_WR=0, BUS_ADD=0, BUS_DATA_IN=0)
        start_clock(dut.BUS_CLK, period_ns)

    async def idle(self, cycles=1):
        await tick(self.dut.BUS_CLK, cycles)

    async def reset(self, cycles):
        self.dut.BUS_RST.value = 1
        await self.idle(cycles)
        self.dut.BUS_RST.value = 0

    async def write(self, address, value=0):
        drive(self.dut, BUS_WR=1, BUS_ADD=address, BUS_DATA_IN=value)
        await self.idle()
        self.dut.BUS_WR.value = 0

    async def read(self, address):
        drive(self.dut, BUS_RD=1, BUS_ADD=address)
        await self.idle()
        self.dut.BUS_RD.value = 0
        return read(self.dut.BUS_DATA_OUT)
