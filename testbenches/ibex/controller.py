"""ibex_controller inside a model of the pipeline: where it sends the core, and the cause that it saves."""

import random
from itertools import product

import cocotb
from cocotb.triggers import FallingEdge

from common.signals import drive, expect, read, reset, settle, start_clock

USER, MACHINE = 0, 3
PC_SOURCES = {0: "boot", 1: "jump", 3: "mret", 4: "dret"}
HANDLERS = ("trap", "interrupt", "debug", "debug trap")
DEBUG_CAUSES = {1: "ebreak", 2: "trigger", 3: "halt request", 4: "step"}
DECODED = {name: f"{name}_insn_i" for name in ("illegal", "ecall", "mret", "dret", "wfi", "ebrk")}
DECODED |= {"jump": "jump_set_i", "flush": "csr_pipe_flush_i", "fetch error": "instr_fetch_err_i"}
# Each interrupt's cause, and its bit in irqs_i.
IRQ_LINES = {3: 17, 7: 16, 11: 15} | {16 + fast: fast for fast in range(15)}
_QUIET = """
    instr_valid_i instr_i instr_compressed_i instr_is_compressed_i instr_bp_taken_i instr_fetch_err_plus2_i
    pc_id_i lsu_addr_last_i load_err_i store_err_i mem_resp_intg_err_i branch_set_i branch_not_set_i
    csr_mstatus_mie_i irq_pending_i irqs_i irq_nm_ext_i debug_req_i debug_single_step_i debug_ebreakm_i
    debug_ebreaku_i trigger_match_i stall_id_i stall_wb_i
"""

# What each instruction does on its own in machine mode, and then in user mode, when EBREAK traps.
EFFECTS = {
    "plain": ([], []),
    "slow": ([], []),
    "flush": ([], []),
    "jump": (["jump"], ["jump"]),
    "fetch error": (["trap 1"], ["trap 1"]),
    "illegal": (["trap 2"], ["trap 2"]),
    "ebrk": (["trap 3"], ["trap 3"]),
    "ecall": (["trap 11"], ["trap 8"]),
}
NOT_EBREAK = [kind for kind in EFFECTS if kind != "ebrk"]
# (privilege, dcsr.ebreakm, dcsr.ebreaku)
EBREAK_TRAPS = ((MACHINE, 0, 0), (MACHINE, 0, 1), (USER, 0, 0), (USER, 1, 0))
EBREAK_HALTS = ((MACHINE, 1, 0), (MACHINE, 1, 1), (USER, 0, 1), (USER, 1, 1))


def effects(kind, mode):
    return EFFECTS[kind][mode == USER]


