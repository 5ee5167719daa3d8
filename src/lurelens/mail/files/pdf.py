"""The text, links and QR codes of a PDF. Runs in the sandbox; PDFium is built without JavaScript."""

import ctypes
from collections.abc import Iterator
from contextlib import closing

import orjson
import pypdfium2
from pypdfium2 import raw as pdfium

from lurelens.errors import UnreadableError
from lurelens.mail import limits
from lurelens.mail.files.qr import find_codes

PAGES = 50
DRAWN_PAGES = 3  # drawing finds a code however it is made, but costs far more than reading text
DRAWN_PIXELS = 1700  # the longer side: 145 dots an inch on A4


def read_pdf(data: bytes) -> bytes:
    """JSON: the `text`, link `urls` and QR `codes`, and what stays `unread`, in words."""
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise UnreadableError("it is locked with a password") from error
        raise
    texts: list[str] = []
    urls: list[str] = []
    codes: list[str] = []
    unread: list[str] = []
    with closing(document):
        for number in range(min(len(document), PAGES)):
            with closing(document[number]) as page:
                texts.append(page.get_textpage().get_text_bounded().replace("\x02", ""))  # a hyphen at a line's end
                urls += _link_targets(document, page)
                if number < DRAWN_PAGES:
                    codes += find_codes(page.render(DRAWN_PIXELS / max(page.get_size()), grayscale=True).to_pil())
                if not texts[-1].strip():
                    unread.append("pages that are only pictures")
        if len(document) > PAGES:
            unread.append(f"the pages after page {PAGES}")
        if document.count_attachments():
            unread.append("the files inside it")
        if pdfium.FPDFDoc_GetJavaScriptActionCount(document) > 0:
            unread.append("its scripts")
    text = "\n\n".join(texts)[: limits.TEXT_CHARACTERS]
    return orjson.dumps({"text": text, "urls": list(dict.fromkeys(urls)), "codes": codes, "unread": unread})


def _link_targets(document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[str]:
    position, link = ctypes.c_int(0), pdfium.FPDF_LINK()
    while pdfium.FPDFLink_Enumerate(page, position, link):
        action = pdfium.FPDFLink_GetAction(link)
        if action and (size := pdfium.FPDFAction_GetURIPath(document, action, None, 0)):
            target = ctypes.create_string_buffer(size)
            pdfium.FPDFAction_GetURIPath(document, action, target, size)
            yield target.value.decode(errors="replace")
