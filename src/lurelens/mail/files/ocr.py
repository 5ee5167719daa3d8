"""The words in a picture or on a scanned page. Runs in the sandbox.

One network marks the lines of text and another reads each. They come from RapidOCR's wheel, but its code is not
imported: that alone takes longer than reading a picture.
"""

import os
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from lurelens.mail.files.opened import PICTURE_CHARACTERS
from lurelens.mail.files.qr import open_image, to_grey

# Official builds of ONNX Runtime send telemetry unless this is set before the import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

SIDE = 1280
SHORT_LINE = 20  # characters; a heading or a button does not run on into the next line
MOST_LINES = 1000

# What the networks were trained with.
_SIDE_STEP = 32
_LINE_HEIGHT = 48
_MARKED = 0.3  # a pixel with this score is in the core of a line
_GROWTH = 1.6  # from that core to the whole line
_LEAST_SCORE = 0.5  # of a line, from either network


class _Box(NamedTuple):
    x: float  # of its centre
    y: float
    width: float  # along the line
    height: float
    angle: float


def read_words(request: bytes) -> bytes:
    """`request` is a line with the page's number, empty for a picture, and then the file."""
    page, _, data = request.partition(b"\n")
    grey = np.asarray(_draw_page(data, int(page)) if page else _draw_picture(data))
    lines = ((text, box) for box in _in_reading_order(_find_lines(grey)) if (text := _read_line(grey, box)))
    letters = chain.from_iterable(_paragraphs(lines))
    return "".join(islice(letters, PICTURE_CHARACTERS)).strip().encode()  # lines past that are never read


def _draw_picture(data: bytes) -> Image.Image:
    with open_image(data) as image:
        return to_grey(image, SIDE)


def _draw_page(data: bytes, number: int) -> Image.Image:
    import pypdfium2  # slow to import, and most pictures are no page

    from lurelens.mail.files.pdf import draw

    with closing(pypdfium2.PdfDocument(data)) as document:
        return to_grey(draw(document[number]), SIDE)


def _find_lines(grey: np.ndarray) -> Iterator[_Box]:
    height, width = grey.shape
    size = [max(1, round(side / _SIDE_STEP)) * _SIDE_STEP for side in (width, height)]
    scores = cv2.resize(_run("det", cv2.resize(grey, size))[0], (width, height))
    marked = cv2.dilate((scores > _MARKED).astype(np.uint8), np.ones((2, 2), np.uint8))
    for outline in cv2.findContours(marked, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0][:MOST_LINES]:
        core = _box_around(outline)
        if min(core.width, core.height) >= 3 and _cut_out(scores, core).mean() >= _LEAST_SCORE:
            margins = _GROWTH * core.width * core.height / (core.width + core.height)
            yield core._replace(width=core.width + margins, height=core.height + margins)


def _box_around(outline: np.ndarray) -> _Box:
    """It lies within 45 degrees of level, unless it is a column of text."""
    (x, y), (width, height), angle = cv2.minAreaRect(outline)
    turns = round(angle / 90)
    width, height = (height, width) if turns % 2 else (width, height)
    angle -= 90 * turns
    return _Box(x, y, height, width, angle + 90) if height > 2.5 * width else _Box(x, y, width, height, angle)


def _cut_out(picture: np.ndarray, box: _Box) -> np.ndarray:
    """What is in the box, turned level."""
    move = cv2.getRotationMatrix2D((box.x, box.y), box.angle, 1)
    move[:, 2] += np.array((box.width / 2 - box.x, box.height / 2 - box.y))
    size = (round(box.width), round(box.height))
    return cv2.warpAffine(picture, move, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _in_reading_order(boxes: Iterator[_Box]) -> Iterator[_Box]:
    rows: list[list[_Box]] = []
    for box in sorted(boxes, key=lambda box: box.y):
        if rows and box.y - rows[-1][0].y < min(box.height, rows[-1][0].height) / 2:
            rows[-1].append(box)
        else:
            rows.append([box])
    return (box for row in rows for box in sorted(row))


def _read_line(grey: np.ndarray, box: _Box) -> str:
    """The network gives a letter or a blank for each slice of the line. Slices of one letter count once."""
    width = max(_LINE_HEIGHT, round(_LINE_HEIGHT * box.width / box.height))
    scores = _run("rec", cv2.resize(_cut_out(grey, box), (width, _LINE_HEIGHT)))
    best = scores.argmax(axis=1)
    starts = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
    if not len(starts) or scores[starts, best[starts]].mean() < _LEAST_SCORE:
        return ""
    return "".join(_letters()[index] for index in best[starts]).strip()


def _run(step: str, grey: np.ndarray) -> np.ndarray:
    channel = grey.astype(np.float32) / 127.5 - 1
    return _network(step).run(None, {"x": np.stack([channel] * 3)[None]})[0][0]


@cache
def _network(step: str) -> onnxruntime.InferenceSession:
    package = find_spec("rapidocr")
    assert package and package.origin
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # it would keep the memory that the largest picture needed
    options.enable_mem_pattern = False  # no two inputs have the same size
    path = max(Path(package.origin).parent.glob(f"models/*_{step}_*.onnx"))
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


@cache
def _letters() -> list[str]:
    return ["", *_network("rec").get_modelmeta().custom_metadata_map["character"].splitlines(), " "]


def _paragraphs(lines: Iterator[tuple[str, _Box]]) -> Iterator[str]:
    """A line runs on into one of its own size that is close below it."""
    last_text, last_bottom, last_height = "", 0.0, 0.0
    for text, box in lines:
        top, height = box.y - box.height / 2, box.height
        is_close = top - last_bottom < 0.7 * height and 0.7 < last_height / height < 1.4
        is_beside = box.y < last_bottom
        runs_on = is_beside or text[:1].islower() or (is_close and len(last_text) >= SHORT_LINE)
        yield (" " if runs_on else "\n\n") + text
        last_text, last_bottom, last_height = text, top + height, height
