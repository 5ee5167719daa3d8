"""CPU time to read attachments, small and large, with the child process that reads them.

python benchmarks/attachments.py
"""

import io
import os
import sys
import time
from pathlib import Path

import psutil
from PIL import Image, ImageDraw, ImageFont

from lurelens.mail.files import sandbox
from lurelens.mail.limits import Budget
from lurelens.mail.parse import parse_message

sys.path.append(str(Path(__file__).parent.parent / "tests" / "inputs"))
from input_mail import LURE, carrying, pdf, pdf_stream, qr_image, saved, zipped


def photo(width, height):
    image = Image.effect_noise((width // 8, height // 8), 60).resize((width, height)).convert("RGB")
    image.paste(qr_image(scale=12), (50, 50))
    return image


def printed(lines):
    image = Image.new("L", (800, 30 * lines + 40), 255)
    ImageDraw.Draw(image).multiline_text((20, 20), f"{LURE}\n" * lines, 0, ImageFont.load_default(20), spacing=10)
    return image


def files():
    page = pdf_stream(("BT /F 11 Tf 40 780 Td 14 TL " + f"({LURE}) ' " * 50 + "ET 40 800 500 1 re f").encode())
    scans = io.BytesIO()
    printed(40).save(scans, "PDF", save_all=True, append_images=[printed(40)] * 19)
    return {
        "A ZIP of one text": zipped({"a.txt": LURE}),
        "A ZIP of 900 texts": zipped({f"{number}.txt": f"{number} {LURE}" for number in range(900)}),
        "A ZIP of 30 MB": zipped({"a.bin": os.urandom(30_000_000)}),
        "A PDF of one page": pdf(page),
        "A PDF of 50 pages": pdf(*[page] * 50),
        "A PDF of 20 scans, without their words": scans.getvalue(),
        "A QR code": saved(qr_image()),
        "A QR code in a photo of 12 million pixels": saved(photo(4000, 3000), "JPEG"),
    }


def milliseconds(read, *arguments):
    def spent():
        return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())

    before = spent()
    read(*arguments)
    return 1000 * (spent() - before)


def show(name, read, *arguments):
    """The system counts a child's time in steps of 10 ms, so the later times are a mean."""
    sandbox._end_idle()
    first, *later = (milliseconds(read, *arguments) for _ in range(6))
    print(f"| {name} | {first:,.0f} ms | {sum(later) / len(later):,.0f} ms |", flush=True)


if __name__ == "__main__":
    for name, data in files().items():
        show(name, parse_message, carrying("a", data))
    for lines in (3, 50):
        request = b"\n" + saved(printed(lines))
        show(f"The words of {lines} lines", lambda request: sandbox.run("ocr", request, Budget()), request)
