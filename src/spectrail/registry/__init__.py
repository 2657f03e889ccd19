"""Who may promote a model, on what evidence, and the signed record of it."""
