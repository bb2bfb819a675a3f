"""Random documents in every format and many styles, written without the code under test.

Each comment has a label, so that a test can tell whose it is.
"""

import json
from typing import NamedTuple

FORMATS = ("json", "jsonc", "json5", "toml", "yaml")
KEYS = ("a", "b", "env", "args", "url", "my-server", "x.y", "имя", "two words", "", "1", "no")
STRINGS = (
    *("x", "npx", "-y", "--port=80", "${TOKEN}", "http://127.0.0.1:1/x#y", "", " ", "a: b", "#c"),
    *("it's", 'say "hi"', "C:\\dir", "two\nlines", "\t\x1b\x7f", "é😀", "\u2028", "// /* */"),
    *("true", "null", "12", "1e3", "2026-01-01", "[a, {b}]", "- x", "*x", "<<", "'''", '"""'),
)
NUMBERS = (0, 1, -7, 30, 2.5, 1e16, 1e-7, True, False)


class Sample(NamedTuple):
    text: str
    data: dict
    # Each comment's label, with the path of the member that owns it, or None.
    comments: dict


def random_value(rng, format, depth=2):
    kind = rng.randrange(7 if depth else 3)
    if kind < 2:
        return rng.choice(STRINGS)
    if kind == 2:
        return rng.choice(NUMBERS if format == "toml" else (*NUMBERS, None))
    if kind == 3:
        return [random_value(rng, format, depth - 1) for _ in range(rng.randrange(4))]
    if kind == 4:
        return [random_map(rng, format, depth - 1) for _ in range(rng.randrange(3))]
    return random_map(rng, format, depth - 1)


def random_map(rng, format, depth):
    return {key: random_value(rng, format, depth) for key in rng.sample(KEYS, rng.randrange(5))}


def random_sample(rng, format):
    data = random_map(rng, format, 3)
    writer = {"toml": TomlText, "yaml": YamlText}.get(format, Text)(rng, format)
    heading = writer.comment(None) + rng.choice(["\n", "\n\n"]) if writer.commenting() else ""
    text = heading + writer.document(data)
    text = text.rstrip("\n") if rng.random() < 0.2 else text
    text = text.replace("\n", "\r\n") if rng.random() < 0.3 else text
    return Sample("\ufeff" * (rng.random() < 0.1) + text, data, writer.comments)


def children(value):
    return value.items() if isinstance(value, dict) else enumerate(value)


class Text:
    """The JSON family, and bracketed values in the other formats."""

    def __init__(self, rng, format):
        self.rng, self.format, self.comments = rng, format, {}
        self.unit = rng.choice(["  ", "    "] if format == "yaml" else ["  ", "    ", "\t"])
        self.space = " " if format == "yaml" else rng.choice(["", " ", " "])
        self.colon = f"{self.space}={self.space}" if format == "toml" else f":{self.space}"
        self.gap = rng.choice(["", "", "\n"])
        self.one_line = rng.choice([0, 0.3, 0.3, 1])
        self.trailing = "," if format != "json" and rng.random() < 0.3 else ""
        self.chatty = rng.choice([0, 0.3]) if format != "json" else 0
        self.bare = format not in ("json", "jsonc") and rng.random() < 0.7

    def commenting(self):
        return self.rng.random() < self.chatty

    def comment(self, owner):
        label = f"<c{len(self.comments)}>"
        self.comments[label] = owner
        if self.format in ("toml", "yaml"):
            return f"# {label}, 'x"
        return self.rng.choice([f'// {label}, "x', f"/* {label}, */", f"/* {label}\n\n] */"])

    def above(self, path, indent):
        floating = f"{indent}{self.comment(None)}\n\n" if self.commenting() else ""
        return floating + (f"{indent}{self.comment(path)}\n" if self.commenting() else "")

    def end_of_line(self, path):
        return f" {self.comment(path)}\n" if self.commenting() else "\n"

    def scalar(self, value):
        if self.bare and value in ("x", "npx", "a", "b"):
            return value if self.format == "yaml" else f"'{value}'"
        text = json.dumps(value, ensure_ascii=False)
        return text.replace("\x7f", "\\u007f").replace("\u2028", "\\u2028")

    def key(self, key):
        return key if self.bare and key in ("a", "b", "env", "args", "url") else self.scalar(key)

    def lead(self, step):
        return self.key(step) + self.colon if isinstance(step, str) else ""

    def document(self, data):
        return self.value(data, (), "") + "\n"

    def value(self, value, path, indent):
        if not isinstance(value, dict | list):
            return self.scalar(value)
        opener, closer = "{}" if isinstance(value, dict) else "[]"
        if not value:
            return opener + closer
        if indent is None or self.rng.random() < self.one_line:
            parts = [self.lead(s) + self.value(v, (*path, s), None) for s, v in children(value)]
            padding = self.space * (opener == "{")
            return opener + padding + f",{self.space}".join(parts) + padding + closer
        inner, rows = indent + self.unit, []
        for index, (step, child) in enumerate(children(value)):
            at = (*path, step)
            comma = "," if index < len(value) - 1 else self.trailing
            body = f"{inner}{self.lead(step)}{self.value(child, at, inner)}{comma}"
            rows.append(self.above(at, inner) + body + self.end_of_line(at))
        return f"{opener}\n{self.gap.join(rows)}{indent}{closer}"


