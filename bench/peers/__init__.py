"""Other tools' formulations, a module a workload. `ce` is category_encoders."""
