"""A model whose vectors are known without it, and which notes all that it is asked."""

import hashlib
import io
from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from harness.data.given import samples_of
from harness.embedding.embedder import Embedder
from harness.models.encoder import Facts, Plan
from harness.models.spec import ModelSpec

CONTEXT = 20


def raw_vector(item, salt=""):
    content = item.encode(errors="surrogatepass") if isinstance(item, str) else item.tobytes()
    return np.frombuffer(hashlib.sha256(content + salt.encode()).digest(), np.int8).astype("f4")


def expected(items, salt=""):
    rows = np.array([raw_vector(item, salt) for item in items], np.float64)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def picture(number, size=(8, 8)):
    return Image.new("RGB", size, (number % 256, number // 256, 7))


def png(number, size=(8, 8)):
    file = io.BytesIO()
    picture(number, size).save(file, "PNG")
    return file.getvalue()


def photos(contents):
    """Samples called 0.png, 1.png and so on; a number stands for its picture."""
    samples = samples_of([png(each) if isinstance(each, int) else each for each in contents])
    return replace(samples, name="photos", ids=[f"{row}.png" for row in range(len(samples))])


@dataclass
class Toy:
    identity: str | None = "weights"
    revision: str = "r1"
    has_text: bool = True
    facts: Facts = field(
        default_factory=lambda: Facts(path="one", device="cpu", precision="fp32", logit_scale=9)
    )
    planned: Plan = field(default_factory=lambda: Plan(4))
    salt: str = ""
    loads: list = field(default_factory=list)
    batches: list = field(default_factory=list)
    cores: list = field(default_factory=list)

    @property
    def seen(self):
        return [item for batch in self.batches for item in batch]

    def embedder(self, spec="toy", **options):
        """An embedder on this model; needs the `toys` fixture."""
        spec = ModelSpec.model_validate(spec)
        spec = spec.model_copy(update={"id": f"toy{id(self)}"})
        TOYS[spec.id] = self
        return Embedder("toy", spec, **options)

    def load(self, modality):
        self.loads.append(modality)
        return self

    def plan(self, cores):
        self.cores.append(cores)
        return self.planned

    def prepare(self, item):
        return item

    def forward(self, prepared):
        self.batches.append(prepared)
        return np.array([raw_vector(item, self.salt) for item in prepared])

    def truncated(self, prepared):
        return len(prepared) > CONTEXT

    def inspect(self, item):
        return {"seen": item if isinstance(item, str) else str(item.size)}


TOYS = {}
