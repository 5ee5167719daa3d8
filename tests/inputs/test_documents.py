import io
import struct

import openpyxl
import pytest
from input_mail import LURE, NOTE, URL, carrying, pdf, pdf_stream, pdf_text, qr_image, saved, unread, zipped
from outlook_writers import compound_file
from test_archives import PROGRAM

from lurelens.mail.files.office.package import SHEET_BYTES
from lurelens.mail.parse import parse_message
from lurelens.mail.unread import Cause

RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def read(data, name="a"):
    return parse_message(carrying(name, data))


def urls(message):
    return [link.url for link in message.content.links]


def package(parts):
    return zipped({"[Content_Types].xml": "<Types/>", "docProps/app.xml": "<t>Not shown</t>", **parts})


def related(kind, target):
    link = f'<Relationship Type="{RELATIONSHIPS}/{kind}" Target="{target}" TargetMode="External"/>'
    return {"word/_rels/document.xml.rels": f"<Relationships>{link}</Relationships>"}


def word(body):
    return {"word/document.xml": f"<w:document><w:body>{body}</w:body></w:document>"}


def old_word(*pieces, flags=0):
    """Each piece is text, stored in 8 bits if it is ASCII."""
    document, starts, descriptors = bytearray(1024), [0], b""
    struct.pack_into("<H", document, 10, flags)
    for piece in pieces:
        descriptors += struct.pack("<HIH", 0, 2 * len(document) + (1 << 30) if piece.isascii() else len(document), 0)
        document += piece.encode("ascii" if piece.isascii() else "utf-16-le")
        starts.append(starts[-1] + len(piece))
    table = struct.pack(f"<{len(starts)}I", *starts) + descriptors
    return {"WordDocument": bytes(document), "0Table": b"\1\2\0ab\2" + struct.pack("<I", len(table)) + table}


def packaged(name, data):
    return bytes(6) + b"a\0C:\\" + name + b"\0" + struct.pack("<II2sI", 0, 2, b"t\0", len(data)) + data


def test_word_text_is_joined_across_runs_and_its_links_are_found():
    runs = "".join(f"<w:r><w:t>{piece}</w:t></w:r>" for piece in (LURE[:7], f"<![CDATA[{LURE[7:]}]]>"))
    field = '<w:instrText>HYPERLINK "https://b.</w:instrText><w:instrText>example/"</w:instrText>'
    message = read(package(word(f"<w:p>{runs}</w:p><w:p>{field}<w:t>Café</w:t></w:p>") | related("hyperlink", URL)))
    assert message.text == f"Notes\n{NOTE}\n{LURE}\nCafé"
    assert (urls(message), unread(message)) == ([URL, "https://b.example/"], [])


def test_a_workbook():
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    workbook.active.append([LURE, 42, '=HYPERLINK("https://b.example/", "Open")'])
    workbook.active["A1"].hyperlink = URL
    workbook.save(file)
    message = read(file.getvalue())
    assert (message.text, set(urls(message))) == (f"Notes\n{NOTE}\n{LURE}", {URL, "https://b.example/"})


def test_a_large_sheet_is_read_in_part_and_is_not_damaged():
    sheet = f"<sheet><is><t>{LURE}</t></is>" + f"<c><v>{'1' * 300}</v></c>" * (SHEET_BYTES // 300) + "</sheet>"
    message = read(package({"xl/worksheets/sheet1.xml": sheet}))
    assert (LURE in message.text, [one.cause for one in message.content.unread]) == (True, [Cause.PASSED_OVER])


def test_slides_come_in_order_without_their_templates():
    slides = {f"ppt/slides/slide{number}.xml": f"<a:p><a:t>Slide {number}</a:t></a:p>" for number in (10, 2)}
    message = read(package(slides | {"ppt/slideLayouts/slideLayout1.xml": "<a:t>Click to edit</a:t>"}))
    assert message.text == f"Notes\n{NOTE}\nSlide 2\nSlide 10"


def test_an_open_document():
    content = f'<text:p>Open <text:a xlink:href="{URL}">this</text:a> page</text:p>'
    message = read(zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content}))
    assert (message.text, urls(message)) == (f"Notes\n{NOTE}\nOpen this page", [URL])


def test_an_old_word_file():
    message = read(compound_file(old_word(f'{LURE}\r\x13 HYPERLINK "{URL}" \x14', "Счёт\x15\r")))
    assert (message.text, urls(message)) == (f"Notes\n{NOTE}\n{LURE}\nСчёт", [URL])


