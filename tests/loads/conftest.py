import io
import json

import openpyxl
import pytest

from azext_scaleplan.cli.load_file import read_load
from azext_scaleplan.definition.errors import PlanError
from dev.experiments import options_of


class Load:
    """Reads a file's content as --load does, with flags as they are typed."""

    def __init__(self, folder):
        self.path = folder / "load"

    def __call__(self, content, line="", **zones):
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=2)
        self.path.write_bytes(content if isinstance(content, bytes) else content.encode())
        default_zone = zones.pop("default_zone", None)
        more = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in zones.items())
        return read_load(options_of(f"--load {self.path} {line} {more}"), default_zone)

    def counts(self, content, line="", **zones):
        recorded = self(content, line, **zones)
        return dict(zip(recorded.seconds, recorded.counts, strict=True))

    def refusal(self, content, line="", **zones):
        with pytest.raises(PlanError) as stop:
            self(content, line, **zones)
        assert "\n" not in str(stop.value)
        return str(stop.value)

    @staticmethod
    def notes(recorded, flag):
        pairs = (note[1:3] if len(note) == 4 else note for note in recorded.assumptions)
        return " ".join(text for text, changed_by in pairs if changed_by == flag)


@pytest.fixture
def load(tmp_path):
    return Load(tmp_path)


@pytest.fixture
def workbook():
    """Makes an xlsx file from the rows of each sheet. A tuple is a value and its format."""

    def make(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for line, row in enumerate(rows, 1):
                for column, value in enumerate(row, 1):
                    if isinstance(value, tuple):
                        sheet.cell(line, column, value[0]).number_format = value[1]
                    else:
                        sheet.cell(line, column, value)
        file = io.BytesIO()
        book.save(file)
        return file.getvalue()

    return make
