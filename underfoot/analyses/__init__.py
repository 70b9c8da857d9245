"""What can be run on a survey. Each analysis is one module here, and one line in `registry.py`."""
