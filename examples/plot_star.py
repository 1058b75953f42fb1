"""Draws the README's picture: a simulated pulsating star, seen in two bands.

python examples/plot_star.py star.png
"""

import sys

import epicycle as ep
import numpy as np
from epicycle import simulate

PERIOD = 0.5672

rng = np.random.default_rng(0)
time = simulate.survey(1, 400, 400, baseline=1100).times[0]
green = rng.random(time.size) < 0.5
shape = sum(0.45**k * np.sin(2 * np.pi * k * time / PERIOD) for k in range(1, 6))
error = rng.uniform(0.02, 0.05, time.size)
magnitude = np.where(green, 16.9 + shape, 16.6 + 0.7 * shape) + rng.normal(0, error)

star = {"hjd": time, "mag": magnitude, "magerr": error, "band": np.where(green, "g", "r")}
ep.plot(ep.Curves(star | {"id": ["A simulated RR Lyrae star"] * time.size}), path=sys.argv[1])
