import numpy as np
import pytest
from epicycle import imaging
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support import noise, relative_error

TOLERANCE = {np.float32: 3e-5, np.float64: 1e-12}


def taps(positions, width, size):
    """Each of the four taps' rows, columns and weights, with no weight outside the image."""
    whole = np.floor(np.clip(positions.astype(float), -1e9, 1e9))
    share = np.clip(positions - whole, 0, 1)[:, :, None, None]
    for down, right in np.ndindex(2, 2):
        rows = whole[:, 0, None, None].astype(int) + np.arange(width)[:, None] + down
        columns = whole[:, 1, None, None].astype(int) + np.arange(width) + right
        weight = np.abs(1 - down - share[:, 0]) * np.abs(1 - right - share[:, 1])
        inside = (rows >= 0) & (rows < size[0]) & (columns >= 0) & (columns < size[1])
        yield rows * inside, columns * inside, weight * inside


def windows(image, positions, width):
    return sum(
        image[rows, columns] * weight
        for rows, columns, weight in taps(positions, width, image.shape)
    )


def deposited(patches, positions, size):
    image = np.zeros(size, complex)
    for rows, columns, weight in taps(positions, patches.shape[-1], size):
        np.add.at(image, (rows, columns), patches * weight)
    return image


def scan_over(size, width, count, real=np.float64, images=2):
    """Inside, on the edges, past them and far away."""
    positions = np.random.default_rng(count).uniform(
        -width - 2, np.add(size, 2), (images, count, 2)
    )
    special = [[0, 0], np.subtract(size, width), [-0.5, size[1] - 0.5], [1e30, 3], [2, -1e30]]
    positions[:, :5] = special[:count] or 0
    return positions.astype(real)


def middle(side, width):
    return np.s_[
        ...,
        (side - width) // 2 : (side - width) // 2 + width,
        (side - width) // 2 : (side - width) // 2 + width,
    ]


SIZES = st.tuples(st.integers(1, 90), st.integers(1, 90))
PRECISIONS = st.sampled_from(list(TOLERANCE))


@settings(max_examples=30)
@given(
    SIZES,
    st.integers(1, 40),
    st.integers(0, 5),
    st.integers(1, 3),
    st.integers(0, 30),
    PRECISIONS,
    PRECISIONS,
)
def test_patches_and_their_transpose(
    target, size, width, padding, repeats, count, real, of_positions
):
    patch, side = imaging.Patch(device=target), width + padding
    images, positions = noise((2, *size), real, True), scan_over(size, width, count, of_positions)
    before = noise((2, count * repeats, side, side), real, True)
    close = {"atol": TOLERANCE[real], "rtol": TOLERANCE[real]}

    expected = before.astype(complex)
    expected[middle(side, width)] = [
        windows(*pair, width).repeat(repeats, 0) for pair in zip(images, positions, strict=True)
    ]
    assert_allclose(
        patch.fwd(images, positions, before.copy(), width, nrepeat=repeats), expected, **close
    )
    assert_allclose(
        patch.fwd(images, positions, patch_width=width, nrepeat=repeats),
        expected[middle(side, width)],
        **close,
    )

    summed = before[middle(side, width)].reshape(2, count, repeats, width, width).sum(2)
    expected = np.array([deposited(*pair, size) for pair in zip(summed, positions, strict=True)])
    assert_allclose(patch.adj(positions, before, None, width, *size, repeats), expected, **close)
    assert_allclose(
        patch.adj(positions, before, images.copy(), width, nrepeat=repeats),
        expected + images,
        **close,
    )


def test_fewer_patches_are_used_in_rotation(device):
    patch, positions = imaging.Patch(device=device), scan_over((30, 30), 5, 12)
    few = noise((2, 6, 5, 5), complex_=True)
    size = {"height": 30, "width": 30, "nrepeat": 2}
    assert_array_equal(
        patch.adj(positions, few, **size), patch.adj(positions, np.tile(few, (1, 4, 1, 1)), **size)
    )
    with pytest.raises(ValueError, match="pixels of patches do not suit"):
        patch.adj(positions, few[:, :5], **size)


