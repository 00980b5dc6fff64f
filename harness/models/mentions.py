"""What the source of one of the user's modules mentions."""

import ast
import re
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from harness.storage.hashing import source_digest
from harness.storage.stamps import remembered


class Mentions(BaseModel):
    imports: set[tuple[int, str]] = set()
    """The number of leading dots, and the name."""
    names: set[str] = set()
    texts: set[str] = set()
    """With `*` for each part that is computed, as in f"{name}.pt" or name + ".pt"."""

    @classmethod
    def of(cls, module: Path) -> "Mentions":
        def learn() -> bytes:
            found = cls()
            with suppress(SyntaxError, ValueError):  # Importing it will say so.
                for node in ast.walk(ast.parse(module.read_bytes())):
                    found._note(node)
            found.texts = {text for text in found.texts if text.isprintable() and len(text) < 1000}
            return found.model_dump_json().encode()

        return cls.model_validate_json(remembered(str(module), source_digest("models"), learn))

    def _note(self, node: ast.AST) -> None:
        match node:
            case ast.Import(names=aliases):
                self.imports |= {(0, alias.name) for alias in aliases}
            case ast.ImportFrom(module=module, names=aliases, level=level):
                self.imports |= {(level, f"{module or ''}.{a.name}".lstrip(".")) for a in aliases}
            case ast.Name(id=name) | ast.Attribute(attr=name):
                self.names.add(name)
            case ast.Constant(value=str(text)):
                self.texts |= {text, re.sub(r"\{\w*\}|%[sd]", "*", text)}
            case ast.JoinedStr(values=parts):
                self.texts.add(
                    "".join(str(p.value) if isinstance(p, ast.Constant) else "*" for p in parts)
                )
            case (
                ast.BinOp(op=ast.Add(), right=ast.Constant(value=str(text)))
                | ast.Call(
                    func=ast.Attribute(attr="with_suffix"), args=[ast.Constant(value=str(text))]
                )
            ):
                self.texts.add(f"*{text}")
