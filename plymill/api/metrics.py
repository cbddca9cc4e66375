"""`plymill metrics`, which needs no lake."""

import pyarrow as pa

from plymill.pipeline.query.metric_files import shipped_metric, shipped_texts


def list_metrics() -> pa.Table:
    """Return a row for each shipped metric."""
    return pa.Table.from_pylist(
        [
            {
                "metric": metric.name,
                "better": "higher" if metric.higher_is_better else "lower",
                "description": metric.description,
            }
            for metric in map(shipped_metric, shipped_texts())
        ]
    )


def metric_text(name: str) -> str:
    """Return a shipped metric's file."""
    return shipped_texts()[shipped_metric(name.lower()).name]
