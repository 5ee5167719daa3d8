"""QR codes in pictures. Runs in the sandbox."""

import io
from itertools import islice

import orjson
import zxingcpp
from PIL import Image, ImageSequence

from lurelens.mail import limits

PIXELS = 50_000_000
FRAMES = 4
LONGEST_SIDE = 3000  # a larger picture is scaled down; a code that a phone can scan survives that
SHORTEST_SIDE = 21  # the smallest QR code has this many modules

_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF")  # Pillow hands some others to outside programs
_QR_ONLY = zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode)

Image.MAX_IMAGE_PIXELS = None  # `PIXELS` is the stricter limit


def read_image(data: bytes) -> bytes:
    """The text of each code, as a JSON list."""
    codes: list[str] = []
    with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
        image.draft("L", (LONGEST_SIDE // 2, LONGEST_SIDE // 2))  # JPEG can skip most of its decoding
        for frame in islice(ImageSequence.Iterator(image), FRAMES):
            limits.enforce(frame.width * frame.height, PIXELS, "pixels in an image")
            codes += find_codes(frame)
    return orjson.dumps(list(dict.fromkeys(codes)))


def find_codes(image: Image.Image) -> list[str]:
    if min(image.size) < SHORTEST_SIDE:
        return []
    if image.has_transparency_data:  # shown on the mail's white page
        image = image.convert("LA")
        grey = Image.new("L", image.size, 255)
        grey.paste(image.getchannel("L"), mask=image.getchannel("A"))
    else:
        grey = image.convert("L")
    grey.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.BOX)
    if max(grey.size) < 200:  # one pixel a module, which the mail stretches
        grey = grey.resize((3 * grey.width, 3 * grey.height), Image.Resampling.NEAREST)
    return [code.text for code in zxingcpp.read_barcodes(grey, formats=_QR_ONLY)]
