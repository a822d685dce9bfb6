"""CVA6's functional unit for a CORE-V-XIF coprocessor, in a 32-bit or a 64-bit core."""

import random

import cocotb

from common.signals import Struct, drive, expect, read, reset, settle, start_clock, tick
from cva6.structs import CVXIF_REQUEST, CVXIF_RESPONSE, EXCEPTION, FU_DATA, ILLEGAL_INSTRUCTION


def random_fields(**widths):
    """Often all zeros or all ones, which a fix may have taken to mean that nothing is held."""
    return {
        name: random.choice([0, 2**width - 1, *[random.getrandbits(width)] * 6])
        for name, width in widths.items()
    }


def widened(layout, xlen, *fields):
    return Struct(**layout.widths | dict.fromkeys(fields, xlen))


class Bench:
    """Plays the issue stage and the coprocessor, and holds the write-backs that are owed, by id."""

    def __init__(self, dut):
        self.dut = dut
        self.xlen = xlen = len(dut.x_result_o)
        self.fu_data = widened(FU_DATA, xlen, "a", "b", "imm")
        self.request = widened(CVXIF_REQUEST, xlen, "a", "b")
        self.response = widened(CVXIF_RESPONSE, xlen, "data")
        self.exception = widened(EXCEPTION, xlen, "cause", "tval")
        start_clock(dut.clk_i)

    async def reset(self):
        drive(self.dut, x_valid_i=0, cvxif_resp_i=0, fu_data_i=0, x_off_instr_i=0)
        await reset(self.dut.clk_i, self.dut.rst_ni, active=0)
        self.owed, self.results = {}, []
        self.since_result = 0
        self.since_backlog = 2  # cycles since two write-backs last competed for the port

    def free_id(self):
        return random.choice([each for each in range(8) if each not in self.owed])

    def offer_result(self):
        result = random_fields(data=self.xlen, rd=5, we=1, exc=1, exccode=6) | {"id": self.free_id()}
        self.results.append(result)
        self.owed[result["id"]] = (
            {"exception": 1, "cause": result["exccode"], "tval": 0} if result["exc"] else {"exception": 0}
        ) | {"data": result["data"], "we": result["we"]}

    async def cycle(self, *, result=False, issue=0, ready=1, accept=0):
        dut = self.dut
        backlog = bool(self.owed) or (result and issue and ready and not accept)
        self.since_backlog = 0 if backlog else self.since_backlog + 1
        self.since_result = 0 if result else self.since_result + 1
        if result:
            self.offer_result()
        operands = random_fields(fu=4, op=8, a=self.xlen, b=self.xlen, imm=self.xlen)
        instr = random_fields(word=32)["word"]
        # A coprocessor may answer an instruction in the cycle in which it accepts it.
        answered = result and issue and ready and accept and random.random() < 0.3
        trans_id = self.results[-1]["id"] if answered else self.free_id() if issue else random.randrange(8)
        if issue and ready and not accept:
            self.owed[trans_id] = {"exception": 1, "cause": ILLEGAL_INSTRUCTION, "tval": instr, "we": 0}
            self.owed[trans_id] |= {} if backlog else {"data": 0}
        noise = random_fields(id=3, data=self.xlen, rd=5, we=1, exc=1, exccode=6)
        offered = self.results[0] | {"result_valid": 1} if self.results else noise
        offered |= random_fields(compressed=34, writeback=1, other_flags=4, memory=107)
        drive(
            dut,
            x_valid_i=issue,
            x_off_instr_i=instr,
            fu_data_i=self.fu_data.pack(trans_id=trans_id, **operands),
        )
        dut.cvxif_resp_i.value = self.response.pack(issue_ready=ready, accept=accept, **offered)
        await settle()
        request = self.request.unpack(read(dut.cvxif_req_o))
        wanted = {"issue_valid": issue, "commit_valid": issue, "compressed": 0, "memory": 0}
        if issue:
            wanted |= {"instr": instr, "id": trans_id, "a": operands["a"], "b": operands["b"]}
            wanted |= {"operands_valid": 3, "commit_id": trans_id, "kill": 0, "mode": 0}
        self.compare("the request to the coprocessor", request, wanted)
        if self.results and request["result_ready"]:
            self.results.pop(0)
        self.check_write_back()
        assert backlog or not self.owed, f"no write-back in the same cycle for {self.owed}"
        assert self.since_result < 3 or not self.owed, f"no write-back for {self.owed} within three cycles"
        # A fix may hold off the issue stage while it catches up, and for one cycle more.
        if self.since_backlog > 1 or not ready:
            expect(dut.x_ready_o, ready, "it follows the coprocessor's ready")
        await tick(dut.clk_i)

    def check_write_back(self):
        dut = self.dut
        if not read(dut.x_valid_o):
            return
        trans_id, exception = read(dut.x_trans_id_o), self.exception.unpack(read(dut.x_exception_o))
        assert trans_id in self.owed, f"a write-back for id {trans_id}, but {list(self.owed)} are outstanding"
        seen = exception | {
            "exception": exception["valid"],
            "data": read(dut.x_result_o),
            "we": read(dut.x_we_o),
        }
        self.compare(f"the write-back for id {trans_id}", seen, self.owed.pop(trans_id))

    @staticmethod
    def compare(what, seen, wanted):
        for name, value in wanted.items():
            assert seen[name] == value, f"{what}: {name} is {seen[name]:#x}, expected {value:#x}"

    async def drain(self, until_paid=False):
        for _ in range(3):
            if until_paid and not self.owed:
                break
            await self.cycle(ready=random.getrandbits(1), accept=random.getrandbits(1))
        assert not self.results, "the coprocessor's result is never taken"