@pytest.mark.parametrize("kind", [imaging.Convolution, imaging.FarField])
@pytest.mark.parametrize("real", TOLERANCE)
@pytest.mark.parametrize(
    ("width", "side", "modes", "shared"),
    [
        (16, 16, 1, True),
        (21, 32, 3, False),
        (9, 13, 2, True),
        (64, 64, 2, True),
        (101, 128, 1, False),
        (1, 1, 1, True),
    ],
)
def test_the_probe_product_and_both_adjoints(target, kind, real, width, side, modes, shared):
    size, count = (70, 150), 9
    operator = kind(width, *size, detector_shape=side, device=target)
    psi, scan = noise((2, *size), real, True), scan_over(size, width, count, real)
    probe = noise((2, 1 if shared else count, modes, width, width), real, True)
    waves = noise((2, count, modes, side, side), real, True, seed=1)
    cut = np.array([windows(*pair, width) for pair in zip(psi, scan, strict=True)])[:, :, None]

    expected, near = np.zeros(waves.shape, complex), waves.astype(complex)
    expected[middle(side, width)] = probe * cut
    if kind is imaging.FarField:
        expected, near = np.fft.fft2(expected, norm="ortho"), np.fft.ifft2(near, norm="ortho")
    near = near[middle(side, width)]
    found = operator.fwd(psi, scan, probe, out=np.full_like(waves, np.nan))
    back = operator.adj(waves, scan, probe)
    assert back.dtype == psi.dtype
    assert relative_error(found, expected) < TOLERANCE[real] / 20
    expected = [
        deposited(*pair, size) for pair in zip((probe.conj() * near).sum(2), scan, strict=True)
    ]
    assert relative_error(back, np.array(expected)) < TOLERANCE[real] / 20
    assert (
        relative_error(operator.adj_probe(waves, scan, psi), cut.conj() * near)
        < TOLERANCE[real] / 20
    )
    linear = operator.linear_operator(scan, probe)
    assert np.vdot(waves, linear @ psi.ravel()) == pytest.approx(
        np.vdot(linear.H @ waves.ravel(), psi), rel=TOLERANCE[real]
    )


def test_many_positions_on_many_pixels_and_an_adjoint_that_repeats(device):
    size = (4100, 4200)
    image = np.arange(size[0] * size[1], dtype=np.complex128).reshape(size)
    positions = np.r_[
        scan_over(size, 3, 69_000, np.float32)[0], np.full((1000, 2), 4090.25, np.float32)
    ]
    patches = imaging.Patch(device=device).fwd(image, positions, patch_width=3)
    assert_allclose(patches, windows(image, positions, 3), rtol=1e-12, atol=1e-6)
    patches = noise(patches.shape, np.float32, True)
    once, again = (
        imaging.Patch(device=device, threads=n).adj(positions, patches, None, 3, *size)
        for n in (1, 3)
    )
    assert_array_equal(once, again)
    assert relative_error(once, deposited(patches, positions, size)) < 1e-5


def test_a_bad_position_is_refused_before_anything_is_written(device):
    image = np.ones((9, 9), complex)
    with pytest.raises(ValueError, match="a position is NaN or infinite"):
        imaging.Patch(device=device).adj([[1, 1], [np.nan, 0]], np.ones((2, 3, 3)), image)
    assert (image == 1).all()


ONE = np.zeros((1, 2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: imaging.Patch().fwd(np.ones((9, 9)), np.ones((4, 3)), patch_width=2), "count, 2"),
        (
            lambda: imaging.Patch().fwd(np.ones((3, 9, 9)), [ONE] * 2, patch_width=2),
            r"must be \(2, height, width\)",
        ),
        (lambda: imaging.Patch().fwd(np.ones((9, 9)), ONE), "must not be empty"),
        (
            lambda: imaging.Patch().fwd(np.ones((9, 9)), ONE, np.ones((1, 2, 2), complex), 3),
            "fit its patch of 2",
        ),
        (
            lambda: imaging.Patch().fwd(np.ones((9, 9)), ONE, np.ones((2, 2, 2), complex)),
            r"shape \(1, 2, 2\)",
        ),
        (
            lambda: imaging.Convolution(3, 9, 9).fwd(np.ones((9, 8)), ONE, np.ones((1, 1, 3, 3))),
            r"psi must have the shape \(9, 9\)",
        ),
        (
            lambda: imaging.FarField(3, 9, 9).fwd(np.ones((9, 9)), ONE, np.ones((2, 1, 3, 3))),
            "the probe must have",
        ),
        (
            lambda: imaging.FarField(3, 9, 9).adj(
                np.ones((1, 2, 3, 3)), ONE, np.ones((1, 1, 3, 3))
            ),
            "the waves must have",
        ),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
