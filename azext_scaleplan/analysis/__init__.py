"""Works out typed facts about a definition and a scenario."""
