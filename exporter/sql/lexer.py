"""Reduces SQL to lower-case words and symbols with a space before each, without any comment.

A literal, or a list of them, becomes `?`. A name that may need its quotes becomes a backtick and
the hex of its bytes, so that it is one word. The grammar is that of `lexicon`.

One text is read by the interpreter, which needs no start. For `lexed_column`, Numba compiles the
same functions, so they keep to indexing and arithmetic.
"""

from typing import Any

from exporter.model.compiled import light_helper

Text = Any
"""UTF-8, as `bytes` for the interpreter and as a pointer for Numba."""

_TAB, _LINE_FEED, _RETURN, _SPACE = b"\t\n\r "
_QUOTE, _DOUBLE_QUOTE, _BACKTICK, _BACKSLASH, _DOLLAR = b"'\"`\\$"
_SLASH, _STAR, _PLUS, _MINUS, _POINT, _COMMA, _MARK = b"/*+-.,?"
_ZERO, _NINE, _B, _D, _E, _R, _UNDERSCORE = b"09bder_"
_WIDE = 0x80
_HEX = b"0123456789abcdef"
_UUID = b"xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
_HASH_LENGTH = 24
# By byte: its lower case if it is an ASCII letter, digit or underscore, or else 0.
_LETTERS = bytes(c if c == ord("_") or bytes([c]).isalnum() else 0 for c in range(256)).lower()
_IS_HEX = bytes(c in _HEX + _HEX.upper() for c in range(256))
_IS_SUFFIX = bytes(c in b"lsydfLSYDF" for c in range(256))
# By byte: whether it is a symbol that never starts a longer token.
_IS_PLAIN = bytes(c in b"(),.=<>*+:;" for c in range(256))


def spaced(text: str) -> str:
    encoded = text.encode()
    out = bytearray(2 * len(encoded))
    return out[: read(encoded, 0, len(encoded), out, 0, True)].decode()


@light_helper
def read(text: Text, at: int, end: int, out: Text, size: int, keeps_ids: bool) -> int:  # noqa: C901
    """Appends to the `size` bytes in `out`, at most two for each one read. Returns the new size.

    Spaces, symbols and words are read in this one function, since a call for each would be slow.
    """
    first = size
    while at < end:
        byte = text[at]
        if byte == _SPACE or _TAB <= byte <= _RETURN:
            at += 1
            continue
        out[size] = _SPACE
        if _IS_PLAIN[byte]:
            out[size + 1] = byte
            at, size = at + 1, size + 2
            continue
        following = text[at + 1] if at + 1 < end else _SPACE
        # Most words are told from literals at a glance.
        letter = _LETTERS[byte]
        is_word = letter > _NINE and (letter != _R or _LETTERS[following] != 0)
        after = at if is_word else _end_of_literal(text, at, end)
        if after > at:
            at, size = after, _with_literal(out, first, size)
        elif byte >= _WIDE and _is_wide_space(_character(text, at, end)):
            at += 2 if byte < 0xE0 else 3
        elif letter or byte >= _WIDE:
            start, size = at, size + 1
            while at < end:
                letter = _LETTERS[text[at]]
                if letter:
                    out[size] = letter
                elif text[at] >= _WIDE and _is_wide_letter(_character(text, at, end)):
                    out[size] = text[at]
                else:
                    break
                at, size = at + 1, size + 1
            if not keeps_ids and at - start >= _HASH_LENGTH:
                _blank_ids(text, start, at, out, size, 1)
        elif byte == _BACKTICK:
            start, before, width = at + 1, size, 1
            at, size = _with_plain_name(text, at, end, out, size)
            if at < start:
                (at, size), width = _with_quoted_name(text, at, end, out, size), 2
            if not keeps_ids and size - before >= width * (_HASH_LENGTH + 1):
                _blank_ids(text, start, at - 1, out, size, width)
        elif byte == _MINUS and following == _MINUS:
            at = _end_of_line_comment(text, at + 2, end)
        elif byte != _SLASH or following != _STAR:
            out[size + 1] = byte
            at, size = at + 1, size + 2
        elif at + 2 < end and text[at + 2] == _PLUS:
            out[size + 1], out[size + 2], out[size + 3] = _SLASH, _STAR, _PLUS
            at, size = at + 3, size + 4
        else:
            at = end_of_block_comment(text, at + 2, end)
    return size


