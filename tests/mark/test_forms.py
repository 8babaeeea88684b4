"""A hand-in gives the same row, in whatever form it arrives."""

import html
import json
import re
import textwrap
import unittest
from email.message import EmailMessage

from common import (
    FORMAT_1,
    FORMAT_2,
    FORMAT_3,
    FORMAT_4,
    FUNCTION,
    ROWS,
    SENTENCE,
    SHORT,
    UNEQUAL,
    edited,
    marked,
    rows_of,
    runs_in,
    with_line,
    zipped,
)

NAME = "P\u0142\xe2ceholder \u4e2d \U00020bb7"
COURSES = f"Name: Placeholder\n{FUNCTION}{ROWS}{SENTENCE}\n"
BARE_ROWS = f"{FUNCTION}Sentence: {SENTENCE}\n{rows_of(UNEQUAL)}"
BY_HAND = FUNCTION + "".join(runs_in("part-1-runs")[1:3]) + f"Sentence: {SENTENCE}\n"


def each_line(pattern, text):
    return "".join(pattern.format(line) for line in text.splitlines())


def wrapped(text, width):
    options = {"break_long_words": False, "break_on_hyphens": False}
    return "\n".join(textwrap.fill(x, width, **options) for x in text.splitlines())


def mail(body, encoding="8bit", attachments=(), **options):
    message = EmailMessage()
    message["Subject"] = "A placeholder"
    message.set_content(body, cte=encoding, **options)
    for name, data in attachments:
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message.as_bytes()


def two_bodies(text):
    message = EmailMessage()
    message.set_content(text)
    message.add_alternative("<p>The other form of the same body.</p>", subtype="html")
    return message.as_bytes()


def pre(text):
    return f"<title>A title</title><style>p {{}}</style><pre>{html.escape(text)}</pre>"


def docx(text):
    deleted = "<w:del><w:r><w:delText>deleted</w:delText></w:r></w:del>"
    line = f"<w:p><w:r><w:t>{{}}</w:t></w:r>{deleted}</w:p>"
    return zipped({"word/document.xml": each_line(line, html.escape(text))})


def odt(text):
    line = "<text:p><text:s/>{}</text:p>"
    return zipped({"content.xml": each_line(line, html.escape(text))})


def rtf(text):
    units = memoryview(re.sub(r"[{}\\]", r"\\\g<0>", text).encode("utf-16")[2:]).cast(
        "h"
    )
    letters = "".join(chr(u) if 0 < u < 128 else f"\\u{u}\\'3f" for u in units)
    start = r"{\rtf1\ansi{\fonttbl{\f0 A font with a long name.;}}{\*\generator x}"
    return start + each_line("{}\\par\n", letters) + "}"


def notebook(text):
    return json.dumps({"cells": [{"cell_type": "markdown", "source": text}]})


TEXTS = {
    "CRLF": lambda t: t.replace("\n", "\r\n"),
    "CR": lambda t: t.replace("\n", "\r"),
    "UTF-8 with a mark": lambda t: t.encode("utf-8-sig"),
    "no-break spaces": lambda t: t.replace(" ", "\xa0"),
    "double spaced": lambda t: t.replace("\n", "\n\n"),
    "wrapped at 72": lambda t: wrapped(t, 72),
    "wrapped at 40": lambda t: wrapped(t, 40),
    "quoted": lambda t: each_line("> > {}\n", wrapped(t, 68)),
    "colours": lambda t: each_line("\x1b[1;32m{}\x1b[0m\n", t),
    "fenced": lambda t: f"Here it is:\n\n```text\n{t}```\n",
    "between rules": lambda t: "\n".join(["=" * 78, "Day 91", "=" * 78, t, "=" * 78]),
    "Markdown escapes": lambda t: re.sub(r"[_|*]", r"\\\g<0>", t),
    "capitals": lambda t: re.sub(r"(?m)^(?!std)[a-z]", lambda x: x[0].upper(), t),
}
FILES = [
    ("html", pre),
    (
        "HTM",
        lambda t: each_line(
            "<p><span>{}</span></p>", html.escape(t).replace("  ", " &nbsp;")
        ),
    ),
    ("eml", lambda t: mail(t, "quoted-printable")),
    ("eml", lambda t: mail(t, "base64", charset="gb18030")),
    ("eml", lambda t: mail(pre(t), "base64", subtype="html")),
    ("eml", lambda t: mail("Hello.", attachments=[("t.docx", docx(t))])),
    ("eml", lambda t: mail("", attachments=[("t.zip", zipped({"t.txt": t}))])),
    ("eml", lambda t: mail("", attachments=[("t", zipped({"t": rtf(t)}))])),
    ("eml", two_bodies),
    ("docx", docx),
    ("odt", odt),
    ("rtf", rtf),
    ("ipynb", notebook),
    ("ipynb", lambda t: f"```json\n{notebook(t)}\n```"),
    ("ipynb.txt", lambda t: notebook(t).encode("utf-8-sig")),
]


