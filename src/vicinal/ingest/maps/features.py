"""The features of a map file, as they are."""

import re
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

import geopandas as gpd
import pyarrow as pa
import pyogrio
from isal import igzip
from pyogrio.errors import DataLayerError, DataSourceError
from shapely.errors import ShapelyError

from vicinal.errors import InputError, some, suggestion
from vicinal.ingest.formats import files
from vicinal.ingest.formats.dbase import undeclared_encoding
from vicinal.ingest.formats.encoding import detect_encoding
from vicinal.ingest.limits import check_limit
from vicinal.ingest.maps import gdal
from vicinal.ingest.maps.pages import check_gml_is_whole, check_json_is_whole
from vicinal.ingest.sheets.codes import listed
from vicinal.ingest.sheets.header import fold_name
from vicinal.ingest.sources.copies import parts
from vicinal.study.sources import Boundaries

MAP_SUFFIXES = {".shp", ".gpkg", ".geojson", ".json", ".topojson", ".geojsonl", ".geojsons", ".fgb", ".gml"}
MAP_SUFFIXES |= {".kml", ".tab", ".mif", ".sqlite", ".parquet", ".geoparquet"}
# These formats only point at other files or servers, whose content a release could not record.
REFERENCE = rb"<OGRVRTDataSource|<OGRWFSDataSource|gdal_streamed_alg"
SHAPEFILE = b"\0\0\x27\x0a"


def read_features(path: Path, spec: Boundaries, label: str) -> tuple[gpd.GeoDataFrame, dict[str, Any]]:
    """One layer's features, and what was detected on the way."""
    with _unpacked(path, spec, label) as (local, member), gdal.confined():
        origin = f"{label}, member {member!r}" if member else label
        head = b"" if local.is_dir() else files.file_head(local, origin)
        kind = files.file_kind(head, origin) if not local.is_dir() else "other"
        if re.search(REFERENCE, head):
            raise InputError(f"{origin}: this file only points to other data. Give the map file itself.")
        if head.startswith(SHAPEFILE):
            _check_shapefile(local, head, origin)
        try:
            frame, detected = (
                _read_parquet(local, spec) if kind == "parquet" else _read_layer(local, kind, spec, origin)
            )
        except InputError:
            raise
        except UnicodeDecodeError:
            raise InputError(f"{origin}: its text is not in the encoding expected. Set `encoding`.") from None
        except (
            DataSourceError,
            DataLayerError,
            ShapelyError,
            pa.ArrowException,
            ValueError,
            OSError,
        ) as error:
            cause = str(error).replace(str(local), label).split(";")[0].split(" It might help")[0][:200]
            raise InputError(
                f"{origin}: cannot read it as a map ({cause}). If it is cut short, download it again."
            ) from None
    if not isinstance(frame, gpd.GeoDataFrame):
        raise InputError(
            f"{origin}: there are no shapes in it. Give a map as `boundaries`, and this file under `tables`."
        )
    check_limit("columns", frame.shape[1], origin)
    return frame, {"member": member, **detected} if member else detected


@contextmanager
def _unpacked(path: Path, spec: Boundaries, label: str) -> Iterator[tuple[Path, str | None]]:
    """The map as a plain file of our own: GDAL writes beside what it reads, and reads whatever lies there."""
    kind = "other" if path.is_dir() else files.file_kind(files.file_head(path, label), label)
    if spec.member is not None and kind != "zip":
        raise InputError(f"{label}: `member` only applies to zip archives, and this is none. Remove it.")
    if path.is_dir():
        yield path, None
        return
    with TemporaryDirectory() as folder:
        member, local = None, _inside(folder, path.name)
        with files.reading(label):
            if kind == "zip":
                member, local = _unzip(path, spec, folder, label)
            elif kind == "gzip":
                local = _inside(folder, path.stem)
                local.write_bytes(files.unpacked(igzip.open(path), label))
            else:
                for name, part in parts(path).items():
                    shutil.copyfile(part, _inside(folder, name))
        # GDAL's notes on an earlier reading of a GML file may be stale, and hold its guesses of types.
        if (notes := _side_files(local).get(".gfs")) and notes != local:
            notes.unlink()
        yield local, member


def _inside(folder: str | Path, name: str) -> Path:
    """A file's place in a temporary folder. pyogrio takes a "!" in a path for the start of a zip member."""
    return Path(folder, PurePosixPath(name).name.replace("!", "_"))


def _unzip(path: Path, spec: Boundaries, folder: str, label: str) -> tuple[str, Path]:
    with ZipFile(path) as archive:
        names = files.member_names(archive)
        member = _map_member(names, spec, label)
        stem = str(PurePosixPath(member).with_suffix(""))
        needed = [name for name in names if name == member or name.startswith((f"{stem}.", f"{member}/"))]
        files.check_members(archive, needed, label)
        for name in needed:
            target = _inside(_inside(folder, member) if name.startswith(f"{member}/") else folder, name)
            target.parent.mkdir(exist_ok=True)
            with files.open_member(archive, name) as packed, target.open("wb") as plain:
                while block := packed.read(files.BLOCK_BYTES):
                    check_limit("unzipped bytes", plain.tell() + len(block), label)
                    plain.write(block)
    return member, _inside(folder, member)


