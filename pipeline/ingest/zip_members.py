"""Which files in a zip archive hold games."""

import zipfile

from plymill.pipeline.ingest.decompress import open_member
from plymill.pipeline.ingest.dump_errors import DamageError
from plymill.pipeline.ingest.formats.input_format import TableFormat
from plymill.pipeline.ingest.formats.known_formats import FORMAT_BY_SUFFIX, format_by_name

_SAVE_AS_CSV = "Save the sheet that has the games as CSV."
# Office documents are zip archives too. Each kind has a file of its own.
_DOCUMENTS = {
    "xl/workbook.xml": f"is an Excel workbook. {_SAVE_AS_CSV}",
    "xl/workbook.bin": f"is an Excel workbook. {_SAVE_AS_CSV}",
    "Index/Document.iwa": "is a Numbers workbook or a Pages document. Export it as CSV or text.",
    "content.xml": "is an OpenDocument workbook or text. Save it as CSV or as plain text.",
    "word/document.xml": "is a Word document, not PGN. Save it as plain text.",
}


def zip_members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """Returns the files that would be read if they were unpacked, or else the only file.

    PGN comes first and tables come last, since a place in a table is counted in rows.
    """
    files = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not member.filename.rpartition("/")[2].startswith(".")
    ]
    members = [file for file in files if file.filename.lower().endswith(".pgn") and file.file_size]
    others = [file for file in files if format_by_name(file.filename)]
    others.sort(key=lambda file: isinstance(format_by_name(file.filename), TableFormat))
    members += (file for file in others if _holds_games(archive, file))
    if members:
        return members
    for file in files:
        if file.filename in _DOCUMENTS:
            raise DamageError(_DOCUMENTS[file.filename])
    if others or len(files) == 1:
        return (others or files)[:1]  # its reader says what is wrong with it
    suffixes = ", ".join((".pgn", *FORMAT_BY_SUFFIX))
    raise DamageError(
        f"is a zip archive with no file that ends in {suffixes}. Unpack it, and name the files "
        "that hold the games."
    )


def _holds_games(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bool:
    input_format = format_by_name(member.filename)
    with open_member(archive, member) as file:
        return input_format is not None and input_format.holds_games(file, member.filename)
