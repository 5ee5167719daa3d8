"""Small writers of .msg, winmail.dat and PST files.

A message is a dict from property number to str (Unicode), `Ansi`, bytes or int; "files" holds its attachments, which
are such dicts too. An attachment whose DATA is a dict is an attached message.
"""

import itertools
import struct

CLASS, SUBJECT, HEADERS, SENDER_NAME, SENDER_ADDRESS = 0x001A, 0x0037, 0x007D, 0x0C1A, 0x0C1F
BODY, RTF, HTML, DISPLAY_NAME, DATA, METHOD, NAME = 0x1000, 0x1009, 0x1013, 0x3001, 0x3701, 0x3705, 0x3707
FLAGS, INTERNET_CODEPAGE, MESSAGE_CODEPAGE = 0x0E07, 0x3FDE, 0x3FFD

END_OF_CHAIN, FAT_SECTOR, FREE = 0xFFFFFFFE, 0xFFFFFFFD, 0xFFFFFFFF


class Ansi(bytes):
    """Text in the message's code page."""


def _typed(message):
    for tag, value in message.items():
        if isinstance(value, str):
            yield tag, 0x1F, value.encode("utf-16-le")
        elif isinstance(value, int):
            yield tag, 0x03, struct.pack("<I", value)
        elif tag != "files":
            yield tag, {Ansi: 0x1E, bytes: 0x102, dict: 0x0D}[type(value)], value


def _padded(data, size):
    return data + bytes(-len(data) % size)


def msg(message):
    return compound_file(_storage(message, 32))


def _storage(message, header_size):
    tree, table = {}, bytes(header_size)
    for tag, kind, value in _typed(message):
        if kind == 0x03:
            table += struct.pack("<HHI8s", kind, tag, 6, value)
        else:
            tree[f"__substg1.0_{tag:04X}{kind:04X}"] = _storage(value, 24) if kind == 0x0D else value
    for number, file in enumerate(message.get("files", ())):
        tree[f"__attach_version1.0_#{number:08X}"] = _storage(file, 8)
    return {**tree, "__properties_version1.0": table}


