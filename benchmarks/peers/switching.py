"""pycanari's switching Kalman filter, on what a regression leaves. Runs in the peers' environment.

Its own optimisers would start Ray, so the settings are tried in a loop.
"""

import itertools
import json
import sys
import time

import numpy as np
import pandas as pd
from canari import SKF, Model
from canari.component import Autoregression, LocalAcceleration, LocalTrend, WhiteNoise

# The memory of the noise from day to day, the size of a switch, and the chance of one.
SETTINGS = list(itertools.product((0.5, 0.8, 0.95), (1e-5, 1e-4, 1e-3, 1e-2), (1e-6, 1e-4, 1e-2)))
LEARN_STEPS = 365


def chances(left, memory=0.8, switch=1e-4, chance=1e-4):
    """That the series is in its abnormal regime, at each step, from the steps up to it."""
    known = left[:LEARN_STEPS]
    steps = np.flatnonzero(np.isfinite(known))
    slope, level = np.polyfit(steps, known[steps], 1)
    spread = np.std(known[steps] - level - slope * steps)
    noise = Autoregression(std_error=np.sqrt(1 - memory**2), phi=memory, var_states=[1.0])
    trend = LocalTrend(mu_states=[0, slope / spread], var_states=[1, 1e-5])
    scatter = WhiteNoise(std_error=0.2)
    normal, abnormal = Model(trend, noise, scatter), Model(LocalAcceleration(), noise, scatter)
    skf = SKF(normal, abnormal, std_transition_error=switch, norm_to_abnorm_prob=chance)
    values = ((left - level) / spread)[:, None]
    return skf.filter({"x": values[:, :0], "y": values, "time": np.arange(len(values))})[0]


def left_by_temperature(readings, every, step=None):
    """Means less a regression on the first year. A `step` that is known is taken out too."""
    means = readings.dropna().set_index("time")[["opening_mm", "temperature_c"]]
    means = means.resample(every).mean()
    days = (means.index - means.index[0]).total_seconds().to_numpy() / 86_400
    stepped = means.index >= step if step else np.zeros(len(days))
    terms = np.column_stack([means["temperature_c"], stepped, days, np.ones(len(days))])
    learn = (days < 365) & np.isfinite(terms[:, 0])
    fitted = np.linalg.lstsq(terms[learn], means["opening_mm"][learn], rcond=None)[0]
    return means["opening_mm"].to_numpy() - terms[:, :2] @ fitted[:2]


def delays(file, step, onsets):
    """For each setting, the days to an alarm: at probability 0.5, and just above the clean run."""
    left = left_by_temperature(pd.read_csv(file, parse_dates=["time"]), "D", step)
    days, results = np.arange(len(left)) + 0.5, []
    for setting in SETTINGS:
        clean = float(chances(left, *setting)[LEARN_STEPS:].max())
        found = {"usual": [], "tuned": []}
        for onset in json.loads(onsets):
            chance = chances(left + np.maximum(days - onset, 0) / 365.25, *setting)
            for name, threshold in (("usual", 0.5), ("tuned", clean * 1.001)):
                over = days[(days > onset) & (chance > threshold)]
                found[name].append(over[0] + 0.5 - onset if len(over) else np.inf)
        results.append({"setting": setting, "clean": clean, **found})
    return results


def seconds(file, every):
    """The filter's own CPU time."""
    left = left_by_temperature(pd.read_csv(file, parse_dates=["time"]), every)
    start = time.process_time()
    chances(left)
    return time.process_time() - start


def script(file, stored=None):
    """What a user would write in place of `trend` or, with `stored`, of `import readings`."""
    readings = pd.read_csv(file, parse_dates=["time"])
    readings["sensor"] = readings.get("sensor", "")
    readings = readings.drop_duplicates(["sensor", "time"])
    if stored:
        readings.to_parquet(stored)
    gauges = readings.groupby("sensor")
    return [int((chances(left_by_temperature(own, "D")) > 0.5).sum()) for _, own in gauges]


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
