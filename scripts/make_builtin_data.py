"""Make harness/data/builtin from Debian's packages. It needs `apt-get` and `dpkg-deb`."""

import gzip
import io
import json
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from harness.data.images import decode

TARGET = Path(__file__).parents[1] / "harness" / "data" / "builtin"
PACKAGES = ("plasma-workspace-data", "dataset-fashion-mnist")

# Model-labelled: file, label, caption, and a caption that is wrong in one detail.
PHOTOS = """
Owl|animal|an owl with an orange eye peering out of a wooden hollow|an owl with an orange eye flying over a wooden fence
Sushi|food|black chopsticks above a board of sushi rolls|a silver fork above a board of sushi rolls
Air Balloon|vehicle|a colourful hot air balloon floating among white clouds|a colourful hot air balloon floating in a starry night sky
Books|object|two stacked books with purple flowers on top|two stacked books with yellow flowers on top
Cat|animal|a tabby cat lying on its side on the pavement|a tabby cat standing on its hind legs on the pavement
Pancakes|food|a tall stack of golden pancakes on a plate|a tall stack of golden waffles on a plate
Car|vehicle|a white sports car speeding along a road|a red sports car speeding along a road
Brushes|object|a bunch of used paintbrushes standing upright|a bunch of used toothbrushes standing upright
Parrot|animal|a rainbow-coloured parrot perched on a branch|a plain white parrot perched on a branch
Cocktail|food|a red cocktail with a straw on a sandy beach|a green cocktail with a straw on a sandy beach
Shuttle|vehicle|a space shuttle lifting off with its rockets firing|a space shuttle landing on a runway with its wheels down
Bulb|object|a light bulb glowing blue against a black background|a light bulb glowing blue against a white background
Dog|animal|a golden retriever with its tongue hanging out|a golden retriever with a ball in its mouth
Astronaut|person|an astronaut in a white spacesuit standing on the moon|an astronaut in an orange spacesuit standing on the moon
Sunflower|plant|a single yellow sunflower in full bloom|three yellow sunflowers in full bloom
Gamepad|object|a white game controller on a wooden table|a black game controller on a wooden table
Chameleon|animal|a green chameleon gripping a branch|a green frog gripping a branch
Pencils|object|coloured pencils arranged in a circle with their tips pointing inwards|coloured pencils arranged in a row with their tips pointing upwards
Fish|animal|an orange and white goldfish swimming in blue water|a black and silver angelfish swimming in blue water
Soccer|object|a soccer ball on the grass of an empty stadium|a basketball on the grass of an empty stadium
"""  # noqa: E501

GARMENTS = [
    *("t-shirt", "trouser", "pullover", "dress", "coat"),
    *("sandal", "shirt", "sneaker", "bag", "ankle boot"),
]
# Coat against shirt is the hard contrast, so it gets enough images for a probe.
COUNTS = dict.fromkeys(GARMENTS, 20) | {"coat": 70, "shirt": 70}

CREDITS = """\
# The embedded data

`scripts/make_builtin_data.py` makes this folder from Debian's packages.

## builtin:photos

The avatar photos of KDE Plasma (Debian's `plasma-workspace-data`), saved as JPEG. Each is in the
public domain under [CC0 1.0](https://creativecommons.org/publicdomain/zero/1.0/). The captions,
negative captions and labels are model-labelled, and under clipcheck's own licence.

| Photo | By | Source |
|---|---|---|
{photos}

## builtin:fashion

300 test images of [Fashion-MNIST](https://github.com/zalandoresearch/fashion-mnist) (Han Xiao,
Kashif Rasul and Roland Vollgraf, 2017; Debian's `dataset-fashion-mnist`), with Zalando's labels:
the first 70 coats, the first 70 shirts and the first 20 of each other class. An id holds the
image's place in the test set, from 0. `ink` is the mean pixel value, from 0 to 255.

MIT licence. Copyright 2017 Zalando SE.

{licence}
"""


def unpack_packages(folder: Path) -> Path:
    subprocess.run(["apt-get", "download", *PACKAGES], cwd=folder, check=True)
    for package in folder.glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
    return folder / "usr" / "share"


def write_photos(source: Path) -> str:
    """Returns the rows of the table of credits."""
    folder = TARGET / "photos"
    folder.mkdir(parents=True, exist_ok=True)
    records, credits = [], []
    for line in PHOTOS.strip().splitlines():
        title, label, caption, negative = line.split("|")
        name = title.split()[-1].lower() + ".jpg"
        decode((source / f"{title}.png").read_bytes()).save(folder / name, quality=88)
        records.append({"image": name, "label": label, "caption": caption, "negative": negative})
        terms = (source / f"{title}.png.license").read_text()
        if "SPDX-License-Identifier: CC0-1.0" not in terms:
            raise SystemExit(f"{title} is no longer CC0")
        (author,) = re.findall(r"CopyrightText: (.*?) <", terms)
        (url,) = re.findall(r"https://\S+", terms)
        credits.append(f"| `{name}` | {author} | <{url}> |")
    (folder / "photos.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return "\n".join(sorted(credits))


def write_fashion(source: Path) -> None:
    def read(name: str, header: int) -> np.ndarray:
        return np.frombuffer(gzip.decompress((source / name).read_bytes()), np.uint8, offset=header)

    pixels = read("t10k-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28)
    labels = read("t10k-labels-idx1-ubyte.gz", 8)
    # Each class is spread evenly over the table, so its first rows are a mixed set.
    chosen = sorted(
        (rank / COUNTS[garment], number, int(place))
        for number, garment in enumerate(GARMENTS)
        for rank, place in enumerate(np.flatnonzero(labels == number)[: COUNTS[garment]])
    )
    records = []
    for _, number, place in chosen:
        png = io.BytesIO()
        Image.fromarray(pixels[place]).save(png, "PNG", optimize=True)
        records.append(
            {
                "id": f"fashion-{place}",
                "image": png.getvalue(),
                "label": GARMENTS[number],
                "ink": round(float(pixels[place].mean()), 2),
            }
        )
    pq.write_table(pa.Table.from_pylist(records), TARGET / "fashion.parquet")


def mit_licence(copyright_file: Path) -> str:
    text = copyright_file.read_text().rpartition("License: Expat\n")[2]
    return "\n".join(line.strip() if line.strip() != "." else "" for line in text.splitlines())


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        share = unpack_packages(Path(scratch))
        photos = write_photos(share / "plasma" / "avatars" / "photos")
        write_fashion(share / "datasets" / "fashion-mnist")
        licence = mit_licence(share / "doc" / "dataset-fashion-mnist" / "copyright")
    (TARGET / "CREDITS.md").write_text(CREDITS.format(photos=photos, licence=licence.strip()))


if __name__ == "__main__":
    main()
