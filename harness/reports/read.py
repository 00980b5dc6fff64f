"""A stored run, read back."""

import base64
import json
from pathlib import Path

from pydantic import ValidationError

from harness.errors import ClipcheckError, first_complaint
from harness.records.run import RunRecord

RECORD = "report.json"
_SCHEMA = RunRecord.model_fields["version"].default


def read_run(path: Path | str) -> RunRecord:
    """The run stored in a report.json, or in the folder that holds one."""
    file = Path(path) / RECORD if Path(path).is_dir() else Path(path)
    try:
        fields = json.loads(file.read_bytes())
        schema = fields.get("schema") if isinstance(fields, dict) else None
        if not isinstance(schema, int):
            raise ValueError("it has no schema number")
        if schema > _SCHEMA:
            raise ClipcheckError(
                f"{file} was written by a newer clipcheck (schema {schema}; this one reads "
                f"{_SCHEMA}); upgrade clipcheck"
            )
        run = RunRecord.model_validate(fields)
        for thumbnail in run.thumbnails.values():
            base64.b64decode(thumbnail, validate=True)
    except FileNotFoundError:
        raise ClipcheckError(f"no stored run at {file}; make one with: clipcheck run") from None
    except OSError as error:
        raise ClipcheckError(f"cannot read {file}: {error.strerror}") from error
    except ValueError as error:
        fault = first_complaint(error) if isinstance(error, ValidationError) else error
        raise ClipcheckError(
            f"{file} is damaged, or is not a clipcheck report ({fault}); run the suite again"
        ) from error
    return run
