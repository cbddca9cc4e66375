"""Why a move was wrong, from the line that it allows and the line of a better move."""
