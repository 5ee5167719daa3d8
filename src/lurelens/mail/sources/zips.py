"""Opening a ZIP and its members, with the cause named when that fails."""

import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from lurelens.errors import UnreadableError
from lurelens.mail.sources.streams import chunks_of

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OverflowError)


def open_zip(stream: IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(stream)
    except _DAMAGE as error:
        raise UnreadableError(f"the ZIP is damaged or cut short: {error}") from error


def package_kind(archive: zipfile.ZipFile) -> str:
    """Office files are ZIPs too: "workbook", "document", or nothing for a ZIP of files."""
    names = set(archive.namelist())
    if not names.isdisjoint(("xl/workbook.xml", "xl/workbook.bin")):
        return "workbook"
    if "mimetype" in names and b"opendocument.spreadsheet" in next(
        member_chunks(archive, archive.getinfo("mimetype")), b""
    ):
        return "workbook"
    return "" if names.isdisjoint(("[Content_Types].xml", "mimetype", "META-INF/MANIFEST.MF")) else "document"


def member_chunks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    if member.flag_bits & 1:
        raise UnreadableError("it is locked with a password: unpack the ZIP first")
    # The library unpacks the other methods without a bound on memory.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UnreadableError("it is packed by another method than Deflate: unpack the ZIP first")
    try:
        with archive.open(member) as stream:
            yield from chunks_of(stream)
    except _DAMAGE as error:
        raise UnreadableError(f"the ZIP is damaged: {str(error)[:200] or 'cut short'}") from error
