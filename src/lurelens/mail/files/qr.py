"""QR codes in pictures. Runs in the sandbox."""

import io
from itertools import islice

import zxingcpp
from PIL import Image, ImageSequence

from lurelens.mail import limits
from lurelens.mail.files.opened import Opened

PIXELS = 50_000_000
FRAMES = 4
LONGEST_SIDE = 3000  # a larger picture is scaled down; a code that a phone can scan survives that
SHORTEST_SIDE = 21  # the smallest QR code has this many modules

_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF")  # Pillow hands some others to outside programs
_QR_ONLY = zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode)

Image.MAX_IMAGE_PIXELS = None  # `PIXELS` is the stricter limit


def read_image(data: bytes) -> bytes:
    with open_image(data) as image:
        opened = Opened(pictures=[(*image.size, None)])
        for frame in islice(ImageSequence.Iterator(image), FRAMES):
            limits.enforce(frame.width * frame.height, PIXELS, "pixels in an image")
            opened.codes += find_codes(frame)
    return opened.to_bytes()


def open_image(data: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(data), formats=_FORMATS)
    image.draft("L", (LONGEST_SIDE // 2, LONGEST_SIDE // 2))  # JPEG can skip most of its decoding
    limits.enforce(image.width * image.height, PIXELS, "pixels in an image")
    return image


def to_grey(image: Image.Image, longest_side: int) -> Image.Image:
    if image.has_transparency_data:  # shown on the mail's white page
        image = image.convert("LA")
        grey = Image.new("L", image.size, 255)
        grey.paste(image.getchannel("L"), mask=image.getchannel("A"))
    else:
        grey = image.convert("L")
    grey.thumbnail((longest_side, longest_side), Image.Resampling.BOX)
    return grey


def find_codes(image: Image.Image) -> list[str]:
    if min(image.size) < SHORTEST_SIDE:
        return []
    grey = to_grey(image, LONGEST_SIDE)
    if max(grey.size) < 200:  # one pixel a module, which the mail stretches
        grey = grey.resize((3 * grey.width, 3 * grey.height), Image.Resampling.NEAREST)
    return [code.text for code in zxingcpp.read_barcodes(grey, formats=_QR_ONLY)]
