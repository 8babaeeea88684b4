"""A hand-in gives the same row, in whatever form it arrives."""

import html
import io
import json
import quopri
import textwrap
import unittest
import zipfile
from email.message import EmailMessage

from common import NEW, OLD, SHORT, marked

ODT_LINE = "<text:p><text:s/>{}</text:p>"
ACCENTED = NEW.replace("Placeholder Name", "Pl\xe2ceholder N\xe4me")


def each_line(pattern, text):
    return "".join(pattern.format(line) for line in text.splitlines())


def wrapped(text, width):
    options = {"break_long_words": False, "break_on_hyphens": False}
    return "\n".join(textwrap.fill(x, width, **options) for x in text.splitlines())


def mail(body, encoding="7bit", attachments=(), subtype="plain"):
    message = EmailMessage()
    message["Subject"] = "A placeholder"
    message.set_content(body, subtype=subtype, cte=encoding)
    for data in attachments:
        message.add_attachment(data, "application", "octet-stream", filename="file")
    return message.as_bytes()


def zipped(name, text):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, text)
    return data.getvalue()


def docx(text):
    paragraphs = each_line("<w:p><w:r><w:t>{}</w:t></w:r></w:p>", html.escape(text))
    return zipped("word/document.xml", f"<w:document>{paragraphs}</w:document>")


def rtf(text):
    escaped = text.replace("{", "\\{").replace("}", "\\}")
    return "{\\rtf1\\ansi " + each_line("{}\\par\n", escaped) + "}"


def code_cell(text, count):
    outputs = [{"output_type": "stream", "text": text.splitlines(True)}]
    return {
        "cell_type": "code",
        "source": "RESULT: FAIL | source",
        "execution_count": count,
        "outputs": outputs,
    }


FORMS = {
    "CRLF": lambda t: t.replace("\n", "\r\n"),
    "CR": lambda t: t.replace("\n", "\r"),
    "UTF-8 with a mark": lambda t: t.encode("utf-8-sig"),
    "UTF-16": lambda t: t.encode("utf-16"),
    "UTF-16 with no mark": lambda t: t.encode("utf-16-be"),
    "UTF-32": lambda t: t.encode("utf-32"),
    "no-break spaces": lambda t: t.replace(" ", "\xa0"),
    "cp1252": lambda t: t.replace(" ", "\xa0").encode("cp1252"),
    "one line": lambda t: " ".join(t.split()),
    "double spaced": lambda t: t.replace("\n", "\n\n"),
    "wrapped at 72": lambda t: wrapped(t, 72),
    "wrapped at 40": lambda t: wrapped(t, 40),
    "quoted": lambda t: each_line("> > {}\n", wrapped(t, 68)),
    "colours": lambda t: each_line("\x1b[1;32m{}\x1b[0m\n", t),
    "fenced": lambda t: f"Here it is:\n\n```text\n{t}```\n",
    "Markdown escapes": lambda t: t.replace("_", "\\_").replace("|", "\\|"),
    "HTML pre": lambda t: f"<style>p {{}}</style><pre>{html.escape(t)}</pre>",
    "HTML paragraphs": lambda t: each_line(
        "<p><span>{}</span></p>", html.escape(t).replace("  ", " &nbsp;")
    ),
    "quoted-printable": lambda t: quopri.encodestring(t.encode()),
    "mail": lambda t: mail(t, "quoted-printable"),
    "mail in base64": lambda t: mail(t, "base64"),
    "mail in HTML": lambda t: mail(
        f"<pre>{html.escape(t)}</pre>", "base64", (), "html"
    ),
    "attachment": lambda t: mail("Hello.", attachments=[t.encode("utf-16")]),
    "attached zip": lambda t: mail("", attachments=[zipped("t.txt", t)]),
    "docx": docx,
    "odt": lambda t: zipped("content.xml", each_line(ODT_LINE, html.escape(t))),
    "notebook in a fence": lambda t: "```json\n{}\n```".format(
        json.dumps({"cells": [code_cell(t, "1")]})
    ),
    "rtf": rtf,
    "notebook, run out of order": lambda t: json.dumps(
        {"cells": [code_cell(t, 9), code_cell(t[: t.index("Path ")], 2)]}
    ),
}


class Forms(unittest.TestCase):
    def test_every_form_of_every_format(self):
        for text in (OLD, NEW, SHORT):
            expected = marked(text)
            self.assertEqual(expected["verdict"], "complete")
            for name, form in FORMS.items():
                with self.subTest(name, start=text[:40]):
                    self.assertEqual(marked(form(text)), expected)

    def test_a_name_keeps_its_letters(self):
        for encoding in ("utf-8", "cp1252", "utf-16"):
            name = marked(ACCENTED.encode(encoding))["name"]
            self.assertEqual(name, "Pl\xe2ceholder N\xe4me")

    def test_a_mail_gives_a_name_and_a_sentence(self):
        sentence = "The balance moved because one link is slow."
        sender = b"From: =?utf-8?q?Pl=C3=A2ceholder?= <placeholder@example.com>\n"
        row = marked(sender + mail(sentence, attachments=[OLD.encode(), b"%PDF-1.7"]))
        self.assertEqual((row["name"], row["sentence"]), ("Pl\xe2ceholder", sentence))
        self.assertIn("file was not read: it is a PDF", row["notes"])

    def test_what_cannot_be_read_says_why(self):
        for data, note in {
            b"": "it is empty",
            b" \r\n": "it is empty",
            b"%PDF-1.7": "it is a PDF",
            b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR": "it is not text",
            b"\x1f\x8b\x08\0": ".gz file",
            b'{"cells": [{"source": ': "notebook that is damaged",
            b'{"cells": [1]}': "notebook that is damaged",
            b'{"cells": ' + b"[" * 100_000: "notebook that is damaged",
            zipped("word/document.xml", " " * (9 << 20)): "over the limit",
            b"multi_gpu 1.1.0 | 2026-" * 1000: "over 200 runs",
        }.items():
            with self.subTest(note):
                row = marked(data)
                self.assertEqual(row["verdict"], "incomplete")
                self.assertIn(note, row["notes"])

    def test_repetitive_text_ends(self):
        """A pattern that backtracks would not get through these."""
        start = NEW[: NEW.index("path:")]
        for unit in [
            "1",
            "1.",
            " ",
            "<",
            "<p ",
            "&#",
            "> ",
            "\x1b[",
            "\\",
            "name ",
            ";",
        ]:
            with self.subTest(unit):
                row = marked(f"</p>{unit * 100_000}\n{start}{unit * 100_000}")
                self.assertIn("the main run lacks its end", row["notes"])


class Spreadsheet(unittest.TestCase):
    def test_a_students_text_stays_text(self):
        for text in [
            "=1+1",
            "+A1",
            "-A1",
            "@SUM(A1)",
            "\uff1dA1",
            "007",
            "1/2",
            "TRUE",
        ]:
            row = marked(NEW.replace("Placeholder Name", text))
            self.assertEqual(row["name"], f"'{text}")
        row = marked(NEW.replace("sentence: The", "sentence: =A1;=A2 The"))
        self.assertTrue(row["sentence"].startswith("'=A1;'=A2"))
        row = marked(NEW.replace("| 2 x Simulated T4", "| =A1"))
        self.assertEqual(row["cards"], "'=A1")
