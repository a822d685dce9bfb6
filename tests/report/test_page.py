"""The page, in headless Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support import SIMULATORS, score

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        stop = pytest.fail if os.environ.get("SIMBENCH_REQUIRE_BROWSER") == "1" else pytest.skip
        stop("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser, here, simbench):
    """Writes the report and opens it. No script may fail, and nothing else may be loaded."""
    page, troubles = browser.new_page(offline=True), []
    address = (here / "simbench-report/report.html").as_uri()
    page.set_default_timeout(120_000)
    page.on("pageerror", troubles.append)
    page.on("console", lambda message: troubles.append(message.text))
    page.on("request", lambda request: request.url == address or troubles.append(request.url))

    def open_report(folder):
        simbench(f"report {folder}")
        page.goto(address)
        expect(page.locator("#details h3")).to_be_visible()
        return page

    yield open_report
    page.close()
    assert troubles == []


def test_markup_in_any_text_is_shown_as_text(runs, here, opened):
    text = "</script><!--<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>\"&amp;"
    texts = dict.fromkeys(("model", "method", "detail", "reason", "reply", "diff", "log"), text)
    row = runs.row(text, "unresolved", True, tests={text: "failed"}, repairs=(text,), **texts)
    runs.write(here / "out", [row], {text: {"project": text}})
    page = opened("out")
    expect(page.locator("#details pre")).to_have_text([text] * 3)
    expect(page.locator("#details .cause")).to_have_text(text)
    expect(page.locator("#details .judge")).to_have_text(f"matched: {text}")
    expect(page.locator(".leaderboard tbody b")).to_have_text(text)
    expect(page.locator("#benchmark-project thead th").last).to_have_text(text)
    assert page.evaluate("[window.ran, document.scripts.length, document.images.length]") == [None, 2, 0]


def test_tests_are_grouped_by_build(runs, here, opened):
    tests = {"a": "passed", "b": "passed", "WIDTH=8::a": "failed", "WIDTH=8::b": "passed", "2::a": "not_run"}
    runs.write(here / "out", [runs.row("x", "unresolved", tests=tests)], {})
    groups = opened("out").locator("#details .tests").all()
    assert [each.locator("b, span").all_text_contents() for each in groups] == [
        ["first build", "✓ a", "✓ b"],
        ["WIDTH=8", "✗ a", "✓ b"],
        ["2", "a (not run)"],
    ]


def test_the_leaderboard_and_the_filters(runs, here, opened):
    row = runs.row
    rows = [row("a", "resolved"), row("b", "apply_failed", True), row("demo", "regressed")]
    rows += [row("a", "resolved", model="loop", closed_book=False), row("b", "syntax_error", None, task=3)]
    rows += [row("a", "no_patch", task=3, control=True), row("b", "not_simulated", task=3, control=True)]
    runs.write(here / "out", rows, {"b": {"project": "q"}, "c": {}, "d": {}, "demo": {"example": True}})
    page = opened("out")
    first, second, third = page.locator(".leaderboard").first.locator("tbody tr").all()
    width = {
        name: first.locator(f".{name}").bounding_box()["width"] for name in ("chart", "strict", "lenient")
    }
    assert [width["strict"], width["lenient"]] == pytest.approx(
        [width["chart"] / 4, width["chart"] / 2], abs=1
    )
    expect(first).to_contain_text("2 unpredicted")
    expect(second).to_contain_text("not closed-book")
    expect(third).to_contain_text("1 unscored")
    expect(page.locator("#details h3")).to_have_text("regresseddemo")

    marks = page.locator("#grid .mark")
    expect(marks).to_have_count(7)
    for name, value, count in [
        *[("project", "q", 3), ("model", "loop", 1), ("task", "3", 3), ("outcome", "resolved", 2)],
        *[("outcome", "false_alarm", 1), ("outcome", "judge: unscored", 1)],
    ]:
        page.select_option(f"#{name}", value)
        expect(marks).to_have_count(count)
        page.select_option(f"#{name}", "")
    page.fill("#search", " B")
    marks.first.press("Enter")
    expect(page.locator("#details .judge")).to_have_text("matched: why")
    page.fill("#search", "nothing")
    expect(page.locator("#count")).to_have_text("0 of 7 predictions")


@pytest.mark.slow
def test_ten_thousand_predictions(runs, here, opened):
    verdicts = ["resolved", "unresolved", "apply_failed", "no_patch", "regressed"]
    reasoning = "The flag rises one push too early. " * 100
    rows = [
        runs.row(f"bug-{bug:03}", verdict, model=f"m{model}", reply=f"{reasoning}{bug} {model} {verdict}")
        for bug in range(200)
        for model in range(10)
        for verdict in verdicts
    ]
    runs.write(here / "out", rows)
    page = opened("out")
    assert (here / "simbench-report/report.html").stat().st_size < 3_000_000
    assert page.evaluate("document.querySelectorAll('*').length") < 6000
    expect(page.locator("#count")).to_have_text("10,000 of 10,000 predictions, page 1 of 7")
    seen = page.locator("#grid .mark").count()
    for _ in range(6):
        page.click("#next")
        seen += page.locator("#grid .mark").count()
    assert seen == 10_000
    page.fill("#search", "bug-150")
    page.locator("#grid .mark").last.click()
    expect(page.locator("#details pre")).to_contain_text("150 9 regressed")


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_a_simulated_failure_shows_its_diff_check_and_ports(here, opened, simulator):
    edit = {"file": "rtl/fifo.sv", "start": 21, "end": 21, "text": "  assign full = count > 4;\n"}
    rows = [{"instance_id": "example-fifo", "edits": [edit]}]
    done, (result,) = score(here, rows, "--simbench-waves", "--simbench-sim", simulator)
    assert result["verdict"] == "unresolved", done.stdout
    details = opened("simbench-out").locator("#details")
    expect(details.locator(".added")).to_have_text("+  assign full = count > 4;")
    expect(details.locator(".cause")).to_contain_text("full is 0x0, expected 0x1")
    expect(details.locator(".failure-time")).to_have_text(f"fails at {result['failed_at_ns']:.0f} ns")
    inputs, outputs = ["clk", "rst", "push", "push_data", "pop"], ["pop_data", "full", "empty"]
    expect(details.locator(".signal.in .name")).to_have_text(inputs)
    expect(details.locator(".signal.out .name")).to_have_text(outputs)
    expect(details.locator(".signal")).to_have_count(8)
    expect(details.locator(".named .name")).to_have_text("full")
