"""Bytes to text."""

import binascii

import webencodings


def decode_base64(encoded: bytes) -> bytes:
    # The library gives up on a length one past a multiple of four, which a sender can arrange.
    try:
        return binascii.a2b_base64(encoded + b"==")
    except binascii.Error:
        return binascii.a2b_base64(encoded + b"A==")


def decode_text(data: bytes, charset: str | None = None) -> str:
    return webencodings.decode(data, webencodings.lookup(charset or "") or webencodings.UTF8)[0]
