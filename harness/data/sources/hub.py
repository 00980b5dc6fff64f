"""A Hugging Face dataset. Its split is copied once to Parquet, so a rerun needs no `datasets`."""

import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.data.files import shown, walk
from harness.data.rows import Rows
from harness.data.sources import table
from harness.data.sources.shards import chosen_split
from harness.data.spec import DatasetSpec
from harness.errors import ClipcheckError, DataError, import_extra
from harness.storage import downloads
from harness.storage.hashing import digest_of
from harness.storage.hub import asking_the_hub
from harness.storage.stamps import stamp

_ROW_GROUP = 100


def read(spec: DatasetSpec, _: Path) -> Rows:
    folder = Path(str(spec.hub))
    stamps = None
    if folder.is_absolute():
        if not folder.is_dir():
            raise DataError(f"there is no folder {folder.name!r}")
        stamps = [stamp(f"{folder}/{name}") or uuid.uuid4().hex for name in sorted(walk(folder))]
    key = digest_of("hub", spec.hub, spec.config, spec.revision, spec.split, stamps)
    copy = downloads.kept(key, lambda target: _copy(spec, target))
    return table.read_file(copy / "split.parquet", spec, copy)


def _copy(spec: DatasetSpec, target: Path) -> None:
    from huggingface_hub import HfApi

    datasets = import_extra("datasets", "hub")
    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False  # It would report even a local load.
    datasets.config.USE_PARQUET_EXPORT = False  # A second server, with a long timeout.
    hub = Path(str(spec.hub))
    local = hub.is_absolute()
    name = hub.name if local else spec.hub
    try:
        with asking_the_hub(str(name), downloads.STALL_SECONDS):
            if not local:  # `datasets` hides why the hub refused.
                HfApi().dataset_info(str(spec.hub), revision=spec.revision)
            dataset = _load(datasets, spec, scratch=target.with_name("datasets"))
            target.mkdir()
            _write(datasets, dataset, target / "split.parquet", hub if local else None)
    except ClipcheckError:
        raise
    except Exception as error:  # Its builders and file systems share no base class.
        reason = str(error.__cause__ or error)
        reason = reason.replace(str(hub.parent), "…") if local else reason
        raise DataError(f"`datasets` cannot load {name}: {reason.strip()[:300]}") from error


def _load(datasets: Any, spec: DatasetSpec, scratch: Path) -> Any:
    hub = Path(str(spec.hub))
    saved = any((hub / name).is_file() for name in ("state.json", "dataset_dict.json"))
    if saved and hub.is_absolute():
        loaded = datasets.load_from_disk(str(hub))
        if not isinstance(loaded, dict):
            return loaded
        return loaded[chosen_split(spec.split, list(loaded))]
    options = {"name": spec.config, "revision": spec.revision, "cache_dir": str(scratch)}
    files = datasets.load_dataset_builder(spec.hub, **options).config.data_files
    split = chosen_split(spec.split, [str(name) for name in files])
    # Naming the split's files keeps it from fetching every other split too.
    return datasets.load_dataset(
        spec.hub,
        data_files={split: files[split]},
        split=split,
        verification_mode="no_checks",
        **options,
    )


def _write(datasets: Any, dataset: Any, path: Path, folder: Path | None) -> None:
    import pyarrow.parquet as pq

    images = [name for name, kind in dataset.features.items() if isinstance(kind, datasets.Image)]
    if folder and len(images) == 1 and "id" not in dataset.features:
        # Embedding keeps only a file's last name, so its path from the folder is noted first.
        cells = dataset.data.column(images[0]).flatten()[1].to_pylist()
        with suppress(TypeError, ValueError):
            ids = [shown(Path(cell).relative_to(folder.resolve()).as_posix()) for cell in cells]
            dataset = dataset.add_column("id", ids)
    schema = dataset.features.arrow_schema
    with pq.ParquetWriter(path, schema) as writer:
        for batch in dataset.with_format("arrow").iter(_ROW_GROUP):
            writer.write_table(datasets.table.embed_table_storage(batch).cast(schema))
