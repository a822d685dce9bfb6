"""Seeded random edits, damage and noise."""

import difflib
import random
import re
import subprocess
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simbench.core.model import Edit, Verdict
from simbench.patch import PatchError, apply_patch, render_edits, unified_diff

# Few distinct lines, as in real RTL, so that hunks often fit more than one place.
COMMON = [
    "",
    "",
    "    end",
    "    end else begin",
    "        q <= 0;",
    "    if (rst) begin",
    "        - a;",
    "-- x",
]
HEADER = re.compile(r"^@@ -(\d+)(,\d+)? \+(\d+)(,\d+)? @@.*", re.MULTILINE)


def some_lines(rng, count):
    return [
        rng.choice(COMMON) if rng.random() < 0.5 else f"    assign s{rng.randrange(999)} = t;"
        for _ in range(count)
    ]


def random_edit(rng):
    """A design, and the same with one to three edits in one or two of its files."""
    before, after = {}, {}
    for name in ("a", "b", "c"):
        body = some_lines(rng, rng.randint(3, 40))
        body += body[: rng.choice([0, 0, 10])]
        edited = list(body)
        for _ in range(rng.randint(1, 3) if name == "a" or rng.random() < 0.15 else 0):
            at = rng.randrange(len(edited) + 1)
            edited[at : at + rng.randint(0, 2)] = some_lines(rng, rng.randint(0, 3))
        for files, lines in ((before, body), (after, edited)):
            files[f"rtl/{name}.sv"] = "\n".join([f"module {name};", *lines, "endmodule", ""])
    return (before, after) if before != after else random_edit(rng)


def independent_diff(before, after, context):
    return "".join(
        line
        for path in before
        for line in difflib.unified_diff(
            before[path].splitlines(True), after[path].splitlines(True), f"a/{path}", f"b/{path}", n=context
        )
    )


def wrong_counts(rng, diff):
    return HEADER.sub(lambda h: f"@@ -{h[1]},{rng.randint(1, 12)} +{h[3]},{rng.randint(1, 12)} @@", diff)


def wrong_numbers(rng, diff):
    # A wrong number that points straight at another copy of the hunk is a right number for that copy.
    return HEADER.sub(lambda h: f"@@ -{rng.randint(100, 999)}{h[2] or ''} +{h[3]}{h[4] or ''} @@", diff)


