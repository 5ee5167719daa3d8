"""The text, links, QR codes and inner files of a PDF. Runs in the sandbox; PDFium is built without JavaScript."""

import ctypes
import re
import time
from collections.abc import Iterator
from contextlib import closing

import pypdfium2
from PIL import Image
from pypdfium2 import raw as pdfium

from lurelens.errors import LockedError
from lurelens.mail.files.opened import LOCKED, Inner, Opened
from lurelens.mail.files.qr import find_codes
from lurelens.mail.unread import Cause

PAGES = 50
ALWAYS_DRAWN = 3  # drawing finds a code however it is made, but costs far more than reading text
DRAWING_SECONDS = 2  # of processor time, after which later pages are only read
DRAWN_PIXELS = 1700  # the longer side: 145 dots an inch on A4
CAPTION_WORDS = 30  # a page with a picture and fewer words may be a scan under a heading

_BLOCKS = re.compile("[\u2580-\u25a0]")  # letters that a code can be set in


def read_pdf(data: bytes) -> bytes:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise LockedError(LOCKED) from error
        raise
    opened = Opened()
    stop_drawing = time.process_time() + DRAWING_SECONDS
    with closing(document):
        for number in range(min(len(document), PAGES)):
            with closing(document[number]) as page:
                text = page.get_textpage().get_text_bounded().replace("\x02", "")  # a hyphen at a line's end
                opened.add_text(text + "\n\n")
                opened.urls += _link_targets(document, page)
                if not text.strip() or (len(text.split()) < CAPTION_WORDS and _has_picture(page)):
                    opened.leave_out(Cause.PICTURE, "pages that are only pictures")
                    opened.pictures.append((DRAWN_PIXELS, DRAWN_PIXELS, number))
                if number >= ALWAYS_DRAWN and _is_only_text(page) and not _BLOCKS.search(text):
                    continue
                if number < ALWAYS_DRAWN or time.process_time() < stop_drawing:
                    opened.codes += find_codes(draw(page))
                else:
                    opened.leave_out(Cause.PASSED_OVER, "QR codes on its later pages")
        if len(document) > PAGES:
            opened.leave_out(Cause.PASSED_OVER, f"the pages after page {PAGES}")
        for number in range(document.count_attachments()):
            inner = document.get_attachment(number)
            opened.add_file(Inner(inner.get_name(), bytes(inner.get_data())))
        if pdfium.FPDFDoc_GetJavaScriptActionCount(document) > 0:
            opened.leave_out(Cause.PASSED_OVER, "its scripts")
    return opened.to_bytes()


def draw(page: pypdfium2.PdfPage) -> Image.Image:
    return page.render(DRAWN_PIXELS / max(page.get_size()), grayscale=True).to_pil()


def _has_picture(page: pypdfium2.PdfPage) -> bool:
    return any(True for _ in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]))


def _is_only_text(page: pypdfium2.PdfPage) -> bool:
    is_all_text = all(part.type == pdfium.FPDF_PAGEOBJ_TEXT for part in page.get_objects())
    return is_all_text and not pdfium.FPDFPage_GetAnnotCount(page)


def _link_targets(document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[str]:
    position, link = ctypes.c_int(0), pdfium.FPDF_LINK()
    while pdfium.FPDFLink_Enumerate(page, position, link):
        action = pdfium.FPDFLink_GetAction(link)
        if action and (size := pdfium.FPDFAction_GetURIPath(document, action, None, 0)):
            target = ctypes.create_string_buffer(size)
            pdfium.FPDFAction_GetURIPath(document, action, target, size)
            yield target.value.decode(errors="replace")
