"""Data to train small models on, rows that test their every rule, and the comparison with a library's scores."""

import numpy as np

import inloop

NAMES = ["pt", "eta", "mass", "hits"]


def table(rows=400, seed=0):
    """Variables of unlike scales, one of them whole numbers, and a quantity that depends on all."""
    rng = np.random.default_rng(seed)
    unit = rng.normal(size=(rows, 4))
    unit[:, 2] += 0.7 * unit[:, 0]
    x = unit * [30, 1, 0.01, 2] + [100, 0, 5, 0]
    x[:, 3] = np.round(x[:, 3])
    return x.astype("f4"), unit[:, 0] * unit[:, 1] + unit[:, 2] - unit[:, 3] + 0.3 * rng.normal(size=rows)


def classes(y, count):
    return np.digitize(y, np.quantile(y, np.arange(1, count) / count))


def probes(x, cuts, special=(np.nan,)):
    """The rows of x, and copies with one value on, just under or just over each (feature, cut), or special."""
    changes = [(feature, value) for feature in range(x.shape[1]) for value in special for _ in range(8)]
    for feature, cut in sorted(set(cuts)):
        nearest = np.float32(np.clip(cut, -3e38, 3e38))
        changes += [(feature, np.nextafter(nearest, np.float32(side))) for side in (-np.inf, nearest, np.inf)] * 4
    rows = x[np.arange(len(changes)) % len(x)].copy()
    for row, (feature, value) in zip(rows, changes, strict=True):
        row[feature] = value
    return np.concatenate([x, rows])


def scores(source, x, engine="native", **options):
    return inloop.Model(source, engine, **options).run({"features": x})["score"]


def assert_scores(source, x, expected, **options):
    """On both engines, to float32's rounding of a sum: 1e-5 of a value, or 2e-6 of the typical one."""
    expected = np.asarray(expected).reshape(len(x), -1)
    typical = max(np.median(np.abs(expected[np.isfinite(expected)])), 0.5)
    for engine in ("native", "ort"):
        got = scores(source, x, engine, **options)
        assert got.dtype == np.float32 and got.shape == expected.shape
        np.testing.assert_allclose(got, expected, rtol=1e-5, atol=2e-6 * typical, err_msg=engine)
