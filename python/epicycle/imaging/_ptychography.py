"""Patches of images at positions between pixels, and their products with a probe.

Positions are (..., count, 2): the row and column of each window's first corner. Their leading axes
are those of the images. A window is interpolated bilinearly, and reads zeros outside its image.
"""

import math
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike

from epicycle import _arrays, _core
from epicycle._arrays import Shape
from epicycle._convert import integer
from epicycle.imaging._linear import linear_operator


def _positions(given: Any) -> tuple[Any, Shape, int]:
    """With their leading axes and their count."""
    array = _arrays.array_of(given, "the positions")
    if array.ndim < 2 or array.shape[-1] != 2:
        raise ValueError(f"the positions must be (..., count, 2), not {tuple(array.shape)}")
    return array, tuple(array.shape[:-2]), int(array.shape[-2])


def _trailing(data: Any, name: str, batch: Shape, axes: str) -> tuple[Any, Shape]:
    """An array that has the positions' leading axes and then `axes`, and the sizes of those."""
    array = _arrays.array_of(data, name)
    if tuple(array.shape[: len(batch)]) != batch or array.ndim != len(batch) + len(axes.split()):
        expected = ", ".join([*map(str, batch), *axes.split()])
        raise ValueError(f"{name} must be ({expected}), not {tuple(array.shape)}")
    return array, tuple(array.shape[len(batch) :])


def _kind_of(*arrays: Any) -> np.dtype[Any]:
    return _arrays.complex_type(_arrays.real_type(*(each for each in arrays if each is not None)))


def _scan(positions: Any, sizes: Shape, on: _core.Execution) -> _core.Scan:
    """`sizes` are the images' height and width, the window, the patch, and the repeats."""
    checked = [integer(size, "a size") for size in sizes]
    if min(checked) < 1:
        raise ValueError(f"the images, windows and repeats must not be empty: {tuple(checked)}")
    height, width, window, side, repeats = checked
    images = math.prod(positions.shape[:-2])
    return _core.Scan(
        _arrays.coordinates(positions, "the positions"),
        images,
        height,
        width,
        window,
        side,
        repeats,
        on,
    )


@dataclass(frozen=True, kw_only=True)
class Patch:
    """From images (..., height, width) to patches (..., count * nrepeat, side, side), and back."""

    device: str = "auto"
    threads: int | None = None

    def fwd(
        self,
        images: Any,
        positions: Any,
        patches: Any = None,
        patch_width: int = 0,
        *,
        nrepeat: int = 1,
    ) -> Any:
        """Writes each window `nrepeat` times over.

        Args:
            patches: An array to write into. A narrower window goes in the middle of each, and
                leaves the rest as it is.
            patch_width: Of the windows; by default that of the patches.
        """
        positions, batch, count = _positions(positions)
        images, size = _trailing(images, "the images", batch, "height width")
        side = (
            patch_width
            if patches is None
            else _trailing(patches, "the patches", batch, "count side side")[1][-1]
        )
        kind = _kind_of(images if patches is None else patches)
        on = _arrays.execution(self.device, self.threads, images, positions, patches)
        scan = _scan(positions, (*size, patch_width or side, side, nrepeat), on)
        fill = partial(scan.extract, _arrays.packed(images, kind), patches is not None)
        return _arrays.produced(
            (*batch, count * nrepeat, side, side), kind, [images], patches, fill
        )

    def adj(
        self,
        positions: Any,
        patches: Any,
        images: Any = None,
        patch_width: int = 0,
        height: int = 0,
        width: int = 0,
        nrepeat: int = 1,
    ) -> Any:
        """Adds the windows to `images`, or to zeros of `height` and `width`. It repeats exactly.

        Fewer patches are used in rotation, if they are whole sets of repeats that divide evenly.
        """
        positions, batch, _ = _positions(positions)
        patches, (given, _, side) = _trailing(patches, "the patches", batch, "count side side")
        _arrays.shaped(patches, "the patches", (*batch, given, side, side))
        size = (
            (height, width)
            if images is None
            else _trailing(images, "the images", batch, "height width")[1]
        )
        kind = _kind_of(patches if images is None else images)
        on = _arrays.execution(self.device, self.threads, patches, positions, images)
        scan = _scan(positions, (*size, patch_width or side, side, nrepeat), on)
        fill = partial(scan.deposit, _arrays.packed(patches, kind), images is not None)
        return _arrays.produced((*batch, *size), kind, [patches], images, fill)

    def linear_operator(
        self,
        positions: Any,
        patch_width: int,
        height: int,
        width: int,
        nrepeat: int = 1,
        dtype: DTypeLike = np.complex64,
    ) -> Any:
        """SciPy's LinearOperator on flattened images, or CuPy's if the positions are on a GPU."""
        positions, batch, count = _positions(positions)
        return linear_operator(
            partial(self.fwd, positions=positions, patch_width=patch_width, nrepeat=nrepeat),
            partial(self.adj, positions, height=height, width=width, nrepeat=nrepeat),
            ((*batch, height, width), (*batch, count * nrepeat, patch_width, patch_width)),
            dtype,
            positions,
        )