def _map_member(names: list[str], spec: Boundaries, label: str) -> str:
    databases = sorted({folder[0] for name in names if (folder := re.match(r"(?i).*\.gdb(?=/)", name))})
    if spec.member is not None:
        return files.named_member(spec.member, [*names, *databases], label)
    maps = [name for name in names if PurePosixPath(name).suffix.lower() in MAP_SUFFIXES] + databases
    maps = [name for name in maps if PurePosixPath(name).stem == spec.layer] or maps
    if len(maps) != 1:
        found = (
            f"several maps: {some(maps, limit=12)}" if maps else f"no map, only {some(names) or 'folders'}"
        )
        raise InputError(f"{label}: the archive holds {found}. Set `member` to the one to read.")
    return maps[0]


def _side_files(path: Path) -> dict[str, Path]:
    return {side.suffix.lower(): side for side in path.parent.iterdir() if side.stem == path.stem}


def _check_shapefile(path: Path, head: bytes, origin: str) -> None:
    """GDAL reads the shapes beyond the end of a short file as empty ones."""
    if path.stat().st_size < 2 * int.from_bytes(head[24:28], "big"):
        raise InputError(f"{origin}: the file is cut short. {files.DOWNLOAD_AGAIN}")
    if lacking := sorted({".shx", ".dbf"} - _side_files(path).keys()):
        raise InputError(
            f"{origin}: its {' and '.join(lacking)} part is missing. Keep a shapefile's parts together, "
            "or give the zip archive that holds them."
        )


def _read_parquet(path: Path, spec: Boundaries) -> tuple[gpd.GeoDataFrame, dict[str, Any]]:
    if spec.layer is not None:
        raise ValueError("GeoParquet has no layers; remove `layer`")
    frame = gpd.read_parquet(path)
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(named or None, drop=not named).reset_index(drop=True), {"format": "parquet"}


def _read_layer(
    path: Path, kind: str, spec: Boundaries, origin: str
) -> tuple[gpd.GeoDataFrame, dict[str, Any]]:
    encoding = spec.encoding or _undeclared_encoding(path, kind)
    if kind == "json":
        content = path.read_bytes().decode(encoding).encode() if encoding else path.read_bytes()
        check_json_is_whole(content, origin)
        path.write_bytes(gdal.guarded_json(content))
        del content
    elif kind == "xml":
        check_gml_is_whole(path.read_bytes(), origin)
    # Listing the layers of a JSON file costs as much as reading it, and only TopoJSON has several.
    single = (
        kind == "json"
        and spec.layer is None
        and not re.search(rb'"(Topology|arcs)"', files.file_head(path, origin))
    )
    layer = None if single else _layer(path, spec.layer, origin)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.filterwarnings("error", "More than one layer", UserWarning)
        try:
            frame = pyogrio.read_dataframe(
                path.resolve(),
                layer=layer,
                encoding=None if kind == "json" else encoding,
                force_2d=True,
                fid_as_index=True,
                on_invalid="fix",
            )
        except UserWarning:
            _layer(path, None, origin)
            raise
        if kind == "json":
            gdal.unguarded(frame)
        else:
            info = pyogrio.read_info(path.resolve(), layer=layer)
            # GDAL takes a GeoPackage's primary key for the row number.
            if info["fid_column"] and info["fid_column"] not in frame.columns:
                frame[info["fid_column"]] = frame.index
            if info["driver"] == "GML" and ".xsd" not in _side_files(path):
                gdal.restore_numbers(frame, listed(spec.id))
    detected = {
        "format": "json" if kind == "json" else path.suffix.lower().lstrip("."),
        "layer": layer,
        "encoding": encoding,
    }
    return frame.reset_index(drop=True), {name: value for name, value in detected.items() if value}


def _layer(path: Path, wanted: str | None, origin: str) -> str:
    layers = pyogrio.list_layers(path.resolve())
    names = [name for name, shape in layers if shape is not None] or [name for name, _ in layers]
    if wanted is not None:
        found = [name for name in names if name == wanted] or [
            n for n in names if fold_name(n) == fold_name(wanted)
        ]
        if not found:
            raise InputError(f"{origin}: there is no `layer` named {wanted!r}. {suggestion(wanted, names)}")
        return str(found[0])
    if len(names) != 1:
        raise InputError(
            f"{origin}: it has {len(names)} layers: {some(names, limit=12)}. Set `layer` to one."
        )
    return str(names[0])


def _undeclared_encoding(path: Path, kind: str) -> str | None:
    """JSON ought to be UTF-8 and often is not. A shapefile may say what it is, in a .cpg or its .dbf."""
    if kind == "json":
        encoding = detect_encoding(path.read_bytes())
        return None if encoding in ("ascii", "utf-8", "utf-8-sig") else encoding
    if path.suffix.lower() != ".shp" or _side_files(path).keys() & {".cpg", ".dbf"} != {".dbf"}:
        return None
    return undeclared_encoding(_side_files(path)[".dbf"])
