"""What `--metric` takes: NAME=EXPRESSION, a shipped metric's name, or a metric file."""

import functools
import os
import re
import tomllib
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

import msgspec
import tomli_w

from plymill.base.checking import checked, did_you_mean
from plymill.base.errors import UsageError
from plymill.base.plaintext import printable
from plymill.base.tomlfile import read_toml
from plymill.schemas.metric import METRIC_NAME, MetricDefinition

# A comparison sets every pair side by side, so its cost grows with the square of this number.
MAX_METRICS = 30

_WRITTEN_OUT = re.compile(r"([^=(]*)=(.*)", re.S)
_EXAMPLE = '--metric "deviation=stddev(cp_loss)"'


@functools.cache
def shipped_texts() -> dict[str, str]:
    """Return the text of each shipped file, by its metric's name."""
    files = resources.files("plymill").joinpath("schemas/metrics").iterdir()
    return {
        file.name.removesuffix(".toml"): file.read_text("utf-8")
        for file in sorted(files, key=lambda file: file.name)
    }


def shipped_metric(name: str) -> MetricDefinition:
    texts = shipped_texts()
    if name not in texts:
        raise UsageError(
            f"There is no metric `{printable(name)}`.{did_you_mean(name, list(texts))} Give "
            f"NAME=EXPRESSION, as in {_EXAMPLE}, a .toml file, or one of {', '.join(texts)}."
        )
    return checked({"name": name} | tomllib.loads(texts[name]), MetricDefinition)


def load_metrics(values: Iterable[str]) -> tuple[MetricDefinition, ...]:
    """Read the values of `--metric`. One that is given twice counts once."""
    metrics = tuple(dict.fromkeys(map(_metric, values)))
    if len(metrics) > MAX_METRICS:
        raise UsageError(f"Give at most {MAX_METRICS} metrics at a time, not {len(metrics):,}.")
    names = [metric.name.lower() for metric in metrics]
    for name in names:
        if names.count(name) > 1:
            raise UsageError(f"Two metrics are named `{name}`. Give each a name of its own.")
    return metrics


def metric_toml(metric: MetricDefinition) -> str:
    """Write a file that reads back as `metric`."""
    return tomli_w.dumps(msgspec.to_builtins(metric), multiline_strings=True)


def _metric(value: str) -> MetricDefinition:
    written = _WRITTEN_OUT.fullmatch(value)
    if value.lower().endswith(".toml"):
        metric = _read(Path(value).expanduser())
    elif written:
        metric = MetricDefinition(written[1].strip(), written[2].strip() or None)
        if not metric.expression:
            raise UsageError(f"The metric `{printable(value)}` has no expression. Try {_EXAMPLE}.")
    elif value.strip().lower() not in shipped_texts() and os.path.isfile(value):  # noqa: PTH113
        metric = _read(Path(value))
    else:
        metric = shipped_metric(value.strip().lower())
    if not re.fullmatch(METRIC_NAME, metric.name):
        raise UsageError(
            f"`{printable(metric.name)}` cannot be a metric's name. Use up to 40 letters, digits "
            f"and underscores, with a letter first, as in {_EXAMPLE}."
        )
    return metric


def _read(file: Path) -> MetricDefinition:
    keys = read_toml(file)
    try:
        if not keys:
            raise UsageError("It is empty.")
        return checked({"name": re.sub(r"[- .]", "_", file.stem)} | keys, MetricDefinition)
    except UsageError as error:
        raise UsageError(
            f"Cannot use the metric file {printable(str(file))}. {printable(str(error))} "
            "`plymill metrics show t1` prints a file with every key."
        ) from error