class Pipeline:
    def __init__(self, dut):
        self.dut = dut
        self.redirects = []
        self.withdraw_early = False

    @classmethod
    async def start(cls, dut):
        """Boot and halt, as a debugger's settings can only change in debug mode."""
        drive(
            dut, ready_wb_i=1, priv_mode_i=MACHINE, **dict.fromkeys([*_QUIET.split(), *DECODED.values()], 0)
        )
        if hasattr(dut, "instr_exec_i"):
            drive(dut, instr_exec_i=1)
        start_clock(dut.clk_i)
        await reset(dut.clk_i, dut.rst_ni, active=0)
        pipeline = cls(dut)
        for _ in range(4):
            await pipeline.cycle()
        assert set(pipeline.redirects) == {"boot"}, f"after reset: {pipeline.redirects}"
        pipeline.redirects.clear()
        await pipeline.halt()
        return pipeline

    def describe_redirect(self):
        dut = self.dut
        source = read(dut.pc_mux_o)
        if source != 2:
            return PC_SOURCES.get(source, f"PC source {source}")
        handler = HANDLERS[read(dut.exc_pc_mux_o)]
        if not read(dut.csr_save_cause_o):
            return handler
        if not read(dut.debug_csr_save_o):
            return f"{handler} {read(dut.exc_cause_o) & 0x1F}"
        cause = read(dut.debug_cause_o)
        # dpc is the EBREAK itself, or else the next instruction to run.
        saved = (read(dut.csr_save_id_o), read(dut.csr_save_if_o))
        where = "" if saved == ((1, 0) if cause == 1 else (0, 1)) else f" saving (ID, IF) = {saved}"
        return f"{handler}: {DEBUG_CAUSES.get(cause, cause)}{where}"

    async def cycle(self):
        """One clock. Returns whether the decoder could take an instruction, and whether its own left."""
        dut = self.dut
        await settle()
        entering = read(dut.debug_csr_save_o)
        redirected, trapped = read(dut.pc_set_o), read(dut.csr_save_cause_o)
        if redirected:
            self.redirects.append(self.describe_redirect())
        assert redirected or not trapped, "a cause is saved without a jump to its handler"
        handshake = read(dut.id_in_ready_o) and not redirected, read(dut.instr_valid_clear_o)
        destination = self.redirects[-1] if redirected else ""
        halting = destination.partition(":")[0] == "debug"
        expect(dut.debug_mode_entering_o, halting, destination)
        expect(dut.perf_jump_o, destination == "jump", destination)
        if halting:
            expect(dut.flush_id_o, 1, destination)
        await dut.clk_i.rising_edge
        await settle()
        # A request that comes from a register is low for the whole of the cycle in which it drops.
        if self.withdraw_early and read(dut.debug_csr_save_o):
            drive(dut, debug_req_i=0, trigger_match_i=0)
        await FallingEdge(dut.clk_i)
        if trapped:
            drive(dut, priv_mode_i=MACHINE)
        if entering:
            drive(dut, debug_req_i=0, trigger_match_i=0)
        return handshake

    async def until(self, index, what):
        for _ in range(10):
            if (await self.cycle())[index]:
                return
        raise AssertionError(f"the controller never {what}, after {self.redirects}")

    async def execute(self, kind, **raised):
        """Run one instruction. The inputs in `raised` change as it reaches the decoder."""
        dut = self.dut
        await self.until(0, "accepts an instruction")
        decoded = {"instr_valid_i": 1} | ({DECODED[kind]: 1} if kind in DECODED else {})
        drive(dut, **decoded, **raised)
        if kind == "slow":
            drive(dut, stall_id_i=1)
            for _ in range(random.randint(1, 3)):
                await self.cycle()
            drive(dut, stall_id_i=0)
        await self.until(1, f"finishes {kind}")
        drive(dut, **dict.fromkeys(decoded, 0))

    async def check(self, wanted, context):
        for _ in range(10):
            await self.cycle()
            if len(self.redirects) >= len(wanted):
                break
        await self.cycle()
        assert self.redirects == wanted, f"{context}: saw {self.redirects}, expected {wanted}"
        self.redirects = []
        if wanted:
            expect(self.dut.debug_mode_o, wanted[-1].startswith("debug"), context)

    async def halt(self):
        drive(self.dut, debug_req_i=1)
        await self.check(["debug: halt request"], "a halt request with an empty pipeline")

    async def resume(self, mode=MACHINE, ebreakm=0, ebreaku=0, step=0):
        drive(self.dut, debug_ebreakm_i=ebreakm, debug_ebreaku_i=ebreaku, debug_single_step_i=step)
        await self.execute("dret")
        drive(self.dut, priv_mode_i=mode)
        await self.check(["dret"], "resuming")


async def check_halt_requests(pipeline):
    for kind, step in product(NOT_EBREAK, (0, 1)):
        mode = random.choice((USER, MACHINE))
        await pipeline.resume(mode, random.getrandbits(1), random.getrandbits(1), step)
        await pipeline.execute(kind, debug_req_i=1)
        await pipeline.check([*effects(kind, mode), "debug: halt request"], f"halting {kind}, step = {step}")
    await pipeline.resume()
    await pipeline.execute("wfi")
    for _ in range(4):
        await pipeline.cycle()
    expect(pipeline.dut.ctrl_busy_o, 0, "asleep")
    await pipeline.halt()


async def check_triggers(pipeline):
    for kind, request, step in product(("plain", "slow"), (0, 1), (0, 1)):
        await pipeline.resume(step=step)
        await pipeline.execute(kind, trigger_match_i=1, debug_req_i=request)
        await pipeline.check(
            ["debug: trigger"], f"a trigger, with halt request = {request} and step = {step}"
        )


async def check_steps(pipeline):
    for kind, mode in product(NOT_EBREAK, (USER, MACHINE)):
        await pipeline.resume(mode, random.getrandbits(1), random.getrandbits(1), step=1)
        await pipeline.execute(kind)
        await pipeline.check([*effects(kind, mode), "debug: step"], f"stepping {kind}")


@cocotb.test()
async def withdrawn_halt_request_is_still_the_cause(dut):
    pipeline = await Pipeline.start(dut)
    pipeline.withdraw_early = True
    await check_halt_requests(pipeline)


@cocotb.test()
async def withdrawn_trigger_is_still_the_cause(dut):
    pipeline = await Pipeline.start(dut)
    pipeline.withdraw_early = True
    await check_triggers(pipeline)


@cocotb.test()
async def each_entry_saves_its_own_cause(dut):
    pipeline = await Pipeline.start(dut)
    for check in (check_triggers, check_steps, check_halt_requests):
        await check(pipeline)
    # A request that comes and goes during a stall halts nothing, and so causes nothing.
    await pipeline.resume(step=1)
    await pipeline.until(0, "accepts an instruction")
    drive(dut, instr_valid_i=1, stall_id_i=1, debug_req_i=1)
    await pipeline.cycle()
    drive(dut, debug_req_i=0)
    await pipeline.cycle()
    drive(dut, stall_id_i=0)
    await pipeline.cycle()
    drive(dut, instr_valid_i=0)
    await pipeline.check(["debug: step"], "a step, well after a halt request was dropped")


