"""Features, the forecaster, its ranges and the promotion gate."""