DAMAGE = [
    wrong_counts,
    wrong_numbers,
    lambda rng, diff: HEADER.sub(r"@@ -\1 +\3 @@", diff),
    lambda rng, diff: HEADER.sub(rng.choice(["@@", "@@ ... @@"]), diff),
    lambda rng, diff: re.sub(
        r"(?m)^(---|\+\+\+) [ab]/rtl/", rng.choice([r"\1 ", r"\1 rtl/", r"\1 /x/rtl/"]), diff
    ),
    lambda rng, diff: re.sub(r"(?m)^(---|\+\+\+) \S+\.sv\n", "", diff) if diff.count("+++ ") == 1 else diff,
    lambda rng, diff: re.sub(r"(?m)^ $", "", diff),
    lambda rng, diff: re.sub(r"(?m)^([ +-])((?:    )+)", lambda m: m[1] + "\t" * (len(m[2]) // 4), diff),
]
WRAPPING = [
    "{0}",
    "Here is the fix.\n\n```diff\n{0}```\n\n- It is small.\n",
    "The fix:\n{0}\nThis does two things:\n- Resets q\n- Keeps t\n",
    "```diff\n{0}",
    "<think>\n```diff\n@@\n-    end\n```\n</think>\n<patch>\n{0}</patch>",
    "```diff\n{0}```\nOnce more:\n```diff\n{0}```\n",
    "From 1 Mon Sep 17 00:00:00 2001\nSubject: [PATCH] Fix\n\n---\n{0}-- \n2.43.0\n",
]


@pytest.mark.slow
def test_a_damaged_diff_gives_the_intended_files_or_a_refusal():
    outcomes = Counter()
    for seed in range(3000):
        rng = random.Random(seed)
        before, after = random_edit(rng)
        reply = independent_diff(before, after, rng.choice([1, 2, 3, 3]))
        for damage in DAMAGE:
            reply = damage(rng, reply) if rng.random() < 0.25 else reply
        reply = rng.choice(WRAPPING).format(reply)
        reply = reply.rstrip("\n") if rng.random() < 0.2 else reply
        reply = reply.replace("\n", "\r\n") if rng.random() < 0.2 else reply
        if rng.random() < 0.2:
            before, after = (
                {p: text.replace("\n", "\r\n") for p, text in each.items()} for each in (before, after)
            )
        try:
            files = apply_patch(before, reply).files
        except PatchError as error:
            outcomes[error.verdict] += 1
            continue
        outcomes["applied"] += 1
        # A hunk with no indented old line has nothing to tell how the file indents.
        assert {path: text.replace("\t", "    ") for path, text in files.items()} == after, seed
    assert set(outcomes) == {"applied", Verdict.APPLY_FAILED}
    assert outcomes["applied"] > 2400


def test_a_listing_that_is_cut_anywhere_is_never_applied():
    for seed in range(20):
        before, after = random_edit(random.Random(seed))
        reply = f"```verilog\n{after['rtl/a.sv']}".rstrip()
        for length in range(0, len(reply), 7):
            with pytest.raises(PatchError):
                apply_patch(before, reply[:length])


def restyled(rng, text):
    share = rng.choice([0, 0, 0.5, 1])
    text = re.sub("\n", lambda _: "\r\n" if rng.random() < share else "\n", text)
    return text.rstrip() if rng.random() < 0.3 else text


@pytest.mark.parametrize("author", ["git", "simbench"])
def test_a_clean_diff_gives_what_git_apply_gives(tmp_path, author):
    def git(*arguments, stdin=""):
        command = ["git", "-c", "core.autocrlf=false", *arguments]
        done = subprocess.run(command, cwd=tmp_path, input=stdin.encode(), capture_output=True, check=True)
        return done.stdout.decode()

    def write(files):
        for path, text in files.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(text.encode())

    before, after = {}, {}
    for seed in range(150):
        folder = ["plain", "with space", "é"][seed % 3]
        for files, version in zip((before, after), random_edit(random.Random(seed)), strict=True):
            files[f"{folder}{seed}/a.sv"] = restyled(
                random.Random(seed + len(version["rtl/a.sv"]) % 2), version["rtl/a.sv"]
            )
    git("init", "-q")
    write(before)
    git("add", ".")
    write(after)
    diff = git("diff", "--no-ext-diff", "--no-color") if author == "git" else unified_diff(before, after)
    write(before)
    git("apply", stdin=diff)
    applied = apply_patch(before, diff, repair=False)
    assert applied.files == {path: (tmp_path / path).read_bytes().decode() for path in before} == after


def test_edits_give_exactly_their_lines():
    for seed in range(500):
        rng = random.Random(seed)
        text = restyled(rng, random_edit(rng)[0]["rtl/a.sv"])
        lines = text.splitlines()
        start = rng.randint(0, len(lines))
        end = rng.randint(start, min(start + 3, len(lines)))
        new = [*some_lines(rng, rng.randint(0, 2)), rng.choice(["x", "++ y", "@@", "```", "// etc", "\\ z"])]
        diff = render_edits({"a.v": text}, [Edit("a.v", start + 1, end, "\n".join(new))])
        result = apply_patch({"a.v": text}, diff, repair=False).files["a.v"]
        assert result.splitlines() == [*lines[:start], *new, *lines[end:]], seed


FILES = {"a.v": "module a;\nx;\n\ny;\nx;\nendmodule", "d/b.vh": "`define B\r\n", "e.v": ""}
FRAGMENTS = [
    *[
        "--- a/a.v\n+++ b/a.v\n",
        "--- /dev/null\n",
        "+++ b/e.v\n",
        "+++ /dev/null\n",
        "diff --git a/a.v b/n.v\n",
    ],
    *["@@\n", "@@ -2,2 +2,2 @@\n", "@@ -0,0 +1 @@\n", "@@ module a\n", "\\ No newline at end of file\n"],
    *[
        " x;\n",
        "-x;\n",
        "-y;\n",
        "+z;\n",
        "+module a;\n",
        "-endmodule\n",
        " ...\n",
        "\n",
        "\r\n",
        " ",
        "+",
        "-",
    ],
    *[
        "```\n",
        "```diff\n",
        "<patch>\n",
        "</patch>",
        "<think>",
        "</think>",
        "a.v\n",
        "// b.vh\n",
        "`define B 1\n",
    ],
    *[
        "<<<<<<< SEARCH\n",
        "=======\n",
        ">>>>>>> REPLACE\n",
        "x;\n",
        "y;\n",
        "module a;\n",
        "endmodule\n",
        "/*",
    ],
    *[
        "*** Begin Patch\n",
        "*** Update File: a.v\n",
        "*** Add File: n.v\n",
        "*** End Patch\n",
        "*** End of File\n",
    ],
    *[
        "*** Delete File: a.v\n",
        "rename to n.v\n",
        "new file mode 1\n",
        '--- "\\777"\n',
        "\ud800",
        "\udcff",
        "\0",
    ],
]


def result_or_refusal(reply):
    try:
        applied = apply_patch(FILES, reply)
    except PatchError as error:
        assert error.verdict is not Verdict.ERROR, reply
        assert str(error).isprintable()
        error.log.encode()
        return
    assert applied.files != FILES
    assert applied.diff.encode("utf-8", "surrogateescape")
    try:
        assert apply_patch(FILES, applied.diff).files == applied.files, reply
    except PatchError as error:
        # The one diff of ours that is refused: its last line adds "++ x", and so reads as a file's header.
        assert applied.diff.split("\n")[-2].startswith("+++ "), reply
        assert "ends in a file's header" in str(error), reply


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(st.characters(), max_size=20), max_size=20))
def test_arbitrary_text_gives_a_result_or_a_refusal(parts):
    result_or_refusal("".join(parts))


@pytest.mark.slow
def test_shuffled_syntax_gives_a_result_or_a_refusal():
    rng = random.Random(0)
    for _ in range(15000):
        opening = rng.choice(["", FRAGMENTS[0], "```\n", "<<<<<<< SEARCH\n"])
        result_or_refusal(opening + "".join(rng.choices(rng.sample(FRAGMENTS, 12), k=rng.randint(1, 12))))
