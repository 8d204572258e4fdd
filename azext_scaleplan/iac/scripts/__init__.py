"""Reads the `az containerapp` commands of scripts and pipelines. Nothing is ever run."""

import re

# A text without this is not worth reading as a script.
MENTIONS_APP = re.compile(
    r"containerapp[\s\\`'\",]+(job[\s\\`'\",]+)?(create|update|up\b|compose|revision\s+copy)"
)