def test_an_old_workbook():
    def record(kind, data=b""):
        return struct.pack("<HH", kind, len(data)) + data

    def workbook(sheet_type):
        start, end = record(0x809, struct.pack("<HH12x", 0x600, 5)), record(0x0A)
        sheet = record(0x85, struct.pack("<IBBBB1s", len(start) + 13 + len(end), 0, sheet_type, 1, 0, b"A"))
        cell = record(0x204, struct.pack("<6xHB", len(LURE), 0) + LURE.encode())
        return compound_file({"Workbook": start + sheet + end + start + cell + end})

    assert read(workbook(0)).text == f"Notes\n{NOTE}\n{LURE}"
    assert read(workbook(1)).content.carried.hazards == ["attachment a has macros"]


def test_an_old_presentation():
    def record(version, kind, data):
        return struct.pack("<HHI", version, kind, len(data)) + data

    master = record(15, 1016, record(0, 4008, b"Click to edit"))
    slide = record(15, 1006, record(0, 4000, LURE.encode("utf-16-le")) + record(0, 4026, URL.encode("utf-16-le")))
    message = read(compound_file({"PowerPoint Document": master + slide}))
    assert (message.text, urls(message)) == (f"Notes\n{NOTE}\n{LURE}", [URL])


@pytest.mark.parametrize(
    "wrap",
    [
        lambda picture: package({"word/media/image1.png": picture}),
        lambda picture: compound_file(old_word("\r") | {"Data": bytes(30) + picture + bytes(9)}),
    ],
)
def test_a_qr_code_in_a_documents_picture(wrap):
    content = read(wrap(saved(qr_image()))).content
    assert [(link.url, link.kind) for link in content.links] == [(URL, "qr")]
    assert [one.cause for one in content.unread] == [Cause.PICTURE]


def test_a_qr_code_on_a_late_page_of_a_pdf():
    code = qr_image(scale=1)
    dark = [(x, y) for x in range(code.width) for y in range(code.height) if not code.getpixel((x, y))]
    squares = "".join(f"{200 + 2 * x} {500 - 2 * y} 2 2 re\n" for x, y in dark) + "f"
    assert urls(read(pdf(*[pdf_text("Terms")] * 40, pdf_stream(squares.encode())))) == [URL]


def pdf_holding(name, data):
    names = f"/Names<</EmbeddedFiles<</Names[(a)<</Type/Filespec/F({name})/EF<</F 3 0 R>>>>]>>>>"
    return pdf(pdf_text("Invoice"), forms=[pdf_stream(data)], catalog=names)


RISKY = {
    "macros": (package({"word/vbaProject.bin": b"x"}), "has macros"),
    "renamed macros": (zipped({"[Content_Types].xml": '<Override ContentType="a/b.vbaProject"/>'}), "has macros"),
    "macro sheet": (package({"xl/macrosheets/sheet1.xml": "<a/>"}), "has macros"),
    "basic": (zipped({"mimetype": "", "content.xml": "<a/>", "Basic/Standard/Module1.xml": "<a/>"}), "has macros"),
    "old macros": (compound_file(old_word("Hi") | {"Macros": {"VBA": {"_VBA_PROJECT": b"x"}}}), "has macros"),
    "template": (package(related("attachedTemplate", "https://kit.example/a.dotm")), "fetches a template"),
    "field": (package(word("<w:instrText> DDEAUTO a b</w:instrText>")), "starts a program"),
    "object": (
        package({"word/embeddings/a.bin": compound_file({"\x01Ole10Native": packaged(b"a.vbs", b"inert")})}),
        "a.vbs in word/embeddings/a.bin in attachment a is a program",
    ),
    "in a PDF": (pdf_holding("b.pdf", PROGRAM), "b.pdf in attachment a is a program"),
    "in RTF": (rb"{\rtf1 Hi{\object{\*\objclass Package}}}", "object inside it"),
}


@pytest.mark.parametrize("kind", RISKY)
def test_a_document_that_can_run_something(kind):
    data, hazard = RISKY[kind]
    assert hazard in read(data).content.carried.hazards[0]


@pytest.mark.parametrize("target", ["file:///C:\\Users\\sam\\Letter.dotm", "https://files.corp.example/Letter.dotx"])
def test_an_ordinary_template_is_no_hazard(target):
    content = read(package(related("attachedTemplate", target))).content
    assert (content.carried.hazards, content.links) == ([], [])


@pytest.mark.parametrize(
    "streams",
    [{"EncryptedPackage": b"x"}, old_word("x", flags=0x100), {"Workbook": b"\x09\x08\x02\0ab\x2f\0\0\0"}],
)
def test_a_locked_document(streams):
    assert [one.cause for one in read(compound_file(streams)).content.unread] == [Cause.LOCKED]


def test_xml_entities_are_never_expanded():
    document = '<!DOCTYPE a [<!ENTITY b "words">]><t>&b;</t>'
    assert unread(read(package({"word/document.xml": document}))) == [
        "attachment a (it is damaged: it declares XML entities)"
    ]
