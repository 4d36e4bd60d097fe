""".npz and safetensors files, both ways with NumPy."""

import io
import struct
import zipfile
from unittest import mock

import ml_dtypes
import numpy as np
import pytest
import safetensors_format as safetensors
from safetensors_format import described, samples

NUMPY_DTYPES = "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split()


@pytest.fixture
def copy(run):
    """Makes all the copies, each (from, to, how), in one process. Gives the outcome of each."""

    def copy_each(*copies):
        arguments = [argument for triple in copies for argument in triple]
        return run("tests/weights/driver", "copy", *arguments).stdout.splitlines()

    return copy_each


def npy_bytes(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def test_each_form_of_npz_passes_through_c(copy, tmp_path):
    arrays = samples(NUMPY_DTYPES) | {"text": np.array(["ab", "größe"]), "raw": np.array([b"\xff"])}
    np.savez(tmp_path / "stored.npz", **arrays, skipped=np.array([{}]))
    np.savez_compressed(tmp_path / "compressed.npz", **arrays)
    turned = {
        key: np.array(a.byteswap().view(a.dtype.newbyteorder()), order="F")
        for key, a in arrays.items()
    }
    np.savez(tmp_path / "fortran.npz", **turned)
    with mock.patch.object(zipfile, "ZIP64_LIMIT", 10):
        np.savez(tmp_path / "zip64.npz", **arrays)
    assert b"PK\6\6" in (tmp_path / "zip64.npz").read_bytes()
    with zipfile.ZipFile(tmp_path / "compressed.npz", "a") as archive:
        archive.writestr("__MACOSX/._text.npy", "attributes")
        archive.writestr("README", "notes")
    forms = {"stored": "compress", "compressed": "-", "fortran": "-", "zip64": "compress"}
    copies = [(tmp_path / f"{n}.npz", tmp_path / f"{n}.out.npz", how) for n, how in forms.items()]
    assert copy(*copies) == ["ok"] * 4
    for _, path, how in copies:
        with np.load(path) as ours:
            assert described(dict(ours)) == described(arrays)
            assert {bool(info.compress_type) for info in ours.zip.infolist()} == {how != "-"}


def test_each_dtype_of_safetensors_passes_through_c(copy, tmp_path):
    arrays, notes = samples(list(safetensors.DTYPES.values())), {"format": "pt", "é": '"\n😀'}
    theirs = safetensors.save(tmp_path / "in", arrays, notes)
    assert copy((theirs, tmp_path / "out.safetensors", "-")) == ["ok"]
    ours, our_notes = safetensors.load(tmp_path / "out.safetensors")
    assert (described(ours), our_notes) == (described(arrays), notes)


def test_floats_are_converted_as_numpy_converts_them(copy, tmp_path):
    every = np.arange(2**16, dtype=np.uint16)
    narrow = {"half": every.view(np.float16), "bfloat16": every.view(ml_dtypes.bfloat16)}
    rng = np.random.default_rng(0)
    wide = {"x": np.float32(rng.normal(size=9999) * 10.0 ** rng.integers(-9, 4, 9999))}
    cases = [(narrow, "float", np.float32), (wide, "half", np.float16)]
    cases += [(wide, "bfloat16", ml_dtypes.bfloat16), (wide, "double", np.float64)]
    copies = [
        (safetensors.save(tmp_path / how, arrays), tmp_path / f"{how}.safetensors", how)
        for arrays, how, _ in cases
    ]
    assert copy(*copies) == ["ok"] * len(cases)
    for arrays, how, dtype in cases:
        for key, ours in safetensors.load(tmp_path / f"{how}.safetensors")[0].items():
            with np.errstate(invalid="ignore"):
                assert ours.dtype == dtype
                assert np.array_equal(ours, arrays[key].astype(dtype), equal_nan=True)


def write_archive(path, members, method=zipfile.ZIP_DEFLATED, change=None):
    """`change` may alter the archive's directory before that is written."""
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
        if change:
            change(archive.filelist)
    return path


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_archives_that_would_cost_much_or_mislead_are_refused(copy, tmp_path):
    small = npy_bytes(np.zeros(1000))
    noise = npy_bytes(np.random.default_rng(0).integers(256, size=9999, dtype=np.uint8))

    def claim(size):
        return lambda members: setattr(members[0], "file_size", size)

    def overlap(members):
        members[1].header_offset = 0
        members[1].file_size = members[0].file_size
        members[1].compress_size = members[0].compress_size

    def rename(members):
        members[1].filename = "a.npy"

    def archive(name, *args, **options):
        return write_archive(tmp_path / name, *args, **options)

    long_header = b"\x93NUMPY\2\0" + struct.pack("<I", 10**6) + b" " * 10**6
    strings = npy_bytes(np.zeros(45 * 10**6, "S1"))
    cases = {
        "past the limit of 1 GiB": archive("bomb", {"a.npy": strings}),
        "cannot unpack to": archive("claim", {"a.npy": small}, change=claim(2**50)),
        "is cut short: double[1000]": archive("short", {"a.npy": small[:-8]}),
        "shorter than": archive("less", {"a.npy": small[:-8]}, change=claim(len(small))),
        "longer than": archive("more", {"a.npy": small + b"!"}, change=claim(len(small))),
        "overlaps": archive("overlap", {"a.npy": noise, "b.npy": b""}, change=overlap),
        "two tensors have the key": archive("two", {"a.npy": small, "b.npy": small}, change=rename),
        "its header has 1000012 bytes": archive("header", {"a.npy": long_header}),
        "not by deflate": archive("bzip2", {"a.npy": small}, zipfile.ZIP_BZIP2),
    }
    outcomes = copy(*[(path, tmp_path / "out.npz", "-") for path in cases.values()])
    for text, outcome in zip(cases, outcomes, strict=True):
        assert text in outcome
