"""A text file as blocks of whole lines in UTF-8."""

import codecs
import gzip
import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ogive.common.messages import option
from ogive.common.notes import Note, file_name
from ogive.data.file_types import GZIP, reading
from ogive.errors import DataError

# The first block is small because opening a file reads it. The rest are large enough to spread a call's fixed cost.
FIRST_BLOCK_BYTES = 1 << 16
BLOCK_BYTES = 1 << 23
LONGEST_LINE = 1 << 26
_SAMPLE_BYTES = 1 << 17
# In order of preference. A data file has too few words to tell one code page from another: given the choice, the
# detector reads "España" as Polish or Japanese, and "½" in UTF-8 as two Western letters.
_CANDIDATES = ["utf_8", "utf_32", "utf_16", "cp1252"]
UNREADABLE = "\ufffd"
_UTF8_AS_CP1252 = "[ÂÃÅÐÑ][\xa1-\xbf€‚ƒ„†‡ˆ‰Š‹Œ˜™š›œžŸ]|â€"


def garbled_fault(title: str, rows: str) -> str:
    """The fault of a column with text that was not decoded as it was meant."""
    return (
        f"{title} has characters that cannot be read, in {rows}. Name the file's encoding, as in "
        f"{option('encoding', 'utf-8')} or {option('encoding', 'cp1252')}, or retype those cells."
    )


class TextStream:
    """A file that may be gzipped and in any encoding, read from the start on each iteration."""

    def __init__(self, path: Path, name: str, encoding: str | None) -> None:
        self.path, self.name, self.encoding = path, name, encoding
        self.notes: list[Note] = []
        # The pattern of text that was not decoded as it was meant.
        self.garbled = UNREADABLE
        self.bom = False
        # The share of the file's bytes that the current iteration has used.
        self.progress = 0.0
        self.gzipped = False

    def __iter__(self) -> Iterator[bytes]:
        """Blocks that end in a line feed. A carriage return remains only before one."""
        rest = b""
        for chunk in self._utf8():
            # A carriage return at the very end may be half of a Windows line end.
            end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
            if end:
                yield _line_feeds(rest + chunk[:end])
            rest = chunk[end:] if end else rest + chunk
            if len(rest) > LONGEST_LINE:
                raise DataError(f"{self.name} has a line of over {LONGEST_LINE >> 20} MB. Save it with a line a row.")
        # DOS programs end a file with Ctrl-Z.
        if rest := rest.rstrip(b"\x1a"):
            yield _line_feeds(rest + b"\n")

    def _chunks(self) -> Iterator[bytes]:
        with reading(self.name, "text"), self.path.open("rb") as file:
            total, size = self.path.stat().st_size, FIRST_BLOCK_BYTES
            self.gzipped = file.peek(2).startswith(GZIP)
            stream = gzip.GzipFile(fileobj=file) if self.gzipped else file
            while chunk := stream.read(size if self.gzipped else _to_line_end(file, size)):
                self.progress, size = file.tell() / total, BLOCK_BYTES
                yield chunk

    def _utf8(self) -> Iterator[bytes]:
        """A byte that the encoding lacks becomes U+FFFD, which is a fault of its column alone."""
        decoder = None
        for number, chunk in enumerate(self._chunks()):
            if decoder is None and (self.encoding or not chunk.isascii()):
                self.encoding = self.encoding or self._detected(chunk)
                decoder = codecs.getincrementaldecoder(self.encoding)(errors="replace")
                self.bom = chunk.startswith(codecs.BOM_UTF8) or codecs.lookup(self.encoding).name != "utf-8"
            if decoder is not None:
                with reading(self.name, f"{self.encoding} text", UnicodeError):
                    text = decoder.decode(chunk)
                chunk = (text if number else text.removeprefix("\ufeff")).encode()
            yield chunk
        if decoder is not None:
            yield decoder.decode(b"", final=True).encode()

    def _detected(self, chunk: bytes) -> str:
        import charset_normalizer

        # The commonest accent speaks for the file, so that one stray byte does not. Wider encodings start with a mark.
        start = int(np.argmax(np.frombuffer(chunk, np.uint8) > 127))
        accents = re.findall(rb"[\x80-\xff]+", chunk[start : start + _SAMPLE_BYTES])
        sample = chunk[:64] if b"\0" in chunk[:64] or chunk[0] >= 0xFE else Counter(accents).most_common(1)[0][0]
        matches = charset_normalizer.from_bytes(
            sample, cp_isolation=_CANDIDATES, threshold=math.inf, preemptive_behaviour=False
        )
        encoding = min((match.encoding for match in matches), key=_CANDIDATES.index, default="utf_8")
        if encoding == "cp1252":
            self.garbled += f"|{_UTF8_AS_CP1252}"
            self.notes.append(
                Note(
                    f"{file_name(self.name)} was read as cp1252.",
                    "If its accents are misspelled, name the encoding, such as "
                    f"{option('encoding', 'cp1250')} for Central European or {option('encoding', 'cp1251')} for "
                    "Cyrillic text.",
                )
            )
        return encoding

    def not_text(self, cause: str) -> DataError:
        """The error for bytes that give no text."""
        return DataError(
            f"{self.name} {cause}. If it is a text file, save it as UTF-8, or name its encoding, "
            f"as in {option('encoding', 'cp1252')} or {option('encoding', 'utf-16-le')}."
        )


def _to_line_end(file: BinaryIO, size: int) -> int:
    """The size that reaches the end of a line, so that the block need not be cut and copied."""
    start = file.tell()
    file.seek(start + size)
    size += len(file.readline(FIRST_BLOCK_BYTES))
    file.seek(start)
    return size


def _line_feeds(block: bytes) -> bytes:
    if b"\r" not in block:
        return block
    codes = np.frombuffer(block, np.uint8)
    if codes[-1] == ord("\n") and not np.any((codes[:-1] == ord("\r")) & (codes[1:] != ord("\n"))):
        return block
    return block.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
