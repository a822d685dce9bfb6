"""SERV's register-file interface, built without CSRs."""

import random
from itertools import product

import cocotb

from common.signals import drive, expect, settle

# Without CSRs these must have no effect.
UNUSED = ("i_mret", "i_mepc", "i_bufreg_q", "i_bad_pc", "i_csr_en", "i_csr", "i_csr_rd", "i_rd_csr_en")


async def apply(dut, **inputs):
    """Drive a write of zero to some register, changed by `inputs`."""
    values = {name: random.getrandbits(1) for name in UNUSED}
    values |= dict.fromkeys(("i_trap", "i_ctrl_rd", "i_alu_rd", "i_rd_alu_en", "i_mem_rd", "i_rd_mem_en"), 0)
    values |= {"i_csr_addr": random.getrandbits(2), "i_cnt_en": 1, "i_rd_wen": 1}
    values |= {"i_rd_waddr": random.randrange(1, 32)} | inputs
    if not hasattr(dut, "i_rd_mem_en"):  # older releases get the load bit already masked
        del values["i_rd_mem_en"]
    drive(dut, **values)
    await settle()


@cocotb.test()
async def load_data_is_ignored_outside_loads(dut):
    for bit, noise, _ in product((0, 1), (0, 1), range(8)):
        await apply(dut, i_mem_rd=1, i_rd_alu_en=1, i_alu_rd=bit)
        expect(dut.o_wdata0, bit, "an ALU result, with the load bit high")
        await apply(dut, i_mem_rd=1, i_ctrl_rd=bit, i_alu_rd=noise)
        expect(dut.o_wdata0, bit, "a jump or upper-immediate result, with the load bit high")


@cocotb.test()
async def no_write_while_the_counter_is_stopped(dut):
    for register, bit, alu in product(range(32), (0, 1), (0, 1)):
        await apply(dut, i_cnt_en=0, i_rd_waddr=register, i_rd_alu_en=alu, i_alu_rd=bit)
        expect(dut.o_wen0, 0, f"x{register}, with i_cnt_en low")
        expect(dut.o_wen1, 0)


@cocotb.test()
async def each_source_reaches_the_write_port(dut):
    for bit, noise, _ in product((0, 1), (0, 1), range(8)):
        await apply(dut, i_rd_alu_en=1, i_alu_rd=bit)
        expect(dut.o_wdata0, bit, "an ALU result")
        await apply(dut, i_ctrl_rd=bit, i_alu_rd=noise)
        expect(dut.o_wdata0, bit, "a jump or upper-immediate result")
        await apply(dut, i_rd_mem_en=1, i_mem_rd=bit, i_alu_rd=noise)
        expect(dut.o_wdata0, bit, "a load")


@cocotb.test()
async def writes_go_to_every_register_but_x0(dut):
    sources = ({"i_rd_alu_en": 1}, {"i_rd_mem_en": 1}, {})
    for register, wanted, source in product(range(32), (0, 1), sources):
        await apply(dut, i_rd_waddr=register, i_rd_wen=wanted, **source)
        expect(dut.o_wen0, int(wanted and register != 0), f"x{register}, i_rd_wen={wanted}")
        expect(dut.o_wen1, 0)
        if wanted and register:
            expect(dut.o_wreg0, register)
    await apply(dut, i_cnt_en=0, i_rd_wen=0)
    expect(dut.o_wen0, 0, "idle")


@cocotb.test()
async def reads_pass_through(dut):
    for _ in range(100):
        rs1, rs2, bit1, bit2, counting = (random.getrandbits(width) for width in (5, 5, 1, 1, 1))
        await apply(dut, i_rs1_raddr=rs1, i_rs2_raddr=rs2, i_rdata0=bit1, i_rdata1=bit2, i_cnt_en=counting)
        expect(dut.o_rreg0, rs1)
        expect(dut.o_rreg1, rs2)
        expect(dut.o_rs1, bit1)
        expect(dut.o_rs2, bit2)
        expect(dut.o_csr, 0)
        expect(dut.o_csr_pc, 0)
