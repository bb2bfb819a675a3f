"""Put `presets/` into a wheel as one JSON file. `declarations/shipped.py` reads it."""

import json
import runpy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PresetsHook(BuildHookInterface):
    """An editable install reads the checkout's own files."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Write the file, which lasts as long as this hook does."""
        if version != "editable":
            self._scratch = TemporaryDirectory()
            root, built = Path(self.root), Path(self._scratch.name, "presets.json")
            module = runpy.run_path(str(root / "mcpglue_cli/declarations/shipped.py"))
            built.write_text(json.dumps(module["read_sources"](root / "presets")))
            build_data["force_include"][str(built)] = "mcpglue_cli/presets.json"