@light_helper
def _with_literal(out: Text, first: int, size: int) -> int:
    """After `? ,` or `? , -` it takes that comma back, so a list of any length is one mark."""
    last = size - 2 if size > first and out[size - 1] == _MINUS else size
    if last - first >= 4 and out[last - 1] == _COMMA and out[last - 3] == _MARK:
        return last - 2
    out[size + 1] = _MARK
    return size + 2


@light_helper
def _with_plain_name(text: Text, start: int, end: int, out: Text, size: int) -> tuple[int, int]:
    """Reads nothing unless the quotes hold a word that starts with no digit."""
    at, last = start + 1, size + 1
    while at < end and _LETTERS[text[at]]:
        out[last] = _LETTERS[text[at]]
        at, last = at + 1, last + 1
    is_plain = at < end and text[at] == _BACKTICK and _LETTERS[text[start + 1]] > _NINE
    return (at + 1, last) if is_plain else (start, size)


@light_helper
def _with_quoted_name(text: Text, at: int, end: int, out: Text, size: int) -> tuple[int, int]:
    out[size + 1] = _BACKTICK
    at, last = at + 1, size + 2
    while at < end and text[at] != _BACKTICK:
        out[last], out[last + 1] = _HEX[text[at] >> 4], _HEX[text[at] & 15]
        at, last = at + 1, last + 2
    return (at + 1, last) if at < end else (end, size + 2)  # A name that was cut off is left out.


@light_helper
def _blank_ids(text: Text, at: int, end: int, out: Text, size: int, width: int) -> None:
    """Overwrites each uuid and hash in the name that `out` ends with, `width` bytes for each.

    A fingerprint ignores them, and tools make one for each run, which would make a group for each.
    """
    while at + _HASH_LENGTH <= end:
        after = _end_of_id(text, at, end)
        if after < end and text[after] >= _WIDE:  # An accent would join the last digit.
            return
        for place in range(size - (end - at) * width, size - (end - after) * width):
            out[place] = 0
        at = max(after, at + 1)


@light_helper
def _end_of_id(text: Text, start: int, end: int) -> int:
    """`start` if none starts there."""
    at = start
    while at < end and _IS_HEX[text[at]]:
        at += 1
    if at - start >= _HASH_LENGTH:
        return at
    if at - start != 8 or start + len(_UUID) > end:
        return start
    for place in range(len(_UUID)):
        byte = text[start + place]
        if not (byte in (_MINUS, _UNDERSCORE) if _UUID[place] == _MINUS else _IS_HEX[byte] == 1):
            return start
    return start + len(_UUID)


@light_helper
def _end_of_literal(text: Text, at: int, end: int) -> int:
    """`at` if none starts there."""
    byte = text[at]
    if _ZERO <= byte <= _NINE:
        return _end_of_number(text, at, end)
    if byte in (_QUOTE, _DOUBLE_QUOTE):
        return _end_of_string(text, at, end, True)
    if _LETTERS[byte] == _R and at + 1 < end and text[at + 1] in (_QUOTE, _DOUBLE_QUOTE):
        return _end_of_string(text, at + 1, end, False)
    if byte == _DOLLAR:
        return _end_of_function_body(text, at, end)
    opener = _character(text, at, end)
    if _is_curly_quote(opener):
        for place in range(at + 3, end):
            closer = _character(text, place, end)
            if closer == 0x2019 if opener <= 0x2019 else 0x201C <= closer <= 0x201D:
                return place + 3
        return end
    return at


