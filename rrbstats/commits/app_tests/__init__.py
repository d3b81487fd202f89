"""The app's own tests as the workload: which of them reach a change, and what work they do on each side."""
