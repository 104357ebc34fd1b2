"""What the gateway and the search service must do alike: settings, logs, signals and metadata."""
