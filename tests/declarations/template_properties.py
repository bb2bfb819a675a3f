"""What must hold of any string in any dialect. The seeded test and the fuzzer share it."""

from mcpglue_cli.declarations import templates
from mcpglue_cli.declarations.preset_loading import builtin_presets
from mcpglue_cli.editing import spelling

PIECES = [*"${}%\\:-/ VA_é\n", "${V}", "${env:", "{env:", "${input:", ":-", "${workspaceFolder}"]


def check(text):
    for source in builtin_presets():
        found = templates.spellings(text, source.syntaxes)
        ends = [0, *(end for each in found for end in (each.start, each.end)), len(text)]
        assert ends == sorted(ends)
        template = templates.parse(text, source.syntaxes)
        assert templates.refs(template) == [each.ref for each in found]
        between = (text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True))
        assert "".join(part for part in template if isinstance(part, str)) == "".join(between)
        templates.show(template)
    for target in builtin_presets():
        template = templates.parse(text, templates.STANDARD)
        spelt = spelling.spell(template, "env", target, in_workspace=False)
        if isinstance(spelt, str):
            assert templates.parse(spelt, target.syntaxes, escapes=bool(target.escapes)) == template