@light_helper
def _end_of_string(text: Text, at: int, end: int, has_escapes: bool) -> int:
    quote, at = text[at], at + 1
    while at < end and text[at] != quote:
        at += 2 if has_escapes and text[at] == _BACKSLASH else 1
    return min(at + 1, end)


@light_helper
def _end_of_number(text: Text, start: int, end: int) -> int:
    """`start` if the digits begin a word, as in `1st`."""
    point = _end_of_digits(text, start, end)
    has_point = point < end and text[point] == _POINT
    at = _end_of_digits(text, point + 1, end) if has_point else point
    if at + 1 < end and _LETTERS[text[at]] == _E:
        exponent = at + 2 if text[at + 1] in (_PLUS, _MINUS) else at + 1
        if exponent < end and _ZERO <= text[exponent] <= _NINE:
            at = _end_of_digits(text, exponent, end)
    if at + 1 < end and _LETTERS[text[at]] == _B and _LETTERS[text[at + 1]] == _D:
        at += 2
    elif at < end and _IS_SUFFIX[text[at]]:
        at += 1
    if at == end or not _LETTERS[text[at]]:
        return at
    return point + 1 if has_point else start


@light_helper
def _end_of_digits(text: Text, at: int, end: int) -> int:
    while at < end and _ZERO <= text[at] <= _NINE:
        at += 1
    return at


@light_helper
def _end_of_function_body(text: Text, at: int, end: int) -> int:
    """It runs from `$$` or `$tag$` to the last such delimiter, which can only hide too much."""
    opened = _end_of_delimiter(text, at, end)
    if opened == at:
        return at
    for place in range(end - 2, opened - 1, -1):
        closed = _end_of_delimiter(text, place, end) if text[place] == _DOLLAR else place
        if closed > place:
            return closed
    return end


@light_helper
def _end_of_delimiter(text: Text, start: int, end: int) -> int:
    at = start + 1
    if at < end and _LETTERS[text[at]] > _NINE:
        while at < end and _LETTERS[text[at]]:
            at += 1
    return at + 1 if at < end and text[at] == _DOLLAR else start


@light_helper
def _end_of_line_comment(text: Text, at: int, end: int) -> int:
    """A backslash carries it on to the next line."""
    while at < end and text[at] != _RETURN:
        if text[at] == _LINE_FEED and text[at - 1] != _BACKSLASH:
            break
        at += 1
    return at


@light_helper
def end_of_block_comment(text: Text, at: int, end: int) -> int:
    depth = 1
    while depth and at + 1 < end:
        if text[at] == _STAR and text[at + 1] == _SLASH:
            depth, at = depth - 1, at + 1
        elif text[at] == _SLASH and text[at + 1] == _STAR:
            depth, at = depth + 1, at + 1
        at += 1
    return end if depth else at


@light_helper
def _character(text: Text, at: int, end: int) -> int:
    """The code point that starts here in two or three bytes, or else 0."""
    byte = int(text[at])
    if 0xC0 <= byte < 0xE0 and at + 1 < end:
        return (byte & 0x1F) << 6 | int(text[at + 1]) & 0x3F
    if 0xE0 <= byte < 0xF0 and at + 2 < end:
        return (byte & 0x0F) << 12 | (int(text[at + 1]) & 0x3F) << 6 | int(text[at + 2]) & 0x3F
    return 0


@light_helper
def _is_wide_letter(code: int) -> bool:
    return not (_is_wide_space(code) or _is_curly_quote(code))


@light_helper
def _is_wide_space(code: int) -> bool:
    others = (0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000, 0xFEFF)
    return 0x2000 <= code <= 0x200B or code in others


@light_helper
def _is_curly_quote(code: int) -> bool:
    return 0x2018 <= code <= 0x2019 or 0x201C <= code <= 0x201E
