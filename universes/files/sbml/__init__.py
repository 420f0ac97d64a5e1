"""World files with `sbml`, which name a model in the Systems Biology Markup Language."""
