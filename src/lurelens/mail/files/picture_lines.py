"""Whether a picture looks like text, told in milliseconds. Runs in the sandbox."""

import re

from PIL import Image, ImageChops

from lurelens.mail.files.qr import open_image, to_grey

SIDE = 1000
CONTRAST = 40  # grey levels, between the two sides of a stroke's edge
STROKE_EDGES = 30  # in one row of pixels: a few words
_LINE = re.compile(rb"(?<!\x01)\x01{3,60}(?!\x01)")  # rows that cross letters; more than 60 are a photo


def count_lines(data: bytes) -> bytes:
    """A line of text is a low band of rows that cross many strokes."""
    with open_image(data) as image:
        grey = to_grey(image, SIDE)
    edges = ImageChops.difference(grey, ImageChops.offset(grey, 1, 0)).point(lambda step: 255 * (step > CONTRAST))
    shares = edges.resize((1, grey.height), Image.Resampling.BOX).tobytes()
    rows = bytes(share * grey.width >= 255 * STROKE_EDGES for share in shares)
    return b"%d" % len(_LINE.findall(rows))