class Forms(unittest.TestCase):
    def test_every_form_of_every_format(self):
        forms = [*(("txt", form) for form in TEXTS.values()), *FILES]
        names = [*TEXTS, *(ending for ending, _ in FILES)]
        for text in (
            FORMAT_1,
            FORMAT_2,
            SHORT,
            with_line(FORMAT_3, "name", NAME),
            FORMAT_4,
            COURSES,
            BARE_ROWS,
            BY_HAND,
        ):
            expected = marked(text)
            self.assertEqual(expected["verdict"], "complete")
            for name, (ending, form) in zip(names, forms, strict=True):
                with self.subTest(name, start=text[:40]):
                    self.assertEqual(marked(form(text), ending), expected)

    def test_all_on_one_line(self):
        for text in (FORMAT_1, FORMAT_2, SHORT, FORMAT_3, FORMAT_4):
            self.assertEqual(marked(" ".join(text.split())), marked(text))

    def test_the_ending_does_not_matter(self):
        expected = marked(FORMAT_3)
        for kind, form in [("txt", str), *FILES]:
            for ending in ("txt", "", "doc", "pdf", "zip", "ipynb", "rtf", "docx"):
                with self.subTest(kind, ending=ending):
                    self.assertEqual(marked(form(FORMAT_3), ending), expected)

    def test_every_encoding_of_unicode(self):
        text = with_line(FORMAT_3, "name", NAME)
        expected = marked(text)
        self.assertEqual(expected["name"], NAME)
        for form in (text, pre(text), notebook(text), mail(text).decode()):
            for encoding in ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"):
                self.assertEqual(marked(form.encode(encoding)), expected, encoding)

    def test_windows_1252_keeps_its_figures_and_gets_a_note(self):
        accented = with_line(FORMAT_2, "name", "Pl\xe2ceholder")
        expected = marked(accented) | {"name": "Pl\ufffdceholder", "notes": ""}
        for text in (accented, pre(accented)):
            row = marked(text.encode("cp1252"))
            self.assertEqual(row | {"notes": ""}, expected)
            self.assertIn("not all UTF-8", row["notes"])
        row = marked(FORMAT_2.replace(" ", "\xa0").encode("cp1252"))
        words = dict.fromkeys(["name", "sentence", "notes", "answer"])
        self.assertEqual(row | words, expected | words)

    def test_what_powershell_appends_to_utf_8(self):
        row = marked(FUNCTION.encode() + ROWS.encode("utf-16-le"))
        self.assertEqual((row["verdict"], row["missing"]), ("complete", "sentence"))
        self.assertIn("not all UTF-8", row["notes"])

    def test_the_bytes_of_rtf(self):
        fonts = r"{\fonttbl{\f1\fnil\fcharset238 A;}}"
        for start, letter, name in [
            ("", r"\'e2", "\xe2"),
            (r"\ansicpg1251", r"\'e2", "\u0432"),
            ("", r"{\uc0\u322 }\u322?", "\u0142\u0142"),
            (fonts, r"{\f1\'b3}\'e2", "\ufffd\xe2"),
        ]:
            row = marked(rf"{{\rtf1{start} Name: x{letter}y\par}}", "rtf")
            self.assertEqual(row["name"], f"x{name}y")
            self.assertEqual("could not be read" in row["notes"], start == fonts)

    def test_a_mail_gives_a_name_and_a_sentence(self):
        sender = b"From: =?utf-8?q?Pl=C3=A2ceholder?= <placeholder@example.com>\n"
        attachments = [("t.txt", FORMAT_1.encode()), ("t.pdf", b"%PDF-1.7")]
        row = marked(sender + mail(SENTENCE, attachments=attachments), "eml")
        self.assertEqual((row["name"], row["sentence"]), ("Pl\xe2ceholder", SENTENCE))
        self.assertIn("t.pdf was not read: it is a PDF", row["notes"])

    def test_a_mail_whose_charset_is_unknown_or_wrong(self):
        text = with_line(FORMAT_3, "name", NAME)
        for charset in ("unknown-8bit", "us-ascii", "hex", ""):
            data = edited(mail(text).decode(), '"utf-8"', f'"{charset}"')
            self.assertEqual(marked(data, "eml"), marked(text), charset)

    def test_a_mails_source_under_other_text(self):
        data = b"Original message\n\n" + mail(FORMAT_3, "quoted-printable")
        self.assertEqual(marked(data), marked(FORMAT_3))

    def test_a_sender_in_raw_letters_or_malformed(self):
        for sender, name in [(f"{NAME} <a@example.com>", NAME), ("a@", ""), ('"', "")]:
            row = marked(f"From: {sender}\n\n{ROWS}")
            self.assertEqual((row["verdict"], row["name"]), ("complete", name))

    def test_a_students_labels_are_not_a_mails_headers(self):
        row = marked(f"From: Group B\nName: Placeholder\nSentence: {SENTENCE}\n{ROWS}")
        self.assertEqual((row["name"], row["sentence"]), ("Placeholder", SENTENCE))

    def test_very_long_headers_end(self):
        """Python's parser alone would not get through these."""
        for header, unit in [("From: ", "a "), ("Content-Type: text/plain", "; a=b")]:
            for line_end in ("", "\n "):
                data = f"{header}{(unit + line_end) * 400_000}\n\n{FORMAT_3}"
                self.assertEqual(marked(data, "eml"), marked(FORMAT_3))

    def test_what_cannot_be_read_says_why(self):
        for data, ending, note in [
            (b" \r\n", "txt", "it is empty"),
            (b"%PDF-1.7", "pdf", "it is a PDF"),
            (b"\x89PNG", "png", "it is a picture"),
            (b"\x1f\x8b\x08\0", "gz", "save it as text"),
            (b"\x7fELF" + bytes(9) + b"RESULT: FAIL |", "out", "save it as text"),
            (b"%PDF-1.7", "txt", "it is a PDF"),
            (zipped({"[Content_Types].xml": ""}), "xlsx", "save it as text"),
            (mail("", attachments=[("t", b"")] * 101), "eml", "over 100 parts"),
            (b'{"cells": [{"source": ', "ipynb", "damaged or cut short"),
            (b'{"cells": [1]}', "ipynb", "damaged or cut short"),
            (b'{"cells": ' + b"[" * 100_000, "ipynb", "damaged or cut short"),
            (b"PK\3\4", "docx", "it is damaged"),
            (zipped({"word/document.xml": " " * (9 << 20)}), "docx", "over the limit"),
            (b"multi_gpu 1.1.0 | 2026-" * 1000, "txt", "over 200 runs"),
            (FORMAT_3 * 51, "txt", "over 50 hand-ins"),
        ]:
            with self.subTest(note, ending=ending):
                row = marked(data, ending)
                self.assertEqual(row["verdict"], "incomplete")
                self.assertRegex(row["notes"], f"^not read: .*{note}")

    def test_repetitive_text_ends(self):
        """A pattern that backtracks would not get through these."""
        start = FORMAT_2[: FORMAT_2.index("path:")]
        for unit in [
            "1",
            "1.",
            " ",
            "> ",
            "\x1b[",
            "\\",
            "name ",
            ";",
            "a = ",
            "{",
            "//",
            "a@",
            "worked answer: begin ",
            "(",
            "device 0: a\n",
            "balance point, with copies: 0.50\n  ",
            "![](",
            "%%script python3\n",
            "sentence:\n",
        ]:
            with self.subTest(unit):
                row = marked(f"x{unit * 100_000}\n{start}{unit * 100_000}")
                self.assertIn("all the rows of the main run", row["notes"])
        for unit in [";", "a;\n"]:
            self.assertIn("cut at", marked(f"Sentence: So\n{unit * 50_000}")["notes"])
        for unit in ["<", "<p ", "&#", "<!--"]:
            row = marked(pre(FORMAT_2) + unit * 100_000, "html")
            self.assertEqual(row["verdict"], "complete")
