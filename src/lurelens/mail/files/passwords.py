"""The words of a mail that may be the password of its archive."""

import re

PASSWORDS = 100
_SEARCHED_CHARACTERS = 20_000

_PASSWORD = re.compile(
    r"pass|\bpwd?\b|\bpin\b|c[oó]d(?:e|igo|ice)|\bkey\b|kennwort|contraseña|clave|senha|wachtwoord|hasł|lösenord|şifre"
    r"|parola|парол|パスワード|密[码碼]|암호|비밀번호|كلمة (?:المرور|السر)",
    re.I,
)
_WORD = re.compile(r"\S{3,64}")
_ASCII_RUN = re.compile(r"[!-9;<>-~]{3,64}")  # after a colon, or amid a script that has no spaces
_AROUND = "\"'“”„‘’«»()[]<>*.,;:!"


def likely_passwords(text: str) -> list[str]:
    """The likeliest first: what has a digit or follows a colon, soon after a word such as "password"."""
    text = text[:_SEARCHED_CHARACTERS]
    mentions = [found.end() for found in _PASSWORD.finditer(text)][:20]

    def unlikeliness(word: re.Match[str]) -> int:
        start = word.start()
        distance = min((start - end if start >= end else 100 + end - start for end in mentions), default=0)
        stands_out = any(map(str.isdigit, word[0])) or ":" in text[max(0, start - 3) : start]
        return distance + (0 if stands_out else 200)

    words = sorted((*_WORD.finditer(text), *_ASCII_RUN.finditer(text)), key=unlikeliness)
    forms = (form for word in words for form in (word[0].strip(_AROUND), word[0].rstrip(".,"), word[0]))
    return list(dict.fromkeys(filter(None, forms)))[:PASSWORDS]
