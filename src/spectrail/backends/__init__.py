"""The only importers of DVC, MLflow and Ray. MLflow and Ray load only in our own processes."""
