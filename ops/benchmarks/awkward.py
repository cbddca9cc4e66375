"""Memory and CPU on archives of an unusual shape: python -m ops.benchmarks.awkward"""

import random
import tempfile
from collections.abc import Iterable
from pathlib import Path

from ops.benchmarks.measure import PLYMILL, Measured, hardware, measure
from tests.harness.dumps import game, movetext

TWO_PLIES = "1. e4 { [%eval 0.3] } e5 { [%eval 0.2] }"


def grade(folder: Path, name: str, games: Iterable[str], *flags: object) -> Measured:
    dump = folder / "games.pgn"
    with dump.open("w") as file:
        file.writelines(games)
    lake = ["--lake", folder / name]
    return measure([*PLYMILL, "grade", dump, "--evals", "embedded", *lake, *flags])


def memory(folder: Path, name: str, games: Iterable[str], count: int) -> None:
    """Twenty runs leave small parts, which gives `compact` work."""
    whole = grade(folder, name, games)
    lake = ["--lake", folder / f"{name} in pieces"]
    for piece in range(1, 21):
        limit = ["--limit", count * piece // 20]
        measure([*PLYMILL, "grade", folder / "games.pgn", "--evals", "embedded", *lake, *limit])
    merged = measure([*PLYMILL, "compact", *lake])
    print(f"{name}: grade {whole.peak_megabytes:.0f} MB, compact {merged.peak_megabytes:.0f} MB")


def months(folder: Path) -> None:
    seconds = []
    for span in (1, 2_000):
        dates = (f"{1800 + n % span // 12}.{1 + n % span % 12:02}.15" for n in range(4_000))
        games = (game(n, date=date, moves=movetext(n % 200, 66)) for n, date in enumerate(dates))
        seconds.append(grade(folder, f"months-{span}", games).cpu_seconds)
        sizes = [file.stat().st_size for file in (folder / f"months-{span}").rglob("*.parquet")]
        print(
            f"4,000 games in {span:,} months: {seconds[-1]:.1f} CPU-s, "
            f"{len(sizes):,} files, {sum(sizes) / 1e6:.1f} MB"
        )
    print(f"Many months take {seconds[1] / seconds[0]:.1f} times the CPU.")


def main() -> None:
    print(hardware())
    with tempfile.TemporaryDirectory(prefix="plymill-awkward-") as name:
        folder, chance = Path(name), random.Random(0)
        months(folder)
        long_tags = (
            game(n, **{f"Note{k}": chance.randbytes(25).hex() * 20 for k in range(200)})
            for n in range(5_000)
        )
        memory(folder, "5,000 games with 200 kB of tags", long_tags, 5_000)
        short = (game(n, moves=TWO_PLIES) for n in range(400_000))
        memory(folder, "400,000 games of two plies", short, 400_000)


if __name__ == "__main__":
    main()
