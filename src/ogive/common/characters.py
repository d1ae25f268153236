"""Users' characters made fit to show."""

import re

# Controls, line separators, bidirectional overrides, lone surrogates and the two code points that XML forbids.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str, newlines: bool = False) -> str:
    r"""The text with control characters spelled out (`\x1b`, `\t`), so that they can be seen and do nothing."""
    if newlines:
        return "\n".join(map(printable, text.split("\n")))
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)
