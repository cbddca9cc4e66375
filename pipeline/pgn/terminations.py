"""How a game ended, in Lichess's words whichever site or program wrote the tag."""

import functools
import re

# For the tag in lower case. The first that matches counts. They are also used in SQL, so they must
# suit RE2, and they match at the end since Chess.com begins with the winner's name.
KINDS = {
    "time forfeit": r"(time forfeit|on time|^time ?out|timeout vs insufficient material|^time)$",
    "abandoned": r"abandon(ed|ment)$",
    "adjudication": r"adjudicat(ion|ed)$",
    "rules infraction": r"(rules infraction|illegal move)$",
    "unterminated": r"^unterminated$",
    "normal": r"(^normal|mate|resign(ation|ed|s)?|agree(ment|d)|repetition|fold rep|material"
    r"|moves? rule)$",
}


@functools.lru_cache(maxsize=4096)
def termination_kind(lower_case: str) -> str | None:
    return next((kind for kind, text in KINDS.items() if re.search(text, lower_case)), None)
