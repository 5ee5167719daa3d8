"""Files that run, or open something that runs: known by their first bytes or by their name."""

import re

from lurelens.mail.files.formats import suffix_of

_PROGRAM, _SHORTCUT, _DISK, _MACROS = "is a program", "is a shortcut", "is a disk image", "has macros"
_NOTEBOOK = "is a OneNote file, which can hide a program"

_BY_SUFFIX = {
    suffix: hazard
    for hazard, suffixes in {
        _PROGRAM: "exe scr com pif cpl dll ocx msi msp msix msixbundle appx appxbundle appinstaller application "
        "cab jar jnlp apk xll wll bat cmd js jse vbs vbe wsf wsh wsc sct ps1 psm1 hta chm msc reg diagcab "
        "gadget command scpt pyw",
        _SHORTCUT: "lnk url scf website rdp iqy slk appref-ms library-ms search-ms searchconnector-ms "
        "settingcontent-ms desktop inetloc fileloc",
        _DISK: "iso img udf vhd vhdx vmdk wim dmg daa",
        _MACROS: "docm dotm xlsm xltm xlam xla pptm potm ppsm ppam ppa accde mde",
        _NOTEBOOK: "one onepkg",
    }.items()
    for suffix in suffixes.split()
}
_PROGRAM_TYPES = ("application/x-msdownload", "application/x-dosexec", "application/hta", "application/javascript")
_BY_START = (
    (
        re.compile(rb"MZ.{0,62}\0|\x7fELF|[\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba\xbe|MSCF\0{4}|ITSF\x03\0|#@~\^", re.S),
        _PROGRAM,
    ),
    (re.compile(rb"L\0\0\0\x01\x14\x02\0|(?:\xef\xbb\xbf)?\s{0,99}\[(?i:InternetShortcut|Desktop Entry)\]"), _SHORTCUT),
    (re.compile(rb"conectix|vhdxfile|MSWIM\0|KDMV|.{54}FAT1[26] |.{82}FAT32 |.{3}NTFS {4}", re.S), _DISK),
    (re.compile(rb"ActiveMime"), _MACROS),
    (re.compile(rb"\xe4\x52\x5c\x7b\x8c\xd8\xa7\x4d"), _NOTEBOOK),
)
_DISK_MARKS = ((32769, b"CD001"), (32769, b"BEA01"), (-512, b"conectix"), (-512, b"koly\0"))
_DIRECTION_OVERRIDE = re.compile("[\u202d\u202e]")


def hazard_of(name: str, media_type: str, data: bytes, format: str) -> str:
    """Words to follow the file's name; empty for a file that is none of these."""
    if _DIRECTION_OVERRIDE.search(name):
        return "has its name written backwards to hide its type"
    suffix = suffix_of(name)
    is_named_after_a_site = suffix == "com" and format in ("mail", "msg", "image", "pdf")
    if suffix in _BY_SUFFIX and not is_named_after_a_site:
        return _BY_SUFFIX[suffix]
    for start, hazard in _BY_START:
        if start.match(data):
            return hazard
    if any(data.startswith(mark, place) for place, mark in _DISK_MARKS):
        return _DISK
    return _PROGRAM if media_type in _PROGRAM_TYPES and not format else ""
