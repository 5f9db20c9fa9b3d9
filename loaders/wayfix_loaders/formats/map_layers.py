"""Shapefiles and GeoPackages. GDAL sees only checked copies under fixed names, so a file can lead it nowhere."""

import re
import shutil
import sqlite3
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from wayfix_loaders.errors import BadInput, NoEvidence
from wayfix_loaders.load import Load
from wayfix_loaders.registry import Format
from wayfix_loaders.source import Source
from wayfix_loaders.tabular.table import Batch, Table

_SHAPE_MAGIC = b"\x00\x00\x27\x0a"
_NEEDED_PARTS, _OPTIONAL_PARTS = (".shx", ".dbf"), (".prj", ".cpg")
_SPATIAL_INDEX = re.compile(r'(?i)create virtual table ("[^"]+"|\w+) using rtree ?\([\w, ]+\)')


def _detect_shapefile(source: Source) -> bool:
    suffix = source.location.suffix.lower()
    if suffix in _NEEDED_PARTS + _OPTIONAL_PARTS:
        raise NoEvidence("is part of a shapefile, and is read when its .shp file is loaded")
    return source.head.startswith(_SHAPE_MAGIC)


def _read_shapefile(load: Load, source: Source) -> None:
    with tempfile.TemporaryDirectory(prefix="wayfix-") as folder:
        path = Path(folder, "layer.shp")
        _copy(source, path)
        if int.from_bytes(source.head[24:28]) * 2 > path.stat().st_size:
            raise BadInput("is cut off")
        for suffix in _NEEDED_PARTS + _OPTIONAL_PARTS:
            if not _copy_part(load, source, path.with_suffix(suffix)) and suffix in _NEEDED_PARTS:
                raise BadInput(f"needs its {suffix} file beside it")
        _read_layer(load, str(path), None)


def _copy_part(load: Load, source: Source, target: Path) -> bool:
    for suffix in (target.suffix, target.suffix.upper()):
        with source.sibling(source.location.stem + suffix) as part:
            if part is not None:
                _copy(part, target)
                load.note(f"Read with {part.location.name}, SHA-256 {part.sha256}.")
                return True
    return False


def _copy(source: Source, target: Path) -> None:
    with source.open() as stream, target.open("wb") as copy:
        shutil.copyfileobj(stream, copy)


def _detect_geopackage(source: Source) -> bool:
    return source.head.startswith(b"SQLite format 3\0") and source.head[68:70] == b"GP"


def _read_geopackage(load: Load, source: Source) -> None:
    with source.sibling(f"{source.location.name}-wal") as journal:
        if journal is not None and journal.size_bytes:
            raise BadInput("has unsaved changes in a -wal file; close it in the program that has it open")
    with tempfile.TemporaryDirectory(prefix="wayfix-") as folder:
        path = Path(folder, "layers.gpkg")
        _copy(source, path)
        for layer in _stored_layers(load, path):
            _read_layer(load, str(path), layer)


def _stored_layers(load: Load, path: Path) -> list[str]:
    """The layers that are plain tables. Views and virtual tables can run code or name other files."""
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
            tables = set()
            for kind, name, page, sql in database.execute("select type, name, rootpage, sql from sqlite_master"):
                is_virtual = kind == "table" and (not page or not re.match(r"(?i)create table", sql))
                if (is_virtual and not _SPATIAL_INDEX.fullmatch(sql)) or (
                    kind == "view" and name[:4].lower() == "gpkg"
                ):
                    raise BadInput(f"has the virtual table {name!r}, which is never opened; export its layers anew")
                if kind == "table" and not is_virtual:
                    tables.add(name)
            layers = [name for (name,) in database.execute("select table_name from gpkg_geometry_columns order by 1")]
    except sqlite3.Error as error:
        raise BadInput(f"is a damaged GeoPackage, or one without features ({error})") from error
    for layer in sorted(set(layers) - tables):
        load.note(f"Layer {layer!r} is not a stored table and was not read.")
    return [layer for layer in layers if layer in tables]


def _read_layer(load: Load, path: str, layer: str | None) -> None:
    import pyogrio
    import shapely

    from wayfix_loaders.maps.features import FeatureWriter

    try:
        with warnings.catch_warnings(action="ignore"), pyogrio.open_arrow(path, layer, use_pyarrow=True) as opened:
            about, reader = opened
            crs = None if re.match(r'\w+\["Undefined', about["crs"] or "") else about["crs"]
            if not (crs or load.options.crs):
                load.note("The file states no coordinate system; WGS84 degrees were assumed.")
            writer = FeatureWriter(load, crs)
            geometry = reader.schema.get_field_index(about["geometry_name"] or "wkb_geometry")
            for rows in Table(load, reader.schema.names, _batches(reader, load.n_read)):
                wkb = rows.columns[geometry].to_numpy(zero_copy_only=False)
                writer.write(rows, shapely.from_wkb(wkb, on_invalid="ignore"))
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise BadInput(f"is damaged ({str(error).replace(path, 'it')[:150]})") from error


def _batches(reader: Any, n_earlier: int) -> Iterator[Batch]:
    for batch in reader:
        yield n_earlier + np.arange(1, len(batch) + 1), batch.columns
        n_earlier += len(batch)


FORMATS = [
    Format("shapefile", _detect_shapefile, _read_shapefile),
    Format("geopackage", _detect_geopackage, _read_geopackage),
]
