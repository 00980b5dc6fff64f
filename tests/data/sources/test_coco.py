import json

import pytest

from harness.errors import DataError
from tests.data.making import load, write


def test_coco(tmp_path):
    def coco(*annotations):
        images = [{"id": n, "file_name": f"{n}.jpg"} for n in (1, 2)]
        document = json.dumps({"images": images, "annotations": annotations})
        write(tmp_path, {"val/1.jpg": 1, "c.json": document})
        return load(tmp_path, folder="val", coco="../c.json")

    samples = coco({"image_id": 1, "caption": "a \n"}, {"image_id": 1, "caption": "b"})
    assert (samples.ids, samples.texts("caption")) == (["1.jpg"] * 2, ["a", "b"])
    assert samples.notes == ["Passed over 1 image with no caption: 2.jpg."]
    with pytest.raises(DataError, match="images that it does not list: 7"):
        coco({"image_id": 7, "caption": "a"})
    with pytest.raises(DataError, match="not a COCO captions file"):
        coco({"image_id": 1, "bbox": [0, 0, 1, 1]})
