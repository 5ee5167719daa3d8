"""Mail and attachments for the tests of this folder."""

import io
import zipfile
import zlib
from email.message import EmailMessage

LURE = "Your mailbox will be suspended today unless you verify your password now."
URL = "https://login.verify-mailbox.example/session"
NOTE = "Hello Dana, here are the notes from this morning's planning meeting, as we agreed."


def mail(*files, body=NOTE, subject="Notes", sender="Sam Reed <sam@corp.example>", headers=()):
    """Each file is (name, media type, bytes)."""
    message = EmailMessage()
    message["From"], message["Subject"] = sender, subject
    for name, value in headers:
        message[name] = value
    message.set_content(body, subtype="html" if body.startswith("<") else "plain")
    for name, media_type, data in files:
        maintype, subtype = media_type.split("/")
        message.add_attachment(data, maintype=maintype, subtype=subtype, filename=name)
    return message.as_bytes()


def findings(report):
    return {finding.code: finding.detail for finding in report.findings}


def unread(message):
    return [str(one) for one in message.content.unread]


def carrying(name, data, **options):
    return mail((name, "application/octet-stream", data), **options)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def qr_image(text=URL, scale=4):
    import zxingcpp
    from PIL import Image

    code = memoryview(zxingcpp.create_barcode(text, zxingcpp.BarcodeFormat.QRCode).to_image(scale=scale))
    return Image.frombytes("L", code.shape[::-1], code.tobytes())


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def pdf_stream(data, entries=""):
    packed = zlib.compress(data)
    return f"<</Length {len(packed)}/Filter/FlateDecode{entries}>>\nstream\n".encode() + packed + b"\nendstream"


def pdf_text(text):
    return pdf_stream(f"BT /F 11 Tf 40 700 Td ({text}) Tj ET".encode())


def pdf(*pages, link=None, forms=(), trailer="", catalog=""):
    """Each page is a content stream. `forms` become objects 3, 4... and are named /X0, /X1..."""
    names = "".join(f"/X{number} {3 + number} 0 R" for number in range(len(forms)))
    first = 3 + len(forms)
    resources = f"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>/XObject<<{names}>>>>"
    annotations = f"/Annots[<</Subtype/Link/Rect[40 690 300 720]/A<</S/URI/URI({link})>>>>]" if link else ""
    kids = " ".join(f"{first + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>".encode(),
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>".encode(),
        *forms,
    ]
    for page in pages:
        entries = f"/MediaBox[0 0 595 842]/Resources{resources}/Contents {len(objects) + 2} 0 R{annotations}"
        objects += [f"<</Type/Page/Parent 2 0 R{entries}>>".encode(), page]
    data, table = b"%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(data):010} 00000 n \n"
        data += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    size = len(objects) + 1
    end = f"xref\n0 {size}\n{table}trailer<</Root 1 0 R/Size {size}{trailer}>>\nstartxref\n{len(data)}\n%%EOF"
    return data + end.encode()
