"""The former name of RecordedReadings."""

from .recorded import RecordedReadings

Series = RecordedReadings