class _Sectors:
    def __init__(self, size):
        self.size, self.data, self.chain = size, b"", []

    def add(self, data):
        first, count = len(self.chain), -(-len(data) // self.size)
        self.data += _padded(data, self.size)
        self.chain += [*range(first + 1, first + count), END_OF_CHAIN][:count]
        return first if count else END_OF_CHAIN


def compound_file(tree):
    """`tree` maps names to bytes (streams) or dicts (storages). At most 7 MB."""
    sectors, mini = _Sectors(512), _Sectors(64)
    entries = [{"name": "Root Entry", "kind": 5, "right": FREE}]

    def add_children(children):
        following = FREE
        for name, value in children.items():
            entry = {"name": name, "right": following}
            if isinstance(value, dict):
                entry |= {"kind": 1, "child": add_children(value)}
            else:
                entry |= {"kind": 2, "size": len(value), "start": (mini if len(value) < 4096 else sectors).add(value)}
            following = len(entries)
            entries.append(entry)
        return following

    entries[0]["child"] = add_children(tree)
    entries[0] |= {"start": sectors.add(mini.data), "size": len(mini.data)}
    mini_table = sectors.add(struct.pack(f"<{len(mini.chain)}I", *mini.chain))
    directory = sectors.add(b"".join(_directory_entry(**entry) for entry in entries))
    used = len(sectors.chain)
    tables = -(-used // 127)
    chain = [*sectors.chain, *[FAT_SECTOR] * tables, *[FREE] * (127 * tables - used)]
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack("<16x5H10x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack("<8I", tables, directory, 0, 4096, mini_table, -(-len(mini.chain) // 128), END_OF_CHAIN, 0)
    header += struct.pack("<109I", *range(used, used + tables), *[FREE] * (109 - tables))
    return header + sectors.data + struct.pack(f"<{len(chain)}I", *chain)


def _directory_entry(name, kind, right, child=FREE, start=0, size=0):
    encoded = name.encode("utf-16-le")
    return struct.pack("<64sHBB3I36xIQ", encoded, len(encoded) + 2, kind, 1, FREE, right, child, start, size)


def tnef(message):
    data = b"\x78\x9f\x3e\x22\x01\x00" + _attribute(1, 0x69003, _property_list(message))
    for file in message.get("files", ()):
        data += _attribute(2, 0x69002, bytes(14)) + _attribute(2, 0x69005, _property_list(file))
    return data


def _attribute(level, name, value):
    return struct.pack("<BII", level, name, len(value)) + value + struct.pack("<H", sum(value) & 0xFFFF)


def _property_list(message):
    values = []
    for tag, kind, value in _typed(message):
        if kind == 0x0D:
            value = bytes.fromhex("0703020000000000c000000000000046") + tnef(value)
        counts = b"" if kind == 0x03 else struct.pack("<II", 1, len(value))
        values.append(struct.pack("<HH", kind, tag) + counts + _padded(value, 4))
    return struct.pack("<I", len(values)) + b"".join(values)


def pst(*messages):
    """One folder of a few small messages, in the Unicode format. It has no checksums, which readpst does not read."""
    blocks = []

    def block(data, internal=False):
        blocks.append((4 * len(blocks) + 4 + 2 * internal, data))
        return blocks[-1][0]

    def subnodes(*nodes):
        entries = b"".join(struct.pack("<3Q", *node) for node in nodes)
        return block(struct.pack("<BBH4x", 2, 0, len(nodes)) + entries, internal=True)

    def node(message):
        """The blocks of a message's properties and of its attachments."""
        files = []
        for number, file in enumerate(message.get("files", ()), 1):
            inner = subnodes((0x200184, *node(file[DATA]))) if isinstance(file[DATA], dict) else 0
            files.append((0x8005 + 32 * number, block(_property_context({METHOD: 5 if inner else 1, **file})), inner))
        table = files and subnodes((0x671, block(_table_context([file[0] for file in files])), 0), *files)
        return block(_property_context({CLASS: "IPM.Note", FLAGS: 1, **message})), table or 0

    top, inbox = 0x8022, 0x8042
    nodes = [
        (0x21, block(_property_context({DISPLAY_NAME: "Mail", 0x35E0: struct.pack("<20xI", top)})), 0, 0),
        (top, block(_property_context({DISPLAY_NAME: "Top", 0x3602: 0})), 0, 0),
        (inbox, block(_property_context({DISPLAY_NAME: "Inbox", 0x3602: len(messages)})), 0, top),
        *((0x200024 + 32 * number, *node(message), inbox) for number, message in enumerate(messages)),
    ]
    data, places = b"", []
    for identifier, content in blocks:
        places.append(struct.pack("<QQHH4x", identifier, 2048 + len(data), len(content), 2))
        data += _padded(content, 64)
    header = struct.pack("<4s4x2sH172xQ24x4Q", b"!BDN", b"SM", 23, 2048 + len(data), 1, 1024, 2, 1536)
    return _padded(header, 1024) + _page([struct.pack("<4Q", *node) for node in nodes], 1) + _page(places, 2) + data


def _page(entries, identifier):
    size = len(entries[0])
    assert len(entries) <= 488 // size
    return struct.pack("<488s4B12xQ", b"".join(entries), len(entries), 488 // size, size, 0, identifier)


def _heap(client, items):
    """Item N, counted from 1, has the handle 32 * N."""
    offsets = list(itertools.accumulate(map(len, items), initial=12))
    head = struct.pack("<HBBI4x", offsets[-1], 0xEC, client, 32)
    return head + b"".join(items) + struct.pack(f"<HH{len(offsets)}H", len(items), 0, *offsets)


def _property_context(message):
    records, values = b"", []
    for tag, kind, value in sorted(_typed(message)):
        if kind != 0x03:
            values.append(struct.pack("<II", 0x200184, 0) if kind == 0x0D else value)
            value = struct.pack("<I", 32 * (2 + len(values)))
        records += struct.pack("<HH", tag, kind) + value
    return _heap(0xBC, [struct.pack("<4BI", 0xB5, 2, 6, 0, 64), records, *values])


def _table_context(row_ids):
    info = struct.pack("<BB4H3I", 0x7C, 1, 4, 4, 4, 5, 64, 128, 0) + struct.pack("<3H2B", 0x03, 0x67F2, 0, 4, 0)
    index = b"".join(struct.pack("<II", row_id, number) for number, row_id in enumerate(row_ids))
    rows = b"".join(struct.pack("<IB", row_id, 0x80) for row_id in row_ids)
    return _heap(0x7C, [info, struct.pack("<4BI", 0xB5, 4, 4, 0, 96), index, rows])
