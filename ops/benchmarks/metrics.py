"""What a metric of `--metric` costs, beside its own query over `moves`.

    python -m ops.benchmarks.metrics LAKE

The own query sums the metric over each side of a game. `sql` and `estimate` are timed in whole, and
`compare` by what the metric adds to a comparison without tables on single moves.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import plymill
from plymill.pipeline.query.metric_files import load_metrics

METRICS = ("deviation=stddev(cp_loss)", "guid_bratko", "missed_points")


def cpu_seconds(call: Callable[[], object]) -> float:
    """Return the least CPU time of two calls."""
    times = []
    for _ in range(2):
        started = time.process_time()
        call()
        times.append(time.process_time() - started)
    return min(times)


def ask(lake: str, query: str, *metrics: str) -> None:
    with plymill.connect(lake, metrics=metrics) as connection:
        connection.sql(query).fetchall()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("lake")
    lake = parser.parse_args().lake
    compare = partial(plymill.compare, lake, tables="ranking")
    without = cpu_seconds(compare)
    print(f"{'Over the own query':20}{'CPU-s':>7}{'sql':>7}{'estimate':>10}{'compare':>9}")
    for text, metric in zip(METRICS, load_metrics(METRICS), strict=True):
        sides = f"SELECT {metric.expression} AS x FROM moves WHERE {metric.only or 'true'}"
        own = cpu_seconds(
            partial(ask, lake, f"SELECT avg(x) FROM ({sides} GROUP BY game_id, color)")
        )
        in_sql = cpu_seconds(
            partial(ask, lake, f"SELECT avg({metric.name}) FROM player_games", text)
        )
        estimated = cpu_seconds(partial(plymill.estimate, lake, metric.name, metrics=text))
        added = cpu_seconds(partial(compare, metrics=text)) - without
        print(
            f"{metric.name:20}{own:7.1f}{in_sql / own:7.2f}"
            f"{estimated / own:10.2f}{added / own:9.2f}"
        )


if __name__ == "__main__":
    main()
