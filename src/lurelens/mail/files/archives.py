"""The files inside an archive, unpacked in memory and never to disk. Runs in the sandbox.

Each reader is given a line of JSON, with the archive's name and the passwords to try, and then the archive.
"""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import IO, Any, NoReturn

import orjson

from lurelens.errors import LockedError, UnreadableError
from lurelens.mail import limits
from lurelens.mail.files.formats import suffix_of
from lurelens.mail.files.opened import INNER_FILES, LOCKED, UNPACKED_BYTES, Inner, Opened

ZIP_ENTRIES = 20_000  # folders and the parts of a document included
SLOW_PASSWORDS = 4  # 7z makes each try take a third of a second
START_BYTES = 40_000  # enough to know a program or a disk image by

_TOO_LARGE = f"over the limit of {UNPACKED_BYTES:,} bytes unpacked from attachments"
_OTHER_METHOD = "it is packed by a method that is not read"
_AES = 99  # stands in the place of a ZIP's method
_PROGRAM_PARTS = ("AndroidManifest.xml", "AppxManifest.xml", "META-INF/MANIFEST.MF")


def read_zip(request: bytes) -> bytes:
    name, passwords, data = _split(request)
    limits.enforce(data.count(b"PK\x01\x02"), ZIP_ENTRIES, "entries in a ZIP")
    archive = zipfile.ZipFile(io.BytesIO(data))
    names = set(archive.namelist())
    if not names.isdisjoint(_PROGRAM_PARTS):
        return Opened(hazards=["is a program"]).to_bytes()
    if suffix_of(name) != "zip" and ("[Content_Types].xml" in names or names >= {"mimetype", "content.xml"}):
        from lurelens.mail.files.office.package import read_package

        opened = read_package(archive)
        if "xl/workbook.bin" in names:
            from lurelens.mail.files.office.sheets import read_sheets

            read_sheets(data, opened)
        return opened.to_bytes()
    return _unzip(archive, passwords).to_bytes()


def read_aes_zip(request: bytes) -> bytes:
    import pyzipper

    _, passwords, data = _split(request)
    return _unzip(pyzipper.AESZipFile(io.BytesIO(data)), passwords).to_bytes()


def _unzip(archive: zipfile.ZipFile, passwords: list[str]) -> Opened:
    members = [member for member in archive.infolist() if member.file_size or not member.filename.endswith("/")]
    opened = Opened(needs_aes=any(member.compress_type == _AES for member in members))
    # The library unpacks the other methods without a bound on memory.
    readable = {member for member in members if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)}
    if locked := [member for member in members if member.flag_bits & 1 and member in readable]:
        opened.was_unlocked = _unlock(archive, min(locked, key=lambda member: member.file_size or 1e12), passwords)
    for member in members:
        if member.flag_bits & 1 and not opened.was_unlocked:
            opened.add_file(Inner(member.filename, problem=LOCKED))
        elif member not in readable:
            opened.add_file(Inner(member.filename, problem=_OTHER_METHOD))
        else:
            _unpack(opened, member.filename, member.file_size, partial(archive.open, member))
    return opened


def _unlock(archive: zipfile.ZipFile, member: zipfile.ZipInfo, passwords: list[str]) -> bool:
    for password in passwords:
        archive.setpassword(password.encode())
        # One wrong password in 256 passes the first check, and then fails in any way.
        with suppress(Exception), archive.open(member) as stream:
            stream.read(UNPACKED_BYTES)
            return True
    return False


def _unpack(opened: Opened, name: str, size: int, open_member: Callable[[], Any]) -> None:
    """Of a file that is too large, the start is kept: a program may be padded to get past scanners."""
    fits = size <= opened.room
    try:
        with open_member() as stream:
            data = stream.read(size if fits else min(START_BYTES, opened.room))
    except Exception:  # one bad file must not hide the others, and each library has errors of its own
        opened.add_file(Inner(name, problem="it is damaged"))
    else:
        opened.add_file(Inner(name, data, "" if fits else _TOO_LARGE))


