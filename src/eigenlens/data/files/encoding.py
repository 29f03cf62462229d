"""From bytes to text."""

import re

from eigenlens.errors import InputError


def find_encoding(data: bytes) -> str | None:
    """Nothing for ASCII, which every usual encoding reads alike."""
    if b"\0" not in data[:4096]:
        if data.isascii():
            return None
        # chardet judges by letters: numbers and repeats would drown the few that tell.
        lines = b" ".join(line for line in data.splitlines() if not line.isascii())
        data = b" ".join(dict.fromkeys(re.split(rb'[\d\s.,;"-]+', lines)))
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    encoding = chardet.detect(data, encoding_era=era, prefer_superset=True)["encoding"]
    if encoding is None:
        raise InputError(
            "The file is binary, and in no format that Eigenlens reads. Save the table as CSV, "
            "xlsx or Parquet; if it is text after all, give --encoding."
        )
    return encoding


def encoding_notes(found: str | None) -> list[str]:
    """Unicode is recognised for certain; the older encodings only probably."""
    if found is None or found.lower().startswith("utf"):
        return []
    return [f"Read the text as {found}. If letters look wrong, give --encoding."]


def decode(data: bytes, encoding: str | None, first_line: int = 1) -> str:
    try:
        return data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise InputError(
            f"Line {line} is not {encoding} text. Give the file's encoding with --encoding."
        ) from error
