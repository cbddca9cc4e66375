"""How a game ended, in Lichess's words whichever site or program wrote the tag."""

import functools
import re

# For the tag in lower case. The first that matches counts. They are also used in SQL, so they must
# suit RE2, and they match at the end since Chess.com begins with the winner's name.
_IN_ENGLISH = {
    "time forfeit": r"(time forfeit|on time|^time ?out|timeout vs insufficient material|^time)$",
    "abandoned": r"abandon(ed|ment)$",
    "adjudication": r"adjudicat(ion|ed)$",
    "rules infraction": r"(rules infraction|illegal move)$",
    "unterminated": r"^unterminated$",
    "normal": r"(^normal|mate|resign(ation|ed|s)?|agree(ment|d)|repetition|fold rep|material"
    r"|moves? rule)$",
}
# Chess.com writes the tag in the language of whoever exports the game. Its sentences vary, so these
# are single words. They count anywhere but at the start, where the winner's name is.
_KINDS_OF_WORDS = ("time forfeit", "abandoned", "normal")
_WORDS = {
    "Dutch": ("tijd|tijdsoverschrijding", "verlaten|afgebroken",
              "opgave|schaakmat|herhaling|zetherhaling|overeenkomst|materiaal"),
    "French": ("temps", "abandonnée", "abandon|mat|pat|accord|répétition|matériel|coups"),
    "German": ("zeit|zeitüberschreitung|zeitablauf", "verlassen|abgebrochen",
               "aufgabe|schachmatt|matt|patt|einigung|vereinbarung|(stellungs|zug)?wiederholung"
               "|materials?|50-züge-regel"),
    "Italian": ("tempo", "abbandonata",
                "abbandono|matto|scaccomatto|stallo|accordo|ripetizione|materiale|mosse"),
    "Polish": ("czasu?", "porzucon[aey]",
               "rezygnację|poddanie|mata|pata|powtórzenie|porozumienie|zgodą|materiału?"),
    "Portuguese": ("tempo", "abandonad[ao]",
                   "desistência|afogamento|acordo|repetição|insuficiente|lances"),
    "Russian": ("времени|время", "покинута|прервана",
                "сдался|сдачи|сдачей|матом|мат|пат|согласию|соглашению|повторени[еяию]|материала"),
    "Spanish": ("tiempo", "abandonada",
                "abandono|rendición|ahogado|acuerdo|repetición|insuficiente|movimientos|jugadas"),
}  # fmt: skip


def _in_any_language(kind: str) -> str:
    if kind not in _KINDS_OF_WORDS:
        return _IN_ENGLISH[kind]
    words = "|".join(language[_KINDS_OF_WORDS.index(kind)] for language in _WORDS.values())
    return f"{_IN_ENGLISH[kind]}|[ (]({words})([ ,.)]|$)"


KINDS = {kind: _in_any_language(kind) for kind in _IN_ENGLISH}


@functools.lru_cache(maxsize=4096)
def termination_kind(lower_case: str) -> str | None:
    return next((kind for kind, text in KINDS.items() if re.search(text, lower_case)), None)
