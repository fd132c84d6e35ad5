"""From descriptions to scheduled assembly. `pipeline` lists the stages in order."""
