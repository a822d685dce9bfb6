"""Which texts share a stored finding."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyslang import BumpAllocator, Diagnostics, SourceManager, parsing

from simbench.verilog.layout import without_layout


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("assign y = a & b; // why", "assign y=a&b;\n\n/* a `name`,\n — and more */\n"),
        ("if (a) begin\r\n\tq <= d[3];\r\nend // x\r\n", "if(a)  begin q<=d[3]; end\n"),
        ("`ifdef A\nwire  a;\n`endif\n", "`ifdef A\nwire a; // one\n`endif\n"),
    ],
)
def test_the_same(first, second):
    assert without_layout(first) == without_layout(second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("a & &b", "a &&b"),
        ("4'b1 ? a : b", "4'b1? a : b"),
        ("wire a;", "wirea;"),
        ("wire/**/a;", "wirea;"),
        ('"a  b"', '"a b"'),
        ('"// a"', '"// b"'),
        ("\\a ;", "\\a;"),
        ("`define A 1\nwire a;", "`define A 1 wire a;\n"),
        ("`define A /* \n // */ 1\n", "`define A /* \n // */ 2\n"),
        ("a; // synopsys translate_off\n", "a;\n"),
        ("a; /* Verilator public */", "a; "),
        ("a; // ends in \\\nb;", "a;\nb;"),
        ("a; // x\rb;\n", "a;\n"),
        ("a; /* never closed", "a; "),
        ("a; /*/", "a; "),
    ],
)
def test_not_the_same(first, second):
    assert without_layout(first) != without_layout(second)


def lexed(text):
    sources, memory, problems = SourceManager(), BumpAllocator(), Diagnostics()
    lexer = parsing.Lexer(sources.assignText(text), memory, problems, sources)
    return list(iter(lambda: lexer.lex().rawText, ""))


@settings(derandomize=True, max_examples=500, deadline=None)
@given(
    st.lists(st.sampled_from([*"a1e_$&|^~<>=!()[]{},;:?'.*+-#", " ", " ", "\n", " /*c*/", "'h"]), max_size=8)
)
def test_what_is_dropped_changes_no_token(pieces):
    text = "".join(pieces)
    assert lexed("".join(without_layout(text))) == lexed(text)