@cocotb.test()
async def result_and_rejection_are_both_written_back(dut):
    bench = Bench(dut)
    await bench.reset()
    for _ in range(64):
        await bench.cycle(result=True, issue=1)
        await bench.drain(until_paid=random.getrandbits(1))


@cocotb.test()
async def rejection_survives_a_run_of_results(dut):
    bench = Bench(dut)
    await bench.reset()
    for length in [1, 2, 3, 5] * 6 + [9, 17, 70, 270]:
        await bench.cycle(result=True, issue=1)
        for _ in range(length):
            await bench.cycle(result=True, issue=random.getrandbits(1), accept=1)
        await bench.drain()


@cocotb.test()
async def accepted_instructions_hold_back_no_write_back(dut):
    bench = Bench(dut)
    await bench.reset()
    for ready, accept in [(1, 1), (0, 0), (0, 1)] * 6:
        await bench.cycle(result=True, issue=1)
        for _ in range(3):
            await bench.cycle(issue=1, ready=ready, accept=accept)


@cocotb.test()
async def random_traffic_loses_nothing(dut):
    bench = Bench(dut)
    await bench.reset()
    for results in [0.2, 0.5, 0.9] * 5:
        for _ in range(30):
            issue, ready = (int(random.random() < 0.7) for _ in range(2))
            accept = 1 if bench.owed and issue and ready else random.getrandbits(1)
            await bench.cycle(result=random.random() < results, issue=issue, ready=ready, accept=accept)
        await bench.drain()
        for _ in range(4):
            await bench.cycle()


@cocotb.test()
async def lone_events_are_written_back_at_once(dut):
    bench = Bench(dut)
    await bench.reset()
    for _ in range(200):
        issue, ready, accept = (random.getrandbits(1) for _ in range(3))
        rejected = issue and ready and not accept
        await bench.cycle(
            result=not rejected and random.getrandbits(1), issue=issue, ready=ready, accept=accept
        )


@cocotb.test()
async def reset_drops_what_is_waiting(dut):
    bench = Bench(dut)
    for waited in range(4):
        await bench.reset()
        await bench.cycle(result=True, issue=1)
        for _ in range(waited):
            await bench.cycle(result=True)
        # Results keep the port busy, so that only the reset can get rid of a waiting write-back.
        drive(dut, x_valid_i=waited % 2, rst_ni=0)
        dut.cvxif_resp_i.value = bench.response.pack(result_valid=1, issue_ready=1)
        await tick(dut.clk_i)
        drive(dut, x_valid_i=0, cvxif_resp_i=0, rst_ni=1)
        for _ in range(3):
            await settle()
            expect(dut.x_valid_o, 0, "after reset")
            await tick(dut.clk_i)
