"""Text on its way to a model."""

import re


def valid_unicode(text: str) -> str:
    """RTL that is not UTF-8 is held with surrogates, which endpoints and data loaders refuse."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def fenced(text: str, language: str = "") -> str:
    """A Markdown code block that `text` cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    body = text.removesuffix("\n")
    return f"{fence}{language}\n{body}\n{fence}"