class TomlText(Text):
    def document(self, data):
        pairs, sections = self.table(data, (), ())
        if self.rng.random() < 0.3:
            # Out of order, which only arrays of tables forbid.
            sections.sort(
                key=lambda s: 2 if any(isinstance(p, int) for p in s[0]) else self.rng.random()
            )
        parts = [pairs] * bool(pairs) + [text for _, text in sections]
        return self.rng.choice(["", "\n", "\n"]).join(parts)

    def table(self, table, path, prefix):
        pairs, sections = "", []
        for key, value in table.items():
            at, form = (*path, key), self.rng.choice(["header", "header", "dotted", "inline"])
            tables = isinstance(value, list) and value and all(isinstance(v, dict) for v in value)
            if form == "header" and not prefix and isinstance(value, dict):
                sections += self.section(value, at)
            elif form == "header" and not prefix and tables:
                for index, element in enumerate(value):
                    sections += self.section(element, (*at, index))
            elif form == "dotted" and isinstance(value, dict) and value:
                pairs += self.table(value, at, (*prefix, key))[0]
            else:
                name = ".".join(map(self.key, (*prefix, key)))
                body = name + self.colon + self.value(value, at, "")
                pairs += self.above(at, "") + body + self.end_of_line(at)
        return pairs, sections

    def section(self, table, path):
        pairs, below = self.table(table, path, ())
        name = ".".join(self.key(step) for step in path if isinstance(step, str))
        if isinstance(path[-1], str) and below and not pairs and self.rng.random() < 0.7:
            return below
        header = f"[[{name}]]" if isinstance(path[-1], int) else f"[{name}]"
        return [(path, self.above(path, "") + header + self.end_of_line(path) + pairs), *below]


class YamlText(Text):
    def document(self, data):
        return self.rng.choice(["", "", "---\n"]) + self.block(data, (), "")

    def block(self, value, path, indent, compact=False):
        rows = []
        for step, child in children(value):
            at = (*path, step)
            above = "" if compact and not rows else self.above(at, indent)
            lead = indent + (f"{self.key(step)}:" if isinstance(step, str) else "-")
            rows.append(above + lead + self.after_indicator(child, at, indent))
        return self.gap.join(rows)

    def after_indicator(self, value, path, indent):
        inner = indent + self.unit
        if value and isinstance(value, dict | list) and self.rng.random() < 0.7:
            if isinstance(path[-1], int) and self.rng.random() < 0.8:
                return " " + self.block(value, path, indent + "  ", compact=True).lstrip(" ")
            flush = isinstance(value, list) and isinstance(path[-1], str) and self.unit == "  "
            return self.end_of_line(path) + self.block(value, path, indent if flush else inner)
        if value == "two\nlines":
            return f" |-\n{inner}    two\n{inner}    lines\n"
        text = "" if value is None and self.bare else " " + self.value(value, path, inner)
        return text + self.end_of_line(path)