def read_tar(request: bytes) -> bytes:
    opened = Opened()
    with tarfile.open(fileobj=io.BytesIO(_split(request)[2]), mode="r:") as archive:
        for member in archive:
            if member.isfile():
                _unpack(opened, member.name, member.size, partial(archive.extractfile, member))
    return opened.to_bytes()


def _read_stream(open_stream: Callable[[IO[bytes]], Any], request: bytes) -> bytes:
    name, _, data = _split(request)
    with open_stream(io.BytesIO(data)) as stream:
        unpacked = stream.read(UNPACKED_BYTES + 1)
    name = _name_in_gzip(data) or name.rpartition("/")[2].rpartition(".")[0]
    fits = len(unpacked) <= UNPACKED_BYTES
    return Opened(files=[Inner(name, unpacked) if fits else Inner(name, unpacked[:START_BYTES], _TOO_LARGE)]).to_bytes()


def _name_in_gzip(data: bytes) -> str:
    """Archivers show this name, and the library skips it."""
    if not (data.startswith(b"\x1f\x8b") and data[3] & 8):
        return ""
    start = 12 + int.from_bytes(data[10:12], "little") if data[3] & 4 else 10
    return data[start : data.index(0, start)][-1000:].decode("latin-1")


read_gzip = partial(_read_stream, gzip.open)
read_bzip2 = partial(_read_stream, bz2.open)
read_xz = partial(_read_stream, lzma.open)


def read_rar(request: bytes) -> bytes:
    """Names, and files that are only stored. RAR's compression needs an outside program."""
    import rarfile

    rarfile.tool_setup = _refuse_outside_program
    archive = rarfile.RarFile(io.BytesIO(_split(request)[2]), errors="strict")
    if archive.needs_password() and not archive.infolist():
        raise LockedError(LOCKED)
    opened = Opened()
    for member in archive.infolist():
        if member.is_dir():
            continue
        if member.needs_password():
            opened.add_file(Inner(member.filename, problem=LOCKED))
        elif member.compress_type != rarfile.RAR_M0:
            opened.add_file(Inner(member.filename, problem=_OTHER_METHOD))
        else:
            _unpack(opened, member.filename, member.file_size, partial(archive.open, member))
    return opened.to_bytes()


def _refuse_outside_program(*_: object, **__: object) -> NoReturn:
    raise UnreadableError(_OTHER_METHOD)


def read_7z(request: bytes) -> bytes:
    import py7zr

    _, passwords, data = _split(request)
    try:
        archive = py7zr.SevenZipFile(io.BytesIO(data))
    except py7zr.PasswordRequired:  # its names are locked too
        names = []
    else:
        if not archive.needs_password():
            return _un7z(archive).to_bytes()
        names = [member.filename for member in archive.list() if not member.is_directory]
    for password in passwords[:SLOW_PASSWORDS]:
        with suppress(Exception):  # a wrong password fails in any way
            opened = _un7z(py7zr.SevenZipFile(io.BytesIO(data), password=password))
            opened.was_unlocked = opened.room < UNPACKED_BYTES
            return opened.to_bytes()
    if not names:
        raise LockedError(LOCKED)
    return Opened(files=[Inner(name, problem=LOCKED) for name in names[:INNER_FILES]]).to_bytes()


def _un7z(archive: Any) -> Opened:
    from py7zr.io import BytesIOFactory

    members = [member for member in archive.list() if not member.is_directory]
    limits.enforce(len(members), INNER_FILES, "files inside attachments")
    if sum(member.uncompressed for member in members) > UNPACKED_BYTES:
        return Opened(files=[Inner(member.filename, problem=_TOO_LARGE) for member in members])
    opened, unpacked = Opened(), BytesIOFactory(UNPACKED_BYTES)
    archive.extractall(factory=unpacked)
    for name, stream in unpacked.products.items():
        stream.seek(0)
        opened.add_file(Inner(name, stream.read()))
    return opened


def _split(request: bytes) -> tuple[str, list[str], bytes]:
    line, _, data = request.partition(b"\n")
    name, passwords = orjson.loads(line)
    return name, passwords, data
