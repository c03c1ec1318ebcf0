"""Reads numbers in any usual spelling, and refuses those that could mean two things."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plugfolio.arrays import Floats, Mask
from plugfolio.tables.cells import BLANKS, CellError

DecimalMark = Literal[".", ","]

_GROUP_MARK = {".": ",", ",": "."}
_DECORATION = r"^(USD|EUR|GBP|US\$|R\$)|(USD|EUR|GBP)$|[\p{Sc}\p{Z}\s'\x{2019}]"
_EXPONENT_OF_SUFFIX = {"K": "e3", "k": "e3", "M": "e6", "B": "e9", "%": "e-2"}


def _grammar(mark: str) -> str:
    group = f"[{_GROUP_MARK[mark]}]"
    # Groups of two are India's: 1,65,82,634.
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{2,3}})*{group}\d{{3}})"
    return rf"^[+-]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+|[KkMB%])?$"


def parse_numbers(
    columns: Sequence[pa.Array], mark: DecimalMark | None, trust_point: bool
) -> tuple[list[Floats], DecimalMark | None]:
    """Parse columns that share a decimal mark; return them, NaN where blank, and the mark.

    `trust_point` says that 1.234 is a decimal unless another cell shows otherwise.
    """
    written = {index: column for index, column in enumerate(columns) if _is_text(column)}
    if mark is None and not trust_point:  # The first rows nearly always settle it.
        mark = _shown_mark(_tidy(column[:32]) for column in written.values())
    if mark or trust_point or not written:
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return [_undecorated(c, mark, index) for index, c in enumerate(columns)], mark or "."
    texts = {index: _tidy(column) for index, column in written.items()}
    mark = mark or _shown_mark(texts.values())
    if mark is None:
        _refuse_doubtful(texts, trust_point)
    numbers = []
    for index, column in enumerate(columns):
        plain = _plain(texts[index], mark or ".", index) if index in texts else column
        numbers.append(_floats(plain, index))
    return numbers, mark


def parse_numbers_or_blanks(column: pa.Array, mark: DecimalMark) -> tuple[Floats, Mask]:
    """The numbers, NaN where a cell is blank or no number, and which cells are no number."""
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError, CellError):
        return _undecorated(column, mark, 0), np.zeros(len(column), dtype=bool)
    try:
        text = _tidy(column)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # Lists, bytes and the like.
        text = pa.nulls(len(column), pa.string())
    fits = _fits(text, mark)
    return _floats(_plain(pc.if_else(fits, text, None), mark, 0), 0), ~fits


def _undecorated(column: pa.Array, mark: DecimalMark | None, index: int) -> Floats:
    """The quick way, for bare digits with a decimal mark. Anything else makes Arrow raise."""
    if mark == "," and _is_text(column):
        column = column.cast(pa.string())
        validity, offsets, content = column.buffers()
        swapped = pa.py_buffer(content.to_pybytes().translate(bytes.maketrans(b",.", b".,")))
        buffers = [validity, offsets, swapped]
        column = pa.Array.from_buffers(pa.string(), len(column), buffers, offset=column.offset)
    try:
        return _floats(column, index)
    except pa.ArrowInvalid:
        return _floats(_without_blanks(column.cast(pa.string())), index)


def _without_blanks(text: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array(BLANKS)), None, text)


def _is_text(column: pa.Array) -> bool:
    kind = column.type
    return not (pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_null(kind))


def _floats(column: pa.Array, index: int) -> Floats:
    if pa.types.is_temporal(column.type):
        raise pa.ArrowInvalid("dates are not numbers")
    values: Floats = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    if np.isinf(values).any():
        raise CellError(int(np.isinf(values).argmax()), "is not a finite number", index)
    return values


def _tidy(column: pa.Array) -> pa.Array:
    text = column.cast(pa.string())
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "\N{MINUS SIGN}", "-")
    return _without_blanks(pc.replace_substring_regex(text, _DECORATION, ""))


def _shown_mark(texts: Iterable[pa.Array]) -> DecimalMark | None:
    """The mark of the first cell that can be read only one way."""
    for text in texts:
        point, comma = (_fits(text, mark) for mark in ".,")
        if (point != comma).any():
            return "." if point[(point != comma).argmax()] else ","
    return None


def _refuse_doubtful(texts: dict[int, pa.Array], trust_point: bool) -> None:
    for index, text in texts.items():
        doubtful = pc.match_substring_regex(text, r"^[\d+-]+[,.]" if not trust_point else r"\d,")
        if (row := pc.index(doubtful, True).as_py()) >= 0 and _fits(text[row : row + 1], ".")[0]:
            raise CellError(
                row,
                "could have a decimal mark or a thousands separator, and no other number tells. "
                'Write the numbers without separators, or set decimal = "." or ","',
                index,
            )


def _fits(text: pa.Array, mark: str) -> np.ndarray:
    fits = pc.match_substring_regex(text, _grammar(mark)).fill_null(True)
    return np.asarray(fits.to_numpy(zero_copy_only=False))


def _plain(text: pa.Array, mark: str, index: int) -> pa.Array:
    fits = _fits(text, mark)
    if not fits.all():
        row = int(fits.argmin())
        other_mark = _fits(text[row : row + 1], _GROUP_MARK[mark])[0]
        why = f" with the decimal mark '{mark}' of the other numbers" if other_mark else ""
        raise CellError(row, f"is not a number{why}", index)
    text = pc.replace_substring(pc.replace_substring(text, _GROUP_MARK[mark], ""), ",", ".")
    for suffix, exponent in _EXPONENT_OF_SUFFIX.items():
        if pc.any(pc.ends_with(text, suffix)).as_py():
            text = pc.replace_substring(text, suffix, exponent)
    return text
