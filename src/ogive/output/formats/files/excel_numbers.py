"""Excel number formats that show a stored number the way a cell's text does."""

import re

_NUMBER = re.compile(
    r"(?P<before>[^\d.+−-]*)(?P<sign>[+−-]?)(?=\.?\d)(?P<whole>(?:\d+(?:,\d{3})*)?)(?P<fraction>(?:\.\d+)?)"
    r"(?:[eE](?P<power>[+−-]?\d{1,3}))?(?P<after>\D*)"
)


def number_format(text: str, value: float) -> str:
    """A format with the text's decimals, separators and signs, or the text itself if it is no rounding of `value`."""
    fixed = f"{_literal(text)};{_literal(text)}"
    parts = _NUMBER.fullmatch(text)
    if not parts:
        return fixed
    before, sign, whole, fraction, power, after = parts.groups("")
    decimals, exponent = len(fraction[1:]), int(power.replace("−", "-") or 0)
    shown = float(f"{whole.replace(',', '')}{fraction}e{exponent}")
    if (bound := before.strip()) in ("<", ">"):
        beyond = not sign and (0 <= value < shown if bound == "<" else value > shown)
        return f"[{bound}{shown:.15G}]{_literal(text)};General" if beyond else fixed
    digits = "#,##0" if "," in whole else "0" if whole else ""
    if decimals:
        digits += "." + "0" * decimals
    if power:
        digits += f"E{'+' if power[0] == '+' else '-'}{'0' * len(power.lstrip('+−-'))}"
    half_unit = float(f"0.500001e{exponent - decimals}")
    if after.startswith("%") and abs(100 * abs(value) - shown) <= half_unit:
        digits, after = digits + "%", after[1:]
    elif abs(abs(value) - shown) > half_unit:
        return fixed
    signed, unsigned = (f"{_literal(before + mark)}{digits}{_literal(after)}" for mark in (sign, ""))
    # A format's second section, for negative numbers, shows no sign unless given one.
    return f"{unsigned};{signed}" if value < 0 else signed


def _literal(text: str) -> str:
    return '"' + text.replace('"', r'"\""') + '"' if text else ""
