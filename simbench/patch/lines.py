"""Lines as git and the simulators count them: only "\\n" ends one."""


def split_lines(text: str) -> list[str]:
    """The lines, each with its ending."""
    *ended, last = text.split("\n")
    lines = [line + "\n" for line in ended]
    return [*lines, last] if last else lines


def content(line: str) -> str:
    return line.removesuffix("\n").removesuffix("\r")


def ending_near(lines: list[str], index: int) -> str:
    """The ending for a new line at `index`: that of the line it displaces, or else of one before."""
    index = min(index, len(lines) - 1)
    for line in reversed(lines[max(index - 1, 0) : index + 1]):
        if line.endswith("\n"):
            return "\r\n" if line.endswith("\r\n") else "\n"
    return "\n"


def join_lines(lines: list[str]) -> str:
    """Join, ending any line that used to be the file's last."""
    return "".join(
        line if line.endswith("\n") or index == len(lines) - 1 else line + ending_near(lines, index)
        for index, line in enumerate(lines)
    )
