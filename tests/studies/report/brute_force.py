"""The figures of `compare` and `calibrate`, computed with NumPy from the rows of the lake's views.

It follows docs/reference/statistics.md, and shares no code with the statistics. A correction is
written as weights: the rows of the whole sample, plus those of the deep search, minus those of the
cheap search on the same games.
"""

import functools
import itertools
from collections import defaultdict

import numpy as np
from scipy import optimize, special

import plymill

METRICS = {"acpl": -1, "accuracy_lichess": 1, "loss_index": -1, "skill": 1}  # 1 if more is better
QUANTILES = {"p10": 0.1, "p25": 0.25, "median": 0.5, "p75": 0.75, "p90": 0.9}
PUBLISHED_SLOPE = 0.00368208
FOLDS = range(5)

# A column has the name of the split that uses it.
SIDES = """
SELECT game_id, color, player, speed, month, rating, score, decided_share, site_accuracy, acpl,
    accuracy_lichess, loss_index, skill, total_weight, ply_count AS plies,
    md5_number_lower('0:' || game_id) AS draw,
    md5_number_lower('0:player ' || lower(player)) % 5 AS fold
FROM player_games ORDER BY game_id, color"""
MOVES = """
SELECT game_id, game_speed AS speed, lichess_phase AS phase, counted, win_percent_before,
    coalesce(label, '') AS label, coalesce(clock_before_seconds, -1) AS seconds_left
FROM method_moves('{0}')"""
LOSSES = """
SELECT game_id, cp AS eval_cp, lost,
    coalesce(move_accuracy(before, after, '{0}'), move_loss_index(before, after, '{0}')) AS score
FROM (
    SELECT game_id, if(color = 'white', 1, -1) AS sign, sign * eval_before_cp AS cp,
        cp - sign * eval_cp AS lost, win_percent(cp, method := '{0}') AS before,
        win_percent(cp - lost, method := '{0}') AS after
    FROM moves
)"""
PHASES = """
SELECT game_id, lichess_phase AS phase, {1} AS score FROM method_phases('{0}') WHERE {1} >= 0"""
POSITIONS = """
SELECT game_id, eval_cp, speed, (white_elo + black_elo) // 2 AS rating,
    (result = '1-0')::INT AS score, md5_number_lower('0:fold ' || game_id) % 5 AS fold
FROM plies JOIN games USING (game_id) WHERE abs(eval_cp) <= 1000"""


class Rows(dict):
    """Columns by name. `w` is the weight."""

    def where(self, mask):
        numbers = np.flatnonzero(mask)
        return Rows({name: column[numbers] for name, column in self.items()})

    def mean(self, values):
        return (self["w"] * values).sum() / self["w"].sum()

    def centred(self, name):
        return self[name] - self.mean(self[name])


def favourites(uneven):
    rows = uneven.where(uneven["rating"] > uneven["other rating"])
    score = rows.mean(rows["score"])
    predicted = rows.mean(1 / (1 + 10 ** ((rows["other rating"] - rows["rating"]) / 400)))
    return {
        "favourite_score": score,
        "favourite_prediction": predicted,
        "favourite_excess": score - predicted,
    }


