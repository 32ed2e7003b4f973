"""From an upload form to the arguments of `analyze`. No field can name a path or an address."""

import re
import shutil
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict
from starlette.datastructures import FormData, UploadFile

from yeti_db.errors import InputError

FILE_FIELDS = ("data", "samples", "platform")


class Options(BaseModel):
    """The options of `analyze` that a page may set. Those that name files come only as uploads."""

    model_config = ConfigDict(extra="forbid")
    name: str | None = None
    replace: bool | None = None
    contrast: str | None = None
    covariates: list[str] | None = None
    scale: str | None = None
    genes_in: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    id_column: str | None = None
    value_columns: list[str] | None = None
    include: list[str] | None = None
    ignore: list[str] | None = None
    missing: list[str] | None = None
    species: str | None = None
    layer: str | None = None
    subset: list[str] | None = None
    pseudobulk: list[str] | None = None


def _save(upload: UploadFile | str, folder: Path) -> Path:
    """Write one uploaded file into `folder`, under its own name without any folder or pattern in it."""
    if isinstance(upload, str):
        raise InputError("Files must be uploaded. A page cannot name one on the server.")
    name = re.split(r"[/\\]", upload.filename or "")[-1]
    target = folder / (re.sub(r'[\x00-\x1f<>:"|?*\[\]]', "_", name).strip(". ")[-150:] or "upload")
    if target.exists():
        raise InputError(f"Two of the files are called {target.name}. Rename one.")
    folder.mkdir(exist_ok=True)
    with target.open("xb") as file:
        shutil.copyfileobj(upload.file, file)
    return target


def study_arguments(form: FormData, folder: Path) -> dict[str, Any]:
    """Save a form's files in `folder`, and return them with its options. Several data files make one folder."""
    if unknown := set(form) - {"options", *FILE_FIELDS}:
        raise InputError(f"The form has no field called {', '.join(sorted(unknown))}.")
    arguments = Options.model_validate_json(str(form.get("options", "{}"))).model_dump(exclude_none=True)
    for field in FILE_FIELDS:
        uploads = form.getlist(field)
        saved = [_save(upload, folder / field if len(uploads) > 1 else folder) for upload in uploads]
        if saved:
            arguments[field] = str(folder / field if len(saved) > 1 else saved[0])
    if "data" not in arguments:
        raise InputError("Choose an expression file.")
    return arguments