@dataclass(frozen=True)
class Convolution:
    """A probe times each window of an object, padded with zeros to the detector's width.

    `psi` is (..., nz, n), the probe (..., count or 1, modes, probe_shape, probe_shape), and the
    waves (..., count, modes, detector_shape, detector_shape).
    """

    probe_shape: int
    nz: int
    n: int
    _: KW_ONLY
    detector_shape: int | None = None
    device: str = "auto"
    threads: int | None = None

    _FAR: ClassVar[bool] = False

    def fwd(self, psi: Any, scan: Any, probe: Any, out: Any = None) -> Any:
        scan, batch, count = _positions(scan)
        psi, probe = (
            _arrays.shaped(psi, "psi", (*batch, self.nz, self.n)),
            self._probe(probe, batch, count),
        )
        kind, modes = _kind_of(psi, probe), probe.shape[-3]
        fill = partial(
            self._scan(scan, modes, psi, probe, out).illuminate,
            self._FAR,
            _arrays.packed(psi, kind),
            _arrays.packed(probe, kind),
        )
        return _arrays.produced(
            self._waves_shape(batch, count, modes), kind, [psi, probe], out, fill
        )

    def adj(self, nearplane: Any, scan: Any, probe: Any, psi: Any = None) -> Any:
        """The adjoint in the object, added to `psi` or to zeros. It repeats exactly."""
        scan, batch, count = _positions(scan)
        probe = self._probe(probe, batch, count)
        waves = _arrays.shaped(
            nearplane, "the waves", self._waves_shape(batch, count, probe.shape[-3])
        )
        kind = _kind_of(waves, probe) if psi is None else _kind_of(psi)
        fill = partial(
            self._scan(scan, probe.shape[-3], waves, probe, psi).adjoint,
            self._FAR,
            _arrays.packed(waves, kind),
            _arrays.packed(probe, kind),
            psi is not None,
        )
        return _arrays.produced((*batch, self.nz, self.n), kind, [waves, probe], psi, fill)

    def adj_probe(self, nearplane: Any, scan: Any, psi: Any, out: Any = None) -> Any:
        """The adjoint in a probe for each position. For a shared probe, sum over the positions."""
        scan, batch, count = _positions(scan)
        psi = _arrays.shaped(psi, "psi", (*batch, self.nz, self.n))
        waves, (_, modes, _, _) = _trailing(nearplane, "the waves", batch, "count modes side side")
        _arrays.shaped(waves, "the waves", self._waves_shape(batch, count, modes))
        kind = _kind_of(waves, psi)
        fill = partial(
            self._scan(scan, modes, waves, psi, out).probe_adjoint,
            self._FAR,
            _arrays.packed(waves, kind),
            _arrays.packed(psi, kind),
        )
        return _arrays.produced(
            (*batch, count, modes, self.probe_shape, self.probe_shape),
            kind,
            [waves, psi],
            out,
            fill,
        )

    def linear_operator(self, scan: Any, probe: Any) -> Any:
        """SciPy's LinearOperator on the flattened object, or CuPy's if the probe is on a GPU."""
        scan, batch, count = _positions(scan)
        probe = self._probe(probe, batch, count)
        return linear_operator(
            partial(self.fwd, scan=scan, probe=probe),
            partial(self.adj, scan=scan, probe=probe),
            ((*batch, self.nz, self.n), self._waves_shape(batch, count, probe.shape[-3])),
            _kind_of(probe),
            probe,
        )

    def _waves_shape(self, batch: Shape, count: int, modes: int) -> Shape:
        side = self.detector_shape or self.probe_shape
        return (*batch, count, modes, side, side)

    def _probe(self, given: Any, batch: Shape, count: int) -> Any:
        probe, (each, modes, _, _) = _trailing(
            given, "the probe", batch, "count|1 modes width width"
        )
        return _arrays.shaped(
            probe,
            "the probe",
            (*batch, 1 if each == 1 else count, modes, self.probe_shape, self.probe_shape),
        )

    def _scan(self, positions: Any, modes: int, *arrays: Any) -> _core.Scan:
        on = _arrays.execution(self.device, self.threads, positions, *arrays, cufft=self._FAR)
        side = self.detector_shape or self.probe_shape
        return _scan(positions, (self.nz, self.n, self.probe_shape, side, modes), on)


class FarField(Convolution):
    """A `Convolution` and then the unitary 2-D FFT of each wave, with frequency 0 first.

    On a GPU they are one kernel for detectors of 16, 32, 64 and, in complex64, 128 pixels a side.
    """

    _FAR = True
