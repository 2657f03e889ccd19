"""The one path that the command line and notebooks take. Each module is imported on first use."""
