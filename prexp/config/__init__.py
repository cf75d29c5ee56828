"""From overrides and YAML to the checked config of each job. It is quick to import."""
