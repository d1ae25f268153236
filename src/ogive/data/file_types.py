"""Finding files and telling their format, by content wherever the content says."""

import glob
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from ogive.common.messages import quoted, suggestion
from ogive.errors import DataError

GZIP, ZIP, COMPOUND_FILE = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_SIGNATURES = {
    rb"PAR1[\x00-\x1f]": "Parquet",
    rb"ARROW1\0": "Arrow",
    rb"\$FL[23]@": "SPSS",
    rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01": "Stata",
    rb"\0{12}\xc2\xea\x81\x60": "SAS",
    rb"HEADER RECORD\*{7}LIB": "SAS transport",
    ZIP + b"|" + COMPOUND_FILE: "workbook",
    rb'(\xef\xbb\xbf)?\s*\{\s*"': "JSON Lines",
}
_UNSUPPORTED = {
    rb"%PDF": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"SQLite format": "an SQLite database",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "compressed with a method other than gzip",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|table)": "a web page or XML, which a failed download often leaves",
    rb"(\xef\xbb\xbf)?\s*\[\s*\{": "a JSON array, not JSON Lines",
    rb"version https://git-lfs": "a Git LFS pointer to a file that was not fetched",
}
# What `save` and `saveRDS` write, which R compresses by default.
_R_WORKSPACE, _R_OBJECT = rb"RD[XAB]\d\n", rb"[XB]\n\0\0\0[\x02\x03]|A\n[23]\n\d{6}\n"
# These are zip archives, like workbooks.
_PROJECTS = {".omv": "jamovi", ".jasp": "JASP"}
_SUFFIXES = {
    "Parquet": ".parquet .pq",
    "Arrow": ".arrow .feather .ipc",
    "SPSS": ".sav .zsav",
    "Stata": ".dta",
    "SAS": ".sas7bdat",
    "SAS transport": ".xpt",
    "workbook": ".xlsx .xlsm .xlsb .xls .ods",
}
_DAMAGE = (OSError, EOFError, zlib.error, pl.exceptions.PolarsError)


def find_files(pattern: str) -> list[Path]:
    """The file of this name, or else those that match it as a glob, in natural order."""
    if re.match(r"\w{2,}://", pattern):
        raise DataError(f"{pattern} is an address, and only local files are read. Download it first.")
    if "\n" in pattern or "\0" in pattern or not pattern:
        raise DataError(f"{pattern[:40]!r} is not the name of a file. Give a path, or a table.")
    path = Path(pattern).expanduser() if pattern.startswith(("~/", "~\\")) else Path(pattern)
    with reading(pattern, "data"):
        if path.is_dir():
            raise DataError(f"{path} is a folder. Name a file in it, or several, as in {quoted(path / '*.parquet')}.")
        if path.exists():
            return [path]
        matches = glob.glob(str(path), recursive=True)  # noqa: PTH207  (Path.glob takes no absolute pattern)
        if files := [Path(match) for match in sorted(matches, key=_natural) if Path(match).is_file()]:
            return files
        if re.search(r"[*?]", pattern):
            raise DataError(f"No file matches {pattern}. Check the folder and the pattern.")
        hint = suggestion(path.name, [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else [])
    folder = path.absolute().parent
    raise DataError(f"There is no file {path.name} in {folder}. {hint if hint.endswith('?') else 'Check the path.'}")


def _natural(name: str) -> list[str | int]:
    return [int(piece) if odd % 2 else piece for odd, piece in enumerate(re.split(r"(\d+)", name))]


def format_of(path: Path, name: str) -> str:
    """The name of the file's format; "text" for delimited text."""
    with reading(name, "data"), path.open("rb") as file:
        start = file.read(512)
        unpacked = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(start, 16) if start.startswith(GZIP) else start
    if not start:
        raise DataError(f"{name} is empty. Save or copy it again.")
    if program := _PROJECTS.get(path.suffix.lower()):
        raise DataError(f"{name} is a {program} file. Open it in {program}, and export the data as CSV.")
    for signature, format in _SIGNATURES.items():
        if re.match(signature, start):
            return format
    _refuse_r_data(unpacked, path.suffix.lower(), name)
    for signature, what in _UNSUPPORTED.items():
        if re.match(signature, start):
            raise DataError(f"{name} is {what}. Save the data as CSV, Excel or Parquet.")
    suffixes = [suffix.lower() for suffix in path.suffixes[-2:]] or [""]
    if suffixes[-1] == ".por":
        return "SPSS portable"
    if start.startswith(GZIP) and {".jsonl", ".ndjson"} & set(suffixes):
        return "JSON Lines"
    for format, known in _SUFFIXES.items():
        if start.startswith(GZIP) and set(suffixes) & set(known.split()):
            raise DataError(f"{name} is gzipped, and only text is read that way. Unpack it first.")
        if suffixes[-1] in known.split():
            remedy = "Save or copy it again." if b"\0" in start else "If it is text, rename it to end in .csv."
            raise DataError(f"{name} is not the {format} file that its name suggests, or it is damaged. {remedy}")
    return "text"


def _refuse_r_data(start: bytes, suffix: str, name: str) -> None:
    if re.match(_R_OBJECT, start) or suffix == ".rds":
        steps = f'write.csv(readRDS({quoted(name)}), "data.csv", row.names = FALSE)'
    elif re.match(_R_WORKSPACE, start) or suffix in (".rdata", ".rda"):
        steps = f'write.csv(get(load({quoted(name)})[1]), "data.csv", row.names = FALSE)'
    else:
        return
    raise DataError(f"{name} is an R data file. Convert it in R with {steps}, or with haven::write_sav to keep labels.")


@contextmanager
def reading(name: str, format: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn the failure of the system or of a format's library into an error that names the file."""
    damage: tuple[type[BaseException], ...] = (*_DAMAGE, *errors)
    try:
        yield
    except BaseException as error:
        # Each library that is written in Rust has its own class of this name, and exports none.
        if not isinstance(error, damage) and type(error).__name__ != "PanicException":
            raise
        if isinstance(error, OSError) and error.strerror:
            raise DataError(f"Cannot read {name}: {error.strerror}. Check the path and its permissions.") from error
        cause = str(error).strip().partition("\n")[0][:200]
        raise DataError(
            f"{name} is not a readable {format} file: it may be damaged or cut short ({cause}). Save or copy it again."
        ) from error
