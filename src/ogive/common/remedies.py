"""Advice that suits the function in use. Shared code gives each remedy that needs an option a sentence of its own."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from ogive.common.messages import either, option
from ogive.errors import OgiveError

_BETWEEN_SENTENCES = re.compile(r"(?<=[.?]) (?=[A-Z])")


def advises(text: str, names: Collection[str]) -> bool:
    """Whether the text spells out any of these options."""
    end = either("(?!=)", r"(?![\w-])")
    return any(re.search(rf"(?<![\w-]){option(name)}{end}", text) for name in names)


def without_options(text: str, names: Collection[str]) -> str:
    """A message less the sentences that advise these options. The first sentence is the cause, and stays."""
    message, gap, place = text.partition("\n\n")
    cause, *rest = _BETWEEN_SENTENCES.split(message)
    return " ".join([cause, *(each for each in rest if not advises(each, names))]) + gap + place


@contextmanager
def advising_without(names: Collection[str]) -> Iterator[None]:
    """Keep errors from advising options that the running function or command does not take."""
    try:
        yield
    except OgiveError as error:
        error.args = (without_options(str(error), names),)
        raise
