"""Reads the result of `propose` as a test needs it."""

import copy

GRACE = "terminationGracePeriodSeconds"


def settings(result):
    """Return the proposed settings, with the thresholds of the first rule."""
    proposed = result["proposed"]
    return {**proposed, **{key: proposed["rules"][0][key] for key in ("target", "activation")}}


def changes(result):
    return {change["setting"]: change["to"] for change in result["changes"]}


def deployed(result, document):
    """Return the app or job with the proposal applied."""
    document = copy.deepcopy(document)
    properties = document["properties"]
    holder = properties["configuration"].get("eventTriggerConfig") or properties["template"]
    holder["scale"] = result["scale"]
    if seconds := changes(result).get(GRACE):
        holder[GRACE] = seconds
    return document


def monthly(outcome):
    return outcome["cost"]["monthly"]["total"]
