"""A mail from the text columns of a table."""

from hashlib import sha256

from lurelens.mail.text.body import guess_type


def compose(subject: str, sender: str, *bodies: str, reply_to: str = "", to: str = "") -> bytes:
    """Several bodies become parts that follow one another, so that each is read as its own type."""
    fields = {"From": sender, "To": to, "Reply-To": reply_to, "Subject": subject}
    head = "".join(f"{name}: {' '.join(value.split())}\n" for name, value in fields.items() if value)
    parts = [f"Content-Type: {guess_type(body)}; charset=utf-8\n\n{body}" for body in bodies or [""]]
    if len(parts) == 1:
        return f"{head}{parts[0]}".encode(errors="replace")
    boundary = sha256("".join(parts).encode(errors="replace")).hexdigest()  # no body can hold it
    content = "".join(f"--{boundary}\n{part}\n" for part in parts)
    return f"{head}Content-Type: multipart/mixed; boundary={boundary}\n\n{content}--{boundary}--\n".encode(
        errors="replace"
    )
