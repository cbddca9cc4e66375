"""Opening books: reading them, building one from a dump, and marking book moves."""
