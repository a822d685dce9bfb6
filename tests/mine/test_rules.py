import datetime

import pytest

from histories import counter
from simbench.authoring.mine.anonymise import Anonymiser
from simbench.authoring.mine.classify import signs_of_a_fix
from simbench.authoring.mine.history import Candidate, closed_issues
from simbench.authoring.mine.modifications import changed_lines, is_design_path
from simbench.suite.git import Commit


def commit(message, *people):
    return Commit("0", ("1",), datetime.date(2024, 1, 1), people, message)


@pytest.mark.parametrize(
    ("message", "lines", "expected"),
    [
        ("Fix the carry", 100, True),
        ("fix(alu): carry", 4, True),
        (":bug: Carry", 4, True),
        ("\N{BUG} Carry", 4, True),
        ("[uart] Don't start a frame in reset", 20, True),
        ("fifo: Add the missing full check", 6, True),
        ("dma: Wait for the grant", 3, True),
        ("Change the arbiter\n\nPreviously two masters could both win.", 20, True),
        ("Change the arbiter\n\nCloses #4", 20, True),
        ("Fix the carry", 1000, False),
        ("Change the arbiter", 3, False),
        ("Add a prefix adder", 10, False),
        ("Use fixed-point weights", 10, False),
        ("Add a parity mode\n\nCloses #4", 20, False),
        ("Add a cache and fix the carry", 200, False),
        ("dma: Wait for the grant", 80, False),
        ("Fix lint warnings", 3, False),
        ("Fix the build on Verilator", 3, False),
        ("Refactor to avoid a mux", 3, False),
        ('Revert "Fix the carry"', 3, False),
        ("Update cells to example/cells@0123abc\n\n* Fix a bug", 3, False),
    ],
)
def test_bug_fixes_are_told_from_other_work(message, lines, expected):
    candidate = Candidate("1", commit(message), message, references=closed_issues(message))
    assert bool(signs_of_a_fix(candidate, lines)) is expected


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Fixes #1, #2 and #3.", ("#1", "#2", "#3")),
        ("CLOSES: example/chip#7", ("example/chip#7",)),
        ("Resolves https://example.com/example/chip/issues/7", ("example/chip#7",)),
        ("A fix for issue #9 (#10)", ("#9",)),
        ("Fixes CHIP-42", ("CHIP-42",)),
        ("Fix SHA-256 padding", ()),
        ("Fix a bug (#10)", ()),
        ("See #5; prefix #6", ()),
    ],
)
def test_links_to_issues(message, expected):
    assert closed_issues(message) == expected


def test_design_paths():
    design = [
        "a.v",
        "RTL/A.SV",
        "rtl/tlb.sv",
        "src/btb.sv",
        "hw/dvi/tx.v",
        "rtl/test_access_port.v",
        "i/d.svh",
    ]
    other = [
        "tb/a.sv",
        "hw/dv/env/a.sv",
        "rtl/a_tb.v",
        "tb_a.v",
        "Tests/a.v",
        "rtl/a_sva.sv",
        "docs/a.v",
        "a.md",
    ]
    assert [path for path in design + other if is_design_path(path)] == design


@pytest.mark.parametrize(
    "after",
    [
        counter(extra="  // a comment\n  /* and\n another */\n"),
        "\ufeff" + counter().replace("\n", "\r\n"),
        counter().replace(" + ", "\n\t+"),
        counter().replace("endmodule", "endmodule : counter"),
        counter().replace("rst", "reset"),
        counter(extra='  never: assert property (@(posedge clk) count < 9) else $error("big");\n'),
        counter(extra="  `ASSERT(Small, count < 9)\n"),
        counter(extra="  // synopsys translate_off\n  initial x = 1;\n  // synopsys translate_on\n"),
        counter("2") + "class driver; endclass\n",
    ],
)
def test_what_cannot_change_the_designs_behaviour(after):
    assert changed_lines(counter(), after) == 0


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (counter(), counter("2")),
        (counter(), counter().replace("posedge", "negedge")),
        (counter(), counter().replace("if (rst)", "if (clk)")),
        ("@(posedge a)\n@(posedge b)", "@(negedge a)\n@(negedge b)"),
        ("a = 1;\na = 0;\n", "a = 0;\na = 1;\n"),
        ("a = s ? end_address : b;", "a = s ? end_address : c;"),
        ('a = "// x";', 'a = "// y";'),
    ],
)
def test_what_can(before, after):
    assert changed_lines(before, after) > 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Fix\n\nSigned-off-by: A B <a@example.com>\nCo-authored-by: C <c@example.com>", "Fix"),
        ("As Testname Authorson saw, and Authorson said", "As [name] saw, and [name] said"),
        ("Zoë's case, from testname authorson", "[name]'s case, from [name]"),
        ("Ask @some-handle or Handle77.", "Ask [name] or [name]."),
        ("Reported by Madeup Person in a run", "Reported by [name] in a run"),
        ('Bug reported by\n"Madeup Person" today', 'Bug reported by\n"[name]" today'),
        ("Mail <a.b+c@example.co.uk>.", "Mail [address]."),
        ("See https://example.com/someone/fork.", "See [link]."),
        ("me@box:~$ cat /home/me/a.sv on 192.0.2.7", "[address]:~$ cat /home/[name]/a.sv on [address]"),
        ("always @(posedge clk), always @*, always @clk, @100ns, 3.1.6.12", None),
        ("Max count is wrong, and the grant comes late", None),
        ("cc: Fix the carry", None),
    ],
)
def test_people_are_taken_out_of_reports(text, expected):
    history = [commit("Start", "Testname Authorson", "Zoë Example"), commit("More", "Max Grant")]
    assert Anonymiser(history, ["handle77"])(text) == (expected or text)