class Sample:
    """Some games under one analysis, with the weight of each and the sides that were sampled."""

    def __init__(self, lake, analysis, weights, sampled):
        self.connection = plymill.connect(lake, analysis)
        self.weights, self.sampled = weights, sampled
        self.rows = functools.cache(self._rows)
        self.sides = self.rows(SIDES)

    def _rows(self, query):
        table = self.connection.sql(query).to_arrow_table()
        rows = Rows({name: table[name].to_numpy() for name in table.column_names})
        rows["w"] = np.array([self.weights.get(game, 0.0) for game in rows["game_id"]])
        return rows.where(rows["w"] > 0)

    @functools.cached_property
    def ranked(self):
        return with_ranks(self.sides, np.zeros_like(self.sides["w"]))

    @functools.cached_property
    def duels(self):
        """A row for each game. A metric is positive where it says that White played better."""
        white, black = (self.sides.where(self.sides["color"] == c) for c in ("white", "black"))
        leads = {name: sign * (white[name] - black[name]) for name, sign in METRICS.items()}
        decided = (white["decided_share"] + black["decided_share"]) / 2
        return Rows(white | leads | {"decided_share": decided})

    @functools.cached_property
    def facing(self):
        """Each side, with its opponent's rating and scores. A game's sides are neighbours."""
        others = np.arange(len(self.sides["w"])) ^ 1
        columns = {f"other {name}": self.sides[name][others] for name in (*METRICS, "rating")}
        return Rows(self.sides | columns)

    @functools.cached_property
    def uneven(self):
        return self.facing.where(abs(self.facing["rating"] - self.facing["other rating"]) >= 200)

    @functools.cached_property
    def histories(self):
        """The row numbers of each sampled player at each speed, in the seed's order."""
        sides, histories = self.sides, defaultdict(list)
        for row in np.argsort(sides["draw"]):
            if (sides["game_id"][row], sides["color"][row]) in self.sampled:
                histories[sides["player"][row], sides["speed"][row]].append(row)
        return list(histories.values())

    def means_of(self, sets):
        """A row for each set of one player's games. These are not weighted by the design."""
        sides, sets = self.sides, np.array(sets, int)
        rows = Rows({name: sides[name][sets].mean(axis=1) for name in (*METRICS, "rating")})
        moves = sides["total_weight"][sets]
        rows["loss_index"] = (sides["loss_index"][sets] * moves).sum(axis=1) / moves.sum(axis=1)
        first = {name: sides[name][sets[:, 0]] for name in ("speed", "fold")}
        return Rows(rows | first | {"w": np.ones(len(sets))})

    def rated(self, games):
        rows = self.sides
        if games:
            rows = self.means_of([own[:games] for own in self.histories if len(own) >= games])
        return with_ranks(rows, rows["speed"])

    def halves(self, games):
        sets, weights = [], []
        for own in self.histories:
            for start in range(0, len(own) - games + 1, games):
                sets.append(own[start : start + games])
                weights.append(1 / (len(own) // games))
        a, b = (self.means_of([each[first::2] for each in sets]) for first in (0, 1))
        return Rows(a | {f"other {name}": b[name] for name in METRICS} | {"w": np.array(weights)})


def with_ranks(rows, strata):
    ranked = Rows(rows)
    for name in (*METRICS, "rating", "site_accuracy"):
        if name not in rows:
            continue
        ranked[f"rank {name}"] = ranks = np.zeros(len(strata))
        for stratum in set(strata):
            inside = strata == stratum
            _, places = np.unique(np.floor(rows[name][inside] * 1000 + 0.5), return_inverse=True)
            sizes = np.bincount(places, rows["w"][inside])
            ranks[inside] = 100 * (sizes.cumsum() - sizes / 2)[places] / sizes.sum()
    return ranked


def stacked(samples):
    """One sample's rows, or the whole, deep and cheap samples' as the difference estimator."""
    whole, *part = samples
    if not part or not len(part[1]["w"]):
        return whole
    deep, cheap = part
    scale = whole["w"].sum() / cheap["w"].sum()
    rows = Rows({name: np.concatenate([each[name] for each in samples]) for name in whole})
    rows["w"] = np.concatenate([whole["w"], scale * deep["w"], -scale * cheap["w"]])
    return rows


def each_corrected(values):
    """For a statistic that is found in each sample first."""
    whole, *part = values
    return whole + part[0] - part[1] if part else whole


def at_level(rows, figure):
    split, low, high = figure["split"], figure["level_low"], figure["level_high"]
    if split in ("all", "games"):
        return np.ones(len(rows["w"]), bool)
    if low is None:
        return rows[split] == figure["level"]
    return (rows[split] >= low) & (rows[split] < (np.inf if high is None else high))


def of_speed(rows, speed):
    return rows if speed == "all" else rows.where(rows["speed"] == speed)


def correlation(strata, x, y):
    def products(a, b):
        return sum((rows["w"] * rows.centred(a) * rows.centred(b)).sum() for rows in strata)

    return products(x, y) / np.sqrt(products(x, x) * products(y, y))


def quantiles(rows, name, share):
    """Two values are right if exactly that share of the weight lies below the second."""
    order = np.argsort(rows[name])
    below = rows["w"][order].cumsum() / rows["w"].sum()
    return rows[name][order][below.searchsorted([share - 1e-7, share + 1e-7])].round(1)


def described(samples, name, statistic):
    if statistic in QUANTILES:
        choices = (quantiles(rows, name, QUANTILES[statistic]) for rows in samples)
        return [each_corrected(values) for values in itertools.product(*choices)]
    rows = stacked([Rows(w=each["w"], x=each[name]) for each in samples])
    if statistic == "mean":
        return rows.mean(rows["x"])
    assert statistic == "sd"
    count = len(samples[0]["w"])
    return np.sqrt(rows.mean(rows.centred("x") ** 2) * count / (count - 1))


def likeliest_slope(rows):
    def gradient(slope):
        misses = rows["score"] - special.expit(slope * rows["eval_cp"])
        return rows.mean(rows["eval_cp"] * misses)

    return optimize.brentq(gradient, -0.1, 0.1, xtol=1e-12)


def blunder_excess(rows, figure, by_win_percent):
    strata = 100 * (rows["speed"] == "blitz") + by_win_percent * (rows["win_percent_before"] // 5)
    inside, blunders = at_level(rows, figure), rows["label"] == "blunder"
    gaps, weights = [], []
    for stratum in set(strata[inside]) & set(strata[~inside]):
        own, other = (rows["w"] * (strata == stratum) * side for side in (inside, ~inside))
        gaps.append(np.average(blunders, weights=own) - np.average(blunders, weights=other))
        weights.append(own.sum() * other.sum() / (own.sum() + other.sum()))
    return np.average(gaps, weights=weights)


class Study:
    """Each table's method takes a row of that table, and returns its right value or values."""

    def __init__(self, *samples):
        self.samples, self._kept = samples, {}

    def value(self, table, figure):
        statistic = figure["statistic"].removesuffix("_difference")
        if statistic == figure["statistic"] or table == "site_accuracy":
            return getattr(self, table)(figure)
        own, other = (
            self.value(table, figure | {"statistic": statistic, "metric": figure[side]})
            for side in ("metric", "versus")
        )
        return own - other

    def once(self, key, compute):
        if key not in self._kept:
            self._kept[key] = compute()
        return self._kept[key]

    def chosen(self, name, rows_of, figure):
        """Each sample's rows at the figure's speed and level."""

        def choose():
            whole = self.once(name, lambda: [rows_of(sample) for sample in self.samples])
            samples = [of_speed(rows, figure["subset"]) for rows in whole]
            return [rows.where(at_level(rows, figure)) for rows in samples]

        return self.once((name, figure["subset"], figure["split"], figure["level"]), choose)

    def pooled(self, name, rows_of, figure):
        key = ("pooled", name, figure["subset"], figure["split"], figure["level"])
        return self.once(key, lambda: stacked(self.chosen(name, rows_of, figure)))

    def by_speed(self, name, rows_of, figure):
        speeds = ("bullet", "blitz") if figure["subset"] == "all" else (figure["subset"],)
        strata = [self.pooled(name, rows_of, figure | {"subset": speed}) for speed in speeds]
        return [rows for rows in strata if len(rows["w"])]

    def distributions(self, figure):
        samples = self.chosen("sides", lambda sample: sample.sides, figure)
        return described(samples, figure["metric"], figure["statistic"])

    spread = distributions

    def phases(self, figure):
        measure = figure["metric"].removesuffix("_lichess")
        query = PHASES.format("mq" if measure == "loss_index" else "lichess", measure)
        samples = self.chosen(query, lambda sample: sample.rows(query), figure)
        return described(samples, "score", figure["statistic"])

    def correlations(self, figure):
        rows = self.pooled("ranked", lambda sample: sample.ranked, figure)
        kind = {"pearson": "", "spearman": "rank "}[figure["statistic"]]
        return correlation([rows], kind + figure["metric"], kind + figure["versus"])

    def site_accuracy(self, figure):
        """Every game is from one site, which states an accuracy."""
        figure = figure | {"subset": "all"}
        rows = self.pooled("ranked", lambda sample: sample.ranked, figure)
        ours, theirs = rows[figure["metric"]], rows["site_accuracy"]
        means = {
            "mean": ours,
            "mean_difference": ours - theirs,
            "mean_distance": abs(ours - theirs),
        }
        if figure["statistic"] in means:
            return rows.mean(means[figure["statistic"]])
        return self.correlations(figure)

    def tracking(self, figure):
        games, metric = int(figure["level_low"] or 0), figure["metric"]
        source = ("rated", games), lambda sample: sample.rated(games)
        if figure["statistic"] in ("pearson", "spearman"):
            kind = "rank " if figure["statistic"] == "spearman" else ""
            strata = self.by_speed(*source, figure)
            return METRICS[metric] * correlation(strata, kind + metric, kind + "rating")
        key = "held out", games, figure["subset"], metric
        errors = self.once(key, lambda: held_out(self.chosen(*source, figure), f"rank {metric}"))
        return errors[figure["statistic"]]

    def whose_play(self, figure):
        metric = figure["metric"]
        if figure["statistic"].startswith("favourite"):
            return favourites(of_speed(self.samples[0].uneven, figure["subset"]))[
                figure["statistic"]
            ]
        if figure["statistic"] == "picks_stronger":
            rows = self.pooled("uneven", lambda sample: sample.uneven, figure)
            lead, gap = (rows[name] - rows[f"other {name}"] for name in (metric, "rating"))
            return rows.mean((1 + np.sign(METRICS[metric] * lead * gap)) / 2)
        strata = self.by_speed("facing", lambda sample: sample.facing, figure)
        if figure["statistic"] == "sides_correlation":
            return correlation(strata, metric, f"other {metric}")
        products = 0
        for rows in strata:
            columns = np.array([rows.centred(name) for name in ("rating", "other rating", metric)])
            products += (columns * rows["w"]) @ columns.T
        own, other = np.linalg.solve(products[:2, :2], products[:2, 2])
        return own / (own + other)

    def reliability(self, figure):
        games, metric = int(figure["level_low"]), figure["metric"]
        strata = self.by_speed(("halves", games), lambda sample: sample.halves(games), figure)
        r = correlation(strata, metric, f"other {metric}")
        if figure["statistic"] == "games_needed":
            return 4 * (games // 2) * (1 - r) / r
        return {"split_half": r, "reliability": max(2 * r / (1 + r), 0)}[figure["statistic"]]

    def winners(self, figure):
        rows = self.pooled("duels", lambda sample: sample.duels, figure)  # no game is drawn
        return rows.mean((1 + np.sign(rows[figure["metric"]] * (rows["score"] - 0.5))) / 2)

    def disagreement(self, figure):
        metric = figure["metric"]
        if figure["statistic"] == "opposite_verdicts":
            rows = self.pooled("duels", lambda sample: sample.duels, figure)
            return rows.mean(rows[metric] * rows[figure["versus"]] < 0)
        rows = self.pooled("ranked", lambda sample: sample.ranked, figure)
        gaps = percentile_gaps(rows, metric)
        terms = {"percentile_gap": gaps, "percentile_distance": abs(gaps)}
        return rows.mean(terms[figure["statistic"]])

    def equal_losses(self, figure):
        query, size = LOSSES.format(figure["metric"]), int(figure["subset"].removesuffix(" cp"))

        def moves(sample):
            rows = sample.rows(query)
            return rows.where(5 * abs(rows["lost"] - size) <= size)

        rows = self.pooled((query, size), moves, figure | {"subset": "all"})
        return rows.mean(rows["score"])

    def errors_by_phase(self, figure):
        query, by_clock = MOVES.format(figure["metric"]), figure["split"] == "seconds_left"

        def moves(sample):
            rows = sample.rows(query)
            return rows.where(rows["counted"] & (rows["seconds_left"] >= (0 if by_clock else -1)))

        if figure["statistic"] == "blunder_rate_excess":
            samples = self.chosen((query, by_clock), moves, figure | {"split": "all", "level": ""})
            return each_corrected([blunder_excess(rows, figure, by_clock) for rows in samples])
        rows = self.pooled((query, by_clock), moves, figure)
        label = figure["statistic"].removesuffix("_rate")
        labels = ("inaccuracy", "mistake", "blunder") if label == "error" else (label,)
        return rows.mean(sum(rows["label"] == each for each in labels))

    errors_by_clock = errors_by_phase

    def fitted(self, figure):
        """The positions, their slope, and that without each fold."""

        def fit():
            rows = self.pooled("positions", lambda sample: sample.rows(POSITIONS), figure)
            numbers = Rows({name: rows[name] for name in ("w", "eval_cp", "score")})
            unseen = [likeliest_slope(numbers.where(rows["fold"] != fold)) for fold in FOLDS]
            return rows, likeliest_slope(rows), np.array(unseen)

        return self.once(("fitted", figure["subset"], figure["level"]), fit)

    def slopes(self, figure):
        rows, slope, unseen = self.fitted(figure)
        published, held_out = (
            rows.mean((rows["score"] - special.expit(each * rows["eval_cp"])) ** 2)
            for each in (PUBLISHED_SLOPE, unseen[rows["fold"]])
        )
        return {
            "slope": slope,
            "slope_ratio": slope / PUBLISHED_SLOPE,
            "published_brier": published,
            "held_out_brier": held_out,
            "held_out_brier_gain": published - held_out,
        }[figure["statistic"]]

    def curve(self, figure):
        _, _, unseen = self.fitted(figure | {"split": "all", "level": "all"})
        rows = self.pooled("positions", lambda sample: sample.rows(POSITIONS), figure)
        scores = {
            "observed": rows["score"],
            "published": special.expit(PUBLISHED_SLOPE * rows["eval_cp"]),
            "held_out": special.expit(unseen[rows["fold"]] * rows["eval_cp"]),
        }
        curve, _, kind = figure["statistic"].rpartition("_")
        return rows.mean(scores[curve] - (rows["score"] if kind == "miss" else 0))


def percentile_gaps(rows, metric):
    return METRICS[metric] * (rows[f"rank {metric}"] - 50) + rows["rank acpl"] - 50


def held_out(samples, x):
    """Each fold's ratings, from a line through the other folds with an intercept for each speed."""
    samples = [
        Rows({name: s[name] for name in ("w", x, "rating", "speed", "fold")}) for s in samples
    ]
    speeds = [[of_speed(rows, speed) for rows in samples] for speed in set(samples[0]["speed"])]
    errors = baseline = tested = 0
    for fold in FOLDS:
        trains = [stacked([rows.where(rows["fold"] != fold) for rows in each]) for each in speeds]
        tests = [stacked([rows.where(rows["fold"] == fold) for rows in each]) for each in speeds]
        pairs = [pair for pair in zip(trains, tests, strict=True) if len(pair[0]["w"])]
        slope = sum(t["w"] @ (t.centred(x) * t.centred("rating")) for t, _ in pairs)
        slope /= sum(t["w"] @ t.centred(x) ** 2 for t, _ in pairs)
        for train, test in pairs:
            misses = test["rating"] - train.mean(train["rating"])
            baseline += test["w"] @ misses**2
            errors += test["w"] @ (misses - slope * (test[x] - train.mean(train[x]))) ** 2
            tested += test["w"].sum()
    return {"held_out_r2": 1 - errors / baseline, "held_out_rmse": np.sqrt(errors / tested)}
