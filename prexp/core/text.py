"""The encoding of a file that a user has saved."""

import codecs

# No encoding has these bytes inside a character, but for UTF-16 and ISO 2022.
_PUNCTUATION = bytes(range(0x30)) + b";"
_AS_SPACES = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))


def telling_words(content: bytes) -> list[bytes]:
    """The distinct words that are not plain ASCII, and so depend on the encoding."""
    words = () if content.isascii() else dict.fromkeys(content.translate(_AS_SPACES).split())
    return [word for word in words if not word.isascii()]


def encoding_of(content: bytes) -> str | None:
    """The codec's name, or None if the bytes are not text."""
    # A table's numbers and repeated labels would drown the few words that tell.
    is_divisible = b"\0" not in content and b"\x1b$" not in content
    sample = b" ".join(telling_words(content)) + b"\n" if is_divisible else content
    if is_divisible and sample.isascii():
        return "utf-8"
    import chardet

    found = chardet.detect(
        sample,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        compat_names=False,
        no_match_encoding=None,
    )["encoding"]
    return found and codecs.lookup(found).name.removesuffix("-sig")
