import sys

from rewright.cli import console

sys.exit(console())
