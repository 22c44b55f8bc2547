"""The experiments of Shibata and Okabe. Those that examine an agent take any `TemporalSmoothing`."""
