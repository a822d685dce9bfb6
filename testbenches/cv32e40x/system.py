"""A CV32E40X core on a memory. A program tells what it saw by storing words to one address."""

import random
from collections import deque

from common import riscv as rv
from common.memory import Memory
from common.signals import drive, read, reset, settle, start_clock, tick

TRAP, HALT, DEBUG_EXCEPTION, DATA, REPORT, FINISH, BOOT = 0x100, 0x200, 0x400, 0x600, 0x7F0, 0x7F4, 0x1000
ACKNOWLEDGE = 0x7F8  # a store here withdraws the interrupt request
INTERRUPT = 11  # its number
SCRATCH = 31  # the register that the trap handler uses
ILLEGAL_INSTRUCTION = 2
JVT = 0x017
CLIC_STATUS = 0x38FF_0000  # the fields that a CLIC adds to mcause: MPP, MPIE and MPIL
END = [rv.sw(0, 0, FINISH), rv.jal(0, 0)]


def report(register):
    return rv.sw(register, 0, REPORT)


def report_csr(csr):
    return [rv.csrr(SCRATCH, csr), report(SCRATCH)]


def padded(compressed):
    """A 16-bit instruction and a c.nop, so that every instruction fills a word."""
    return 1 << 16 | compressed


# Reports mcause and mepc, and resumes at the next word.
TRAP_HANDLER = [
    *report_csr(rv.Csr.MCAUSE),
    *report_csr(rv.Csr.MEPC),
    rv.addi(SCRATCH, SCRATCH, 4),
    rv.csrw(rv.Csr.MEPC, SCRATCH),
    rv.MRET,
]


class Program:
    """Instructions from the boot address, and the reports that they must lead to."""

    def __init__(self):
        self.words = []
        self.expected = []
        self.faulty = set()  # addresses whose fetch gets a bus error
        self.unfetched = set()  # addresses that nothing may lead the core to fetch
        self.offers = {}  # instruction: the operands that the coprocessor must be offered with it
        self.memory = Memory()
        self.memory.load(TRAP, TRAP_HANDLER)

    @property
    def here(self):
        return BOOT + 4 * len(self.words)

    def add(self, *words):
        self.words += words

    def expect(self, value, what, *, is_cause=False):
        self.expected.append((value & rv.MASK, what, is_cause))

    def check(self, register, value, what):
        self.add(report(register))
        self.expect(value, what)

    def add_illegal(self, word, name):
        self.add_trapping(word, ILLEGAL_INSTRUCTION, name)

    def add_trapping(self, word, cause, name):
        self.expect(cause, f"mcause of {name}, which must trap", is_cause=True)
        self.expect(self.here, f"mepc of {name}")
        self.add(word)


class Bus:
    """The memory's side of one OBI bus."""

    def __init__(self, grant, valid, payload, readiness):
        self.grant, self.valid, self.payload, self.readiness = grant, valid, payload, readiness
        self.responses = deque()
        self.delay = 0  # cycles without a response
        self.granting = grant.value = valid.value = 0
        for port in payload:
            port.value = 0

    def begin_cycle(self):
        self.granting = self.grant.value = random.random() < self.readiness
        self.delay = max(0, self.delay - 1)
        due = bool(self.responses) and not self.delay
        responding = self.valid.value = due and random.random() < self.readiness
        if responding:
            for port, value in zip(self.payload, self.responses.popleft(), strict=True):
                port.value = value


class System:
    def __init__(self, dut):
        self.dut = dut
        start_clock(dut.clk)

    async def run(
        self,
        program,
        *,
        fetch_readiness=1.0,
        data_readiness=1.0,
        latency=0,
        halted=False,
        halts=(),
        interrupts=(),
        wakes=False,
        vectored=False,
    ):
        """Run to the end, comparing each report, and return the cycle of each.

        An access to DATA takes `latency` cycles. `halted` starts in debug mode; `halts` and `interrupts`
        are cycles. `wakes` interrupts the core whenever it sleeps. `vectored` is for a core with a CLIC.
        """
        dut, memory, expected = self.dut, program.memory, deque(program.expected)
        memory.load(BOOT, program.words + END)
        fetch = Bus(dut.fetch_grant, dut.fetch_valid, (dut.fetch_word, dut.fetch_error), fetch_readiness)
        data = Bus(dut.data_grant, dut.data_valid, (dut.data_word,), data_readiness)
        drive(dut, boot_address=BOOT, trap_address=TRAP, halt_address=HALT)
        drive(dut, debug_exception_address=DEBUG_EXCEPTION, halt_request=halted)
        drive(dut, interrupt_request=0, interrupt_is_vectored=vectored)
        await reset(dut.clk, dut.rst_n, active=0)
        limit = 300 + 4 * latency + 20 * (len(program.words) + len(expected))
        cycles, offered = [], set()
        for now in range(limit):
            if now in halts:
                dut.halt_request.value = 1
            if now in interrupts or (wakes and read(dut.sleeping)):
                dut.interrupt_request.value = 1
            fetch.begin_cycle()
            data.begin_cycle()
            await settle()
            if program.offers and read(dut.offer_valid):
                offered.add(self.check_offer(program))
            if fetch.granting and read(dut.fetch_request):
                address = read(dut.fetch_address)
                assert address not in program.unfetched, f"no instruction that executes leads to {address:#x}"
                fetch.responses.append((memory.read(address), address in program.faulty))
                if address == HALT:
                    dut.halt_request.value = 0
            if data.granting and read(dut.data_request):
                address = read(dut.data_address)
                assert address in (DATA, REPORT, FINISH, ACKNOWLEDGE), f"no instruction accesses {address:#x}"
                data.responses.append((memory.read(address),))
                if address == DATA:
                    data.delay = latency
                if address == ACKNOWLEDGE:
                    dut.interrupt_request.value = 0
                if address == FINISH:
                    assert not expected, f"the program ended without reporting {expected[0][1]}"
                    assert offered >= program.offers.keys(), "the coprocessor was not offered an instruction"
                    return cycles
                if address == REPORT:
                    seen = read(dut.data_written)
                    assert expected, f"the program reported {seen:#x} after its last expected report"
                    wanted, what, is_cause = expected.popleft()
                    if is_cause and read(dut.SMCLIC):
                        seen &= ~CLIC_STATUS
                    assert seen == wanted, f"{what}: got {seen:#x}, expected {wanted:#x}"
                    cycles.append(now)
                elif read(dut.data_write):
                    memory.write(address, read(dut.data_written), read(dut.data_enables))
            await tick(dut.clk)
        waiting_for = expected[0][1] if expected else "the program's end"
        raise AssertionError(f"still waiting for {waiting_for} after {limit} cycles")

    def check_offer(self, program):
        word, seen = read(self.dut.offer_word), (read(self.dut.offer_first), read(self.dut.offer_second))
        wanted = program.offers.get(word, seen)
        assert seen == wanted, f"the coprocessor is offered {word:#x} with {seen}, expected {wanted}"
        return word
