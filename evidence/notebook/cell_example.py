from pathlib import Path

# In the notebook, make.py puts the file's text here.
EXAMPLE = Path(__file__).with_name("simulated_sweep.txt").read_text()
