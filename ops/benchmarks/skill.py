"""Skill against ACPL and the ACPL of the first 15 moves, for any subset of a lake's player-games.

    python -m ops.benchmarks.skill LAKE [--analysis NAME] [--only SQL] [--by SQL]

`--only "_is_held_out(player, 30)"` takes the players that the built-in model never saw. R² is the
squared correlation of rating with the metric's rank, within speeds. Intervals resample players.
`own` and `picks` mean little where the favourites' score is far from what the ratings predict.
"""

import argparse

import numpy as np
from scipy.stats import rankdata

import plymill

RESAMPLES = 200
GAP = 200
LEAST_SIDES = 50

_SIDES = """
    WITH early AS (
        SELECT game_id, color, avg(cp_loss) AS early FROM moves WHERE ply <= 30 GROUP BY ALL
    ), scored AS (
        FROM player_games JOIN early USING (game_id, color)
        WHERE skill + acpl + early + rating + opponent_rating IS NOT NULL
    )
    SELECT
        ({by})::VARCHAR AS subset,
        dense_rank() OVER (ORDER BY lower(player)) AS player,
        dense_rank() OVER (ORDER BY speed) AS speed,
        rating::DOUBLE AS rating, opponent_rating::DOUBLE AS opponent_rating,
        coalesce(score, 0.5) AS score, skill, -acpl AS acpl, other_skill, -other_acpl AS other_acpl,
        -early AS early, -other_early AS other_early
    FROM (FROM scored WHERE {only})
    JOIN (
        SELECT game_id, if(color = 'white', 'black', 'white') AS color, skill AS other_skill,
            acpl AS other_acpl, early AS other_early
        FROM scored
    ) USING (game_id, color)
"""
Columns = dict[str, np.ndarray]


def figures(sides: Columns, metric: str, weights: np.ndarray) -> list[float]:
    def centred(values: np.ndarray) -> np.ndarray:
        sums, sizes = (np.bincount(sides["speed"], each) for each in (weights * values, weights))
        return np.sqrt(weights) * (values - (sums / np.maximum(sizes, 1))[sides["speed"]])

    def agreement(lead: np.ndarray, counts: np.ndarray) -> float:
        signs = np.sign(lead * (sides[metric] - sides[f"other_{metric}"]))
        return 100 * (weights * counts) @ (1 + signs) / 2 / max((weights * counts).sum(), 1)

    own, other = centred(sides["rating"]), centred(sides["opponent_rating"])
    ranks = centred(sides[f"rank_{metric}"])
    slopes = np.linalg.lstsq(np.column_stack([own, other]), centred(sides[metric]))[0]
    lead = sides["rating"] - sides["opponent_rating"]
    return [
        100 * (ranks @ own) ** 2 / (ranks @ ranks) / (own @ own),
        slopes[0] / slopes.sum(),
        agreement(lead, abs(lead) >= GAP),
        agreement(sides["score"] - 0.5, sides["score"] != 0.5),
    ]


def report(subset: str, sides: Columns) -> None:
    lead = sides["rating"] - sides["opponent_rating"]
    uneven = abs(lead) >= GAP
    print(
        f"{subset}: {len(sides['skill']):,} player-games, {uneven.sum():,} with a gap. Mean rating "
        f"{sides['rating'].mean():.0f}, skill {sides['skill'].mean():+.0f} "
        f"(deviation {sides['skill'].std():.0f})"
    )
    counts = np.random.default_rng(0).poisson(size=(RESAMPLES, sides["player"].max() + 1))
    if uneven.any():
        scores = np.where(lead > 0, sides["score"], 1 - sides["score"])[uneven]
        predicted = 1 / (1 + 10 ** (-abs(lead[uneven]) / 400))
        print(f"  Favourites score {scores.mean():.1%}, and ratings predict {predicted.mean():.1%}")
    for metric in ("skill", "acpl", "early"):
        ranks = sides[f"rank_{metric}"] = np.zeros(len(sides[metric]))
        for speed in np.unique(sides["speed"]):
            rows = sides["speed"] == speed
            ranks[rows] = rankdata(sides[metric][rows]) / rows.sum()
        values = figures(sides, metric, np.ones(len(ranks)))
        resampled = [figures(sides, metric, each[sides["player"]]) for each in counts]
        lows, highs = np.percentile(resampled, [2.5, 97.5], axis=0)
        cells = zip(("R²", "own", "picks", "winner"), values, lows, highs, strict=True)
        print(
            f"  {metric:6}", "  ".join(f"{n} {v:.2f} ({a:.2f} to {b:.2f})" for n, v, a, b in cells)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake")
    parser.add_argument("--analysis")
    parser.add_argument("--only", default="true", help="a condition on player_games")
    parser.add_argument("--by", default="'all'", help="an expression on player_games")
    given = parser.parse_args()
    with plymill.connect(given.lake, given.analysis) as connection:
        sides = connection.sql(_SIDES.format(only=given.only, by=given.by)).fetchnumpy()
    for subset in sorted(set(sides["subset"])):
        rows = sides["subset"] == subset
        if rows.sum() >= LEAST_SIDES:
            report(subset, {name: np.asarray(values[rows]) for name, values in sides.items()})


if __name__ == "__main__":
    main()
