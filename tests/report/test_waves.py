import pytest

from simbench.report.waves import excerpt

HEADER = """$timescale 100ps $end
$scope module t $end
$var wire 1 c clk $end
$var wire 1 i inner $end
$var wire 8 d data [7:0] $end
$var wire 4 e lanes[0] [3:0] $end
$var wire 4 f lanes[1] [3:0] $end
$upscope $end
$enddefinitions $end
"""
PORTS = {"data": "out", "lanes": "in", "clk": "in"}


@pytest.fixture
def vcd(tmp_path):
    """A 10 ns clock for 5,000 ns."""
    events = {0: "bx d\nb1 e\nb10x0 f\n0i\n", 10: "b10101011 d\n", 498: "b1 d\n", 900: "b11 d\n"}
    steps = (f"#{step * 50}\n{step % 2}c\n{events.get(step, '')}" for step in range(1001))
    (tmp_path / "waves.vcd").write_text(HEADER + "".join(steps))
    return tmp_path / "waves.vcd"


def test_the_excerpt_has_the_ports_around_the_failure(vcd):
    waves = excerpt(vcd, "t", PORTS, 2500)
    assert (waves["start"], waves["failure"], waves["end"]) == (2380, 2500, 2520)
    changes = {signal["name"]: signal["changes"] for signal in waves["signals"]}
    assert list(changes) == ["data", "lanes[0]", "lanes[1]", "clk"]
    assert changes["data"] == [(2380, "AB"), (2490, "1")]
    assert changes["lanes[1]"] == [(2380, "10x0")]
    assert changes["clk"] == [(2380 + 5 * step, str(step % 2)) for step in range(29)]


def test_without_a_time_or_a_design_it_has_all_signals_at_the_end(vcd):
    waves = excerpt(vcd, "t", None, None)
    assert (waves["end"], waves["failure"], len(waves["signals"])) == (5000, None, 5)


@pytest.mark.parametrize("at_ns", [0, 9000])
def test_a_failure_at_either_end_is_inside_the_excerpt(vcd, at_ns):
    waves = excerpt(vcd, "t", PORTS, at_ns)
    assert waves["start"] <= waves["failure"] == at_ns <= waves["end"]


@pytest.mark.parametrize(
    "text", ["", HEADER, HEADER + "#0\n0c\nqq\n", HEADER.replace(" t ", " u ") + "#0\n0c\n"]
)
def test_a_damaged_waveform_says_so(vcd, text):
    vcd.write_text(text)
    assert excerpt(vcd, "t", PORTS, 5)["problem"].startswith("The waveform")
