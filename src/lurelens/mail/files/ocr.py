"""The words in a picture or on a scanned page. Runs in the sandbox."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pypdfium2

from lurelens.mail.files.pdf import draw
from lurelens.mail.files.qr import open_image, to_grey

# Official builds of ONNX Runtime send telemetry unless this is set before the import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# The library imports this to download models, and the import alone opens a socket. Without it, nothing can be fetched.
sys.modules["requests"] = SimpleNamespace(Response=None)  # type: ignore[assignment]

import rapidocr  # noqa: E402

SIDE = 1280
SHORT_LINE = 20  # characters; a heading or a button does not run on into the next line


def read_words(request: bytes) -> bytes:
    """`request` is a line with the page's number, empty for a picture, and then the file."""
    page, _, data = request.partition(b"\n")
    if page:
        with closing(pypdfium2.PdfDocument(data)) as document:
            grey = to_grey(draw(document[int(page)]), SIDE)
    else:
        with open_image(data) as image:
            grey = to_grey(image, SIDE)
    found = _engine()(grey.convert("RGB"))
    return "".join(_paragraphs(found.txts, found.boxes)).strip().encode() if found.txts else b""


@cache
def _engine() -> Any:
    """Each model is named by its path: one that is left to the library would be downloaded if it were missing."""
    models = Path(rapidocr.__file__).parent / "models"
    paths = {f"{step}.model_path": str(max(models.glob(f"*_{step.lower()}_*.onnx"))) for step in ("Det", "Cls", "Rec")}
    settings = {
        "Global.use_cls": False,  # a lure is not upside down
        "Det.limit_side_len": 32,  # or small pictures are enlarged
        "Rec.rec_batch_num": 1,  # a batch is padded to its longest line
        "EngineConfig.onnxruntime.intra_op_num_threads": 1,
        "EngineConfig.onnxruntime.inter_op_num_threads": 1,
    }
    return rapidocr.RapidOCR(params=paths | settings)


def _paragraphs(texts: list[str], boxes: Any) -> Iterator[str]:
    """A line runs on into one of its own size that is close below it."""
    last_text, last_bottom, last_height = "", 0.0, 0.0
    for text, box in zip(texts, boxes, strict=True):
        top, bottom = box[:, 1].min(), box[:, 1].max()
        height = bottom - top
        is_close = top - last_bottom < 0.7 * height and 0.7 < last_height / height < 1.4
        is_beside = top < last_bottom - height / 2
        runs_on = is_beside or text[:1].islower() or (is_close and len(last_text) >= SHORT_LINE)
        yield (" " if runs_on else "\n\n") + text
        last_text, last_bottom, last_height = text, bottom, height
