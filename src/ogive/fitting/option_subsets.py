"""The options of a function that takes only some of those of `fit`."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

from ogive.common.messages import option, suggestion
from ogive.errors import OgiveError, UnsupportedError, advising_without
from ogive.fitting.fit_options import READING, Options

FIT_OPTIONS = tuple(each.name for each in fields(Options) if each.name != "reading")


@contextmanager
def options_for(
    subject: str, given: Mapping[str, Any], refused: Collection[str], own: Collection[str] = (), why: str = ""
) -> Iterator[Options]:
    """The options of `fit`, of which the `refused` ones must keep their defaults and are advised by no error.

    `own` names the function's other keywords, and `why` may say better why an option is refused.
    """
    defaults = Options()
    taken = [*own, *(name for name in (*FIT_OPTIONS, *READING) if name not in refused)]
    for name, value in given.items():
        if name in refused:
            default = getattr(defaults, name)
            if value is not None and not (type(value) is type(default) and value == default):
                reason = why or f"does not apply to {subject}"
                raise UnsupportedError(f"{option(name)} {reason}. Leave it out.")
        elif name in ("weights", "weight"):
            if "sampling_weights" in refused:
                raise OgiveError(
                    f"{option(name)} does not apply to {subject}.", f"For counts, use {option('frequency')}."
                )
        elif name not in taken:
            raise OgiveError(f'There is no option "{name}". {suggestion(name, taken)}')
    options = Options.of(given)
    with advising_without(refused):
        yield options
