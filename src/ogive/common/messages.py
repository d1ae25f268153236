"""Phrases shared by errors and notes: suggestions, lists, and options spelled as the user would type them."""

import difflib
import json
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from ogive.common.characters import printable
from ogive.errors import OgiveError

# A plain global, because worker threads write messages too and would not see a context variable.
_command_line = False


@contextmanager
def command_line_spelling() -> Iterator[None]:
    """Spell options as flags while the command line runs."""
    global _command_line
    before, _command_line = _command_line, True
    try:
        yield
    finally:
        _command_line = before


def either(python: str, command_line: str) -> str:
    """The advice that suits the interface in use."""
    return command_line if _command_line else python


def option(name: str, value: object = ...) -> str:
    """An option as the user would type it: `method="firth"` in Python, `--method firth` on the command line."""
    flag = "--" + name.replace("_", "-")
    if value is ...:
        return either(f"{name}=", flag)
    if value is True:
        return either(f"{name}=True", flag)
    if value is False:
        return either(f"{name}=False", f"--no-{flag[2:]}")
    return either(
        f"{name}={printable(json.dumps(value, ensure_ascii=False, default=str))}",
        " ".join(f"{flag} {_shell_word(word)}" for word in _words(value)),
    )


def _shell_word(word: str) -> str:
    """Only the quotes $'...' of bash and zsh can spell a control character."""
    if printable(word) == word:
        return shlex.quote(word)
    spelled = printable(word.replace("\\", "\\\\").replace("'", "\\'"))
    return f"$'{spelled}'"


def _words(value: object) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{key}={word}" for key, inner in value.items() for word in _words(inner)]
    return [str(each).replace(",", "\\,") for each in value] if isinstance(value, list | tuple) else [str(value)]


def listing(items: Iterable[object], joiner: str = "and", most: int = 8) -> str:
    """Items in running text: "a, b and c", or "a, b and 12 more" past `most`."""
    words = [printable(str(item)) for item in items]
    if len(words) > most:
        return f"{', '.join(words[:most])} and {len(words) - most:,} more"
    return f"{', '.join(words[:-1])} {joiner} {words[-1]}" if len(words) > 1 else "".join(words)


def quoted(text: object) -> str:
    """A user's name or value, set off from the sentence around it."""
    return f'"{printable(str(text))}"'


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """A count with its noun: "1 row", "2,500 rows"."""
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def row_list(rows: Sequence[int]) -> str:
    """Row numbers in running text: "row 7", "rows 7, 9 and 12"."""
    return ("row " if len(rows) == 1 else "rows ") + listing(rows, most=5)


def suggestion(word: object, known: Iterable[str]) -> str:
    """A sentence that offers the closest known word, or else lists the choices."""
    choices = list(known)
    folded = {choice.casefold(): choice for choice in choices}
    if close := difflib.get_close_matches(str(word)[:200].casefold(), folded, n=1):
        return f"Did you mean {quoted(folded[close[0]])}?"
    return f"Choose from {listing(map(quoted, choices), 'or', most=20)}." if choices else ""


def choose(name: str, value: object, choices: Iterable[str]) -> str:
    """The option's value if it is among the choices; otherwise an error with a suggestion."""
    known = list(choices)
    if not isinstance(value, str) or value not in known:
        raise OgiveError(f"{option(name, value)} is not known. {suggestion(value, known)}")
    return value
