"""Opaque S/MIME signatures. Runs in the sandbox."""

from asn1crypto.cms import ContentInfo

from lurelens.errors import UnreadableError


def signed_content(data: bytes) -> bytes:
    """What was signed. The signature is not checked: anyone can have one, and it earns no trust."""
    content = ContentInfo.load(data)["content"]["encap_content_info"]["content"].native
    if not content:
        raise UnreadableError("it holds only a signature")
    return content
