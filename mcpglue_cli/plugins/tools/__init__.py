"""The `glue_*` tools, through which a model defines and runs plugins."""