@cocotb.test()
async def stepping_a_trapping_ebreak_is_a_step(dut):
    pipeline = await Pipeline.start(dut)
    for setting in EBREAK_TRAPS:
        await pipeline.resume(*setting, step=1)
        await pipeline.execute("ebrk")
        await pipeline.check(["trap 3", "debug: step"], f"(privilege, ebreakm, ebreaku) = {setting}")


async def check_requests_at_trapping_ebreaks(pipeline):
    for setting, step in product(EBREAK_TRAPS, (0, 1)):
        await pipeline.resume(*setting, step)
        await pipeline.execute("ebrk", debug_req_i=1)
        await pipeline.check(["trap 3", "debug: halt request"], f"(privilege, ebreakm, ebreaku) = {setting}")


@cocotb.test()
async def halting_at_a_trapping_ebreak_is_a_halt_request(dut):
    await check_requests_at_trapping_ebreaks(await Pipeline.start(dut))


@cocotb.test()
async def withdrawn_request_at_a_trapping_ebreak_is_still_the_cause(dut):
    pipeline = await Pipeline.start(dut)
    pipeline.withdraw_early = True
    await check_requests_at_trapping_ebreaks(pipeline)


@cocotb.test()
async def halting_ebreak_outranks_requests_and_steps(dut):
    pipeline = await Pipeline.start(dut)
    for setting, request, step in product(EBREAK_HALTS, (0, 1), (0, 1)):
        await pipeline.resume(*setting, step)
        await pipeline.execute("ebrk", debug_req_i=request)
        await pipeline.check(["debug: ebreak"], f"{setting}, halt request = {request}, step = {step}")
    await pipeline.execute("ebrk")
    await pipeline.check(["debug"], "EBREAK in debug mode saves nothing")
    await pipeline.execute("illegal")
    await pipeline.check(["debug trap 2"], "an exception in debug mode")


@cocotb.test()
async def trigger_outranks_an_ebreak(dut):
    pipeline = await Pipeline.start(dut)
    for setting in (*EBREAK_TRAPS, *EBREAK_HALTS):
        await pipeline.resume(*setting, step=1)
        await pipeline.execute("ebrk", trigger_match_i=1)
        for _ in range(4):
            await pipeline.cycle()
        seen, pipeline.redirects = pipeline.redirects, []
        # Only the cause counts: which address goes to dpc is left open.
        assert seen and seen[-1].startswith("debug: trigger"), f"{setting}, with a trigger: saw {seen}"


@cocotb.test()
async def halt_at_an_ebreak_names_a_reason_that_was_there(dut):
    """Releases differ on whether an EBREAK that traps, or that meets a trigger, is itself the cause."""
    pipeline = await Pipeline.start(dut)
    pipeline.withdraw_early = True
    reasons = (("step", 1, 0, 0), ("halt request", 0, 1, 0), ("halt request", 1, 1, 0), ("trigger", 0, 1, 1))
    cases = [*product(EBREAK_TRAPS, reasons), *product(EBREAK_HALTS, reasons[-1:])]
    for setting, (reason, step, request, trigger) in cases:
        await pipeline.resume(*setting, step)
        await pipeline.execute("ebrk", debug_req_i=request, trigger_match_i=trigger)
        for _ in range(4):
            await pipeline.cycle()
        seen, pipeline.redirects = pipeline.redirects, []
        allowed = (f"debug: {reason}", "debug: ebreak")
        assert seen and seen[-1].startswith(allowed), f"{setting}, with a {reason}: saw {seen}"


@cocotb.test()
async def traps_and_interrupts_do_not_halt(dut):
    pipeline = await Pipeline.start(dut)
    await pipeline.resume()
    for kind in random.sample([*EFFECTS] * 3, 3 * len(EFFECTS)):
        mode = random.choice((USER, MACHINE))
        drive(dut, priv_mode_i=mode)
        await pipeline.execute(kind)
        await pipeline.check(effects(kind, mode), kind)
    drive(dut, priv_mode_i=MACHINE)
    await pipeline.execute("mret")
    await pipeline.check(["mret"], "MRET")
    for cause, line in IRQ_LINES.items():
        drive(dut, irqs_i=1 << line, irq_pending_i=1)
        for _ in range(3):
            await pipeline.cycle()
        assert not pipeline.redirects, f"a masked interrupt causes {pipeline.redirects}"
        drive(dut, csr_mstatus_mie_i=1)
        for _ in range(10):
            if not pipeline.redirects:
                await pipeline.cycle()
        drive(dut, csr_mstatus_mie_i=0)
        await pipeline.check([f"interrupt {cause}"], f"line {line} of irqs_i")
