"""The figures and photos of a report. Figures are cached, so a rerun never imports matplotlib."""

import base64
from collections.abc import Mapping

from harness.records.exhibits import Chart, Photo, Scatter
from harness.reports.blocks import Block, Figure, Paragraph, Picture
from harness.reports.ownership import picture_path
from harness.reports.tradeoff import TradeOff
from harness.storage.hashing import digest_of, source_digest, versions
from harness.storage.store import Store

_DRAWING_CODE = ("reports/drawing", "reports/text.py", "records/wording.py")


class Pictures:
    """Makes pictures on request, and keeps those that it made in `files`."""

    def __init__(self, thumbnails: Mapping[str, str]) -> None:
        self._thumbnails = thumbnails
        self._store = Store("figures")
        self.files: dict[str, bytes] = {}

    def photo(self, photo: Photo) -> Picture | None:
        encoded = self._thumbnails.get(photo.thumbnail or "")
        return self._keep("photos", "photo", ".jpg", base64.b64decode(encoded)) if encoded else None

    def figure(self, chart: Chart | TradeOff) -> Block:
        keys = [key for _, _, key in chart.photos] if isinstance(chart, Scatter) else []
        photos = {key: self._thumbnails[key] for key in keys if key in self._thumbnails}
        code = source_digest(*_DRAWING_CODE), versions("matplotlib")
        key = digest_of(chart.model_dump_json(), photos, code)
        try:
            svg = self._store.remember(key, lambda: _draw(chart, photos))
        except (ValueError, IndexError, OverflowError, OSError) as error:
            # A kind's faulty chart must not cost the user the rest of the report.
            return Paragraph([f"The figure “{chart.title}” could not be drawn: {error}"])
        return Figure(chart.title, self._keep("figures", chart.title, ".svg", svg))

    def _keep(self, folder: str, name: str, suffix: str, content: bytes) -> Picture:
        path = picture_path(folder, name, suffix, content)
        self.files[path] = content
        return Picture(path, content)


def _draw(chart: Chart | TradeOff, photos: Mapping[str, str]) -> bytes:
    from harness.reports.drawing.svg import svg_of

    return svg_of(chart, photos)
